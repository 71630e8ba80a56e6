"""The game's own classes. Nothing here knows about Dweomer."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ai import AI, Confused

if TYPE_CHECKING:
    from dungeon import Dungeon, Square


@dataclass(eq=False)
class Item:
    script: str
    """The name of its kind in `items/`."""
    glyph: str = "?"

    @property
    def name(self) -> str:
        return self.script.replace("_", " ")


@dataclass
class Inventory:
    items: list[Item] = field(default_factory=list)
    capacity: int = 9
    chosen: int = 0
    """The place of the item that the player has picked."""


@dataclass
class Equipment:
    worn: list[Item] = field(default_factory=list)

    def is_worn(self, item: Item) -> bool:
        return item in self.worn

    def set_worn(self, item: Item, is_worn: bool) -> None:
        self.worn = [each for each in self.worn if each is not item] + ([item] if is_worn else [])


class Fighter:
    def __init__(self, owner: Entity, hp: int, power: int, defence: int) -> None:
        self.owner = owner
        self.max_hp = hp
        self._hp = hp
        self.power = power
        self.defence = defence

    @property
    def hp(self) -> int:
        return self._hp

    @hp.setter
    def hp(self, value: int) -> None:
        self._hp = max(0, min(value, self.max_hp))
        if self._hp == 0 and not self.owner.dead:
            self.owner.die()


class Entity:
    """The hero, a monster or an ally."""

    def __init__(self, dungeon: Dungeon, name: str, glyph: str, hp: int, power: int, defence: int, ai: AI) -> None:
        self.dungeon = dungeon
        self.name = name
        self.glyph = glyph
        self.script = "actor"
        self.x = 0
        self.y = 0
        self.is_friend = False
        self.ai: AI | None = ai
        self.fighter = Fighter(self, hp, power, defence)
        self.inventory = Inventory()
        self.equipment = Equipment()

    @property
    def is_you(self) -> bool:
        return self.glyph == "@"

    @property
    def dead(self) -> bool:
        return self.ai is None

    @property
    def position(self) -> Square:
        return self.x, self.y

    @position.setter
    def position(self, square: Square) -> None:
        self.x, self.y = square

    @property
    def confusion(self) -> int:
        """The turns that are left of it."""
        return self.ai.turns if isinstance(self.ai, Confused) else 0

    @confusion.setter
    def confusion(self, turns: int) -> None:
        usual = self.ai.usual if isinstance(self.ai, Confused) else self.ai
        self.ai = Confused(usual, turns) if usual and turns > 0 else usual

    def die(self) -> None:
        self.ai = None
        self.dungeon.log.add("You are dead!" if self.is_you else f"The {self.name} is dead!", "death")
