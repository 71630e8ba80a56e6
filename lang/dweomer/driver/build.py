"""A program that is ready to run on either back end. This module is light: it imports the rest as it is needed."""

from __future__ import annotations

import threading
from functools import cached_property
from typing import TYPE_CHECKING

from dweomer.driver.packing import Packer, Unpacker
from dweomer.ir.callables import Function
from dweomer.ir.program import Program
from dweomer.runtime.compiled import Code, Compiled, Image
from dweomer.runtime.limits import Limits
from dweomer.runtime.linking import Module, link
from dweomer.runtime.machine import Machine
from dweomer.runtime.scenarios import Case
from dweomer.support.stack import retried_with_more_stack

if TYPE_CHECKING:
    from dweomer.checker.check import Checked
    from dweomer.compiler.facts import Facts
    from dweomer.syntax.diagnostics import Diagnostic


class Build:
    def __init__(self, program: Program, checked: Checked | None = None, rest: Unpacker | None = None) -> None:
        self.program = program
        self._checked = checked
        self._rest = rest
        self._has_bodies = rest is None
        self._unpacking = threading.RLock()

    @classmethod
    def of(cls, checked: Checked) -> Build:
        return cls(checked.program, checked)

    def machine(self, seed: int | str = 0, limits: Limits | None = None, *, interpret: bool = False) -> Machine:
        """A new machine, which the caller must start."""
        if not interpret and self.image:
            return Compiled(self.image, seed, limits)
        from dweomer.runtime.interpreter import Interpreter

        return Interpreter(self.with_bodies(), seed, limits)

    @cached_property
    def warnings(self) -> tuple[Diagnostic, ...]:
        return tuple(self.checked().warnings)

    @cached_property
    def module(self) -> Module | None:
        from dweomer.compiler.modules import lower_program

        try:
            return retried_with_more_stack(lower_program)(self.program)
        except RecursionError:  # from Python's own compiler, whose depth is fixed since 3.12
            return None

    @cached_property
    def image(self) -> Image | None:
        if self.module is None:
            return None
        image = Image(self.program, self.module.stat_inputs, self.with_bodies)
        image.entries = link(image, self.module)
        return image

    @cached_property
    def cases(self) -> list[Case]:
        """The cases that the scenario's `vary` lines make. Raises ScriptError."""
        from dweomer.runtime.cases import cases

        return cases(self.with_bodies(), self.program.scenario)

    def lower(self, function: Function) -> Code | None:
        """One more function for the compiled back end, which nothing else calls. None if it cannot be lowered."""
        assert self.image
        try:
            module = self._module_of(function)
        except RecursionError:
            return None
        return module and link(self.image, module)[function,]

    @retried_with_more_stack
    def _module_of(self, function: Function) -> Module | None:
        from dweomer.compiler.modules import ModuleBuilder

        assert self.image
        try:
            return ModuleBuilder(self._facts, self.image.entries).build([(function,)])
        finally:
            self._facts.forget_functions()

    @cached_property
    def _facts(self) -> Facts:
        from dweomer.compiler.facts import Facts

        assert self.module
        return Facts(self.with_bodies(), self.module.stat_inputs)

    # The stages of a packed build

    @retried_with_more_stack
    def pack(self, *, with_cases: bool = False, with_checker: bool = False) -> bytes:
        packer = Packer()
        program = self.with_bodies()
        later = {"reporters": program.reporters, "functions": program.functions}
        known = {"module": self.module, "warnings": self.warnings, **({"cases": self.cases} if with_cases else {})}
        packer.stage(({name: value for name, value in vars(program).items() if name not in later}, known))
        packer.stage(later)
        packer.stage(packer.bodies())
        if with_checker:
            from dweomer.checker.symbols import Member, Shape

            packer.flatten([Member, Shape])
            packer.stage(self.checked()[1:])
            packer.stage(packer.bodies())
        return packer.packed()

    @classmethod
    def unpack(cls, packed: bytes) -> Build:
        """Unpickling can run code, so give this only bytes that `pack` made for the same user."""
        rest = Unpacker(packed)
        program = Program()
        state, known = rest.stage()
        for name, value in state.items():
            setattr(program, name, value)
        build = cls(program, rest=rest)
        vars(build).update(known)
        return build

    def with_bodies(self) -> Program:
        """The program with its function bodies unpacked, which the interpreter needs and compiled code does not."""
        with self._unpacking:
            if self._rest and not self._has_bodies:
                vars(self.program).update(self._rest.stage())
                self._restore_bodies(self._rest)
                self._has_bodies = True
        return self.program

    def checked(self) -> Checked:
        with self._unpacking:
            if self._checked is None:
                from dweomer.checker.check import Checked

                assert self._rest
                self._checked = Checked(self.with_bodies(), *self._rest.stage())
                self._restore_bodies(self._rest)
                self._rest = None
        return self._checked

    def _restore_bodies(self, rest: Unpacker) -> None:
        for function, body in rest.stage():
            function.body = body
