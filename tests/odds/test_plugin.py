import subprocess
import sys


def run_pytest(*arguments):
    command = [sys.executable, "-m", "pytest", "-v", "-p", "no:cacheprovider", *arguments]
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
