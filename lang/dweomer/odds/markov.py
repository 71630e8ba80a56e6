"""Where a `while` loop ends up: an absorbing Markov chain, solved by eliminating one state at a time."""

from collections.abc import Callable, Hashable
from fractions import Fraction

from dweomer.odds.distribution import Distribution, Trail, Weight, gather

_START = object()


def absorb(
    start: Distribution, rows: dict[Hashable, Distribution], endless: Hashable, spend: Callable[[int, int], None]
) -> Distribution:
    """The weight that reaches each outcome with no row. What can never get out goes to `endless`.

    `spend` is told how many operations were done, and on how many bits.
    """
    edges = {state: _as_chances(row) for state, row in [(_START, start), *rows.items()]}
    sources: dict[Hashable, dict[Hashable, None]] = {state: {} for state in rows}
    for state, targets in edges.items():
        for target in targets.keys() & rows.keys():
            sources[target][state] = None

    for state in _upstream_first(start, rows):
        onward = edges.pop(state)
        staying = onward.pop(state, 0)
        if not onward:
            onward = {endless: Trail() if isinstance(staying, Trail) else Fraction(1)}
        elif staying and not isinstance(staying, Trail):
            onward = {target: chance / (1 - staying) for target, chance in onward.items()}
        for source in sources.pop(state):
            if source in edges:
                outgoing = edges[source]
                arriving = outgoing.pop(state)
                for target, chance in onward.items():
                    outgoing[target] = outgoing.get(target, 0) + arriving * chance
                    if target in sources:
                        sources[target][source] = None
                spend(len(onward), 0 if isinstance(arriving, Trail) else arriving.denominator.bit_length())

    ends = edges[_START].items()
    return gather((end, w, 1) if isinstance(w, Trail) else (end, w.numerator, w.denominator) for end, w in ends)


def _as_chances(row: Distribution) -> dict[Hashable, Weight]:
    return {key: w if isinstance(w, Trail) else Fraction(w, row.total) for key, w in row.weights.items()}


def _upstream_first(start: Distribution, rows: dict[Hashable, Distribution]) -> list[Hashable]:
    """Reverse post-order. Where there are no cycles, each state then has only the start before it."""
    finished: list[Hashable] = []
    seen: set[Hashable] = set()
    path = [(_START, iter(start.weights))]
    while path:
        for target in path[-1][1]:
            if target in rows and target not in seen:
                seen.add(target)
                path.append((target, iter(rows[target].weights)))
                break
        else:
            finished.append(path.pop()[0])
    return finished[-2::-1]
