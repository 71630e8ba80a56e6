from pathlib import Path

import pytest

from effects.every_verb import faults_in


def test_no_verb_fails_on_any_item():
    assert faults_in(Path(__file__).with_name("every_verb.dw")) == []


@pytest.mark.parametrize("kind", ["orb_of_fire", "orb_of_mastery", "staff_of_enchantment"])
def test_the_question_of_an_orb_or_the_staff_cannot_be_cancelled(cli, write, kind):
    result = cli("run", write("cancel.dw", f"use omega\nanswer none\nactivate(give({kind}(known=true)))\n"))
    assert result.status == 1
    assert "cannot be cancelled" in result.err
