"""Lowering a whole program, or more code for one that is already running."""

import ast
import marshal
import warnings
from array import array
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress

from dweomer.compiler.facts import Facts
from dweomer.compiler.fused import FusedEmitter, Marks, marks_of, modified_stats
from dweomer.compiler.searches import indexed_fields
from dweomer.compiler.stat_dependencies import stat_inputs
from dweomer.compiler.statements import FunctionEmitter, TooDeeplyNested
from dweomer.ir.callables import Chain, Event, Function
from dweomer.ir.program import Kind, Program, Sort, Timer
from dweomer.ir.types import Category
from dweomer.runtime.faults import Fault
from dweomer.runtime.interpreter import Interpreter
from dweomer.runtime.limits import Limits
from dweomer.runtime.linking import Link, Module
from dweomer.support.system import collector_paused
from dweomer.syntax.source import Span

_WHILE_LOADING = Limits(steps=500_000, seconds=1)


def lower_program(program: Program) -> Module | None:
    """None for a program that nests deeper than Python can, which the interpreter must then run."""
    with collector_paused():
        machine = Interpreter(program, limits=_WHILE_LOADING)
        _evaluate_values(machine)
        _evaluate_fields(machine)
        chains = (*_top_level_chains(program), *_member_chains(program))
        facts = Facts(program, stat_inputs(program), indexed_fields(program))
        return ModuleBuilder(facts).build(chains, with_fused=True)


def lower_on_top(program: Program, libraries: Program, lowered: Module) -> Module | None:
    """Only what a program adds to its libraries, whose kinds it shares. It is linked after their module."""
    with collector_paused():
        program.constants.update(libraries.constants)
        _evaluate_values(Interpreter(program, limits=_WHILE_LOADING))
        builder = ModuleBuilder(Facts(program, lowered.stat_inputs, lowered.indexed), lowered.entries, lowered.fused)
        return builder.build(chain for chain in _top_level_chains(program) if chain not in lowered.entries)


class ModuleBuilder:
    def __init__(self, facts: Facts, linked: Container[Chain] = (), fused: Iterable[tuple[Category, str]] = ()) -> None:
        """`linked` and `fused` are the functions that the image will have already."""
        self.facts = facts
        self.links: dict[str, Link] = {}
        self.not_inlinable: set[Function] = set()
        """The functions for which inlining has been tried and has failed."""
        self._linked = linked
        self._link_names: dict[tuple[str, object], str] = {}
        self._entries: dict[Chain, str] = {}
        self.fused = {key: self.link("fused", key) for key in fused}
        self._pending: list[Chain] = []
        self._sites = array("i", [0, 0, 0, 0])

    def build(self, chains: Iterable[Chain], *, with_fused: bool = False) -> Module | None:
        for chain in chains:
            self.entry(chain)
        try:
            body = [*self._lower_fused()] if with_fused else []
            for chain in self._pending:  # lowering a function adds its callees to this list
                body.append(FunctionEmitter(self, chain).function(self._entries[chain]))
            with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
                code = compile(ast.Module(body, []), "<dweomer>", "exec")
        except (TooDeeplyNested, SyntaxError):
            return None
        fused = self.fused if with_fused else {}
        return Module(
            marshal.dumps(code),
            self.links,
            self._entries,
            fused,
            self.facts.stat_inputs,
            self.facts.indexed,
            self._sites,
        )

    def _lower_fused(self) -> Iterator[ast.stmt]:
        program = self.facts.program
        ticks = dict[object, list[tuple[Kind, Timer, Marks]]]()
        for (family, key), field, by_subject in modified_stats(program):
            name = self.fused[family, key] = f"stat{len(self.fused)}"
            yield FusedEmitter(self, ()).stat(name, key, field, by_subject)
        for kind in (*program.kinds, program.placeholder):
            for timer in kind.timers:
                if (marks := marks_of(program, kind, timer)) is not None:
                    # Kinds whose timers would lower to the same code share one function.
                    code = timer.key, timer.conditions, tuple(rule.function for rule in timer.rules), marks
                    ticks.setdefault(code, []).append((kind, timer, marks))
        for number, alike in enumerate(ticks.values()):
            name = f"tick{number}"
            kinds = [kind for kind, _, _ in alike]
            _, timer, marks = alike[0]
            self.fused.update({(kind, f"timer {timer.key}"): name for kind in kinds})
            yield FusedEmitter(self, ()).tick(name, timer, marks, kinds)

    def entry(self, chain: Chain) -> str:
        """The name of the function that runs a chain."""
        if chain in self._linked:
            return self.link("entry", chain)
        if chain not in self._entries:
            reachable = self.facts.reachable_part(chain)
            if reachable not in self._entries:
                self._entries[reachable] = f"f{len(self._pending)}"
                self._pending.append(reachable)
            self._entries[chain] = self._entries[reachable]
        return self._entries[chain]

    def link(self, sort: str, what: object) -> str:
        """The name by which generated code reaches an object. `runtime/linking.py` resolves each sort of link."""
        key = sort, id(what) if sort == "value" else what
        if key not in self._link_names:
            self._link_names[key] = name = f"k{len(self.links)}"
            self.links[name] = Link(sort, what)
        return self._link_names[key]

    def site(self, span: Span) -> dict[str, int]:
        """A location for Python's nodes. Its line number is the span's index, so a traceback leads to the script."""
        line = len(self._sites) // 2
        self._sites.extend((span.start, span.end))
        return {"lineno": line, "end_lineno": line, "col_offset": 0, "end_col_offset": 0}


def _evaluate_values(machine: Interpreter) -> None:
    """All constants share one allowance of steps. Any that fails is left until a game needs it."""
    for routine in machine.program.values:
        with suppress(Fault):
            machine.default(routine)


def _evaluate_fields(machine: Interpreter) -> None:
    for kind in (*machine.program.kinds, machine.program.placeholder):
        with suppress(Fault):
            machine.show(kind)
        for key, field in kind.fields.items():
            if field.chain and field.sort is not Sort.COMPUTED:
                with suppress(Fault):
                    machine.data(kind, key)
        for marks in (rule.marks for timer in kind.timers for rule in timer.rules if rule.marks):
            with suppress(Fault):
                machine.constant((marks,), kind)


def _top_level_chains(program: Program) -> Iterator[Chain]:
    """All that the machine or a host can call. What those call in turn is found as they are lowered."""
    yield from ((scenario.function,) for scenario in (program.scenario, *program.tests))
    yield from (variable.initial.chain for variable in program.variables)
    yield program.new_game.chain
    yield program.option_label.chain
    for target, signature, _ in (verb for verbs in program.names.verbs.values() for verb in verbs):
        yield from (parameter.default.chain for parameter in signature.parameters if parameter.default)
        if not isinstance(target, Event | str):
            yield target.chain
    yield from (default.chain for default in program.names.record_defaults.values())


def _member_chains(program: Program) -> Iterator[Chain]:
    for kind in (*program.kinds, program.placeholder):
        yield from (field.chain for field in kind.fields.values() if field.sort is Sort.COMPUTED)
        yield from (field.setter for field in kind.fields.values() if field.setter)
        yield from filter(None, (*kind.methods.values(), *kind.handlers.values()))
        yield from ((each.function,) for group in kind.reactions.values() for each in group)
        yield from ((each.function,) for group in kind.modifiers.values() for each in group)
        for timer in kind.timers:
            yield from ((function,) for function in (*timer.conditions, *(rule.function for rule in timer.rules)))
