"""Syntax errors in the author's terms. Habits from other languages get a message of their own."""

import unicodedata
from collections.abc import Collection
from difflib import get_close_matches

from lark import Token

from dweomer.syntax.diagnostics import Diagnostic
from dweomer.syntax.keywords import DECLARATION_WORDS, RESERVED, SOFT, ends_operand
from dweomer.syntax.source import Source, Span

_LOOKALIKES = {
    **dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb\u2018\u2019\uff02", '`"`'),
    **dict.fromkeys("\u2212\u2013\u2014\u2010\u2011", "`-`"),
    "\u00d7": "`*`",
    "\u00f7": "`/`",
    "\u2264": "`<=`",
    "\u2265": "`>=`",
    "\u2260": "`!=`",
    "\u2026": "`..`",
    "\u2192": "`->`",
}
_HABITS = {
    "%": ("`%` only makes a percentage, such as `25%`", "for a remainder, write `a mod b`"),
    "'": ("text goes in double quotes", 'write "like this"'),
    '"': ("this text is never closed", 'end it with `"` on the same line'),
    '"""': ("this docstring is never closed", 'end it with `"""`'),
    "!": ("`!` is not an operator", "write `not`"),
    "&": ("`&` is not an operator", "write `and`"),
    ";": ("statements do not end with `;`", "put each statement on its own line"),
    "\\": ("`\\` does not continue a line", "a line goes on while a bracket is open"),
}
_PAIRS = {
    ("else", "if"): "write `elif`",
    ("|", "|"): "write `or`",
    ("+", "+"): "write `+= 1`",
    ("*", "*"): "there is no power operator; multiply, or use a loop",
    ("/", "="): "write `x = x / y`, or `//=` to divide and round down",
    ("=", ">"): "write `>=`",
    ("=", "<"): "write `<=`",
    ("==", "="): "write `==`",
}
_FOREIGN_WORDS = {
    **dict.fromkeys(["function", "func", "fn"], "def"),
    **dict.fromkeys(["import", "from", "require"], "use"),
    **dict.fromkeys(["elseif", "elsif"], "elif"),
    "class": "type",
    "print": "say",
    "assert": "expect",
    "raise": "fail",
    "switch": "match",
    "local": "let",
}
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
    if token.type == "DECIMAL":
        whole, digits = token.value.split(".")
        percent = f"{whole}{digits[:2].ljust(2, '0')}".lstrip("0") or "0"
        percent += f".{digits[2:]}" if digits[2:] else ""
        hint = f"write it as a fraction, such as `3/2`, or as `{percent}%`"
        return Diagnostic("syntax", "numbers are exact, so there are no decimals", span, hint=hint)
    if token.value in _HABITS:
        message, hint = _HABITS[token.value]
        return Diagnostic("syntax", message, span, hint=hint)
    character = token.value
    plain = unicodedata.normalize("NFKC", character)
    if character in _LOOKALIKES:
        hint = f"type {_LOOKALIKES[character]} instead"
    elif character.isspace():
        hint = "type an ordinary space instead"
    elif plain != character and plain.isascii():
        hint = f"type `{plain}` instead"
    else:
        hint = "remove it, or put it inside quotes"
    name = unicodedata.name(character, "control character").lower()
    return Diagnostic("character", f"a {name} (U+{ord(character):04X}) cannot be used in code", span, hint=hint)


def explain_unexpected(source: Source, line: list[Token], found: Token, wanted: Collection[str]) -> Diagnostic:
    """`found` cannot come next in this line. `wanted` names the tokens that could."""
    span = token_span(source, found)
    index = next((i for i, token in enumerate(line) if token is found), len(line))
    first, before = line[0], line[index - 1] if index else None

    def error(message: str, hint: str = "", at: Span = span) -> Diagnostic:
        return Diagnostic("syntax", message, at, hint=hint)

    if found.type == "INDENT":
        hint = "line it up with the line above, or end that line with `:` if it opens a block"
        return Diagnostic("indentation", "this line is indented, but no block opens above it", span, hint=hint)
    if set(wanted) == {"INDENT"}:
        return error("this line needs an indented block below it", "indent what belongs to it, or write `pass`")
    if before is None:
        return error(*_misplaced_opening(found, wanted))
    if (before.value, found.value) in _PAIRS:
        at = token_span(source, before).to(span)
        return error(f"`{at.text}` is not Dweomer", _PAIRS[before.value, found.value], at)
    if before.type == "PERCENT" and ends_operand(found):
        return error(*_HABITS["%"])
    if first.type == "NAME" and index == 1 and (ends_operand(found) or found.value in SOFT):
        return error(*_unknown_opening(first.value), token_span(source, first))
    if first.value in ("patch", "extend") and index == 1:
        return error(f"`{first}` must say what it changes", f"write `{first} kind {found}` or `{first} type {found}`")
    if found.value in RESERVED and "NAME" in wanted and "INTEGER" not in wanted:
        return error(f"`{found}` is a reserved word, so it cannot be a name", "choose another name")
    if found.value == "=" and first.value in ("if", "elif", "while", "expect"):
        return error("`=` assigns, and cannot be used in a condition", "to compare, write `==`")
    if found.value == "=" and index == 1 and "COLON" in wanted:
        return error("a field is set with `:`", f"write `{first}: ...`, or `var {first} = ...` to declare a new one")
    if found.type == "NEWLINE" and "COLON" in wanted and first.type != "NAME":
        return error(f"this `{first}` line must end with `:`", "add the `:`")
    shown = "the end of the line" if found.type == "NEWLINE" else f"`{found.value[:30]}`"
    hint = "is an operator or a comma missing?" if ends_operand(before) and ends_operand(found) else ""
    return error(f"expected {_alternatives(wanted)} after `{before.value[:30]}`, but found {shown}", hint)


def _misplaced_opening(found: Token, wanted: Collection[str]) -> tuple[str, str]:
    word, in_type = found.value, "TIMER" in wanted
    if word in ("elif", "else"):
        return f"this `{word}` has no `if`", "line it up with its `if`"
    if word == "//":
        return "`//` divides; it does not start a comment", "start a comment with `#`"
    if word in _MEMBER_WORDS and found.type != "NAME":
        return f"`{word}` belongs directly inside a type or kind", "line it up with the other members"
    if word in ("var", "const") and "LET" in wanted:
        return f"`{word}` cannot be declared inside a block", "use `let` for a local value"
    if word in DECLARATION_WORDS and found.type != "NAME":
        return f"`{word}` belongs at the top level of a file", "move it to the left margin"
    if in_type:
        return "a type or kind holds members, not statements", "put it in a handler (`on some_event:`) or a `def`"
    return f"expected {'a statement' if 'LET' in wanted else _alternatives(wanted)}, but found `{word[:30]}`", ""


def _unknown_opening(word: str) -> tuple[str, str]:
    if word in SOFT:
        return f"`{word}` cannot be used this way", "check the form of this line against the language reference"
    close = [_FOREIGN_WORDS[word]] if word in _FOREIGN_WORDS else get_close_matches(word, sorted(RESERVED | SOFT), 1)
    return (
        f"`{word}` does not start a statement",
        f"did you mean `{close[0]}`?" if close else "is a `(` or `=` missing?",
    )


def _alternatives(wanted: Collection[str]) -> str:
    if "INTEGER" in wanted:
        return "a value"
    after_value = "PLUS" in wanted
    noise = ("LPAR", "DOT", "IN", "FOR", "EQUAL") if after_value else ()
    phrases = [phrase for name, phrase in _WANTED.items() if name in wanted and name not in noise] or ["an operator"]
    return phrases[0] if len(phrases) == 1 else f"{', '.join(phrases[:-1])} or {phrases[-1]}"
