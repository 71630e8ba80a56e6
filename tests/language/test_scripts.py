import re
from pathlib import Path

import pytest

import dweomer
from language.harness import SCRIPTS, complaints, split_cases

CASES = [
    pytest.param(case, id=f"{path.stem}: {case.title}")
    for path in sorted(SCRIPTS.glob("*.dw"))
    for case in split_cases(path.read_text(encoding="utf-8"))
]


@pytest.mark.parametrize("case", CASES)
def test_script(case, tmp_path):
    if found := complaints(case, tmp_path):
        pytest.fail("\n".join(found), pytrace=False)


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        ('say "a"  # error[wrong-type]\n# > a', "missing error[wrong-type]"),
        ("say 1", "unexpected error[wrong-type]"),
        ("say 1  # error[syntax]", "missing error[syntax]"),
        ("say 1  # error[wrong-type]: other words", "missing error[wrong-type]"),
        ("say 1\n# error[wrong-type]", "line 2: missing"),
        ("say 1  # fault[wrong-type]", "missing fault[wrong-type]"),
        ("expect 1 == 2", "unexpected fault[expectation]"),
        ("expect 1 == 1  # fault[expectation]", "missing fault[expectation]"),
        ('say "a"', "the output is ['a'], not []"),
        ("pass  # > a", "the output is [], not ['a']"),
        ('say "a"  # > b\nsay "b"  # > a', "the output is ['a', 'b'], not ['b', 'a']"),
    ],
)
def test_the_harness_fails_on_what_is_missing_and_on_what_is_unexpected(script, complaint, tmp_path):
    (case,) = split_cases(script)
    assert complaint in "\n".join(complaints(case, tmp_path))


def test_every_error_code_has_a_script():
    stages = [Path(dweomer.__file__).with_name(stage) for stage in ("syntax", "checker", "runtime")]
    source = "".join(path.read_text(encoding="utf-8") for stage in stages for path in stage.glob("*.py"))
    raised = set(re.findall(r'(?:Diagnostic|Fault|(?<!warnings\.)report)\(\s*"([\w-]+)",', source))
    scripts = "".join(path.read_text(encoding="utf-8") for path in SCRIPTS.glob("*.dw"))
    assert len(raised) > 30
    # These need a file that is not UTF-8, a `test` block (which pytest would collect) or a sheet.
    tested_elsewhere = {"encoding", "no-expectation", "sheet", "bad-cell"}
    assert raised - set(re.findall(r"# (?:error|fault)\[([\w-]+)\]", scripts)) == tested_elsewhere
