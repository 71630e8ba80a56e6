from pathlib import Path

import pytest

from effects.every_verb import faults_in

SCENARIO = Path(__file__).parents[1] / "effects" / "nethack" / "every_verb.dw"


@pytest.mark.parametrize("overlay", [None, "nethack_errata", "nethack37", "slashem"])
def test_no_verb_fails_on_any_nethack_item(overlay):
    assert faults_in(SCENARIO, overlay) == []
