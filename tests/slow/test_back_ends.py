from pathlib import Path

import pytest

from dweomer.checker.check import examine
from dweomer.checker.loader import Loader
from dweomer.driver.build import Build
from dweomer.runtime.cases import cases
from language.worlds import play_on_both

ROOT = Path(__file__).parents[2]
FILES = sorted(path for folder in ("tests", "examples") for path in (ROOT / folder).rglob("test_*.dw"))


@pytest.mark.parametrize("file", FILES, ids=lambda file: str(file.relative_to(ROOT)))
def test_every_script_test_goes_alike_on_both_back_ends(file):
    build = Build.of(examine(Loader([ROOT / "examples"]).load(file)))
    assert build.image
    for test in build.program.tests:
        for case in cases(build.program, test):
            for seed in range(3):
                assert play_on_both(build, test, case, seed).fault is None
