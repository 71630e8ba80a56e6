"""Each script tries to use up time or memory, and must meet a limit first."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

_, *PARTS = re.split(r"^# --- (.*)\n", Path(__file__).with_name("hostile.dw").read_text("utf-8"), flags=re.MULTILINE)
SCRIPTS = dict(zip(PARTS[::2], PARTS[1::2], strict=True))
HOST = """
import resource, sys
import dweomer

resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
interpret = sys.argv[1] == "True"
game = dweomer.load().start(limits=dweomer.Limits(seconds=1/2 if interpret else 2), interpret=interpret)
error = game.run(sys.stdin.read()).error
assert game.eval("turn") == 0
print(error)
"""


@pytest.mark.parametrize("interpret", [False, True])
@pytest.mark.parametrize("title", SCRIPTS)
def test_it_meets_a_limit_at_a_line_within_a_gigabyte(title, interpret):
    command = [sys.executable, "-c", HOST, str(interpret)]
    printed = subprocess.check_output(command, input=SCRIPTS[title], encoding="utf-8")
    assert re.match(r"error\[(limit|too-long|too-deep|overflow)\].*\n +--> .*:\d", printed)


@pytest.mark.parametrize("flags", [[], ["--interpret"]])
@pytest.mark.parametrize(
    "script",
    ["use sandbox\nwait(100_000)\nexpect turn == 100_000", "let n = 0\nfor _ in 1..1_000_000: n += roll(1d6)"],
    ids=["a long wait", "a long loop"],
)
def test_ordinary_long_work_is_let_through(script, flags, write, cli):
    assert cli("run", write("long.dw", script), *flags).status == 0
