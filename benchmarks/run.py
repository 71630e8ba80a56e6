"""Every benchmark: `python benchmarks/run.py [PART ...]`.

Contenders take turns in one run, and each is scored by its least time.
"""

import argparse
import gc
import os
import platform
import re
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import mean

import auras
import crowds
import loading
from contenders import CONTENDERS, FOLDER, SEED, scripted
from timing import Row, least

import dweomer
import odds
from dweomer.checker.check import check
from dweomer.checker.loader import Loader
from dweomer.runtime.stream import Stream
from dweomer.syntax.source import Source

WORKLOADS = ["marker", "area", "weigh", "turn", "swap and turn"]


def require_one_state() -> None:
    """For this check alone, all draw on the same dice. When timed, each uses its own language's."""
    states = {}
    for name, make in CONTENDERS.items():
        contender = make(partial(lambda dice, low, high: low + dice.below(high - low + 1), Stream(str(SEED))))
        for call in [*contender.calls.values()] * 9:
            call()
        states[name] = contender.state()
    if strays := [name for name, state in states.items() if state != states["Dweomer"]]:
        sys.exit(f"these reach another state: {strays}")


def actions() -> Iterator[Row]:
    require_one_state()
    contenders = {name: make(None) for name, make in CONTENDERS.items()}
    # Many short turns, so that each contender gets some while the machine is quiet.
    timed = partial(least, rounds=150, seconds=0.003)
    times = [timed({name: each.calls[workload] for name, each in contenders.items()}) for workload in WORKLOADS]
    yield ["times hand-written Python", *WORKLOADS]
    yield ["hand-written Python, in µs", *(f"{each['hand-written Python'] * 1e6:.3g}" for each in times)]
    for name in list(contenders)[1:]:
        yield [name, *(f"{each[name] / each['hand-written Python']:.2g}" for each in times)]


def reach() -> Iterator[Row]:
    by_hand, script = auras.by_hand(), auras.scripted()
    for call in [*by_hand.calls.values(), *script.calls.values()] * 3:
        call()
    if by_hand.state() != script.state():
        sys.exit("the script's auras reach another state")
    yield ["200 creatures and 10 auras", "hand-written Python, in µs", "Dweomer, times that"]
    for title in auras.WORKLOADS:
        times = least({"python": by_hand.calls[title], "script": script.calls[title]}, rounds=100, seconds=0.003)
        yield [title, f"{times['python'] * 1e6:.0f}", f"{times['script'] / times['python']:.2g}"]


def peak_bytes(call: Callable[[], object]) -> int:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def source_of(kinds: int) -> str:
    kind = (
        "kind k{n} is Weapon:\n    damage: 1d{n}\n    var uses{n} = 0\n    after holder.strike(victim, dealt):\n"
        "        self.uses{n} += f{n}(dealt)\ndef f{n}(x: Int) -> Int:\n    return roll(1d6) if x > {n} else x\n"
    )
    return "use combat\n" + "".join(kind.format(n=n) for n in range(1, kinds + 1))


def growth() -> Iterator[Row]:
    yield ["with ten times as much", "time", "memory"]
    few, many = (scripted(None, idlers=idlers) for idlers in (900, 9000))
    for workload in ("turn", "marker"):
        times = least({"few": few.calls[workload], "many": many.calls[workload]})
        yield [f"the {workload}, among 9,000 idle entities and not 900", f"{times['many'] / times['few']:.2f}", ""]

    def checking(kinds: int) -> Callable[[], object]:
        return lambda: check(Loader().load_text(Source("big.dw", source_of(kinds))))

    def saving(entities: int) -> Callable[[], object]:
        game = dweomer.load(FOLDER / "workloads.dw").start(SEED)
        game.act("add_idlers", entities - 900)
        return partial(game.save, Path(folder, "game.json"))

    with tempfile.TemporaryDirectory() as folder:
        for title, make, size in (("checking 14,000 lines", checking, 200), ("saving 50,000 entities", saving, 5000)):
            small, big = make(size), make(10 * size)
            times = least({"small": small, "large": big}, rounds=7)
            yield [title, f"{times['large'] / times['small']:.1f}", f"{peak_bytes(big) / peak_bytes(small):.1f}"]

    def playing(actions: int) -> None:
        marker = scripted(None).calls["marker"]
        for _ in range(actions):
            marker()

    yield ["a million actions", "", f"{peak_bytes(partial(playing, 10**6)) / peak_bytes(partial(playing, 10**5)):.2f}"]


def large() -> Iterator[Row]:
    """Each action of large.dw in a new game, by processor time."""
    script = FOLDER / "large.dw"
    rules = dweomer.load(script)

    def seconds(action: str, entries: int, interpret: bool) -> float:
        game = rules.start(SEED, interpret=interpret)
        gc.collect()
        began = time.process_time()
        result = game.act(action, entries)
        taken = time.process_time() - began
        if result.error:
            sys.exit(str(result.error))
        return taken

    yield ["100,000 entries, against 10,000", "µs each", "times", "interpreted, µs each", "times"]
    for action in re.findall(r"action def (\w+)", script.read_text()):
        row = [action.replace("_", " ")]
        for interpret in (False, True):
            # Ten small runs together last as long as a large one, so both meet the same noise.
            small = []
            big = []
            for _ in range(3):
                small.append(mean(seconds(action, 10_000, interpret) for _ in range(10)))
                big.append(seconds(action, 100_000, interpret))
            row += [f"{min(big) * 10:.1f}", f"{min(big) / min(small):.1f}"]
        yield row


def main() -> None:
    parts = {"actions": actions, "auras": reach, "map": crowds.searches, "host": crowds.host}
    parts |= {"start": loading.start, "editor": loading.editor, "growth": growth, "large": large}
    parts |= {"pools": odds.pools, "questions": odds.questions, "sweep": odds.sweep}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}")
    chosen = parser.parse_args().parts or list(parts)
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores")
    for name in chosen:
        heading, *rows = parts[name]()
        print("", *(f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows)), sep="\n")


if __name__ == "__main__":
    main()
