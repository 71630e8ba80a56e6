"""Spelling suggestions."""

from collections.abc import Iterable


def did_you_mean(word: str, candidates: Iterable[str]) -> str:
    """A label that offers the closest candidate, or nothing when none is close."""
    from difflib import get_close_matches

    known = sorted(set(candidates) - {word})
    same_letters = [name for name in known if sorted(name.lower()) == sorted(word.lower())]
    close = same_letters or get_close_matches(word, known, n=1, cutoff=0.7)
    return f"did you mean `{close[0]}`?" if close else ""


def listing(names: Iterable[str], last: str = "and", most: int = 12) -> str:
    shown = [f"`{name}`" for name in names]
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1} more"]
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)
