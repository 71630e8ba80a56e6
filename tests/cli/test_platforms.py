import json
import subprocess
import sys

WITHOUT_PSUTIL_OR_THREAD_TIME = """
import sys, time
sys.modules["psutil"] = None
del time.thread_time
from dweomer.cli import main
from dweomer.runtime import limits
limits._BETWEEN_READINGS = 0  # so that even a short action takes readings
sys.exit(main(sys.argv[1:]))
"""


def test_run_and_odds_need_neither_psutil_nor_a_thread_clock(write):
    write("a.dw", "let n = 0\nfor _ in 1..2000: n += 1\nobserve total = n + roll(1d2)\n")

    def output(verb):
        command = [sys.executable, "-c", WITHOUT_PSUTIL_OR_THREAD_TIME, verb, "a.dw", "--json"]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["observations"]["total"]

    assert output("run") in (2001, 2002)
    assert [(each["value"], each["p"]) for each in output("odds")] == [(2001, 0.5), (2002, 0.5)]
