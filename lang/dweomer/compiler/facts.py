"""What holds for a field or a `def` across all of a program's kinds, which decides how fast its code can be."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from dweomer.ir import core
from dweomer.ir.callables import Chain, Function
from dweomer.ir.program import Kind, Program, Sort
from dweomer.ir.types import Category
from dweomer.runtime.world import StatInputs


class FieldFacts(NamedTuple):
    sorts: frozenset[Sort]
    is_everywhere: bool
    """Whether every entity of the family has it, with a value, at all times."""
    chains: frozenset[Chain]
    is_modified: bool


class Facts:
    def __init__(self, program: Program, stat_inputs: StatInputs) -> None:
        self.program, self.stat_inputs = program, stat_inputs
        self._kinds = (*program.kinds, program.placeholder)
        self._family = cache(self._kinds_of_family)
        self.reach = cache(self._reach)
        self.field = cache(self._field)
        self.method = cache(self._method)
        self.fixed_results = cache(self._fixed_results)
        self.inherits = cache(self._inherits)

    def forget_functions(self) -> None:
        self.reach.cache_clear()
        self.inherits.cache_clear()

    def _kinds_of_family(self, category: Category) -> list[Kind]:
        """`become` can make an entity any kind of its family, whatever it was known to be."""
        return [kind for kind in self._kinds if category.family in kind.ancestors]

    def _field(self, category: Category, key: str) -> FieldFacts:
        return self.field_among(self._family(category), key)

    def field_among(self, kinds: Sequence[Kind], key: str) -> FieldFacts:
        fields = [kind.fields[key] for kind in kinds if key in kind.fields]
        sorts = frozenset({field.sort for field in fields})
        if sorts == {Sort.CONST}:
            is_everywhere = all(key in kind.constants for kind in kinds)
        else:
            has_value = all(field.chain for field in fields) and not any(key in kind.externs for kind in kinds)
            is_everywhere = len(fields) == len(kinds) and has_value
        chains = frozenset({self.reach(field.chain) for field in fields} if sorts == {Sort.COMPUTED} else ())
        return FieldFacts(sorts, is_everywhere, chains, Sort.STAT in sorts and key in self.program.modified)

    def _method(self, category: Category, key: str) -> dict[Chain, frozenset[Kind]]:
        """Each body, with the kinds of the family that would run it. Those that lack one are under the empty chain."""
        bodies: dict[Chain, list[Kind]] = {}
        for kind in self._family(category):
            bodies.setdefault(self.reach(kind.methods.get(key, ())), []).append(kind)
        return {chain: frozenset(kinds) for chain, kinds in bodies.items()}

    def _fixed_results(self, category: Category, key: str) -> dict[Kind, object]:
        """What a `def` gives for each kind where it only returns a constant, and else None. Empty if none does."""
        results: dict[Kind, object] = {self.program.placeholder: None}
        for chain, kinds in self.method(category, key).items():
            match chain and chain[0].is_leaf and chain[0].body:
                case (core.Return(value=core.Get(owner=core.Local(slot=0), key=constant)),):
                    results.update({kind: kind.constants.get(constant) for kind in kinds})
                case _:
                    results.update(dict.fromkeys(kinds))
        return results if any(result is not None for result in results.values()) else {}

    def _reach(self, chain: Chain) -> Chain:
        """As much of a chain as can run."""
        length = next((place for place, function in enumerate(chain, 1) if not self.inherits(function)), len(chain))
        return chain[:length]

    def _inherits(self, function: Function) -> bool:
        return any(type(node) is core.Inherited for node in core.walk(*function.body))
