"""What people write out of habit from other languages, or paste from a document, and what to write instead."""

import re
from typing import NamedTuple

LOOKALIKES = {
    **dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb\u2018\u2019\uff02", '"'),
    **dict.fromkeys("\u2212\u2013\u2014\u2010\u2011", "-"),
    "\u00d7": "*",
    "\u00f7": "/",
    "\u2264": "<=",
    "\u2265": ">=",
    "\u2260": "!=",
    "\u2026": "..",
    "\u2192": "->",
}

_REMAINDER = "`%` only makes a percentage, such as `25%`", "for a remainder, write `a mod b`"
_POWER = "there is no power operator", "write `power(a, b)`"
_QUOTES = "text goes in double quotes", 'write "like this"'

STRAYS = {
    "%": _REMAINDER,
    "^": _POWER,
    "'": _QUOTES,
    "`": _QUOTES,
    '"': ("this text is never closed", 'end it with `"` on the same line'),
    '"""': ("this docstring is never closed", 'end it with `"""`'),
    "!": ("`!` is not an operator", "write `not`"),
    "~": ("`~` is not an operator", "write `not`, or `!=` to compare"),
    **{sign: (f"`{sign}` is not an operator", "write `and`") for sign in ("&", "&&")},
    ";": ("`;` does not end or separate statements", "put each statement on its own line"),
    "\\": ("`\\` does not continue a line", "a line goes on while a bracket is open"),
}
"""By character: the message and the hint."""

FOREIGN_COMMENT = re.compile(r"--|//|/\*")

FOREIGN_OPENERS = {
    **dict.fromkeys(["function", "func", "fn"], "def"),
    **dict.fromkeys(["import", "from", "require", "include"], "use"),
    **dict.fromkeys(["elseif", "elsif"], "elif"),
    **dict.fromkeys(["local", "int", "bool", "float", "string", "val", "auto"], "let"),
    **dict.fromkeys(["raise", "throw"], "fail"),
    **dict.fromkeys(["print", "echo", "puts"], "say"),
    "class": "type",
    "struct": "record",
    "assert": "expect",
    "switch": "match",
    "foreach": "for",
}

FORMS = {
    "after": "after holder.strike(victim):",
    "before": "before holder.damage(amount):",
    "const": "const name = value",
    "def": "def name(x: Int) -> Int:",
    "enum": "enum Size: small, large",
    "event": "event name(x: Int) on Type",
    "expect": "expect condition with odds 50%",
    "for": "for x in 1..10:",
    "given": "given condition",
    "kind": "kind name is Type:",
    "let": "let name = value",
    "observe": "observe name = value",
    "on": "on event_name(argument):",
    "record": "record Name:` above lines such as `x: Int",
    "refuse": 'refuse "You cannot."',
    "say": 'say "hp is {hp}"',
    "set": "set name(value):",
    "stat": "stat name = value",
    "table": "table name: Outcome by Column` or `table name: Value for Key",
    "test": 'test "what it shows":',
    "timer": "timer name = 10 while condition:",
    "type": "type Name is Parent:",
    "use": "use library_name",
    "var": "var name = value",
    "vary": "vary name in [1, 2, 3]` or `vary const name in [1, 2, 3]",
}
"""A sound line for each keyword, to show when nothing more exact can be said."""


class Habit(NamedTuple):
    pattern: str
    """Of the line's text, where `@` is the place at which parsing stopped. A group is what to underline."""
    message: str
    hint: str


def _operator(pattern: str, hint: str) -> Habit:
    return Habit(f"({pattern})", "`{}` is not an operator", hint)


HABITS = [
    Habit(r"^(else\s+@if)\b", "`else if` is one word here", "write `elif`"),
    Habit(r"^else\s+@[^:]+:", "`else` takes no condition", "write `elif`"),
    Habit(r"@(then|do)\b", "a block opens with `:`, not `{}`", "write `:` and indent the block; it needs no `end`"),
    Habit(r"^(?:if|elif|else|while|for|def)\b.*@\{", "a block opens with `:`, not `{{`", "write `:`, and indent"),
    Habit(r"^(case|when)\s+@", "an arm of a `match` is just its value", "remove `{}`; the last arm may be `else:`"),
    Habit(r"^(try|except|catch|finally)\s*@", "an error cannot be caught", "test first; a failed action is undone"),
    Habit(r"^(global|nonlocal)\s+@", "`{}` is not needed", "any function can assign a top-level `var`"),
    Habit(r"^(del)\s+@", "there is no `del`", "write `xs -= [x]` for a list, or `destroy(x)` for an entity"),
    Habit(r"\b(lambda)\s*@", "functions are not values", "use a `def`, or `[f(x) for x in xs]`"),
    Habit(r"\b(new)\s+@\w", "there is no `new`", "calling a kind makes an entity: `some_kind()`"),
    Habit(r'\b(f)@"', "every text can have holes", "remove the `f`"),
    Habit(r'^say\s+@(""")', "three quotes make a docstring, not text", 'write "like this", with `\\n` for a new line'),
    Habit(r"^for\s+\w+\s*@,", "a loop has one variable", "over a map it takes each key: read the value as `map[key]`"),
    Habit(r"^for\b.*\s(if)\s.*@:$", "a `for` line takes no `if`", "put the `if` on a line of its own, inside the loop"),
    Habit(r"\.\w+\)?\s+@(at_?(?:least|most)|at|m(?:in|ax))\b", "`{}` is not a bound", "write `at least` or `at most`"),
    Habit(r"\bat (?:least|most)\b.*\bat @(?:least|most)\b", "a modifier has one bound", "give each a line of its own"),
    Habit(r"^(on)\s+holder\s*@\.", "`on` is for an entity's own events", "write `before` or `after` instead"),
    Habit(r"^(on)\s+any\s+@", "`on` is for an entity's own events", "write `after any other.event_name:`"),
    Habit(r"\b(?:before|after)\s+(any)\s+\w+\s*@[:(]", "`any` names the receiver", "write `any other.event_name`"),
    Habit(r"^(?:type|kind)\s+\w+\s*@(\(|extends\b|<)", "parents follow `is`", "write `kind name is Type:`"),
    Habit(r"^(\w+)\s*@:\s*[A-Z].*=", "a new local starts with `let`", "write `let {}: ...`"),
    Habit(r"^(?:if|elif|while|expect)\b.*[^=!<>]@=(?![=<>])", "`=` assigns, and cannot compare", "write `==`"),
    Habit(r"\[[^\[\]]*@:", "a slice is written with a range", "write `xs[1..3]`, which includes both ends"),
    Habit(r"@\?.*:", "there is no `? :` operator", "write `a if condition else b`"),
    Habit(r"@\|\s*None\b", "an optional type ends in `?`", "write `Int?`, for example"),
    Habit(r"^[^|].*[\w)\]\"]\s*@(\|\|?)", "`{}` is not an operator", "write `or`; in a `match`, list values with `,`"),
    Habit(r"\d(%)\s*@[\w(]", *_REMAINDER),
    Habit(r"(\*@\*)", *_POWER),
    Habit(
        r"(\b\d+(?:\.\d+)?\s*@[dD]\s*\d*|\)@d\d+)\b",
        "these dice are not well formed",
        "write `2d6`, or `dice(count, sides)`",
    ),
    Habit(r"\b(\d+@[^\W\d]\w*)", "`{}` is neither a number nor a name", "write plain digits, such as `10_000`"),
    Habit(r"(\.\.@\.)", "a range has two dots", "write `1..10`, which includes both ends"),
    Habit(r"[^\w.)\]]@(\.\d+)", "a decimal starts with a digit", "write `0{}`"),
    Habit(r"\w\s*(//)\s*\w+\s+@\w", "`//` divides; it does not start a comment", "start a comment with `#`"),
    _operator(r"\+\+@(?=$|[,)\]])", "write `+= 1`"),
    _operator(r"--@$", "write `-= 1`"),
    _operator(r"/@=", "multiply, as in `*= 1/2`, or write `//=` to divide and round down"),
    _operator(r"=@>|@=>", "write `>=` to compare, or `:` after the value in a `match`"),
    _operator(r"=@<|@=<", "write `<=`"),
    _operator(r"==@=", "write `==`"),
    _operator(r"!=@=|<@>", "write `!=`"),
    _operator(r":@=|@:=", "write `let name = value`"),
]
