"""Which variables made a loop's states too many, for the message that says so."""

from collections import Counter
from collections.abc import Collection

from dweomer.ir import core
from dweomer.ir.program import plain_name
from dweomer.odds.budget import Culprit
from dweomer.odds.states import Register, States
from dweomer.odds.summaries import Activation
from dweomer.runtime.values import HELD, HOLDER, KIND
from dweomer.runtime.world import ENTITIES_MADE

_MOST_BLAMED = 3
_MOST_EXAMINED = 200
"""A state that keeps gaining entities has registers without end. The oldest tell the story."""
_ENTITIES = Culprit(
    "which entities there are",
    "every entity that is made counts, even one inside another; ask about a kind without making it, or make fewer",
)
_HOLDING = Culprit(
    "what is held, and in what order",
    "each order is a different outcome; move fewer entities, or draw from a list of enum members with `pick`",
)
_LIST_HINT = "each order of a list is a different outcome; roll each item in the loop that reads it"


def most_varied(states: States, activation: Activation, among: Collection[int]) -> dict[Culprit, int]:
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
    counts: Counter[Culprit] = Counter()
    varying = [register for register in states.registers[:_MOST_EXAMINED] if register.mask & difference]
    for register in varying:
        if culprit := _culprit(states, register, names.get(register), among):
            counts[culprit] = max(counts[culprit], len({state & register.mask for state in among}))
    if _ENTITIES in counts:  # then that is why what is held varies
        counts[_ENTITIES] = max(counts[_ENTITIES], counts.pop(_HOLDING, 0))
    ranked = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))[:_MOST_BLAMED]
    return {culprit: count for culprit, count in ranked if count > max(1, ranked[0][1] // 10)}


def _culprit(states: States, register: Register, local_name: str | None, among: Collection[int]) -> Culprit | None:
    if register.key in (KIND, ENTITIES_MADE):
        return _ENTITIES
    if register.key in (HELD, HOLDER):
        return _HOLDING
    name = local_name or _field_name(states, register, among)
    if type(states.get(max(among, key=lambda state: state & register.mask), register)) is tuple:
        return Culprit(name or "a list", _LIST_HINT)
    hint = f"give {name} fewer values, by capping or rounding it; or run fewer turns"
    return Culprit(name, hint) if name else None


def _field_name(states: States, register: Register, among: Collection[int]) -> str:
    if register.cells is None or not isinstance(register.key, str):
        return ""
    name = plain_name(register.key).rpartition(".")[2].lstrip("#")
    kind = register.cells.get(KIND)
    if kinds := states.by_cell.get((id(register.cells), KIND)):
        kind = states.get(max(among, key=lambda state: state & register.mask), kinds)
    return f"`{kind}.{name}`" if register.owner > 0 else f"`{name}`"
