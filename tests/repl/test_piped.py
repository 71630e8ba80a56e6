import io
from pathlib import Path

import pytest

RULES = """\
use sandbox

kind ring is Item:
    slot: finger
    const power = 2

    while self.worn:
        holder.damage_bonus += self.power

action def bleed():
    hero.hp -= 1
    hero.hp -= ask("How much more?", 1..5) or 0

action def discard():
    destroy(insist("Which?", hero.inventory))

def command_status():
    \"""tells how the hero is\"""
    say "HP {hero.hp}"
"""


@pytest.fixture
def repl(write, cli, monkeypatch):
    write("rules/all.dw", RULES)

    def repl(*lines):
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines) + "\n"))
        return cli("repl", "--seed", 1)

    return repl


def test_values_print_for_people(repl):
    lines = repl("let it = give(ring(charges=3))", "it", "2d6 + 1", '"a"', "none", "[it.slot]").out.splitlines()
    assert lines[0].startswith("  + ring#") and "(charges=3)  held by adventurer" in lines[1]
    assert lines[2:] == ["2d6 + 1  (from 3 to 13, mean 8)", '"a"', "none", "[finger]"]


def test_a_prompt_is_asked_in_place_until_the_answer_fits(repl):
    result = repl("bleed()", "9", "4")
    assert result.out.count("How much more?") == 2 and ".hp: 100 -> 95" in result.out


@pytest.mark.parametrize(
    "mistake", ["hero.hpp = 1", "if true:\n    hero.hp = 1\n    hero.hp = 1 // (turn - turn)", ":x"]
)
def test_a_mistake_leaves_the_world_as_it_was(repl, mistake):
    result = repl(mistake, "hero.hp")
    assert (result.status, result.out) == (1, "100\n") and result.err.startswith("error")


def test_kinds_and_functions_can_be_redefined(repl):
    kind = "kind rock is Item:\n    weight: {}"
    typed = [kind.format(3), "let it = rock()", "def f() -> Int: return 1", kind.format(7), "def f() -> Int: return 2"]
    assert repl(*typed, "it.weight * f()").out.endswith("\n14\n")


def test_odds_start_from_the_present_and_change_nothing(repl):
    block = ":odds\n    hurt(hero, roll(1d6))\n    observe dead = hero.dead"
    asked = repl("hero.hp = 5", block, ":odds roll(1d4) > 1", "hero.hp * 1000 + roll(1d999)").out
    assert "33.33% 1/3" in asked and "75.00% 3/4" in asked
    assert asked.splitlines()[-1] == repl("hero.hp = 5", "hero.hp * 1000 + roll(1d999)").out.splitlines()[-1]


def test_undo_takes_back_the_dice_too(repl):
    first, undone, again = repl("hero.hp = roll(1d99)", ":undo", "hero.hp = roll(1d99)").out.splitlines()
    assert first == again and undone.startswith("undone")


def test_why_names_each_modifier_and_its_source(repl):
    lines = repl("equip(give(ring()))", ":why hero.damage_bonus").out.splitlines()
    assert lines[-3:-1] == ["hero.damage_bonus = 2", "    0  base"]
    assert lines[-1].startswith("  + 2  from ring#") and "all.dw:8" in lines[-1]


def test_trace_show_seed_and_help(repl):
    out = repl(":trace", "hurt(hero, roll(1d1))", ":show ring.power", ":seed", ":seed 5", "hero.hp", ":help").out
    assert "| " in out and "1d1" in out and "power: 2" in out and "seed 1\nseed 5\n100\n" in out
    assert "tells how the hero is" in out and ":reload" in out


def test_a_command_typed_as_in_python_is_pointed_to(repl):
    err = repl("help", "quit()", "let exit = 2", "exit").err
    assert "`:help`" in err and err.count("`:quit`") == 1


def test_a_ruleset_adds_commands(repl):
    typed = ["equip(give(ring()))", "place(training_dummy(), offset(1, 0))", ":status", ":inventory", ":map 1"]
    status, carried, *drawn, legend = repl(*typed).out.splitlines()[-6:]
    assert (status, carried, drawn) == ("HP 100", "ring#3  a ring (worn)", ["...", ".@t", "..."])
    assert legend == ". floor   @ you   t training dummy (training_dummy#4)"


def test_an_export_replays_to_the_same_world(repl, cli):
    report = 'say "{hero.hp} {carried(ring)} {twice(x)}"'
    typed = [
        *("def twice(n: Int) -> Int: return 2 * n", "let x = roll(1d999)", "let x = x + roll(1d999)", "roll(1d6) + 1"),
        *("hero.hp -= roll(1d9)", ":undo", "hero.hpp", "bleed()", "9", "3", "bleed()", ""),
        *("give(ring())", "give(ring())", "discard()", "2", "hero.hp -= roll(1d50)", report, ":export again.dw"),
    ]
    last = repl(*typed).out.splitlines()[-2]
    assert len(last.split()) == 3 and cli("run", "again.dw", "--seed", 1, "--json").json["messages"][-1] == last
    before = Path("again.dw").read_text()
    assert repl(":export again.dw").status == 1 and Path("again.dw").read_text() == before


def test_odds_take_given_and_vary_from_the_present_state_and_leave_the_rules_alone(repl):
    block = ":odds\n    vary const sides in [4, 8]\n    vary bonus in [hero.hp]\n    let n = roll(dice(1, sides))\n"
    result = repl("const sides = 6", "hero.hp = 50", block + "    given n > 2\n    n + bonus\n", "sides")
    rows = [line.split() for line in result.out.splitlines()]
    assert result.status == 0 and rows[-1] == ["6"] and "sides = 8" in result.out and "bonus = 50" in result.out
    assert ["median", "53", "55"] in rows and ["given", "50.00%", "1/2", "75.00%", "3/4"] in rows


def test_odds_vary_any_value_that_a_scenario_can(repl):
    block = ":odds\n    vary damage in [1d2, 2d2]\n    vary cap in [none, 1]\n"
    result = repl("let cap = 9", block + "    roll(damage) if cap == none else cap\n", "cap")
    rows = [line.split() for line in result.out.splitlines()]
    assert ["range", "1..2", "1..1", "2..4", "1..1"] in rows and rows[-1] == ["9"]


def test_the_odds_of_an_action_take_given(repl):
    action = "action def trip():\n    hero.hp -= roll(1d4)\n"
    rows = [line.split() for line in repl(action, ":odds\n    trip()\n    given hero.hp < 98\n").out.splitlines()]
    assert ["mean", "96.5", "(193/2)"] in rows and ["given", "50.00%", "1/2"] in rows


def test_the_odds_of_an_action_cover_the_fields_of_what_it_makes(repl):
    forge = "action def forge():\n    if chance(1/2): give(ring(charges=5 if chance(1/4) else 0))\n"
    out = repl(forge, ":odds forge()").out
    rows = [line.split()[:3] for line in out.partition("new ring.charges\n")[2].splitlines()]
    assert rows[:3] == [["0", "37.50%", "3/8"], ["5", "12.50%", "1/8"], ["(not", "there)", "50.00%"]]
    assert out.count("new ring.") == 1


@pytest.mark.parametrize("start, end", [("ring", "torch"), ("torch", "ring")])
def test_a_field_that_only_comes_or_goes_with_the_kind_gets_no_table(repl, start, end):
    torch = "kind torch is Item:\n    var fuel = 7\n"
    out = repl(torch, f"let it = give({start}())", f":odds if chance(1/2): it become {end}()").out
    assert ".kind\n" in out and "fuel" not in out


def test_the_tables_go_to_what_the_messages_leave_in_doubt(repl):
    gauge = "kind gauge is Item:\n" + "".join(f"    var {name} = 0\n" for name in "abcd")
    jolt = 'action def jolt(it: gauge):\n    if chance(1/2): return\n    say "Ouch."\n'
    jolt += "".join(f"    it.{name} = 1\n" for name in "abcd") + "    if chance(1/100): hero.hp -= 1\n"
    out = repl(gauge, jolt, "let it = give(gauge())", ":odds jolt(it)").out
    assert "adventurer#2.hp\n" in out and "It may also change `gauge#3.c` and `gauge#3.d`." in out


@pytest.mark.parametrize("typed", ["ring#3.powr", "hurt(#3, 1)", ":odds ring#3.powr", ":odds ring#3.power // turn"])
def test_an_error_shows_a_handle_as_it_was_typed(repl, typed):
    err = repl("give(ring())", typed).err
    assert f"| {typed.removeprefix(':odds ')}\n" in err and "_3" not in err


def test_a_menu_keeps_its_numbers_apart_from_those_of_its_labels(repl):
    label = 'patch def option_label(option: Entity) -> Text: return "2 rings"'
    assert "  1) 2 rings\n  2) 2 rings\n" in repl(label, "give(ring())", "give(ring())", "discard()", "1").out


def test_a_command_at_a_question_is_told_the_way_out(repl):
    result = repl("give(ring())", "discard()", ":undo", "1")
    assert "Ctrl-C" in result.err and "- ring#3" in result.out
