"""Kinds and tables from spreadsheets."""

import os
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from pathlib import Path

import pytest

import dweomer
from dweomer.checker.check import examine_despite_errors
from dweomer.checker.disk import MAX_FILE_BYTES
from dweomer.checker.loader import Loader
from dweomer.editing.formatter import formatted
from dweomer.repl.reading import opens_block
from dweomer.syntax.source import Source
from language.harness import play

TOOLS = """\
enum Metal: iron, cold_steel
const secret = 7
type Tool:
    const weight = 1
    const max_hp = 10
    const luck = 0%
    const sharp = false
    const note = ""
    const effort: Dice = 1d2
    const reach = 1..2
    const metal: Metal? = iron
    const alloys: List[Metal] = []
    const sizes: List[Int] = []
    const spare: Kind[Tool]? = none
    const prices: Map[Text, Int] = {}
kinds Tool from "tools.csv"
"""
ROWS = 'for each in kinds(Tool): say "{identifier(each)}|{each.name}|{each.weight}|{each.max_hp}"\n'
CLEAN = "Name,Weight,Max HP\nLight Hammer,2,\nSmith's Saw,7,30\n"
PRICES = 'enum Quality: crude, fine\ntable price: Int for Quality from "tools.csv"\n'


@pytest.fixture
def load(write):
    def load(sheet, script=TOOLS):
        write("tools.csv", sheet)
        return Loader().load(Path(write("main.dw", script)))

    return load


def said(package):
    outcome = play(package)
    assert not outcome.errors and not outcome.faults
    return outcome.output


def error_of(package):
    (problem,) = examine_despite_errors(package)[1]
    return str(problem)


def one_cell(field, cell):
    quoted = cell.replace('"', '""')
    return f'Name,{field}\nSaw,"{quoted}"\n'


@pytest.mark.parametrize(
    "sheet",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", ",,\n,,,,\n"),
        CLEAN.replace("Max HP", "MAXHP").replace("Name", ""),
        CLEAN.replace("2,\n", "2\nName,Weight,Max HP\n"),
        "Tools, second draft\nExported by,Ann,today,late\n\n" + CLEAN,
        "sep=;\nTools, second draft;;\n" + CLEAN.replace(",", ";"),
        'Tools,,,\n,"Name","Weight","Max HP"\n,"Light\nHammer","2",""\n,Smith\'s Saw,7,30',
        "Weight,Max HP,_why,Name\n2,,heavy,Light Hammer\n7,30,,Smith's Saw\n",
    ],
)
def test_a_sheet_is_the_same_however_it_was_saved(load, sheet):
    package = load(sheet, TOOLS + ROWS)
    assert said(package) == ["light_hammer|Light Hammer|2|10", "smiths_saw|Smith's Saw|7|30"]
    assert examine_despite_errors(package)[0].warnings == []


@pytest.mark.parametrize(
    ("field", "cell", "value"),
    [
        ("weight", "\u22123", "-3"),
        ("weight", "12.0", "12"),
        ("weight", "1.5E+03", "1500"),
        ("weight", "1,234,567", "1234567"),
        ("weight", "1\u00a0500", "1500"),
        ("luck", "25 %", "1/4"),
        ("luck", "0,125", "1/8"),
        ("luck", "1.125", "9/8"),
        ("luck", "1.234,5", "2469/2"),
        ("luck", "1/3", "1/3"),
        ("sharp", "Yes", "true"),
        ("note", 'a "{secret}", =1+1', '"a \\"\\{secret\\}\\", =1+1"'),
        ("effort", "1D8 + 1", "1d8 + 1"),
        ("effort", "d20", "1d20"),
        ("reach", "2..5", "2..5"),
        ("metal", "Cold Steel", "cold_steel"),
        ("metal", "None", "none"),
        ("alloys", "IRON, cold-steel", "[iron, cold_steel]"),
        ("sizes", "1; 500", "[1, 500]"),
        ("spare", "Saw", "saw"),
    ],
)
def test_a_cell_is_read_by_its_type(load, field, cell, value):
    assert said(load(one_cell(field, cell), TOOLS + f"observe same = saw.{field} == {value}")) == ["same = true"]


@pytest.mark.parametrize(
    ("field", "cell", "words"),
    [
        ("weight", "1,500", "write `1500` or `1.5`"),
        ("weight", "1.000", "write `1000` or `1`"),
        ("weight", "2.5", "not a whole number"),
        ("weight", "100%", "not a whole number"),
        ("weight", "2\u00b2", "not a number"),
        ("weight", "1 2", "not a number"),
        ("weight", "secret", "not a number"),
        ("weight", "1e99", "too many digits"),
        ("luck", "1/0", "not a number"),
        ("sharp", "maybe", "neither true nor false"),
        ("note", "#REF!", "error of a formula"),
        ("effort", "2-12", "write `2..12`"),
        ("effort", "1d6 + secret", "not dice"),
        ("effort", "dice(1, 6)", "not dice"),
        ("effort", "1d6 # or so", "not dice"),
        ("metal", "Irn", "did you mean `iron`?"),
        ("sizes", "1,500", "ambiguous"),
        ("sizes", "100 200 300", "ambiguous"),
        ("Luck %", "25", "write `25%`"),
        ("spare", "secret", "not a kind of Tool"),
        ("prices", "{}", "cannot hold"),
    ],
)
def test_a_bad_cell_is_an_error_at_its_place(load, field, cell, words):
    error = error_of(load(one_cell(field, cell)))
    assert "row 2, column B" in error and "tools.csv:2:5" in error and words in error


def test_dice_in_a_cell_print_as_they_were_typed_whatever_a_script_declares(load):
    script = TOOLS + 'const d20 = 3\nsay "{saw.effort} {mean(saw.effort)}"'
    assert said(load(one_cell("effort", "d20 + d%"), script)) == ["d20 + d% 61"]


def test_a_percent_sign_in_a_heading_is_no_bar_to_a_clear_cell(load):
    sheet = "Name,Luck (%),Weight %\nSaw,25%,30\nAwl,0,\n"
    assert said(load(sheet, TOOLS + 'say "{saw.luck == 1/4} {saw.weight} {awl.luck}"')) == ["true 30 0"]


@pytest.mark.parametrize(
    ("sheet", "words"),
    [
        ("", "is empty"),
        ("Name;Luck\nSaw;1.500\n", "ambiguous"),
        ('Name,Luck\nSaw,1.500\nAwl,"0,5"\n', "ambiguous"),
        ("Name\tLuck\nSaw\t1.250\nAwl\t0,125\n", "ambiguous"),
        ("Name,Weight,Note\nSaw,1,500,\n", "row 2 has 4 cells"),
        ("Tool\nSaw\nAwl\nHammer, light\nFile\n", "row 4 has 2 cells"),
        ("Name,Weight,\nSaw,1,\n,,\nName,Weight,Luck\nAwl,3,4%\n", "either row 1 or row 4"),
        ("Weight,Tool,\n1,Saw,\n,,\nName,Weight,Luck\nAwl,3,4%\n", "either row 1 or row 4"),
        ('Name,Note\nSaw,"open\nAwl,shut\n', "not closed"),
        (
            'Name,Note,Weight\n\nAwl,"a ""b""\nc",1\n"Saw", "x",y\n',
            "row 4, column C: `y` is not a number\n  --> tools.csv:5:12",
        ),
        ("Saw,2\nAwl,3\n", "a row that names its columns"),
        ("Name,Max HP,max_hp\nSaw,1,2\n", "two columns"),
        ("Name,Weight\n,2\n", "cannot be empty"),
        ("Name,Weight\n+1 Saw,2\n", "starts with a letter"),
        ("Name,Weight\nSaw,2\nSAW,3\n", "declared twice"),
        ("Name,Weight\nSaw,2\nTotal,2\n", "totals"),
        ("Name\n\u00c9p\u00e9e\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_sheet_that_could_be_misread_is_refused(load, sheet, words):
    assert words in error_of(load(sheet))


@pytest.mark.parametrize(
    "sheet",
    [
        "Name,,\nSaw,,\nAwl,,sharpen\nFile,,\n",
        "Tool,,\nSaw,,\nAwl,,sharpen\nFile,,\n",
        "Name,,\nSaw,,oil\nAwl,,sharpen\nFile,,buy\n",
        "Tools; draft,\nName,Sizes\nSaw,1;2\nAwl,3;4\nFile,5;6\n",
        "Tools\nBy Ann\nDraft\nFor review\nNot final\nName,Weight\nSaw,1\nAwl,2\nFile,3\n",
        "Weight,in pounds\nLuck,out of 100\n\nName,Weight,Luck\nSaw,1,\nAwl,2,\nFile,3,\n",
        "Author,Ann\nVersion,2\nName,Weight\nSaw,1\nAwl,2\nFile,3\n",
    ],
)
def test_no_row_is_lost_to_a_note_or_a_title(load, sheet):
    assert said(load(sheet, TOOLS + 'say "{kinds(Tool)}"')) == ["Saw, Awl, File"]


@pytest.mark.parametrize(
    ("types", "sheet", "words"),
    [
        ("Text for Text", "Cause,Line\nfire,burnt\n,\nDeath,dead\ncold,frozen\n", "either row 1 or row 4"),
        ("Bool for Int", "1,TRUE\n5,FALSE\n", "names its columns"),
        ("Bool for Text", "fire,yes\ncold,no\n", "names its columns"),
        ("Dice for Text", "fire,2D6\ncold,1d4\n", "names its columns"),
        ("Dice for Text", "fire,1d6!\ncold,1d4\n", "names its columns"),
        ("Metal for Text", "fire,Cold Steel\ncold,iron\n", "names its columns"),
    ],
)
def test_no_row_of_a_table_is_taken_for_its_header(load, types, sheet, words):
    assert words in error_of(load(sheet, f'enum Metal: iron, cold_steel\ntable death: {types} from "tools.csv"\n'))


def test_a_row_of_a_list_may_have_the_name_of_a_field(load):
    assert said(load("Tool\nSaw\nSpare\nAwl\n", TOOLS + 'say "{kinds(Tool)}"')) == ["Saw, Spare, Awl"]


def test_the_keys_of_a_table_may_follow_its_values(load):
    assert said(load("Price,Quality\n5,Crude\n50,Fine\n", PRICES + 'say "{price[fine]}"')) == ["50"]


@pytest.mark.parametrize(("header", "codes"), [("XP,Level", ["sheet"]), ("Level,XP", [])])
def test_columns_of_one_type_in_the_wrong_order_get_a_warning(write, header, codes):
    write("xp.csv", f"{header}\n1,2\n")
    rules = dweomer.load(write("main.dw", 'table xp: Int for Int from "xp.csv"\n'))
    assert [warning.code for warning in rules.warnings] == codes


def test_a_cell_may_have_the_highest_or_lowest_of_some_dice(load):
    script = TOOLS + 'say "{min(saw.effort)} {max(saw.effort)}"'
    assert said(load(one_cell("effort", "Highest(d6 - 3, lowest(1d8, 5)) + 1"), script)) == ["2 6"]


def test_a_cell_never_calls_a_scripts_own_function(load):
    script = TOOLS + "def highest(a: Dice, b: Dice) -> Dice: return a\n"
    assert "declares its own `highest`" in error_of(load(one_cell("effort", "highest(1d6, 1d8)"), script))


def test_a_second_column_can_give_the_name(load):
    assert said(load("Id,Name\nsaw_1,+1 Saw\nAwl,\n", TOOLS + ROWS)) == ["saw_1|+1 Saw|1|10", "awl|Awl|1|10"]


def test_a_long_wrong_column_gives_a_few_errors(load):
    sheet = "Name,Weight\n" + "".join(f"Saw {number},heavy\n" for number in range(30))
    errors = examine_despite_errors(load(sheet))[1]
    assert len(errors) == 20 and "10 more errors" in str(errors[-1])


def test_an_unknown_column_gets_one_warning_even_from_the_cache(load, cli):
    load("Name,Wieght\nSaw,2\nAwl,3\n", TOOLS + "observe weight = saw.weight")
    for command in ("check", "run", "run"):
        result = cli(command, "main.dw")
        assert result.status == 0
        assert result.err.count("warning[unknown-column]") == 1 and "did you mean `weight`?" in result.err
    assert [each["severity"] for each in cli("check", "main.dw", "--json").json["diagnostics"]] == ["warning"]
    assert [each.code for each in dweomer.load("main.dw").warnings] == ["unknown-column"]


@pytest.mark.parametrize(
    "sheet",
    [
        "Quality,Gold\nCrude,5\nFINE,50\n",
        "Prices;\n;Gold\ncrude;5\nfine;50\n",
        "Quality,Rank,Price\ncrude,1,5\nfine,2,50\n",
    ],
)
def test_a_table_to_look_up(load, sheet):
    assert said(load(sheet, PRICES + "observe same = price == {crude: 5, fine: 50}")) == ["same = true"]


@pytest.mark.parametrize(
    ("sheet", "words"),
    [
        ("Quality,Gold\ncrude,5\nCrude,6\n", "given twice"),
        ("crude,five\nfine,50\n", "a row that names its columns"),
        ("Quality,Gold\ncrude,\n", "no value"),
        ("Quality|Gold\ncrude|5\n", "only one column"),
    ],
)
def test_a_faulty_table(load, sheet, words):
    assert words in error_of(load(sheet, PRICES))


@pytest.mark.parametrize("sheet", ["Level,Max HP,Title\n1,8,\n", "Level,Max HP\n1,8\n"])
def test_a_table_of_records(load, sheet):
    script = 'table ranks: Rank for Int from "tools.csv"\nrecord Rank:\n    max_hp: Int\n    title: Text = "none"\n'
    assert said(load(sheet, script + 'observe same = ranks == {1: Rank(8, "none")}')) == ["same = true"]


def test_a_table_of_chances(load):
    script = (
        'enum Quality: crude, fine\ntable holds: Bool by Quality from "tools.csv"\nobserve held = roll(holds[crude])'
    )
    assert "90%" in error_of(load(",Crude,Fine\nyes,50%,1\nno,0.4,\n", script))
    load("Forging,,\n,Crude,Fine\nyes,60%,1\nno,0.4,\n", script)
    assert dweomer.scenario_odds("main.dw")[0].chances("held")[True] == Fraction(3, 5)


def test_an_overlay_takes_its_changes_from_sheets(write, cli):
    write("base/tools.dw", TOOLS + 'table price: Int for Metal from "data/prices.csv"\n')
    write("base/tools.csv", CLEAN)
    write("base/data/prices.csv", "Metal,Price\nIron,5\nCold Steel,50\n")
    write("mod/mod.dw", 'use base\npatch kinds from "changes.csv"\npatch table price from "prices.csv"\n')
    write("mod/changes.csv", "Name,Weight\nlight hammer,3\n")
    write("mod/prices.csv", "Metal,Price\nIron,6\n")
    game = dweomer.load("mod").start()
    assert game.eval("[light_hammer.weight, price[iron], price[cold_steel]]") == [3, 6, 50]
    assert game.eval("light_hammer.name") == "Light Hammer"
    assert "mod/changes.csv:2" in game.rules.show("light_hammer.weight")
    differences = cli("diff", "base", "mod").out
    assert "2 -> 3" in differences and "5 -> 6" in differences


def test_the_cache_and_reload_follow_the_sheet(load, write):
    load(CLEAN)
    game = dweomer.load("main.dw").start()
    game.run("let hammer = light_hammer()")
    write("tools.csv", CLEAN.replace(",2,", ",3,"))
    assert dweomer.load("main.dw").data("light_hammer")["weight"] == 3
    assert game.eval("hammer.weight") == 2
    game.reload()
    assert game.eval("hammer.weight") == 3


def test_sampling_workers_have_the_sheet(load):
    load("Name,Effort\nSaw,1d1+4\n", TOOLS + "observe effort = roll(saw.effort)")
    with ProcessPoolExecutor(1) as workers:
        (odds,) = dweomer.scenario_odds("main.dw", samples=10, executor=workers)
    assert odds.chances("effort") == {5: 1}


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("../outside.csv", "leads out"),
        ("/outside.csv", "leads out"),
        ("C:outside.csv", "leads out"),
        ("tools.xlsx", "CSV UTF-8"),
        ("Tools.csv", "there is no sheet"),
        ("folder.csv", "not a file"),
        ("huge.csv", "larger than 2,000,000 bytes"),
    ],
)
def test_a_path_that_is_refused(write, path, words):
    for name in ("outside.csv", "mod/tools.csv", "mod/folder.csv/tools.csv"):
        write(name, CLEAN)
    write("mod/huge.csv", "x" * (MAX_FILE_BYTES + 1))
    assert words in error_of(Loader().load(Path(write("mod/main.dw", TOOLS.replace("tools.csv", path)))))


@pytest.mark.skipif(os.name == "nt", reason="making a link needs a privilege there")
def test_a_link_cannot_lead_out(write):
    script = Path(write("mod/main.dw", TOOLS))
    Path("mod/tools.csv").symlink_to(Path(write("outside.csv", CLEAN)).resolve())
    assert "is a link" in error_of(Loader().load(script))


def test_from_is_still_a_name(load):
    script = "def gap(from: Int, to: Int) -> Int:\n    return to - from\nlet from = 2\nobserve size = gap(from, 5)"
    assert said(load("", script)) == ["size = 3"]


def test_the_formatter_and_the_repl_know_the_line():
    assert formatted(Source("", 'kinds  Tool   from"tools.csv"\n')) == 'kinds Tool from "tools.csv"\n'
    assert not opens_block('table price: Int for Quality from "prices.csv"')
