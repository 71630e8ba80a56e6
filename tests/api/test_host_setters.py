"""A host whose setters clamp and move things, whose objects are equal, and whose values have types of its own."""

import pickle
from collections import Counter, defaultdict, deque, namedtuple
from dataclasses import dataclass, field
from enum import Enum, IntEnum, IntFlag
from operator import attrgetter

import pytest

import dweomer

RULES = """
use combat

enum Mood: calm, angry, sly

record Pair:
    first: Creature
    second: Creature

type Being is Creature:
    extern hp, max_hp, name
    extern target: Creature?, friends: List[Creature], mood: Mood, moods: List[Mood], rank: Int
    extern purse: Map[Text, Int], grudges: Map[Mood, Ratio], pos: Square, path: List[Square]

kind actor is Being:
    extern dead

kind scroll is Item

kind curse:
    while true:
        holder.max_hp -= 10

extern def look(at: Creature) -> Int

action def drain(it: Creature):
    it.max_hp -= 10
    it.hp = min(it.hp, it.max_hp)

action def aim(it: Creature):
    it.hp -= insist("How much?", 1..3)

action def paint(colour: Text, first: Int, second: Int):
    if insist("Sure?", [true, false]): say "{colour} {first} {second}"
"""

Mood = Enum("Mood", "CALM ANGRY")
Rank = IntEnum("Rank", "LOW HIGH")
Point = namedtuple("Point", "x y")


@dataclass
class Item:
    script: str = "scroll"


@dataclass
class Actor:
    name: str = "rat"
    script: str = "actor"
    _hp: int = 20
    max_hp: int = 20
    target: object = None
    friends: list = field(default_factory=list)
    items: list = field(default_factory=list)

    @property
    def hp(self):
        return self._hp

    @hp.setter
    def hp(self, value):
        self._hp = max(0, min(value, self.max_hp))

    @property
    def dead(self):
        return self._hp <= 0


class Strict(Actor):
    @Actor.hp.setter
    def hp(self, value):
        if value > self.max_hp:
            raise ValueError("too many")
        self._hp = value


class Shrinking(Actor):
    def __setattr__(self, name, value):
        super().__setattr__(name, value)
        if name == "max_hp":
            self.hp = self.hp


class Dropper(Actor):
    @Actor.hp.setter
    def hp(self, value):
        self._hp = value
        if value <= 0:
            self.floor.items += self.items
            self.items.clear()


BIND = {
    "Being": dweomer.Bind(Actor, kind=attrgetter("script"), holds="items"),
    "scroll": Item,
    "look": lambda actor: actor.hp,
}


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    file = tmp_path_factory.mktemp("setters") / "rules.dw"
    file.write_text(RULES)
    return dweomer.load(file)


@pytest.fixture
def game(rules):
    return rules.start(1, bind=BIND)


@pytest.fixture
def through(rules):
    return rules.start(1, bind=BIND, write_through=True)


# Setters that clamp


def undone(game, code, it):
    assert game.run(code, it=it).done and game.undo()


def failed(game, code, it):
    assert game.run(f'{code}\nfail "broke"', it=it).error.message == "broke"


def left_at_a_prompt(game, code, it):
    assert game.run(f"{code}\naim(it)", it=it).prompt


NOT_KEPT = {
    "undo": undone,
    "peek": lambda game, code, it: game.peek(code, it=it),
    "failure": failed,
    "prompt": left_at_a_prompt,
    "exact odds": lambda game, code, it: game.odds(code, it=it),
    "sampled odds": lambda game, code, it: game.odds(code, it=it, samples=2),
}


@pytest.mark.parametrize("ending", NOT_KEPT)
@pytest.mark.parametrize(("cls", "code"), [(Actor, "drain(it)"), (Strict, "drain(it)"), (Shrinking, "it.max_hp -= 10")])
def test_what_a_setter_clamps_or_refuses_is_put_back(through, cls, code, ending):
    hero = cls()
    NOT_KEPT[ending](through, f"{code}\nlook(it)", hero)
    assert (hero.hp, hero.max_hp) == (20, 20)


@pytest.mark.parametrize(
    "code",
    [
        "it.max_hp += 10\nit.hp += 10",
        "it.hp += 10\nit.max_hp += 10",
        "it.hp += 10\nlet early = look(it)\nit.max_hp += 10",
    ],
)
def test_a_question_sees_the_scripts_values_in_play_and_in_odds(through, code):
    code += "\nlook(it)"
    hero = Actor()
    assert through.odds(code, it=hero).chances() == through.odds(code, it=hero, samples=2).chances() == {30: 1}
    assert through.eval(code, it=hero) == 30


@pytest.mark.parametrize("write_through", [False, True])
def test_a_setter_may_clamp_to_a_stat_of_the_games(rules, write_through):
    class Modified(Actor):
        @Actor.hp.setter
        def hp(self, value):
            self._hp = min(value, game.entity(self).max_hp)

    game = rules.start(bind=BIND, write_through=write_through)
    hero = Modified()
    code = "curse(holder=it)\nit.hp = 10\nlook(it)"
    game.peek(code, it=hero)
    assert hero.hp == 20
    assert game.run(code, it=hero).done and hero.hp == 10
    assert game.undo() and hero.hp == 20


@pytest.mark.parametrize("before", ["", "let early = it.dead\n"])
def test_a_computed_field_does_not_depend_on_when_it_is_first_read(through, before):
    code = f"{before}it.hp -= 30\nlet seen = look(it)\nit.dead"
    orc = Actor()
    assert through.peek(code, it=orc) is False and through.odds(code, it=orc).chances() == {False: 1}
    through.run(code, it=orc)
    assert through.eval("it.dead", it=orc) is True


# Lists that the host changes too


@pytest.mark.parametrize(
    ("code", "left"),
    [
        ("transfer(it.inventory[0], hero)", (1, 0)),
        ("destroy(it.inventory[0])", (0, 0)),
        ("destroy(it)", (0, 1)),
    ],
)
def test_a_move_finds_what_a_setter_has_dropped(game, code, left):
    floor, hero, orc = Actor(), Actor(), Dropper(items=[Item()])
    orc.floor = floor
    game.entity(floor)
    assert game.run(f"it.hp -= 30\n{code}", it=orc, hero=hero).done
    assert (len(hero.items), len(floor.items)) == left and game.eval("1") == 1


@pytest.mark.parametrize(("is_met", "left"), [(True, [1, 0, 0]), (False, [0, 0, 1])])
def test_undo_never_leaves_an_item_in_two_lists(game, is_met, left):
    scroll = Item()
    hero, orc, floor = everyone = Actor(items=[scroll]), Actor(), Actor()
    game.run("transfer(hero.inventory[0], orc)", hero=hero, orc=orc)
    floor.items.append(orc.items.pop())
    if is_met:
        game.entity(floor)
    game.undo()
    assert [len(each.items) for each in everyone] == [len(game.entity(each).held) for each in everyone] == left


@pytest.mark.parametrize("ending", NOT_KEPT)
@pytest.mark.parametrize("code", ["consume(it)", "transfer(it, orc)"])
def test_an_item_leaves_the_list_of_an_owner_that_was_only_glimpsed(game, ending, code):
    scroll = Item()
    hero = Actor(items=[Item(), scroll])
    NOT_KEPT[ending](game, "it.hp -= 1\nlook(it)", hero)
    if game.prompt:
        game.undo()
    assert game.objects == []
    assert game.run(code, it=scroll, orc=Actor()).done and len(hero.items) == 1 and hero.items[0] is not scroll
    assert game.undo() and hero.items[1] is scroll


def test_a_released_owners_list_is_left_alone(game):
    hero = Actor(items=[Item()])
    game.peek("it.hp", it=hero)
    game.release(hero)
    assert game.run("consume(it)", it=hero.items[0]).done and len(hero.items) == 1


# Equal objects


@pytest.mark.parametrize("ending", NOT_KEPT)
def test_equal_objects_are_put_back_even_in_a_cycle(through, ending):
    one, other = Actor(), Actor()
    one.target, other.target = other, one
    friends = [one]
    hero = Actor(target=one, friends=friends)
    code = "let was = it.target\nif was is actor: it.target = was.target\nit.friends = [it]\nlook(it)"
    NOT_KEPT[ending](through, code, hero)
    assert hero.target is one and hero.friends is friends


def test_a_change_from_one_equal_object_to_another_is_reported(game):
    one, other = Actor(), Actor()
    one.target, other.target = other, one
    result = game.run("it.target = other\nit.friends = [other]", it=Actor(target=one, friends=[one]), other=other)
    assert [each.field for each in result.changes] == [each.field for each in result.events] == ["target", "friends"]


def test_an_answer_tells_equal_objects_apart_inside_a_record(game):
    one, other = Actor(), Actor()
    game.run('insist("Which?", [Pair(one, other), Pair(other, one)]).first', one=one, other=other)
    assert game.answer((other, one)).value is other


# The host's own types


@pytest.mark.parametrize(
    ("name", "old", "written", "new"),
    [
        ("mood", Mood.CALM, "angry", Mood.ANGRY),
        ("moods", (Mood.CALM,), "[angry, calm]", (Mood.ANGRY, Mood.CALM)),
        ("rank", Rank.LOW, "2", Rank.HIGH),
        ("rank", Rank.LOW, "9", 9),
        ("purse", Counter(gems=1), '{"gold": 3}', Counter(gold=3)),
        ("purse", defaultdict(int), '{"gold": 3}', defaultdict(int, gold=3)),
        ("grudges", {Mood.CALM: 0.5}, "{angry: 1/4, calm: 1}", {Mood.ANGRY: 0.25, Mood.CALM: 1.0}),
        ("pos", Point(0, 0), "Square(1, 2)", Point(1, 2)),
        ("pos", [0, 0], "Square(1, 2)", [1, 2]),
        ("pos", {"x": 0, "y": 0}, "Square(1, 2)", {"x": 1, "y": 2}),
        ("path", deque([Point(0, 0)], 5), "[Square(1, 2)]", deque([Point(1, 2)], 5)),
    ],
)
def test_a_write_keeps_the_hosts_types(game, name, old, written, new):
    hero = Actor()
    setattr(hero, name, old)
    was = repr(old)
    assert game.run(f"it.{name} = {written}", it=hero).done and repr(getattr(hero, name)) == repr(new)
    assert game.undo() and getattr(hero, name) is old and repr(old) == was


def test_what_worked_with_the_plain_values_still_does(game):
    class Converting(Actor):
        _mood = Mood.CALM
        mood = property(lambda self: self._mood, lambda self, name: setattr(self, "_mood", Mood[name.upper()]))

    hero, orc = Converting(), Actor()
    hero.pos, orc.mood = (0, 0), Mood.CALM
    game.run("hero.mood = angry\nhero.pos = Square(1, 2)\norc.mood = sly", hero=hero, orc=orc)
    assert (hero.mood, hero.pos.y, orc.mood) == (Mood.ANGRY, 2, "sly")


# Saves


def test_a_games_objects_are_enough_for_a_save_at_any_prompt(rules, game):
    game.run('it.hp -= 1\ninsist("Whom?", Creature).hp -= insist("How much?", 1..3)', it=Actor("hero"))
    game.answer(Actor("orc"))
    objects, text = pickle.loads(pickle.dumps((game.objects, game.dumps(objects=game.objects))))
    assert rules.loads(text, objects=objects, bind=BIND).answer(3).done
    assert [(each.name, each.hp) for each in objects] == [("hero", 19), ("orc", 17)]


def test_an_enum_that_is_also_a_text_or_a_number_keeps_its_value(rules, game):
    colour = Enum("Colour", {"RED": "crimson"}, type=str).RED
    flags = IntFlag("Flags", "HOT WET")
    game.act("paint", colour, flags.HOT | flags.WET, flags(0))
    restored = rules.loads(game.dumps(), bind=BIND)
    assert restored.answer(True).messages == game.answer(True).messages == ["crimson 3 0"]
