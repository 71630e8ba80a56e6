"""The game's own map, log and cursor. Nothing here knows about Dweomer."""

from dataclasses import dataclass, field
from random import Random

import numpy as np
import tcod
from ai import AI, Hunter
from entities import Entity, Item

Square = tuple[int, int]

MAP = """\
##################################################
#..........#######...............................#
#..@.!/.?..............o..........#######........#
#......*...#######..........~.....#######...T....#
#....[..&..#######................#######........#
#####.############....o.o......o.................#
#####.############................#######..!..o..#
#####.###################.###############........#
#..........##############.########################
#..o....|.................########################
#.....!..~.#######################################
##################################################""".splitlines()
CREATURES = {"@": ("hero", 30, 3, 1), "o": ("orc", 10, 4, 0), "T": ("troll", 28, 7, 1)}
"""The name, hit points, power and defence of each."""
ITEMS = {
    "!": "healing_potion",
    "?": "lightning_scroll",
    "~": "confusion_scroll",
    "*": "fireball_scroll",
    "&": "wolf_whistle",
    "/": "sword",
    "[": "chain_mail",
    "|": "war_banner",
}
IS_OPEN = np.array([[glyph != "#" for glyph in row] for row in MAP]).T
SIGHT = 9


@dataclass
class Log:
    lines: list[tuple[str, str | None]] = field(default_factory=list)
    """Each has a tone, which decides its colour."""

    def add(self, text: str, tone: str | None = None) -> None:
        self.lines = [*self.lines[-99:], (str(text), tone and str(tone))]


@dataclass
class Cursor:
    """For picking a square."""

    square: Square
    question: str
    radius: int = 0


class Dungeon:
    def __init__(self, seed: int | None = None) -> None:
        self.random = Random(seed)
        self.log = Log()
        self.cursor: Cursor | None = None
        self.entities: list[Entity] = []
        self.loot: list[tuple[Square, Item]] = []
        for (x, y), _ in np.ndenumerate(IS_OPEN):
            glyph = MAP[y][x]
            if glyph in CREATURES:
                name, hp, power, defence = CREATURES[glyph]
                self.entities.append(Entity(self, name, glyph, hp, power, defence, AI() if glyph == "@" else Hunter()))
                self.entities[-1].position = x, y
            elif glyph in ITEMS:
                self.loot.append(((x, y), Item(ITEMS[glyph], glyph)))
        self.hero = next(each for each in self.entities if each.is_you)
        self.hero.is_friend = True

    def new_ally(self, name: str) -> Entity:
        ally = Entity(self, name, name[0], 1, 0, 0, Hunter())
        ally.is_friend = True
        return ally

    def start_aiming(self, question: str, radius: int = 0) -> None:
        self.cursor = Cursor(self.aim, question, radius)

    @property
    def aim(self) -> Square:
        """Where the cursor is, or else where it would start: on the nearest foe."""
        return self.cursor.square if self.cursor else [*self.foes_in_sight(self.hero), self.hero][0].position

    def entity_at(self, square: Square) -> Entity | None:
        return next((each for each in self.entities if each.position == square and not each.dead), None)

    def is_clear(self, square: Square) -> bool:
        return _is_on_map(square) and bool(IS_OPEN[square]) and not self.entity_at(square)

    def view_from(self, viewer: Entity) -> np.ndarray:
        return tcod.map.compute_fov(IS_OPEN, viewer.position, SIGHT)

    def can_see(self, viewer: Entity, square: Square) -> bool:
        return _is_on_map(square) and bool(self.view_from(viewer)[square])

    def foes_in_sight(self, viewer: Entity) -> list[Entity]:
        """The nearest first."""
        view = self.view_from(viewer)
        foes = [each for each in self.entities if each.is_friend != viewer.is_friend and not each.dead]
        seen = [foe for foe in foes if view[foe.position]]
        return sorted(seen, key=lambda foe: abs(foe.x - viewer.x) + abs(foe.y - viewer.y))

    def step_towards(self, mover: Entity, goal: Entity) -> Square:
        cost = IS_OPEN.astype(int)
        path = tcod.path.path2d(cost, start_points=[mover.position], end_points=[goal.position], cardinal=1, diagonal=0)
        x, y = path[min(1, len(path) - 1)]
        return int(x), int(y)


def _is_on_map(square: Square) -> bool:
    x, y = square
    return 0 <= x < len(MAP[0]) and 0 <= y < len(MAP)
