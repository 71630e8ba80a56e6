import subprocess
import sys

UNUSED_PLUGINS = ["cacheprovider", "hypothesispytest", "syrupy", "xdist", "xdist.looponfail"]


def run_pytest(*arguments):
    command = [sys.executable, "-m", "pytest", "-v", *(f"-pno:{plugin}" for plugin in UNUSED_PLUGINS), *arguments]
    return subprocess.run(command, capture_output=True, text=True).stdout


def test_each_test_is_an_item_and_a_broken_file_stops_no_other(write):
    write("pytest.ini", "[pytest]\ndweomer_path = libraries\n")
    write("libraries/luck.dw", "const luck = 1/4\n")
    write("test_a.dw", 'use luck\ntest "fair":\n    expect luck < 1\ntest "sure":\n    expect chance(luck)\n')
    write("test_b.dw", 'test "misspelt":\n    expect rol(1d6) > 0\n')
    printed = run_pytest()
    assert "test_a.dw::fair PASSED" in printed and "test_a.dw::sure FAILED" in printed
    assert "fails with chance 75%" in printed and "did you mean `roll`?" in printed
    assert "2 failed, 1 passed" in printed and "Traceback" not in printed
    assert "1 passed, 2 deselected" in run_pytest("-k", "fair")


def test_a_script_is_collected_however_it_was_saved(write):
    script = 'const n = 1\ntest "sure":\n    expect n == 1\n'
    write("a/wide.dw", script.encode("utf-16"))
    write("b/mac.dw", script.replace("\n", "\r"))
    write("c/LOUD.DW", script)
    assert "3 passed" in run_pytest()


def test_any_title_can_be_run_again_by_its_node_id(write):
    titles = ["Orb::fire", "Orb:fire", "two\\nlines", "a [b::c]", " "]
    write("test_a.dw", "".join(f'test "{title}":\n    expect true\n' for title in titles))
    ids = [line for line in run_pytest("--collect-only", "-qq").splitlines() if line.startswith("test_a.dw::")]
    assert len(set(ids)) == 5
    assert "5 passed" in run_pytest(*ids)
