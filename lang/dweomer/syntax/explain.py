"""Syntax errors in the author's terms."""

import re
import unicodedata
from collections.abc import Collection
from difflib import get_close_matches
from itertools import takewhile

from lark import Token

from dweomer.syntax.diagnostics import Diagnostic
from dweomer.syntax.dialects import explain_dialect
from dweomer.syntax.habits import FOREIGN_OPENERS, FORMS, HABITS, LOOKALIKES, STRAYS
from dweomer.syntax.keywords import DECLARATION_WORDS, RESERVED, SOFT, ends_operand
from dweomer.syntax.source import Source, Span

_LONGEST_STUDIED = 500
"""A longer line is not searched for habits, since the search can take quadratic time."""
_BLOCK_WORDS = ("type", "kind", "timer", "choose")
"""Their lines are sound without a colon, so only the indented line below shows that one is missing."""
_MEMBER_WORDS = ("on", "before", "after", "first", "last", "timer", "set")
_WANTED = {
    "COLON": "`:`",
    "EQUAL": "`=`",
    "RPAR": "`)`",
    "RSQB": "`]`",
    "RBRACE": "`}`",
    "LPAR": "`(`",
    "COMMA": "`,`",
    "VBAR": "`|`",
    "DOT": "`.`",
    "IN": "`in`",
    "ELSE": "`else`",
    "ON": "`on`",
    "BY": "`by`",
    "FOR": "`for`",
    "ODDS": "`odds`",
    "MEAN": "`mean`",
    "MEDIAN": "`median`",
    "DEVIATION": "`deviation`",
    "PERCENTILE": "`percentile`",
    "AT": "`at`",
    "EVERY": "`every turn`",
    "DEF": "`def`",
    "NAME": "a name",
    "TEXT": "text in quotes",
    "DOCSTRING": "a docstring",
    "NEWLINE": "the end of the line",
}


def token_span(source: Source, token: Token) -> Span:
    return Span(source, token.start_pos or 0, token.end_pos or 0)


def explain_stray(source: Source, token: Token) -> Diagnostic:
    """A token that no rule takes."""
    span = token_span(source, token)
    character = token.value
    if dialect := explain_dialect(span):
        return dialect
    if character == '"' and (curly := re.compile(".*?([\u201c\u201d])").match(source.text, span.end)):
        span, character = Span(source, *curly.span(1)), curly[1]  # it was meant to close the text
    if character in STRAYS:
        message, hint = STRAYS[character]
        return Diagnostic("syntax", message, span, hint=hint)
    plain = LOOKALIKES.get(character) or unicodedata.normalize("NFKC", character)
    if character.isspace():
        hint = "type an ordinary space instead"
    elif plain != character and plain.isascii():
        hint = f"type `{plain}` instead"
    else:
        hint = "remove it, or put it inside quotes"
    name = f"the {unicodedata.name(character, 'control character').lower()} (U+{ord(character):04X})"
    shown = f"`{character}`" if "!" <= character <= "~" else name
    return Diagnostic("character", f"{shown} cannot be used in code", span, hint=hint)


def explain_indented(source: Source, above: list[Token], first: Token) -> Diagnostic:
    """A line that is indented below one that opens no block."""
    word = _opening_word(above)
    if word in _BLOCK_WORDS and above[-1].value != ":":
        end = above[-1].end_pos or 0
        return Diagnostic("syntax", f"this `{word}` line must end with `:`", Span(source, end, end), hint="add the `:`")
    message = "this line is indented, but no block opens above it"
    hint = "line it up with the line above"
    return Diagnostic("indentation", message, token_span(source, first), hint=hint)


def explain_empty_block(source: Source, line: list[Token]) -> Diagnostic:
    hint = "remove the `:` if it has no members" if _opening_word(line) in ("type", "kind") else "`pass` does nothing"
    message = "this line needs an indented block below it"
    return Diagnostic("syntax", message, token_span(source, line[-1]), hint=f"indent what belongs to it; {hint}")


def explain_unexpected(source: Source, line: list[Token], found: Token, wanted: Collection[str]) -> Diagnostic:
    """`found` cannot come next in this line. `wanted` names the tokens that could."""
    span = token_span(source, found)
    index = next((i for i, token in enumerate(line) if token is found), len(line))
    first = line[0]
    before = line[index - 1]
    word = _opening_word(line)
    form = f"it is written like `{FORMS[word]}`" if word in FORMS else ""

    def error(message: str, hint: str = "", at: Span = span) -> Diagnostic:
        return Diagnostic("syntax", message, at, hint=hint)

    if index == 0:
        return error(*_misplaced_opening(found, wanted))
    if habit := explain_dialect(span) or _habit(token_span(source, first).to(token_span(source, line[-1])), span):
        return habit
    if word in ("|", "enum") and (words := _words_around(line, index)):
        at = token_span(source, words[0]).to(token_span(source, words[-1]))
        as_text = f', or `"{at.text}"` for text' if word == "|" else ", or put a comma between two members"
        return error("a name cannot have spaces", f"write `{'_'.join(words).lower()}`{as_text}", at)
    if first.value in ("patch", "extend") and index == 1:
        if found.type != "NAME":
            return error(f"`{first}` does not apply to `{found}`", "declare a new one, under another name")
        return error(f"`{first}` must say what it changes", f"write `{first} kind {found}` or `{first} type {found}`")
    if first.type == "NAME" and index == 1 and (ends_operand(found) or found.value in SOFT):
        return error(*_unknown_opening(first.value, form), token_span(source, first))
    if found.value in RESERVED and "NAME" in wanted and "INTEGER" not in wanted:
        return error(f"`{found}` is a reserved word, so it cannot be a name", "choose another name")
    if found.value in ("if", "while", "for") and before.value == ":":
        return error(f"`{found}` cannot share a line with the block that it is in", "start a new, indented line")
    if found.value == "=" and index == 1 and first.type == "NAME" and "COLON" in wanted:
        return error("a field is set with `:`", f"write `{first}: ...`, or `var {first} = ...` to declare a new one")
    if found.type == "NEWLINE" and "COLON" in wanted and first.type != "NAME" and word not in ("let", "table"):
        return error(f"this `{word}` line must end with `:`", "add the `:`")
    shown = "the end of the line" if found.type == "NEWLINE" else f"`{found.value[:30]}`"
    message = f"expected {_alternatives(wanted)} after `{before.value[:30]}`, but found {shown}"
    if "INTEGER" in wanted:
        return error(message, "a line goes on only while a bracket is open" if found.type == "NEWLINE" else "")
    if "PLUS" in wanted and word not in ("say", "refuse", "for"):
        return error(message, "is an operator or a comma missing?" if ends_operand(found) else "")
    return error(message, form)


def _words_around(line: list[Token], index: int) -> list[Token]:
    """The names that stand side by side here, as in `Light Hammer`. Empty unless there are several."""
    words = list(takewhile(lambda token: token.type == "NAME", line[index - 1 :]))
    return words if len(words) > 1 and line[index - 2].value in ("|", ":", ",") else []


def _opening_word(line: list[Token]) -> str:
    prefixed = len(line) > 1 and line[0].type in ("ACTION", "EXTEND", "PATCH", "FIRST", "LAST")
    return _opening_word(line[1:]) if prefixed else str(line[0].value)


def _habit(line: Span, found: Span) -> Diagnostic | None:
    text = line.text.replace("@", " ")
    stop = found.start - line.start
    marked = f"{text[:stop]}@{text[stop:]}"
    for habit in HABITS if len(text) <= _LONGEST_STUDIED else ():
        if match := re.search(habit.pattern, marked):
            at = found
            if match.lastindex:
                at = Span(line.source, *(line.start + end - (end > stop) for end in match.span(1)))
            return Diagnostic("syntax", habit.message.format(at.text), at, hint=habit.hint.format(at.text))
    return None


def _misplaced_opening(found: Token, wanted: Collection[str]) -> tuple[str, str]:
    word = found.value
    in_type = "TIMER" in wanted
    in_body = "LET" in wanted
    if word in ("elif", "else"):
        return f"this `{word}` has no `if`", "line it up with its `if`"
    if word == "every" and "EVERY" in wanted:
        return (
            "a timer's rule runs every turn, or at a number",
            "write `every turn:`, or `at 0:` and start it again there",
        )
    if word in ("every", "at") and (in_type or found.type != "NAME"):
        return f"`{word}` belongs inside a timer", "indent it below a member such as `timer left = 10:`"
    if word in _MEMBER_WORDS and found.type != "NAME":
        return f"`{word}` belongs directly inside a type or kind", "line it up with the other members"
    if word in ("var", "const", "stat") and in_body:
        return f"`{word}` cannot be declared inside a block", "use `let` for a local value"
    if word in ("var", "const", "stat") and "NAME" in wanted:
        return f"`{word}` is not needed here", "remove it"
    if word in DECLARATION_WORDS and found.type != "NAME":
        return f"`{word}` belongs at the top level of a file", "move it to the left margin"
    if in_type:
        hints = {
            "let": "declare a field with `var` or `const`",
            "if": "for a bonus that lasts while this holds, write `while`; or else put it in a handler or a `def`",
            "pass": "with no members, it needs no `:` and no block",
        }
        usual = "put it in a handler (`on some_event:`) or a `def`"
        return "a type or kind holds members, not statements", hints.get(word, usual)
    if "INTEGER" in wanted and not in_body:
        return "each line here starts with a value or chance, and `:`", "indent what it does below that"
    return f"expected {'a statement' if in_body else _alternatives(wanted)}, but found `{word[:30]}`", ""


def _unknown_opening(word: str, form: str) -> tuple[str, str]:
    if word in SOFT:
        return f"`{word}` cannot be used this way", form
    close = get_close_matches(word, sorted(RESERVED | SOFT), 1, cutoff=0.7)
    meant = FOREIGN_OPENERS.get(word) or next(iter(close), None)
    return f"`{word}` does not start a statement", f"did you mean `{meant}`?" if meant else "is a `(` or `=` missing?"


def _alternatives(wanted: Collection[str]) -> str:
    if "INTEGER" in wanted:
        return "a value"
    after_value = "PLUS" in wanted
    noise = ("LPAR", "DOT", "IN", "FOR", "EQUAL", "AT") if after_value else ()
    phrases = [phrase for name, phrase in _WANTED.items() if name in wanted and name not in noise] or ["an operator"]
    return phrases[0] if len(phrases) == 1 else f"{', '.join(phrases[:-1])} or {phrases[-1]}"
