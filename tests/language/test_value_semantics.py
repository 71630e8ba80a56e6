"""Lists, maps, records and texts are edited in place, yet changing one never changes another.

Random programs run against a model in plain Python that makes a deep copy at every assignment.
"""

import json
import pickle
import random
import re
from copy import deepcopy

import pytest

import dweomer

RULES = """
record Bag:
    label: Text
    items: List[Int]

kind chest:
    var flat = [0, 0]
    var grid = [[0, 0], [0, 0]]
    var index: Map[Text, List[Int]] = {"a": [0]}
    var bags = [Bag("a", [0])]
    var bag = Bag("b", [0])
    var text = "t"

var one = chest()
var two = chest()
var flat = [0, 0]
var grid = [[0, 0], [0, 0]]
var index: Map[Text, List[Int]] = {"a": [0]}
var bags = [Bag("a", [0])]
var bag = Bag("b", [0])
var text = "t"

def first_row(rows: List[List[Int]]) -> List[Int]:
    return rows[0]
def same(numbers: List[Int]) -> List[Int]:
    return numbers
def spoilt(numbers: List[Int]) -> List[Int]:
    numbers[0] = -1
    return numbers
def before_overwriting(numbers: List[Int], n: Int) -> List[Int]:
    flat[0] = n
    return numbers
def overwrite(n: Int) -> Int:
    grid[0][0] = n
    return 0
action def scramble():
    flat += [1]
    grid[0] += flat
    index["new"] = grid[0]
    one.bags[0].label += "!"
    two.text += "!"
"""
START = {
    "flat": [0, 0],
    "grid": [[0, 0], [0, 0]],
    "index": {"a": [0]},
    "bags": [["a", [0]]],
    "bag": ["b", [0]],
    "text": "t",
}
"""By type, the first value of each place of that type. The model keeps a record as a list."""
STORED = [prefix + sort for prefix in ("", "one.", "two.") for sort in START]
LOCALS = [f"my_{sort}" for sort in START]
DECLARE_LOCALS = [f"let my_{sort} = {sort}" for sort in START]


class Program:
    """Writes random lines, and carries each out on the model."""

    def __init__(self, dice, model):
        self.dice = dice
        self.model = deepcopy(model) | {f"my_{sort}": deepcopy(model[sort]) for sort in START}
        self.lines = list(DECLARE_LOCALS)
        self.old = {}
        """What each variable, or entry of one, held before it was first assigned."""

    def will_assign(self, place):
        name, key = re.match(r"((?:one\.|two\.)?\w+)(?:\[(.*?)\])?", place).groups()
        key = key and json.loads(key)
        self.old.setdefault((name, key), deepcopy(entry_of(self.model[name], key)))

    def places(self):
        """Each place that can be assigned: its type, its text, and its container and key in the model."""
        pending = [(name.replace("_", ".").split(".")[-1], name, self.model, name) for name in self.model]
        for sort, text, container, key in pending:
            value = container[key]
            if sort == "bag":
                pending += [("text", f"{text}.label", value, 0), ("flat", f"{text}.items", value, 1)]
            elif sort == "index":
                entry = self.dice.choice(list(value))
                pending.append(("flat", f'{text}["{entry}"]', value, entry))
            elif sort in ("flat", "grid", "bags"):
                entry = self.dice.randrange(-1, len(value))
                pending.append(({"flat": "int", "grid": "flat", "bags": "bag"}[sort], f"{text}[{entry}]", value, entry))
        return pending

    def read(self, wanted):
        """An expression of this type, and a copy of its value."""
        n = self.dice.randrange(1, 1000)
        if wanted == "int":
            return str(n), n
        form = self.dice.randrange(12) if wanted == "flat" else None
        if form in (0, 1):
            text, rows = self.read("grid")
            if form == 1:
                self.will_assign("grid[0]")
                self.model["grid"][0][0] = n
            return f"{text}[overwrite({n})]" if form else f"first_row({text})", rows[0]
        _, text, container, key = self.dice.choice([place for place in self.places() if place[0] == wanted])
        value = deepcopy(container[key])
        if form == 2:
            return f"same({text})", value
        if form == 3:
            return f"spoilt({text})", [-1, *value[1:]]
        if form == 4:
            self.will_assign("flat[0]")
            self.model["flat"][0] = n
            return f"before_overwriting({text}, {n})", value
        return text, value

    def add_line(self):
        sort, place, container, key = self.dice.choice(self.places())
        before = deepcopy(container[key])
        if sort in ("int", "bag") or self.dice.random() < 0.3 or len(before) > 8:
            text, value = self.read(sort)
            self.will_assign(place)
            container[key] = value
            self.lines.append(f"{place} = {text}")
            return
        text, added = self.read({"flat": "int", "grid": "flat", "index": "flat", "bags": "bag", "text": "text"}[sort])
        if sort == "index":
            entry = self.dice.choice("abcd")
            if self.dice.random() < 0.5:
                self.will_assign(f'{place}["{entry}"]')
                container[key][entry] = added
                self.lines.append(f'{place}["{entry}"] = {text}')
                return
            text, added = f'{{"{entry}": {text}}}', {entry: added}
        elif sort != "text":
            text, added = f"[{text}]", [added]
        is_spelt_out = self.dice.random() < 0.5  # then the old value is read before the right side can change it
        self.will_assign(place)
        old = before if is_spelt_out else container[key]
        container[key] = old | added if sort == "index" else old + added
        self.lines.append(f"{place} = {place} + {text}" if is_spelt_out else f"{place} += {text}")


def plain(value):
    """As the model has it. A map is listed, since its order matters."""
    if isinstance(value, dict):
        return [[key, plain(entry)] for key, entry in value.items()]
    return [plain(each) for each in value] if isinstance(value, list | tuple) else value


def state_of(game):
    return {name: plain(game.eval(name)) for name in STORED}


def expected_state(model):
    return {name: plain(model[name]) for name in STORED}


def entry_of(value, key):
    if key is None:
        return value
    is_there = key in value if isinstance(value, dict) else -len(value) <= key < len(value)
    return value[key] if is_there else None


def expected_changes(program):
    both = {(name, key): (old, entry_of(program.model[name], key)) for (name, key), old in program.old.items()}
    return {place: plain(pair) for place, pair in both.items() if place[0] in STORED and pair[0] != pair[1]}


def reported_changes(result, prefixes):
    return {
        (prefixes[change.entity] + change.field, change.key): plain((change.old, change.new))
        for change in result.changes
    }


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    path = tmp_path_factory.mktemp("values") / "rules.dw"
    path.write_text(RULES)
    return dweomer.load(path)


@pytest.mark.parametrize("interpret", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_a_game_agrees_with_a_model_that_copies(rules, seed, interpret, tmp_path):
    dice = random.Random(seed)
    game = rules.start(interpret=interpret)
    prefixes = {None: "", game.eval("one"): "one.", game.eval("two"): "two."}
    model = {name: deepcopy(START[name.split(".")[-1]]) for name in STORED}
    history = []
    results = []
    handed_out = []
    for _ in range(25):
        program = Program(dice, model)
        for _ in range(dice.randrange(1, 15)):
            program.add_line()
        code = "\n".join(program.lines)
        ending = dice.choice(["keep"] * 5 + ["fail", "prompt", "preview", "undo", "save", "pickle"])
        if ending == "fail":
            assert game.run(f'{code}\nfail "on purpose"').error.code == "failed"
        elif ending == "preview":
            assert game.preview("scramble").done
        elif ending == "prompt":
            assert game.run(f'{code}\nask("Sure?", Bool)').prompt
            assert game.undo()
        elif ending == "undo":
            if history:
                assert game.undo()
                model = history.pop()
        elif ending in ("save", "pickle"):
            game.save(tmp_path / "game.json")
            other = rules.restore(tmp_path / "game.json") if ending == "save" else pickle.loads(pickle.dumps(game))
            assert state_of(other) == expected_state(model)
        else:
            result = game.run(code)
            assert result.done, result.error
            if result.is_undoable:
                history.append(model)
            results.append((result, expected_changes(program)))
            model = program.model
            handed_out += [(game.eval(name), plain(model[name])) for name in LOCALS]
        if dice.random() < 0.3:  # not always, since reading makes a snapshot
            assert state_of(game) == expected_state(model), code
    assert state_of(game) == expected_state(model)
    assert all(plain(value) == expected for value, expected in handed_out)
    for result, expected in results:
        assert reported_changes(result, prefixes) == expected
    while history:
        assert game.undo()
        assert state_of(game) == expected_state(history.pop())


HOLDERS = """
kind rock
var bags = [rock(), rock()]
var rocks = [rock(holder=bags[0]) for _ in 1..40]

action def move(moves: List[List[Int]], fails: Bool):
    for move in moves:
        rocks[move[0]].holder = bags[move[1]] if move[1] >= 0 else none
    if fails: fail "on purpose"
"""


@pytest.mark.parametrize("interpret", [False, True])
def test_a_full_holder_keeps_its_order_through_moves_failures_and_undo(interpret, write):
    dice = random.Random(1)
    rules = dweomer.load(write("rules.dw", HOLDERS))
    game = rules.start(interpret=interpret)
    ids = [rock.id for rock in game.eval("rocks")]
    history = [[list(ids), []]]
    for _ in range(100):
        model = deepcopy(history[-1])
        moves = [(dice.randrange(len(ids)), dice.choice([-1, 0, 0, 1, 1])) for _ in range(dice.randrange(30))]
        for rock, bag in moves:
            if bag < 0 or ids[rock] not in model[bag]:
                model = [[each for each in held if each != ids[rock]] for held in model]
                if bag >= 0:
                    model[bag].append(ids[rock])
        result = game.act("move", moves, dice.random() < 0.3)
        if result.is_undoable:
            history.append(model)
        while len(history) > 1 and dice.random() < 0.3:
            assert game.undo()
            history.pop()
        for each in (game, pickle.loads(pickle.dumps(game))):
            assert [[rock.id for rock in each.eval(f"held(bags[{bag}], rock)")] for bag in (0, 1)] == history[-1]


def test_exact_odds_start_from_values_that_were_edited_in_place(write):
    game = dweomer.load(write("rules.dw", RULES + HOLDERS.replace("bags", "sacks"))).start()
    assert game.act("scramble").done
    code = "grid[0][roll(0..1)] += 1\nrocks[0].holder = none\n"
    code += "grid[0][0] + count(two.text) + count(held(sacks[0], rock))"
    assert game.odds(code, exact=True).chances() == {0 + 2 + 39: 0.5, 1 + 2 + 39: 0.5}
    assert game.eval("grid[0]") == [0, 0, 0, 0, 1]
