"""Finding the functions that can call nothing and cannot loop. Their time is bounded, so a call of one is no step."""

from dweomer.ir import core
from dweomer.ir.program import Program, Sort

_CALLING = (
    core.Become,
    core.Call,
    core.Comprehension,
    core.Inherited,
    core.Invoke,
    core.Loop,
    core.New,
    core.Send,
    core.Template,
)
_CALLING_BUILTINS = ("advance", "ask", "base", "destroy", "extern", "insist")


def mark_leaves(program: Program) -> None:
    with_code = {"holder", *program.modified}
    for kind in (program.placeholder, *program.kinds):
        with_code.update(key for key, field in kind.fields.items() if field.sort is Sort.COMPUTED or field.setter)
    for function in program.functions:
        function.is_leaf = not any(_may_call(node, with_code) for node in core.walk(*function.body))


def _may_call(node: core.Node, with_code: set[str]) -> bool:
    if isinstance(node, core.Get):
        return node.key in with_code
    return node.name in _CALLING_BUILTINS if isinstance(node, core.Builtin) else isinstance(node, _CALLING)
