import csv
import io
import os
import pty
import subprocess
import sys

import pytest

COIN = "vary sides in [2, 4]\nobserve top = roll(dice(1, sides)) == sides\n"


def test_json_has_exact_fractions(cli, write):
    result = cli("odds", write("a.dw", "observe hit = chance(1/3)\nobserve n = roll(1d2)\n"), "--json").json
    assert result["method"] == "exact"
    assert result["observations"]["hit"][0] == {"value": True, "p": 1 / 3, "exact": "1/3"}
    spread = {"deviation": 0.5, "median": 1, "percentiles": {"5": 1, "25": 1, "75": 2, "95": 2}}
    assert result["summaries"] == {"n": {"mean": 1.5, "exact_mean": "3/2", "min": 1, "max": 2, **spread}}


def test_json_has_a_case_for_each_value(cli, write):
    cases = cli("odds", write("a.dw", COIN), "--json").json["cases"]
    found = [(case["vary"], case["observations"]["top"][0]["exact"]) for case in cases]
    assert found == [({"sides": 2}, "1/2"), ({"sides": 4}, "1/4")]


def test_jobs_do_not_change_the_samples(cli, write):
    script = write("a.dw", "observe n = roll(2d6)\n")
    one, two = (cli("odds", script, "--samples", 300, "--jobs", jobs, "--json").json for jobs in (1, 2))
    assert one == two and (one["method"], one["samples"]) == ("sampled", 300)


def test_piped_output_is_plain_with_a_column_for_each_case(cli, write):
    out = cli("odds", write("a.dw", COIN)).out
    heading, first, *_ = out.splitlines()
    assert out.isascii() and "\x1b" not in out
    assert "sides = 2" in heading and "sides = 4" in heading
    assert [word for word in first.split() if "#" not in word] == ["true", "50.00%", "1/2", "25.00%", "1/4"]


def test_a_long_range_is_banded(cli, write):
    out = cli("odds", write("a.dw", "observe n = roll(1..1000)\n")).out
    assert len(out.splitlines()) < 40 and "500.5" in out and "1..1000" in out


@pytest.mark.parametrize(("no_colour", "is_coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_it_asks_for_none(write, no_colour, is_coloured):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "dweomer", "odds", write("a.dw", COIN)]
    environment = {**os.environ, "TERM": "xterm-256color", "NO_COLOR": no_colour}
    subprocess.run(command, stdout=theirs, env=environment, check=True)
    shown = os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    assert b"25.00%" in shown and (b"\x1b[" in shown) == is_coloured


def test_csv_has_a_row_for_each_outcome_and_no_formulas(cli, write):
    out = cli("odds", write("a.dw", 'observe word = pick(["=1+1", "a,b"])\n'), "--csv").out
    rows = [(row["value"], row["exact"]) for row in csv.DictReader(io.StringIO(out))]
    assert rows == [("'=1+1", "1/2"), ("a,b", "1/2")]


def test_against_gives_before_and_after(cli, write):
    write("base.dw", "const luck = 1/4\n")
    write("kinder.dw", "use base\npatch const luck = 1/2\n")
    script = write("a.dw", "use base\nobserve won = chance(luck)\n")
    result = cli("odds", script, "--against", "kinder", "--json").json
    assert [each["observations"]["won"][0]["exact"] for each in (result, result["against"])] == ["1/4", "1/2"]
    row = next(line for line in cli("odds", script, "--against", "kinder").out.splitlines() if "true" in line)
    assert row.index("25.00%") < row.index("50.00%")
    assert cli("odds", script, "--against", "nowhere").status == 2


def test_an_error_on_a_rare_outcome_is_found(cli, write):
    result = cli("odds", write("a.dw", "observe n = 1 // (roll(1d1000) - 777)\n"))
    assert (result.status, result.out) == (1, "")
    assert "division-by-zero" in result.err and "0.1%" in result.err and "-> 777" in result.err


FLIPS = "let n = 3\nwhile chance(1/2): n += 1\nobserve n = n\n"


def test_bounded_json_has_the_keys_of_a_sampled_result(cli, write):
    result = cli("odds", write("a.dw", FLIPS), "--exact", "--json").json
    assert (result["method"], result["samples"]) == ("bounded", 0)
    assert result["rest"] <= 1e-9 and result["why_sampled"]["line"] == 2
    first = result["observations"]["n"][0]
    assert first["interval"][0] <= first["p"] == 0.5 <= first["interval"][1]
    summary = result["summaries"]["n"]
    assert summary.pop("margin") < 1e-9
    assert summary.items() >= {"mean": 4, "min": 3, "max": None, "median": 3}.items()


def test_an_open_range_is_shown_as_one(cli, write):
    result = cli("odds", write("a.dw", FLIPS))
    rows = [line.split() for line in result.out.splitlines()]
    assert ["range", "3.."] in rows and ["13..", "0.10%"] in rows
    assert "bounded" in result.out and not result.err


def test_a_mean_that_the_rest_could_move_is_marked(cli, write):
    script = write("a.dw", "let stake = 1\nwhile chance(1/2): stake *= 2\nobserve stake = stake\n")
    assert "(unsure)" in cli("odds", script).out
    assert cli("odds", script, "--json").json["summaries"]["stake"]["unsure"] is True


def test_a_sampled_range_is_labelled_as_seen(cli, write):
    assert "1..2 seen" in cli("odds", write("a.dw", "observe n = roll(1d2)\n"), "--samples", 100).out


@pytest.mark.parametrize("command", ["odds", "test"])
def test_the_checkers_warnings_are_shown(cli, write, command):
    write("a.csv", "name,colour\nclub,red\n")
    script = 'type Tool\nkinds Tool from "a.csv"\nobserve n = 1\ntest "one":\n    expect 1 == 1\n'
    result = cli(command, write("a.dw", script))
    assert result.status == 0 and result.err.count("warning") == 1 and "colour" in result.err
