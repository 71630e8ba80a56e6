"""A state of the search as one integer.

Each cell of the world that has ever changed, and each local, has a *register*: a run of bits that holds a code for its
value, or zero if it is as it was when the search began. So the part of a state that some code reads is
`state & mask`, a change is `state ^ flip`, and equal states are equal integers.
"""

from collections.abc import Hashable, Iterable, Iterator
from fractions import Fraction
from random import Random

from dweomer.odds.bags import Bag
from dweomer.odds.explorer import REPORTS, TICKING, Explorer
from dweomer.odds.lazy_dice import Unrolled
from dweomer.odds.tails import Offset, Tail
from dweomer.runtime.dice import Dice
from dweomer.runtime.values import HOLDER, SELF, Cells, Entity, Record, Value, parts_of
from dweomer.runtime.world import ABSENT, ENTITIES_MADE, TURN, changes_in

Cell = tuple[int, Hashable]
"""For the world, the `id` of some cells and a key. For a local, its call's level and its slot."""

_BITS = 30
_CODE = (1 << _BITS) - 1
_OWN_IDENTITY = {int, str, Fraction, Entity, type(None)}


class Register:
    __slots__ = ("base", "cell", "cells", "key", "mask", "owner", "shift")

    def __init__(self, cell: Cell, cells: Cells | None, owner: int, base: int, position: int) -> None:
        self.cell = cell
        self.cells = cells
        """None for a local."""
        self.key = cell[1]
        self.owner = owner
        """The number of its entity, or zero or less if it belongs to none."""
        self.base = base
        """The code of the value that it had when the search began."""
        self.shift = position * _BITS
        self.mask = _CODE << self.shift


class Footprint:
    """What some code depends on. It does the same in all states that agree under the mask."""

    __slots__ = ("added", "cells", "mask")

    def __init__(self, cells: frozenset[Cell], added: frozenset[Register], mask: int) -> None:
        self.cells = cells
        """Those that it reads or assigns."""
        self.added = added
        """Those that it only adds to, whatever they hold."""
        self.mask = mask


class States:
    """The search begins from the world as it is when this is made."""

    def __init__(self, machine: Explorer) -> None:
        self._machine = machine
        self.registers: list[Register] = []
        self.by_cell: dict[Cell, Register] = {}
        self.by_owner: dict[int, list[Register]] = {}
        self.world_mask = 0
        self.structure_mask = 0
        """The cells that the runtime reads directly, unseen by the recorder. All code is taken to read these."""
        self.reference_mask = 0
        """The registers that have ever held an entity."""
        self.values: dict[int, Value] = {0: ABSENT}
        self._codes: dict[Hashable, int] = {ABSENT: 0}
        self._entities: dict[int, tuple[Entity, ...]] = {}
        """For each code whose value holds any."""
        # Python hashes an integer by adding up its parts, so codes that counted from one would collide all the time.
        self._random = Random(0)
        self._footprints: dict[Hashable, Footprint] = {}
        self.current = 0
        """The world's part of the state, as of `mark`. The journal has what has changed since."""
        self.mark = machine.world.mark()
        self.made_at_base: int = machine.cells[ENTITIES_MADE]
        self.made = self.in_world(machine.cells, ENTITIES_MADE, self.made_at_base)

    # Values

    def code(self, value: Value) -> int:
        identity = value if type(value) in _OWN_IDENTITY else _identity(value)
        code = self._codes.get(identity)
        return self._new_code(identity, value) if code is None else code

    def _new_code(self, identity: Hashable, value: Value) -> int:
        code = 0
        while code in self.values:
            code = self._random.getrandbits(_BITS)
        self._codes[identity] = code
        self.values[code] = value
        if type(value) is not int:
            if isinstance(value, tuple | dict | str):
                self._machine.budget.entries(len(value))
            if entities := tuple(entities_in(value)):
                self._entities[code] = entities
        return code

    def get(self, state: int, register: Register) -> Value:
        return self.values[(state >> register.shift) & _CODE ^ register.base]

    def entities(self, state: int, register: Register) -> tuple[Entity, ...]:
        """Those that the register's value holds."""
        return self._entities.get((state >> register.shift) & _CODE ^ register.base, ())

    def bits(self, register: Register, value: Value) -> int:
        code = self.code(value)
        if code in self._entities:
            self.reference_mask |= register.mask
        return (code ^ register.base) << register.shift

    def put(self, state: int, register: Register, value: Value) -> int:
        return state ^ (state & register.mask) ^ self.bits(register, value)

    # Registers

    def local(self, level: int, slot: int) -> Register:
        return self.by_cell.get((level, slot)) or self._allocate((level, slot), None, 0, ABSENT)

    def in_world(self, cells: Cells, key: Hashable, base: Value) -> Register:
        """`base` is used only if the cell has never changed before."""
        cell = id(cells), key
        return self.by_cell.get(cell) or self._allocate(cell, cells, self._machine.owners[id(cells)], base)

    def _allocate(self, cell: Cell, cells: Cells | None, owner: int, base: Value) -> Register:
        register = Register(cell, cells, owner, self.code(base), len(self.registers))
        self.registers.append(register)
        self.by_cell[cell] = register
        self._machine.budget.registers = len(self.registers)
        self._machine.budget.entries(len(self._footprints))
        if register.base in self._entities:
            self.reference_mask |= register.mask
        is_structure = cells is not None and self._is_structure(owner, register.key)
        if cells is not None:
            self.by_owner.setdefault(owner, []).append(register)
            self.world_mask |= register.mask
        if is_structure:
            self.structure_mask |= register.mask
        for footprint in self._footprints.values():
            if is_structure or cell in footprint.cells:
                footprint.mask |= register.mask
        return register

    def _is_structure(self, owner: int, key: Hashable) -> bool:
        if owner == REPORTS or key == TURN:
            return False
        if owner == TICKING or not isinstance(key, str):
            return True
        return key.startswith("#") or key == HOLDER or key in self._machine.facts.timers

    def footprint(self, cells: Iterable[Cell], added: Iterable[Register]) -> Footprint:
        key = frozenset(cells), frozenset(added)
        if key not in self._footprints:
            mask = self.structure_mask
            for cell in key[0] & self.by_cell.keys():
                mask |= self.by_cell[cell].mask
            self._footprints[key] = Footprint(*key, mask)
        return self._footprints[key]

    def differing(self, difference: int) -> Iterator[Register]:
        while difference:
            register = self.registers[(difference.bit_length() - 1) // _BITS]
            difference ^= difference & register.mask
            yield register

    # The world

    def snapshot(self) -> tuple[int, list[Register]]:
        """The world's part of the state now, and the registers that have been written since the mark."""
        machine = self._machine
        if len(machine.journal) == self.mark:
            return self.current, []
        made = self.get(self.current, self.made)
        written: dict[Register, None] = {}
        for cells, key, old in changes_in(machine.journal[self.mark :]):
            if machine.owners.get(id(cells), made + 1) <= made:
                written[self.in_world(cells, key, old)] = None
        # A new entity is filled in without the journal.
        for number in range(made + 1, machine.cells[ENTITIES_MADE] + 1):
            cells = machine.tables[number]
            written.update((self.in_world(cells, key, ABSENT), None) for key in cells if key != SELF)
        machine.budget.cells(2 * len(written))
        state = self.current
        for register in written:
            assert register.cells is not None
            state = self.put(state, register, register.cells.get(register.key, ABSENT))
        return state, list(written)

    def distance_to(self, state: int) -> int:
        """About how many registers `move_to` would change. Two random codes differ in half of their bits."""
        return (state & self.world_mask ^ self.current).bit_count() // (_BITS // 2)

    def move_to(self, state: int) -> None:
        """Make the world match a state, for good. Nothing may have changed since the mark."""
        state &= self.world_mask
        if state != self.current:
            self.change(self.current, state)
            del self._machine.journal[self.mark :]
            self.current = state

    def change(self, old: int, new: int) -> None:
        """Take the world from one state to another, through the journal."""
        machine = self._machine
        made_before = self.get(old, self.made)
        made_after = self.get(new, self.made)
        for number in range(made_before + 1, made_after + 1):
            entity = machine.entity(number)
            values = {register.key: self.get(new, register) for register in self.by_owner[number]}
            entity.fill({SELF: entity, **{key: value for key, value in values.items() if value is not ABSENT}})
        for register in self.differing(old ^ new):
            if register.cells is not None and register.owner <= min(made_before, made_after):
                if (value := self.get(new, register)) is ABSENT:
                    machine.world.remove(register.cells, register.key)
                else:
                    machine.world.put(register.cells, register.key, value)


def _identity(value: Value) -> Hashable:
    """Equal only for values that no script can tell apart. Python's `==` also joins `true` and 1, and empty ranges."""
    kind = type(value)
    if kind in _OWN_IDENTITY:
        return value  # type: ignore[no-any-return]
    if kind is tuple or kind is Record:
        parts = value if _OWN_IDENTITY.issuperset(map(type, value)) else tuple(map(_identity, value))
        return value.type if kind is Record else tuple, parts
    if kind is bool:
        return bool, value
    if kind is Bag:
        return value.answers(), value.items and _identity(value.items), value.images and _identity(value.images)
    if kind is range:
        return range, value.start, value.stop
    if kind is Offset:
        return Offset, _identity(value.amount)
    if kind is Unrolled:
        return Unrolled, _identity(value.dice)
    if isinstance(value, dict):
        return dict, _identity(tuple(value)), _identity(tuple(value.values()))
    if isinstance(value, Dice):
        return kind, *[_identity(getattr(value, name)) for name in value.__match_args__]
    return (Tail, value.mean, value.low, value.high, value.error) if kind is Tail else value


def entities_in(value: Value) -> Iterator[Entity]:
    """Those that a value holds, in order, without looking inside them."""
    if type(value) is Entity:
        yield value
    elif type(value) is Unrolled:
        yield from entities_in(value.dice)
    else:
        for part in (*value.items, *value.images) if type(value) is Bag else parts_of(value):
            if type(part) is not int:
                yield from entities_in(part)
