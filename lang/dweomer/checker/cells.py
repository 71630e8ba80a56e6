"""A spreadsheet's cell, read by the type that is wanted of it. A cell is only ever a value, never code."""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

from attrs import evolve, fields

from dweomer.checker.scope import Scope, Typed, unknown
from dweomer.checker.symbols import Shape
from dweomer.ir import core
from dweomer.ir.program import Kind
from dweomer.ir.types import (
    BOOL,
    INT,
    NONE,
    RANGE,
    RATIO,
    TEXT,
    UNKNOWN,
    DiceOf,
    EntityType,
    EnumType,
    KindOf,
    ListOf,
    Optional,
    Type,
    required,
)
from dweomer.support.dice_notation import is_notation
from dweomer.support.wording import did_you_mean, listing
from dweomer.syntax import ast
from dweomer.syntax.builder import MAX_INT
from dweomer.syntax.diagnostics import Remark
from dweomer.syntax.parser import parse
from dweomer.syntax.sheets import as_name, loosely, place_of
from dweomer.syntax.source import Source, Span

_MOST_SUGGESTIONS = 50
"""A suggestion looks at every name, which is too slow for each cell of a long column that is all wrong."""
_TRUTHS = {"true": True, "yes": True, "y": True, "1": True, "false": False, "no": False, "n": False, "0": False}
_FORMULA_ERROR = re.compile(r"#(N/A|NAME\?|(DIV/0|NULL|NUM|REF|VALUE|ERROR|SPILL|CALC)!)|Err:[0-9]{3}")
_TYPOGRAPHY = str.maketrans("\u2212\u2013\u00d7\u00a0\u202f", "--*  ")
"""A minus sign, a dash, a times sign and no-break spaces."""
_NUMBER = re.compile(r"(?P<sign>[-+]?)(?P<digits>[0-9.,][0-9., ]*?)(?P<exponent>[eE][-+]?[0-9]{1,2})?(?P<percent> ?%)?")
_FRACTION = re.compile(r"[-+]?[0-9]+/0*[1-9][0-9]*")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?P<mark>[,. ])[0-9]{3}((?P=mark)[0-9]{3})*((?!(?P=mark))[.,][0-9]+)?")
_ONE_GROUP = re.compile(r"[1-9][0-9]{0,2}[,.][0-9]{3}")
_DICE_FUNCTIONS = ("highest", "lowest")
_DICE_CHARACTERS = re.compile(r"[-+*/(),.0-9a-z!% ]+")
_LONGEST_FIGURE = 200


class _Unreadable(Exception):
    def __init__(self, complaint: str, hint: str = "", label: str = "") -> None:
        self.complaint = complaint
        self.hint = hint
        self.label = label


def infer_cell(scope: Scope, cell: ast.Cell, expected: Type | None) -> Typed:
    if expected in (None, UNKNOWN):  # the declaration that should give the type has an error of its own
        return unknown(cell.span)
    assert expected
    try:
        if _FORMULA_ERROR.fullmatch(cell.text):
            raise _Unreadable("is the error of a formula", "mend the formula, and export the sheet again")
        return _read(scope, cell, expected)
    except _Unreadable as problem:
        shown = cell.text if len(cell.text) <= 40 else f"{cell.text[:40]}..."
        message = f"{place_of(cell)}: `{' '.join(shown.split())}` {problem.complaint}"
        scope.report("bad-cell", message, cell.span, label=problem.label, hint=problem.hint)
        return unknown(cell.span)


def report_repeated_cells(scope: Scope, pairs: Sequence[ast.Pair], keys: Sequence[core.Expr]) -> None:
    """Two cells that are spelled differently may be one key, so this compares them after they are read."""
    seen: dict[object, ast.Cell] = {}
    for pair, key in zip(pairs, keys, strict=True):
        if isinstance(pair.key, ast.Cell) and isinstance(key, core.Literal) and key.type is not UNKNOWN:
            first = seen.setdefault(key.value, pair.key)
            if first is not pair.key:
                message = f"{place_of(pair.key)}: this key is given twice"
                scope.report("duplicate", message, pair.key.span, see=Remark(first.span, "first here"))


def _read(scope: Scope, cell: ast.Cell, expected: Type) -> Typed:
    span = cell.span
    wanted = required(expected)
    if wanted is TEXT:
        return Typed(core.Literal(span, cell.text), TEXT)
    if isinstance(expected, Optional) and cell.text.lower() == "none":
        return Typed(core.Literal(span, None), NONE)
    if wanted is BOOL:
        if cell.text.lower() not in _TRUTHS:
            raise _Unreadable("is neither true nor false", "write `TRUE` or `FALSE`, or `yes` or `no`")
        return Typed(core.Literal(span, _TRUTHS[cell.text.lower()]), BOOL)
    if wanted in (INT, RATIO):
        return Typed(core.Literal(span, _number(cell, wanted)), wanted)
    if wanted in (RANGE, DiceOf(INT)):
        return _dice(scope, cell, wanted)
    match wanted:
        case EnumType():
            return Typed(core.Literal(span, wanted.members[_member(scope, cell, wanted)]), wanted)
        case KindOf(EntityType()):
            return Typed(core.Literal(span, _kind(scope, cell, wanted)), wanted)
        case DiceOf(face):
            return _read(scope, cell, face)
        case ListOf(item) if not isinstance(item, ListOf):
            items = (scope.coerce(_read(scope, each, item), item, "an item") for each in _items(cell, item))
            return Typed(core.Builtin(span, "make_list", tuple(items)), wanted)
    raise _Unreadable(f"would have to be {wanted}, which a cell cannot hold", "set this field in the script")


def _number(cell: ast.Cell, wanted: Type) -> int | Fraction:
    text = cell.text.translate(_TYPOGRAPHY)
    if len(text) > _LONGEST_FIGURE:
        raise _Unreadable("is too long for a number")
    if _FRACTION.fullmatch(text):
        value = Fraction(text)
    elif found := _NUMBER.fullmatch(text):
        may_group = wanted is INT or cell.has_decimal_commas
        value = Fraction(found["sign"] + _plain_digits(found["digits"], may_group) + (found["exponent"] or ""))
        if found["percent"]:
            value /= 100
        elif cell.is_under_percent_sign and wanted is RATIO and value:
            complaint = "is ambiguous, since its column's heading has a `%` and it has none"
            raise _Unreadable(
                complaint, f"write `{text}%` for that many in a hundred, or take the `%` out of the heading"
            )
    else:
        examples = "`12` or `-3`" if wanted is INT else "`0.25`, `25%` or `1/4`"
        raise _Unreadable(
            "is not a number", f"write the figure alone, such as {examples}; an empty cell is the default"
        )
    if wanted is INT and (value.denominator != 1 or text.endswith("%")):
        raise _Unreadable("is not a whole number", "round it, or declare the field as a Ratio")
    if max(abs(value.numerator), value.denominator) > MAX_INT:
        raise _Unreadable("has too many digits", f"round it; the largest number is {MAX_INT}")
    return int(value) if value.denominator == 1 else value


def _plain_digits(digits: str, points_may_group: bool) -> str:
    """With no marks between thousands, and a point before any decimals."""
    if _ONE_GROUP.fullmatch(digits) and ("," in digits or points_may_group):
        mark = "comma" if "," in digits else "point"
        whole, part = re.split("[,.]", digits)
        decimal = f"{whole}.{part}".rstrip("0").rstrip(".")
        decimal += "0" if _ONE_GROUP.fullmatch(decimal) else ""
        complaint = f"is ambiguous, since a {mark} can separate thousands or start the decimals"
        raise _Unreadable(complaint, f"write `{whole}{part}` or `{decimal}`")
    if not _ONE_GROUP.fullmatch(digits) and (grouped := _GROUPED.fullmatch(digits)):
        digits = digits.replace(grouped["mark"], "")
    if not re.fullmatch(r"[0-9]*[.,]?[0-9]+", digits):
        raise _Unreadable("is not a number", "write it with no marks between thousands, as in `1234.5`")
    return digits.replace(",", ".")


def _dice(scope: Scope, cell: ast.Cell, wanted: Type) -> Typed:
    text = cell.text.translate(_TYPOGRAPHY).lower()
    if wanted is not RANGE and _NUMBER.fullmatch(text) and ".." not in text:
        return Typed(core.Literal(cell.span, _number(cell, INT)), INT)
    if ends := re.fullmatch(r"([0-9]+) *- *([0-9]+)", text):
        raise _Unreadable("could be a range or a subtraction", f"write `{ends[1]}..{ends[2]}` for a range")
    written = _parse_dice(text) if len(text) <= _LONGEST_FIGURE else None
    if written is None and wanted is RANGE:
        raise _Unreadable("is not a range", "write one such as `1..6`")
    if written is None:
        raise _Unreadable("is not dice", "write the dice alone, such as `1d8`, `2d6+1` or `1..6`")
    for name in _DICE_FUNCTIONS:
        if name in text and scope.symbols.visible(name, scope.file):
            raise _Unreadable(f"would be a call, since a script declares its own `{name}`", "rename that")
    return scope.infer(_moved_to(written, cell.span), wanted)


@lru_cache(maxsize=1024)
def _parse_dice(text: str) -> ast.Expr | None:
    """By the language's own parser. None for anything but arithmetic, `highest` and `lowest` on dice and figures."""
    if not _DICE_CHARACTERS.fullmatch(text) or not ("d" in text or ".." in text):
        return None
    parsed = parse(Source("", text))
    match parsed.module.statements:
        case [ast.Evaluate(value=value)] if not parsed.problems:
            return value if _is_only_dice(value) else None
    return None


def _is_only_dice(node: ast.Expr) -> bool:
    match node:
        case ast.Call(callee=ast.Name(text=name)) if name in _DICE_FUNCTIONS:
            return all(_is_only_dice(each.value) for each in node.arguments)
        case ast.Binary():
            return node.operator not in ("and", "or", "mod") and _is_only_dice(node.left) and _is_only_dice(node.right)
        case ast.Unary():
            return node.operator != "not" and _is_only_dice(node.operand)
        case ast.Name():
            return is_notation(node.text)
    return isinstance(node, ast.Dice | ast.Literal)


def _moved_to(node: ast.Expr, span: Span) -> ast.Expr:
    """So that any error in it points at the cell."""
    if isinstance(node, ast.Name):  # `d20` is dice here, even if a script declares that name
        return ast.Dice(span, node.text)
    if isinstance(node, ast.Call):
        arguments = tuple(ast.Argument(span, None, _moved_to(each.value, span)) for each in node.arguments)
        return ast.Call(span, evolve(node.callee, span=span), arguments)
    parts = {each.name: getattr(node, each.name) for each in fields(type(node))}
    moved = {name: _moved_to(part, span) for name, part in parts.items() if isinstance(part, ast.Expr)}
    return evolve(node, span=span, **moved)


def _member(scope: Scope, cell: ast.Cell, enum: EnumType) -> str:
    for name in (cell.text, as_name(cell.text)):
        if name in enum.members:
            return name
    found = [name for name in enum.members if loosely(name) == loosely(cell.text)]
    if len(found) == 1:
        return found[0]
    label = did_you_mean(as_name(cell.text), enum.members) if _may_suggest(scope) else ""
    raise _Unreadable(f"is not a member of {enum}", f"it has {listing(enum.members)}", label)


def _kind(scope: Scope, cell: ast.Cell, wanted: KindOf) -> Kind:
    assert isinstance(wanted.of, EntityType)
    category = wanted.of.category
    for name in (cell.text, as_name(cell.text)):
        found = scope.symbols.lookup(ast.Name(cell.span, name), scope.file, scope.findings.problems)
        if isinstance(found, Shape) and isinstance(found.category, Kind) and category in found.category.ancestors:
            return found.category
    known = (each.name for each in category.descendants if isinstance(each, Kind))
    label = did_you_mean(as_name(cell.text), known) if _may_suggest(scope) else ""
    raise _Unreadable(f"is not a kind of {category}", label=label)


def _may_suggest(scope: Scope) -> bool:
    return len(scope.symbols.problems) + len(scope.findings.problems) < _MOST_SUGGESTIONS


def _items(cell: ast.Cell, item: Type) -> list[ast.Cell]:
    """A list's items are separated by semicolons or line breaks, or else by commas."""
    text = cell.text[1:-1] if cell.text.startswith("[") and cell.text.endswith("]") else cell.text
    parts = re.split("[;\n]", text)
    if len(parts) == 1:
        decimals = r"[0-9]" if required(item) is RATIO else r"[0-9]{3}\b"
        if required(item) in (INT, RATIO) and (found := re.search(f"[0-9][, ]{decimals}", text)):
            mark = "comma" if "," in found[0] else "space"
            complaint = f"is ambiguous, since a {mark} can separate items or be part of a number"
            raise _Unreadable(complaint, "separate the items with `;`, or with a comma and a space")
        parts = text.split(",")
    return [evolve(cell, text=part.strip()) for part in parts if part.strip()]
