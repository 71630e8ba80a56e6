"""The arguments that `ask` and `insist` take only by name: `keys`, `suggest`, and any other, which is a hint."""

from collections.abc import Sequence
from difflib import get_close_matches

from dweomer.checker.scope import Scope, Typed
from dweomer.ir import core
from dweomer.ir.types import NEVER, TEXT, UNKNOWN, EnumType, KindOf, ListOf, MapOf, required
from dweomer.syntax import ast

PROMPTS = ("ask", "insist")
_BY_POSITION = ("question", "options", "style")


def split_extras(call: ast.Call) -> tuple[ast.Call, list[ast.Argument]]:
    """The call without those arguments, and the arguments."""
    extras = [each for each in call.arguments if each.name and each.name.text not in _BY_POSITION]
    others = tuple(each for each in call.arguments if not any(each is extra for extra in extras))
    return ast.Call(call.span, call.callee, others), extras


def with_extras(scope: Scope, prompt: Typed, extras: Sequence[ast.Argument]) -> Typed:
    """Adds a name and a value to the builtin's arguments for each."""
    if not isinstance(prompt.node, core.Builtin):
        return prompt  # it has been reported
    seen: set[str] = set()
    for extra in extras:
        assert extra.name
        name = extra.name.text
        if name in seen:
            scope.report("arguments", f"`{name}` is given twice", extra.span)
        seen.add(name)
        if name == "keys":
            value = scope.check(extra.value, MapOf(TEXT, required(prompt.type)), "`keys`")
        elif name == "suggest":
            value = _suggestions(scope, prompt.node, extra)
        else:
            value = scope.value(extra.value).node
            if meant := get_close_matches(name, [*_BY_POSITION, "keys", "suggest"], 1, cutoff=0.8):
                message = f"`{name}` goes to the host as a hint"
                scope.symbols.warnings.report("hint", message, extra.name.span, label=f"did you mean `{meant[0]}`?")
        prompt.node.arguments += (core.Literal(extra.span, name), value)
    return prompt


def _suggestions(scope: Scope, prompt: core.Builtin, extra: ast.Argument) -> core.Expr:
    options = prompt.arguments[1]
    if not (isinstance(options, core.Literal) and options.value is TEXT):
        hint = "write `Text` in place of the options, or leave out `suggest`"
        scope.report("arguments", "`suggest` is for a prompt that takes any Text", extra.span, hint=hint)
    typed = scope.value(extra.value)
    item = typed.type.of if isinstance(typed.type, ListOf) else None
    if typed.type is not UNKNOWN and item not in (TEXT, NEVER) and not isinstance(item, KindOf | EnumType):
        message = "`suggest` must be a list of kinds, enum members or texts"
        scope.report("wrong-type", message, extra.value.span, label=f"this is {typed.type}")
    return typed.node
