"""States as small numbers, so that equal ones merge.

A state is how the world differs from a base, and the locals that can still be read. Entities born since the base are
numbered without gaps, and those that nothing can reach are left out.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from dweomer.ir.program import plain_name
from dweomer.odds.explorer import Explorer
from dweomer.odds.lazy_dice import Unrolled
from dweomer.runtime.dice import Uniform, Weighted
from dweomer.runtime.values import HOLDER, KIND, Entity, Map, Record, Value, parts_of
from dweomer.runtime.world import ABSENT, ENTITIES_MADE, changes_in

Frames = tuple[tuple[Value, ...], ...]
"""The slots of each call under way, outermost first."""
Change = tuple[int, Hashable, Value]
"""Whose cells, which key, and what it now holds."""
_Born = frozenset[tuple[str, Value]]
_COLLECTIONS = {tuple, Map, str}
_MOST_BLAMED = 3


class Difference(NamedTuple):
    changes: frozenset[Change]
    born: tuple[_Born, ...]


class States:
    """The base is the world as it is when this is made."""

    def __init__(self, machine: Explorer) -> None:
        self._machine = machine
        self._base = machine.world.mark()
        self._made: int = machine.world.cells[ENTITIES_MADE]
        self._differences: dict[Difference, Difference] = {}
        self._entities: dict[_Born, _Born] = {}
        self._numbers: dict[tuple[Difference, Frames], int] = {}
        self._states: list[tuple[Difference, Frames]] = []

    def frames(self, state: int) -> Frames:
        return self._states[state][1]

    def with_frames(self, state: int, frames: Frames) -> int:
        return self._number(self._states[state][0], frames)

    def _number(self, difference: Difference, frames: Frames) -> int:
        state = self._differences.setdefault(difference, difference), frames
        number = self._numbers.setdefault(state, len(self._states))
        if number == len(self._states):
            self._states.append(state)
        return number

    def capture(self, frames: Frames) -> int:
        machine, made = self._machine, self._made
        owners, tables = machine.owners, machine.tables
        originals = {
            (owners[id(cells)], key): old for cells, key, old in [*changes_in(machine.journal[self._base :])][::-1]
        }
        changes = []
        for (owner, key), old in originals.items():
            if owner <= made and key != ENTITIES_MADE:
                now = tables[owner].get(key, ABSENT)
                if now is not old and (now != old or hash(now) != hash(old)):
                    changes.append((owner, key, now))
        born = [machine.entities[number] for number in range(made + 1, machine.world.cells[ENTITIES_MADE] + 1)]
        values = [*[change[2] for change in changes], *frames[-1]]
        machine.budget.state(len(born), sum([len(value) for value in values if type(value) in _COLLECTIONS]))
        cells = [tuple(entity.cells.items()) for entity in born]
        if not all(entity.cells[HOLDER] for entity in born):  # what is held can be reached
            kept = self._reachable((frames, tuple(changes)))
            if moves := {old: machine.entity(new) for new, old in enumerate(kept, made + 1) if old.number != new}:
                frames, changes = renumbered(frames, moves), renumbered(tuple(changes), moves)
            cells = [renumbered(cells[each.number - made - 1], moves) for each in kept]
        shared = tuple([self._entities.setdefault(each, each) for each in map(frozenset, cells)])
        return self._number(Difference(frozenset(changes), shared), frames)

    def has_newborn(self, value: Value) -> bool:
        """Whether it holds an entity that may have another number in the next state."""
        if type(value) is Entity:
            return value.number > self._made
        return any(map(self.has_newborn, _parts(value)))

    def _reachable(self, roots: Value) -> list[Entity]:
        found: set[Entity] = set()
        pending = [roots]
        while pending:
            value = pending.pop()
            if type(value) is not Entity:
                pending += _parts(value)
            elif value.number > self._made and value not in found:
                found.add(value)
                pending += value.cells.values()
        return sorted(found, key=lambda entity: entity.number)

    def restore(self, state: int) -> Frames:
        machine, world = self._machine, self._machine.world
        (changes, born), frames = self._states[state]
        world.roll_back(self._base)
        for owner, key, value in changes:
            if value is ABSENT:
                world.remove(machine.tables[owner], key)
            else:
                world.put(machine.tables[owner], key, value)
        for number, cells in enumerate(born, self._made + 1):
            machine.entity(number).fill(dict(cells))
        if born:
            world.put(world.cells, ENTITIES_MADE, self._made + len(born))
        return frames

    def rebase(self) -> None:
        """The world is as it was at the base, but its journal may be of another length."""
        self._base = self._machine.world.mark()

    def leave(self) -> None:
        self._machine.world.roll_back(self._base)

    def most_varied(self, states: Iterable[int], local_names: dict[int, str]) -> dict[str, int]:
        """The few fields and locals that take the most different values in these states."""
        values: dict[str, set[Value]] = {}
        for state in states:
            for name, value in self._named_values(state, local_names):
                values.setdefault(name, set()).add(value)
        counts = Counter({name: len(values[name]) for name in sorted(values)}).most_common(_MOST_BLAMED)
        return {name: count for name, count in counts if count > max(1, counts[0][1] // 10)}

    def _named_values(self, state: int, local_names: dict[int, str]) -> Iterator[tuple[str, Value]]:
        (changes, born), frames = self._states[state]
        fields = [(self._machine.tables[owner].get(KIND), key, value) for owner, key, value in changes]
        fields += [(cells[KIND], *cell) for cells in map(dict, born) for cell in cells.items()]
        for kind, key, value in fields:
            if isinstance(key, str):
                name = plain_name(key).rpartition(".")[2].lstrip("#")
                yield f"{kind}.{name}" if kind else name, value
        yield from ((name, frames[-1][slot]) for slot, name in local_names.items() if slot < len(frames[-1]))


def _parts(value: Value) -> Iterable[Value]:
    return (value.dice,) if type(value) is Unrolled else parts_of(value)


def renumbered(whole: Value, moves: dict[Entity, Entity], *, always: bool = False) -> Value:
    """With `always`, a list or map that a cell owns is copied even if nothing moves."""

    def renumber(value: Value) -> Value:
        match value:
            case Entity():
                return moves.get(value, value)
            case Record():
                return Record.of(value.type, *map(renumber, value))
            case tuple() | list():
                return tuple([renumber(part) for part in value])
            case dict():
                return Map(renumber(tuple(value.items())))
            case Unrolled():
                return Unrolled(renumber(value.dice))
            case Uniform():
                return Uniform(renumber(value.items))
            case Weighted():
                return Weighted(renumber(value.outcomes), value.shares)
        return value

    return renumber(whole) if moves or always else whole
