"""A pass over checked functions that decides which reads may *borrow* a draft (see runtime/drafts.py).

A read borrows if it only looks inside the value, as `xs[i]` and `count(xs)` do, and nothing can edit the value before
it has looked. Every other read must give an immutable value, which costs a copy if there has been an edit since the
last. A field or a `var` is frozen unless its node is marked `borrowed`. A local or an entry is frozen by wrapping its
node in the builtin `frozen`, so that code without drafts pays nothing.
"""

from collections.abc import Container, Hashable, Mapping, Sequence
from functools import cached_property

from attrs import evolve

from dweomer.checker.effects import Effect
from dweomer.checker.symbols import Member
from dweomer.ir import core
from dweomer.ir.builtins import APPENDING, CALLING, FOLDABLE, is_edit
from dweomer.ir.callables import Function
from dweomer.ir.types import TEXT, ListOf, MapOf, Type, fits, may_be_draft, required

_VARIABLES = (core.Local, core.Global, core.Get)
_GIVES_A_PART = frozenset({"item", "part", "lookup", "pick", "require_present"})
"""The builtins that borrow their first argument, and whose result may be a draft if that is one."""
_BORROWS_FIRST = _GIVES_A_PART | {"count", "equals_empty", "frozen"}


class Borrowing:
    def __init__(self, effects: Mapping[Hashable, Container[Effect]], modified_stats: Container[str]) -> None:
        self._effects = effects
        self._modified_stats = modified_stats
        self._draft_slots: Container[int] = ()
        """The locals of the current function that may hold a draft."""

    def mark(self, functions: Sequence[Function]) -> None:
        """Rewrites their bodies in place."""
        nodes = {function: self._find_edits(function) for function in functions}
        for function in functions:
            self._draft_slots = {*function.edited_slots, *function.borrowed_parameters}
            if any(self._may_give_draft(node) for node in nodes[function] if isinstance(node, _VARIABLES)):
                for node in reversed(nodes[function]):  # children first
                    self._specialise(node)
                    self._mark_children(node)

    def _find_edits(self, function: Function) -> list[core.Node]:
        """Note the locals that it edits and the parameters that it can borrow. Returns its nodes but for literals."""
        nodes = []
        edited = set()
        read = set()
        for node in core.walk(*function.body):
            if type(node) is not core.Literal:
                nodes.append(node)
            if isinstance(node, core.Assign):
                self._turn_into_append(node)
                if isinstance(node.place, core.Local) and is_edit(node.path, node.operator):
                    edited.add(node.place.slot)
            elif isinstance(node, core.Local) and node.type not in (None, TEXT) and may_be_draft(node.type):
                read.add(node.slot)  # most text parameters are short, and freezing at each use would slow them
        if edited:
            function.edited_slots = frozenset(edited)
        parameters = frozenset(slot for slot in read - edited if slot < function.arguments)
        if parameters and not function.is_member and not function.read_back:
            function.borrowed_parameters = parameters
        return nodes

    # Rewriting what would copy into what need not

    def _turn_into_append(self, node: core.Assign) -> None:
        """`xs = xs + more` becomes `xs += more`, and so does `text = "{text}more"`."""
        if node.operator or (isinstance(node.place, core.Get) and node.place.key in self._modified_stats):
            return
        value = node.value
        if isinstance(value, core.Template):
            if value.parts[0].type is not TEXT or not _reads_place(value.parts[0], node.place, node.path):
                return
            operation = "concatenate"
            added: core.Expr = evolve(value, parts=value.parts[1:])
        elif isinstance(value, core.Builtin) and value.name in APPENDING:
            operation = value.name
            first, added = value.arguments
            while isinstance(first, core.Builtin) and first.name == operation:
                added = evolve(first, arguments=(first.arguments[1], added), type=value.type)
                first = first.arguments[0]
            if not _reads_place(first, node.place, node.path):
                return
        else:
            return
        if isinstance(node.place, core.Local) or not self._may_write(added):
            node.operator = operation
            node.value = added

    def _specialise(self, node: core.Node) -> None:
        """Replaces a builtin that would go through a whole value, where only its presence or length matters."""
        match node:
            case core.Builtin(name="equal", arguments=(value, other)) if _is_empty(other):
                if self._may_give_draft(value):
                    node.name = "equals_empty"
            case core.Builtin(name="require", arguments=(value, core.Literal(value=Type() as wanted))):
                if value.type and may_be_draft(value.type) and fits(required(value.type), wanted):
                    node.name = "require_present"

    # Marking reads

    def _mark_children(self, node: core.Node) -> None:
        if isinstance(node, core.Builtin | core.Call):
            node.arguments = tuple(
                _borrowed(argument) if self._borrows(node, position) else self._frozen(argument)
                for position, argument in enumerate(node.arguments)
            )
            return
        names: tuple[str, ...] = node.__match_args__
        for name in names:
            child = getattr(node, name)
            if isinstance(child, core.Expr) and not (isinstance(node, core.Assign) and name == "place"):
                setattr(node, name, self._frozen(child))
            elif type(child) is tuple and child and isinstance(child[0], core.Expr):
                setattr(node, name, tuple(map(self._frozen, child)))

    def _frozen(self, node: core.Expr) -> core.Expr:
        if isinstance(node, core.Local | core.Builtin) and self._may_give_draft(node):
            return core.Builtin(node.span, "frozen", (node,), type=node.type)
        return node

    def _may_give_draft(self, node: core.Expr) -> bool:
        """Whether it can, if it is borrowed."""
        if isinstance(node, core.Local):
            return node.slot in self._draft_slots
        if isinstance(node, core.Builtin):
            return node.name in _GIVES_A_PART and may_be_draft(node.type) and self._borrows(node, 0)
        return isinstance(node, core.Get | core.Global) and may_be_draft(node.type)

    def _borrows(self, node: core.Builtin | core.Call, position: int) -> bool:
        argument = node.arguments[position]
        if not (_accepts_draft(node, position) and self._may_give_draft(argument)):
            return False
        while isinstance(argument, core.Builtin):
            argument = argument.arguments[0]
        if isinstance(argument, core.Local):  # only a statement of this function can edit it
            return True
        if isinstance(node, core.Call) and self._writes(node.routine):
            return False
        return not self._may_write(*node.arguments[position + 1 :])

    # Effects

    def _may_write(self, *roots: core.Expr) -> bool:
        return any(map(self._may_itself_write, core.walk(*roots)))

    def _may_itself_write(self, node: core.Node) -> bool:
        """The checker has made sure that computed fields, stats and constants write nothing."""
        if isinstance(node, core.Call):
            return self._writes(node.routine)
        if isinstance(node, core.Invoke):
            return node.key in self._writing_methods
        if isinstance(node, core.Builtin):
            return node.name in CALLING
        return isinstance(node, core.Inherited | core.New | core.Send)

    def _writes(self, callee: Hashable) -> bool:
        return Effect.WRITES in self._effects.get(callee, ())

    @cached_property
    def _writing_methods(self) -> set[str]:
        return {callee.key for callee in self._effects if isinstance(callee, Member) and self._writes(callee)}


def _accepts_draft(node: core.Builtin | core.Call, position: int) -> bool:
    if isinstance(node, core.Call):
        return position in node.routine.chain[0].borrowed_parameters
    type_ = node.arguments[position].type
    if node.name == "is_in":  # a draft inside a list would not equal what is looked for
        is_searchable = isinstance(type_, MapOf) or (isinstance(type_, ListOf) and not may_be_draft(type_.of))
        return position == 1 and is_searchable
    return position == 0 and node.name in _BORROWS_FIRST


def _borrowed(node: core.Expr) -> core.Expr:
    return evolve(node, borrowed=True) if isinstance(node, core.Get | core.Global) else node


def _is_empty(node: core.Expr) -> bool:
    if isinstance(node, core.Literal):
        return node.value is None or node.value == ""
    return isinstance(node, core.Builtin) and node.name in ("make_list", "make_map") and not node.arguments


def _reads_place(read: core.Expr, root: core.Expr, path: Sequence[core.Expr]) -> bool:
    for key in reversed(path):
        if not (isinstance(read, core.Builtin) and read.name in ("item", "part") and _same(read.arguments[1], key)):
            return False
        read = read.arguments[0]
    return _same(read, root)


def _same(first: core.Expr, second: core.Expr) -> bool:
    """Whether two expressions are sure to give one value, if they are evaluated one straight after the other."""
    match first, second:
        case core.Local(), core.Local():
            return first.slot == second.slot
        case core.Literal(), core.Literal():
            return type(first.value) is type(second.value) and first.value == second.value
        case core.Constant(), core.Constant():
            return first.routine is second.routine
        case core.Global(), core.Global():
            return first.variable is second.variable
        case core.Get(), core.Get():
            return first.key == second.key and _same(first.owner, second.owner)
        case core.Template(), core.Template():
            return _all_same(first.parts, second.parts)
        case core.Builtin(), core.Builtin():
            return first.name == second.name and first.name in FOLDABLE and _all_same(first.arguments, second.arguments)
    return False


def _all_same(firsts: Sequence[core.Expr], seconds: Sequence[core.Expr]) -> bool:
    return len(firsts) == len(seconds) and all(map(_same, firsts, seconds))
