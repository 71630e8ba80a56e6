"""Odds the slow and plain way: play every path from the start, with nothing merged, forgotten or put off."""

import heapq
import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count, permutations

from dweomer.runtime.dice import Combined, Uniform
from dweomer.runtime.faults import DROPPED, Fault
from dweomer.runtime.interpreter import Interpreter
from dweomer.runtime.operations import OPERATIONS
from dweomer.runtime.scenarios import observations, play
from dweomer.runtime.values import as_json

_MOST_DRAWS = 200


class _TooLong(Exception):
    """This path, and all that branch from it, stay unvisited."""


@dataclass
class Enumeration:
    observed: dict = field(default_factory=lambda: defaultdict(Counter))
    """For each name, the chance of each value, which is given as JSON."""
    failing: Fraction = Fraction(0)
    dropped: Fraction = Fraction(0)
    unvisited: Fraction = Fraction(1)

    def given(self):
        """As shares of all that `given` was not seen to drop. What was seen is still a lower bound on the truth."""
        kept = 1 - self.dropped
        observed = {
            name: Counter({value: p / kept for value, p in seen.items()}) for name, seen in self.observed.items()
        }
        return Enumeration(defaultdict(Counter, observed), self.failing / kept, Fraction(0), self.unvisited / kept)


class _Follower(Interpreter):
    """Follows a path as far as it goes, then takes each first outcome and notes the others."""

    def __init__(self, program, path):
        super().__init__(program)
        self.path, self.taken_so_far, self.chance = path, [], Fraction(1)
        self.alternatives, self.secrets = [], {}

    def draw(self, dice):
        if isinstance(dice, Combined):
            return OPERATIONS[dice.operation](self.draw(dice.left), self.draw(dice.right))
        if len(self.taken_so_far) > _MOST_DRAWS:
            raise _TooLong
        weights = dice.weights()
        ways = sorted(weights.items(), key=lambda way: -way[1])
        chances = [self.chance * weight / sum(weights.values()) for _, weight in ways]
        choice = 0
        if len(self.taken_so_far) < len(self.path):
            choice = self.path[len(self.taken_so_far)]
        else:
            self.alternatives += [(chances[other], (*self.taken_so_far, other)) for other in range(1, len(ways))]
        self.taken_so_far.append(choice)
        self.chance = chances[choice]
        return ways[choice][0]

    def secret_roll(self, name, dice):
        if name not in self.secrets:
            self.secrets[name] = self.draw(dice)
        return self.secrets[name]

    def secret_place(self, name, items, position):
        return self.secret_roll(name, Uniform(tuple(permutations(items))))[position]


def enumerate_paths(program, most_paths):
    """The likeliest paths come first, so that little is left unvisited when there are too many."""
    result, order = Enumeration(), count()
    pending = [(0, next(order), ())]
    for _ in range(most_paths):
        if not pending:
            break
        machine = _Follower(program, heapq.heappop(pending)[2])
        try:
            machine.start()
            play(machine, program.scenario)
        except _TooLong:
            continue
        except Fault as fault:
            if fault.code == DROPPED:
                result.dropped += machine.chance
            else:
                result.failing += machine.chance
        else:
            for name, value in observations(machine).items():
                result.observed[name][json.dumps(as_json(value))] += machine.chance
        result.unvisited -= machine.chance
        for chance, path in machine.alternatives:
            heapq.heappush(pending, (-float(chance), next(order), path))
    return result
