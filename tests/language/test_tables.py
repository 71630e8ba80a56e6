"""The tables that must name every builtin or every node. A gap in one would otherwise show only as a wrong result."""

import pytest

from dweomer.checker.builtins import BUILTINS
from dweomer.checker.effects import Effect
from dweomer.checker.leaves import CALLS_OR_LOOPS
from dweomer.compiler.stat_dependencies import READ_BY
from dweomer.compiler.statements import FunctionEmitter
from dweomer.ir import core
from dweomer.ir.builtins import DRAWING, FOLDABLE, TRAITS, State, Traits
from dweomer.runtime.interpreter import Interpreter
from dweomer.runtime.machine import GAME_OPERATIONS
from dweomer.runtime.operations import OPERATIONS

CLASSES = [each for each in vars(core).values() if isinstance(each, type) and issubclass(each, core.Node)]
NODES = {each for each in CLASSES if not any(each in other.__bases__ for other in CLASSES)}
FORMS = [form for forms in BUILTINS.values() for form in forms]


def test_each_implementation_has_a_row_and_each_row_an_implementation():
    assert TRAITS.keys() == OPERATIONS.keys() | GAME_OPERATIONS.keys()


def test_each_signature_has_a_row():
    assert {form.operation for form in FORMS} - TRAITS.keys() == set()


def test_a_row_cannot_leave_out_a_trait():
    with pytest.raises(TypeError, match=Traits._fields[-1]):
        Traits(*TRAITS["add"][:-1])


def test_only_what_needs_no_game_is_folded():
    assert not FOLDABLE & GAME_OPERATIONS.keys()


def test_rows_agree_with_the_effects_in_signatures():
    assert {form.operation for form in FORMS if form.effects == (Effect.ROLLS,)} == DRAWING
    assert {TRAITS[form.operation].state for form in FORMS if form.effects} == {State.ANY}


@pytest.mark.parametrize("table", [CALLS_OR_LOOPS, READ_BY], ids=["leaves", "stat_dependencies"])
def test_each_node_is_classified(table):
    assert table.keys() == NODES


@pytest.mark.parametrize(("back_end", "prefix"), [(Interpreter, "run_"), (FunctionEmitter, "lower_")])
def test_each_back_end_handles_each_expression_and_statement(back_end, prefix):
    missing = {node for node in NODES if not hasattr(back_end, prefix + node.__name__.lower())}
    assert missing == {core.Branch, core.Clause}  # their parents handle these
