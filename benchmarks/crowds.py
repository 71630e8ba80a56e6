"""Searching a crowded map, and a host's read of a stat. The script is workloads/crowds.dw."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from contenders import FOLDER, SEED
from timing import Row, least

import dweomer

SEARCHES = {
    "`creature_at`": "find_creatures",
    "`items_at`": "find_items",
    "`creatures_within`, at radius 2": "find_neighbours",
    "`creature_at`, each time after a creature has moved": "move_and_find",
    "`creature_at`, each time after an item has left the map and come back": "drop_and_find",
}
_SEARCHES_IN_AN_ACTION = 20


def searches() -> Iterator[Row]:
    rules = dweomer.load(FOLDER / "crowds.dw")
    few, many = rules.start(SEED), rules.start(SEED)
    few.act("fill", 100, 12)
    many.act("fill", 1000, 36)
    yield ["among 1,000 creatures and 1,000 items", "µs each", "times the cost among a tenth as many"]
    for title, action in SEARCHES.items():
        if error := many.act(action).error:
            sys.exit(str(error))
        times = least({"few": partial(few.act, action), "many": partial(many.act, action)}, rounds=60, seconds=0.003)
        yield [title, f"{times['many'] * 1e6 / _SEARCHES_IN_AN_ACTION:.3g}", f"{times['many'] / times['few']:.2g}"]


@dataclass(slots=True)
class Band:
    bonus: int = 2
    worn: bool = True


@dataclass(eq=False)
class Actor:
    max_hp: int = 20
    items: list[Band] = field(default_factory=lambda: [Band(), Band()])

    @property
    def total(self) -> int:
        return self.max_hp + sum(item.bonus for item in self.items if item.worn)


def host() -> Iterator[Row]:
    actor = Actor()
    game = dweomer.load(FOLDER / "crowds.dw").start(SEED, bind={"actor": Actor})
    game.run("equip(band(holder=it))\nequip(hoop(holder=it))", it=actor)
    entity = game.entity(actor)
    if entity.max_hp != actor.total:
        sys.exit("the script's stat has another total")
    reads = {"`entity.max_hp`": lambda: entity.max_hp, "`game.entity(actor).max_hp`": lambda: game.entity(actor).max_hp}
    times = least({"property": lambda: actor.total, **reads}, rounds=150, seconds=0.003)
    yield ["a host reads a stat with two modifiers over an `extern` base", "µs", "times a property that sums them"]
    for title in reads:
        yield [title, f"{times[title] * 1e6:.2g}", f"{times[title] / times['property']:.2g}"]
