"""Prompts, answered through a real pseudo-terminal."""

import os

import pytest

pty = pytest.importorskip("pty")

END_OF_INPUT = "\x04"
DECLARATIONS = """\
enum Side: left, far_right
record Spot:
    x: Int
    y: Int
type Thing:
    var label = ""
kind oil_can is Thing
kind pebble is Thing
let things = [oil_can(label="first"), oil_can(label="second"), pebble(label="third")]
"""


@pytest.fixture
def converse(write, cli, monkeypatch):
    def converse(script, keys):
        keyboard, terminal = pty.openpty()
        with open(terminal, encoding="utf-8") as stdin, open(keyboard, "wb", buffering=0) as keyboard:
            os.write(keyboard.fileno(), (keys + END_OF_INPUT).encode())  # so that a mistake here cannot hang
            monkeypatch.setattr("sys.stdin", stdin)
            return cli("run", write("a.dw", DECLARATIONS + script), "--json")

    return converse


@pytest.mark.parametrize(
    ("prompt", "typed", "value"),
    [
        ('ask("?", Bool)', "Y", True),
        ('ask("?", Bool)', "no", False),
        ('ask("?", Bool)', "", None),
        ('insist("?", Int)', " -12 ", -12),
        ('insist("?", 1..5)', "5", 5),
        ('insist("?", [30, 2, 1])', "1", 1),
        ('insist("?", Ratio)', "1/4", 0.25),
        ('insist("?", Ratio)', "12.5%", 0.125),
        ('insist("?", [25%, 50%])', "50%", 0.5),
        ('insist("?", Text)', "42 élan", "42 élan"),
        ('insist("?", ["f", "2"])', "F", "f"),
        ('insist("?", ["f", "2"])', "2", "2"),
        ('insist("?", Side)', "2", "far_right"),
        ('insist("?", Side)', "Far Right", "far_right"),
        ('insist("?", Side)', "far_right", "far_right"),
        ('insist("?", Spot)', "3, -4", {"x": 3, "y": -4}),
        ('insist("?", Spot)', "3 4", {"x": 3, "y": 4}),
        ('insist("?", kinds(Thing))', "oil can", "oil_can"),
        ('insist("?", things).label', "2", "second"),
        ('insist("?", things).label', "pebble", "third"),
        ('insist("?", Thing).label', "3", "third"),
    ],
)
def test_what_is_typed_becomes_the_answer(prompt, typed, value, converse):
    assert converse(f"observe it = {prompt}", typed + "\n").json["observations"] == {"it": value}


def test_the_dialogue_is_on_stderr_and_asks_again_after_a_wrong_answer(converse):
    result = converse('say "A fork."\nobserve side = insist("Which way?", Side)', "\n3\nlfet\nleft\n")
    cue = "(a number or name) > "
    assert result.err.splitlines() == [
        "A fork.",
        "Which way?",
        "   1  left",
        "   2  far right",
        f"{cue}That is not one of the answers.",
        f"{cue}That is not one of the answers.",
        f"{cue}That is not one of the answers: did you mean `left`?",
        cue,
    ]
    assert result.json["observations"] == {"side": "left"}


@pytest.mark.parametrize("wrong", ["6", "1/2", "1/0", "9" * 30, "two"])
def test_a_number_that_is_not_allowed_is_asked_for_again(wrong, converse):
    assert converse('observe n = insist("?", 1..5)', f"{wrong}\n2\n").json["observations"] == {"n": 2}


def test_queued_answers_come_first(converse):
    result = converse('answer 1\nobserve both = [insist("First?", Int), insist("Second?", Int)]', "2\n")
    assert result.json["observations"] == {"both": [1, 2]}
    assert "First?" not in result.err


def test_the_end_of_input_cancels_ask_and_fails_insist(converse):
    assert converse('observe n = ask("?", Int)', "").json["observations"] == {"n": None}
    result = converse('insist("How many?", Int)', "")
    assert result.status == 1 and '\nerror[no-answer]: input ended before "How many?"' in result.err
