import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
ROLLS = "observe rolls = [roll(1d1000) for _ in 1..5]\n"


def test_it_prints_the_seed_the_messages_and_the_observations(write, cli):
    result = cli("run", write("a.dw", 'say "Hello."\nobserve n = 1/2\nsay "Bye."\n'), "--seed", 7)
    assert result == (0, "seed 7\nHello.\nBye.\nn = 1/2\n", "")


def test_json_is_one_object_with_bare_names(write, cli):
    script = """
enum Size: very_small
kind oil_can
say "é"
observe flag = true
observe whole = 100%
observe share = 1/4
observe text = "a"
observe size = Size.very_small
observe kind = oil_can
observe nothing = lookup({1: 2}, 3)
"""
    result = cli("run", write("a.dw", script), "--seed", 7, "--json")
    observed = {"flag": True, "whole": 1, "share": 0.25, "text": "a", "size": "very_small", "kind": "oil_can"}
    assert result.json == {"seed": 7, "messages": ["é"], "observations": {**observed, "nothing": None}}
    assert '"flag": true, "whole": 1,' in result.out
    assert (result.status, result.err) == (0, "")


def test_vary_gives_a_case_for_each_combination(write, cli):
    name = write("a.dw", "enum Size: small, large\nvary size in members(Size)\nvary n in 1..2\nobserve twice = 2 * n\n")
    cases = cli("run", name, "--json").json["cases"]
    assert [(case["vary"], case["observations"]) for case in cases] == [
        ({"size": size, "n": n}, {"twice": 2 * n}) for size in ("small", "large") for n in (1, 2)
    ]
    assert "\n[size = large, n = 2]\ntwice = 4\n" in cli("run", name).out


def test_the_seed_that_is_shown_repeats_the_run(write, cli):
    name = write("a.dw", ROLLS)
    first = cli("run", name)
    seed = int(first.out.split()[1])
    assert cli("run", name, "--seed", seed) == first
    assert cli("run", name, "--seed", seed + 1).out.split("\n")[1] != first.out.split("\n")[1]


def test_runs_without_a_seed_differ(write, cli):
    assert len({cli("run", write("a.dw", ROLLS)).out for _ in range(4)}) > 1


TRACED = """\
var total = 0
kind knight:
    var hp = 10
    on wound(amount): self.hp -= amount
event wound(amount: Int) on knight
kind shield:
    timer glow = 1
    before holder.wound(amount): amount -= 1
action def fight(target: knight):
    target.wound(roll(3d1))
    choose:
        100%: total += insist("How many?", Int)
    say "Done."
    halt
let target = knight()
let gear = shield(holder=target)
answer 5
fight(target)
advance()
destroy(copy(gear))
"""


def test_trace_shows_each_event_roll_and_change(write, cli):
    assert cli("run", write("a.dw", TRACED), "--trace", "--seed", 1).out.splitlines() == [
        "seed 1",
        "| new knight#1",
        "| new shield#2",
        "|   change shield#2.holder: none -> knight#1",
        "| action fight(knight#1)",
        "|   roll roll(3d1) -> 3  (a.dw:10:18)",
        "|   event knight#1.wound(3)",
        "|     change shield#2 makes the arguments (2)",
        "|     change knight#1.hp: 10 -> 8",
        "|   roll choose -> line 12 (100%)  (a.dw:11:5)",
        '|   answer "How many?" -> 5',
        "|   change total: 0 -> 5",
        "Done.",
        "|   halt (a.dw:14:5)",
        "| turn 1",
        "|   change shield#2.glow: 1 -> 0",
        "| new shield#3, a copy of shield#2",
        "| change shield#3 is destroyed",
    ]


def test_tracing_changes_nothing_and_keeps_out_of_the_json(cli):
    plain, traced = (cli("run", EXAMPLES / "duel.dw", "--json", "--seed", 3, *more) for more in ([], ["--trace"]))
    assert traced.json == plain.json
    assert "| action attack(" in traced.err and plain.err == ""


def test_the_lamp_example_plays_until_the_djinni_comes(cli):
    cases = cli("run", EXAMPLES / "lamp.dw", "--json", "--seed", 1).json["cases"]
    assert [case["vary"]["curse"] for case in cases] == ["blessed", "uncursed", "cursed"]
    assert all("djinni" in " ".join(case["messages"]) and "wished" in case["observations"] for case in cases)


def test_a_script_with_an_error_runs_nothing(write, cli):
    result = cli("run", write("a.dw", 'say "never"\nsay nope\n'))
    assert (result.status, result.out) == (1, "")
    assert "error[unknown-name]" in result.err and "a.dw:2:5" in result.err


def test_a_run_time_error_comes_after_what_was_said_and_names_the_seed(write, cli):
    result = cli("run", write("a.dw", 'say "first"\nfail "second"\n'), "--seed", 9)
    assert (result.status, result.out) == (1, "seed 9\nfirst\n")
    assert "error[failed]: second" in result.err and "--seed 9" in result.err


@pytest.mark.parametrize(("script", "code"), [("say nope", "unknown-name"), ("expect false", "expectation")])
def test_json_reports_a_failure_as_diagnostics(script, code, write, cli):
    result = cli("run", write("a.dw", script), "--json")
    assert (result.status, [each["code"] for each in result.json["diagnostics"]]) == (1, [code])


def test_a_prompt_with_no_answer_and_no_terminal_is_an_error_that_names_it(write, cli):
    result = cli("run", write("a.dw", 'ask("Which way?", Bool)'))
    assert result.status == 1 and '"Which way?"' in result.err


def test_a_file_with_nothing_to_play_says_so(write, cli):
    result = cli("run", write("a.dw", "const n = 1"))
    assert result.status == 0 and "nothing to play" in result.err


def test_path_adds_places_for_use_even_with_spaces(write, cli):
    write("my mods/extra.dw", "const n = 1")
    write("more mods/other/any name.dw", "const m = 2")
    name = write("my game/first try.dw", "use extra, other\nobserve total = n + m")
    assert cli("run", name).status == 1
    result = cli("run", name, "--path", "my mods", "--path", "more mods", "--json")
    assert result.json["observations"] == {"total": 3}


def test_a_message_cannot_steer_the_terminal(write, cli):
    assert "\x1b" not in cli("run", write("a.dw", 'say "\x1b[2J"')).out


def test_a_closed_pipe_ends_it_quietly(write):
    read_end, write_end = os.pipe()
    os.close(read_end)
    command = [sys.executable, "-m", "dweomer", "run", write("a.dw", 'for n in 1..10_000: say "line {n}"')]
    done = subprocess.run(command, stdout=write_end, stderr=subprocess.PIPE, timeout=60)
    os.close(write_end)
    assert (done.returncode, done.stderr) == (141, b"")


def test_an_ascii_terminal_still_gets_every_message(write):
    command = [sys.executable, "-m", "dweomer", "run", write("a.dw", 'say "é"'), "--seed", "1"]
    done = subprocess.run(command, capture_output=True, timeout=60, env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stdout.split()) == (0, [b"seed", b"1", b"\\xe9"])


def test_ctrl_c_ends_it_cleanly(write):
    script = write("a.dw", 'while true: say "again"')
    with subprocess.Popen(
        [sys.executable, "-m", "dweomer", "run", script],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        assert (child.communicate()[1].strip(), child.returncode) == (b"interrupted", 130)


def test_a_scenario_is_played_until_its_given_holds(cli, write):
    script = write("a.dw", 'let n = roll(1d50)\nsay "rolled {n}"\ngiven n == 7\nobserve n = n\n')
    assert cli("run", script, "--seed", 1).out == "seed 1\nrolled 7\nn = 7\n"
    never = cli("run", write("b.dw", "given 1 > 2\n"))
    assert never.status == 1 and "held in none" in never.err and "b.dw:1" in never.err


def test_a_sweep_reaches_a_library_that_is_already_compiled_and_leaves_it_as_it_was(cli, write):
    write("shop.dw", "const price = 10\ndef total() -> Int:\n    return price * 2\n")
    plain = write("plain.dw", "use shop\nobserve n = total()\n")
    swept = write("swept.dw", "use shop\nvary const price in 1..2\nobserve n = total()\n")
    for _ in range(2):
        assert cli("run", plain, "--json").json["observations"] == {"n": 20}
        cases = cli("run", swept, "--json").json["cases"]
        assert [(case["vary"], case["observations"]["n"]) for case in cases] == [({"price": 1}, 2), ({"price": 2}, 4)]
