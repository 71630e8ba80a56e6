"""What could be typed next. The text before the cursor is closed off with a marker, and checked until that is met."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from dweomer.checker.builtins import BUILTIN_NAMES, BUILTINS
from dweomer.checker.check import Checked
from dweomer.checker.loader import File
from dweomer.checker.members import subject_of
from dweomer.checker.modifiers import check_clause
from dweomer.checker.scope import Findings, Typed
from dweomer.checker.signatures import PLAIN_TYPES, resolve_signature
from dweomer.checker.statements import BodyChecker
from dweomer.checker.symbols import FunctionSymbol, Member, RecordSymbol, Shape, Symbol, Symbols, member_key
from dweomer.editing.summaries import doc_of, heading_of, word_for
from dweomer.ir.program import Subject
from dweomer.ir.types import UNKNOWN, Category, EntityType, EnumType, KindOf, RecordType, Type, TypeName, required
from dweomer.reference.builtins import BUILTIN_DOCS
from dweomer.syntax import ast
from dweomer.syntax.keywords import RESERVED, SOFT
from dweomer.syntax.parser import parse
from dweomer.syntax.source import Source

_MARKER = "dweomer_cursor"
_WORD = re.compile(r"[\w\u0300-\u036f\u0900-\u0e7f]*\Z")
_PIECES = re.compile(r'"""[\s\S]*?(?:"""|\Z)|\\.|[\s\S]')
_CLOSING = {"(": ")", "[": "]", "{": "}", '"': '"'}


class Candidate(NamedTuple):
    text: str
    word: str
    """What it is: `field`, `def`, `kind`, `argument`..."""
    detail: str = ""
    doc: str = ""


def complete(
    checked: Checked, file: File, before: str, variables: Mapping[str, Type] = {}
) -> tuple[str, list[Candidate]]:
    """The word that is being typed, and what it may become, best first. `checked` may be of an earlier text."""
    found = _WORD.search(before, max(len(before) - 200, 0))
    typed = found[0] if found else ""
    symbols = checked.bodies.symbols
    known_problems = len(symbols.problems)
    try:
        candidates = _candidates(symbols, file, before.removesuffix(typed), variables)
        distinct = {each.text: each for each in reversed([*candidates]) if each.text.startswith(typed)}
    finally:
        del symbols.problems[known_problems:]
    return typed, [*reversed(distinct.values())]


def _candidates(symbols: Symbols, file: File, before: str, variables: Mapping[str, Type]) -> Iterable[Candidate]:
    item = before[
        max((top.start() for top in re.finditer(r"^(?!el(?:if|se)\b)[^\W\d]", before + "x", re.M)), default=0) :
    ]
    # The constant that a `vary const` names, and its values, are completed as any expression is.
    item = re.sub(r"\bvary\s+const\s+(?:[\w.]+\s+in\s+)?(?=.*\Z)", "let _ = ", item)
    closers = _closers(item)
    line = item.rpartition("\n")[2]
    if closers is None:
        return []
    heading = re.match(r"(?:(?:extend|patch)\s+)?(?:kind|type)\s+(\w+)(?:\s+is\s+(\w+))?", item)
    shapes = (
        symbol for name in (heading.groups() if heading else ()) for symbol in symbols.visible(name or "", file)[::-1]
    )
    shape = next((symbol for symbol in shapes if isinstance(symbol, Shape)), None)
    if shape and re.fullmatch(r"\s+(?:on\s+|(?:(?:first|last)\s+)?(?:before|after)\s+self\.)", line):
        return _members(symbols, file, shape.category, ("event",))
    if re.fullmatch(r"\s+(?:(?:first|last)\s+)?(?:before|after)\s+(?:holder|any\s+\w+)\.", line):
        return (_candidate(each) for members in symbols.members.values() for each in members if each.role == "event")
    for ending in (
        closers,
        f"{closers}: pass",
        f"{closers}:\n{line[: -len(line.lstrip())]}    else: pass",
        f" else 0{closers}",
        # A `while` block of a kind holds only modifiers.
        f"{closers} = 0",
        f"{closers}.stat += 0",
        f"{closers}: self.stat += 0",
        f"{closers}\n{line[: -len(line.lstrip())]}self.stat += 0",
    ):
        try:
            _probe(symbols, file, parse(Source("", f"{item}{_MARKER}{ending}")).module, shape, variables)
        except _Met as met:
            return met.candidates
    settings = _members(symbols, file, shape.category, ("field",)) if shape and line.isspace() else ()
    return [] if line.endswith(".") and not line.endswith("..") else [*settings, *_globals(symbols, file)]


def _closers(code: str) -> str | None:
    """What would close the brackets and texts that are open. None inside a comment or plain text."""
    opened: list[str] = []
    in_comment = False
    for piece in _PIECES.findall(code):
        if piece == "\n":
            in_comment = False
            opened = opened[: opened.index('"')] if '"' in opened else opened
        elif in_comment:
            continue
        elif piece.startswith('"""') and (len(piece) < 6 or not piece.endswith('"""')):
            return None
        elif opened and piece == opened[-1]:
            opened.pop()
        elif piece in _CLOSING and (piece == "{" or opened[-1:] != ['"']):
            opened.append(_CLOSING[piece])
        elif piece == "#" and '"' not in opened:
            in_comment = True
    return None if in_comment or opened[-1:] == ['"'] else "".join(reversed(opened))


class _Met(Exception):
    def __init__(self, candidates: Iterable[Candidate]) -> None:
        self.candidates = list(candidates)


class _Probe(BodyChecker):
    _parameters: tuple[str, ...] = ()

    def infer(self, node: ast.Expr, expected: Type | None = None) -> Typed:
        match node:
            case ast.Attribute(name=ast.Name(text=text)) if text == _MARKER:
                raise _Met(self._after_dot(required(self.infer(node.owner).type)))
            case ast.Name(text=text) if text == _MARKER:
                raise _Met(self._names(expected))
            case ast.Call(arguments=(*_, ast.Argument(name=None, value=ast.Name(text=text)))) if text == _MARKER:
                given = {argument.name.text for argument in node.arguments if argument.name}
                self._parameters = tuple(name for name in self._parameters_of(node.callee) if name not in given)
                super().infer(node, expected)
                raise _Met(self._names(None))
        return super().infer(node, expected)

    def _after_dot(self, owner: Type) -> Iterable[Candidate]:
        match owner:
            case EntityType(category):
                return [
                    *_members(self.symbols, self.file, category, ("field", "method", "event")),
                    Candidate("kind", "field"),
                ]
            case KindOf(EntityType(category)):
                return _members(self.symbols, self.file, category, ("field",))
            case RecordType(fields=fields):
                return (Candidate(name, "field", str(type_)) for name, type_ in fields.items())
            case TypeName(EnumType() as enum):
                return (Candidate(name, "member", enum.name) for name in enum.members)
        return []

    def _names(self, expected: Type | None) -> Iterator[Candidate]:
        yield from (Candidate(f"{name}=", "argument") for name in self._parameters)
        yield from self._after_dot(TypeName(required(expected or UNKNOWN)))
        locals_ = (local for block in reversed(self.blocks) for local in block.values() if local.name)
        yield from (Candidate(local.name, "let", str(local.type)) for local in locals_)
        yield from _globals(self.symbols, self.file)

    def _parameters_of(self, callee: ast.Expr) -> list[str]:
        named: Symbol | Member | None = None
        if isinstance(callee, ast.Name):
            named = self.symbols.lookup(callee, self.file, self.findings.problems)
            if named is None and callee.text in BUILTINS:
                return list(BUILTINS[callee.text][0].parameters)
        elif isinstance(callee, ast.Attribute) and isinstance(owner := self.infer(callee.owner).type, EntityType):
            named = self.symbols.member(owner.category, member_key(callee.name.text, self.file))
        if isinstance(named, Shape):
            members = (self.symbols.member(named.category, key) for key in self.symbols.members)
            return [m.name for m in members if m and m.name[0] != "_" and _is_settable(m, named.category)]
        is_callable = isinstance(named, FunctionSymbol | RecordSymbol) or (
            isinstance(named, Member) and named.role != "field"
        )
        return [parameter.name for parameter in named.signature.parameters] if is_callable else []  # type: ignore[union-attr]


def _is_settable(member: Member, category: Category) -> bool:
    words = member.words(category)
    return bool(words & {"var", "stat", "timer"} or (words and member.has_setter))


def _probe(
    symbols: Symbols, file: File, module: ast.Module, shape: Shape | None, variables: Mapping[str, Type]
) -> None:
    """Checks the last thing in the module, in the setting where it would run."""
    scope = _Probe(symbols, Findings(), file)
    for name, type_ in variables.items():
        scope.declare(name, type_, module.span)
    node: ast.Node | None = module.declarations[-1] if module.declarations else None
    node = node.change if isinstance(node, ast.Overlay) else node
    if isinstance(node, ast.Entity) and node.members and shape:
        scope.declare("self", EntityType(shape.category), node.span)
        node = node.members[-1]
        _declare_for_member(scope, shape, node)
    if isinstance(node, ast.Function):
        for parameter in resolve_signature(symbols, file, node.parameters or (), None).parameters:
            scope.declare(parameter.name, parameter.type, node.span)
    if node is None:
        earlier = [each for each in file.parsed.module.statements if isinstance(each, ast.Let | ast.Vary)]
        scope.body((*earlier, *module.statements))
        return
    member = shape and isinstance(node, ast.Named) and symbols.member(shape.category, member_key(node.name.text, file))
    if isinstance(node, ast.Modifier):
        _probe_modifier(scope, node)
    for part in ("condition", "initial", "value", "amount", "tag"):
        if expression := getattr(node, part, None):
            scope.infer(expression, member.inferred.type if member else None)
    for block in (getattr(node, "body", ()), *(rule.body for rule in getattr(node, "rules", ()))):
        scope.reachable = True
        scope.body(block)


def _probe_modifier(scope: BodyChecker, node: ast.Modifier) -> None:
    for clause in node.clauses:
        check_clause(scope, clause)
    subject = required(scope.infer(node.subject).type)
    if subject is UNKNOWN:  # as `holder.holder` is, without the tests that a modifier makes for itself
        subject = EntityType(scope.symbols.entity.category)
    if node.name.text == _MARKER and isinstance(subject, EntityType):
        members = (each for members in scope.symbols.members.values() for each in members)
        stats = (each for each in members if each.is_stat and each.key == member_key(each.name, scope.file))
        raise _Met(_candidate(each) for each in stats if each.family.is_related_to(subject.category))


def _declare_for_member(scope: BodyChecker, shape: Shape, node: ast.Named) -> None:
    key = member_key(node.name.text, scope.file)
    member = scope.symbols.member(shape.category, key)
    if isinstance(node, ast.Reaction | ast.Modifier) and subject_of(node) is not Subject.SELF:
        member = next(iter(scope.symbols.members.get(key, ())), None)
        if member:
            receiver = node.subject.text if isinstance(node, ast.Reaction) else "holder"
            scope.declare(receiver, EntityType(member.family), node.span)
    if isinstance(node, ast.Handler | ast.Reaction) and member and member.role == "event":
        for name, parameter in zip(node.parameters, member.signature.parameters, strict=False):
            scope.declare(name.text, parameter.type, node.span)
    if isinstance(node, ast.Setter) and member:
        scope.declare(node.parameter.text, member.inferred.type or UNKNOWN, node.span)


def _candidate(named: Symbol | Member) -> Candidate:
    return Candidate(named.name, word_for(named), heading_of(named), doc_of(named))


def _members(symbols: Symbols, file: File, category: Category, roles: tuple[str, ...]) -> Iterator[Candidate]:
    for key in symbols.members:
        member = symbols.member(category, key)
        if member and member.role in roles and member.words(category) and member_key(member.name, file) == key:
            yield _candidate(member)


def _globals(symbols: Symbols, file: File) -> Iterator[Candidate]:
    yield from (_candidate(symbols.visible(name, file)[-1]) for name in symbols.names(file, Symbol))
    yield from (Candidate(name, "def", "builtin", BUILTIN_DOCS.get(name, "")) for name in sorted(BUILTIN_NAMES))
    yield from (Candidate(name, "type") for name in (*PLAIN_TYPES, "List", "Map", "Dice", "Kind"))
    yield from (Candidate(word, "keyword") for word in sorted(RESERVED | SOFT | {"turn", "inherited"}))
