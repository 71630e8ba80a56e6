"""The game's own map and actors. Nothing here knows about Dweomer."""

from dataclasses import dataclass, field

import numpy as np
import tcod

MAP = """\
##################################################
#..........#######................################
#..@..!..).............o..........#######........#
#..........#######..........?.....#######...T....#
#....=..~..#######................#######........#
#####.############....o........o.................#
#####.############................#######..!..o..#
#####.###################.###############........#
#..........##############.########################
#..o....(.................########################
#.....!....#######################################
##################################################""".splitlines()
ACTORS = {"@": ("you", 30, 3), "o": ("orc", 10, 3), "T": ("troll", 28, 6)}
ITEMS = {
    "!": "healing_potion",
    "?": "lightning_scroll",
    "~": "venom_scroll",
    "(": "thunder_drum",
    "=": "ring_of_might",
    ")": "leeching_dagger",
}
IS_OPEN = np.array([[glyph != "#" for glyph in row] for row in MAP]).T
SIGHT = 9


@dataclass(eq=False)
class Actor:
    name: str
    glyph: str
    x: int
    y: int
    hp: int
    max_hp: int
    power: int

    @property
    def is_you(self) -> bool:
        return self.glyph == "@"


@dataclass
class Dungeon:
    actors: list[Actor] = field(default_factory=list)
    loot: list[tuple[int, int, str]] = field(default_factory=list)

    def populate(self) -> None:
        for (x, y), _ in np.ndenumerate(IS_OPEN):
            glyph = MAP[y][x]
            if glyph in ACTORS:
                name, hp, power = ACTORS[glyph]
                self.actors.append(Actor(name, glyph, x, y, hp, hp, power))
            elif glyph in ITEMS:
                self.loot.append((x, y, ITEMS[glyph]))

    @property
    def hero(self) -> Actor:
        return next(actor for actor in self.actors if actor.is_you)

    def actor_at(self, x: int, y: int) -> Actor | None:
        return next((actor for actor in self.actors if (actor.x, actor.y) == (x, y) and actor.hp > 0), None)

    def view_from(self, viewer: Actor) -> np.ndarray:
        return tcod.map.compute_fov(IS_OPEN, (viewer.x, viewer.y), SIGHT)

    def foes_in_sight(self, viewer: Actor) -> list[Actor]:
        """The nearest first."""
        view = self.view_from(viewer)
        foes = [each for each in self.actors if each.is_you != viewer.is_you and each.hp > 0 and view[each.x, each.y]]
        return sorted(foes, key=lambda foe: abs(foe.x - viewer.x) + abs(foe.y - viewer.y))

    def step_towards(self, mover: Actor, goal: Actor) -> tuple[int, int]:
        (_, (x, y), *_) = tcod.path.path2d(
            IS_OPEN.astype(int),
            start_points=[(mover.x, mover.y)],
            end_points=[(goal.x, goal.y)],
            cardinal=1,
            diagonal=0,
        )
        return int(x), int(y)
