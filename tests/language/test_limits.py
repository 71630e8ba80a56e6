"""Each limit from both sides. Those on the size of values are in scripts/limits.dw."""

import pytest

import dweomer
from dweomer.checker.check import examine
from dweomer.driver.build import Build
from dweomer.runtime.drafts import HeldDraft, ListDraft, MapDraft, TextDraft
from dweomer.runtime.limits import Limits
from language.harness import package_of, play_text
from language.worlds import ending_of


def codes(script, **limits):
    outcome = play_text(script, limits=Limits(**limits))
    return [problem.code for problem in (*outcome.errors, *outcome.faults)]


def test_the_limits_are_as_the_manual_states():
    assert Limits() == (5_000_000, 200, 3_000_000, 100_000, 1_000_000, 10, 400, 1_000_000, 10_000, 4096)


@pytest.mark.parametrize(
    "script",
    [
        "for _ in 1..COUNT: pass",
        "let n = 0\nwhile n < COUNT: n += 1",
        "let xs = [n for n in 1..COUNT]",
        "def f(n: Int):\n    if n > 1: f(n - 1)\nf(COUNT)",
    ],
)
def test_each_call_and_loop_pass_is_a_step(script):
    # The scenario is a call too.
    assert codes(script.replace("COUNT", "99"), steps=100) == []
    assert codes(script.replace("COUNT", "100"), steps=100) == ["too-long"]


@pytest.mark.parametrize(
    "script",
    [
        "def f(n: Int):\n    if n > 1: f(n - 1)\nf(COUNT)",
        "kind k:\n    after self.e(n) if n > 1: self.e(n - 1)\nevent e(n: Int) on k\nk().e(COUNT)",
    ],
)
def test_200_calls_can_be_under_way(script):
    # The scenario is one of them.
    assert codes(script.replace("COUNT", "199")) == []
    assert codes(script.replace("COUNT", "200")) == ["too-deep"]


@pytest.mark.parametrize("interpret", [False, True])
@pytest.mark.parametrize(
    ("limit", "most", "code"),
    [
        ({"entities": 50}, 50, "for _ in 1..n: mote()"),
        ({"messages": 50}, 50, 'for _ in 1..n: say "hi"'),
        ({"length": 200}, 200, "count([x for x in 1..n])"),
        ({"length": 200}, 200, 'let text = ""\nfor _ in 1..n: text += "a"'),
        ({"length": 200}, 200, "count({x: x for x in 1..n})"),
        ({"length": 200}, 99, "let row = [x for x in 1..n]\ncount([row, row])"),
        ({"length": 2_000_000}, 2_000_000, "let numbers: List[Int] = 1..n"),
        ({"dice": 20_000}, 20_000, "roll(dice(n, 6))"),
        ({"ratio_bits": 10}, 1023, "1 / n"),
        ({}, 63, "let chain: Link? = none\nfor _ in 1..n: chain = Link(chain)"),
    ],
)
def test_a_host_sets_each_limit_and_one_past_it_changes_nothing(limit, most, code, interpret, write):
    rules = dweomer.load(write("rules.dw", "kind mote\nvar marks = 0\nrecord Link:\n    next: Link?"))
    game = rules.start(limits=Limits(**limit), interpret=interpret)
    error = game.run(f"marks += 1\n{code}", n=most + 1).error
    assert f"{next(iter(limit.values()), 64):,}" in error.message and error.span.line > 1
    assert game.run(f"marks += 1\n{code}", n=most).done and game.eval("marks") == 1


@pytest.mark.parametrize("interpret", [False, True])
@pytest.mark.parametrize(("limit", "named"), [({"changes": 500}, "500 changes"), ({"seconds": 0}, "0 seconds")])
def test_the_limits_that_are_looked_at_now_and_then(limit, named, interpret, write):
    game = dweomer.load(write("rules.dw", "var marks = 0")).start(limits=Limits(**limit), interpret=interpret)
    assert named in game.run("while true: marks += 1").error.message
    assert game.eval("for _ in 1..200: marks += 1\nmarks") == 200


def test_file_size(write, cli):
    assert cli("check", write("large.dw", "#" * 2_000_000)).status == 0
    assert "2,000,000 bytes" in cli("check", write("large.dw", "#" * 2_000_001)).err


def blocks(depth, innermost="pass", start=0):
    return "".join(" " * level + "if true:\n" for level in range(start, depth)) + " " * depth + innermost


@pytest.mark.parametrize(
    ("script", "most"),
    [
        (blocks, 50),
        (lambda depth: f"let n = {'(' * depth}1{')' * depth}", 50),
        (lambda depth: "let n = " + " + ".join(["1"] * depth), 100),
        (lambda depth: "let n = " + " <= ".join(["1"] * depth), 100),
        (lambda depth: f"let n = {'not ' * (depth - 1)}true", 100),
    ],
)
def test_nesting(script, most):
    assert codes(script(most)) == []
    assert codes(script(most + 1)) == ["limit"]


def test_all_the_nesting_at_once_is_still_a_diagnostic():
    body = blocks(49, f"return {'- ' * 95}f()", start=1)
    build = Build.of(examine(package_of(f"def f() -> Int:\n{body}\n return 0\nf()")))
    for interpret in (False, True):
        assert ending_of(build.machine(interpret=interpret), build.program.scenario, ()).fault.code == "too-deep"


LARGE = """
record Board:
    cells: List[Int]
kind rock
var numbers: List[Int] = []
var kills: Map[Text, Int] = {}
var board = Board([])
var maybe: List[Int]? = []
var text = ""
def last(items: List[Int]) -> Int:
    return items[-1] if items != [] else 0
"""


@pytest.mark.parametrize("interpret", [False, True])
@pytest.mark.parametrize(
    ("start", "change", "size"),
    [
        ("let mine = [0 for _ in 1..n]", "mine[i - 1] = 1", "sum(mine)"),
        ("let mine: Map[Int, Int] = {}", "mine[i] = i", "count(mine)"),
        ("let mine: List[Int] = []", "mine = mine + [last(mine) + 1]", "mine[-1]"),
        ("", "numbers += [last(numbers) + 1]", "numbers[-1]"),
        ("", 'kills += {"m{i}": 1}', "count(kills)"),
        ("", "board.cells = board.cells + [i]", "count(board.cells)"),
        ("", "if maybe != none: maybe += [count(maybe)]", "count(maybe or [])"),
        ("", 'text = "{text}a"', "count(text)"),
        ("", 'text = text + "" + "a"', "count(text)"),
        ("let bag = rock()", "rock(holder=bag)", "count(held(bag, rock))"),
        (
            "let bag = rock()\nlet rocks = [rock(holder=bag) for _ in 1..2 * n]",
            "destroy(rocks[i])",
            "count(held(bag, rock))",
        ),
    ],
)
def test_a_change_takes_a_few_steps_and_no_copy_however_large_the_value(
    start, change, size, interpret, write, monkeypatch
):
    copies = []
    for draft in (ListDraft, MapDraft, TextDraft, HeldDraft):
        monkeypatch.setattr(draft, "build", lambda self, build=draft.build: copies.append(1) or build(self))
    game = dweomer.load(write("rules.dw", LARGE)).start(limits=Limits(steps=10_000), interpret=interpret)
    assert game.eval(f"{start}\nfor i in 1..n:\n    {change}\n{size}", n=2000) == 2000
    assert len(copies) <= 2


def test_a_kept_result_does_not_copy_a_growing_list(write, monkeypatch):
    game = dweomer.load(write("rules.dw", f"{LARGE}action def add(n: Int):\n    numbers += [n]")).start()
    with monkeypatch.context() as patch:
        patch.setattr(ListDraft, "build", lambda self: pytest.fail("the list was copied"))
        results = [game.act("add", n) for n in range(4)]
    game.run("for n in 1..3000: numbers[0] = n")
    game.act("add", 4)
    game.undo()
    assert [result.changes[0][2:4] for result in results] == [([*range(n)], [*range(n + 1)]) for n in range(4)]


@pytest.mark.parametrize("interpret", [False, True])
@pytest.mark.parametrize(
    ("limit", "change", "cause"),
    [
        ({"steps": 50_000}, "if -i in numbers: break", "goes through 200,000 items"),
        ({"seconds": 0.02}, "let before = numbers\n    numbers[0] = i", "copies 200,000 items"),
        ({"megabytes": 20}, "numbers = [i] + numbers", "each old value of `numbers`"),
    ],
)
def test_a_limit_that_is_met_through_a_long_value_says_so(limit, change, cause, interpret, write):
    rules = dweomer.load(write("rules.dw", "var numbers: List[Int] = 1..200_000"))
    game = rules.start(limits=Limits(**limit), interpret=interpret)
    assert cause in str(game.run(f"for i in 1..100_000:\n    {change}").error)


@pytest.mark.parametrize("interpret", [False, True])
def test_edits_keep_count_of_a_nested_value(interpret, write):
    rules = dweomer.load(write("rules.dw", 'var index = {"ab": ["cde"]}'))  # 1 + 2 + 1 + 3
    game = rules.start(limits=Limits(length=20), interpret=interpret)
    assert game.run('index["ab"][0] += "fg"\nindex["h"] = ["ij"]\nindex["ab"] += ["k"]').done  # 7 + 2 + 5 + 2
    assert game.run('index += {"h": [], "l": []}').done  # 16 - 3 + 2
    assert game.run('index["l"] += ["mnop"]').done and game.undo()
    assert "longer than 20" in game.run('index["l"] += ["mnopq"]').error.message
    assert game.run('index["ab"][0] = "0123456789"').done
    assert "longer than 20" in game.run('index["ab"][1] += "x"').error.message
