"""The real program, through a pseudo-terminal and a terminal emulator."""

import os
import signal
import sys
import time
from contextlib import suppress
from functools import partial

import pyte
import pytest

pexpect = pytest.importorskip("pexpect")

RULES = """\
use sandbox

const dose = {}

action def bleed():
    hero.hp -= dose
    hero.hp -= insist("How much more?", 1..5)
"""


class Terminal:
    def __init__(self, home):
        self.screen = pyte.Screen(100, 120)
        self._stream = pyte.Stream(self.screen)
        environment = {**os.environ, "TERM": "xterm", "XDG_STATE_HOME": str(home)}
        command = ["-m", "dweomer", "repl"]
        heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores them
        self.child = pexpect.spawn(
            sys.executable,
            command,
            env=environment,
            dimensions=(120, 100),
            encoding="utf-8",
            preexec_fn=heed_ctrl_c,
        )
        self.screen.write_process_input = self.child.send
        self.type("", until=">>>")

    def type(self, keys, until):
        """Waits for the screen to end in that text, and gives all of it."""
        self.child.send(keys)
        deadline = time.monotonic() + 60
        while True:
            with suppress(pexpect.TIMEOUT):
                self._stream.feed(self.child.read_nonblocking(65536, timeout=0.1))
                continue
            text = "\n".join(line.rstrip() for line in self.screen.display).rstrip()
            if text.endswith(until):
                return text
            assert time.monotonic() < deadline, text


@pytest.fixture
def terminal(write, tmp_path):
    write("rules/all.dw", RULES.format(10))
    terminal = Terminal(tmp_path)
    yield terminal
    terminal.child.close(force=True)


def test_a_designers_loop(terminal, write):
    terminal.type("hero.max_h\t", until=">>> hero.max_hp")
    terminal.type("\r", until="100\n>>>")
    terminal.type("blee\t", until="bleed")
    terminal.type("()\r", until="?")
    terminal.type("3\r", until="100 -> 87\n>>>")
    terminal.type(":undo\r", until="undone: bleed()\n>>>")

    terminal.type("bleed()\r", until="?")
    terminal.type("\x03", until="nothing has changed\n>>>")
    terminal.type("hero.hp -= 50\r", until="100 -> 50\n>>>")

    write("rules/all.dw", RULES.format("20 +"))
    terminal.type(":reload\r", until="the old rules still stand\n>>>")
    terminal.type("dose\r", until="10\n>>>")
    write("rules/all.dw", RULES.format(20))
    terminal.type(":reload\r", until="reloaded\n>>>")
    terminal.type("hero.hp + dose\r", until="70\n>>>")
    terminal.type("\x1b[A", until="70\n>>> hero.hp + dose")

    write("rules/all.dw", RULES.format(30))
    terminal.type("", until="reloaded, after an edit to `all.dw`\n>>> hero.hp + dose")
    terminal.type(" + adventurer#\t", until="adventurer#2")
    terminal.type(".hp\r", until="130\n>>>")


def test_a_block_is_indented_and_coloured_and_can_be_interrupted(terminal):
    terminal.type(":trace\r", until="tracing is on\n>>>")  # which is slow, and shows when the loop has begun
    terminal.type("while true:\rhero.hp = 1", until=">>> while true:\n...     hero.hp = 1")
    assert terminal.screen.buffer[terminal.screen.cursor.y - 1][4].fg == "magenta"
    terminal.type("\r\r", until="100 -> 1")
    terminal.type("\x03", until="nothing has changed\n>>>")
    terminal.type("hero.hp\r", until="100\n>>>")
    terminal.child.send("\x04")
    terminal.child.expect(pexpect.EOF)
    assert terminal.child.wait() == 0
