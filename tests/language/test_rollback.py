from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dweomer.checker.check import check
from dweomer.runtime.faults import Fault
from dweomer.runtime.limits import Limits
from dweomer.runtime.world import TURN, World
from language.harness import package_of
from language.worlds import act, started, state_of

CHANGES = [
    "total += roll(1d6)",
    "tally[roll(1..4)] = total",
    "tally = {key: 1 for key in tally if key != 2}",
    "grid[roll(0..1)][0] += 1",
    "seen = grid",
    "thing.marks[roll(0..1)] = total",
    "thing.marks = [count(thing.marks), roll(1d6)]",
    "thing.spot.x += 1",
    "thing.might += 1",
    "thing.double = roll(1d6)",
    "things += [pick([pot, fuse])(holder=room)]",
    "things += [copy(thing)]",
    "if exists(thing): thing.holder = pick([room, none])",
    "if exists(thing) and held(thing, Thing) == []: things += [fuse(holder=thing)]",
    "thing become pick([pot, fuse])",
    "if thing is fuse: thing.left = roll(0..3)",
    "destroy(thing)",
    "thing.knock()",
    "advance()",
    'say "total {total}"',
    "observe last = total",
    "answer 1, 2",
    'answer 3\n                total += insist("How many?", Int)',
    "nested()",
]
FAILURES = {
    "failed": 'fail "on purpose"',
    "division-by-zero": "total //= 0",
    "overflow": "total = 9223372036854775807 + count(things)",
    "no-entry": "grid[0][5] = 1",
    "holding": "room.holder = room",
    "no-answer": 'while true: ask("More?", Int)',
    "too-deep": "deeper()",
    "too-long": "while true: total += 1",
}


def arms(lines):
    return "\n".join(f"            {number}:\n                {line}" for number, line in enumerate(lines))


SCRIPT = f"""
record Spot:
    x: Int
type Thing:
    var marks = [0, 0]
    var spot = Spot(0)
    stat might = 1
    def double -> Int: return 2 * self.might
    set double(value): self.might = value // 2
    on knock: self.marks[0] += 1
    after self.moved: total += 1
event knock on Thing
kind pot is Thing:
    var water = 3
kind fuse is Thing:
    timer left = 2:
        every turn: self.spot.x += 1
        at 0: destroy(self)
    before holder.knock: say "fizz"
    while true: holder.might += 1

var room = pot()
var things = [pot(holder=room), fuse(holder=room)]
var total = 0
var tally = {{2: 0}}
var grid = [[0], [0]]
var seen = grid

action def nested():
    total += 100
def deeper():
    total += 1
    deeper()

action def play(changes: List[Int], failures: List[Int]):
    for change in changes:
        let thing = pick(things)
        match change:
{arms(CHANGES)}
            else: pass
    for failure in failures:
        match failure:
{arms(FAILURES.values())}
            else: pass

play([], [])
"""

some_changes = st.lists(st.integers(0, len(CHANGES) - 1), max_size=15).map(tuple)


@cache
def program():
    return check(package_of(SCRIPT))


def new_game(seed):
    return started(program(), seed, Limits(steps=2_000))


def plain(state):
    return {str(owner): cells for owner, cells in state.items()}


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.integers(0, 999), some_changes, some_changes, st.sampled_from(list(FAILURES)), some_changes)
def test_a_failed_action_leaves_the_world_exactly_as_it_was(seed, earlier, undone, failure, later):
    game, untroubled = new_game(seed), new_game(seed)
    act(game, "play", earlier, ())
    before = state_of(game)
    with pytest.raises(Fault) as caught:
        act(game, "play", undone, (list(FAILURES).index(failure),))
    assert caught.value.code == failure
    assert state_of(game) == before

    # The dice and the numbering of entities are back too, so play goes on as if nothing had been tried.
    game.steps_left = game.limits.steps
    act(game, "play", later, ())
    act(untroubled, "play", earlier, ())
    act(untroubled, "play", later, ())
    assert plain(state_of(game)) == plain(state_of(untroubled))


@pytest.mark.parametrize("change", range(len(CHANGES)), ids=CHANGES)
def test_each_change_can_be_seen_in_the_state(change):
    def without_dice(game):
        state = plain(state_of(game))
        del state["dice"]
        return state

    game = new_game(1)
    act(game, "play", (3,), ())
    before = without_dice(game)
    act(game, "play", (change,) * 5, ())
    assert without_dice(game) != before


@pytest.mark.parametrize("written", [1, 2])
def test_a_change_that_was_interrupted_as_it_was_recorded(written):
    world = World()
    world.put(world.cells, TURN, 5)
    world.journal += (world.cells, TURN)[:written]
    world.roll_back(0)
    assert (world.cells[TURN], world.journal) == (0, [])


def test_an_interrupted_rollback_is_finished():
    class Touchy(dict):
        def __setitem__(self, key, value):
            if interruptions:
                raise interruptions.pop()
            super().__setitem__(key, value)

    world, cells, interruptions = World(), Touchy(n=0), []
    for count in (1, 2, 3):
        world.put(cells, "n", count)
    interruptions += [KeyboardInterrupt(), KeyboardInterrupt()]
    with pytest.raises(KeyboardInterrupt):
        world.roll_back(0)
    assert (cells, world.journal) == ({"n": 0}, [])
