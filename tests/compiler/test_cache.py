import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dweomer
from compiler import random_edits
from dweomer.checker import check
from dweomer.compiler import modules
from dweomer.driver import cache as build_cache
from dweomer.support import entries
from dweomer.syntax import stored


@pytest.fixture
def cache(tmp_path, monkeypatch, write):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    write("rules/a.dw", "const n = 1\n")
    write("main.dw", "use rules\nobserve x = n\n")
    return tmp_path / ".cache" / "dweomer"


def observed(cli, *options):
    return cli("run", "main.dw", "--json", *options).json["observations"]["x"]


def test_a_second_run_checks_nothing_on_either_back_end(cli, cache, monkeypatch):
    assert observed(cli) == 1
    monkeypatch.setattr(check, "_build", None)
    assert observed(cli) == observed(cli, "--interpret") == observed(cli, "--trace") == 1


def test_an_edit_is_seen_even_with_the_same_size_and_time(cli, cache, write):
    observed(cli)
    before = Path("rules/a.dw").stat()
    os.utime(write("rules/a.dw", "const n = 2\n"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert observed(cli) == 2


def test_a_new_file_is_seen_and_so_is_one_that_hides_a_library(cli, cache, write):
    observed(cli)
    write("rules/b.dw", "patch const n = 3\n")
    assert observed(cli) == 3
    write("main.dw", "use numbers\nobserve x = sign(9)\n")
    assert observed(cli) == 1
    write("numbers.dw", "def sign(n: Int) -> Int:\n    return 4\n")
    assert observed(cli) == 4


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:99] + b"x" + data[100:]]
)
def test_a_damaged_entry_is_made_again(cli, cache, damage, monkeypatch):
    observed(cli)
    for entry in list(cache.glob("*.build")):
        entry.write_bytes(damage(entry.read_bytes()))
        assert observed(cli) == 1
    monkeypatch.setattr(check, "_build", None)
    assert observed(cli) == 1


def test_a_cache_that_cannot_be_made_or_that_others_can_write_to_is_not_used(cli, cache, monkeypatch, write):
    cache.mkdir(parents=True)
    cache.chmod(0o777)
    assert observed(cli) == 1 and not list(cache.glob("*.build"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path(write("a file", "")).resolve()))
    assert observed(cli) == 1


def test_processes_may_race_and_a_warm_one_imports_nothing_heavy(cache):
    command = [sys.executable, "-X", "importtime", "-m", "dweomer", "run", "main.dw", "--json"]
    racers = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) for _ in range(3)]
    assert [json.loads(racer.communicate()[0])["observations"] for racer in racers] == [{"x": 1}] * 3
    imported = {
        line.rpartition("|")[2].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "dweomer.runtime.compiled" in imported and not imported & {"lark", "attrs", "rich", "dweomer.ir.core"}


def test_the_version_changes_with_any_source_file_of_the_package(tmp_path, monkeypatch):
    package = tmp_path / "dweomer"
    shutil.copytree(build_cache.PACKAGE, package, ignore=shutil.ignore_patterns("__pycache__", "_bundled", "_prepared"))
    monkeypatch.setattr(build_cache, "PACKAGE", package)
    version = build_cache._version.__wrapped__
    sources = [file for file in package.rglob("*") if file.is_file()]
    assert {file.suffix for file in sources} >= {".py", ".lark", ".dw"}
    versions = {version()}
    for file in [*sources, package / "new.py"]:
        with open(file, "a") as source:
            source.write("\n")
        versions.add(version())
    assert len(versions) == len(sources) + 2

    # An edit may keep the size.
    os.utime(package / "new.py", (0, 0))
    assert version() not in versions


def test_no_edit_makes_a_cache_change_a_result(cli, write, monkeypatch):
    statuses = random_edits.compare(1, 30, cli, monkeypatch)
    assert statuses[0] > 10 and statuses[1]


def test_an_edit_to_the_scenario_checks_only_it_and_one_to_a_library_puts_off_compiling(cli, cache, write, monkeypatch):
    work = []
    build, lower = check._build, modules.lower_program

    def checking(package, packages, note_uses, libraries=None):
        work.append("check the scenario" if libraries else "check all")
        return build(package, packages, note_uses, libraries)

    def work_for(value):
        work.clear()
        assert observed(cli) == value
        return work

    monkeypatch.setattr(check, "_build", checking)
    monkeypatch.setattr(modules, "lower_program", lambda program: work.append("compile") or lower(program))
    assert work_for(1) == ["check all", "check the scenario", "compile"]
    write("main.dw", "use rules\nobserve x = n + 1\n")
    assert work_for(2) == ["check the scenario"]
    write("rules/a.dw", "const n = 5\n")
    assert work_for(6) == ["check all", "check the scenario"]
    assert work_for(6) == ["check all", "check the scenario", "compile"]
    assert work_for(6) == []
    write("rules/a.dw", "const n = sum([1 for _ in 1..40_000])\n")
    assert work_for(40_001) == ["check all", "check the scenario", "compile"]


def test_odds_keep_the_libraries_for_the_next_question(cli, cache, write, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(modules, "lower_program", None)  # the solver needs no compiled code
        assert cli("odds", "main.dw").status == 0
    monkeypatch.setattr(check, "collect_members", None)  # only a check of the libraries calls it
    write("main.dw", "use rules\nobserve x = n + 1\n")
    assert [each["value"] for each in cli("odds", "main.dw", "--json").json["observations"]["x"]] == [2]
    assert observed(cli) == 2
    monkeypatch.setattr(modules, "lower_program", None)
    write("main.dw", "use rules\nobserve x = n + 2\n")
    assert observed(cli) == 3


def test_a_stored_tree_is_not_used_by_another_parser(tmp_path, monkeypatch):
    for folder in ("syntax", "support"):
        shutil.copytree(stored.PACKAGE / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(stored, "PACKAGE", tmp_path)
    versions = {stored._version.__wrapped__()}
    for name in ("syntax/grammar.lark", "syntax/builder.py", "support/dice_notation.py"):
        with open(tmp_path / name, "a") as source:
            source.write("\n")
        versions.add(stored._version.__wrapped__())
    assert len(versions) == 4


def test_rules_are_reused_from_another_folder_but_declare_on_top_of_their_own_files(cache, write, monkeypatch):
    assert dweomer.load("rules").start().eval("n") == 1
    write("elsewhere/rules/a.dw", "const n = 1\n")
    monkeypatch.chdir("elsewhere")
    with monkeypatch.context() as patch:
        patch.setattr(check, "_build", None)
        game = dweomer.load("rules").start()
    write("rules/a.dw", "const n = 2\n")
    assert game.run("patch const n = inherited + 10\nn").value == 11
    game.reload()
    assert game.eval("n") == 12


def test_the_entries_used_longest_ago_are_dropped(tmp_path):
    for age, name in enumerate(["e.x", "d.x", "c.x", "b.x", "a.x", "other.y"]):
        (tmp_path / name).write_bytes(b"12345")
        os.utime(tmp_path / name, (1000 - age, 1000 - age))
    entries.mark_as_used(tmp_path / "a.x")
    entries.drop_old_entries(tmp_path, ".x", 21)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["a.x", "c.x", "d.x", "e.x", "other.y"]
