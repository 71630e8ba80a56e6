"""A program that is ready to run on either back end. This module is light: it imports the rest as it is needed."""

from __future__ import annotations

import pickle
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
    def __init__(
        self, program: Program, checked: Checked | None = None, rest: Unpacker | None = None, base: Build | None = None
    ) -> None:
        """`base` is the build of its libraries, if it was checked on top of them."""
        self.program = program
        self.base = base
        self._packed_objects = rest.objects if rest else []
        self.packed_disk = b""
        """If it was unpacked, a pickle of the disk that its package is to have."""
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

    @property
    def is_compiled(self) -> bool:
        """Whether it, or the base that is most of it, has been compiled already."""
        return "modules" in vars(self) or (self.base is not None and self.base.is_compiled)

    @cached_property
    def warnings(self) -> tuple[Diagnostic, ...]:
        return tuple(self.checked().warnings)

    @cached_property
    def modules(self) -> tuple[Module, ...]:
        """Its compiled code, in the order of linking. Empty if it cannot be compiled."""
        from dweomer.compiler.modules import lower_on_top, lower_program

        try:
            if self.base is None:
                module = retried_with_more_stack(lower_program)(self.program)
                return (module,) if module else ()
            if not (below := self.base.modules):
                return ()
            module = retried_with_more_stack(lower_on_top)(self.program, self.base.program, *below)
            return (*below, module) if module else ()
        except RecursionError:  # from Python's own compiler, whose depth is fixed since 3.12
            return ()

    @cached_property
    def image(self) -> Image | None:
        if not self.modules:
            return None
        image = Image(self.program, self.modules[0].stat_inputs, self.with_bodies)
        image.indexed = self.modules[0].indexed
        for module in self.modules:
            image.entries.update(link(image, module))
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

        return Facts(self.with_bodies(), self.modules[0].stat_inputs, self.modules[0].indexed)

    # The stages of a packed build

    @retried_with_more_stack
    def pack(
        self, *, with_code: bool = True, with_cases: bool = False, with_checker: bool = False, on_base: bool = False
    ) -> bytes:
        """With `on_base`, it holds only what it adds to its base, which must have been packed or unpacked."""
        from dweomer.ir.core import Measure, Observe

        below = self.base if on_base else None
        packer = Packer(below._packed_objects if below else ())
        packer.flatten([Measure, Observe])
        program = self.with_bodies()
        later = {"reporters": program.reporters, "functions": program.functions}
        known: dict[str, object] = {"warnings": self.warnings}
        if with_code:
            known["modules"] = self.modules[len(below.modules) :] if below else self.modules
        if with_cases:
            known["cases"] = self.cases
        packer.stage(({name: value for name, value in vars(program).items() if name not in later}, known))
        packer.stage(later)
        packer.stage(packer.bodies())
        if with_checker:
            from dweomer.checker.symbols import Member, Shape

            packer.flatten([Member, Shape])
            packer.stage(self.checked()[1:])
            packer.stage(packer.bodies())
            self._packed_objects = packer.objects
        return packer.packed()

    @classmethod
    def unpack(cls, packed: bytes, base: Build | None = None) -> Build:
        """Unpickling can run code, so give this only bytes that `pack` made for the same user."""
        rest = Unpacker(packed, base._packed_object if base else None)
        program = Program()
        state, known = rest.stage()
        for name, value in state.items():
            setattr(program, name, value)
        build = cls(program, rest=rest, base=base)
        vars(build).update(known)
        if base and build.modules:
            build.modules = (*base.modules, *build.modules)
        return build

    def _packed_object(self, number: int) -> object:
        for next_stage in (self.with_bodies, self.checked):
            if number >= len(self._packed_objects):
                next_stage()
        return self._packed_objects[number]

    def with_bodies(self) -> Program:
        """The program with its function bodies unpacked, which the interpreter needs and compiled code does not."""
        with self._unpacking:
            if self._rest and not self._has_bodies:
                if self.base:
                    self.base.with_bodies()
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
                if self.packed_disk:
                    self._checked.package.disk = pickle.loads(self.packed_disk)
        return self._checked

    def _restore_bodies(self, rest: Unpacker) -> None:
        for function, body in rest.stage():
            function.body = body
