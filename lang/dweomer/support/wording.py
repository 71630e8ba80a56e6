"""Phrases that the checker and the runtime both put in messages: suggestions, lists and percentages."""

from collections.abc import Iterable, Sequence
from fractions import Fraction


def did_you_mean(word: str, candidates: Iterable[str]) -> str:
    """A label that offers the closest candidate, or nothing when none is close."""
    close = closest_match(word, set(candidates) - {word})
    return "" if close is None else f"did you mean `{close}`?"


def closest_match(word: str, candidates: Iterable[str]) -> str | None:
    """The candidate that is spelt most like the word, if any is near enough for the word to be a slip."""
    from difflib import get_close_matches

    known = sorted(candidates, key=lambda name: (name != word, name))
    letters = sorted(word.lower())
    same_letters = [name for name in known if sorted(name.lower()) == letters]
    close = same_letters or get_close_matches(word, known, n=1, cutoff=0.7)
    return close[0] if close else None


def listing(names: Iterable[str], last: str = "and", most: int = 12) -> str:
    shown = [f"`{name}`" for name in names]
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1} more"]
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def percentage(chance: Fraction | int) -> str:
    """`13.5%` where that is exact, else a fraction."""
    millionths = Fraction(chance) * 1_000_000
    if millionths.denominator != 1:
        return str(chance)
    whole, part = divmod(abs(millionths.numerator), 10_000)
    return f"{'-' if chance < 0 else ''}{whole}.{part:04}".rstrip("0").rstrip(".") + "%"


def span_of_rolls(low: int | None, high: int | None) -> str:
    """An end is None where dice explode."""
    if low is None:
        return "with no limit" if high is None else f"up to {high}"
    return f"from {low} up" if high is None else f"from {low} to {high}"


def range_complaint(chance: Fraction | int) -> tuple[str, str]:
    """What is wrong with a chance that is out of range, and the fix."""
    hint = "keep it in range with `min` and `max`"
    if chance.denominator == 1 and 1 < chance <= 100:
        hint = f"write `{chance}%` for {chance} in 100, or `1/{chance}` for 1 in {chance}"
    return f"a chance is between 0% and 100%, but this is {percentage(chance)}", hint


def total_complaint(chances: Sequence[Fraction | int], *, has_else: bool = False) -> tuple[str, str] | None:
    """What is wrong with these chances as a set, and the fix."""
    total = sum(chances)
    if any(chance < 0 for chance in chances):
        return "a chance cannot be negative", ""
    if total == 1 or (has_else and total < 1):
        return None
    if total > 1 and all(chance.denominator == 1 for chance in chances):
        hint = "write `%` after each figure, or use `weighted` for plain weights"
    else:
        hint = f"{'add' if total < 1 else 'take away'} {percentage(abs(1 - Fraction(total)))}"
    return f"these chances add up to {percentage(total)}, not 100%", hint
