"""What a host's own objects can rely on, over many actions and from one run of a program to the next."""

import gc
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dweomer
from api.dungeon import RULES, Actor, Dungeon, Item
from slow.test_interrupts import interrupted

AWKWARD_RULES = """
extend type Actor:
    extern favourite: Loot?

action def wither(one: Actor, other: Actor, ending: Int):
    one.max_hp = max(1, base(one.max_hp) + roll(-6..4))
    if chance(1/2): one.hp = min(one.hp + 3, one.max_hp)
    for item in held(one, Loot): one.favourite = item
    riot(one, other, ending)
"""


@dataclass(init=False)
class Clamping(Actor):
    """Any two are equal, as are their favourites. Each of `hp` and `max_hp` can lower `hp`."""

    def __init__(self, name, hp, items=()):
        super().__init__(name, hp, items)
        self.favourite = Item("ring")

    def __setattr__(self, name, value):
        super().__setattr__(name, value)
        if name in ("hp", "max_hp"):
            self._hp = max(0, min(self._hp, self.max_hp))


class AwkwardDungeon(Dungeon):
    def __init__(self, rules, **options):
        super().__init__(rules, **options)
        self.hero, *self.orcs = self.actors = [Clamping(each.name, each.hp, each.items) for each in self.actors]

    def new_actor(self, entity):
        return Clamping(entity.name, 99)

    def state(self):
        return super().state(), [(actor.max_hp, id(actor.favourite)) for actor in self.actors]


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    file = tmp_path_factory.mktemp("dungeon") / "rules.dw"
    file.write_text(RULES + AWKWARD_RULES)
    return dweomer.load(file)


def failed(game, pair, _):
    assert game.act("wither", *pair, 1).error


def cancelled(game, pair, _):
    assert game.act("wither", *pair, 2).prompt and game.answer(None).error


def left_at_a_prompt(game, pair, _):
    assert game.act("wither", *pair, 2).prompt and game.undo()


def previewed(game, pair, _):
    assert game.preview("wither", *pair, 2, answers=[True]).done


def undone(game, pair, number):
    assert (game.act("wither", *pair, 0) if number % 2 else game.act("summon", pair[0])).is_undoable and game.undo()


def cut_short(game, pair, number):
    """Ctrl-C may come too late to stop the action, which is then whole, and can be undone."""
    before = game.eval("it.speed", it=pair[0])
    interrupted(lambda: game.act("wither", *pair, 0), number)
    if game.eval("it.speed", it=pair[0]) != before:
        game.undo()


def estimated(game, pair, number):
    code = "for item in one.inventory:\n    if chance(1/9): item.holder = other\nchain(9..10)\ncarried_by(one)"
    if number % 2:
        game.odds(f"one.max_hp -= 1\n{code}", one=pair[0], other=pair[1])
    else:
        game.odds("wither", *pair, 0, observe="one.hp", samples=3)


def kept(game, pair, _):
    assert game.act("wither", *pair, 0).done


def moved_by_the_host(game, pair, _):
    one, other = pair
    other.items.append(one.items.pop(0) if one.items else Item("ring", equipped=True))


def undone_after_the_host_moved_something(game, pair, number):
    """The undo takes back only what the action moved, so the state may differ. No item may be doubled or lost."""
    one, other = pair
    before = sorted(map(id, one.items + other.items))
    assert game.act("wither", *pair, 0).done
    source, target = pair if number % 2 else (other, one)
    if source.items:
        target.items.append(source.items.pop(number % len(source.items)))
    assert game.undo() and sorted(map(id, one.items + other.items)) == before


def revived(game, pair, _):
    pair[1].hp = 10


LEAVE_NO_TRACE = [failed, cancelled, left_at_a_prompt, previewed, undone, cut_short, estimated]
STEPS = st.tuples(
    st.sampled_from([*LEAVE_NO_TRACE, kept, moved_by_the_host, undone_after_the_host_moved_something, revived]),
    st.permutations(range(3)),
    st.integers(0, 9000),
)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(steps=st.lists(STEPS, min_size=4, max_size=8), write_through=st.sampled_from([True, True, False]))
def test_what_is_not_kept_leaves_the_hosts_objects_as_they_were(rules, steps, write_through):
    world = AwkwardDungeon(rules, write_through=write_through)
    game = world.game
    game.entity(world)
    for step, (one, other, _), number in steps:
        before = world.state()
        step(game, (world.actors[one], world.actors[other]), number)
        assert world.state() == before or step not in LEAVE_NO_TRACE
        for actor in world.actors:
            seen = game.entity(actor)
            assert [*map(id, seen.inventory)] == [id(item) for item in actor.items if item.script]
            assert seen.armour_class == 2 * sum(item.equipped and item.script == "ring" for item in actor.items)


def test_ctrl_c_anywhere_in_an_action_that_writes_through(rules):
    def played(line):
        world = AwkwardDungeon(rules, write_through=True, on_event=lambda _: None)
        world.game.entity(world)
        code = "destroy(it.inventory[0])\nhurt(it, carried_by(it))\nwolf(holder=it.holder)"
        was_cut = interrupted(lambda: world.game.run(code, it=world.hero), line)
        return was_cut, (world.hero.hp, len(world.hero.items), len(world.actors), len(world.game.objects))

    assert played(-1)[1] == (27, 3, 5, 8)
    line = 0
    while (outcome := played(line))[0]:
        assert outcome[1] in [(30, 4, 4, 8), (27, 3, 5, 8)], f"torn at line {line}"
        line += 3
    assert line > 300


@pytest.mark.parametrize("operation", ["peek", "undo"])
def test_ctrl_c_anywhere_in_putting_back_clamped_values_and_moves(rules, operation):
    code = """
it.max_hp -= 10
it.hp -= 15
let first = it.inventory[0]
first.holder = orc
destroy(it.inventory[0])
let seen = carried_by(it)
first.holder = it
carried_by(it)
"""

    def was_cut(line):
        world = AwkwardDungeon(rules, write_through=True)
        game = world.game
        game.entity(world)
        allowed = [world.state()]
        if operation == "undo":
            assert game.run(code, it=world.hero, orc=world.orcs[0]).done
            allowed.append(world.state())
        call = game.undo if operation == "undo" else lambda: game.peek(code, it=world.hero, orc=world.orcs[0])
        answer = interrupted(call, line)
        assert world.state() in allowed, f"torn at line {line}"
        game.undo()
        assert world.state() == allowed[0], f"torn at line {line}"
        return answer

    was_cut(-1)
    line = 0
    while was_cut(line):
        line += 1 if operation == "undo" else 5
    assert line > 300


class Ref:
    def __init__(self, number):
        self.id = number


def growth(act, times):
    """In blocks of memory, after enough actions to fill the undo history."""

    def blocks_after(numbers):
        for number in numbers:
            act(number)
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after(range(1000))
    return blocks_after(range(1000, 1000 + times)) - before


def test_fresh_handles_hold_flat_memory(load):
    hp = dict.fromkeys(range(10), 0)
    rules = load("""
        kind actor:
            extern hp: Int
        extern def next_to(one: actor) -> actor
        action def touch(one: actor):
            next_to(one).hp += 1
        """)
    bind = {
        "actor": dweomer.Bind(Ref, key=lambda ref: ref.id),
        "actor.hp": (lambda ref: hp[ref.id], lambda ref, value: hp.update({ref.id: value})),
        "next_to": lambda ref: Ref((ref.id + 1) % 10),
    }
    game = rules.start(bind=bind)
    assert growth(lambda number: game.act("touch", Ref(number % 10)), 100_000) < 1000
    assert sum(hp.values()) == 101_000 and len(game.objects) == 10


def test_items_that_are_used_up_or_only_previewed_hold_flat_memory(rules):
    world = Dungeon(rules)

    def drink(_):
        world.game.preview("hand_over", Item("ring"), world.hero)
        world.hero.items.append(Item("potion"))
        world.game.run("destroy(it)", owner=world.hero, it=world.hero.items[-1])

    assert growth(drink, 3000) < 1000


PROGRAM = """
import pickle, sys
from pathlib import Path
import dweomer

save = Path(sys.argv[1])
if not save.exists():
    save.write_bytes(pickle.dumps(dweomer.load({scripts}).start()))
print(pickle.loads(save.read_bytes()).eval("edition"))
"""


@pytest.mark.parametrize("scripts", ['Path(__file__).parent / "rules"', '"rules"'], ids=["absolute", "relative"])
def test_a_pickled_game_follows_its_program(write, tmp_path, scripts):
    def run(folder, program):
        command = [sys.executable, tmp_path / program, tmp_path / "save"]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout.strip()

    write("old/play.py", PROGRAM.format(scripts=scripts))
    write("old/rules/rules.dw", "const edition = 1")
    assert run("old", "old/play.py") == "1"
    shutil.copytree("old", "new")
    write("new/rules/rules.dw", "const edition = 2")
    assert run("new", "new/play.py") == run(".", "new/play.py") == "2"
    Path("tools").mkdir()
    shutil.copy("old/play.py", "tools/inspect_save.py")
    assert run("tools", "tools/inspect_save.py") == "1"
    shutil.copy("old/play.py", "new/resume.py")
    assert run(".", "new/resume.py") == "2"
    shutil.rmtree("old")
    assert run("new", "tools/inspect_save.py") == "2"


@pytest.mark.parametrize(
    ("program", "scripts"),
    [
        ("play.py", '"rules", mods=["mods/extra"]'),
        ("play.py", 'HERE / "rules", mods=["mods/extra"]'),
        ("play.py", 'HERE / "rules", path=[HERE / "mods"], mods=["extra"]'),
        ("src/play.py", 'HERE / "rules", mods=[HERE / "mods/extra"]'),
    ],
)
def test_a_copied_install_does_not_run_a_mod_that_only_the_old_one_has(write, tmp_path, program, scripts):
    def run(folder):
        command = [sys.executable, tmp_path / folder / program, tmp_path / "save"]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout.strip()

    here = f"Path(__file__).parents[{program.count('/')}]"
    write(f"old/{program}", PROGRAM.format(scripts=scripts.replace("HERE", here)))
    write("old/rules/rules.dw", "const edition = 1")
    write("old/mods/extra/extra.dw", "use rules\npatch const edition = inherited + 10")
    assert run("old") == "11"
    shutil.copytree("old", "new")
    write("new/rules/rules.dw", "const edition = 2")
    assert run("new") == "12"
    shutil.rmtree("new/mods")
    assert run("new") == "2"
