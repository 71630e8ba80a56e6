"""Which variables made a loop's states too many, for the message that says so."""

from collections import Counter
from collections.abc import Collection

from dweomer.ir import core
from dweomer.ir.program import plain_name
from dweomer.odds.states import Register, States
from dweomer.odds.summaries import Activation
from dweomer.runtime.values import HELD, KIND
from dweomer.runtime.world import ENTITIES_MADE

_MOST_BLAMED = 3
_MOST_EXAMINED = 200
"""A state that keeps gaining entities has registers without end. The oldest tell the story."""
ENTITIES = "which entities there are"
"""Stands among the names of the variables."""


def most_varied(states: States, activation: Activation, among: Collection[int]) -> dict[str, int]:
    """The few fields and locals that take the most different values in these states, and how many."""
    nodes = core.walk(*activation.graph.function.body)
    spellings = {node.slot: node.span.text for node in nodes if isinstance(node, core.Local)}
    names = {
        register: f"`{spellings[slot]}`"
        for slot, register in activation.registers.items()
        if spellings.get(slot, "").isidentifier()
    }
    first = next(iter(among), 0)
    difference = 0
    for state in among:
        difference |= state ^ first
    counts: Counter[str] = Counter()
    varying = [register for register in states.registers[:_MOST_EXAMINED] if register.mask & difference]
    for register in varying:
        if name := names.get(register) or _field_name(states, register, among):
            counts[name] = max(counts[name], len({state & register.mask for state in among}))
    ranked = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))[:_MOST_BLAMED]
    return {name: count for name, count in ranked if count > max(1, ranked[0][1] // 10)}


def _field_name(states: States, register: Register, among: Collection[int]) -> str:
    if register.cells is None or not isinstance(register.key, str):
        return ""
    if register.key in (KIND, HELD, ENTITIES_MADE):
        return ENTITIES
    name = plain_name(register.key).rpartition(".")[2].lstrip("#")
    kind = register.cells.get(KIND)
    if kinds := states.by_cell.get((id(register.cells), KIND)):
        kind = states.get(max(among, key=lambda state: state & register.mask), kinds)
    return f"`{kind}.{name}`" if register.owner > 0 else f"`{name}`"
