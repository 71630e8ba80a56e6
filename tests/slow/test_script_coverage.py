from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SUITES = {
    "nethack": ["effects/nethack/"],
    "nethack_errata": ["effects/nethack_errata/"],
    "nethack37": ["effects/nethack37/", "effects/nethack_flight.dw"],
    "slashem": ["effects/slashem/"],
    "omega": ["effects/omega/"],
    "../stdlib": ["stdlib/"],
}


@pytest.mark.parametrize(("tests", "scripts"), SUITES.items(), ids=list(SUITES))
def test_each_ruleset_has_95_percent_of_its_lines_covered_by_its_own_tests(cli, monkeypatch, tests, scripts):
    monkeypatch.chdir(ROOT)
    result = cli("test", Path("tests/effects", tests), "--coverage")
    rows = [line for line in result.out.splitlines() if line.startswith(tuple(scripts))]
    reached, lines = map(sum, zip(*(map(int, row.split()[1].split("/")) for row in rows), strict=True))
    print("\n".join(row for row in rows if "missed" in row), f"\n{tests}: {reached}/{lines}")
    assert result.status == 0 and reached >= 0.95 * lines
