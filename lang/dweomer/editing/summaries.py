"""A declared name in a line or two."""

from dweomer.checker.symbols import EnumMemberSymbol, FunctionSymbol, Member, RecordSymbol, Shape, Symbol, ValueSymbol
from dweomer.ir.callables import Signature
from dweomer.ir.types import NOTHING
from dweomer.syntax import ast


def _node(named: Symbol | Member) -> ast.Named:
    return (named.declarations[0][1] if isinstance(named, Member) else named.layers[0]).node


def word_for(named: Symbol | Member) -> str:
    node = _node(named)
    if isinstance(named, Member):
        return {"field": "field", "method": "def", "event": "event"}[named.role]
    if isinstance(node, ast.Value | ast.Entity):
        return node.word
    return {ast.Function: "def", ast.Enum: "enum", ast.Record: "record"}.get(type(node), "member")


def heading_of(named: Symbol | Member) -> str:
    node = _node(named)
    word = word_for(named)
    match named:
        case Member(role="field"):
            spelling = node.word if isinstance(node, ast.Value) else "timer" if isinstance(node, ast.Timer) else "def"
            return f"{spelling} {named.family}.{named.name}: {named.inferred.type}"
        case Member():
            return f"{word} {named.family}.{named.name}{_with_defaults(named.signature, node)}"
        case FunctionSymbol() | RecordSymbol():
            return f"{word} {named.name}{_with_defaults(named.signature, node)}"
        case ValueSymbol():
            return f"{word} {named.name}: {named.inferred.type}"
        case EnumMemberSymbol():
            return f"{named.member.enum}.{named.name}"
        case Shape() if isinstance(node, ast.Entity) and node.parents:
            return f"{word} {named.name} is {', '.join(parent.text for parent in node.parents)}"
    return f"{word} {named.name}"


def _with_defaults(signature: Signature, node: ast.Named) -> str:
    written = (each for each in ast.walk(node) if isinstance(each, ast.Parameter))
    defaults = {each.name.text: " ".join(each.default.span.text.split()) for each in written if each.default}
    parameters = (
        f"{each.name}: {each.type}" + (f" = {defaults[each.name]}" if each.name in defaults else "")
        for each in signature.parameters
    )
    return f"({', '.join(parameters)})" + ("" if signature.result is NOTHING else f" -> {signature.result}")


def doc_of(named: Symbol | Member) -> str:
    return _node(named).doc
