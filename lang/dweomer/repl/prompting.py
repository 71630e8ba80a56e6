"""Putting a script's prompt to the player, and working out what was meant by the reply."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from dweomer import Entity, Name, Prompt, Record, ScriptError
from dweomer.console.printing import complain
from dweomer.repl.display import show_wrapped
from dweomer.support.wording import closest_match, listing

_MOST_LISTED = 30
_YES_NO = {"y": True, "yes": True, "n": False, "no": False}
_FORMS = {"any Text": "any words", "any Int": "a whole number", "any Ratio": "a number, such as 1/3 or 25%"}


class Prompter:
    """`read` shows a cue and reads a line. `evaluate` gives the value of some code, or raises.

    `fields_of` gives the fields of a record type, and none for any other name.
    """

    def __init__(
        self, read: Callable[[str], str], evaluate: Callable[[str], Any], fields_of: Callable[[str], list[str]]
    ) -> None:
        self._fields_of = fields_of
        self._read = read
        self._evaluate = evaluate
        self.choices: Sequence[str] = ()
        """What Tab can complete at the prompt that is being asked."""

    def ask(self, prompt: Prompt) -> Any:
        """Asks until the reply is an option, if there are options. Any other reply is for the game to judge."""
        self.choices = prompt.labels
        show_wrapped(prompt.question)
        if _is_numbered(prompt):
            show_wrapped(_menu(prompt.labels))
        form = ", ".join(self._fields_of(_type_wanted(prompt))) or _form(prompt)
        while True:
            typed = self._read(f"({form}{'; Enter cancels' if prompt.may_cancel else ''}) ? ").strip()
            answer = self._meaning(typed, prompt)
            is_open_ended = prompt.takes_text or not isinstance(prompt.options, list)
            if answer is None and not prompt.may_cancel:
                complain("This cannot be cancelled.")
            elif answer is None or is_open_ended or answer in _options(prompt):
                return answer
            elif typed.startswith(":"):
                complain("Commands cannot be used at a question. Answer it, or press Ctrl-C to take the action back.")
            else:
                complain(f"That is not one of the answers{_suggestion(typed, prompt.labels)}")

    def _meaning(self, typed: str, prompt: Prompt) -> Any:
        options = _options(prompt)
        if not typed:
            return None
        if typed in prompt.keys:
            return prompt.keys[typed]
        if prompt.takes_text:
            return self._value(typed) if re.fullmatch(r'"[^"]*"', typed) else typed
        if _is_numbered(prompt) and re.fullmatch("[0-9]{1,3}", typed) and 1 <= int(typed) <= len(options):
            return options[int(typed) - 1]
        exact = [option for option in options if isinstance(option, str) and option == typed]
        labelled = [
            option for option, label in zip(options, prompt.labels, strict=True) if label.lower() == typed.lower()
        ]
        if exact or labelled:
            return [*exact, *labelled][0]
        if _is_yes_or_no(prompt) and typed.lower() in _YES_NO:
            return _YES_NO[typed.lower()]
        numbers = re.fullmatch(r"\(?([-\d\s]+,[-\d\s,]+)\)?", typed)
        value = self._value(f"[{numbers[1]}]" if numbers else typed)
        fields = self._fields_of(_type_wanted(prompt))
        if fields and isinstance(value, list) and len(value) == len(fields):  # an export needs the name of its type
            return Record._of(_type_wanted(prompt), fields, value)
        return value

    def _value(self, typed: str) -> Any:
        try:
            return self._evaluate(typed)
        except (ScriptError, LookupError):
            return typed


def _options(prompt: Prompt) -> list[Any]:
    return prompt.options if isinstance(prompt.options, list) else []


def _menu(labels: Sequence[str]) -> str:
    """On one line, unless a label's own number or comma would be taken for the menu's."""
    if any(re.search(r"^\d|,", label) for label in labels):
        return "\n".join(f"  {number}) {label}" for number, label in enumerate(labels, 1))
    return "  " + ", ".join(f"{number} {label}" for number, label in enumerate(labels, 1))


def _type_wanted(prompt: Prompt) -> str:
    """Empty if the prompt lists its answers."""
    return prompt.wants.removeprefix("any ").partition(",")[0] if prompt.options is None else ""


def _is_yes_or_no(prompt: Prompt) -> bool:
    return [each for each in _options(prompt) if isinstance(each, bool)] == [True, False]


def _is_numbered(prompt: Prompt) -> bool:
    """Whether the options are chosen by their place in a menu. Numbers and texts are typed as themselves."""
    options = _options(prompt)
    is_short = len(options) <= _MOST_LISTED or isinstance(options[0], Entity)  # two entities may have one label
    has_names = any(isinstance(option, Name) or not isinstance(option, int | str) for option in options)
    return has_names and is_short and not prompt.takes_text and not prompt.keys


def _form(prompt: Prompt) -> str:
    """What to type, in a few words."""
    options = _options(prompt)
    if _is_yes_or_no(prompt):
        return "y or n"
    if prompt.takes_text:
        return "any words"
    if prompt.keys:
        return f"a name, or one of {' '.join(prompt.keys)}"
    if _is_numbered(prompt):
        return "a number or name"
    if len(options) > _MOST_LISTED:
        return f"one of {len(options)} names, which Tab lists"
    if options:
        return listing(prompt.labels, "or", _MOST_LISTED).replace("`", "")
    allowed = re.sub(", (or `none` to cancel|and cannot be cancelled)$", "", prompt.wants)
    return _FORMS.get(allowed, allowed)


def _suggestion(typed: str, labels: Sequence[str]) -> str:
    by_spelling = {label.lower(): label for label in labels}
    words = typed.lower().replace("_", " ")
    containing = [label for spelling, label in by_spelling.items() if f" {words} " in f" {spelling} "]
    close = closest_match(words, by_spelling)
    meant = containing or ([by_spelling[close]] if close else [])
    return f": did you mean {listing(meant, 'or', 6)}?" if meant else "."
