"""Grammar rules to tree nodes, built as the parser reduces each rule.

A rule's builder takes the rule's span and then its parts, without punctuation. `_KEPT` names the rules that also
need their keywords or operators. A missing optional part arrives as None.
"""

import inspect
import unicodedata
from collections.abc import Callable
from contextvars import ContextVar
from fractions import Fraction
from typing import Any, NamedTuple, cast

from lark import Token, Tree

from dweomer.support.dice_notation import NotationError, read_notation
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import CheckError, Diagnostic
from dweomer.syntax.modifiers import flatten
from dweomer.syntax.source import Source, Span
from dweomer.syntax.templates import split_template

MAX_INT = 2**63 - 1
MAX_EXPRESSION_DEPTH = 100
"""Keeps every later pass, each of which recurses, well within Python's stack."""
_MAX_DIGITS = 40


class Context(NamedTuple):
    source: Source
    parse_hole: Callable[[Span], ast.Expr]


context: ContextVar[Context] = ContextVar("context")
"""The file being parsed. Lark binds its callbacks once, so they cannot be handed this as an argument."""


class Built(NamedTuple):
    """A rule's result on the parser's stack."""

    value: Any
    start: int
    end: int
    depth: int
    """Of the deepest expression or type in it."""


class _Doc(str):
    pass


class _Body(NamedTuple):
    doc: str
    items: tuple[Any, ...]


class _Rows(NamedTuple):
    """A table's rows, or else the sheet that has them."""

    doc: str
    items: tuple[ast.Row, ...]
    sheet: ast.SheetPath | None = None


def _body(*parts: Any) -> _Body:
    """Split the docstring from the lines of a block, and leave out the broken ones."""
    docs = [part for part in parts if isinstance(part, _Doc)]
    return _Body("\n\n".join(docs), tuple(p for p in parts if p is not None and not isinstance(p, _Doc)))


def _refuse(span: Span, message: str, hint: str) -> CheckError:
    return CheckError([Diagnostic("syntax", message, span, hint=hint)])


def _integer(span: Span, digits: str) -> int:
    if len(digits) > _MAX_DIGITS or int(digits) > MAX_INT:
        raise _refuse(span, "this number is too large", f"the largest is {MAX_INT}")
    return int(digits)


def _literal(span: Span, word: str) -> ast.Literal:
    if word.endswith("%"):
        _integer(span, word[:-1].replace(".", ""))
        return ast.Literal(span, Fraction(word[:-1]) / 100)
    if "." in word:
        whole, decimals = word.split(".")
        _integer(span, whole)
        if len(decimals) > _MAX_DIGITS:
            raise _refuse(
                span, f"this number has more than {_MAX_DIGITS} decimal places", "write a fraction, as in `1/3`"
            )
        return ast.Literal(span, Fraction(word))
    named = {"true": True, "false": False, "none": None}
    return ast.Literal(span, named[word] if word in named else _integer(span, word))


def _dice(span: Span) -> ast.Dice:
    try:
        read_notation(span.text)
    except NotationError as error:
        raise _refuse(span, error.message, error.hint) from None
    return ast.Dice(span, span.text)


def _unary(span: Span, operator: str, operand: ast.Expr) -> ast.Unary:
    # These are far more likely to be slips, as in `hp =+ 1` and `++hp`, than signs.
    if operator == "+" and (span.text[1].isspace() or span.text[1] == "+"):
        hint = "write a sign as in `+2`; to add to a variable, write `+= 1`"
        raise _refuse(Span(span.source, span.start, span.start + 1), "this `+` has nothing on its left", hint)
    return ast.Unary(span, operator, operand)


def _doc(span: Span) -> _Doc:
    return _Doc("\n".join(line.rstrip() for line in inspect.cleandoc(span.text[3:-3]).splitlines()).strip())


def _module(span: Span, *parts: Any) -> ast.Module:
    doc, items = _body(*parts)
    declarations = tuple(item for item in items if isinstance(item, ast.Declaration))
    return ast.Module(span, doc, declarations, tuple(item for item in items if isinstance(item, ast.Statement)))


def _test(span: Span, title: ast.Text, block: _Body) -> ast.Test:
    if not all(isinstance(part, str) for part in title.parts):
        raise _refuse(title.span, "a test's title cannot have holes", "write `\\{` and `\\}` for braces")
    return ast.Test(span, "".join(map(str, title.parts)), block.items)


def _function(
    span: Span,
    action: bool | None,
    name: ast.Name,
    parameters: tuple[ast.Parameter, ...] | None,
    result: ast.TypeExpr | None,
    default: ast.Expr | None,
    block: _Body,
) -> ast.Function:
    return ast.Function(span, name, bool(action), parameters, result, default, block.items, doc=block.doc)


def _externs(_: Span, word: str | None, *parts: Any) -> tuple[ast.Extern, ...]:
    *fields, doc = parts
    externs = []
    for each in fields:
        value = ast.Value(each.span, each.name, word or "var", each.annotation, each.default, doc=doc)
        is_declaration = word or each.annotation or each.default
        externs.append(ast.Extern(each.span, each.name, value if is_declaration else None))
    return tuple(externs)


def _extern(
    span: Span, name: ast.Name, parameters: tuple[ast.Parameter, ...] | None, result: ast.TypeExpr | None, rest: Any
) -> ast.Function:
    doc, body = rest if isinstance(rest, _Body) else (str(rest), ())
    return ast.Function(span, name, False, parameters, result, None, body, is_extern=True, doc=doc)


def _renamed(span: Span, *parts: Any) -> ast.Renamed:
    *owner, old, new = filter(None, parts)
    return ast.Renamed(span, owner[0] if owner else None, old, new)


def _path(text: ast.Text) -> str:
    if not all(isinstance(part, str) for part in text.parts):
        raise _refuse(text.span, "a path cannot have holes", "write `\\{` and `\\}` for braces")
    return "".join(map(str, text.parts))


def _entity(span: Span, word: str, name: ast.Name, parents: tuple[ast.Name, ...] | None, *parts: Any) -> ast.Entity:
    doc, items = _body(*parts)
    members = tuple(member for item in items for member in (item if isinstance(item, tuple) else [item]))
    return ast.Entity(span, name, word, parents or (), members, doc=doc)


def _modify(span: Span, target: ast.Expr, *parts: Any) -> ast.Modify:
    *words, value, tag = parts
    return ast.Modify(span, target, " ".join(words), value, tag)


def _enum(span: Span, name: ast.Name, *parts: Any) -> ast.Enum:
    doc, lines = _body(*parts)
    return ast.Enum(span, name, tuple(member for line in lines for member in line), doc=doc)


def _record(span: Span, name: ast.Name, *parts: Any) -> ast.Record:
    doc, fields = _body(*parts)
    return ast.Record(span, name, fields, doc=doc)


def _reaction(
    span: Span,
    rank: str | None,
    phase: str,
    is_any: bool | None,
    subject: ast.Name,
    event: ast.Name,
    names: tuple[ast.Name, ...] | None,
    condition: ast.Expr | None,
    block: _Body,
) -> ast.Reaction:
    return ast.Reaction(
        span, event, rank, phase, bool(is_any), subject, names or (), condition, block.items, doc=block.doc
    )


def _timer(span: Span, name: ast.Name, initial: ast.Expr | None, condition: ast.Expr | None, *parts: Any) -> ast.Timer:
    doc, rules = _body(*parts)
    return ast.Timer(span, name, initial, condition, rules, doc=doc)


def _timer_rule(span: Span, *parts: Any) -> ast.TimerRule | None:
    if parts == (None,):
        return None
    word, *marks, block = parts
    if word == "every" and marks[0].text != "turn":
        raise _refuse(marks[0].span, "a timer counts turns", "write `every turn:`")
    return ast.TimerRule(span, tuple(marks) if word == "at" else (), block.items)


def _first(_: Span, part: Any) -> Any:
    return part


def _all(_: Span, *parts: Any) -> tuple[Any, ...]:
    return parts


_KEPT = {"overlay", "value", "entity", "table_types", "reaction", "timer_rule", "assign", "measure", "binary", "unary"}
_KEPT |= {"comparator", "literal", "modify", "percentile"}
_NEVER_KEPT = {":", ",", ".", "", "with"}

_RULES: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["hole", "annotation", "initial", "result", "record_field", "cell", "only_if"], _first),
    **dict.fromkeys(["enum_line", "only_while", "line", "else", "within", "group", "tag"], _first),
    **dict.fromkeys(["parameters", "parents", "enum_names", "names"], _all),
    **dict.fromkeys(["block", "arms"], lambda _, *parts: _body(*parts)),
    **dict.fromkeys(["action", "any", "negated"], lambda _: True),
    "module": _module,
    "broken": lambda _: None,
    "doc": _doc,
    "about": lambda _, doc="": _Doc(doc),
    # Declarations
    "use": lambda span, *names: ast.Use(span, names),
    "test": _test,
    "overlay": ast.Overlay,
    "value": lambda span, word, name, annotation, initial, doc: ast.Value(
        span, name, word, annotation, initial, doc=doc
    ),
    "function": _function,
    "extern": _extern,
    "renamed": _renamed,
    "renamed_path": lambda span, old, new: ast.RenamedPath(span, _path(old), _path(new)),
    "parameter": ast.Parameter,
    "event": lambda span, name, parameters, result, default, receiver, doc: ast.Event(
        span, name, parameters or (), result, default, receiver, doc=doc
    ),
    "entity": _entity,
    "enum": _enum,
    "record": _record,
    "table": lambda span, name, types, rows: ast.Table(span, name, types, rows.items, rows.sheet, doc=rows.doc),
    "table_types": lambda span, value, word, key: ast.TableTypes(span, value, word, key),
    "kinds": lambda span, *parts: ast.Kinds(span, parts[:-1], parts[-1].items, parts[-1].doc, parts[-1].sheet),
    "rows": lambda _, *parts: _Rows(*_body(*parts)),
    "sheet": lambda _, path, doc: _Rows(doc, (), ast.SheetPath(path.span, _path(path))),
    "row": lambda span, *cells: ast.Row(span, cells),
    # Members
    "setting": lambda span, name, value, doc: ast.Setting(span, name, value, doc=doc),
    "externs": _externs,
    "extern_sort": lambda span: span.text,
    "setter": lambda span, name, parameter, block: ast.Setter(span, name, parameter, block.items, doc=block.doc),
    "handler": lambda span, name, names, block: ast.Handler(span, name, names or (), block.items, doc=block.doc),
    "reaction": _reaction,
    "rank": lambda span: span.text,
    "modifiers": lambda _, condition, block: flatten(condition, block.items, block.doc),
    "timer": _timer,
    "timer_rule": _timer_rule,
    # Types
    "named_type": lambda span, name, *arguments: ast.NamedType(span, name, arguments),
    "optional_type": ast.OptionalType,
    "like": ast.LikeType,
    # Statements
    "if": lambda span, *parts: ast.If(span, parts[:-1], parts[-1] and parts[-1].items),
    "branch": lambda span, condition, block: ast.Branch(span, condition, block.items),
    "while": lambda span, condition, block: ast.While(span, condition, block.items),
    "for": lambda span, name, source, block: ast.For(span, name, source, block.items),
    "match": lambda span, subject, arms: ast.Match(span, subject, arms.items),
    "choose": lambda span, arms: ast.Choose(span, arms.items),
    "arm": lambda span, *parts: parts[-1] and ast.Arm(span, parts[:-1], parts[-1].items),
    "let": ast.Let,
    "assign": ast.Assign,
    "modify": _modify,
    "become": ast.Become,
    "evaluate": ast.Evaluate,
    "return": ast.Return,
    "jump": lambda span: ast.Jump(span, span.text),
    "say": ast.Say,
    "refuse": lambda span, text, tag: ast.Say(span, text, tag, refuses=True),
    "fail": ast.Fail,
    "answer": lambda span, *values: ast.Answer(span, values),
    "observe": ast.Observe,
    "vary": ast.Vary,
    "vary_constant": lambda span, *parts: ast.VaryConstant(span, parts[:-1], parts[-1]),
    "given": ast.Given,
    "expect": ast.Expect,
    "measure": ast.Measure,
    "percentile": lambda span, _, rank, __, *figures: ast.Measure(span, f"percentile {rank[:9]}".rstrip("_"), *figures),
    # Expressions
    "conditional": ast.Conditional,
    "binary": ast.Binary,
    "unary": _unary,
    "compare": lambda span, *parts: ast.Compare(span, parts[::2], parts[1::2]),
    "comparator": lambda _, *words: " ".join(words),
    "is": lambda span, subject, negated, pattern: ast.Is(span, subject, bool(negated), pattern),
    "attribute": ast.Attribute,
    "index": ast.Index,
    "call": lambda span, callee, *arguments: ast.Call(span, callee, arguments),
    "argument": lambda span, *parts: ast.Argument(span, parts[0] if len(parts) == 2 else None, parts[-1]),
    "literal": _literal,
    "dice": _dice,
    "list": lambda span, *items: ast.ListLiteral(span, items),
    "map": lambda span, *pairs: ast.MapLiteral(span, pairs),
    "pair": ast.Pair,
    "comprehension": lambda span, element, *clauses: ast.Comprehension(span, element, clauses),
    "each": ast.Clause,
    "filter": lambda span, condition: ast.Clause(span, None, condition),
    "name": lambda span: ast.Name(span, unicodedata.normalize("NFC", span.text)),
    "text": lambda span: ast.Text(span, split_template(span, context.get().parse_hole)),
}


class Builder:
    """The transformer that Lark calls."""

    def __default__(self, rule: str, children: list[Token | Built | None], _: object) -> object:
        if rule.startswith("_"):
            # Lark splices these into their parent. A repetition comes here once per item, so the list is not copied.
            return Tree(rule, cast(list[Any], children))
        keeps_words = rule in _KEPT
        parts: list[Any] = []
        start = end = -1
        depth = 0
        for child in children:
            if child is None:
                parts.append(None)
                continue
            if isinstance(child, Token):
                first = child.start_pos or 0
                last = child.end_pos or 0
                if keeps_words and child.value not in _NEVER_KEPT:
                    parts.append(child.value)
            else:
                value, first, last, inner_depth = child
                parts.append(value)
                depth = max(depth, inner_depth)
            start = first if start < 0 else start
            end = max(end, last)
        span = Span(context.get().source, start, end)
        value = _RULES[rule](span, *parts)
        if isinstance(value, ast.Expr | ast.TypeExpr) and _RULES[rule] is not _first:
            depth += len(parts) - 1 if rule == "comprehension" else len(parts) // 2 if rule == "compare" else 1
        if depth > MAX_EXPRESSION_DEPTH:
            message = f"this expression is more than {MAX_EXPRESSION_DEPTH} operations deep"
            raise CheckError([Diagnostic("limit", message, span, hint="split it up with `let`")])
        return Built(value, start, end, depth)
