"""What differs on Windows, on macOS, in a container and under Pyodide. Each difference is imitated here."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import dweomer
from dweomer.support import system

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


WITHOUT_A_HOME = """
import os, pwd, sys
for name in ("HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"):
    os.environ.pop(name, None)
pwd.getpwuid = lambda uid: {}[uid]
import dweomer
from dweomer.cli import main
from dweomer.repl.terminal import _history
_history()
print(dweomer.load("game/rules").start().eval("n"))
sys.exit(main(["check", "game/rules/deep/b.dw"]))
"""


@pytest.mark.skipif(os.name != "posix", reason="it hides the password database")
def test_a_user_with_no_home_folder(write):
    write("game/rules/a.dw", "const n = 7\n")
    write("game/rules/deep/b.dw", "const m = n\n")
    done = subprocess.run([sys.executable, "-c", WITHOUT_A_HOME], capture_output=True, text=True)
    assert (done.returncode, done.stderr, done.stdout) == (0, "", "7\nno errors in 2 files\n")
    assert os.listdir() == ["game"]


@pytest.mark.parametrize(("refusals", "is_saved"), [(3, True), (1000, False)])
def test_a_save_waits_a_little_for_a_file_that_is_in_use(write, monkeypatch, refusals, is_saved):
    game = dweomer.load(write("rules.dw", "var n = 1\n")).start()
    game.save("game.json")
    game.run("n = 2")
    refused = iter(range(refusals))
    replace = os.replace

    def replace_once_free(old, new):
        if next(refused, None) is not None:
            raise PermissionError(13, "Access is denied")
        replace(old, new)

    monkeypatch.setattr(os, "replace", replace_once_free)
    monkeypatch.setattr(system.time, "sleep", lambda seconds: None)
    if is_saved:
        game.save("game.json")
    else:
        with pytest.raises(PermissionError, match=r"game\.json"):
            game.save("game.json")
    assert game.rules.restore("game.json").eval("n") == (2 if is_saved else 1)
    assert sorted(os.listdir()) == ["game.json", "rules.dw"]


@pytest.mark.parametrize("own", ["Numbers/a.dw", "NUMBERS.dw"])
def test_use_minds_case_on_a_file_system_that_does_not(write, cli, monkeypatch, own):
    def ignoring_case(function):
        def folded(path, **options):
            folder, name = os.path.split(path)
            entries = os.listdir(folder) if folder and os.access(folder + "/", os.R_OK) else []
            name = next((each for each in entries if each.lower() == name.lower()), name)
            return function(os.path.join(folder, name), **options)

        return folded

    write(own, "def sign(n: Int) -> Int:\n    return 4\n")
    write("main.dw", "use numbers\nobserve x = sign(9)\n")
    for name in ("isdir", "isfile", "realpath"):
        monkeypatch.setattr(os.path, name, ignoring_case(getattr(os.path, name)))
    assert cli("run", "main.dw", "--json").json["observations"] == {"x": 1}


@pytest.mark.parametrize("arguments", [["odds", "a.dw", "--csv"], ["odds", "a.dw"], ["run", "a.dw"], ["check", "b.dw"]])
def test_piped_output_is_utf8_in_any_locale(write, arguments):
    write("a.dw", 'observe x = "剣é"\n')
    write("b.dw", "say 剣é\n")
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([sys.executable, "-m", "dweomer", *arguments], capture_output=True, env=environment)
    assert "剣é" in (done.stdout + done.stderr).decode()


class Device(io.BytesIO):
    def isatty(self):
        return True


class _WindowsConsoleIO(Device):
    pass


def test_on_windows_only_a_console_is_a_terminal(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert system.is_terminal(io.TextIOWrapper(io.BufferedReader(_WindowsConsoleIO())))
    assert not system.is_terminal(io.TextIOWrapper(io.BufferedReader(Device())))


def test_a_prompt_is_not_silently_cancelled_by_nul(write, cli, monkeypatch):
    write("a.dw", 'observe x = ask("Which?", [1, 2])\n')
    assert cli("check", "a.dw").status == 0  # so that nothing is first imported as if on Windows
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Device()))
    monkeypatch.setattr(system, "sys", type("Windows", (), {**vars(sys), "platform": "win32"}))
    result = cli("run", "a.dw")
    assert result.status == 1 and "no-answer" in result.err


@pytest.mark.parametrize("is_legacy", [False, True])
def test_a_legacy_console_gets_no_colour_codes(write, cli, monkeypatch, is_legacy):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr("rich.console.detect_legacy_windows", lambda: is_legacy)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    printed = cli("odds", write("a.dw", "observe x = roll(1d2)\n"), "--jobs", 1).out
    assert "50.00%" in printed and ("\x1b" in printed) != is_legacy


def test_wildcards_and_the_home_folder_need_no_shell(write, cli, monkeypatch):
    write("mods [old]/a.dw", "pass\n")
    write("mods [old]/b.dw", "pass\n")
    assert cli("check", "mods [old]/*.dw").out == "no errors in 2 files\n"
    assert cli("fmt", "--check", "**/?.dw").out == "2 files already in style\n"
    assert "*.dw: there is no such file" in cli("check", "*.dw").err
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(Path("mods [old]").resolve()))
    assert cli("run", "~/a.dw").status == 0


def test_an_extension_may_be_in_capitals(write, cli):
    write("rules/a.dw", "const a = b + 1\n")
    write("rules/B.DW", "const b = 1\n")
    write("extra.Dw", "const c = 10\n")
    assert cli("run", write("main.dw", "use rules, extra\nobserve x = a + c\n"), "--json").json["observations"] == {
        "x": 12
    }


def test_a_linked_subfolder_is_left_out_and_named(write, cli):
    write("rules/a.dw", "const a = 1\n")
    write("rules/items/b.dw", "const b = 1\n")
    write("shared/deep/c.dw", "const c = 2\n")
    write("art/icon.png", "")
    links = {"rules/items/common": "../../shared", "rules/alias": "items", "rules/up": "..", "rules/art": "../art"}
    for link, target in links.items():
        Path(link).symlink_to(target, target_is_directory=True)
    for verb in ("check", "fmt"):
        result = cli(verb, "rules")
        assert result.status == 0 and result.err.count("note:") == 1 and "common is a link" in result.err
    assert "common is a link" in cli("run", write("main.dw", "use rules\nobserve x = c\n")).err
    write("rules/a.dw", "const a = c\n")
    with pytest.raises(dweomer.CheckError, match="common is a link"):
        dweomer.load("rules")


def test_a_hidden_file_that_is_named_is_checked(write, cli):
    write("rules/a.dw", "const a = 1\n")
    assert cli("check", write("rules/.draft.dw", "const b = nope\n")).status == 1
