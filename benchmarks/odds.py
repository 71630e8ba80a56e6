"""Odds beside icepool, a recurrence by hand, and Storm. Contenders take turns, and are scored by least CPU time."""

import gc
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from fractions import Fraction
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import duels

import dweomer
from dweomer.checker.loader import Loader
from dweomer.odds.analysis import Analysis, Method
from dweomer.syntax.source import Source

HERE = Path(__file__).parent
ROUNDS = 3


class Problem(NamedTuple):
    title: str
    script: str
    peer: Callable[[Any], Any]


def fresh_icepool() -> Any:
    """icepool keeps its results from one question to the next, so a second round would be timed doing nothing."""
    for name in [name for name in sys.modules if name.partition(".")[0] == "icepool"]:
        del sys.modules[name]
    return import_module("icepool")


def ten_dice(icepool: Any) -> Any:
    return icepool.map(lambda total, roll: total + roll, 0, icepool.d6, repeat=10)


def best_three(icepool: Any) -> Any:
    return icepool.d10.highest(8, 3)


def successes(icepool: Any) -> Any:
    return 20 @ (icepool.d10 >= 7)


def walk(icepool: Any) -> Any:
    def step(place: int, roll: int) -> int:
        return place if place in (0, 100) else place + (1 if roll <= 2 else -1)

    return icepool.map(step, 5, icepool.d(3), repeat="inf")


def countdown(icepool: Any) -> Any:
    return icepool.map(lambda left: left - 1 if left > 1 else icepool.d100, icepool.d100, repeat=100)


PROBLEMS = [
    Problem("10d6 in a loop", "let total = 0\nfor _ in 1..10: total += roll(1d6)\nobserve x = total", ten_dice),
    Problem("the best 3 of 8d10, as `8d10kh3`", "observe x = roll(8d10kh3)", best_three),
    Problem("the same, by sorting a list", "observe x = sum(sorted([roll(1d10) for _ in 1..8])[5..7])", best_three),
    Problem("successes on 20d10", "observe x = count([1 for _ in 1..20 if roll(1d10) >= 7])", successes),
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
]
SLEEPER = "use nethack\nwear(give(amulet_of_restful_sleep()))\n"
LARGER = {
    "a duel of 300 points": duels.SCRIPT.format(points=300),
    "NetHack: rub a lamp until the djinni comes": "use nethack\nlet lamp = give(magic_lamp(curse=blessed))\n"
    "answer magic_marker\nwhile lamp is magic_lamp: rub(lamp)\nobserve x = carried(magic_marker)",
    "NetHack: the turn of the first nap": SLEEPER + "while not has(hero, asleep): wait(1)\nobserve x = turn",
    "NetHack: turns slept out of 300": SLEEPER
    + "let slept = 0\nfor _ in 1..300:\n    wait(1)\n    if has(hero, asleep): slept += 1\nobserve x = slept",
}


def pools() -> Iterator[list[str]]:
    """In one process. Scripts are checked beforehand, and each round starts from a fresh solver."""
    yield ["dice and chains", "Dweomer, ms", f"icepool {fresh_icepool().__version__}, ms", "ratio"]
    for problem in PROBLEMS:
        ours = []
        theirs = []
        for _ in range(3 * ROUNDS):
            analysis = Analysis.of(Loader().load_text(Source("problem.dw", problem.script)))
            icepool = fresh_icepool()
            gc.collect()
            start = time.process_time()
            odds = analysis.odds((), Method(exact_only=True))
            middle = time.process_time()
            die = problem.peer(icepool)
            ours.append(middle - start)
            theirs.append(time.process_time() - middle)
            if odds.chances() != {value: Fraction(ways, die.denominator()) for value, ways in die.items() if ways}:
                sys.exit(f"{problem.title}: the two disagree")
        yield [problem.title, f"{min(ours) * 1000:.1f}", f"{min(theirs) * 1000:.1f}", f"{min(ours) / min(theirs):.2f}"]


class Run(NamedTuple):
    seconds: float
    megabytes: float
    printed: str


def run_process(*arguments: str) -> Run:
    """A child inherits its parent's peak memory, so a small process stands between."""
    between = (
        "import os, subprocess, sys; used = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)[2];"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    output = subprocess.check_output([sys.executable, "-c", between, sys.executable, *arguments], text=True)
    *printed, usage = output.splitlines()
    seconds, peak = map(float, usage.split())
    return Run(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), printed[-1])


def questions() -> Iterator[list[str]]:
    """Each is a whole process, with its start-up. Storm is shown if stormpy is installed."""
    scripts = {"a duel of 100 points": duels.SCRIPT.format(points=100)}
    scripts |= {path.stem.replace("_", " "): path.read_text("utf-8") for path in sorted(HERE.glob("questions/*.dw"))}
    peers = {"the 100-point duel, by a recurrence in `Fraction`": ("fraction", "100")}
    if find_spec("stormpy"):
        peers |= {f"the {points}-point duel, by Storm": ("storm", str(points)) for points in (100, 300)}
    runs: dict[str, list[Run]] = {title: [] for title in (*peers, *scripts, *LARGER)}
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "question.dw")
        for round_ in range(ROUNDS):
            for title, arguments in peers.items():
                runs[title].append(run_process(str(HERE / "duels.py"), *arguments))
            for title, text in (scripts if round_ else scripts | LARGER).items():
                script.write_text(text, encoding="utf-8")
                runs[title].append(run_process("-m", "dweomer", "odds", "--json", str(script)))
    best = {title: min(each) for title, each in runs.items()}
    for title, (_, points) in peers.items():
        won = json.loads(best[f"a duel of {points} points"].printed)["observations"]["x"][0]["p"]
        if abs(won - float(best[title].printed)) > 1e-5:  # Storm iterates until it is within 1e-6
            sys.exit(f"{title}: it disagrees with Dweomer")
    unit = best[next(iter(peers))].seconds
    yield ["questions", "method", "seconds", "times the recurrence", "peak MB"]
    for title, run in best.items():
        method = "" if title in peers else json.loads(run.printed)["method"]
        yield [title, method, f"{run.seconds:.2f}", f"{run.seconds / unit:.2f}", f"{run.megabytes:.0f}"]


LAMP = """use nethack
{vary}
let lamp = give(magic_lamp(curse=blessed))
answer magic_marker
while lamp is magic_lamp: rub(lamp)
observe wished = carried(magic_marker) == 1
"""
SWEPT_VALUES = 100


def sweep() -> Iterator[list[str]]:
    """In one process, with no executor. The sweep's time includes checking the ruleset, and the solves' does not."""
    warm = Analysis.of(Loader().load_text(Source("lamp.dw", LAMP.format(vary=""))))
    expected = warm.odds((), Method()).chances()
    swept = LAMP.format(vary=f"vary const magic_lamp.weight in 1..{SWEPT_VALUES}")
    solves = []
    sweeps = []
    for _ in range(2):
        gc.collect()
        start = time.process_time()
        for _ in range(SWEPT_VALUES):
            warm.odds((), Method())
        middle = time.process_time()
        cases = dweomer.scenario_odds(source=swept)
        solves.append(middle - start)
        sweeps.append(time.process_time() - middle)
        if [odds.chances() for odds in cases] != [expected] * SWEPT_VALUES:
            sys.exit("the lamp's weight changed the odds of a wish")
    yield ["rubbing a magic lamp", "seconds", "ratio"]
    yield [f"{SWEPT_VALUES} solves, in a warm process", f"{min(solves):.1f}", "1.00"]
    ratio = min(sweeps) / min(solves)
    yield [f"a sweep of {SWEPT_VALUES} values of a constant", f"{min(sweeps):.1f}", f"{ratio:.2f}"]
