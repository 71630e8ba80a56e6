"""A sweep is checked and compiled once, and its result does not depend on who works it out."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

import dweomer
from dweomer.checker import check
from dweomer.checker.loader import Loader
from dweomer.compiler import modules
from dweomer.site.scenarios import Scenarios
from dweomer.syntax.source import Source, Span

SWEEP = """
const one_in = 2
vary const one_in in 2..3
vary sides in [1, one_in, 2_000_000]
let tries = 1
if sides > 1:
    while not chance(1 / one_in): tries += 1
given tries != 2
observe tries = tries
observe high = roll(1..sides) > 1
"""


class Counting(ThreadPoolExecutor):
    jobs = 0

    def submit(self, *arguments):
        self.jobs += 1
        return super().submit(*arguments)


def test_threads_give_the_same_in_each_method():
    alone = dweomer.scenario_odds(source=SWEEP)
    assert [odds.method for odds in alone] == ["exact", "bounded", "sampled"] * 2
    with Counting(3) as pool:
        assert dweomer.scenario_odds(source=SWEEP, executor=pool) == alone


def test_cases_that_are_solved_go_to_the_executor_too():
    with Counting(2) as pool:
        cases = dweomer.scenario_odds(source="vary n in 1..200\nn + 1d2", executor=pool)
    assert pool.jobs > 1 and [odds.summary().low for odds in cases] == list(range(2, 202))


def test_processes_give_the_same(cli, write):
    script = write("a.dw", SWEEP)
    one, two = (cli("odds", script, "--jobs", jobs, "--json") for jobs in (1, 2))
    assert one == two and one.status == 0


def test_the_first_case_that_fails_is_the_one_reported(cli, write):
    script = write("a.dw", "vary n in 1..9\nobserve x = 1 // (n mod 4 - roll(0..0))\n")
    one, two = (cli("odds", script, "--jobs", jobs) for jobs in (1, 2))
    assert one == two and "when n = 4" in one.err


@pytest.mark.parametrize(("module", "step"), [(check, "_build"), (modules, "lower_program")])
def test_it_is_checked_and_compiled_once(monkeypatch, module, step):
    calls = []
    original = getattr(module, step)
    monkeypatch.setattr(module, step, lambda *arguments: calls.append(step) or original(*arguments))
    cases = dweomer.scenario_odds(source="const price = 0\nvary const price in 1..5\nprice * 2", samples=3)
    assert [odds.summary().mean for odds in cases] == [2, 4, 6, 8, 10] and len(calls) == 1


def test_a_table_on_the_site_takes_a_sweep_and_leaves_its_library_as_it_was(write):
    write("shop.dw", "const sides = 6\n")
    tables = Scenarios(Loader())
    place = Span(Source("page.md", ""), 0, 0)
    plain = "let n = roll(dice(1, sides))\ngiven n > 2\nobserve n = n"
    codes = f"vary const sides in [4]\n{plain}", plain
    swept, after = (tables.worked_out(code, place, ["shop"]).chart for code in codes)
    assert "sides = 4" in swept and "median" in swept
    assert [re.search(r"<em>given</em></td><td[^>]*>(\S+)", chart)[1] for chart in (swept, after)] == [
        "50.00%",
        "66.67%",
    ]
