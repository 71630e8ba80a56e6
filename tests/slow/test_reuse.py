"""Work that is cached, reused or put off gives the same results as work that is done whole."""

import random

import pytest

from compiler import random_edits
from dweomer.checker.check import examine_despite_errors, first_look
from dweomer.driver.build import Build
from dweomer.driver.libraries import Libraries
from language.harness import SCRIPTS, package_of, play_case, split_cases
from language.mutants import mutant


@pytest.mark.parametrize("seed", range(2, 4))
def test_no_edit_makes_a_cache_change_a_result(seed, cli, write, monkeypatch):
    statuses = random_edits.compare(seed, 100, cli, monkeypatch)
    assert statuses[0] > 25 and statuses[1] > 5


def test_each_case_of_the_language_plays_the_same_on_top_of_packed_libraries(tmp_path):
    libraries = Libraries()
    reused = []

    def through_the_cache(package):
        build = libraries.build(package)
        if build.base is None:
            return build
        reused.append(package)
        base = Build.unpack(build.base.pack(with_checker=True))
        return Build.unpack(build.pack(on_base=True), base)

    scripts = (path for path in sorted(SCRIPTS.glob("*.dw")) if path.stem != "limits")
    for number, case in enumerate(case for path in scripts for case in split_cases(path.read_text(encoding="utf-8"))):
        folder = tmp_path / str(number)
        whole, on_top = play_case(case, folder), play_case(case, folder, built=through_the_cache)
        assert [list(map(str, part)) for part in whole] == [list(map(str, part)) for part in on_top], case.title
    assert len(reused) > 80


def test_a_first_look_finds_most_errors_and_no_false_ones():
    whims = random.Random(1)
    alike = 0
    for _ in range(600):
        package = package_of(mutant(whims))
        checked, errors = examine_despite_errors(package)
        if checked and (found := first_look(package, package.files[0])) is not None:
            assert set(found) <= {*errors, *checked.warnings}
            alike += found == [*errors, *checked.warnings]
    assert alike > 450
