"""The figures that a docstring names, as the site and the REPL's `:help` show them."""

import pytest

from dweomer.checker.check import examine
from dweomer.checker.loader import Loader
from dweomer.reference.definitions import Catalogue
from dweomer.reference.figures import Figures
from dweomer.syntax.source import Source

FORGE = """\
const toll = 12_000
record Knack:
    base: Int
enum Heat: red_hot, cold
type Tool:
    const luck = 25%
    const share = 1/3
    const reach = 2..5
    const odds: Map[Heat, Ratio] = {red_hot: 12.5%}
    const knack = Knack(70)
    const word = "a_b"
kind tongs is Tool
kind hammer is Tool:
    reach: 1..1
    share: 100%
"""


@pytest.fixture(scope="module")
def catalogue():
    return Catalogue(examine(Loader().load_text(Source("forge.dw", FORGE))))


@pytest.mark.parametrize(
    ("about", "doc", "shown"),
    [
        ("tongs", "`self.luck`, `self.share`, `self.reach`", "25%, 1/3, 2 to 5"),
        ("tongs", "`hammer.reach` for `forge.toll`", "1 to 1 for 12,000"),
        ("tongs", "`self.knack.base` and `self.odds.red_hot`", "70 and 12.5%"),
        ("tongs", "`self.odds`; `self.word`", "red hot: 12.5%; a_b"),
        ("hammer", "`self.share`", "100%"),
        ("Tool", "`self.luck` but `self.reach`", "25% but `self.reach`"),
        ("tongs", "`self.lukc` `self.knack.x` `toll` `a.` `1.5`", "`self.lukc` `self.knack.x` `toll` `a.` `1.5`"),
    ],
)
def test_filling_in(catalogue, about, doc, shown):
    assert Figures(catalogue).filled_in(doc, catalogue.symbols.by_name[about][0]) == shown
