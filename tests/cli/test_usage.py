import re

import pytest


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "COMMAND"),
        (["dance"], "invalid choice"),
        (["run"], "FILE"),
        (["run", "missing.dw"], "missing.dw: there is no such file"),
        (["run", "empty"], "is a folder"),
        (["run", "a.dw", "--seed", "lucky"], "--seed"),
        (["run", "a.dw", "--fast"], "--fast"),
        (["run", "a.dw", "--path", "nowhere"], "nowhere: there is no such folder"),
        (["check", "a.dw", "missing"], "missing: there is no such file or folder"),
        (["check", "empty"], "no .dw files"),
    ],
)
def test_a_wrong_call_exits_with_2_and_says_why(arguments, words, write, cli):
    write("a.dw", "pass")
    write("empty/notes.txt", "")
    result = cli(*arguments)
    assert (result.status, result.out) == (2, "")
    assert words in result.err


def test_a_file_that_cannot_be_read_is_named(write, cli, tmp_path):
    write("rules/a.dw", "const a = 1")
    (tmp_path / "rules/gone.dw").symlink_to("nowhere.dw")
    result = cli("check", "rules")
    assert result.status == 2 and "gone.dw" in result.err


def test_help_lists_the_commands(cli):
    result = cli("--help")
    assert result.status == 0 and all(command in result.out for command in ("run", "odds", "check", "test"))


def test_version(cli):
    result = cli("--version")
    assert result.status == 0 and re.match(r"dweomer \d+\.\d+", result.out)


def test_a_bug_of_ours_shows_no_traceback(write, cli, monkeypatch):
    monkeypatch.delenv("DWEOMER_TRACEBACK", raising=False)
    monkeypatch.setattr("dweomer.cli.check.examine_despite_errors", lambda package: 1 // 0)
    result = cli("check", write("a.dw", "pass"))
    assert result.status == 1 and "bug in Dweomer" in result.err and "Traceback" not in result.err
