"""What holds for a field or a `def` across all of a program's kinds, which decides how fast its code can be."""

from functools import cache
from typing import NamedTuple

from dweomer.checker import core
from dweomer.checker.callables import Chain, Function
from dweomer.checker.program import Kind, Program, Sort
from dweomer.checker.types import Category


class FieldFacts(NamedTuple):
    sorts: frozenset[Sort]
    is_everywhere: bool
    """Whether every entity of the family has it, with a value, at all times."""
    chains: frozenset[Chain]
    is_modified: bool


class Facts:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._kinds = (*program.kinds, program.placeholder)
        self._family = cache(self._kinds_of_family)
        self.reach = cache(self._reach)
        self.field = cache(self._field)
        self.method = cache(self._method)
        self.inherits = cache(self._inherits)

    def forget_functions(self) -> None:
        self.reach.cache_clear()
        self.inherits.cache_clear()

    def _kinds_of_family(self, category: Category) -> list[Kind]:
        """`become` can make an entity any kind of its family, whatever it was known to be."""
        return [kind for kind in self._kinds if category.family in kind.ancestors]

    def _field(self, category: Category, key: str) -> FieldFacts:
        kinds = self._family(category)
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

    def _reach(self, chain: Chain) -> Chain:
        """As much of a chain as can run."""
        length = next((place for place, function in enumerate(chain, 1) if not self.inherits(function)), len(chain))
        return chain[:length]

    def _inherits(self, function: Function) -> bool:
        return any(type(node) is core.Inherited for node in core.walk(*function.body))
