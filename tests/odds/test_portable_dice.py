"""One seed gives the same rolls on every Python, whatever its hash seed."""

import hashlib
import json
import os
import subprocess
import sys

import pytest

SCRIPT = """
for number in [roll(1d1000) for _ in 1..6]: say "{number}"
say pick(keys({"ash": 1, "birch": 2, "cedar": 3, "deal": 4}))
"""
SEED_7 = ["154", "349", "256", "466", "527", "985", "ash"]


def test_the_list_is_what_the_manual_defines():
    stream = hashlib.shake_128(b"7/0").digest(56)
    *dice, last = (int.from_bytes(stream[start : start + 8], "little") for start in range(0, 56, 8))
    assert [*(str(word % 1000 + 1) for word in dice), ["ash", "birch", "cedar", "deal"][last % 4]] == SEED_7


@pytest.mark.parametrize("hash_seed", ["0", "1", "4242"])
def test_a_new_process_rolls_the_list(write, hash_seed):
    command = [sys.executable, "-m", "dweomer", "run", write("dice.dw", SCRIPT), "--seed", "7", "--json"]
    printed = subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": hash_seed})
    assert json.loads(printed)["messages"] == SEED_7


def test_an_odds_query_does_not_disturb_them(cli, write):
    script = write("dice.dw", SCRIPT + "observe x = roll(1d6)\n")
    assert cli("odds", script, "--samples", 10, "--seed", 7, "--jobs", 1).status == 0
    assert cli("run", script, "--seed", 7, "--json").json["messages"] == SEED_7
