import copy
import gc
import threading
import tracemalloc
from fractions import Fraction

import pytest

import dweomer

WANDS = '''
use sandbox

kind wand is Item:
    """Spends its charge before it is aimed."""
    charges: 3
    const power = 2d6

var tally: Map[Text, Int] = {"zaps": 0}

action def zap(item: Item) -> Int = 0:
    spend_charge(item)
    tally["zaps"] += 1
    let force = roll(item.power)
    say "It hums at {force}."
    let way = ask("Which way?", Direction, style="direction")
    if way == none: return
    let reach = insist("How far?", 1..3)
    say "Zap!"
    return force * reach

action def misfire(item: Item):
    spend_charge(item)
    say "{roll_of(1 // item.quantity - 1)}"

def roll_of(n: Int) -> Int:
    return 1 // n

action def conjure() -> Item? = none:
    let gift = ask("Which?", [wand(charges=1), wand(charges=2)])
    return none if gift == none else give(gift)
'''


@pytest.fixture(scope="module")
def wands(tmp_path_factory):
    script = tmp_path_factory.mktemp("wands") / "rules.dw"
    script.write_text(WANDS)
    return dweomer.load(script)


@pytest.fixture(params=[False, True], ids=["compiled", "interpreted"])
def game(wands, request):
    return wands.start(seed=1, interpret=request.param)


@pytest.fixture
def wand(game):
    return game.eval("give(wand())")


def test_the_designs_example(nethack, tmp_path):
    game = nethack.start(seed=7)
    lamp = game.eval("give(magic_lamp(curse=blessed))")
    while lamp.kind == "magic_lamp":
        result = game.act("rub", lamp)
        while result.prompt:
            result = game.answer("magic_marker")
    game.save(tmp_path / "slot1.json")
    game = nethack.restore(tmp_path / "slot1.json")
    assert game.eval("hero.hp") == 100 and game.entity(lamp.id).kind == "oil_lamp"


def test_load_raises_with_every_diagnostic(load):
    with pytest.raises(dweomer.CheckError) as caught:
        load("const a = b\nconst c = d\n")
    assert [each.span.line for each in caught.value.diagnostics] == [1, 2]
    with pytest.raises(dweomer.CheckError, match="did you mean `nethack`"):
        dweomer.load("nethak")


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("1 + 1", 2),
        ("1/3", Fraction(1, 3)),
        ("[true, none]", [True, None]),
        ('{"a": 1..3}', {"a": range(1, 4)}),
        ("[north]", ["north"]),
        ("wand", "wand"),
        ("offset(1, 2)", (11, 12)),
        ("2d6", dweomer.Dice("2d6", 2, 12, 7)),
        ("1d3! + 1", dweomer.Dice("1d3! + 1", 2, None, 4)),
        ("-1d3!", dweomer.Dice("-1d3!", None, -1, -3)),
        ("let n = 2\nn * n", 4),
        ("pass", None),
    ],
)
def test_values_come_back_as_pythons(game, code, value):
    assert game.eval(code) == value


def test_values_go_in_by_the_parameters_type(game, wand):
    assert game.act("step", (1, 1), "east", times=2).value.x == 3
    assert game.act("step", {"x": 1, "y": 1}, "south").value == (1, 2)
    assert game.act("carried", "wand").value == 1
    assert game.eval("item.charges + sum(more)", item=wand, more=[1, 2]) == 6
    assert game.eval("step(at, way)", at=game.eval("hero.position"), way=game.eval("west")) == (9, 10)


@pytest.mark.parametrize(
    ("arguments", "error", "complaint"),
    [
        (("zapp",), LookupError, "did you mean `zap`?"),
        (("zap",), TypeError, "`item` was not given"),
        (("zap", 3), TypeError, "3 is not Item"),
        (("wait", True), TypeError, "True is not Int"),
        (("wait", 2**63), TypeError, "is not Int"),
        (("wait", 1, 2), TypeError, "1 too many"),
    ],
)
def test_a_wrong_call_is_the_hosts_error(game, arguments, error, complaint):
    with pytest.raises(error) as caught:
        game.act(*arguments)
    assert complaint in str(caught.value) and game.act("wait", 1).done


def test_an_event_goes_to_the_first_argument(game):
    hero = game.eval("hero")
    assert game.act("damage", hero, 5, "physical", None).value == 5 and hero.hp == 95


def test_an_entity_is_read_but_never_written(game, wand):
    assert (wand.kind, wand.charges, wand["power"].high, wand.holder.hp, wand.exists) == ("wand", 3, 12, 100, True)
    assert game.eval("hero").held == [wand]
    with pytest.raises(AttributeError, match="wand has no field 'fuel'"):
        _ = wand.fuel
    with pytest.raises(AttributeError, match="only scripts change"):
        wand.charges = 9


def test_a_kinds_data_needs_no_game(load):
    rules = load(WANDS)
    assert rules.kinds("Item") == ["wand"] and rules.doc("wand").startswith("Spends")
    assert (rules.data("wand")["charges"], str(rules.data("wand")["power"])) == (3, "2d6")


def test_prompts_come_one_by_one_and_each_message_once(game, wand):
    first = game.act("zap", wand)
    assert (first.prompt.question, first.prompt.style, first.prompt.may_cancel) == ("Which way?", "direction", True)
    assert "north" in first.prompt.options and wand.charges == 3 and not first.done
    second = game.answer("north")
    assert (second.prompt.options, second.messages) == (range(1, 4), [])
    last = game.answer(2)
    assert last.done and last.messages == ["Zap!"] and first.messages == [f"It hums at {last.value // 2}."]
    assert last.changes == [(wand, "charges", 3, 2, None), (None, "tally", 0, 1, "zaps")]


@pytest.mark.parametrize("wrong", [4, None, True, "2", [2]])
def test_a_wrong_answer_leaves_the_prompt_open(game, wand, wrong):
    game.act("zap", wand)
    game.answer("north")
    result = game.answer(wrong)
    assert result.error.code == "wrong-answer" and result.prompt == game.prompt and "1..3" in result.error.hint
    assert game.answer(1).done


def test_cancelling_or_walking_away_keeps_the_cost_and_never_gives_the_same_roll_free(game, wand):
    game.act("zap", wand)
    game.answer(None)
    game.act("zap", wand)
    game.act("wait", 1)
    assert wand.charges == 1 and game.prompt is None


def test_an_action_cannot_start_while_a_prompt_insists(game, wand):
    game.act("zap", wand)
    game.answer("north")
    result = game.act("wait", 1)
    assert "still open" in result.error.message and result.prompt.question == "How far?" and game.eval("turn") == 0
    assert game.answer(1).done


def test_an_option_may_be_made_by_the_action_itself(game):
    prompt = game.act("conjure").prompt
    assert prompt.labels == ["wand", "wand"]
    assert game.answer(prompt.options[1]).value.charges == 2


def test_a_fault_changes_nothing_and_names_the_line(game, wand):
    result = game.act("misfire", wand)
    assert (result.error.code, result.error.span.text) == ("division-by-zero", "1 // n")
    assert "in misfire" in str(result.error) and wand.charges == 3 and not result.changes and not result.messages


def test_eval_raises_for_a_fault_or_a_prompt(game, wand):
    for code in ("hero.hpp", "1 // turn", "zap(item)"):
        with pytest.raises(dweomer.ScriptError):
            game.eval(code, item=wand)
    assert game.prompt is None and wand.charges == 3


def test_undo_takes_back_the_dice_too(game, wand):
    roll = game.eval("roll(1d1000000)")
    spare = game.eval("give(wand())")
    assert game.undo() and not spare.exists and game.undo()
    assert game.eval("roll(1d1000000)") == roll
    with pytest.raises(TypeError, match="its making was undone"):
        game.act("zap", spare)


def test_a_preview_is_what_would_happen(game, wand):
    preview = game.preview("zap", wand, answers=["east", 3])
    assert wand.charges == 3 and game.preview("zap", wand).prompt and game.prompt is None
    game.act("zap", wand)
    game.answer("east")
    real = game.answer(3)
    assert (real.value, real.changes) == (preview.value, preview.changes)


@pytest.mark.parametrize(
    "afterwards",
    [
        lambda game, wand: game.run("it.charges = 9", it=wand),
        lambda game, wand: game.undo(),
        lambda game, wand: game.preview("zap", wand, answers=["east", 3]),
        lambda game, wand: game.reload(),
    ],
    ids=["action", "undo", "preview", "reload"],
)
def test_a_result_that_is_read_late_tells_of_its_own_time(game, wand, afterwards):
    result = game.act("spend_charge", wand)
    afterwards(game, wand)
    game.run("it.charges = 7", it=wand)
    assert [change[1:4] for change in result.changes] == [("charges", 3, 2)]


def test_a_fresh_copy_can_be_traced(game):
    twin, lines = copy.deepcopy(game), []
    twin.trace(lines.append)
    twin.run("hero.hp = 3")
    assert any("hp" in line for line in lines)


def test_odds_start_from_the_present_state_and_disturb_nothing(load, game):
    twin = load(WANDS).start(seed=1)
    for each in (game, twin):
        each.run("hero.damage_bonus = 3\nlet foe = training_dummy(hp=5)")
    assert game.odds("attack(hero, foe)").chances() == {4: Fraction(1, 2), 5: Fraction(1, 2)}
    odds = game.odds("attack", game.eval("hero"), game.eval("foe"), observe="victim.dead")
    assert (odds.method, odds.chances()[True]) == ("exact", Fraction(1, 2))
    sampled = game.odds("roll(1d2)", samples=400)
    assert sampled.method == "sampled" and abs(sampled.summary().mean - Fraction(3, 2)) < 0.1
    assert game.eval("[foe.hp, roll(1d1000000)]") == twin.eval("[foe.hp, roll(1d1000000)]")


def test_odds_know_the_games_own_secrets(nethack):
    game = nethack.start(seed=3)
    assert game.odds("passtune()").chances() == {game.eval("passtune()"): 1}


def test_declarations_and_lets_last(game):
    game.run("let n = 2\ndef twice(x: Int) -> Int:\n    return 2 * x")
    assert game.eval("twice(n)") == 4
    game.run('def twice(x: Int) -> Int:\n    return 3 * x\nlet n = "two"')
    assert game.eval('"{twice(1)} {n}"') == "3 two"
    assert game.run("def twice(x: Int) -> Int:\n    return nope").error.code == "unknown-name"
    assert game.eval("twice(1)") == 3


@pytest.mark.parametrize("interpret", [False, True], ids=["compiled", "interpreted"])
def test_reload_keeps_the_world_and_a_broken_edit_keeps_the_rules(load, write, interpret):
    game = load(WANDS).start(seed=1, interpret=interpret)
    wand = game.eval("give(wand())")
    game.run("item.charges = 9", item=wand)
    write("rules.dw", WANDS.replace("2d6", "2d"))
    with pytest.raises(dweomer.CheckError):
        game.reload()
    assert str(wand.power) == "2d6"
    write("rules.dw", WANDS.replace("2d6", "3d6\n    var cracks = 1"))
    game.reload()
    assert (str(wand.power), wand.charges, wand.cracks, game.warnings) == ("3d6", 9, 1, ())


def test_why_lists_each_modifier(load):
    game = load("use sandbox\nkind band is Item:\n    while true:\n        holder.max_hp += 5\n").start()
    band = game.eval("give(band())")
    base, bonus = game.why(band.holder, "max_hp")
    assert (base.amount, bonus.operator, bonus.amount, bonus.source, bonus.place) == (100, "+", 5, band, "rules.dw:4:9")


def test_the_host_sets_the_limits_of_each_action(load):
    game = load(WANDS).start(limits=dweomer.Limits(steps=500))
    assert game.act("wait", 1000).error.code == "too-long" and game.eval("turn") == 0
    assert all(game.act("wait", 50).done for _ in range(20))


def test_games_share_rules_and_nothing_else_even_across_threads(load):
    rules, totals = load(WANDS), {}

    def play(name, seed):
        game = rules.start(seed=seed)
        totals[name] = [game.eval(f"attack(hero, training_dummy()) + {n}") for n in range(40)]

    threads = [threading.Thread(target=play, args=each) for each in (("a", 1), ("b", 2), ("c", 1))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert totals["a"] == totals["c"] != totals["b"]


def test_memory_is_flat_over_many_actions(load):
    rules = load('use sandbox\naction def churn():\n    say "{turn}"\n    destroy(training_dummy())\n    advance()\n')
    game, sizes = rules.start(), []
    tracemalloc.start()
    for _ in range(3):
        for _ in range(2000):
            game.act("churn")
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[2] - sizes[0] < 20_000


def test_none_can_be_given_to_code_and_a_function_can_observe_for_itself(load):
    game = load("def trial(bonus: Int?):\n    observe total = roll(1d2) + (bonus or 0)").start()
    assert game.eval("it == none", it=None)
    assert [list(game.odds("trial", bonus).chances("total")) for bonus in (None, 5)] == [[1, 2], [6, 7]]


@pytest.mark.parametrize("depth", [0, 1, 3])
def test_undo_goes_back_as_far_as_the_host_allows(load, depth):
    game = load(WANDS).start(undo_depth=depth)
    for _ in range(5):
        game.act("wait", 1)
    assert [game.undo() for _ in range(5)].count(True) == depth
    assert game.eval("turn") == 5 - depth
