"""The workload of workloads/auras.dw, as a game would write it by hand: each read asks every banner."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from contenders import FOLDER, SEED, Contender

import dweomer

WORKLOADS = {"all move, then all are read": "move_all_then_read", "each moves and is read": "move_and_read_each"}


@dataclass(slots=True)
class Creature:
    position: tuple[int, int]
    hp: int = 500
    armour_class: int = 0
    dead: bool = False


@dataclass(slots=True)
class Banner:
    holder: Creature
    wielded: bool = True


def distance(start: tuple[int, int], end: tuple[int, int]) -> int:
    return max(abs(end[0] - start[0]), abs(end[1] - start[1]))


def by_hand() -> Contender:
    crowd = [Creature((n % 20, n // 20)) for n in range(200)]
    banners = [Banner(one) for one in crowd[::21]]

    def armour_of(one: Creature) -> int:
        best = 0
        for banner in banners:
            if banner.wielded and not one.dead and distance(banner.holder.position, one.position) <= 2:
                best = max(best, 2)
        return one.armour_class + best

    def move(one: Creature) -> None:
        x, y = one.position
        one.position = (x + 1 + y % 3) % 20, y

    def move_all_then_read() -> None:
        for one in crowd:
            move(one)
        for one in crowd:
            one.hp += armour_of(one)

    def move_and_read_each() -> None:
        for one in crowd:
            move(one)
            one.hp += armour_of(one)

    calls: list[Callable[[], None]] = [move_all_then_read, move_and_read_each]
    return Contender(dict(zip(WORKLOADS, calls, strict=True)), lambda: [one.hp for one in crowd])


def scripted() -> Contender:
    game = dweomer.load(FOLDER / "auras.dw").start(SEED)
    calls = {title: partial(game.act, action) for title, action in WORKLOADS.items()}
    return Contender(calls, lambda: game.eval("[one.hp for one in crowd]"))
