"""The REPL as a player and an author use it: handles, help, prompts, odds of an action, undo, and edits."""

import io
import re
from pathlib import Path

import pytest

import dweomer
from dweomer.repl.help import verbs_of
from dweomer.repl.reading import is_finished
from dweomer.repl.shell import Shell

RULES = '''\
use sandbox

const dose = 1
var _mood = 0

kind oil_lamp is Item:
    """Gives light."""
    var lit = false

kind unicorn_horn is Item

action def rub(lamp: Item) -> Int = 1:
    """May wake its spirit."""
    if lamp is not oil_lamp: refuse "That is no lamp."
    if chance(1/3):
        let gift = ask("Which gift?", kinds(Item))
        say "You get {gift}."
    else:
        say "Nothing happens."

action def sting() -> Int = 1:
    hero.hp -= roll(1d2)

action def sulk():
    _mood += 1

def mood() -> Int:
    return _mood

def command_echo(line: Text = "nothing"):
    """repeats it"""
    say "<{line}>"
'''
LAMP = "give(oil_lamp())"


@pytest.fixture
def repl(write, cli, monkeypatch):
    write("rules/all.dw", RULES)

    def repl(*lines):
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines) + "\n"))
        return cli("repl", "--seed", 1)

    return repl


@pytest.fixture
def session(write, capsys):
    """Starts a shell on some rules, and gives a way to type at it and see all that it prints."""

    def start(rules):
        write("rules/all.dw", rules)
        shell = Shell(["rules"], [], 1, input)

        def enter(line):
            shell.handle(line)
            return "".join(capsys.readouterr())

        return enter

    return start


def test_a_handle_names_its_entity_but_not_in_text_or_a_comment(repl):
    result = repl(LAMP, "oil_lamp#3.lit = true  # not oil_lamp#9", 'say "{oil_lamp#3.lit} oil_lamp#3"', "exists(#3)")
    assert result.status == 0 and result.out.endswith("true oil_lamp#3\ntrue\n")


@pytest.mark.parametrize("typed", ["rub(oil_lamp#9)", "rub(unicorn_horn#3)", "rub(oil_lamp)", "rub(lamp)"])
def test_a_near_miss_names_the_entity_that_there_is(repl, typed):
    result = repl(LAMP, typed, "1 + 1")
    assert "`oil_lamp#3`" in result.err and "oil_lamp()" not in result.err and result.out.endswith("\n2\n")


def test_the_underscore_is_the_last_value(repl):
    result = repl("_", "3", "_ * 2", "for _ in 1..2: pass", "_ + 1", "2d1", "roll(_)", '{"a": 5}', '_["a"]')
    assert "there has been none" in result.err
    assert [line for line in result.out.splitlines() if line.isdigit()] == ["3", "6", "7", "2", "5"]


def test_an_empty_line_ends_a_bracket_that_was_left_open():
    assert not is_finished("rub(lamp") and is_finished("rub(lamp\n") and is_finished("rub(oil_lamp#3)")


def test_a_command_gets_its_line_as_typed(repl):
    assert repl(':ec +2 {a} (b "c" #1 d:', ":echo").out == '<+2 {a} (b "c" #1 d:>\n<nothing>\n'


def test_a_rulesets_command_wins_over_the_sandboxs_without_using_it(repl, write):
    write("rules/all.dw", 'def command_status():\n    say "mine"\n')
    assert repl(":status").out == "mine\n"


def test_help_names_the_verbs_and_explains_a_name(repl):
    overview = repl(":help").out
    assert re.search(r"Verbs: .*rub, sting", overview) and "To begin" in overview and "repeats it" in overview
    result = repl(":help rub", "oil_lamp?", ":help oil lamp", ":help echo", ":help rbu")
    assert "rub(lamp: Item)" in result.out and "May wake its spirit." in result.out and ":echo  repeats" in result.out
    assert result.out.count("Gives light.") == 2 and "did you mean `rub`" in result.err


def test_prompts_take_keys_and_yes_or_no_and_correct_a_slip(repl):
    typed = ['ask("Way?", Direction, keys=direction_keys)', ">", 'confirm("Sure?")', "y"]
    result = repl(
        *typed, 'insist("What?", kinds(Item))', "", "unicron horn", "Unicorn Horn", 'ask("At?", Square)', "1,2"
    )
    assert "\ndown\n" in result.out and "(y or n; Enter cancels) ? y\ntrue\n" in result.out
    assert "cannot be cancelled" in result.err and "did you mean `unicorn horn`?" in result.err
    assert result.out.count("1 oil lamp") == 1 and "\nunicorn_horn\n" in result.out
    assert result.out.endswith("(x, y; Enter cancels) ? 1,2\nSquare(1, 2)\n")


def test_the_odds_of_an_action_are_those_of_its_messages_and_it_asks_once(repl):
    result = repl(LAMP, ":odds rub(oil_lamp#3)", "unicorn horn", ":undo")
    assert re.search(r"Nothing happens\. +66\.67% 2/3", result.out) and result.out.count("Which gift?") == 1
    assert re.search(r"You get unicorn horn\. +33\.33% 1/3", result.out) and "undone: give" in result.out


def test_the_odds_of_a_silent_action_are_those_of_its_changes(repl):
    out = repl(":odds sting()", "hero.hp").out
    assert re.search(r"adventurer#2\.hp\n +98 +50\.00% 1/2.*\n +99 +50\.00% 1/2", out) and out.endswith("\n100\n")


def test_an_action_with_endless_outcomes_is_sampled(repl):
    result = repl(":odds hero.hp -= roll(1d6!)")
    assert "Sampled" in result.out and "too many ways" in result.err


def test_odds_roll_dice_and_blame_only_what_was_typed(repl):
    result = repl(":odds 2d6", ":odds {1: 2}", ':odds confirm("Sure?")')
    assert re.search(r"7 +16\.67% 1/6", result.out) and "observe value" not in result.err
    assert 'nothing answers "Sure?"; write `:odds` and a block' in result.err


def test_undo_passes_over_what_changed_nothing(repl):
    result = repl("sulk()", 'say "hi"', "rub(unicorn_horn())", 'say "hi"', ":undo", ":undo", "mood()", ":undo")
    assert result.out.endswith("undone: rub(unicorn_horn())\nundone: sulk()\n0\n") and "nothing to undo" in result.err
    refused = repl("let horn = give(unicorn_horn())", "sting()", "rub(horn)", ":undo")
    assert refused.out.endswith("undone: sting()\n")


def test_an_export_spells_out_handles_and_the_last_value(repl, cli):
    typed = [":wish 2 oil lamps", "oil_lamp#4.lit = true", "unicorn_horn()", "give(_)"]
    assert repl(*typed, 'say "{[each is oil_lamp and each.lit for each in hero.inventory]}"', ":export s.dw").err == ""
    assert cli("run", "s.dw", "--json").json["messages"] == ["false, true, false"]


def test_an_edit_is_loaded_by_itself_and_a_broken_one_is_reported_once(session, write):
    enter = session(RULES)
    enter("hero.hp = 7")
    write("rules/all.dw", RULES.replace("dose = 1", "dose = 1 +"))
    assert "the old rules still stand" in enter("dose") and enter("dose") == "1\n"
    write("rules/all.dw", RULES.replace("dose = 1", "dose = 2"))
    assert enter("dose + hero.hp") == "reloaded, after an edit to `all.dw`\n9\n"
    write("rules/more.dw", "const extra = 5\n")
    assert enter("extra").endswith("\n5\n")


def test_a_script_that_starts_broken_is_waited_for(session, write):
    enter = session("const dose = nope\n")
    printed = enter("dose")
    assert "nope" in printed and "waiting for the fix" in printed and ":quit" in enter(":help")
    write("rules/all.dw", "const dose = 3\n")
    assert enter("dose").endswith("seed 1\n3\n")


def test_an_export_that_no_longer_runs_says_so(session, write):
    enter = session(RULES)
    enter("give(unicorn_horn())")
    write("rules/all.dw", RULES.replace("unicorn_horn", "tooled_horn"))
    assert "s.dw does not run as it is" in enter(":export s.dw") and Path("s.dw").exists()


def test_a_game_that_clashes_takes_one_line_and_a_broken_one_shows_its_error(session, write):
    enter = session(RULES + "extend type Item:\n    const price = 1\n")
    write("other.dw", 'use sandbox\nextend type Item:\n    const price = "free"\n')
    write("broken.dw", "const x = nope\n")
    (line,) = enter("use other").splitlines()
    assert "dweomer repl other" in line and "nope" in enter("use broken")


def test_odds_that_show_a_handle_after_a_roll_are_sampled(repl):
    assert "Sampled" in repl(":odds handle(pick([hero, current_level]))").out


def test_given_narrows_the_odds_of_an_action(repl):
    result = repl(":odds\n    let n = roll(1d6)\n    given n > 4\n    hero.hp -= n", ":odds given turn > 0")
    assert re.search(r"94 +50\.00% 1/2.*\n +95 +50\.00% 1/2", result.out) and "never held" in result.err


def test_a_players_habits_are_met_with_the_right_form(repl):
    errors = repl("wish 2 lamps", "i", "rub lamp", "#rub", "#note", "rub(nope)").err.splitlines()
    assert [re.findall("`(.*?)`", line)[0] for line in errors[:5]] == [
        *(":wish 2 lamps", ":inventory", "rub(lamp)", "rub(...)", "nope")
    ]


@pytest.mark.parametrize("typed", ["exists(entity=#3)", "let it = #3\nexists(it)", "not #3.lit", "(#3 is oil_lamp)"])
def test_a_number_alone_is_a_handle_wherever_a_comment_makes_no_sense(repl, typed):
    result = repl("def exists(entity: Item) -> Bool: return true", LAMP, typed, "1 + 1  #3")
    assert is_finished(typed.partition("\n")[0]) and result.status == 0 and result.out.endswith("true\n2\n")


def test_an_action_that_changes_only_a_private_field_shows_that(repl):
    out = repl(LAMP, "equip(#3)", "#3").out
    assert "oil_lamp#3._in_slot: none -> hand" in out and "held by adventurer#2" in out
    notes = "var _notes: Map[Int, Int] = {}\ndef note():\n    for n in 1..100: _notes[n] = 7\n"
    assert "_notes" in repl(notes, "note()").out


def test_the_odds_of_an_action_leave_unread_dice_unrolled_and_stay_exact(repl):
    fill = "def fill():\n    hero.level = roll(1..10_000)\n    hero.hp = roll(1..2)\n    if chance(1/4): oil_lamp()\n"
    out = repl(fill, ":odds fill()").out
    assert "All odds are exact" in out and "5000.5" in out and re.search(r"oil_lamp +25\.00% 1/4", out)


def test_a_sampled_action_asks_each_question_once_and_changes_nothing(repl):
    action = ':odds\n    hero.hp -= roll(1d6!)\n    if confirm("Sure?"): say "Good."\n'
    out = repl(action, "y", "hero.hp").out
    assert out.count("Sure?") == 1 and re.search(r"Good\. +100", out) and "Sampled" in out and out.endswith("\n100\n")


def test_help_lists_the_verbs_that_a_ruleset_names_and_any_later_actions(repl, write):
    write("rules/all.dw", RULES + 'patch const help_verbs = ["rub", "drop"]\n')
    result = repl("action def hop(): pass", ":help", ":sting")
    assert "Verbs: drop, hop, rub\n" in result.out and "write `sting(...)`" in result.err


@pytest.mark.parametrize(("ruleset", "for_a_host"), [("nethack", "crown_hero"), ("omega", "restock_pawn_shop")])
def test_each_verb_that_a_shipped_game_lists_exists(ruleset, for_a_host):
    game = dweomer.load(ruleset).start(1)
    verbs = verbs_of(game)
    assert "drop" in verbs and for_a_host not in verbs and set(verbs) <= set(game.rules.functions())
