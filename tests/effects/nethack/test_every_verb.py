"""A share of the cases, to stay quick. tests/slow has all of them."""

from pathlib import Path

import pytest

from effects.every_verb import faults_in


@pytest.mark.parametrize("overlay", [None, "nethack_errata", "nethack37", "slashem"])
def test_no_verb_fails_on_any_item(overlay):
    assert faults_in(Path(__file__).with_name("every_verb.dw"), overlay, one_in=11) == []
