"""Finding leaf functions, which can neither call nor loop. Their time is bounded, so calling one takes no step."""

from collections.abc import Iterable

from dweomer.ir import core
from dweomer.ir.builtins import CALLING
from dweomer.ir.callables import Function
from dweomer.ir.program import Program, Sort

CALLS_OR_LOOPS: dict[type[core.Node], bool] = {
    core.Assign: False,
    core.Become: True,
    core.Bind: False,
    core.Branch: False,
    core.Builtin: False,
    core.Call: True,
    core.Choose: False,
    core.Clause: False,
    core.Comprehension: True,
    core.Conditional: False,
    core.Constant: False,
    core.Evaluate: False,
    core.Expect: False,
    core.For: True,
    core.Get: False,
    core.Global: False,
    core.If: False,
    core.Inherited: True,
    core.Invoke: True,
    core.Jump: False,
    core.Literal: False,
    core.Local: False,
    core.Measure: False,
    core.New: True,
    core.Observe: False,
    core.Return: False,
    core.Say: False,
    core.Send: True,
    core.Template: True,
    core.Vary: False,
    core.While: True,
}
"""Whether a node can, apart from its children. `_may_call` adds the fields and builtins that run script code.

Every node is listed, so that a new one cannot be taken for harmless by mistake.
"""


def mark_leaves(program: Program, functions: Iterable[Function]) -> None:
    with_code = {"holder", *program.modified}
    for kind in (program.placeholder, *program.kinds):
        with_code.update(key for key, field in kind.fields.items() if field.sort is Sort.COMPUTED or field.setter)
    for function in functions:
        function.is_leaf = not any(_may_call(node, with_code) for node in core.walk(*function.body))


def _may_call(node: core.Node, with_code: set[str]) -> bool:
    if isinstance(node, core.Get):
        return node.key in with_code
    if isinstance(node, core.Builtin):
        return node.name in CALLING
    return CALLS_OR_LOOPS[type(node)]
