from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def places(result):
    return [(each["file"], each["line"]) for each in result.json["diagnostics"]]


def test_a_sound_script_is_not_run(write, cli):
    name = write("a.dw", 'say "hello"\nfail "only when run"\n')
    assert cli("check", name) == (0, "no errors in 1 file\n", "")
    assert cli("check", name, "--json") == (0, '{"diagnostics": []}\n', "")


def test_errors_go_to_stderr_with_a_count(write, cli):
    result = cli("check", write("a.dw", "say nope\nsay 1\n"))
    assert (result.status, result.out) == (1, "")
    assert result.err.count("error[") == 2 and result.err.endswith("2 errors\n")


def test_json_has_the_place_code_and_message(write, cli):
    result = cli("check", write("mods/a.dw", "kind pen:\n    var ink = 1\npen().inc = 2\n"), "--json")
    (found,) = result.json["diagnostics"]
    place = {"file": "mods/a.dw", "line": 3, "column": 7}
    what = {"severity": "error", "code": "unknown-field", "message": "pen has no field `inc`"}
    assert found.items() >= {**place, **what}.items()
    assert result.status == 1


def test_a_folder_is_one_ruleset_and_its_scenarios(write, cli):
    write("my rules/a.dw", "const a = b")
    write("my rules/deep/b.dw", "const b = 1")
    write("my rules/demo.dw", "say nope")
    write("my rules/notes.txt", "not a script")
    write("my rules/.hidden/c.dw", "not a script")
    assert places(cli("check", "my rules", "--json")) == [("my rules/demo.dw", 1)]


def test_with_no_path_it_checks_this_folder(write, cli):
    write("a.dw", "const a = nope")
    assert places(cli("check", "--json")) == [("a.dw", 1)]


def test_libraries_that_use_their_neighbours_are_checked_one_by_one(write, cli):
    write("base.dw", "const price = 1")
    write("cheap.dw", "use base\npatch const price = 0")
    write("dear/main.dw", "use base\npatch const price = 9")
    write("play.dw", "use cheap\nobserve price = price")
    assert cli("check") == (0, "no errors in 4 files\n", "")


def test_a_ruleset_may_have_a_file_named_like_a_library_that_it_uses(write, cli):
    write("rules/text.dw", "use text\nconst word = plural(stem)")
    write("rules/words.dw", 'const stem = "elf"')
    assert cli("check", "rules").status == 0


def test_one_file_of_a_ruleset_on_the_path_is_checked_with_the_rest(write, cli):
    write("rules/a.dw", "const a = b")
    write("rules/b.dw", "const b = 1")
    write("rules/other.dw", "const c = nope")
    assert places(cli("check", "rules/a.dw", "--json", "--path", ".")) == [("rules/other.dw", 1)]


def test_an_error_in_a_shared_library_is_reported_once(write, cli):
    write("base.dw", "const price = nope")
    names = [write(name, "use base\npass") for name in ("a.dw", "b.dw")]
    assert places(cli("check", *names, "--json")) == [("base.dw", 1)]


def test_an_empty_file_is_sound(write, cli):
    assert cli("check", write("a.dw", "")).status == 0


def test_the_original_example_ruleset_is_sound(cli):
    assert cli("check", EXAMPLES / "emberfall").status == 0


def test_one_file_of_a_ruleset_is_checked_with_the_others(write, cli):
    write("rules/base.dw", "const depth = 3\n")
    write("rules/items/deep/well.dw", "const rope = depth * 2\n")
    assert cli("check", "rules/items/deep/well.dw").status == 0
    write("rules/items/deep/well.dw", "const rope = depht * 2\n")
    assert "did you mean `depth`?" in cli("check", "rules/items/deep/well.dw").err


def test_a_range_of_dice_with_a_dash_gets_a_warning(cli, write):
    script = "const cut: Dice = 2-7\nconst flat: Dice = 7-2\nconst debt: Int = 2-7\n"
    result = cli("check", write("saw.dw", script))
    assert result.status == 0
    assert result.err.count("warning[dashed-range]") == 1 and "saw.dw:1:19" in result.err and "`2..7`" in result.err


def test_a_hole_in_a_docstring_gets_a_warning(cli, write):
    script = 'kind saw:\n    """Cuts {self.depth} deep. In a text, write `{self.depth}`."""\n    const depth = 2\n'
    result = cli("check", write("saw.dw", script))
    assert result.status == 0
    assert result.err.count("warning[docstring-hole]") == 1 and "saw.dw:2:13" in result.err
