"""`-e`, summaries, cumulative views and goals. Each figure is plain arithmetic on one or two dice."""

import csv
import io
import sys

import pytest

import dweomer

GRID = "vary sides in [4, 6]\nvary armour in 0..2\nobserve dealt = roll(dice(1, sides)) - armour\n"
LUCK = "const luck = 10%\nvary const luck in [10%, 25%]\nobserve won = chance(luck)\nobserve gold = 100 * luck\n"
RARE = "vary n in 1..2\nlet won = chance(n / 100_000)\nobserve won = won\nobserve gold = 1 if won else 0"


def rows_of(result):
    return list(csv.reader(io.StringIO(result.out)))


def words_of(result):
    return [line.split() for line in result.out.splitlines()]


def chances_of(result, name="value"):
    return {each["value"]: each["exact"] for each in result.json["observations"][name]}


@pytest.mark.parametrize(
    ("code", "chances"),
    [
        ("2d2kh1", {1: "1/4", 2: "3/4"}),
        ("-1d2", {-2: "1/2", -1: "1/2"}),
        ("1d2*3", {3: "1/2", 6: "1/2"}),
        ("1..2", {1: "1/2", 2: "1/2"}),
        ("d20 + 5 >= 15", {True: "11/20", False: "9/20"}),
        ("d4 > 1 and not d2 == 1", {True: "3/8", False: "5/8"}),
        ("max(1d4 - 2, 0)", {0: "1/2", 1: "1/4", 2: "1/4"}),
        ("1d2 if d4 > 3 else 0", {0: "3/4", 1: "1/8", 2: "1/8"}),
        ("sum([d2 for n in 1..2])", {2: "1/4", 3: "1/2", 4: "1/4"}),
        ("count([n for n in 1..2 if d2 == d2])", {0: "1/4", 1: "1/2", 2: "1/4"}),
        ("def twice(d: Dice) -> Int: return roll(d) + roll(d)\ntwice(d2) > 3", {True: "1/4", False: "3/4"}),
        ('{"a": 25%, "b": 75%}', {"a": "1/4", "b": "3/4"}),
        ("let n = roll(1d4)\ngiven n > 3\nn + 1", {5: "1"}),
    ],
)
def test_an_expression_is_observed_as_value(cli, write, code, chances):
    write("1d2x3", "a file that the code would match as a pattern")
    assert chances_of(cli("odds", "-e", code, "--json")) == chances


def test_an_expression_can_use_a_ruleset_and_be_run(cli, write):
    write("shop.dw", 'const price = 1d1 + 2\ndef greet():\n    say "hello"\n')
    assert chances_of(cli("odds", "-e", "price", "--use", "shop", "--json")) == {3: "1"}
    assert cli("run", "-e", "price", "--use", "shop", "--json").json["observations"] == {"value": 3}
    assert cli("run", "-e", "greet()", "--use", "shop", "--seed", 1).out == "seed 1\nhello\n"
    mistake = cli("odds", "-e", "1 + prize", "--use", "shop")
    assert mistake.status == 1 and "1 | 1 + prize" in mistake.err and "`price`" in mistake.err


def test_a_summary_has_a_line_for_each_case(cli, write):
    script = write("a.dw", LUCK)
    assert words_of(cli("odds", script, "--summary"))[:3] == [
        ["luck", "won", "gold"],
        ["10%", "10.00%", "10.000"],
        ["25%", "25.00%", "25.000"],
    ]
    rows = rows_of(cli("odds", script, "--summary", "--csv"))
    assert rows == [["luck", "won", "gold"], ["0.1", "0.1", "10.0"], ["0.25", "0.25", "25.0"]]


def test_a_summary_of_two_lines_is_a_grid(cli, write):
    script = write("a.dw", GRID)
    assert words_of(cli("odds", script, "--summary"))[2:4] == [
        ["4", "2.500", "1.500", "0.500"],
        ["6", "3.500", "2.500", "1.500"],
    ]
    headings, *rows = rows_of(cli("odds", script, "--summary", "--csv"))
    assert headings[:2] == ["sides", "dealt (armour = 0)"]
    assert rows == [["4", "2.5", "1.5", "0.5"], ["6", "3.5", "2.5", "1.5"]]


def test_a_summary_sets_an_overlay_beside_the_original(cli, write):
    write("base.dw", "const sides = 4\n")
    write("more.dw", "use base\npatch const sides = 6\n")
    result = cli("odds", "-e", "dice(1, sides)", "--use", "base", "--against", "more", "--summary")
    assert words_of(result)[1] == ["2.500", "3.500", "+1.000"]


def test_a_sampled_summary_shows_its_error_and_text_stays_text(cli, write):
    script = write("a.dw", 'vary name in ["=1+1"]\nobserve won = chance(1/2)\n')
    assert "+/-" in cli("odds", script, "--summary", "--samples", 100, "--jobs", 1).out.splitlines()[1]
    headings, (name, won, low, high) = rows_of(cli("odds", script, "--summary", "--csv", "--samples", 100, "--jobs", 1))
    assert headings == ["name", "won", "won low", "won high"] and name == "'=1+1"
    assert float(low) < float(won) < float(high)


def test_a_summary_says_what_it_cannot_sum_up(cli):
    code = 'let n = roll(1d20)\nobserve many = "{n}"'
    assert "`many` is left out" in cli("odds", "-e", code, "--summary").out


def test_the_cumulative_views(cli):
    assert chances_of(cli("odds", "-e", "1d3", "--at-least", "--json")) == {1: "1", 2: "2/3", 3: "1/3"}
    assert [row[3] for row in rows_of(cli("odds", "-e", "1d3", "--at-most", "--csv"))[1:]] == ["1/3", "2/3", "1"]
    side_by_side = words_of(cli("odds", "-e", "vary n in [2, 4]\nroll(1d2) * n", "--at-least"))
    assert [[word for word in row if "#" not in word] for row in side_by_side[1:4]] == [
        [">=", "2", "100%", "100%"],
        [">=", "4", "50.00%", "1/2", "100%"],
        [">=", "8", "-", "50.00%", "1/2"],
    ]


def test_a_bounded_cumulative_view_counts_the_tail(cli):
    code = "let n = 1\nwhile chance(1/2): n += 1\nn"
    for outcome in cli("odds", "-e", code, "--at-least", "--json").json["observations"]["value"]:
        low, high = outcome["interval"]
        assert low <= 0.5 ** (outcome["value"] - 1) <= high and low <= outcome["p"] <= high and high - low < 1e-9


@pytest.mark.parametrize(
    ("flags", "column"), [([], "given runs"), (["--summary"], "given runs"), (["--summary"], "given runs (b = 1)")]
)
def test_sampled_csv_says_how_many_runs_met_given(cli, flags, column):
    code = ("vary a in [1]\nvary b in [1]\n" if "b =" in column else "") + "let n = roll(1d4)\ngiven n > 1\nn"
    row = next(csv.DictReader(io.StringIO(cli("odds", "-e", code, "--csv", "--samples", 200, "--jobs", 1, *flags).out)))
    assert int(row[column]) / 200 == float(row[column.replace(" runs", "")])
    assert "runs" not in cli("odds", "-e", code, "--csv", *flags).out


def test_json_has_the_chance_of_given(cli):
    code = "let n = roll(1d4)\ngiven n > 1\nn"
    assert cli("odds", "-e", code, "--json").json["given"] == {"p": 0.75, "exact": "3/4"}
    sampled = cli("odds", "-e", code, "--json", "--samples", 200, "--jobs", 1).json
    assert sampled["samples"] == 200 and sampled["given"]["p"] == sampled["given"]["runs"] / 200
    assert f"({sampled['given']['runs']} of 200 runs)" in cli("odds", "-e", code, "--samples", 200, "--jobs", 1).out


@pytest.mark.parametrize(
    ("code", "goal", "solved"),
    [
        ("vary n in 1..10000\nchance(n / (n + 47))", "value = 50%", {"n": 47}),
        ("vary n in 0..1_000_000\n1000 - n / 3", "value=-0.4", {"n": 3001}),
        ("vary n in [30, 10, 20, 0]\n1d2 + n", "value == 45/2", {"n": 20}),
        ("vary n in 1..1000\nmin(n, 300)", "value = 300", {"n": 300}),
        ("vary n in 1..10000\nn // 100", "value = 7.2", {"n": 700}),
        ("vary n in 1..10000\n0 - n // 100", "value = -6.5", {"n": 600}),
        ("vary n in 1..100\nif n > 90: observe won = chance(n / 100)", "won = 95%", {"n": 95}),
        ("vary damage in [1d8, 2d4, 1d12]\ndamage", "value = 5.2", {"damage": "2d4"}),
        (
            "const luck = 0%\nvary const luck in [n * 1% for n in 0..100]\nchance(luck * luck)",
            "value = 0.5",
            {"luck": 0.71},
        ),
    ],
)
def test_a_goal_is_found_in_few_tries(cli, code, goal, solved):
    result = cli("odds", "-e", code, "--solve", goal, "--json")
    assert result.json["solved"] == solved and len(result.json["cases"]) <= 30 and not result.err


@pytest.mark.parametrize(
    ("code", "goal", "solved"),
    [
        ("vary n in 1..10000\n2d6 == n", "value = 1/6", 7),
        ("vary n in 1..1000\n0 - (n - 600) * (n - 600)", "value = 0", 600),
    ],
)
def test_a_figure_that_does_not_move_one_way_is_called_out(cli, code, goal, solved):
    result = cli("odds", "-e", code, "--solve", goal, "--json")
    assert result.json["solved"] == {"n": solved} and not result.json["monotonic"]
    assert "does not move one way" in result.err


ONE = "vary n in 1..50\nobserve won = chance(n / 100)"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-e", ONE, "--solve", "won = 80%"], ["from 1.00% to 50.00%", "n = 50", "more values"]),
        (["-e", RARE, "--solve", "won = 1%"], ["from 0.0010% to 0.0020%"]),
        (["-e", "vary n in 1..2\nif n > 2: observe x = n", "--solve", "x = 1"], ["comes to `observe x`"]),
        (["-e", ONE, "--solve", "won = 50"], ["a chance", "`won = 50%`"]),
        (["-e", ONE, "--solve", "won = 150%"], ["a chance", "give one in that range"]),
        (["-e", ONE, "--solve", "wom = 5%"], ["does not observe", "`won`"]),
        (["-e", ONE, "--solve", "won > 1/0"], ["not a goal", "`won = 50%`"]),
        (["-e", GRID, "--solve", "dealt = 2"], ["only one `vary`", "`armour` at <input>:2", "`let`"]),
        (["-e", "1d6", "--solve", "value = 2"], ["no `vary` line", "add one"]),
        (["-e", "vary n in 1..2\n1d6", "--solve", "value = 2"], ["3.500 for every value", "plays a part"]),
        (["-e", 'vary n in 1..2\n"a"', "--solve", "value = 2"], ["no figure", "observe a test"]),
        (["-e", "1d6", "--plot", "nowhere/a.svg"], ["no folder nowhere", "make it"]),
        (["-e", "1d6", "--plot", "a.gif"], [".svg or .png"]),
        (["-e", "1d6", "--plot", "."], ["a folder", "name a file"]),
        (["-e", "1d6", "--use", "nowhere"], ["no ruleset"]),
        (["a.dw", "-e", "1d6"], ["either"]),
        ([], ["either"]),
    ],
)
def test_a_bad_call_gets_its_cause_and_its_fix(cli, write, arguments, words):
    result = cli("odds", *arguments)
    assert (result.status, result.out) == (2, "") and [each for each in words if each not in result.err] == []


def test_a_plot_without_its_library_says_what_to_install(cli, write, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    result = cli("odds", "-e", "1d6", "--plot", "a.svg")
    assert result.status == 2 and "dweomer[plot]" in result.err
    (odds,) = dweomer.scenario_odds(source='pick(["<b>", "b"])')
    assert "&lt;b&gt;" in odds._repr_html_() and "50.00%" in odds._repr_html_()
    with pytest.raises(ImportError, match=r"dweomer\[plot\]"):
        odds.plot()


def test_python_gets_rows_and_goals(write):
    cases = dweomer.scenario_odds(source="vary p in [1/4]\nobserve won = chance(p)")
    assert isinstance(cases, list) and isinstance(cases[0], dweomer.Odds) and cases.rows() == cases[0].rows()
    row = cases.rows()[0]
    assert (row["vary p"], row["observation"], row["value"], row["p"]) == (0.25, "won", True, 0.25)
    assert cases.summary_rows() == [{"p": 0.25, "won": 0.25}]
    write("base.dw", "const bonus = 0\n")
    write("more.dw", "use base\npatch const bonus = 2\n")
    found = dweomer.scenario_odds(source="vary n in 1..9\nn + bonus", use="base", against="more", solve="value = 5")
    assert (found.solved, found.against.solved) == ({"n": 5}, {"n": 3})


def test_a_goal_does_not_pay_for_dear_values_beyond_it(cli):
    """From 1000 on, the die has too many sides to solve for, so those cases would be sampled."""
    code = "vary n in 1..10000\nroll(1..(2 if n < 1000 else 2_000_000)) + n"
    result = cli("odds", "-e", code, "--solve", "value = 21.5", "--json").json
    assert result["solved"] == {"n": 20} and {case["method"] for case in result["cases"]} == {"exact"}


def test_a_goal_does_not_pay_for_dear_values_that_lead_away_from_it(cli):
    code = "vary n in 1..10000\nroll(1..(2 if n < 1000 else 2_000_000)) + n"
    assert "up to n = 257. The closest is at n = 1;" in cli("odds", "-e", code, "--solve", "value = 0").err


def test_small_figures_keep_their_digits(cli):
    assert words_of(cli("odds", "-e", RARE, "--summary"))[1:3] == [
        ["1", "0.0010%", "0.000010"],
        ["2", "0.0020%", "0.000020"],
    ]
    assert ["mean", "0.0002", "(1/5000)"] in words_of(cli("odds", "-e", "1 if d5000 == 1 else 0"))


def test_a_grid_in_csv_has_the_chance_of_given(cli):
    code = "vary a in [0]\nvary b in 1..2\nlet n = roll(d4)\ngiven n > b\nn"
    assert rows_of(cli("odds", "-e", code, "--summary", "--csv")) == [
        ["a", "value (b = 1)", "value (b = 2)", "given (b = 1)", "given (b = 2)"],
        ["0", "3.0", "3.5", "0.75", "0.5"],
    ]


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("const price = 1\ndef cost() -> Int: return price\nvary price in 1..2\ncost()", "`vary const price in ...`"),
        ("vary luck in 0%..100%\nchance(luck)", "[n * 1% for n in 0..100]"),
        ("vary n in 9..1\nn", "counts upward"),
        ("vary luck in [0%, 50%]\ngiven chance(luck)\nd6", "leave this case out"),
    ],
)
def test_a_slip_in_a_vary_line_gets_its_fix(cli, code, advice):
    assert advice in cli("odds", "-e", code).err


def test_a_local_that_is_read_may_share_the_name_of_a_constant(cli):
    assert not cli("odds", "-e", "const price = 1\nvary price in 1..2\nprice").err
