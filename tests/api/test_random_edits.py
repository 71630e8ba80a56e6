"""Play, save, edit the ruleset at random, restore, save, undo the edit, and restore. No value is lost or misplaced.

Each declaration has a number of its own. Its accessors are named by that number, and its value is made from it, so a
value in the wrong place shows, whatever the declaration is called and wherever it has moved.
"""

import copy
import os
import random
import shutil
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import pytest

import dweomer

SORTS = ["kind", "variable", "private variable", "field", "private field", "record field", "member"]
SHARED_BY_ALL_FILES = ["field", "record field", "member"]
OWNERS = {"field": "Mob.", "private field": "Mob.", "record field": "Loot.", "member": "Mood."}
NAMES = ["ash", "elm", "oak"]
"""Few, so that different files and mods often use the same one."""
CORE = """
type Mob:
    const number = 0
    var hp = 0
    timer fuse = 0:
        at 0: say "{self.number}"
kind orc is Mob
var boss = orc()
var pack: List[Mob] = []
var ranks: Map[Mob, Int] = {}
var moods: List[Mood] = []
var chest = Loot()
action def advance_twice():
    advance()
    advance()
enum Mood: plain
record Loot:
    weight: Int = 0
"""


@dataclass
class Thing:
    number: int
    sort: str
    name: str
    old_name: str = ""
    """If a `renamed` line declares one."""

    def source(self):
        name = self.spelt(self.name)
        number = self.number
        owner = OWNERS.get(self.sort, "")
        lines = [f"renamed {owner}{self.spelt(self.old_name)} -> {name}"] if self.old_name else []
        if self.sort == "kind":
            lines += [f"kind {name} is Mob:\n    number: {number}", f"def set{number}(n: Int):"]
            return [*lines, f"    pack += [{name}(hp=n)]\n    ranks[pack[-1]] = n\n    {name}(fuse=2).hp = n"]
        if self.sort == "member":
            lines += [f"extend enum Mood: {name}", f"def set{number}(n: Int):\n    moods += [Mood.{name}]"]
            return [*lines, f"def get{number}() -> Int:\n    return {number} if Mood.{name} in moods else 0"]
        if self.sort.endswith("variable"):
            lines.append(f"var {name} = 0")
        elif owner == "Mob.":
            lines.append(f"extend type Mob:\n    var {name} = 0")
        place = {"Mob.": "boss.", "Loot.": "chest.", "": ""}[owner] + name
        return [*lines, f"def set{number}(n: Int):\n    {place} = n\ndef get{number}() -> Int:\n    return {place}"]

    def spelt(self, name):
        prefix = "_" if self.sort.startswith("private") else ""
        return f"{prefix}{self.sort.split()[-1]}_{self.sort[0]}_{name}"


@dataclass
class File:
    library: str
    path: str
    number: int
    things: list = field(default_factory=list)
    lines: list = field(default_factory=list)


class Ruleset:
    def __init__(self, dice):
        self.dice = dice
        self.numbers = count(1)
        self.files = []
        self.used_names = set()
        """A name is not given twice in one scope, since that would be the same declaration by definition."""
        for library in ("base", "base", "mod_a", "mod_a", "mod_b"):
            self.add_file(library)

    def things(self):
        return [thing for file in self.files for thing in file.things]

    def libraries(self):
        return sorted({"base", *(file.library for file in self.files)})

    def load(self):
        shutil.rmtree("rules", ignore_errors=True)
        records = [f"    {each.spelt(each.name)}: Int = 0" for each in self.things() if each.sort == "record field"]
        texts = {"base/core.dw": [CORE + "\n".join(records)]}
        texts |= {f"{mod}/main.dw": ["use base"] for mod in self.libraries() if mod != "base"}
        for file in self.files:
            use = [] if file.library == "base" else ["use base"]
            sources = [line for thing in file.things for line in thing.source()]
            texts[f"{file.library}/{file.path}"] = [*use, f"const file{file.number} = 0", *file.lines, *sources]
        for path, lines in texts.items():
            Path("rules", path).parent.mkdir(parents=True, exist_ok=True)
            Path("rules", path).write_text("\n".join(lines) + "\n")
        return dweomer.load(*self.libraries(), path=["rules"])

    def scope(self, file, sort):
        if sort in SHARED_BY_ALL_FILES:
            return sort, None
        return sort, file.number if sort.startswith("private") else file.library

    def new_name(self, file, sort):
        scope = self.scope(file, sort)
        # A name that leaves a mod as it arrives in the base counts as having moved there.
        is_like_a_move = scope == (sort, "base")
        free = [name for name in NAMES if (scope, name) not in self.used_names and not is_like_a_move]
        name = self.dice.choice(free) if free else f"n{next(self.numbers)}"
        self.used_names.add((scope, name))
        return name

    def some_thing(self):
        return self.dice.choice([(file, thing) for file in self.files for thing in file.things])

    # The edits. Each says whether every value is sure to follow it.

    def add_file(self, library=None):
        number = next(self.numbers)
        self.files.append(File(library or self.dice.choice(self.libraries()), f"f{number}.dw", number))
        for sort in self.dice.sample(SORTS, 4):
            self.add_thing(self.files[-1], sort)
        return True

    def add_mod(self):
        return self.add_file(f"mod{next(self.numbers)}")

    def add_thing(self, file=None, sort=None):
        file = file or self.dice.choice(self.files)
        sort = sort or self.dice.choice(SORTS)
        file.things.append(Thing(next(self.numbers), sort, self.new_name(file, sort)))
        return True

    def remove_file(self):
        if len(self.files) > 2:
            self.files.remove(self.dice.choice(self.files))

    def remove_mod(self):
        mod = self.dice.choice(self.libraries())
        if mod != "base" and len(self.libraries()) > 2:
            self.files = [file for file in self.files if file.library != mod]

    def remove_thing(self):
        file, thing = self.some_thing()
        file.things.remove(thing)

    def move_file(self):
        self.dice.choice(self.files).path = f"deep/f{next(self.numbers)}.dw"
        return True

    def move_and_edit_file(self):
        file = self.dice.choice(self.files)
        old = file.path
        file.path = f"f{next(self.numbers)}.dw"
        is_declared = self.dice.random() < 0.5
        file.lines = [f'renamed "{file.library}/{old}" -> "{file.library}/{file.path}"' if is_declared else "# edited"]
        return is_declared

    def rename_mod(self):
        old = self.dice.choice(self.libraries())
        new = f"mod{next(self.numbers)}"
        for file in self.files if old != "base" else ():
            if file.library == old:
                file.library = new
        self.used_names |= {((sort, new), name) for (sort, scope), name in self.used_names if scope == old}
        return True

    def rename_thing(self):
        file, thing = self.some_thing()
        old = thing.name
        thing.name = self.new_name(file, thing.sort)
        if thing.old_name or self.dice.random() < 0.3:
            return False
        thing.old_name = old
        if self.dice.random() < 0.4:
            file.things.append(Thing(next(self.numbers), thing.sort, old))
        return True

    def move_thing(self):
        file, thing = self.some_thing()
        target = self.dice.choice(self.files)
        is_same_scope = self.scope(target, thing.sort) == self.scope(file, thing.sort)
        has_rename = any(each.old_name for each in file.things)
        if has_rename or (not is_same_scope and (self.scope(target, thing.sort), thing.name) in self.used_names):
            return True
        self.used_names.add((self.scope(target, thing.sort), thing.name))
        file.things.remove(thing)
        target.things.append(thing)
        return is_same_scope

    def edit(self):
        edits = [self.add_file, self.add_mod, self.add_thing, self.remove_file, self.remove_mod, self.remove_thing]
        edits += [self.move_file, self.move_and_edit_file, self.rename_mod, self.move_thing, *[self.rename_thing] * 3]
        is_sure = self.dice.choice(edits)()
        for file in self.files:  # a `renamed` line must name a path that exists
            file.lines = [line for line in file.lines if line[0] == "#" or f'"{file.library}/{file.path}"' in line]
        return is_sure


def play(game, things):
    for thing in things:
        assert game.act(f"set{thing.number}", thing.number).done


def value_of(game, thing):
    """Its own number, 0 for a default, or another's number."""
    if thing.sort != "kind":
        return game.preview(f"get{thing.number}").value
    values = [mob.hp for mob in game.variables["pack"] if mob.number == thing.number]
    return values[0] if len(values) == 1 else values or 0


def orders(game):
    variables = game.variables
    return [mob.id for mob in variables["pack"]], list(variables["ranks"].values()), variables["moods"]


def restored(rules):
    game = rules.restore("game.json")
    game.save("game.json")
    return game


@pytest.mark.parametrize("seed", range(int(os.environ.get("DWEOMER_EDITS", 25))))
def test_every_value_is_in_its_own_place_or_kept_aside(write, seed):
    dice = random.Random(seed)
    ruleset = Ruleset(dice)
    original = copy.deepcopy(ruleset.things())
    first_rules = ruleset.load()
    game = first_rules.start(seed)
    play(game, dice.sample(original, len(original)))
    first_orders = orders(game)
    game.save("game.json")

    outcomes = [ruleset.edit() for _ in range(dice.choice([1, 1, 2, 4]))]
    edited_rules = ruleset.load()
    numbers = {thing.number for thing in original}
    added = [thing for thing in ruleset.things() if thing.number not in numbers]
    for _ in range(2):
        game = restored(edited_rules)
        values = {thing.number: value_of(game, thing) for thing in ruleset.things()}
        assert all(value == 0 or value == number in numbers for number, value in values.items())
        is_whole = all(values.get(number) for number in numbers)
        assert is_whole != bool(game.warnings)
        assert is_whole or outcomes != [True]

    game = restored(first_rules)
    assert [value_of(game, thing) for thing in original] == [thing.number for thing in original]
    assert orders(game) == first_orders
    fired = game.act("advance_twice").messages
    assert sorted(map(int, fired)) == sorted(thing.number for thing in original if thing.sort == "kind")

    # The same again, but now the edited game is played, and what it added must survive the undo too.
    game = restored(edited_rules)
    play(game, added)
    game.save("game.json")
    game = restored(first_rules)
    assert [value_of(game, thing) for thing in original] == [thing.number for thing in original]
    assert game.warnings or not added
    game = restored(edited_rules)
    assert [value_of(game, thing) for thing in added] == [thing.number for thing in added]
