"""Statements and blocks: control flow, what can be reached, and what is known on each path."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from attrs import frozen

from dweomer.checker.assignments import check_assign, check_become
from dweomer.checker.effects import Effect
from dweomer.checker.expressions import ExpressionChecker
from dweomer.checker.messages import as_refusal, check_say
from dweomer.checker.operators import compare, condition, kind_test
from dweomer.checker.scenarios import as_given, check_answer, check_expect, check_given, check_observe, check_vary
from dweomer.checker.scope import Narrowings, Typed
from dweomer.checker.signatures import resolve_type
from dweomer.checker.symbols import member_key
from dweomer.ir import core
from dweomer.ir.callables import Routine
from dweomer.ir.types import (
    BOOL,
    NONE,
    NOTHING,
    RANGE,
    RATIO,
    TEXT,
    UNKNOWN,
    EntityType,
    EnumType,
    KindOf,
    Optional,
    Type,
    TypeName,
    required,
    widen,
)
from dweomer.support.wording import listing
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import Remark

_MISTAKEN_FOR_CHANGES = ("abs", "lower", "max", "min", "replace", "round_down", "round_up", "sorted", "upper")


@frozen
class Purpose:
    """What a body is for, which decides how it may be left."""

    result: Type = NOTHING
    default: Routine | None = None
    """What it gives when it ends without a value."""
    may_prevent: bool = False
    is_scenario: bool = False


class BodyChecker(ExpressionChecker):
    purpose = Purpose()
    reachable = True
    _in_loop = False
    _loop_was_left = False

    def body(self, statements: ast.Block) -> core.Block:
        checked: list[core.Statement] = []
        for position, statement in enumerate(statements):
            if not self.reachable:
                see = Remark(statements[position - 1].span, "nothing gets past this")
                self.report("unreachable", "this line can never run", statement.span, hint="remove or move it", see=see)
                self.reachable = True
                checked += self.body(statements[position:])
                self.reachable = False
                break
            start = len(self.uses)
            checked.append(self._statement(statement))
            self.findings.effects.statements.append((checked[-1], self.uses[start:]))
        return tuple(checked)

    def _statement(self, node: ast.Statement) -> core.Statement:
        match node:
            case ast.Let():
                return self._let(node)
            case ast.Assign():
                return check_assign(self, node)
            case ast.Modify():
                return self._misplaced_modifier(node)
            case ast.Become():
                return check_become(self, node)
            case ast.Evaluate():
                meant = as_refusal(self, node) or as_given(self, node)
                return self._statement(meant) if meant else self._evaluate(node)
            case ast.If():
                return self._if(node)
            case ast.Match():
                return self._match(node)
            case ast.Choose():
                return self._choose(node)
            case ast.While():
                return self._while(node)
            case ast.For():
                return self._for(node)
            case ast.Return():
                return self._return(node)
            case ast.Jump():
                return self._jump(node)
            case ast.Say():
                self.reachable = not node.refuses
                return check_say(self, node)
            case ast.Fail():
                self.reachable = False
                reason = self.check(node.text, TEXT, "the reason")
                return core.Evaluate(node.span, core.Builtin(node.span, "fail", (reason,)))
            case ast.Vary() | ast.VaryConstant():
                if not self.purpose.is_scenario or len(self.blocks) > 1:
                    hint = "put it at the top level of a scenario, or directly in a test"
                    self.report("misplaced", "`vary` cannot be inside a block or function", node.span, hint=hint)
                if isinstance(
                    node, ast.VaryConstant
                ):  # sweeps.py checks it, and it takes effect before the game starts
                    return core.Jump(node.span, "pass")
                return check_vary(self, node)
            case ast.Given():
                if not self.purpose.is_scenario:
                    hint = "return what it tests, and write `given` in the scenario or test"
                    self.report("misplaced", "`given` cannot be inside a function", node.span, hint=hint)
                return check_given(self, node)
            case ast.Answer():
                return check_answer(self, node)
            case ast.Observe():
                return check_observe(self, node)
            case _:
                assert isinstance(node, ast.Expect)
                return check_expect(self, node)

    def _let(self, node: ast.Let) -> core.Statement:
        declared = node.annotation and resolve_type(self.symbols, self.file, node.annotation)
        declared = declared or self.inferred_locals.get(node.name.span)
        value = self.value(node.value, declared)
        type_ = declared or widen(value.type)
        converted = self.coerce(value, type_, f"`{node.name.text}`")
        local = self.declare_new(node.name, type_)
        return core.Assign(node.span, core.Local(node.name.span, local.slot), (), None, converted)

    def _misplaced_modifier(self, node: ast.Modify) -> core.Statement:
        target = node.target.span.text
        instead = "leave out the `as`"
        if function := {"at least": "max", "at most": "min"}.get(node.operator):
            name = node.target.name.text if isinstance(node.target, ast.Attribute) else ""
            is_stat = any(member.is_stat for member in self.symbols.members.get(member_key(name, self.file), ()))
            present = f"base({target})" if is_stat else target
            instead = f"write `{target} = {function}({present}, {node.value.span.text})`"
        message = "this is a modifier, which belongs in the `while` block of a type or kind"
        self.report("misplaced", message, node.span, hint=f"to change it once and for good, {instead}")
        return core.Jump(node.span, "pass")

    def _evaluate(self, node: ast.Evaluate) -> core.Statement:
        typed = self.infer(node.value)
        is_call = isinstance(node.value, ast.Call) or isinstance(typed.node, core.Inherited)
        if is_call and isinstance(typed.node, core.Builtin) and typed.node.name in _MISTAKEN_FOR_CHANGES:
            hint = "it gives a new value and changes nothing, so assign the result"
            self.report("no-effect", "this value is worked out and then dropped", node.span, hint=hint)
        elif not is_call and typed.type is not UNKNOWN:
            hint = "to assign, write `=`" if isinstance(node.value, ast.Compare) else "`say` or `observe` it"
            self.report("no-effect", "this value is worked out and then dropped", node.span, hint=hint)
        return core.Evaluate(node.span, typed.node)

    def _return(self, node: ast.Return) -> core.Statement:
        result = self.purpose.result
        default = self.purpose.default
        value: core.Expr = core.Constant(node.span, default) if default else core.Literal(node.span, None)
        if self.purpose.is_scenario:
            self.report("misplaced", "`return` is only for functions and handlers", node.span)
            return core.Evaluate(node.span, value)
        if node.value and result is NOTHING:
            hint = "declare what it gives, as in `-> Int`"
            self.report("wrong-type", "this is not declared to give a value", node.value.span, hint=hint)
        elif node.value:
            value = self.check(node.value, result, "the result")
        elif result not in (NOTHING, UNKNOWN) and default is None:
            self.report("missing-return", f"this `return` must give {result}", node.span)
        self.reachable = False
        return core.Return(node.span, value)

    def _jump(self, node: ast.Jump) -> core.Statement:
        if node.word in ("break", "continue") and not self._in_loop:
            self.report("misplaced", f"`{node.word}` is only for loops", node.span)
        elif node.word == "prevent" and not self.purpose.may_prevent:
            self.report("misplaced", "`prevent` is only for `before` reactions", node.span, hint="write `return`")
        else:
            self._loop_was_left |= node.word == "break"
            self.reachable = node.word == "pass"
        if node.word == "halt":
            self.record_use(Effect.HALTS, node.span)
        return core.Jump(node.span, node.word)

    # Branches

    def _branch(self, block: ast.Block, assumed: Narrowings, exits: list[Narrowings]) -> core.Block:
        """Check one branch. If its end can be reached, add the narrowings that hold there to `exits`."""
        with self.nested(), self.assuming(assumed):
            checked = self.body(block)
            if self.reachable:
                exits.append(self.narrowings)
        self.reachable = True
        return checked

    def _join_branches(self, exits: list[Narrowings]) -> None:
        self.reachable = bool(exits)
        first, *others = exits or [self.narrowings]
        self.narrowings = {path: type_ for path, type_ in first.items() if all(o.get(path) == type_ for o in others)}

    def _if(self, node: ast.If) -> core.Statement:
        branches = []
        exits: list[Narrowings] = []
        for branch in node.branches:
            test = condition(self, branch.condition)
            branches.append(core.Branch(branch.span, test.node, self._branch(branch.body, test.if_true, exits)))
            self.narrowings = {**self.narrowings, **test.if_false}
        otherwise = self._branch(node.otherwise or (), {}, exits)
        self._join_branches(exits)
        return core.If(node.span, tuple(branches), otherwise)

    def _split_else(self, arms: Sequence[ast.Arm]) -> tuple[Sequence[ast.Arm], ast.Arm | None]:
        for position, arm in enumerate(arms):
            if not arm.heads:
                for late in arms[position + 1 : position + 2]:
                    self.report("unreachable", "nothing is left after `else`", late.span, hint="put `else` last")
                return arms[:position], arm
        return arms, None

    def _choose(self, node: ast.Choose) -> core.Statement:
        self.record_use(Effect.ROLLS, node.span)
        arms, last = self._split_else(node.arms)
        branches = []
        exits: list[Narrowings] = []
        for arm in arms:
            for extra in arm.heads[1:]:
                self.report("syntax", "each line of a `choose` has one chance", extra.span)
            chance = self.check(arm.heads[0], RATIO, "a chance")
            branches.append(core.Branch(arm.span, chance, self._branch(arm.body, {}, exits)))
        otherwise = self._branch(last.body, {}, exits) if last else None
        self._join_branches(exits)
        self.findings.chances.sets.append((node.span, [branch.test for branch in branches], last is not None))
        return core.Choose(node.span, tuple(branches), otherwise)

    def _match(self, node: ast.Match) -> core.Statement:
        """A `match` is lowered to an `if` chain on a temporary."""
        subject = self.value(node.subject)
        slot = self.new_slot()
        kept: core.Expr = core.Bind(node.subject.span, slot, subject.node)
        arms, last = self._split_else(node.arms)
        if last and not arms:
            self.report("no-effect", "this `match` has no arm but `else`", node.subject.span, hint="add one above it")
        covered: set[object] = set()
        branches = []
        exits: list[Narrowings] = []
        for arm in arms:
            tests = []
            for head in arm.heads:
                tests.append(self._case(Typed(kept, subject.type), node.subject, head, covered))
                kept = core.Local(node.subject.span, slot)
            either = tests[-1].node
            for test in reversed(tests[:-1]):
                either = core.Conditional(arm.span, test.node, core.Literal(arm.span, True), either)
            body = self._branch(arm.body, tests[0].if_true if len(tests) == 1 else {}, exits)
            branches.append(core.Branch(arm.span, either, body))
            self.narrowings = {
                **self.narrowings,
                **{path: type_ for test in tests for path, type_ in test.if_false.items()},
            }
        otherwise = self._branch(last.body, {}, exits) if last else None
        if last is None and subject.type is not UNKNOWN and UNKNOWN not in covered:
            self._require_every_case(node, subject.type, covered)
        self._join_branches(exits)
        return core.If(node.span, tuple(branches), otherwise)

    def _case(self, subject: Typed, written: ast.Expr, head: ast.Expr, covered: set[object]) -> Typed:
        pattern = self.infer(head, subject.type)
        if pattern.type is UNKNOWN:
            covered.add(UNKNOWN)
        elif isinstance(pattern.node, core.Literal):
            if pattern.node.value in covered:
                self.report("unreachable", "an earlier line already matches this", head.span, hint="remove it")
            covered.add(pattern.node.value)
        is_entity = isinstance(required(subject.type), EntityType)
        if isinstance(pattern.type, TypeName) or (is_entity and isinstance(pattern.type, KindOf)):
            return kind_test(self, head.span, subject, pattern, written)
        return compare(self, head.span, "in" if pattern.type is RANGE else "==", subject, pattern, (written,))

    def _require_every_case(self, node: ast.Match, type_: Type, covered: set[object]) -> None:
        present = required(type_)
        cases: dict[str, object] = {"none": None} if isinstance(type_, Optional) or type_ is NONE else {}
        if isinstance(present, EnumType):
            cases |= present.members
        elif present is BOOL:
            cases |= {"true": True, "false": False}
        else:
            message = f"a `match` on {widen(type_)} cannot list every case"
            self.report("missing-case", message, node.subject.span, hint="end it with `else:`")
            return
        if missing := [name for name, case in cases.items() if case not in covered]:
            hint = "add a line for each, or end it with `else:`"
            self.report("missing-case", f"this `match` misses {listing(missing)}", node.subject.span, hint=hint)

    # Loops

    @contextmanager
    def _looping(self, node: ast.While | ast.For) -> Iterator[None]:
        # A narrowing of something that the body assigns may not hold on the second pass.
        for inner in ast.walk(node.body):
            if isinstance(inner, ast.Assign) and inner.operator == "=":
                self.forget(self.path(inner.target))
        outer = self._in_loop, self._loop_was_left
        self._in_loop = True
        self._loop_was_left = False
        with self.nested():
            yield
        self._in_loop, self._loop_was_left = outer

    def _while(self, node: ast.While) -> core.Statement:
        with self._looping(node):
            test = condition(self, node.condition)
            loop = core.While(node.span, self._branch(node.body, test.if_true, []), test.node)
            if not self._loop_was_left:
                self.narrowings = {**self.narrowings, **test.if_false}
                self.reachable = not (isinstance(test.node, core.Literal) and test.node.value is True)
        return loop

    def _for(self, node: ast.For) -> core.Statement:
        source, item = self.loop_source(node.source)
        with self._looping(node):
            local = self.declare(node.name.text, item, node.name.span)
            return core.For(node.span, self._branch(node.body, {}, []), local.slot, source)
