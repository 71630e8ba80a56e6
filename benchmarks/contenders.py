"""Six ways to run the same workloads. Each gives a call for each workload, and a way to read the state."""

import operator
import random
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from lupa.lua54 import LuaRuntime
from RestrictedPython import compile_restricted, safe_builtins
from RestrictedPython.Guards import safer_getattr

import dweomer

FOLDER = Path(__file__).with_name("workloads")
SEED = 1

Randint = Callable[[int, int], int]


class Contender(NamedTuple):
    calls: dict[str, Callable[[], Any]]
    state: Callable[[], list[int]]


@dataclass(slots=True)
class Item:
    weight: int = 0
    contents: "list[Item] | None" = None
    charges: int = 0
    bonus: int = 0
    worn: bool = False


@dataclass(slots=True)
class Monster:
    x: int
    y: int
    resists: bool
    poison: int
    items: list[Item]
    hp: int = 1_000_000
    might: int = 10


def new_world() -> tuple[list[Monster], Item, Item]:
    bands = [[Item(bonus=place, worn=place < 3) for place in (1, 2, 3)] for _ in range(200)]
    monsters = [Monster(n % 20, n // 20, n % 3 == 0, 1 + n % 7, bands[n]) for n in range(200)]
    contents: list[Item] = []
    pack = Item(15, contents)
    for n in range(1, 101):
        contents.append(Item(15, []) if n % 10 == 0 else Item(3))
        contents = contents if contents[-1].contents is None else contents[-1].contents
    return monsters, Item(), pack


def _on_objects(code: Any, monsters: Any, pen: Any, pack: Any, listed: Any) -> Contender:
    calls = {
        "marker": partial(code["recharge"], pen, True),
        "area": partial(code["blast"], monsters, 10, 5),
        "weigh": partial(code["weigh"], pack),
        "turn": partial(code["take_turn"], monsters),
        "swap and turn": partial(code["swap_and_turn"], monsters),
    }
    return Contender(calls, lambda: [pen.charges, code["weigh"](pack), *(one.hp for one in listed)])


def python(randint: Randint | None) -> Contender:
    code = {"randint": randint or random.randint}
    exec((FOLDER / "workloads.py").read_text(), code)
    monsters, pen, pack = new_world()
    return _on_objects(code, monsters, pen, pack, monsters)


def restricted_python(randint: Randint | None) -> Contender:
    guards = {"_getattr_": safer_getattr, "_getitem_": operator.getitem, "_getiter_": iter, "_write_": lambda it: it}
    builtins = {**safe_builtins, "sum": sum, "min": min, "max": max}
    code = {"__builtins__": builtins, "randint": randint or random.randint, **guards}
    exec(compile_restricted((FOLDER / "workloads.py").read_text()), code)
    monsters, pen, pack = new_world()
    return _on_objects(code, monsters, pen, pack, monsters)


def lua(randint: Randint | None, *, own_tables: bool) -> Contender:
    runtime, (monsters, pen, pack) = LuaRuntime(), new_world()
    lists = (1, runtime.eval("rawlen")) if own_tables else (0, len)
    code = runtime.execute((FOLDER / "workloads.lua").read_text(), randint or runtime.eval("math.random"), *lists)
    if not own_tables:
        return _on_objects(code, monsters, pen, pack, monsters)
    table = partial(runtime.table_from, recursive=True)
    tables = table([asdict(one) for one in monsters])
    return _on_objects(code, tables, table(asdict(pen)), table(asdict(pack)), list(tables.values()))


def scripted(_: Randint | None, *, interpret: bool = False, idlers: int = 0) -> Contender:
    game = dweomer.load(FOLDER / "workloads.dw").start(SEED, interpret=interpret)
    game.act("add_idlers", idlers)
    pen, pack = game.eval("[pen, pack]")
    calls = {
        "marker": partial(game.act, "recharge", pen, True),
        "area": partial(game.act, "blast", 10, 5),
        "weigh": partial(game.act, "weigh", pack),
        "turn": partial(game.act, "take_turn"),
        "swap and turn": partial(game.act, "swap_and_turn"),
    }
    return Contender(calls, lambda: game.eval("[pen.charges, weigh(pack)] + [one.hp for one in monsters]"))


CONTENDERS: dict[str, Callable[[Randint | None], Contender]] = {
    "hand-written Python": python,
    "Dweomer": scripted,
    "Dweomer, interpreted": partial(scripted, interpret=True),
    "Lua on Python objects": partial(lua, own_tables=False),
    "Lua on its own tables": partial(lua, own_tables=True),
    "RestrictedPython": restricted_python,
}
