from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dweomer.editing.formatter import formatted
from dweomer.syntax.parser import parse
from dweomer.syntax.source import Source
from editing.shipped import AWKWARD_NAMES
from language.mutants import mutant


def fmt(text):
    return formatted(Source("a.dw", text))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("let x=f( 1,b = 2 )[ 0 ]", "let x = f(1, b=2)[0]"),
        ("let x = [+2,1.5+ +1,d%*2,- 4d6kh3,2D6!+1]", "let x = [+2, 1.5 + +1, d% * 2, -4d6kh3, 2D6! + 1]"),
        ("answer   +2", "answer +2"),
        ("let x = - 1+2d6 -3 .. 9", "let x = -1 + 2d6 - 3..9"),
        ("let x = 1 / 3 + y/2/3", "let x = 1/3 + y / 2 / 3"),
        ("def f(a:Int?=none)->Int :\n  return a or 0#why", "def f(a: Int? = none) -> Int:\n    return a or 0  #why"),
        ("if true:\n\n\n\tpass\n\t# inside\n\n\n# outside", "if true:\n    pass\n    # inside\n\n# outside"),
        ("let x = [\n1,\n      2,\n  ]", "let x = [\n    1,\n    2,\n]"),
        ('kind a:\n\t"""b\n\tc\n\t\td"""', 'kind a:\n    """b\n    c\n            d"""'),
        ('say   "a  {1+1}"', 'say "a  {1+1}"'),
        (
            'table t: Int for Text\n ||n|\n |"火球"|5|\n |"a"|100|',
            'table t: Int for Text\n    |        |   n |\n    | "火球" |   5 |\n    | "a"    | 100 |',
        ),
    ],
)
def test_the_style(before, after):
    assert fmt(before) == after + "\n"


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_an_awkward_name_is_one_name(name):
    assert fmt(f"let {name}=1\n{name}-={name}-1") == f"let {name} = 1\n{name} -= {name} - 1\n"


def test_the_command_rewrites_files_but_leaves_a_broken_one_alone(write, cli):
    write("good.dw", "const x=1")
    write("bad.dw", "const y=(")
    assert cli("fmt", "--check", "good.dw").status == 1 and Path("good.dw").read_text() == "const x=1"
    result = cli("fmt")
    assert result.status == 1 and "bad.dw:1" in result.err
    assert (Path("good.dw").read_text(), Path("bad.dw").read_text()) == ("const x = 1\n", "const y=(")
    assert cli("fmt", "--check", "good.dw").status == 0


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.randoms(use_true_random=True).map(mutant))
def test_a_damaged_script_is_formatted_for_good_or_has_a_syntax_error(text):
    if not parse(Source("a.dw", text)).problems:
        once = fmt(text)
        assert fmt(once) == once


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_keeps_its_line_ending_and_encoding(write, cli, ending, encoding):
    neat = 'const x = 1\nconst y = "é"\n'.replace("\n", ending)
    assert cli("fmt", "--check", write("a.dw", neat.encode(encoding))).status == 0
    assert cli("fmt", write("a.dw", neat.replace(" = ", "=").encode(encoding))).status == 0
    assert Path("a.dw").read_bytes() == neat.encode(encoding)


def test_mixed_line_endings_become_those_of_the_first_line(write, cli):
    cli("fmt", write("a.dw", "const x = 1\r\nconst y = 2\n"))
    assert Path("a.dw").read_bytes() == b"const x = 1\r\nconst y = 2\r\n"
