"""Dice that keep, drop or explode, against listing every roll and against closed forms."""

from collections import Counter
from fractions import Fraction
from itertools import product

import pytest

from dweomer.runtime.dice import Extreme, Negated
from dweomer.runtime.dice_pools import from_notation
from odds.solving import exactly, failure, odds_of, table


def chances_of(rolls):
    return {total: Fraction(ways, len(rolls)) for total, ways in Counter(rolls).items()}


@pytest.mark.parametrize(("count", "sides"), [(1, 6), (2, 1), (4, 6), (5, 3), (6, 2)])
def test_kept_dice_agree_with_listing_every_roll(count, sides):
    rolls = [sorted(roll) for roll in product(range(1, sides + 1), repeat=count)]
    for some in range(count + 1):
        rest = count - some
        for word, kept in {"kl": (0, some), "kh": (rest, count), "dl": (some, count), "dh": (0, rest)}.items():
            totals = [sum(roll[slice(*kept)]) for roll in rolls]
            dice = from_notation(f"{count}d{sides}{word}{some}")
            assert dice.chances() == chances_of(totals)
            assert dice.mean() == Fraction(sum(totals), len(totals))
            assert dice.bounds() == (min(totals), max(totals))


@pytest.mark.parametrize(("word", "choose"), [("highest", max), ("lowest", min)])
def test_an_extreme_agrees_with_listing_every_roll(word, choose):
    dice = Extreme(word, from_notation("2d3"), from_notation("d8"), Negated(from_notation("d2")))
    rolls = product(range(1, 4), range(1, 4), range(1, 9), range(1, 3))
    assert dice.chances() == chances_of([choose(a + b, c, -d) for a, b, c, d in rolls])


def test_a_large_pool_is_exact():
    fewer_than_three_tens = Fraction(9**20 + 20 * 9**19 + 190 * 9**18, 10**20)
    assert exactly("observe x = roll(20d10kh3)")["30"] == 1 - fewer_than_three_tens


def test_only_the_rolls_that_divide_by_zero_fail():
    assert "chance 25%" in "\n".join(failure("observe x = roll(-highest(6 // (1d4 - 1), 1))").notes)


def test_states_that_differ_in_spelling_stay_apart():
    script = """
        var die = 1d6
        if chance(1/4): die = d6
        let other = roll(1d2)
        observe shown = "{die}"
    """
    assert exactly(script) == {'"d6"': Fraction(1, 4), '"1d6"': Fraction(3, 4)}


def test_the_mean_of_the_higher_of_two_exploding_dice():
    # The higher has exploded k times or more with chance 2/2^k - 1/4^k, and each time adds 2.
    assert Extreme("highest", from_notation("1d2!"), from_notation("1d2!")).mean() == 1 + 2 * (2 - Fraction(1, 3))


@pytest.mark.parametrize(
    ("script", "value", "chance", "mean"),
    [
        ("observe x = roll(1d6!)", 13, Fraction(1, 216), Fraction(21, 5)),
        ("observe x = roll(2d6!)", 8, Fraction(3, 36) + Fraction(2, 216), Fraction(42, 5)),
        ("observe x = roll(1 - 1d6!)", -6, Fraction(1, 36), Fraction(-16, 5)),
        ("observe x = roll(highest(1d2!, 1d2!))", 3, Fraction(5, 16), Fraction(13, 3)),
        ('observe x = secret("s", 1d6!)', 7, Fraction(1, 36), Fraction(21, 5)),
        ("var hp = 0\nhp = roll(1d6!) + 1\nobserve x = hp", 8, Fraction(1, 36), Fraction(26, 5)),
        ("def hit() -> Int: return roll(1d20!)\nobserve x = hit() + hit()", 2, Fraction(1, 400), Fraction(420, 19)),
        ("let n = 1\nwhile roll(1d6!) < 5: n += 1\nobserve x = n", 2, Fraction(2, 9), 3),
    ],
)
def test_exploding_dice_are_bounded(script, value, chance, mean):
    (odds,) = odds_of(script, exact_only=True)
    assert odds.method == "bounded"
    assert abs(table(odds, "x")[str(value)] - chance) < 1e-20
    assert abs(odds.summary("x").mean - mean) < 1e-9
