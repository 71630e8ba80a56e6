"""Both back ends give the same rolls, changes, messages and errors. The language's own scripts run on both too."""

import pytest

from dweomer.checker.check import examine
from dweomer.driver.build import Build
from dweomer.runtime.compiled import Compiled
from dweomer.runtime.limits import Limits
from language.harness import package_of
from language.worlds import play_on_both
from odds.random_programs import random_program


@pytest.mark.parametrize("first", range(0, 200, 50))
def test_generated_programs(first):
    faults = 0
    for number in range(first, first + 50):
        build = Build.of(examine(package_of(random_program(number))))
        assert isinstance(build.machine(), Compiled)
        for seed, steps in enumerate([5000, 5000, 20, 9]):
            faults += bool(play_on_both(build, build.program.scenario, (), seed, Limits(steps=steps)).fault)
    assert 0 < faults < 200


def test_what_python_cannot_nest_is_interpreted():
    loops = "".join(" " * depth + f"for n{depth} in 1..1:\n" for depth in range(25)) + " " * 25 + 'say "deep"'
    build = Build.of(examine(package_of(loops)))
    assert not isinstance(build.machine(), Compiled)
    assert play_on_both(build, build.program.scenario, (), 0).output == ["deep"]


def test_compiled_code_can_name_nothing_of_pythons():
    script = (
        'kind k:\n var __class__ = 1\n var cells = 2\nlet m = k()\nlet d = m.__class__ + m.cells\nsay "{d} \\{d\\}"'
    )
    build = Build.of(examine(package_of(script)))
    assert play_on_both(build, build.program.scenario, (), 0).output == ["3 {d}"]
    assert all(code.__globals__["__builtins__"] == {} for code in build.image.entries.values())
