"""The third pass: each declaration's code is checked and lowered to a function of the IR."""

from collections.abc import Callable, Hashable, Sequence

from dweomer.checker import effects
from dweomer.checker.effects import Restriction
from dweomer.checker.lints import report_lost_writes, warn_of_hidden_name
from dweomer.checker.loader import File
from dweomer.checker.members import subject_of
from dweomer.checker.modifiers import ModifierChecker
from dweomer.checker.names import own_field
from dweomer.checker.operators import condition
from dweomer.checker.scope import Findings, Inheritance
from dweomer.checker.self_reads import CheckedModifier
from dweomer.checker.statements import BodyChecker, Purpose
from dweomer.checker.sweeps import check_sweeps
from dweomer.checker.symbols import Layer, Member, Shape, Symbols
from dweomer.ir import core
from dweomer.ir.callables import Function, Signature
from dweomer.ir.program import Modifier, Subject, TimerRule
from dweomer.ir.types import INT, NOTHING, RANGE, UNKNOWN, EntityType, KindOf, ListOf, Type
from dweomer.support.wording import listing
from dweomer.syntax import ast
from dweomer.syntax.source import Span

Argument = tuple[str, Type]


class Bodies:
    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self.findings = Findings(symbols.problems)
        self.functions: list[Function] = []
        """Those that are written as statements."""
        self.built: list[Function] = []
        """Every one, including the expressions of constants and defaults."""
        self.modifiers: list[CheckedModifier] = []

    def continued(self) -> "Bodies":
        """A checker for a script on top of all that this one has checked."""
        bodies = Bodies(self.symbols.continued())
        bodies.findings = self.findings.conclusions(bodies.symbols.problems)
        return bodies

    def scope(self, file: File) -> BodyChecker:
        return BodyChecker(self.symbols, self.findings, file)

    def build(
        self,
        file: File,
        title: str,
        span: Span,
        arguments: Sequence[Argument],
        write: Callable[[BodyChecker], core.Block],
        *,
        effects_key: Hashable = None,
        inheritance: Inheritance | None = None,
        written: ast.Node | None = None,
        reads_back: bool = False,
    ) -> Function:
        """Check one body, which `write` lowers.

        Its effects are recorded under `effects_key`. With `reads_back`, the caller reads the arguments afterwards.
        """
        names = (
            each.name if isinstance(each, ast.Parameter) else each
            for each in getattr(written, "parameters", None) or ()
        )
        places = {name.text: name.span for name in names}
        if isinstance(written, ast.Setter):
            places[written.parameter.text] = written.parameter.span
        fixed = {"self", "holder"}
        if isinstance(written, ast.Reaction) and written.is_any:
            places[written.subject.text] = written.subject.span
            fixed.add(written.subject.text)
        # `let xs = []` gets its type from a later assignment, so the body is checked again until no type changes.
        inferred_locals: dict[Span, Type] = {}
        is_member = bool(arguments) and arguments[0][0] == "self"
        while True:
            scope = BodyChecker(self.symbols, Findings(), file)
            scope.inferred_locals = dict(inferred_locals)
            scope.inheritance = inheritance
            for name, type_ in arguments:
                scope.declare(name, type_, places.get(name, span), fixed=is_member and name in fixed)
            body = write(scope)
            if scope.inferred_locals == inferred_locals:
                break
            inferred_locals = scope.inferred_locals
        self.findings.absorb(scope.findings)
        self.symbols.warnings += scope.findings.warnings
        self.findings.effects.bodies.setdefault(effects_key, []).extend(scope.uses)
        function = Function(title, span, body, scope.slots)
        function.is_member = is_member
        function.arguments = len(arguments)
        if scope.givens:
            function.givens = tuple(scope.givens)
        if reads_back:
            function.read_back = len(arguments)
        if scope.changes_a_copy and not scope.findings.problems:
            report_lost_writes(function, self.findings.problems)
        self.built.append(function)
        return function

    def value(
        self,
        file: File,
        name: str,
        node: ast.Expr,
        type_: Type,
        restriction: Restriction = effects.CONSTANT,
        *,
        owner: Shape | None = None,
        effects_key: Hashable = None,
        inherits: bool = False,
    ) -> Function:
        """The expression of a constant, default or starting value."""

        def write(scope: BodyChecker) -> core.Block:
            with scope.restricted(restriction):
                return (core.Return(node.span, scope.check(node, type_, f"`{name}`")),)

        arguments = [("self", KindOf(EntityType(owner.category)))] if owner else []
        inheritance = Inheritance(Signature((), type_), None, owner is not None) if inherits else None
        function = self.build(file, name, node.span, arguments, write, effects_key=effects_key, inheritance=inheritance)
        function.is_value = True
        return function

    def block(
        self,
        layer: Layer,
        title: str,
        statements: ast.Block,
        arguments: Sequence[Argument],
        purpose: Purpose,
        effects_key: Hashable,
        inheritance: Inheritance | None = None,
        restriction: Restriction | None = None,
    ) -> Function:
        """A function, handler, setter or computed field."""

        def write(scope: BodyChecker) -> core.Block:
            scope.purpose = purpose
            body = scope.body(statements)
            if restriction:
                scope.findings.effects.restricted.append((restriction, scope.uses))
            if scope.reachable and purpose.default is None and purpose.result not in (NOTHING, UNKNOWN):
                message = f"`{layer.node.name.text}` can reach its end without giving {purpose.result}"
                scope.report("missing-return", message, layer.span, hint="end every path with `return`")
            return body

        function = self.build(
            layer.file,
            title,
            layer.span,
            arguments,
            write,
            effects_key=effects_key,
            inheritance=inheritance,
            written=layer.node,
        )
        function.default = purpose.default
        function.extent = layer.node.span
        self.functions.append(function)
        return function

    def extern(self, layer: Layer, node: ast.Function, signature: Signature, effects_key: Hashable) -> Function:
        """With a result, a question to the host, whose body is the fallback. Without one, an effect for the host."""
        span = layer.span
        is_question = signature.result is not NOTHING
        arguments = [(parameter.name, parameter.type) for parameter in signature.parameters]
        name = core.Literal(span, node.name.text)
        given = (name, *(core.Local(span, slot) for slot in range(len(arguments))))
        if node.body and not is_question:
            hint = "remove the body, or declare a result to make it a question"
            self.symbols.problems.report("misplaced", "an effect for the host has no body", span, hint=hint)
        call = core.Return(span, core.Builtin(span, "extern" if is_question else "emit", given))
        if node.body and is_question:
            purpose = Purpose(signature.result)
            function = self.block(
                layer, node.name.text, node.body, arguments, purpose, effects_key, None, effects.EXTERN
            )
            bound = core.Branch(span, core.Builtin(span, "is_bound", (name,)), (call,))
            function.body = (core.If(span, (bound,), function.body),)
        else:
            function = self.build(layer.file, node.name.text, span, arguments, lambda _: (call,))
        effect = effects.Effect.READS if is_question else effects.Effect.WRITES
        self.findings.effects.bodies.setdefault(effects_key, []).append(effects.Use(effect, span))
        return function

    def scenario(self, file: File, title: str, span: Span, statements: ast.Block, *, is_test: bool) -> Function:
        def write(scope: BodyChecker) -> core.Block:
            scope.purpose = Purpose(is_scenario=True)
            scope.in_test |= is_test
            body = scope.body(statements)
            if is_test:
                scope.findings.effects.tests.append((span, scope.uses))
            return body

        def build_values(at: Span, write_values: Callable[[BodyChecker], core.Block]) -> Function:
            return self.build(file, "`vary const`", at, (), write_values)

        function = self.build(file, title, span, (), write)
        function.sweeps = tuple(check_sweeps(self.scope(file), statements, build_values))
        return function

    def event_arguments(self, names: Sequence[ast.Name], event: Member) -> list[Argument]:
        """A handler names the event's arguments in order, and may stop early."""
        declared = [parameter.name for parameter in event.signature.parameters]
        hint = f"`{event.name}` has {listing(declared) or 'no arguments'}"
        for position, name in enumerate(names):
            if name.text == "self":
                hint = "leave it out: a member has `self` already"
                self.symbols.problems.report("arguments", "`self` is not an argument", name.span, hint=hint)
                return self.event_arguments([other for other in names if other != name], event)
            if position >= len(declared):
                self.symbols.problems.report("arguments", "the event has no more arguments", name.span, hint=hint)
            elif name.text in declared and declared[position] != name.text:
                message = f"the argument in this place is `{declared[position]}`"
                self.symbols.problems.report("arguments", message, name.span, hint=hint)
            elif name in names[:position] and name.text != "_":
                self.symbols.problems.report("duplicate", f"`{name.text}` is in this list twice", name.span)
        chosen = [name.text for name in names] + [""] * len(declared)
        types = [parameter.type for parameter in event.signature.parameters]
        return list(zip(chosen, types + [UNKNOWN] * (len(names) - len(types)), strict=False))

    def reaction(self, shape: Shape, layer: Layer, node: ast.Reaction, event: Member) -> Function:
        def write(scope: BodyChecker) -> core.Block:
            scope.purpose = Purpose(may_prevent=node.phase == "before")
            if node.condition is None:
                return scope.body(node.body)
            with scope.restricted(effects.CONDITION):
                test = condition(scope, node.condition)
            scope.narrowings = test.if_true
            guarded = core.If(node.span, (core.Branch(node.span, test.node, scope.body(node.body)),), ())
            scope.findings.effects.statements.append((guarded, scope.uses))
            return (guarded,)

        # Unlike `self.holder`, a receiver called `holder` is known to be of the event's family.
        receiver = "" if node.subject.text == "self" else node.subject.text, EntityType(event.family)
        arguments = [_self(shape), receiver, *self.event_arguments(node.parameters, event)]
        if node.is_any and node.subject in node.parameters and node.subject.text != "_":
            message = f"`{node.subject.text}` names both the receiver and an argument"
            self.symbols.problems.report("duplicate", message, node.subject.span, hint="rename one of them")
        if node.is_any:
            warn_of_hidden_name(self.symbols, layer.file, node, event)
        title = f"{node.phase} {'any ' if node.is_any else ''}{node.subject.text}.{event.name}"
        is_before = node.phase == "before"
        function = self.build(
            layer.file, title, layer.span, arguments, write, effects_key=event, written=node, reads_back=is_before
        )
        function.extent = node.span
        self.functions.append(function)
        return function

    def modifier(self, shape: Shape, layer: Layer, node: ast.Modifier, stat: Member) -> Modifier:
        subject = subject_of(node)
        checker = ModifierChecker(shape, node, subject, stat)
        owner = "holder" if subject is Subject.HOLDER else "", EntityType(stat.family)
        function = self.build(layer.file, f"modifier of {stat.name}", node.span, [_self(shape), owner], checker.lower)
        function.stat = stat.name
        self.modifiers.append(checker.checked)
        self.functions.append(function)
        rounds_down = self.scope(layer.file).type_of(checker.stat) is INT
        return Modifier(
            checker.stat.family, checker.stage, checker.operation, function, checker.gives_list, rounds_down
        )

    def timer_condition(self, shape: Shape, layer: Layer, node: ast.Expr) -> Function:
        if isinstance(node, ast.Name) and node.text in self.symbols.member_names(shape.category):
            node = own_field(node)

        def write(scope: BodyChecker) -> core.Block:
            with scope.restricted(effects.CONDITION):
                return (core.Return(node.span, condition(scope, node).node),)

        return self.build(layer.file, f"timer {layer.node.name.text}", node.span, [_self(shape)], write)

    def timer_rule(self, shape: Shape, layer: Layer, rule: ast.TimerRule) -> TimerRule:
        def write_marks(scope: BodyChecker) -> core.Block:
            lists = []
            with scope.restricted(effects.CONSTANT):
                for mark in map(scope.value, rule.marks):
                    if mark.type is RANGE or isinstance(mark.type, ListOf):
                        lists.append(scope.coerce(mark, ListOf(INT), "a list of marks"))
                    else:
                        lists.append(core.Builtin(rule.span, "make_list", (scope.coerce(mark, INT, "a mark"),)))
            return (core.Return(rule.span, core.Builtin(rule.span, "concatenate", tuple(lists))),)

        title = f"timer {layer.node.name.text}"
        kind = [("self", KindOf(EntityType(shape.category)))]
        marks = self.build(layer.file, title, rule.span, kind, write_marks) if rule.marks else None
        function = self.block(layer, title, rule.body, [_self(shape)], Purpose(), None)
        function.span = rule.span
        if marks:
            marks.is_value = True
        return TimerRule(marks, function)


def _self(shape: Shape) -> Argument:
    return "self", EntityType(shape.category)
