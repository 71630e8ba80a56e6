"""Faults that other effect languages have shipped."""

import codecs
from itertools import permutations
from pathlib import Path

import pytest

from dweomer.checker.check import check
from dweomer.checker.loader import Loader
from dweomer.runtime.faults import Fault
from dweomer.syntax import ast
from dweomer.syntax.encoding import decode
from dweomer.syntax.parser import parse
from dweomer.syntax.source import Source
from language.harness import package_of, play, play_text
from language.worlds import act, started, state_of

SOUND = '''"""A café's bell."""

kind bell:
    """Rings
    twice."""
    var rung = 0

    def ring():
        for _ in [
            1, 2,
        ]:
            self.rung += 1  # it counts
            if self.rung > 1:
                say "Dong, café."

bell().ring()
'''
UNSOUND = SOUND.replace("self.rung > 1", "self.rugn > 1") + "let n = 1 +\n"

SAVINGS = {
    "LF": str.encode,
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "byte-order mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "trailing spaces": lambda text: text.replace("\n", " \t \n").encode(),
    "UTF-16 LE": lambda text: codecs.BOM_UTF16_LE + text.encode("utf-16-le"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-le"),
    "UTF-16 BE": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
}


def play_file(name):
    return play(Loader().load(Path(name)))


def places(problems):
    return [(each.code, each.span.line, each.span.column) for each in problems]


@pytest.mark.parametrize("save", SAVINGS.values(), ids=SAVINGS)
def test_however_it_is_saved_a_script_has_the_same_tree_and_errors(save, write):
    assert parse(decode("a.dw", save(SOUND))).module == parse(Source("a.dw", SOUND)).module
    assert play_file(write("a.dw", save(SOUND))).output == ["Dong, café."]
    assert places(play_file(write("b.dw", save(UNSOUND))).errors) == [("unknown-field", 13, 21), ("syntax", 17, 12)]


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_another_encoding_gets_one_message_at_its_first_odd_letter(mark, write):
    assert places(play_file(write("a.dw", mark + SOUND.encode("cp1252"))).errors) == [("encoding", 1, 9)]


@pytest.mark.parametrize("unit", ["\t", " ", "  ", "        "])
def test_any_steady_indentation_means_the_same(unit):
    assert play_text(SOUND.replace("    ", unit)) == (["Dong, café."], (), ())


@pytest.mark.parametrize(
    ("script", "line"),
    [
        ('if true:\n    say "a"\n\tsay "b"\n\tsay "c"\n', 3),
        ('if true:\n\tsay "a"\n        say "b"\n', 3),
        ('if true:\n    if true:\n\t\tsay "a"\n', 3),
        ('if true:\n\tif true:\n\t\tsay "a"\n    else:\n        say "b"\n', 4),
        ("kind a:\n    var x = 1\n\tvar y = 2\na(y=1)\n", 3),
    ],
)
def test_an_ambiguous_mix_of_tabs_and_spaces_fails_at_its_first_line(script, line):
    (error,) = play_text(script).errors
    assert (error.code, error.span.line) == ("indentation", line) and "tabs" in error.message


@pytest.mark.parametrize(
    ("script", "name", "fix"),
    [
        ("say \u201chello\u201d", "left double quotation mark", '`"`'),
        ("say \u2018hello\u2019", "left single quotation mark", '`"`'),
        ('say "hello\u201d', "right double quotation mark", '`"`'),
        ("let a =\u00a01", "no-break space", "ordinary space"),
        ('if true:\n\u00a0\u00a0say "a"', "no-break space", "ordinary space"),
        ("let a = 3 \u2212 1", "minus sign", "`-`"),
        ('say "{3 \u2013 1}"', "en dash", "`-`"),
        ("let a = 2 \u00d7 3", "multiplication sign", "`*`"),
        ("if true\uff1a pass", "fullwidth colon", "`:`"),
        ("let a\u200b = 1", "zero width space", "remove it"),
    ],
)
def test_a_pasted_character_gets_one_error_with_its_name_and_what_to_type(script, name, fix):
    (error,) = play_text(script).errors
    assert name in error.message and fix in error.hint


def test_pasted_characters_survive_in_text_and_comments():
    pasted = "\u201ca\u201d\u00a0\u2212\u2028b"
    assert play_text(f'say "{pasted}"  # {pasted}').output == [pasted]


@pytest.mark.parametrize(
    "name", ["iffy", "order", "d6_bonus", "d6", "notes", "index", "modest", "true_name", "épée", "火球", "आग", "ไม้"]
)
def test_a_name_is_one_name(name):
    (statement,) = parse(Source("a.dw", f"{name} = {name}")).module.statements
    assert isinstance(statement.value, ast.Name) and statement.target.text == statement.value.text == name
    assert play_text(f'let {name} = 2\nsay "{{{name} + 1}}"').output == ["3"]


def test_an_accent_is_the_same_whether_it_is_composed_or_not():
    assert play_text('let \u00e9p\u00e9e = 1\nsay "{e\u0301pe\u0301e}"').output == ["1"]


def test_misspellings_in_a_rare_branch_are_all_reported_before_anything_runs():
    outcome = play_text("""
use sandbox
kind blinded is Condition
patch def pass_trun():
    inherited
say "never"
if chance(1%):
    inflict(hero, blidned, 5)
    hero.max_ph += 1
    hero.strik(hero, 1)
    hurt(hero, 1, sourse=hero)
""")
    meant = ["pass_turn", "blinded", "max_hp", "strike", "source"]
    assert [error.label for error in outcome.errors] == [f"did you mean `{name}`?" for name in meant]
    assert outcome.output == []


@pytest.mark.parametrize(("last", "total"), [("40%", "90%"), ("60%", "110%")])
@pytest.mark.parametrize(
    "form",
    [
        "choose:\n    50%: pass\n    LAST: pass",
        "const last = LAST\nchoose:\n    1/2: pass\n    last: pass",
        "let n = roll({1: 50%, 2: LAST})",
        "const odds = {1: 50%, 2: LAST}\nlet n = roll(odds)",
        "type T:\n    const odds: Dice\nkind k is T:\n    odds: {1: 50%, 2: LAST}",
        "table t: Int by Bool\n    |   | true |\n    | 1 | 50% |\n    | 2 | LAST |",
    ],
)
def test_chances_that_miss_100_percent_are_a_static_error_with_the_total(form, last, total):
    (error,) = play_text(form.replace("LAST", last)).errors
    assert error.code == "chance" and f"add up to {total}" in error.message


def test_a_whole_number_as_a_chance_gets_a_hint_to_write_a_percentage():
    (error,) = play_text("if chance(25): pass").errors
    assert "`25%`" in error.hint


def test_endless_reflection_names_both_items_changes_nothing_and_lets_play_go_on():
    program = check(
        package_of("""
use sandbox
type Reflecting is Item:
    after holder.damage(amount, element, source):
        if source != none: hurt(source, amount, source=holder)
kind mirror_amulet is Reflecting
kind thorn_amulet is Reflecting
var rival = training_dummy(hp=1000)
patch def new_game():
    inherited
    hero.hp = 1000
    give(mirror_amulet())
    transfer(thorn_amulet(), rival)
action def brawl():
    hurt(rival, 1, source=hero)
action def stumble() -> Int = 0:
    hurt(hero, 1)
    return hero.hp
brawl()
stumble()
""")
    )
    game = started(program)
    before = state_of(game)
    with pytest.raises(Fault) as caught:
        act(game, "brawl")
    message = caught.value.diagnostic(program.scenario.function.span).message
    assert "200 deep" in message and "mirror_amulet" in message and "thorn_amulet" in message
    assert state_of(game) == before
    assert act(game, "stumble") == 999


RING = """
use sandbox
kind ring_of_life is Item:
    slot: finger
    while self.worn: holder.max_hp += 10
kind dull_ring is Item:
    slot: finger
let ring = give(ring_of_life())
"""


@pytest.mark.parametrize(
    "loss",
    ["unequip(ring)", "drop(ring)", "transfer(ring, training_dummy())", "destroy(ring)", "ring become dull_ring"],
)
def test_a_bonus_goes_with_its_item(loss):
    script = f'{RING}equip(ring)\nsay "{{hero.max_hp}}"\n{loss}\nsay "{{hero.max_hp}}"'
    assert play_text(script) == (["110", "100"], (), ())


def test_putting_a_ring_on_and_off_never_heals():
    script = f"{RING}hero.hp = 1\nfor _ in 1..100:\n    expect equip(ring)\n    unequip(ring)\nobserve hp = hero.hp"
    assert play_text(script) == (["hp = 1"], (), ())


def test_a_handler_can_destroy_its_item_and_then_name_it():
    assert play_text("""
use sandbox
kind glass_bell is Item:
    timer humming = 2:
        at 0: say "It falls silent."
    on strike_once:
        destroy(self)
        say "{The(self)} shatters."
event strike_once on Item
give(glass_bell()).strike_once()
wait(5)
""") == (["The glass bell shatters."], (), ())


@pytest.mark.parametrize("carried_at_first", [0, 1, 2, 5])
def test_a_loop_that_destroys_visits_each_original_once_and_no_newcomer(carried_at_first):
    outcome = play_text(f"""
use sandbox
kind ash is Item
kind leaflet is Item:
    after self.burn: give(ash())
event burn on Item
for n in 1..{carried_at_first}: give(leaflet(charges=n))
for item in hero.inventory:
    say "{{item.charges}}"
    item.burn()
    destroy(item)
expect carried(leaflet) == 0 and carried(ash) == {carried_at_first}
""")
    assert outcome == ([str(n + 1) for n in range(carried_at_first)], (), ())


@pytest.fixture
def play_mods(write):
    write("base.dw", "kind sword:\n    const cost = 1\n    const weight = 1\n")

    def play_mods(first, second, scenario):
        """Gives the outcome in each order."""
        write("first/main.dw", f"use base\n{first}")
        write("second/main.dw", f"use base\n{second}")
        orders = permutations(["first", "second"])
        return [play_file(write("play.dw", f"use {', '.join(order)}\n{scenario}")) for order in orders]

    return play_mods


def test_two_mods_can_have_the_same_private_names(play_mods):
    mod = "var _n = {1}\nextend kind sword:\n    var _m = {1}\ndef {0}(s: sword) -> Int: return _n + s._m\n".format
    outcomes = play_mods(mod("a", 1), mod("b", 10), 'let s = sword()\nsay "{a(s)} {b(s)}"')
    assert outcomes == [(["2 20"], (), ())] * 2


def test_patches_of_different_fields_merge_in_either_order(play_mods):
    patch = "patch kind sword:\n    {}\n".format
    outcomes = play_mods(patch("cost: 2"), patch("weight: 3"), 'say "{sword.cost} {sword.weight}"')
    assert outcomes == [(["2 3"], (), ())] * 2


def test_patches_of_one_field_are_reported_with_both_places_in_either_order(play_mods):
    patch = "patch kind sword:\n    cost: {}\n".format
    for outcome in play_mods(patch(2), patch(3), "pass"):
        (error,) = outcome.errors
        assert error.code == "patch-conflict"
        assert [str(error.span), str(error.related[0].span)] == ["second/main.dw:3:5", "first/main.dw:3:5"]
