"""A saved value comes back in its own place, or is kept aside with a warning. It never lands in another's."""

import json
import re
import shutil
from pathlib import Path
from textwrap import dedent

import pytest

import dweomer

BASE = "type Mob:\n    var hp = 10\nkind orc is Mob\nvar boss = orc()\nvar pack: List[Mob] = []\n"


def counter(name, default=0, use="use base\n"):
    """A mod with a private field and a private variable."""
    return use + dedent(f"""
        extend type Mob:
            var _count = {default}
        var _total = {default}
        def set_{name}(n: Int):
            boss._count = n
            _total = n
        def get_{name}() -> List[Int]:
            return [boss._count, _total]
    """)


def play(code, *rulesets):
    game = dweomer.load(*rulesets).start(1)
    game.eval(code)
    game.save("game.json")
    return game


def restore(*rulesets, old_format=False):
    """It saves again, so that each test also sees what a second save keeps."""
    if old_format:  # the first release wrote the same, but for the manifest
        data = json.loads(Path("game.json").read_text())
        del data["scripts"]
        Path("game.json").write_text(json.dumps(data))
    game = dweomer.load(*rulesets).restore("game.json")
    game.save("game.json")
    return game


def append(path, text):
    Path(path).write_text(Path(path).read_text() + f"\n{text}\n")


def follow_advice(game):
    for line in {line for warning in game.warnings for line in re.findall(r"`(renamed \".*\")`", warning)}:
        path = Path(line.split('"')[3])
        append(path / "base.dw" if path.is_dir() else path, line)


both_formats = pytest.mark.parametrize("old_format", [False, True])


@pytest.fixture
def mods(write):
    write("base.dw", BASE)
    write("a.dw", counter("a"))
    write("b.dw", counter("b"))
    return play("set_a(1)\nset_b(99)", "a", "b")


@pytest.fixture
def folder(write):
    write("game/base.dw", BASE)
    write("game/a.dw", counter("a", use=""))
    write("game/b.dw", counter("b", use=""))
    return play("set_a(1)\nset_b(99)", "game")


@both_formats
@pytest.mark.parametrize(("left", "value"), [("a", 1), ("b", 99)])
def test_two_mods_keep_their_own_private_values_while_one_is_away(mods, left, value, old_format):
    game = restore(left, old_format=old_format)
    (warning,) = game.warnings
    assert game.eval(f"get_{left}()") == [value, value] and "`_count`" in warning
    game = restore("a", "b")
    assert (game.eval("get_a() + get_b()"), game.warnings) == ([1, 1, 99, 99], ())


@both_formats
def test_an_unrelated_mod_gets_its_own_default(mods, write, old_format):
    write("c.dw", counter("c", default=7))
    game = restore("c", "b", old_format=old_format)
    assert game.eval("get_c() + get_b()") == [7, 7, 99, 99] and game.warnings
    assert restore("a", "b").eval("get_a()") == [1, 1]


def test_and_so_does_an_unrelated_file(folder, write):
    Path("game/a.dw").unlink()
    write("game/c.dw", counter("c", default=7, use=""))
    game = restore("game")
    assert game.eval("get_c() + get_b()") == [7, 7, 99, 99] and game.warnings


def swap(first, second):
    Path(first).rename("spare")
    Path(second).rename(first)
    Path("spare").rename(second)


MOVES = {
    "renamed": lambda: Path("game/a.dw").rename("game/z.dw"),
    "moved": lambda: Path("game/deep").mkdir() or Path("game/a.dw").rename("game/deep/a.dw"),
    "swapped": lambda: swap("game/a.dw", "game/b.dw"),
}


@pytest.mark.parametrize("by_reload", [False, True])
@pytest.mark.parametrize("move", MOVES)
def test_a_file_is_known_by_its_text(folder, move, by_reload):
    MOVES[move]()
    game = (folder.reload() or folder) if by_reload else restore("game")
    assert (game.eval("get_a() + get_b()"), game.warnings) == ([1, 1, 99, 99], ())


def test_a_folder_is_known_by_most_of_its_files(folder):
    Path("game").rename("quest")
    append("quest/a.dw", "const edited = true")
    game = restore("quest")
    assert (game.eval("get_a() + get_b()"), game.eval("boss").kind, game.warnings) == ([1, 1, 99, 99], "orc", ())


@both_formats
@pytest.mark.parametrize("by_reload", [False, True])
def test_a_file_that_moved_and_changed_needs_the_line_that_the_warning_gives(folder, by_reload, old_format):
    Path("game/a.dw").rename("game/z.dw")
    append("game/z.dw", "const edited = true")
    game = (folder.reload() or folder) if by_reload else restore("game", old_format=old_format)
    assert game.peek("get_a() + get_b()") == [0, 0, 99, 99]
    assert 'renamed "game/a.dw" -> "game/z.dw"' in game.warnings[1]
    follow_advice(game)
    game = (game.reload() or game) if by_reload else restore("game")
    assert (game.eval("get_a() + get_b()"), game.warnings) == ([1, 1, 99, 99], ())


@pytest.mark.parametrize("is_advised", [False, True])
def test_a_folder_that_was_renamed_since_the_first_release_is_declared(folder, is_advised):
    Path("game").rename("quest")
    if is_advised:
        shutil.copy("game.json", "first.json")
        follow_advice(restore("quest", old_format=True))
        shutil.copy("first.json", "game.json")
    else:
        append("quest/base.dw", 'renamed "game" -> "quest"')
    game = restore("quest", old_format=True)
    assert (game.eval("get_a() + get_b()"), game.eval("boss.hp"), game.warnings) == ([1, 1, 99, 99], 10, ())


def test_a_renamed_path_must_exist(write):
    with pytest.raises(dweomer.CheckError, match=r"(?s)no script or folder `game/bass.dw`.*`game/base.dw`"):
        dweomer.load(Path(write("game/base.dw", 'renamed "game/old.dw" -> "game/bass.dw"')).parent)


def test_a_private_field_follows_its_kind_to_another_file(write):
    lamp = dedent("""
        kind lamp:
            var _fuel = 0
            def burn(n: Int) -> Int:
                self._fuel += n
                return self._fuel
    """)
    write("game/main.dw", lamp + "var mine = lamp()")
    play("mine.burn(5)", "game")
    write("game/main.dw", "var mine = lamp()")
    write("game/lights.dw", lamp)
    game = restore("game")
    assert (game.eval("mine.burn(0)"), game.warnings) == (5, ())


@both_formats
def test_a_name_may_move_into_a_library_that_its_own_uses(write, old_format):
    write("main.dw", BASE)
    play("boss.hp = 3", "main")
    write("main.dw", "use base")
    write("base.dw", BASE + "const split = true")
    game = restore("main", old_format=old_format)
    assert (game.eval("boss.hp"), game.warnings) == (3, ())


POTION = "use base\nkind potion is Mob:\n    var power = {}\n"


@both_formats
@pytest.mark.parametrize("saved_with", [("a",), ("a", "b")])
def test_a_kind_never_becomes_another_mods_kind_of_that_name(write, saved_with, old_format):
    write("base.dw", BASE)
    write("a.dw", POTION.format(1) + "def brew():\n    pack += [potion(power=5)]")
    write("b.dw", POTION.format(2) + "renamed elixir -> potion")
    play("brew()", *saved_with)
    game = restore("b", old_format=old_format)
    assert game.eval("pack") == [] and "`potion`" in game.warnings[0]
    assert restore("a").eval("[each.power for each in pack]") == [5]


def test_nor_when_the_two_mods_have_one_name_too(write):
    write("base.dw", BASE)
    for folder, power in (("one", 1), ("two", 2)):
        write(f"{folder}/mod.dw", POTION.format(power) + f"def {folder}():\n    pack += [potion()]")

    def load(*folders):
        return dweomer.load(*(f"{folder}/mod.dw" for folder in folders), path=["."])

    game = load("one", "two").start()
    game.eval("one()\ntwo()")
    for folders, powers in ((["one"], [1]), (["two"], [2]), (["two", "one"], [1, 2])):
        game.save("game.json")
        game = load(*folders).restore("game.json")
        assert game.eval("[each.power for each in pack]") == powers


def test_one_mods_rename_takes_nothing_from_another(write):
    write("base.dw", BASE)
    write("a.dw", POTION.format(1))
    write("b.dw", "use base\nkind elixir is Mob\nrenamed potion -> elixir")
    append("b.dw", "extend type Mob:\n    var life = 0\nrenamed Mob.hp -> life")
    play("pack = [potion()]\nboss.hp = 3", "a")
    game = restore("b")
    assert (game.eval("pack"), game.eval("[boss.hp, boss.life]")) == ([], [3, 0])


LOOT = "record Loot:\n    gold: Int = 0\n    gems: Int = 0\nvar chest = Loot()\nvar purses: List[Loot] = []\n"


@both_formats
@pytest.mark.parametrize("ending", ["undone", "declared"])
def test_a_records_lost_field_is_kept_aside_and_travels_with_the_record(write, ending, old_format):
    write("main.dw", LOOT)
    play("chest = Loot(gold=500)", "main")
    write("main.dw", LOOT.replace("gold", "coins"))
    game = restore("main", old_format=old_format)
    assert game.eval("chest.coins") == 0 and "Loot.gold" in game.warnings[0]
    game.eval("chest.gems = 2\npurses = [chest]\npurses[0].gems += 1\nchest = Loot()")
    game.save("game.json")
    write("main.dw", LOOT if ending == "undone" else LOOT.replace("gold", "coins") + "renamed Loot.gold -> coins")
    assert restore("main").eval("[chest, purses[0]]") == [(0, 0), (500, 3)]


def test_a_late_rename_does_not_overwrite_what_play_has_put_there(write):
    write("main.dw", BASE)
    play("boss.hp = 3", "main")
    write("main.dw", BASE.replace("hp", "life"))
    game = restore("main")
    game.eval("boss.life = 4")
    game.save("game.json")
    append("main.dw", "renamed Mob.hp -> life")
    game = restore("main")
    assert game.eval("boss.life") == 4 and "`hp`" in game.warnings[0]


def test_keys_that_a_lost_field_makes_equal_are_not_merged(write):
    script = LOOT + "var prices: Map[Loot, Int] = {}"
    write("main.dw", script)
    play("prices = {Loot(1, 0): 10, Loot(2, 0): 20}", "main")
    write("main.dw", script.replace("    gold: Int = 0\n", ""))
    assert restore("main").eval("prices") == {(0,): 10}
    write("main.dw", script)
    assert restore("main").eval("prices") == {(1, 0): 10, (2, 0): 20}


BOMB = 'use base\nkind bomb is Mob:\n    timer fuse = 2:\n        at 0: say "Bang."\n'


@pytest.mark.parametrize(
    "without",
    ["use base", "use base\nkind bomb is Mob", 'use base\nkind bomb is Mob:\n    var fuse = ""'],
    ids=["kind", "timer", "type"],
)
def test_an_entity_that_lives_only_by_its_timer_waits_for_it(write, without):
    write("base.dw", BASE)
    write("mod.dw", BOMB)
    play("destroy(orc(holder=bomb()))\npass", "mod")
    write("mod.dw", without)
    for _ in range(2):
        assert restore("mod").warnings
    write("mod.dw", BOMB)
    assert restore("mod").run("advance()\nadvance()").messages == ["Bang."]


ORDERED = """
record Bag:
    items: List[Kind[Mob]]
var row: List[Kind[Mob]]? = none
var prices: Map[Int, Kind[Mob]] = {}
var bag = Bag([])
kind elf is Mob
"""


@pytest.mark.parametrize(
    ("code", "row"),
    [
        ("pass", "gem orc gem elf"),
        ("row = [orc, elf, orc]", "gem orc gem elf orc"),
        ("row = [elf]", "gem gem elf"),
        ("row = []", "gem gem"),
    ],
)
def test_entries_come_back_in_their_order(write, code, row):
    write("base.dw", BASE + ORDERED)
    write("mod.dw", "use base\nkind gem is Mob")
    play("row = [gem, orc, gem, elf]\nprices = {1: gem, 2: orc, 3: gem, 4: elf}\nbag = Bag([gem, orc])", "mod")
    game = restore("base")
    assert game.eval("[row or [], values(prices), bag.items]") == [["orc", "elf"], ["orc", "elf"], ["orc"]]
    game.eval(f"{code}\nprices[3] = orc\nbag.items += [elf]")
    game.save("game.json")
    restore("base")
    game = restore("mod")
    assert (game.eval("row"), game.eval("bag.items")) == (row.split(), ["gem", "orc", "elf"])
    assert list(game.eval("prices").items()) == [(1, "gem"), (2, "orc"), (4, "elf"), (3, "orc")]


@pytest.mark.parametrize(
    ("code", "decks", "grid"),
    [
        ("pass", {"ann": ["orc", "gem", "elf"]}, [["orc", "gem"], ["elf"]]),
        (
            'decks["ann"] += [orc]\ngrid[0] += [elf]',
            {"ann": ["orc", "gem", "elf", "orc"]},
            [["orc", "gem", "elf"], ["elf"]],
        ),
        ("decks = {}\ngrid = [grid[1]]", {}, [["elf"]]),
    ],
)
def test_an_entry_of_an_inner_list_is_left_out_alone(write, code, decks, grid):
    nested = "var decks: Map[Text, List[Kind[Mob]]] = {}\nvar grid: List[List[Kind[Mob]]] = []\nkind elf is Mob\n"
    write("base.dw", BASE + nested)
    write("mod.dw", "use base\nkind gem is Mob")
    play('decks = {"ann": [orc, gem, elf]}\ngrid = [[orc, gem], [elf]]', "mod")
    game = restore("base")
    assert (game.eval("decks"), game.eval("grid")) == ({"ann": ["orc", "elf"]}, [["orc"], ["elf"]])
    game.eval(code)
    game.save("game.json")
    game = restore("mod")
    assert (game.eval("decks"), game.eval("grid")) == (decks, grid)


@pytest.mark.parametrize(
    ("apart", "merged", "type_"),
    [
        ("kind potion\nkind elixir", "kind elixir\nrenamed potion -> elixir", "Kind[Entity]"),
        ("enum Brew: potion, elixir", "enum Brew: elixir\nrenamed Brew.potion -> elixir", "Brew"),
    ],
)
def test_merging_two_names_takes_nothing_from_the_one_that_stays(write, apart, merged, type_):
    variables = f"\nvar shelf: List[{type_}] = []\nvar prices: Map[{type_}, Int] = {{}}\n"
    write("main.dw", apart + variables)
    play("shelf = [potion, elixir]\nprices = {potion: 1, elixir: 2}", "main")
    write("main.dw", merged + variables)
    for _ in range(2):
        game = restore("main")
        assert (game.eval("shelf"), game.eval("prices")) == (["elixir", "elixir"], {"elixir": 2})
        assert "potion" in game.warnings[0]
    write("main.dw", apart + variables)
    game = restore("main")
    assert (game.eval("shelf[1]"), game.eval("prices")) == ("elixir", {"potion": 1, "elixir": 2})


def test_stacks_keep_what_was_set_aside(write):
    plain = "use sandbox\nkind arrow is Item:\n    stackable: true\nvar spare = arrow(quantity=3)\n"
    write("main.dw", plain + "extend kind arrow:\n    var poison = 0")
    play("give(arrow(quantity=5))\nspare.poison = 9", "main")
    write("main.dw", plain)
    game = restore("main")
    assert game.odds("split(give(spare), roll(1d2)).quantity").chances() == {1: 0.5, 2: 0.5}
    game.eval("split(give(spare))")
    game.save("game.json")
    write("main.dw", plain + "extend kind arrow:\n    var poison = 0")
    stacks = restore("main").eval("[[each.quantity, each.poison] for each in hero.inventory]")
    assert stacks == [[5, 0], [2, 9], [1, 9]]


def test_what_the_first_release_set_aside_comes_back(write):
    write("base.dw", BASE + ORDERED)
    write("mod.dw", "use base\nkind gem is Mob")
    play("row = [orc]", "base")
    data = json.loads(Path("game.json").read_text())
    data["kept"] = {"base.row": {"more": [{"kind": "mod.gem"}]}}
    Path("game.json").write_text(json.dumps(data))
    assert restore("mod", old_format=True).eval("row") == ["orc", "gem"]


def test_a_value_returns_when_its_type_does_though_play_changed_the_stand_in(write):
    write("main.dw", 'var mood = "calm"')
    play('mood = "wild"', "main")
    write("main.dw", "var mood = 0")
    game = restore("main")
    game.eval("mood = 7")
    game.save("game.json")
    assert restore("main").eval("mood") == 7
    write("main.dw", 'var mood = "calm"')
    assert restore("main").eval("mood") == "wild"


def test_a_let_is_kept_aside_too(write):
    write("base.dw", BASE)
    write("a.dw", POTION.format(1))
    play("let mine = potion(power=5)", "a")
    game = restore("base")
    assert "mine" not in game.variables and "`mine`" in game.warnings[0]
    assert restore("a").eval("mine.power") == 5


REUSED = {
    "field": ("kind orc:\n    var hp = 0\nvar it = orc()", "it.hp = 3", "    var hp = 0\n", "orc.", "[it.life, it.hp]"),
    "variable": ("var hp = 0\n", "hp = 3", "var hp = 0\n", "", "[life, hp]"),
    "record": ("record R:\n    hp: Int = 0\nvar it = R()", "it.hp = 3", "    hp: Int = 0\n", "R.", "[it.life, it.hp]"),
}


@both_formats
@pytest.mark.parametrize("sort", REUSED)
def test_a_renamed_value_leaves_its_old_name_to_a_new_one(write, sort, old_format):
    script, code, line, owner, both = REUSED[sort]
    write("main.dw", script)
    play(code, "main")
    edited = script.replace(line, line + line.replace("hp", "life")) + f"\nrenamed {owner}hp -> life"
    write("main.dw", edited)
    game = restore("main", old_format=old_format)
    assert (game.eval(both), game.warnings) == ([3, 0], ())
    game.eval(code.replace("3", "8"))
    game.save("game.json")
    assert restore("main").eval(both) == [3, 8]
    if not old_format:
        write("main.dw", script)
        game = restore("main")
        assert game.eval(code.split()[0]) == 3 and game.warnings
        write("main.dw", edited)
        assert restore("main").eval(both) == [3, 8]


def test_and_so_do_a_kind_and_an_enum_member(write):
    script = "kind potion\nenum Mood: calm\nvar it: Entity = potion()\nvar mood = Mood.calm\n"
    write("main.dw", script)
    play("pass", "main")
    shutil.copy("game.json", "first.json")
    write("main.dw", script.replace("calm\n", "calm, still\n", 1))
    append("main.dw", "kind elixir\nrenamed potion -> elixir\nrenamed Mood.calm -> still")
    game = restore("main")
    assert (game.eval("it").kind, game.eval("mood"), game.warnings) == ("elixir", "still", ())
    game.eval("it = potion()\nmood = calm")
    game.save("game.json")
    append("main.dw", "const edited = true")
    game = restore("main")
    assert (game.eval("it").kind, game.eval("mood")) == ("potion", "calm")
    shutil.copy("first.json", "game.json")
    assert len(restore("main", old_format=True).warnings) == 2  # such a save cannot tell which was meant


def test_two_names_are_swapped_once(write):
    write("main.dw", "var left = 1\nvar right = 2\n")
    play("pass", "main")
    for line in ("renamed left -> right\nrenamed right -> left", "const edited = true"):
        append("main.dw", line)
        assert restore("main").eval("[left, right]") == [2, 1]


@pytest.mark.parametrize(
    ("last", "values"),
    [
        ("var c = 0\nrenamed a -> c\nrenamed b -> c", {"a": 4, "c": 9}),
        ("var b = 0\nvar c = 0\nrenamed a -> c\nrenamed b -> c", {"a": 4, "b": 0, "c": 9}),
        ("var b = 0\nvar c = 0\nrenamed a -> b\nrenamed b -> c", {"a": 4, "b": 0, "c": 9}),
    ],
)
def test_a_rename_is_not_followed_again_when_its_target_is_renamed(write, last, values):
    write("game.dw", "var a = 0")
    play("a = 9", "game")
    write("game.dw", "var a = 0\nvar b = 0\nrenamed a -> b")
    game = restore("game")
    game.eval("a = 4")
    game.save("game.json")
    write("game.dw", f"var a = 0\n{last}")
    game = restore("game")
    assert {name: game.eval(name) for name in values} == values
    assert not game.warnings


def test_nor_does_a_kind_that_took_an_old_name_follow_it(write):
    base = "type Mob\nvar pack: List[Mob] = []\nkind orc is Mob\n"
    write("game.dw", base + "kind ogre is Mob\nrenamed orc -> ogre")
    play("pack = [orc(), ogre()]", "game")
    write("game.dw", base + "kind troll is Mob\nrenamed orc -> troll\nrenamed ogre -> troll")
    assert restore("game").eval("pack[0] is orc and pack[1] is troll")


@pytest.mark.parametrize(("folder", "kind"), [("moved", "orc"), ("game", "ogre")])
def test_a_swap_is_not_made_again_when_its_library_or_owner_is_renamed(write, folder, kind):
    script = dedent("""
        kind KIND:
            var x = 0
            var y = 0
        var boss = KIND()
        var a = 0
        var b = 0
        renamed a -> b
        renamed b -> a
        renamed KIND.x -> y
        renamed KIND.y -> x
    """)
    write("game/main.dw", script.replace("KIND", "orc"))
    play("a = 1\nb = 2\nboss.x = 3\nboss.y = 4", "game")
    Path("game").rename(folder)
    if kind != "orc":
        write("game/main.dw", script.replace("KIND", kind) + f"renamed orc -> {kind}")
    assert restore(folder).eval("[a, b, boss.x, boss.y]") == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("saved", "code", "expected"),
    [
        ("[[X], [], [], [X, X]]", "rows[0] += [b]\nrows[2] += [a]", "[[X, b], [], [a], [X, X]]"),
        ("[[X], [a], [X]]", "rows[1] = []\nrows[0] += [a]", "[[X, a], [], [X]]"),
        ("[[X], [], [X]]", "rows[0] += [a]\nrows += [[b]]", "[[X, a], [], [X], [b]]"),
        ("[[a, X], [b, X, X], [X]]", "rows = [rows[2], rows[1], rows[0]]", "[[X], [b, X, X], [a, X]]"),
        ("[[a, X], [a], [X, a]]", "rows = rows[1..2]", "[[a], [X, a]]"),
        ("[[a, X, a, a, X, a]]", "rows[0][0] = b", "[[b, X, a, a, X, a]]"),
        ("[[a, b, X] + [a for _ in 1..300]]", "rows[0] = [b] + rows[0]", "[[b, a, b, X] + [a for _ in 1..300]]"),
    ],
)
def test_entries_come_back_to_their_own_rows_after_play(write, saved, code, expected):
    script = "var rows: List[List[Gem]] = []\nenum Gem: a, b"
    write("game.dw", script + ", X")
    play(f"rows = {saved}", "game")
    write("game.dw", script)
    game = restore("game")
    game.eval(code)
    game.save("game.json")
    write("game.dw", script + ", X")
    game = restore("game")
    assert game.eval("rows") == game.eval(expected)
