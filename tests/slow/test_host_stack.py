"""Deep scripts run, and the host's recursion limit stays the host's."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import dweomer
from language.deep_scripts import DEEP_SCRIPTS

LIMIT = 1000
ASKING = """
extern def ask_host() -> Int
def descend(n: Int) -> Int:
    return ask_host() if n == 0 else 0 + descend(n - 1)
def twice(n: Int) -> Int:
    return descend(n) + descend(n)
"""
DEEP_LIMITS = dweomer.Limits(depth=3000)


@pytest.fixture(autouse=True)
def usual_limit():
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(LIMIT)
    yield
    sys.setrecursionlimit(before)


@pytest.mark.parametrize("name", DEEP_SCRIPTS)
def test_a_deep_script_loads_and_runs(write, name):
    rules = dweomer.load(write("deep.dw", DEEP_SCRIPTS[name]))
    assert sys.getrecursionlimit() == LIMIT
    for interpret in (False, True):
        game = rules.start(interpret=interpret)
        assert game.act("go").value == game.eval("go()") == 7
        assert sys.getrecursionlimit() == LIMIT
    assert game.odds("go").chances("value") == {7: 1}
    assert sys.getrecursionlimit() == LIMIT


def test_a_long_chain_of_libraries(write):
    for number in range(600):
        write(f"link{number}.dw", f"use link{number + 1}\n")
    write("link600.dw", "const n = 7\n")
    assert dweomer.load("link0").start().eval("n") == 7
    assert sys.getrecursionlimit() == LIMIT


@pytest.mark.parametrize("interpret", [False, True])
def test_an_ordinary_script_never_changes_the_limit(write, monkeypatch, interpret):
    with monkeypatch.context() as patch:
        patch.delattr(sys, "setrecursionlimit")
        game = dweomer.load(write("a.dw", ASKING)).start(bind={"ask_host": lambda: 1}, interpret=interpret)
        assert game.eval("descend(3)") == 1


@pytest.mark.parametrize("interpret", [False, True])
def test_past_the_most_that_it_borrows_there_is_a_diagnostic(write, monkeypatch, interpret):
    monkeypatch.setattr("dweomer.support.stack.MOST_FRAMES", 6000)
    rules = dweomer.load(write("a.dw", ASKING))
    game = rules.start(bind={"ask_host": lambda: 1}, limits=dweomer.Limits(depth=10**6), interpret=interpret)
    assert game.act("descend", 10**5).error.code == "too-deep"
    assert sys.getrecursionlimit() == LIMIT


@pytest.mark.parametrize("interpret", [False, True])
def test_one_thread_may_finish_while_another_is_deep(write, interpret):
    rules = dweomer.load(write("a.dw", ASKING))
    first_is_deep, second_is_deep, first_is_done = (threading.Event() for _ in range(3))

    def play(tell, wait_for):
        def ask_host():
            tell.set()
            return int(wait_for.wait(60))

        return (
            rules.start(bind={"ask_host": ask_host}, limits=DEEP_LIMITS, interpret=interpret).act("twice", 1500).value
        )

    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(play, first_is_deep, second_is_deep)
        first_is_deep.wait(60)
        second = pool.submit(play, second_is_deep, first_is_done)
        assert first.result() == 2
        first_is_done.set()
        assert second.result() == 2
    assert sys.getrecursionlimit() == LIMIT


def test_a_limit_that_the_host_sets_meanwhile_is_kept(write):
    def ask_host():
        sys.setrecursionlimit(7777)
        return 1

    game = dweomer.load(write("a.dw", ASKING)).start(bind={"ask_host": ask_host}, limits=DEEP_LIMITS)
    assert game.act("descend", 1500).value == 1
    assert sys.getrecursionlimit() == 7777


BUGGY_HOST = """
import threading
import dweomer

class Loop:
    def __repr__(self):  # this recurses through C, so a high limit would crash Python 3.11
        return repr(self)

def overflows(work):
    try:
        work()
    except RecursionError:
        print("caught")

def in_another_thread():
    thread = threading.Thread(target=overflows, args=[Loop().__repr__])
    thread.start()
    thread.join()
    return 1

rules = dweomer.load("a.dw")
overflows(Loop().__repr__)
for interpret in (False, True):
    for depth in (0, 190):
        game = rules.start(bind={"ask_host": lambda: len(repr(Loop()))}, interpret=interpret)
        overflows(lambda: game.act("descend", depth))
        overflows(lambda: game.odds("descend", depth))
        rules.start(bind={"ask_host": in_another_thread}, interpret=interpret).act("descend", depth)
"""


def test_a_hosts_own_recursion_bug_stays_a_recursion_error(write):
    write("a.dw", ASKING)
    done = subprocess.run([sys.executable, "-c", BUGGY_HOST], capture_output=True, text=True)
    assert (done.returncode, done.stderr, done.stdout.split()) == (0, "", ["caught"] * 13)
