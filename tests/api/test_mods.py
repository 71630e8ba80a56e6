"""A player's mods, in a load order."""

import pickle
import shutil
from textwrap import dedent

import pytest

import dweomer

BASE = """
    enum Element: fire
    const tax = 1
    table resists: Int for Element
        |      | amount |
        | fire |      1 |

    type Thing:
        const cost = 5
        stat might = 1

    kind sword is Thing:
        while true:
            self.might += 1

    event rub -> Int = 0 on Thing

    def price() -> Int:
        return 5

    def cost_of(kind: Kind[Thing]) -> Int:
        return kind.cost
"""


@pytest.fixture
def modded(write):
    """Each keyword is a mod, in load order. The base lies where no `use` would find it."""

    def modded(**mods):
        write("game/base.dw", dedent(BASE))
        for name, text in mods.items():
            write(f"mods/{name}/{name}.dw", f"use base\n{text}\n")
        return dweomer.load("game/base.dw", path=["mods"], mods=list(mods))

    return modded


def lines(rules):
    return [each.message for each in rules.warnings]


def test_the_later_mod_wraps_outermost_whatever_its_name(modded):
    add = "patch def price() -> Int:\n    return inherited + 1"
    double = "patch def price() -> Int:\n    return inherited * 2"
    assert modded(z=add, a=double).start().act("price").value == 12
    rules = modded(a=double, z=add)
    assert rules.start().act("price").value == 11 and not rules.warnings


@pytest.mark.parametrize(
    ("change", "reading", "offset"),
    [
        ("patch const tax = {}", "tax", 0),
        ("patch def price() -> Int:\n    return {}", "price()", 0),
        ("patch kind sword:\n    cost: {}", "sword.cost", 0),
        ("extend kind sword:\n    cost: {}", "sword.cost", 0),
        ("extend kind sword:\n    on rub: return {}", "sword().rub()", 0),
        ("extend type Thing:\n    var mana = {}", "sword().mana", 0),
        ("patch kind sword:\n    while true:\n        self.might += {}", "sword().might", 1),
        ("patch table resists\n    | | amount |\n    | fire | {} |", "resists[fire]", 0),
        ("def own() -> Int:\n    return {}", "own()", 0),
    ],
)
def test_the_later_mod_wins_a_conflict_and_each_is_a_warning(modded, change, reading, offset):
    rules = modded(z=change.format(10), m=change.format(20), a=change.format(30))
    assert rules.start().eval(reading) == 30 + offset
    assert len(rules.warnings) == 2 and all("`a`" in line for line in lines(rules))


def test_a_patch_and_an_extension_conflict_too(modded):
    rules = modded(a="patch kind sword:\n    cost: 1", b="extend kind sword:\n    cost: 2")
    assert rules.data("sword")["cost"] == 2 and len(rules.warnings) == 1


def test_without_mods_a_conflict_is_an_error(modded):
    modded(a="patch const tax = 2", b="patch const tax = 3")
    with pytest.raises(dweomer.CheckError, match="both replace `tax`"):
        dweomer.load("a", "b", path=["mods", "game"])


def test_a_mod_comes_after_one_that_it_uses(modded):
    rules = modded(a="use b\npatch const tax = 2", b="patch const tax = 3")
    assert rules.start().eval("tax") == 2 and not rules.warnings


def test_mods_share_an_enum_member_a_field_and_an_event(modded):
    shared = "extend enum Element: frost\nextend type Thing:\n    var mana = 3\nevent chill(by: Element) on Thing\n"
    rules = modded(
        a=shared + "def cool(it: Thing):\n    it.chill(frost)",
        b=shared + "extend kind sword:\n    on chill(by):\n        if by == frost: self.mana += 1",
    )
    assert not rules.warnings
    assert rules.start().eval("let it = sword()\ncool(it)\nit.mana") == 4
    assert rules.start().eval("let only = frost\nmembers(Element)") == ["fire", "frost"]


def test_one_field_cannot_have_two_types(modded):
    with pytest.raises(dweomer.CheckError, match="`mana` is Text here"):
        modded(a="extend type Thing:\n    var mana = 3", b='extend type Thing:\n    var mana = "x"')


def test_each_of_two_kinds_of_one_name_can_be_reached(modded):
    rules = modded(a='kind elixir is Thing:\n    """Red."""\n    cost: 1', b="kind elixir is Thing:\n    cost: 2")
    game = rules.start()
    assert [game.act("cost_of", name).value for name in ("a.elixir", "b.elixir", "elixir")] == [1, 2, 2]
    assert rules.kinds("Thing") == ["sword", "a.elixir", "elixir"]
    assert (rules.data("a.elixir")["cost"], rules.doc("a.elixir")) == (1, "Red.")
    assert "cost: 1" in rules.show("a.elixir.cost") and "cost: 2" not in rules.show("a.elixir")
    red = game.eval("a.elixir()")
    assert red.kind == "elixir" and game.act("cost_of", red.kind).value == 1


def test_a_mods_own_function_does_not_take_over_the_games(modded):
    own = "def price() -> Int:\n    return 9\ndef rub():\n    pass\ndef mine() -> Int:\n    return price()"
    rules = modded(a=own)
    game = rules.start()
    assert game.act("price").value == game.eval("price()") == 5 and game.odds("price").chances() == {5: 1}
    assert game.act("a.price").value == game.act("mine").value == 9
    assert game.act("rub", game.eval("sword()")).value == 0
    assert len(rules.warnings) == 2 and "patch def price" in rules.warnings[0].hint


def test_the_order_lasts_through_a_pickle_a_reload_and_a_declaration(modded):
    game = pickle.loads(pickle.dumps(modded(z="patch const tax = 2", a="patch const tax = 3").start()))
    game.reload()
    assert game.eval("const more = tax + 1\nmore") == 4


def test_a_pickle_opens_without_an_uninstalled_mod_and_keeps_its_values(modded):
    game = modded(a="var mana = 1\npatch const tax = 2", b="use a\nvar debt = 1", c="var fame = 1").start()
    game.run("mana = 7\ndebt = 8\nfame = 9")
    saved = pickle.dumps(game)
    shutil.move("mods/a", "away")
    game = pickle.loads(saved)
    game.reload()
    assert game.peek("const one = 1\n[tax, fame]") == [1, 9]
    assert ["`a`" in game.warnings[0], "`b`" in game.warnings[1], len(game.rules.warnings)] == [True, True, 2]
    saved = pickle.dumps(game)
    shutil.move("away", "mods/a")
    game = pickle.loads(saved)
    assert game.peek("[tax, mana, debt, fame]") == [2, 7, 8, 9] and not game.warnings


def test_a_missing_mod_is_named(modded):
    modded()
    with pytest.raises(dweomer.CheckError, match="no library or ruleset called `gone`"):
        dweomer.load("game/base.dw", mods=["gone"])


def test_the_command_line_takes_mods(modded, write, cli):
    modded(z="patch const tax = 2", a="patch const tax = 3")
    write("game/try.dw", 'use base\nobserve tax = tax\ntest "dear":\n    expect tax == 3')
    order = "--path", "mods", "--mod", "z", "--mod", "a"
    assert "tax = 3" in cli("run", "game/try.dw", *order).out
    assert "tax = 2" in cli("run", "game/try.dw", "--mod", "mods/a", "--mod", "mods/z").out
    assert "tax = 3" in cli("show", "game/base.dw", "tax", *order).out
    assert cli("test", "game/try.dw", *order).status == cli("odds", "game/try.dw", *order).status == 0
    checked = cli("check", "game/base.dw", *order)
    assert checked.status == 0 and "`a` loads later" in checked.err
    assert cli("check", "game/base.dw", "--mod", "gone").status == 2


@pytest.mark.parametrize(
    ("change", "reading"),
    [
        ("patch const tax = {}", "tax"),
        ("patch def price() -> Int:\n    return {}", "price()"),
        ("patch kind sword:\n    cost: {}", "sword.cost"),
    ],
)
def test_a_later_replacement_beats_a_wrapper_and_a_later_wrapper_builds_on_one(modded, change, reading):
    double, seven, more = (change.format(each) for each in ("inherited * 2", 7, "inherited + 100"))
    rules = modded(z=double, m=seven, a=more)
    assert rules.start().eval(reading) == 107
    (line,) = lines(rules)
    assert "`z` and `m`" in line
    rules = modded(m=seven, z=double)
    assert rules.start().eval(reading) == 14 and not rules.warnings


def test_diff_lists_what_the_mods_change_together(modded, cli):
    modded(z="patch const tax = 2\nkind axe is Thing", a="patch const tax = inherited * 3")
    listed = cli("diff", "game/base.dw", "--mod", "mods/z", "--mod", "mods/a").out
    assert "1 -> 6" in listed and "+ kind axe" in listed and "2 differences" in listed
    assert "2 -> 6" in cli("diff", "z", "z", "--mod", "a", "--path", "mods", "--path", "game").out
    assert cli("diff", "game/base.dw").status == 2
