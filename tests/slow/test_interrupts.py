"""Ctrl-C at every line of an operation, in turn. The world, the dice and the host's objects are all before or after."""

import copy
import os
import sys
from dataclasses import dataclass
from itertools import count

import pytest

import dweomer
from dweomer.api.scripts import Scripts

SAMPLING = int(os.environ.get("DWEOMER_INTERRUPT_EVERY", 7))
RULES = """
kind actor:
    var hp = 20
    stat might = 3
    extern hp

kind charm:
    timer glow = 2:
        at 0: say "It fades."
    while true:
        holder.might += 1

var gold = 10
var tally: Map[Text, Int] = {"strikes": 0}
var rolls: List[Int] = []
var spare = charm()

extern def chime()

action def strike(attacker: actor, victim: actor):
    gold -= 1
    tally["strikes"] += 1
    rolls += [roll(3d1000)]
    charm(holder=attacker)
    victim.hp -= roll(1d4) + attacker.might
    attacker.hp += 1
    say "Struck for {gold}."
    chime()
    advance()

action def aim(attacker: actor, victim: actor):
    victim.hp -= roll(1d4)
    say "Aiming."
    attacker.hp += insist("How hard?", 1..3) + roll(1d6)
    gold += 5

action def botch(victim: actor):
    victim.hp -= roll(1d4)
    gold = 0
    fail "it broke"

action def prepare(attacker: actor):
    for n in 1..200: say "Line {n}."
    rolls += [roll(1d1000) for _ in 1..30]  # so that the next action needs a new block of dice
    spare.holder = attacker

def survey(attacker: actor, victim: actor) -> Text:
    let glows = [each.glow for each in held(attacker, charm)]
    let heard = [said("Line 1."), said("Line 2."), said("Aiming"), said("Struck"), said("fades")]
    let die = roll(1d1000000)
    return "{[gold, turn, attacker.might, attacker.hp, victim.hp]} {tally} {rolls} {glows} {heard} {die}"
"""


@dataclass(eq=False)
class Actor:
    hp: int = 20


class Table:
    def __init__(self, rules, interpret):
        self.game = rules.start(1, bind={"actor": Actor}, undo_depth=2, interpret=interpret)
        self.hero = Actor()
        self.orc = Actor()
        self.spare = self.game.eval("spare")
        self.game.act("prepare", self.hero)

    def state(self):
        """All that can be seen, now and after each of a few more steps. It uses the game up."""
        game = self.game
        steps = [game.undo, lambda: game.act("strike", self.hero, self.orc), game.undo, game.undo]
        if game.prompt:
            steps.insert(0, lambda: game.answer(1))
        seen = [self.look()]
        for step in steps:
            result = step()
            seen += [result if isinstance(result, bool) else (result.messages, result.effects), self.look()]
        return seen

    def look(self):
        survey = self.game.preview("survey", self.hero, self.orc)
        return self.hero.hp, self.orc.hp, self.spare.glow, self.game.prompt, survey.value or survey.error


def interrupted(call, line):
    """Raises KeyboardInterrupt just before the call's nth line. False if the call ends sooner."""
    lines = count()

    def trace(frame, event, _):
        if event == "line" and next(lines) == line:
            raise KeyboardInterrupt
        # Python discards an exception in a weak reference's callback.
        return None if "weakref" in frame.f_code.co_filename else trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        call()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(earlier)
    return next(lines) > line


def nothing(table):
    pass


def strike(table):
    table.game.act("strike", table.hero, table.orc)


def aim(table):
    table.game.act("aim", table.hero, table.orc)


OPERATIONS = {
    "act": (nothing, strike),
    "answer": (aim, lambda table: table.game.answer(2)),
    "undo": (strike, lambda table: table.game.undo()),
    "preview": (nothing, lambda table: table.game.preview("strike", table.hero, table.orc)),
}
VARIATIONS = {
    "act with a full history": (strike, strike),
    "fail": (nothing, lambda table: table.game.act("botch", table.orc)),
    "prompt": (nothing, aim),
    "run": (nothing, lambda table: table.game.run("it.hp -= roll(1d6)\ngold += 1", it=table.orc)),
    "read": (nothing, lambda table: table.game.entity(table.orc).might),
}


def try_every_line(new_table, operation, every=1):
    def outcome(step):
        table = new_table()
        step(table)
        return table.state()

    before = outcome(nothing)
    after = outcome(operation)
    for line in count(0, every):
        table = new_table()
        if not interrupted(lambda table=table: operation(table), line):
            assert line > 50 and table.state() == after
            return
        assert table.state() in (before, after), f"torn at line {line}"


def tables(rules, setup, interpret=False):
    def new_table():
        table = Table(rules, interpret)
        setup(table)
        return table

    return new_table


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_interrupt_leaves_all_or_nothing(load, name):
    setup, operation = OPERATIONS[name]
    try_every_line(tables(load(RULES), setup), operation)


@pytest.mark.parametrize("name", VARIATIONS)
def test_and_so_do_the_other_operations(load, name):
    """These run much the same lines, so a sample of them will do."""
    setup, operation = VARIATIONS[name]
    try_every_line(tables(load(RULES), setup), operation, every=SAMPLING)


def test_and_in_the_interpreter(load):
    try_every_line(tables(load(RULES), nothing, interpret=True), strike, every=2 * SAMPLING)


def test_and_a_reload(load, monkeypatch):
    rules = load(RULES)
    monkeypatch.setattr(Scripts, "read_again", lambda scripts: scripts)  # reading changes no game, and is slow
    try_every_line(tables(rules, aim), lambda table: table.game.reload(), every=5 * SAMPLING)


def test_an_interrupted_copy_wakes_again(load):
    table = tables(load(RULES), aim)()
    expected = copy.deepcopy(table).state()
    for line in count(0, 5 * SAMPLING):
        twin = copy.deepcopy(table)
        if not interrupted(lambda twin=twin: twin.game.prompt, line):
            break
        assert twin.state() == expected
    assert line > 50


def test_a_setter_may_act_in_the_game_and_release_its_object(load):
    class Mortal:
        _hp = 1

        @property
        def hp(self):
            return self._hp

        @hp.setter
        def hp(self, value):
            self._hp = value
            if value <= 0:
                game.run("gold += 100")
                game.release(self)

    game = load(RULES).start(1, bind={"actor": Mortal})
    hero = Mortal()
    assert game.act("strike", hero, Mortal()).done
    assert (game.eval("gold"), hero.hp) == (109, 2)


def test_a_setter_that_is_interrupted_after_it_has_set_is_set_back(load):
    class Touchy(Actor):
        def __setattr__(self, name, value):
            super().__setattr__(name, value)
            if value == 21:
                raise KeyboardInterrupt

    game = load(RULES).start(1, bind={"actor": Actor})
    hero = Touchy()
    orc = Actor()
    with pytest.raises(KeyboardInterrupt):
        game.act("strike", hero, orc)
    assert (hero.hp, orc.hp, game.eval("gold")) == (20, 20, 10)


def test_limits_are_whole_again_after_an_interrupt(load):
    rules = load("def down(n: Int) -> Int:\n    return 0 if n == 0 else 1 + down(n - 1)")
    for interpret in (False, True):
        game = rules.start(limits=dweomer.Limits(depth=3), interpret=interpret)
        for line in count():
            if not interrupted(lambda game=game: game.act("down", 2), line):
                break
            assert game.act("down", 2).value == 2
