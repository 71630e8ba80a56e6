"""Whole-program analysis of each field and method over all kinds, from which the emitters choose their fast paths."""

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
    is_always_present: bool
    """Whether every entity of the family has it, with a value, at all times."""
    chains: frozenset[Chain]
    """Its different bodies, if every kind computes it."""
    is_modified: bool
    """Whether it is a stat that some modifier changes."""


class Facts:
    def __init__(self, program: Program, stat_inputs: StatInputs, indexed: frozenset[str]) -> None:
        self.program = program
        self.stat_inputs = stat_inputs
        self.indexed = indexed
        self._kinds = (*program.kinds, program.placeholder)
        self._family = cache(self._kinds_of_family)
        self.reachable_part = cache(self._reachable_part)
        self.field = cache(self._field)
        self.method = cache(self._method)
        self.constant_results = cache(self._constant_results)
        self.inherits = cache(self._inherits)

    def forget_functions(self) -> None:
        self.reachable_part.cache_clear()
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
            is_always_present = all(key in kind.constants for kind in kinds)
        else:
            has_value = all(field.chain for field in fields) and not any(key in kind.externs for kind in kinds)
            is_always_present = len(fields) == len(kinds) and has_value
        chains = frozenset({self.reachable_part(field.chain) for field in fields} if sorts == {Sort.COMPUTED} else ())
        return FieldFacts(sorts, is_always_present, chains, Sort.STAT in sorts and key in self.program.modified)

    def _method(self, category: Category, key: str) -> dict[Chain, frozenset[Kind]]:
        """Each body of a method, with the kinds that run it. Kinds without the method are under the empty chain."""
        bodies: dict[Chain, list[Kind]] = {}
        for kind in self._family(category):
            bodies.setdefault(self.reachable_part(kind.methods.get(key, ())), []).append(kind)
        return {chain: frozenset(kinds) for chain, kinds in bodies.items()}

    def _constant_results(self, category: Category, key: str) -> dict[Kind, object]:
        """For each kind, the constant that the method returns, or None if it does more. Empty if all do more."""
        results: dict[Kind, object] = {self.program.placeholder: None}
        for chain, kinds in self.method(category, key).items():
            match chain and chain[0].is_leaf and chain[0].body:
                case (core.Return(value=core.Get(owner=core.Local(slot=0), key=constant)),):
                    results.update({kind: kind.constants.get(constant) for kind in kinds})
                case _:
                    results.update(dict.fromkeys(kinds))
        return results if any(result is not None for result in results.values()) else {}

    def _reachable_part(self, chain: Chain) -> Chain:
        """The chain up to its first function that does not call `inherited`. The rest can never run."""
        length = next((place for place, function in enumerate(chain, 1) if not self.inherits(function)), len(chain))
        return chain[:length]

    def _inherits(self, function: Function) -> bool:
        return any(type(node) is core.Inherited for node in core.walk(*function.body))
