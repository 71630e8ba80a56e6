"""What a plot draws, read back from its Matplotlib figure or its SVG."""

import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

import dweomer


def texts_in(svg):
    return ["".join(each.itertext()) for each in ET.parse(svg).iter("{http://www.w3.org/2000/svg}text")]


def test_a_distribution_has_a_bar_for_each_value():
    (axes,) = dweomer.scenario_odds(source="observe total = roll(2d2)").plot().axes
    assert {round(bar.get_center()[0], 6): bar.get_height() for bar in axes.patches} == {2: 0.25, 3: 0.5, 4: 0.25}
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("total", "chance")


def test_a_sweep_is_a_figure_against_its_knob_in_lines_that_differ_in_grey(write):
    write("base.dw", "const bonus = 0\n")
    write("more.dw", "use base\npatch const bonus = 1\n")
    sweep = "vary armour in 0..2\nvary sides in [1, 3]\nobserve dealt = roll(dice(1, sides)) + bonus - armour"
    (axes,) = dweomer.scenario_odds(source=sweep, use="base", against="more").plot().axes
    assert [list(line.get_ydata()) for line in axes.lines] == [[1, 0, -1], [2, 1, 0], [2, 1, 0], [3, 2, 1]]
    assert len({(line.get_marker(), line.get_linestyle()) for line in axes.lines}) == 4
    assert axes.get_legend().get_texts()[1].get_text() == "sides = 1, after" and axes.get_xlabel() == "armour"


@pytest.mark.parametrize("code", ["1d6", "vary n in 1..3\n1d6 + n", 'vary n in ["a", "b"]\n1d6'])
def test_only_a_sample_has_error_bars(code):
    exact, sampled = (dweomer.scenario_odds(source=code, samples=n).plot().axes[0] for n in (None, 50))
    assert not exact.collections and sampled.collections


def test_a_designers_text_stays_text(cli, write):
    title = r"From $5 to $6 & <b>\frac"
    script = f'"""{title}"""\nvary _tier in ["$a$", "\x01"]\nvary n in 1..2\nobserve gold = n\n'
    assert cli("odds", write("a.dw", script), "--plot", "a.svg").status == 0
    assert {title, "_tier = $a$", "mean of gold"} <= set(texts_in("a.svg"))


@pytest.mark.parametrize(
    "arguments",
    [
        ["7"],
        ["1..100000", "--samples", "300"],
        ["roll(1d300) / 1000"],
        ["pick([1, 9_000_000_000_000_000_000])"],
        ["1d6!", "--at-most"],
        ["0 - 1d6!", "--at-least"],
        ["pick([none, 1, 2])", "--at-least"],
        ['let n = roll(1d40)\n"{n}"'],
        ["vary a in 1..30\nvary b in 1..20\na * b"],
        ["vary n in 1..60\n1d6 + n", "--samples", "5"],
        ["vary n in 1..2\nif n == 1: observe x = roll(1d2)"],
        ["vary n in 1..50\n1d6 + n", "--solve", "value = 20"],
    ],
)
def test_any_shape_of_result_can_be_drawn(cli, write, arguments):
    result = cli("odds", "-e", *arguments, "--plot", "a.svg", "--jobs", 1)
    assert result.status == 0, result.err
    assert any("value" in text or "x" in text for text in texts_in("a.svg"))


def test_a_png_is_written_and_missing_letters_are_mentioned(cli, write):
    result = cli("odds", "-e", '"\u5263"', "--plot", "a.PNG")
    assert Path("a.PNG").read_bytes().startswith(b"\x89PNG") and "lacks some of its letters" in result.err


def test_long_names_stay_apart_and_leave_room_for_the_chart():
    names = ", ".join(f'"the very long name of a legendary sword of the far north, mark {n}"' for n in (1, 2))
    (axes,) = dweomer.scenario_odds(source=f"vary sword in [{names}]\nd6").plot().axes
    assert [label.get_text()[-6:] for label in axes.get_xticklabels()] == ["mark 1", "mark 2"]
    picture = dweomer.scenario_odds(source=f"vary sword in [{names}]\nvary n in 1..3\nd6 + n").plot()
    picture.draw_without_rendering()
    assert picture.axes[0].get_position().width * picture.get_figwidth() > 4


def test_the_chart_of_a_goal_stays_near_its_answer():
    (axes,) = dweomer.scenario_odds(source="vary n in 1..10000\nchance(n / (n + 47))", solve="value = 50%").plot().axes
    assert 47 < axes.get_xlim()[1] < 470


def test_a_sampled_chart_says_how_many_runs_met_its_condition():
    (odds,) = dweomer.scenario_odds(source="let n = roll(d6)\ngiven n > 4\nn", samples=60)
    caption = " ".join(odds.plot().get_supxlabel().split())
    assert "`given`" in caption and f"Sampled 60 times, of which {odds.given.runs} met" in caption


def test_millions_get_short_ticks():
    picture = dweomer.scenario_odds(source="roll(d6) * 1_000_000").plot()
    picture.draw_without_rendering()
    assert "3M" in [label.get_text() for label in picture.axes[0].get_xticklabels()]
