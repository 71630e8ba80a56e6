import copy
import json
import os
import random
import subprocess
import sys
from collections import deque
from enum import IntEnum
from pathlib import Path

import pytest

import dweomer

BASE = """
use sandbox

enum Mood: calm, wild

record Note:
    text: Text

var noted: List[Kind[Item]] = []

kind torch is Item:
    var mood = Mood.wild
    var note = Note("hi")
    timer fuel = 3:
        at 0: say "Dark."

action def wave(item: Item):
    item.charges += 1
    if ask("Again?", Bool) == true: item.charges += ask("How often?", 1..9) or 0
"""
MOD = """
use rules

kind rod is Item:
    charges: 5

    while true:
        holder.max_hp += 10

extend type Creature:
    var favourite: Item? = none
"""


def saved_at_a_prompt(rules):
    game = rules.start(seed=1)
    torch = game.eval("give(torch())")
    game.act("wait", 1)
    game.act("wave", torch)
    game.answer(True)
    game.save("game.json")
    return torch.id


def test_a_timer_and_a_prompt_resume_after_comments_an_item_and_a_field_are_added(load):
    torch_id = saved_at_a_prompt(load(BASE))
    edited = BASE.replace("    item.charges += 1", '    """Waves."""\n    item.charges += 1  # first')
    edited = "# a remark\n" + edited.replace("kind torch", "kind stick is Item\nkind torch").replace(
        "    var mood", "    var soot = 4\n    var mood"
    )
    game = load(edited).restore("game.json")
    torch = game.entity(torch_id)
    assert game.warnings == () and game.prompt.question == "How often?"
    game.answer(2)
    assert (torch.charges, torch.soot, game.act("wait", 2).messages) == (3, 4, ["Dark."])


def test_a_prompt_whose_own_code_changed_is_dropped_with_a_report(load):
    torch_id = saved_at_a_prompt(load(BASE))
    game = load(BASE.replace("+= 1\n", "+= 2\n")).restore("game.json")
    assert game.prompt is None and "has been dropped" in game.warnings[0] and game.entity(torch_id).charges == 0


@pytest.mark.parametrize(("price", "is_kept"), [(1, True), (2, False)])
def test_a_prompt_that_the_library_asks_is_kept_unless_the_games_own_code_changed(load, price, is_kept):
    shop = 'use sandbox\naction def buy():\n    if confirm("Buy?"): hero.hp -= {price}\n'
    game = load(shop.format(price=1)).start()
    game.act("buy")
    game.save("game.json")
    assert bool(load(shop.format(price=price)).restore("game.json").prompt) == is_kept


def test_dice_keep_their_spelling_and_their_rolls(load):
    typed = ["d20", "2D6", "d%", "0d0", "4d6dl1", "3d6! + 1", "-1d4", "highest(1d6 - 3, 1, -d4)"]
    rules = load("var pouch: List[Dice] = []")
    game = rules.start()
    game.run(f"pouch = [{', '.join(typed)}]")
    game.save("game.json")
    restored = rules.restore("game.json")
    assert [dice.text for dice in restored.eval("pouch")] == typed
    rolls = "[roll(dice) for dice in pouch]"
    assert list(restored.run(rolls).value) == list(game.run(rolls).value)


def test_declared_renames_are_followed(load):
    game = load(BASE).start()
    game.run('noted = [give(torch(mood=calm, note=Note("x"), fuel=9)).kind]')
    game.save("game.json")
    renames = {"torch": "brand", "torch.fuel": "pitch", "Mood.calm": "placid", "noted": "seen", "Note.text": "words"}
    edited = BASE
    for old, new in renames.items():
        edited = edited.replace(old.rpartition(".")[2], new)
    edited += "".join(f"renamed {old.replace('torch.', 'brand.')} -> {new}\n" for old, new in renames.items())
    game = load(edited).restore("game.json")
    (brand,) = game.eval("hero.inventory")
    assert (brand.kind, brand.pitch, brand.mood, brand.note.words) == ("brand", 9, "placid", "x")
    assert game.eval("seen") == ["brand"] and game.warnings == ()


def test_a_missing_mods_item_is_inert_until_the_mod_returns(load, write):
    modded = load(BASE, write("mod.dw", MOD))
    game = modded.start()
    game.run("hero.favourite = give(rod(charges=2))\nequip(hero.favourite)\nnoted = [torch, rod]")
    game.save("game.json")

    game = load(BASE).restore("game.json")
    (warning,) = game.warnings
    assert "`rod`" in warning and game.eval("[hero.max_hp, count(hero.inventory), count(noted)]") == [100, 0, 1]
    assert [each.name for each in game.eval("hero").held] == ["missing rod"]
    game.run("noted += [torch]\nwait(3)")
    game.save("game.json")

    game = modded.restore("game.json")
    rod = game.eval("hero.favourite")
    assert (rod.kind, rod.charges, rod.wielded, game.eval("hero.max_hp"), game.warnings) == ("rod", 2, True, 110, ())
    assert game.eval("noted") == ["torch", "rod", "torch"]


def test_a_field_whose_type_changed_takes_its_default_and_is_not_lost(load):
    game = load(BASE).start()
    game.eval("give(torch(mood=calm))")
    game.save("game.json")
    game = load(BASE.replace("var mood = Mood.wild", "var mood = 7")).restore("game.json")
    assert game.eval("hero.inventory[0].mood") == 7 and "mood" in game.warnings[0]
    game.save("game.json")
    assert load(BASE).restore("game.json").eval("hero.inventory[0].mood") == "calm"


@pytest.mark.parametrize("with_save", [False, True])
@pytest.mark.parametrize(
    "loss", ["unequip(it)", "drop(it)", "transfer(it, training_dummy())", "destroy(it)", "it become torch", "reload"]
)
def test_a_bonus_goes_with_its_item(load, loss, with_save):
    band = "kind band is Item:\n    slot: finger\n    while self.worn:\n        holder.max_hp += 10\n"
    game = load(BASE + band).start()
    game.run("let it = give(band())\nequip(it)")
    assert game.eval("hero.max_hp") == 110
    if with_save:
        game.save("game.json")
        game = game.rules.restore("game.json")
    if loss == "reload":
        load(BASE + "kind band is Item\n")
        game.reload()
    else:
        assert game.run(loss).done
    assert game.eval("hero.max_hp") == 100


def test_every_sort_of_value_survives(load):
    game = load(
        BASE + "var dice: List[Dice] = []\nvar odd: Map[Square, Ratio] = {}\nvar picks: Dice[Item?] = none\n"
    ).start()
    game.run(
        "dice = [2d6 + 1, 1..9, 4, {1: 25%, 2: 75%}]\nodd[Square(1, 2)] = -1/3\npicks = give(torch())\nanswer calm, 3"
    )
    game.save("game.json")
    again = game.rules.restore("game.json")
    code = 'let mood = ask("?", Mood)\nlet item = roll(picks)\n"{dice} {odd} {item} {mood}"'
    assert again.eval(code) == game.eval(code) == "2d6 + 1, 1..9, 4, {1: 25%, 2: 75%} {Square(1, 2): -1/3} torch calm"


def test_a_write_that_fails_midway_leaves_the_old_save_whole(load, monkeypatch):
    game = load(BASE).start()
    game.save("game.json")
    before = Path("game.json").read_bytes()
    game.act("wait", 5)

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"game\.json"):
        game.save("game.json")
    assert Path("game.json").read_bytes() == before and sorted(os.listdir()) == ["game.json", "rules.dw"]


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda text: "", "it is empty"),
        (lambda text: text[: len(text) // 2], "not JSON"),
        (lambda text: "[1]", "not a Dweomer save"),
        (lambda text: "[" * 100_000, "nested more than"),
        (lambda text: text.replace('"version":1', '"version":2'), "upgrade Dweomer"),
        (lambda text: text.replace('"turn":0', '"turn":"0"'), "`turn` is missing, or is not a whole number"),
        (lambda text: text.replace('"holds":[2]', '"holds":[2,2]'), "held twice"),
        (lambda text: text.replace('"holds":[2]', '"holds":[2,1]'), "inside itself"),
        (lambda text: text.replace('"hp":100', '"hp":1.5'), "1.5 is not a value"),
    ],
)
def test_a_damaged_or_newer_file_gets_a_clear_error(load, damage, complaint):
    rules = load(BASE)
    rules.start().save("game.json")
    Path("game.json").write_text(damage(Path("game.json").read_text()))
    with pytest.raises(dweomer.SaveError, match=r"game\.json") as caught:
        rules.restore("game.json")
    assert complaint in str(caught.value)


def mutated(data, whims):
    if isinstance(data, dict | list) and data and whims.random() < 0.85:
        key = whims.choice(list(data) if isinstance(data, dict) else range(len(data)))
        data[key] = mutated(data[key], whims)
        return data
    others = [{"entity": 1}, {"kind": "x"}, {"map": [1]}, {"ratio": [1, 0]}, {"dice": [1, 0]}, {"weights": [1]}]
    return whims.choice([None, True, -1, 2, 10**30, 0.5, "", "x", [], {}, [[]], *others])


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_mangled_save_opens_and_plays_or_is_refused(load, is_edited):
    rules = load(BASE)
    saved_at_a_prompt(rules)
    if is_edited:  # one edit leaves things aside in the save, and undoing it makes each restore migrate them
        edited = load(BASE.replace("fuel", "oil").replace("mood", "air") + "renamed torch.mood -> air")
        edited.restore("game.json").save("game.json")
    text, whims, opened = Path("game.json").read_text(), random.Random(1), 0
    for _ in range(int(os.environ.get("DWEOMER_MANGLES", 400))):
        Path("bad.json").write_text(json.dumps(mutated(json.loads(text), whims)))
        try:
            game = rules.restore("bad.json")
        except dweomer.SaveError:
            continue
        opened += 1
        game.act("wait", 3)
        game.save("bad.json")
    assert opened > 30


PLAYS = {
    "nethack": ("generate(pick(kinds(Tool) + kinds(Amulet)))", ["apply", "apply", "wear", "rub", "invoke"]),
    "omega": ("pick(kinds(Artifact))(known=true)", ["activate", "activate", "smash"]),
}


def move(game, ruleset, number):
    """One step of random play, which depends only on its number and on the game."""
    whims, (new_item, verbs) = random.Random(number), PLAYS[ruleset]
    if prompt := game.prompt:
        result = game.answer(whims.choice(prompt.options or [None, "a", (11, 11), 3]))
    elif whims.random() < 0.3 or not (items := game.eval("hero.inventory")):
        result = game.run(f"hero.hp = 5000\ngive({new_item})\nwait(2)")
    else:
        result = game.act(whims.choice(verbs), items[-1] if whims.random() < 0.6 else whims.choice(items))
    return repr((list(result.messages), result.changes, result.prompt and result.prompt.question, result.value))


@pytest.mark.parametrize("ruleset", PLAYS)
def test_saving_at_any_point_gives_the_same_future(ruleset, tmp_path):
    rules, file, prompts = dweomer.load(ruleset), tmp_path / "game.json", 0
    for number in range(240):
        if number % 20 == 0:
            steady, stopping = rules.start(number), rules.start(number)
        stopping.save(file)
        stopping = rules.restore(file)
        prompts += bool(stopping.prompt)
        assert stopping.warnings == () and move(stopping, ruleset, number) == move(steady, ruleset, number)
    assert prompts >= 5


def test_and_in_a_fresh_process(nethack, tmp_path):
    game, number = nethack.start(5), 0
    while number < 20 or not game.prompt:
        move(game, "nethack", number := number + 1)
    game.save(tmp_path / "game.json")
    program = (
        "import dweomer, json, sys; from api.test_saves import move\n"
        "game = dweomer.load('nethack').restore(sys.argv[1])\n"
        "print(json.dumps([move(game, 'nethack', number) for number in range(500, 530)]))"
    )
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1]), "PYTHONHASHSEED": "99"}
    printed = subprocess.check_output([sys.executable, "-c", program, tmp_path / "game.json"], env=environment)
    assert json.loads(printed) == [move(game, "nethack", number) for number in range(500, 530)]


@pytest.mark.parametrize("seed", [1.5, 1e300, float("nan"), True, b"x", (1, 2), "int64", "float32"])
def test_any_seed_is_saved_with_the_dice_to_come(load, seed):
    if isinstance(seed, str):
        seed = getattr(pytest.importorskip("numpy"), seed)(1.1)
    rules = load(BASE)
    game = rules.start(seed)
    game.save("game.json")
    rolls = [each.eval("roll(1d1000000)") for each in (game, rules.restore("game.json"), rules.start(str(seed)))]
    assert rolls[0] == rolls[1] == rolls[2]


def test_a_float_seed_that_the_first_release_wrote_opens(load):
    rules = load(BASE)
    game = rules.start(1.5)
    game.save("game.json")
    Path("game.json").write_text(json.dumps({**json.loads(Path("game.json").read_text()), "seed": 1.5}))
    assert rules.restore("game.json").eval("roll(1d1000000)") == game.eval("roll(1d1000000)")


DUEL = """
kind actor:
    var hp = 20
    extern hp
action def duel(foes: Map[Text, actor], odds: List[Int], stake: Int) -> Int = 0:
    if foes["first"].hp <= 0: return
    return insist("How hard?", 1..3) + sum(odds) + stake
"""


class Actor:
    hp = 20


class Stake(IntEnum):
    HIGH = 100


def test_a_prompt_says_what_it_lacks(load):
    rules = load(DUEL)
    bind = {"actor": Actor}
    game = rules.start(bind=bind)
    orc = Actor()
    game.act("duel", {"first": orc}, deque([10, 20]), Stake.HIGH)
    game.save("game.json", objects={"orc": orc})
    with pytest.raises(dweomer.SaveError, match="needs the host's object 'orc'"):
        rules.restore("game.json", bind=bind)
    with pytest.raises(dweomer.HostError, match="'orc', but `bind` gives its class no kind"):
        rules.restore("game.json", objects={"orc": orc})
    assert rules.restore("game.json", objects={"orc": orc}, bind=bind).answer(1).value == 131
    assert copy.deepcopy(game).answer(2).value == 132
    orc.hp = 0
    (warning,) = rules.restore("game.json", objects={"orc": orc}, bind=bind).warnings
    assert "no longer asks" in warning


def test_queued_answers_that_no_longer_fit_are_reported(load):
    game = load(BASE).start()
    game.run("answer calm")
    game.save("game.json")
    (warning,) = load(BASE.replace("calm, ", "")).restore("game.json").warnings
    assert "`Mood.calm`" in warning and "queued answers" in warning
