"""What the checker, the back ends and the solver need to know about each builtin, in one table.

A builtin has three parts: a signature in checker/builtins.py, a row here, and an implementation in
runtime/operations.py or runtime/machine.py. An operator, such as `+`, is a builtin with no signature of its own.
"""

from collections.abc import Sized
from enum import Enum, auto
from typing import NamedTuple


class State(Enum):
    """How much of the game a builtin reads or changes."""

    NONE = auto()
    """Its result follows from its arguments and the program."""
    STRUCTURE = auto()
    """It reads only an entity's kind, whether it exists, or what it holds."""
    ANY = auto()
    """It may use any cell, the dice, the messages, the player or the host."""


class Traits(NamedTuple):
    """No trait has a default, so that a new builtin must state each."""

    state: State
    folds: bool
    """Whether the compiler may evaluate it ahead of time when its arguments are constants."""
    calls_scripts: bool
    """Whether script code can run before it returns, directly or through the host."""
    draws: bool
    """Whether its result is a draw from the game's dice, which a trace reports."""
    bulk: bool
    """Whether it goes through the whole of each list, map or text that it is given, and so is charged by length."""
    builds: bool
    """Whether its result contains its arguments, so that a nested result must be checked against the size limits."""
    searches: bool
    """Whether it compares or hashes an argument, which for a nested value takes time that steps do not count."""
    accumulates: bool
    """Whether the solver may skip `x op= y` when nothing reads x. The others can divide by zero, or soon overflow."""


NONE, STRUCTURE, ANY = State
YES = True
no = False

# fmt: off
TRAITS: dict[str, Traits] = {
    # Numbers and tests
    #                            state      folds  calls  draws  bulk   builds search accumulates
    "add":                Traits(NONE,      YES,   no,    no,    no,    no,    no,    YES),
    "subtract":           Traits(NONE,      YES,   no,    no,    no,    no,    no,    YES),
    "multiply":           Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "divide":             Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "floor_divide":       Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "modulo":             Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "negate":             Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "abs":                Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "round_down":         Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "round_up":           Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "round":              Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "clamp":              Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "power":              Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "whole_power":        Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "square_root":        Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "sum":                Traits(NONE,      YES,   no,    no,    YES,   no,    no,    no),
    "min":                Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "max":                Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "min_item":           Traits(NONE,      YES,   no,    no,    YES,   no,    no,    no),
    "max_item":           Traits(NONE,      YES,   no,    no,    YES,   no,    no,    no),
    "not":                Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "short_cut":          Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "equal":              Traits(NONE,      YES,   no,    no,    YES,   no,    YES,   no),
    "less":               Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "at_most":            Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "greater":            Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "at_least":           Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "any":                Traits(NONE,      YES,   no,    no,    YES,   no,    no,    no),
    "all":                Traits(NONE,      YES,   no,    no,    YES,   no,    no,    no),
    # Collections and records
    #                            state      folds  calls  draws  bulk   builds search accumulates
    "make_list":          Traits(NONE,      YES,   no,    no,    no,    YES,   no,    no),
    "make_map":           Traits(NONE,      YES,   no,    no,    no,    YES,   no,    no),
    "make_record":        Traits(NONE,      YES,   no,    no,    no,    YES,   no,    no),
    "map_of_pairs":       Traits(NONE,      YES,   no,    no,    YES,   YES,   no,    no),
    "range":              Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "range_list":         Traits(NONE,      YES,   no,    no,    YES,   no,    no,    no),
    "item":               Traits(NONE,      YES,   no,    no,    no,    no,    YES,   no),
    "part":               Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "slice":              Traits(NONE,      YES,   no,    no,    YES,   no,    no,    no),
    "count":              Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "is_in":              Traits(NONE,      YES,   no,    no,    no,    no,    YES,   no),
    "index_of":           Traits(NONE,      YES,   no,    no,    YES,   no,    YES,   no),
    "concatenate":        Traits(NONE,      YES,   no,    no,    YES,   YES,   no,    YES),
    "remove":             Traits(NONE,      YES,   no,    no,    YES,   no,    YES,   YES),
    "merge":              Traits(NONE,      YES,   no,    no,    YES,   YES,   no,    YES),
    "sorted":             Traits(NONE,      YES,   no,    no,    YES,   no,    no,    no),
    "sorted_by":          Traits(NONE,      YES,   no,    no,    YES,   no,    YES,   no),
    "keys":               Traits(NONE,      YES,   no,    no,    YES,   no,    no,    no),
    "values":             Traits(NONE,      YES,   no,    no,    YES,   no,    no,    no),
    "lookup":             Traits(NONE,      YES,   no,    no,    no,    no,    YES,   no),
    "members":            Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    # Only checker/borrowing.py makes these
    #                            state      folds  calls  draws  bulk   builds search accumulates
    "frozen":             Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "equals_empty":       Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "require_present":    Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    # Text
    #                            state      folds  calls  draws  bulk   builds search accumulates
    "upper":              Traits(NONE,      YES,   no,    no,    YES,   no,    no,    no),
    "lower":              Traits(NONE,      YES,   no,    no,    YES,   no,    no,    no),
    "replace":            Traits(NONE,      YES,   no,    no,    YES,   no,    no,    no),
    "words":              Traits(NONE,      YES,   no,    no,    YES,   no,    no,    no),
    "joined":             Traits(NONE,      YES,   no,    no,    YES,   no,    no,    no),
    "whole_number":       Traits(NONE,      YES,   no,    no,    YES,   no,    no,    no),
    "closest_match":      Traits(ANY,       no,    no,    no,    no,    no,    no,    no),
    "handle":             Traits(ANY,       no,    no,    no,    no,    no,    no,    no),
    "identifier":         Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    # Dice
    #                            state      folds  calls  draws  bulk   builds search accumulates
    "dice":               Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "dice_notation":      Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "range_dice":         Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "chance_dice":        Traits(NONE,      YES,   no,    no,    YES,   no,    no,    no),
    "weighted":           Traits(NONE,      YES,   no,    no,    YES,   no,    no,    no),
    "certain":            Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "dice_add":           Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "dice_subtract":      Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "dice_multiply":      Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "dice_floor_divide":  Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "dice_negate":        Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "highest":            Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "lowest":             Traits(NONE,      YES,   no,    no,    no,    no,    no,    no),
    "mean":               Traits(NONE,      no,    no,    no,    no,    no,    no,    no),
    "min_roll":           Traits(NONE,      no,    no,    no,    no,    no,    no,    no),
    "max_roll":           Traits(NONE,      no,    no,    no,    no,    no,    no,    no),
    "roll":               Traits(ANY,       no,    no,    YES,   no,    no,    no,    no),
    "pick":               Traits(ANY,       no,    no,    YES,   no,    no,    no,    no),
    "chance":             Traits(ANY,       no,    no,    YES,   no,    no,    no,    no),
    "secret_roll":        Traits(ANY,       no,    no,    no,    no,    no,    no,    no),
    "secret_place":       Traits(ANY,       no,    no,    no,    no,    no,    no,    no),
    # Entities and time
    #                            state      folds  calls  draws  bulk   builds search accumulates
    "kinds":              Traits(NONE,      no,    no,    no,    no,    no,    no,    no),
    "kind_of":            Traits(STRUCTURE, no,    no,    no,    no,    no,    no,    no),
    "is_a":               Traits(STRUCTURE, YES,   no,    no,    no,    no,    no,    no),
    "require":            Traits(STRUCTURE, YES,   no,    no,    no,    no,    no,    no),
    "exists":             Traits(STRUCTURE, no,    no,    no,    no,    no,    no,    no),
    "held":               Traits(STRUCTURE, no,    no,    no,    no,    no,    no,    no),
    "base":               Traits(ANY,       no,    YES,   no,    no,    no,    no,    no),
    "copy":               Traits(ANY,       no,    no,    no,    no,    no,    no,    no),
    "alike":              Traits(ANY,       no,    no,    no,    YES,   no,    YES,   no),
    "destroy":            Traits(ANY,       no,    YES,   no,    no,    no,    no,    no),
    "turn":               Traits(ANY,       no,    no,    no,    no,    no,    no,    no),
    "advance":            Traits(ANY,       no,    YES,   no,    no,    no,    no,    no),
    # The player and the host
    #                            state      folds  calls  draws  bulk   builds search accumulates
    "said":               Traits(ANY,       no,    no,    no,    no,    no,    no,    no),
    "answer":             Traits(ANY,       no,    no,    no,    no,    no,    no,    no),
    "ask":                Traits(ANY,       no,    YES,   no,    no,    no,    no,    no),
    "insist":             Traits(ANY,       no,    YES,   no,    no,    no,    no,    no),
    "extern":             Traits(ANY,       no,    YES,   no,    no,    no,    no,    no),
    "emit":               Traits(ANY,       no,    no,    no,    no,    no,    no,    no),
    "emitted":            Traits(ANY,       no,    no,    no,    no,    no,    no,    no),
    "is_bound":           Traits(ANY,       no,    no,    no,    no,    no,    no,    no),
    "fail":               Traits(NONE,      no,    no,    no,    no,    no,    no,    no),
    # Scenarios
    #                            state      folds  calls  draws  bulk   builds search accumulates
    "given":              Traits(ANY,       no,    no,    no,    no,    no,    no,    no),
    "is_swept":           Traits(ANY,       no,    no,    no,    no,    no,    no,    no),
    "swept":              Traits(ANY,       no,    no,    no,    no,    no,    no,    no),
}
# fmt: on

FOLDABLE = frozenset(name for name, traits in TRAITS.items() if traits.folds)
CALLING = frozenset(name for name, traits in TRAITS.items() if traits.calls_scripts)
DRAWING = frozenset(name for name, traits in TRAITS.items() if traits.draws)
BULK = frozenset(name for name, traits in TRAITS.items() if traits.bulk)
BUILDING = frozenset(name for name, traits in TRAITS.items() if traits.builds)
SEARCHING = frozenset(name for name, traits in TRAITS.items() if traits.searches)
ACCUMULATING = frozenset(name for name, traits in TRAITS.items() if traits.accumulates)

APPENDING = frozenset({"concatenate", "merge"})
"""The operators behind `+=` on a list, text or map."""


def is_edit(path: Sized, operator: str | None) -> bool:
    """Whether an assignment keeps most of the old value, and so is done in place (see runtime/drafts.py)."""
    return bool(path) or operator in APPENDING
