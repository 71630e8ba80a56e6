"""What a host gets wrong, or does in an awkward order. Nothing may be lost."""

import json
import pickle
import tracemalloc

import pytest

import dweomer

SHOP = """
    var gold = 10
    const price = 3
    kind actor:
        var hp = 20
        var mana = 5
        extern mana, hp
    kind rat
    var pet = rat()
    action def buy(buyer: actor, cost: Int):
        gold -= price
        buyer.mana -= 1
        buyer.hp -= cost + roll(0..0)
        say "Sold."
"""


class Actor:
    mana, _hp, most = 5, 20, 20

    @property
    def hp(self):
        return self._hp

    @hp.setter
    def hp(self, value):
        if not 0 <= value <= self.most:
            raise ValueError("out of range")
        self._hp = value


BIND = {"actor": Actor}


@pytest.fixture
def game(load):
    return load(SHOP).start(1, bind=BIND)


def test_a_setter_that_raises_takes_back_the_whole_action(game):
    buyer = Actor()
    with pytest.raises(ValueError, match="out of range"):
        game.act("buy", buyer, 30)
    assert (game.eval("[gold]"), game.eval('said("Sold")'), buyer.mana, buyer.hp) == ([10], False, 5, 20)
    assert not game.undo() and game.act("buy", buyer, 1).done


def test_a_setter_that_raises_stops_the_whole_undo(game):
    buyer = Actor()
    game.act("buy", buyer, 5)
    buyer.most = 15
    with pytest.raises(ValueError, match="out of range"):
        game.undo()
    assert (game.peek("gold"), buyer.mana, buyer.hp) == (7, 4, 15)
    buyer.most = 20
    assert game.undo() and (game.peek("gold"), buyer.mana, buyer.hp) == (10, 5, 20)


def test_objects_may_be_keyed_by_number(game, tmp_path):
    buyer, twin = Actor(), Actor()
    game.act("buy", buyer, 1)
    game.save(tmp_path / "s.json", objects={7: buyer})
    restored = game.rules.restore(tmp_path / "s.json", objects={7: twin}, bind=BIND)
    assert restored.entity(twin).id == game.entity(buyer).id


def test_results_still_name_an_object_that_has_been_released(game):
    buyer = Actor()
    results = [game.act("buy", buyer, 1) for _ in range(2)]
    game.release(buyer)
    assert [result.changes[-1][:4] for result in results] == [(buyer, "hp", 20, 19), (buyer, "hp", 19, 18)]


def test_a_declaration_does_not_read_edited_scripts(load, game):
    load(SHOP.replace("price = 3", "price = 30"))
    assert game.eval("def cost() -> Int: return price\ncost()") == 3
    game.reload()
    assert game.eval("cost()") == 30


@pytest.mark.parametrize("ending", ['fail "no"', "nonsense"])
def test_code_that_fails_declares_nothing_and_keeps_undo(game, ending):
    pet = game.eval("pet")
    game.run("gold = 2")
    assert game.run(f"def one() -> Int: return 1\ngold = one()\n{ending}").error
    assert "one" not in game.rules.functions() and game.eval("pet") == pet and game.eval("gold") == 2
    assert game.undo() and game.eval("gold") == 10


def test_a_peek_may_declare_and_keeps_none_of_it(game):
    pet = game.peek("def mine() -> rat: return pet\nmine()")
    assert "mine" not in game.rules.functions() and game.eval("it == pet", it=pet)
    game.run("let stray = rat()")
    assert game.eval("it == stray", it=game.peek("const one = 1\nstray"))


def test_rules_are_found_again_from_another_folder(write, tmp_path, monkeypatch):
    write("shop.dw", "var gold = 10")
    game = dweomer.load("shop.dw").start(1)
    (tmp_path / "away").mkdir()
    monkeypatch.chdir(tmp_path / "away")
    game.reload()
    assert pickle.loads(pickle.dumps(game)).eval("gold") == 10
    with pytest.raises(dweomer.CheckError, match=r"no file or folder `shop\.dw`"):
        dweomer.load("shop.dw")


def test_undo_does_not_keep_every_copy_of_a_growing_list(load):
    script = "var log = [0]\naction def fill():\n    log[0] = 9\n    for n in 1..2000: log += [n]\n    log[1] = 7"
    game = load(script).start(1)
    tracemalloc.start()
    result = game.act("fill")
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 4_000_000  # all the copies would be 16 MB
    assert result.changes[-1].new[:3] == [9, 7, 2] and game.undo() and game.eval("log") == [0]


def test_a_saved_value_of_the_wrong_type_is_shown(game, tmp_path):
    game.save(file := tmp_path / "s.json")
    file.write_text(file.read_text().replace('gold":10', f'gold":{json.dumps("99")}'))
    assert 'gold = "99"' in game.rules.restore(file).warnings[0]


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda game: game.act("buy", Actor(), costs=1), TypeError, "no parameter `costs`"),
        (lambda game: game.act("buy", Actor(), 1, cost=1), TypeError, "`cost` was given twice"),
        (lambda game: game.rules.start().act("buy", Actor(), 1), TypeError, "`bind`"),
        (lambda game: game.rules.start().run("pet = it", it=game.eval("pet")), TypeError, "another game"),
        (lambda game: game.rules.start(limits={"steps": 5}), TypeError, "dweomer.Limits"),
        (lambda game: game.rules.start(limits=dweomer.Limits(steps=None)), ValueError, "`steps`"),
        (lambda game: game.odds("roll(1d6)", samples=0), ValueError, "at least 1"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(game, mistake, error, words):
    with pytest.raises(error, match=words):
        mistake(game)
