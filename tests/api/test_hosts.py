import copy
import dataclasses
import pickle
from fractions import Fraction

import attrs
import pytest

import dweomer

RULES = """
use combat, conditions, time

kind actor is Creature:
    extern hp, max_hp, name

    def remains():
        pass

kind charm is Item:
    while true:
        holder.max_hp += 5

extern def foes_of(attacker: Creature) -> List[Creature]
extern def play(sound: Text, at: Creature)

action def flurry(attacker: Creature):
    for foe in foes_of(attacker):
        for _ in 1..3: hurt(foe, 2)
        play("thud", foe)

action def botch(victim: Creature):
    hurt(victim, 1)
    play("crack", victim)
    fail "it broke"

action def mend(patient: Creature):
    heal(patient, 1)
    heal(patient, insist("How much more?", 1..99))
"""


class Plain:
    def __init__(self, name, hp):
        self.name, self._hp, self.max_hp, self.secret, self.sets = name, hp, hp, 42, []

    @property
    def hp(self):
        return self._hp

    @hp.setter
    def hp(self, value):
        self._hp = value
        self.sets.append(value)


@dataclasses.dataclass
class Data:
    name: str
    hp: int
    max_hp: int = 20


@attrs.define
class Slotted:
    name: str
    hp: int
    max_hp: int = 20


class World:
    def __init__(self, rules, cls=Plain, **options):
        self.hero, self.orc = cls("hero", 20), cls("orc", 20)
        self.game = rules.start(seed=1, bind={"actor": cls, "foes_of": self.foes_of}, **options)

    def foes_of(self, attacker):
        return [self.orc if attacker is self.hero else self.hero]


@pytest.fixture
def rules(load):
    return load(RULES)


@pytest.mark.parametrize("cls", [Plain, Data, Slotted])
@pytest.mark.parametrize("interpret", [False, True])
def test_scripts_change_the_hosts_own_objects(rules, cls, interpret):
    world = World(rules, cls, interpret=interpret)
    result = world.game.act("flurry", world.hero)
    assert world.orc.hp == 14 and result.effects == [("play", ("thud", world.orc))]
    assert (world.orc, "hp", 20, 14, None) in result.changes
    world.orc.hp = 9
    assert world.game.eval('"{it.name} {it.hp}"', it=world.orc) == "orc 9"


def test_a_setter_runs_once_at_commit(rules):
    world = World(rules)
    world.game.act("flurry", world.hero)
    assert world.orc.sets == [14] and world.hero.sets == []


def test_a_fault_a_prompt_a_preview_and_odds_touch_nothing(rules):
    world = World(rules)
    game, orc = world.game, world.orc
    orc._hp = 10
    assert not game.act("botch", orc).effects
    assert game.preview("flurry", world.hero).changes[-1].new == 4
    assert game.odds("flurry(a)\nhurt(b, roll(1d8))\nb.dead", a=world.hero, b=orc).chances()[True] == Fraction(5, 8)
    assert game.act("mend", orc).prompt and orc.sets == []
    game.answer(3)
    assert orc.sets == [14]


def test_undo_puts_the_hosts_attributes_back(rules):
    world = World(rules)
    world.game.act("flurry", world.hero)
    world.game.undo()
    assert world.orc.hp == 20


def test_a_modifier_is_read_through_the_entity_and_never_stored_in_the_host(rules):
    world = World(rules)
    world.game.eval("charm(holder=it)", it=world.hero)
    assert (world.game.entity(world.hero).max_hp, world.hero.max_hp) == (25, 20)


def test_scripts_reach_nothing_that_was_not_declared(rules):
    world = World(rules)
    for code in ("it.secret", "it.sets", '"{it.__class__}"'):
        assert world.game.run(code, it=world.hero).error.code == "unknown-field"


def test_an_attribute_can_have_another_name_or_lie_deeper(rules):
    class Outer:
        def __init__(self):
            self.title, self.fighter = "orc", Data("", 7)

    paths = {"actor.name": "title", "actor.hp": "fighter.hp", "actor.max_hp": "fighter.max_hp"}
    game, orc = rules.start(bind={"actor": Outer, "foes_of": lambda _: [], **paths}), Outer()
    game.act("hurt", orc, 3)
    assert orc.fighter.hp == 4


@dataclasses.dataclass
class Lacking:
    name: str
    hp: int


@dataclasses.dataclass(frozen=True)
class Frozen:
    name: str
    hp: int
    max_hp: int


@pytest.mark.parametrize(
    ("bind", "complaint"),
    [
        ({"actor": Lacking}, "Lacking has no attribute 'max_hp'"),
        ({"actor": Frozen}, "is read-only"),
        ({"actor": Data("", 1)}, "binds to a class"),
        ({"acter": Data}, "did you mean `actor`?"),
        ({"foes_of": lambda one, other: []}, "cannot take those arguments"),
        ({"play": print}, "each result's `effects`"),
    ],
)
def test_a_mismatch_is_an_error_at_binding(rules, bind, complaint):
    with pytest.raises(dweomer.HostError) as caught:
        rules.start(bind={"foes_of": lambda _: [], **bind})
    assert complaint in str(caught.value)


def test_an_unbound_question_and_a_value_of_the_wrong_type_are_named(rules):
    with pytest.raises(dweomer.HostError, match="nothing is bound to `extern def foes_of`"):
        rules.start(bind={"actor": Data})
    world = World(rules, Data)
    with pytest.raises(dweomer.HostError, match=r"Data.hp does not suit actor.hp: 1.5 is not Int"):
        world.game.act("heal", Data("elf", 1.5), 1)
    assert world.game.act("flurry", world.hero).done


def test_an_exception_of_the_hosts_goes_through_and_changes_nothing(rules):
    game, orc = rules.start(bind={"actor": Data, "foes_of": lambda _: 1 / 0}), Data("orc", 20)
    with pytest.raises(ZeroDivisionError):
        game.run("hurt(it, 5)\nflurry(it)", it=orc)
    assert game.eval("it.hp", it=orc) == orc.hp == 20


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda world: pickle.loads(pickle.dumps(world))], ids=["copy", "pickle"]
)
def test_a_whole_engine_can_be_copied_even_at_a_prompt(rules, clone):
    world = World(rules)
    world.hero.charm = world.game.eval("charm(holder=it)", it=world.hero)
    world.loose = world.game.eval("charm(quantity=7)")
    world.game.act("mend", world.hero)
    other = clone(world)
    assert other.loose.quantity == 7 and other.hero.charm.holder is other.hero
    other.game.answer(2)
    other.game.act("flurry", other.hero)
    assert (other.hero.hp, other.orc.hp, world.hero.hp, world.orc.hp) == (23, 14, 20, 20) and world.game.prompt


def test_a_save_names_the_hosts_objects(rules):
    world, again = World(rules), World(rules)
    world.game.eval("charm(holder=it)", it=world.hero)
    with pytest.raises(dweomer.SaveError, match="give it in `objects`"):
        world.game.save("game.json")
    world.game.save("game.json", objects={"hero": world.hero})
    bind = {"actor": Plain, "foes_of": again.foes_of}
    with pytest.raises(dweomer.SaveError, match="needs the host's object 'hero'"):
        rules.restore("game.json", bind=bind)
    assert rules.restore("game.json", bind=bind, objects={"hero": again.hero}).entity(again.hero).max_hp == 25


def test_a_released_object_is_forgotten_with_what_it_held(rules):
    world = World(rules)
    charm = world.game.eval("charm(holder=it)", it=world.orc)
    world.game.release(world.orc)
    world.game.save("game.json")
    assert not charm.exists and world.game.entity(world.orc).held == []
