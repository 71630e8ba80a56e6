"""A duel of bare numbers, solved by hand and by Storm. Run as `duels.py fraction|storm POINTS` to print who wins.

Each round, the first fighter hits 65% of the time for 1d8 + 3, and then the second 50% of the time for 1d6 + 5.
"""

import sys
import tempfile
from fractions import Fraction
from functools import cache
from pathlib import Path

SCRIPT = """\
let first = {points}
let second = {points}
while first > 0 and second > 0:
    if chance(65%): second -= roll(1d8 + 3)
    if second > 0 and chance(50%): first -= roll(1d6 + 5)
observe x = second <= 0
"""
FIRST_DAMAGE = range(4, 12)
SECOND_DAMAGE = range(6, 12)


def by_recurrence(points: int) -> float:
    first_hits = Fraction(65, 100)
    second_hits = Fraction(1, 2)
    both_miss = (1 - first_hits) * (1 - second_hits)

    @cache
    def wins(first: int, second: int) -> Fraction:
        after_a_hit = sum(replies(first, second - damage) for damage in FIRST_DAMAGE) / Fraction(len(FIRST_DAMAGE))
        after_a_miss = second_hits * is_hit(first, second)
        return (first_hits * after_a_hit + (1 - first_hits) * after_a_miss) / (1 - both_miss)

    @cache
    def replies(first: int, second: int) -> Fraction:
        if second <= 0:
            return Fraction(1)
        return second_hits * is_hit(first, second) + (1 - second_hits) * wins(first, second)

    @cache
    def is_hit(first: int, second: int) -> Fraction:
        survivals = (wins(first - damage, second) for damage in SECOND_DAMAGE if damage < first)
        return sum(survivals) / Fraction(len(SECOND_DAMAGE))

    return float(wins(points, points))


def by_storm(points: int) -> float:
    import stormpy

    blows = " + ".join(f"0.65/8 : (b'=max(b-{damage},0)) & (t'=1)" for damage in FIRST_DAMAGE)
    replies = " + ".join(f"0.5/6 : (a'=max(a-{damage},0)) & (t'=0)" for damage in SECOND_DAMAGE)
    model = f"""dtmc
module duel
    a : [0..{points}] init {points};
    b : [0..{points}] init {points};
    t : [0..1] init 0;
    [] t=0 & a>0 & b>0 -> {blows} + 0.35 : (t'=1);
    [] t=1 & a>0 & b>0 -> {replies} + 0.5 : (t'=0);
    [] a=0 | b=0 -> true;
endmodule
"""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "duel.pm")
        path.write_text(model, encoding="utf-8")
        program = stormpy.parse_prism_program(str(path))
    properties = stormpy.parse_properties("P=? [F b=0]", program)
    chain = stormpy.build_model(program, properties)
    return float(stormpy.model_checking(chain, properties[0])[chain.initial_states[0]])


if __name__ == "__main__":
    print({"fraction": by_recurrence, "storm": by_storm}[sys.argv[1]](int(sys.argv[2])))
