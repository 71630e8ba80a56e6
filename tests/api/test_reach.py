"""Auras and reactions to `any` entity, as a host meets them: `why`, saves, undo, overlays and live odds."""

import pickle
from fractions import Fraction
from textwrap import dedent

import pytest

import dweomer

GEAR = """
kind ogre:
    stat might = 10
    stat aim: Dice = 1d20

type Gear:
    var n = 0

kind ward is Gear:
    while true: holder.might += self.n as "ward"
kind floor is Gear:
    while true: holder.might at least self.n
kind cap is Gear:
    while true: holder.might at most self.n
kind fixed is Gear:
    while true: holder.might = self.n
kind goggles is Gear:
    while true: base(holder.might) at least self.n
kind bane is Gear:
    while true: holder.aim -= 1d4

var brute = ogre()
"""
CAMP = """
type Unit:
    stat armour = 0
event fall on Unit
kind soldier is Unit
kind field

var camp = field()
var guard: Unit = soldier(holder=camp)
var fallen = 0

kind banner:
    var n = 0
kind urn
"""
POWERS = """
extend kind banner:
    while true:
        for each in held(camp, Unit): each.armour = self.n
extend kind urn:
    after any victim.fall: fallen += roll(1d2)
"""


@pytest.fixture(scope="module")
def gear(tmp_path_factory):
    path = tmp_path_factory.mktemp("gear") / "gear.dw"
    path.write_text(GEAR)
    return dweomer.load(path)


@pytest.mark.parametrize(
    ("worn", "total", "shares"),
    [
        (
            ["ward(n=1)", "ward(n=3)", "ward(n=-2)"],
            11,
            [("+", 1, "beaten by + 3 from ward#3, which has the same tag"), ("+", 3, ""), ("+", -2, "")],
        ),
        (
            ["floor(n=12)", "floor(n=15)", "goggles(n=11)"],
            15,
            [("base at least", 11, ""), ("at least", 12, "beaten by at least 15 from floor#3"), ("at least", 15, "")],
        ),
        (["floor(n=12)", "ward(n=4)"], 14, [("+", 4, ""), ("at least", 12, "it is 14 without this")]),
        (["cap(n=12)", "floor(n=20)"], 12, [("at least", 20, "beaten by at most 12 from cap#2"), ("at most", 12, "")]),
        (
            ["fixed(n=2)", "fixed(n=1)", "ward(n=4)"],
            1,
            [("+", 4, "beaten by = 1 from fixed#3"), ("=", 2, "beaten by = 1 from fixed#3"), ("=", 1, "")],
        ),
    ],
)
def test_why_says_what_beat_each_loser(gear, worn, total, shares):
    game = gear.start(1)
    game.run(f"for each in [{', '.join(worn)}]: each.holder = brute")
    brute = game.eval("brute")
    base, *modifiers = game.why(brute, "might")
    assert (brute.might, base.amount, base.lost) == (total, 10, "")
    assert [(share.operator, share.amount, share.lost) for share in modifiers] == shares


def test_a_share_has_its_tag_and_unpacks_as_four_values(gear):
    game = gear.start(1)
    game.run("ward(n=1, holder=brute)\nbane(holder=brute)")
    _, share = game.why(game.eval("brute"), "might")
    operator, amount, source, _ = share
    assert (operator, amount, str(source), share.tag) == ("+", 1, "ward#2", "ward")
    assert [share.operator for share in game.why(game.eval("brute"), "aim")] == ["=", "-"]


@pytest.mark.parametrize("amount", ["holder.might if self.n > 0 else 1", "sum([holder.might for _ in 1..self.n])"])
def test_a_modifier_that_only_may_read_its_own_stat_gets_a_warning(write, amount):
    rules = dweomer.load(write("gear.dw", f"{GEAR}\nkind greedy is Gear:\n    while true: holder.might += {amount}\n"))
    (warning,) = rules.warnings
    assert (warning.code, warning.span.text) == ("modifier-cycle", "holder.might")
    assert "`at least`" in warning.hint and "base(" in warning.hint


@pytest.mark.parametrize(
    "code",
    [
        "def gain(wearer: ogre) -> Int:\n    if turn == 0: return 1\n    return wearer.might",
        "def gain(wearer: ogre) -> Int: return wearer.might\n"
        "patch def gain(wearer: ogre) -> Int: return inherited if turn > 0 else 1",
    ],
)
def test_so_does_one_whose_function_only_may_read_it(write, code):
    greedy = "kind greedy is Gear:\n    while true: holder.might += gain(holder)\n"
    (warning,) = dweomer.load(write("gear.dw", f"{GEAR}\n{code}\n{greedy}")).warnings
    assert (warning.code, warning.span.text) == ("modifier-cycle", "gain(holder)")


@pytest.mark.parametrize(
    ("name", "fix"),
    [("soldier", "is soldier"), ("Unit", "is Unit"), ("guard", "== guard"), ("fallen", ""), ("urn", "")],
)
def test_a_receiver_that_is_named_as_if_to_narrow_the_reaction_gets_a_warning(write, name, fix):
    rules = dweomer.load(write("camp.dw", f"{CAMP}\nkind bell:\n    after any {name}.fall: pass\n"))
    hints = [f"write `after any other.fall if other {fix}`, or choose another name"] if fix else []
    assert [warning.hint for warning in rules.warnings] == hints


def test_why_says_what_took_an_item_out_of_a_list(write):
    script = "kind bag:\n    stat marks = [0]\n    while true:\n"
    script += "".join(f"        self.marks {change}\n" for change in ("+= [1]", "+= [1, 2]", "-= [1]"))
    game = dweomer.load(write("bag.dw", script)).start(1)
    assert [share.lost for share in game.why(game.eval("bag()"), "marks")] == ["", "beaten by - [1] from bag#1", "", ""]


def test_show_lists_modifiers_in_the_order_that_they_apply(write):
    script = f"{GEAR}\nkind fickle:\n    while true:\n        holder.might = 111\n        holder.might = 222\n"
    shown = dweomer.load(write("gear.dw", script)).show("fickle")
    assert shown.index("111") < shown.index("222")


@pytest.mark.parametrize("target", ["holder.mi", "base(holder.mi", "holder.holder.mi"])
def test_the_stat_in_a_modifier_is_completed(gear, target):
    _, found = gear.start(1).complete(f"kind ward is Gear:\n    while true:\n        {target}")
    assert [text for text, _ in found] == ["might"]


def test_what_nothing_refers_to_is_saved_in_its_order(write, tmp_path):
    rules = dweomer.load(write("camp.dw", CAMP + POWERS))
    game = rules.start(1)
    game.run("for n in 1..100: banner(n=n)\nurn()\ndestroy(urn())")
    game.save(tmp_path / "game.json")
    for later in (rules.restore(tmp_path / "game.json"), pickle.loads(pickle.dumps(game))):
        assert later.eval("guard.armour") == 100
        later.run("guard.fall()")
        assert later.eval("fallen") in (1, 2)


def test_it_outlasts_a_time_in_which_the_rules_give_it_no_reach(write, tmp_path):
    save = tmp_path / "game.json"
    game = dweomer.load(write("camp.dw", CAMP + POWERS)).start(1)
    game.run("banner(n=7)\npass")
    game.save(save)
    for script in (CAMP, CAMP.replace("kind banner:\n    var n = 0\n", "")):
        game = dweomer.load(write("camp.dw", script)).restore(save)
        assert game.eval("guard.armour") == 0
        game.save(save)
    assert dweomer.load(write("camp.dw", CAMP + POWERS)).restore(save).eval("guard.armour") == 7


@pytest.mark.parametrize("others", [0, 100])
def test_undo_and_errors_take_reach_back(write, others):
    game = dweomer.load(write("camp.dw", CAMP + POWERS)).start(1)
    game.run(f"for _ in 1..{others}: banner()\nlet old = banner(n=1)\nlet young = banner(n=2)")
    for change, armour in [("banner(n=3)\npass", 3), ("destroy(young)", 1), ("destroy(old)", 2)]:
        assert game.run(f'{change}\nfail "on purpose"').error.message == "on purpose"
        assert game.eval("guard.armour") == 2
        game.run(change)
        assert game.eval("guard.armour") == armour
        assert game.undo()
        assert game.eval("guard.armour") == 2


def test_the_odds_of_a_live_game_see_it(write):
    game = dweomer.load(write("camp.dw", CAMP + POWERS)).start(1)
    game.run("urn()\nurn()\nbanner(n=10)\npass")
    odds = game.odds("guard.fall()\nfallen + guard.armour")
    assert odds.chances() == {12: Fraction(1, 4), 13: Fraction(1, 2), 14: Fraction(1, 4)}


def test_an_overlay_replaces_an_aura_and_diff_shows_it(write, cli):
    camp = write("camp.dw", CAMP + POWERS)
    overlay = """
        use camp
        patch kind banner:
            while true:
                for each in held(camp, Unit):
                    if self.n > 5:
                        each.armour += 1
                    else:
                        each.armour += 2 as self.kind
    """
    mod = write("mod.dw", dedent(overlay))
    assert dweomer.load(mod).start(1).peek("banner(n=1)\nbanner(n=1)\nbanner(n=9)\nguard.armour") == 3
    assert "banner: modifier of any.armour" in cli("diff", camp, mod).out
    shown = dweomer.load(mod).show("banner.armour")
    assert "    for each in held(camp, Unit):\n        if not (self.n > 5):\n            each.armour += 2" in shown


def test_a_read_takes_no_more_steps_in_a_crowd(write, tmp_path):
    script = """
        use sandbox
        kind banner is Item:
            while true:
                for ally in creatures_within(holder.position, 2): ally.armour_class += 2
        action def gather():
            give(banner())
            for _ in 1..100: place(training_dummy(), offset(1, 1))
    """
    rules = dweomer.load(write("crowd.dw", dedent(script)))
    game = rules.start(1)
    for _ in range(10):
        game.act("gather")
    game.save(tmp_path / "crowd.json")
    game = rules.restore(tmp_path / "crowd.json", limits=dweomer.Limits(steps=200))
    assert game.eval("hero.armour_class") == 20
