"""Notes which of the solver's shortcuts a search really takes."""

from contextlib import contextmanager

import pytest

from dweomer.odds import (
    bags,
    counters,
    flow,
    lowering,
    markov,
    partial,
    renumbering,
    results,
    rewriting,
    solver,
    summaries,
    tails,
)


def _swaps_entities(_, __, plan):
    return bool(plan.moves) and not plan.dropped


SHORTCUTS = {
    "an expression split": (lowering._Builder, "_new_local", None),
    "a step's summary reused": (summaries.Memo, "find", lambda memo, state: _finds(memo, state, summaries.Summary)),
    "a call's summary reused": (summaries.Memo, "find", lambda memo, state: _finds(memo, state, solver._CallSummary)),
    "an addition without a read": (summaries.Summaries, "_with_sums", lambda _, summary, __: summary.added_mask),
    "a call followed": (flow.Flow, "_follow", None),
    "a tail call as a loop": (lowering._Builder, "_repeating_body", None),
    "a sum carried round that loop": (lowering._Builder, "_add_to_result", None),
    "a bag asked": (bags, "ask", None),
    "a comprehension over a bag": (bags.Bag, "image", None),
    "entities swapped": (renumbering.Renumbering, "_apply", _swaps_entities),
    "a cycle eliminated": (markov.Absorber, "_substituted", None),
    "a counter": (counters.CountedChain, "solve", None),
    "a tail": (counters.CountedChain, "_finish", None),
    "a tail known only within bounds": (tails, "_within", None),
    "an uncertain mean widened": (tails, "_power_of_two", None),
    "an assignment that a tail may make": (partial.PartialExplorer, "_maybe_assign", None),
    "a list rolled as its loop goes": (lowering, "as_one_loop", rewriting.as_one_loop),
    "a loop over a bag": (partial.PartialExplorer, "_run_totals", None),
    "a roll for each item of a bag": (bags.Bag, "in_any_order", None),
    "edges bundled": (flow.Flow, "_bundle", None),
    "one report at a time": (results.Tally, "of_parts", None),
}


def _finds(memo, state, sort):
    return any(isinstance(table.get(state & footprint.mask), sort) for footprint, table in memo._tables.items())


@contextmanager
def noting_shortcuts():
    taken = set()

    def spy(name, original, counts):
        def spying(*arguments, **named):
            if name not in taken and (counts is None or counts(*arguments)):
                taken.add(name)
            return original(*arguments, **named)

        return spying

    with pytest.MonkeyPatch.context() as patch:
        for name, (owner, attribute, counts) in SHORTCUTS.items():
            patch.setattr(owner, attribute, spy(name, getattr(owner, attribute), counts))
        yield taken
