import io
from pathlib import Path


def test_the_bare_commands_work_in_a_new_project(write, cli, monkeypatch):
    assert cli("new", "my game").status == 0
    monkeypatch.chdir("my game")
    assert cli("check").status == cli("fmt", "--check").status == 0
    tested = cli("test")
    assert tested.status == 0 and "1 passed" in tested.out
    unarmed, armed = cli("odds", "balance.dw", "--json").json["cases"]
    assert unarmed["summaries"]["damage"]["mean"] == 3 * 1.5
    assert armed["summaries"]["damage"]["mean"] == 3 * (3.5 + 5 / 4)
    monkeypatch.setattr("sys.stdin", io.StringIO("storm_blade.spark\n"))
    assert "2d4" in cli("repl").out


def test_it_never_overwrites(write, cli):
    write("game/balance.dw", "mine")
    result = cli("new", "game")
    assert result.status == 2 and "balance.dw" in result.err
    assert [each.read_text() for each in Path("game").iterdir()] == ["mine"]
