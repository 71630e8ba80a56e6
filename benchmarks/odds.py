"""Exact odds beside icepool.

The contenders take turns in one process, and each is scored by its least CPU time. Scripts are checked beforehand, and
each round starts from a fresh solver. Peak memory is that of a new process which runs `dweomer odds` on the script.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import icepool

from dweomer import ScriptError
from dweomer.checker.loader import Loader
from dweomer.odds.analysis import Analysis, Method
from dweomer.odds.results import Odds


class Problem(NamedTuple):
    title: str
    script: str
    peer: Callable[[], icepool.Die] | None = None


def ten_dice() -> icepool.Die:
    return icepool.map(lambda total, roll: total + roll, 0, icepool.d6, repeat=10)


def walk() -> icepool.Die:
    def step(place: int, roll: int) -> int:
        return place if place in (0, 100) else place + (1 if roll <= 2 else -1)

    return icepool.map(step, 5, icepool.d(3), repeat="inf")


def countdown() -> icepool.Die:
    return icepool.map(lambda left: left - 1 if left > 1 else icepool.d100, icepool.d100, repeat=100)


SLEEPER = "use nethack\nwear(give(amulet_of_restful_sleep()))\n"
PROBLEMS = [
    Problem("10d6 in a loop", "let total = 0\nfor _ in 1..10: total += roll(1d6)\nobserve x = total", ten_dice),
    Problem(
        "a walk on 100 states, to its end",
        "let place = 5\nwhile 0 < place < 100: place += 1 if chance(2/3) else -1\nobserve x = place",
        walk,
    ),
    Problem(
        "a chain of 100 states, 100 steps",
        "let left = roll(1d100)\nfor _ in 1..100: left = left - 1 if left > 1 else roll(1d100)\nobserve x = left",
        countdown,
    ),
    Problem(
        "rub a lamp until the djinni comes",
        "use nethack\nlet lamp = give(magic_lamp(curse=blessed))\nanswer magic_marker\n"
        "while lamp is magic_lamp: rub(lamp)\nobserve x = carried(magic_marker)",
    ),
    Problem(
        "a unicorn horn on nine troubles",
        "use nethack\nlet ailments = [sick, blind, hallucinating, vomiting, confused, stunned]\n"
        "for each in ailments: inflict(hero, each, 50)\nhero.strength -= 3\n"
        "apply(give(unicorn_horn(curse=blessed)))\n"
        "observe x = count([each for each in ailments if not has(hero, each)]) + hero.strength - 15",
    ),
    Problem("asleep after 100 turns", SLEEPER + "wait(100)\nobserve x = has(hero, asleep)"),
    Problem(
        "turns slept out of 300 (refused)",
        SLEEPER
        + "let slept = 0\nfor _ in 1..300:\n    wait(1)\n    if has(hero, asleep): slept += 1\nobserve x = slept",
    ),
]


def solve(analysis: Analysis) -> Odds | None:
    try:
        return analysis.odds((), Method(exact_only=True))
    except ScriptError as error:
        if error.diagnostics[0].code != "too-many-outcomes":
            raise
        return None


def peak_megabytes(script: Path) -> float:
    """A child inherits its parent's peak, so a small process stands between."""
    between = "import os, subprocess, sys; print(os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)[2].ru_maxrss)"
    command = [sys.executable, "-c", between, sys.executable, "-m", "dweomer", "odds", "--exact", str(script)]
    peak = int(subprocess.check_output(command, stderr=subprocess.DEVNULL).split()[-1])
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def measure(problem: Problem, script: Path, rounds: int) -> list[str]:
    script.write_text(problem.script, encoding="utf-8")
    ours, theirs = [], []
    for _ in range(rounds):
        analysis = Analysis.of(Loader().load(script))
        start = time.process_time()
        odds = solve(analysis)
        ours.append(time.process_time() - start)
        if (odds is None) != problem.title.endswith("(refused)"):
            sys.exit(f"{problem.title}: {'not exact' if odds is None else 'not refused'}")
        if odds and problem.peer:
            start = time.process_time()
            die = problem.peer()
            theirs.append(time.process_time() - start)
            expected = {value: Fraction(ways, die.denominator()) for value, ways in die.items() if ways}
            if {outcome.value: outcome.p for outcome in odds.observations["x"]} != expected:
                sys.exit(f"{problem.title}: the two disagree")
    peer = [f"{min(theirs) * 1000:,.0f}", f"{min(ours) / min(theirs):.2f}"] if theirs else ["", ""]
    return [problem.title, f"{min(ours) * 1000:,.0f}", *peer, f"{peak_megabytes(script):.0f}"]


def rows() -> Iterator[list[str]]:
    yield ["exact odds", "Dweomer, ms", f"icepool {icepool.__version__}, ms", "ratio", "peak MB"]
    with tempfile.TemporaryDirectory() as folder:
        for problem in PROBLEMS:
            yield measure(problem, Path(folder, "problem.dw"), rounds=3)
