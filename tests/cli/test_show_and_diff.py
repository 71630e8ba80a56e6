import pytest

BASE = '''
enum Size: small, large

type Tool:
    const weight = 1
    const bite: Dice = 1d2

kind saw is Tool:
    """Cuts."""
    bite: 1d6

    def cut() -> Int:
        return roll(self.bite)

table price: Int for Size
    |       | gold |
    | small |    1 |
    | large |    9 |

def tax() -> Int:
    return 1
'''


@pytest.fixture(autouse=True)
def rulesets(write):
    write("base.dw", BASE)
    write("sharp.dw", 'use base\npatch kind saw:\n    """Saws are keener."""\n    bite: inherited + 1d4\n')
    write("heavy.dw", "use base\npatch kind saw:\n    weight: 7\nconst _secret = 1\n")
    write("dear.dw", "use base\npatch table price\n    |       | gold |\n    | large |   20 |\nconst _secret = 2\n")


def squeezed(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_show_gives_the_die_as_an_overlay_left_it_and_where_each_part_came_from(cli):
    lines = squeezed(cli("show", "sharp", "saw").out)
    assert lines[:2] == ["kind saw is Tool: # base.dw:8", '"""Cuts."""']
    assert "bite: 1d6 + 1d4 # sharp.dw:4, over base.dw:10" in lines and "weight: 1 # base.dw:5" in lines
    assert "return roll(self.bite)" in lines
    assert squeezed(cli("show", "base", "saw.bite").out) == ["bite: 1d6 # base.dw:10"]


def test_show_gives_a_patched_table_whole(cli):
    assert squeezed(cli("show", "dear", "price").out)[-2:] == ["| small | 1 |", "| large | 20 |"]


@pytest.mark.parametrize(("body", "keeps_original"), [("inherited + 1", True), ("2", False)])
def test_show_leaves_out_what_a_patch_has_replaced(cli, write, body, keeps_original):
    write("taxed.dw", f"use base\npatch def tax() -> Int:\n    return {body}\n")
    assert ("return 1" in cli("show", "taxed", "tax").out) == keeps_original


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["base", "sawe"], "did you mean `saw`?"),
        (["base", "saw.bit"], "did you mean `bite`?"),
        (["bass", "saw"], "no rules"),
    ],
)
def test_show_explains_a_wrong_name(cli, arguments, complaint):
    result = cli("show", *arguments)
    assert result.status == 2 and complaint in result.err


def test_diff_gives_figures_and_reasons(cli):
    assert squeezed(cli("diff", "base", "sharp").out) == [
        "~ saw: bite (sharp.dw:4)",
        "1d6 -> 1d6 + 1d4",
        "Saws are keener.",
        "",
        "1 difference",
    ]
    assert "large, gold: 20 -> 9" in cli("diff", "dear", "base").out


def test_diff_marks_what_only_one_side_has(cli, write):
    write("more.dw", "use base\nkind axe is Tool\n")
    assert cli("diff", "base", "more").out.startswith("+ kind axe")
    assert cli("diff", "more", "base").out.startswith("- kind axe")


def test_a_copy_with_other_comments_does_not_differ(cli, write):
    write("copy.dw", "# the same\n" + BASE)
    assert cli("diff", "base", "copy").out == "no differences\n"


def test_mods_merge_alike_in_either_order(cli, write):
    write("one.dw", "use sharp, heavy, dear\n")
    write("other.dw", "use dear, heavy, sharp\n")
    assert cli("diff", "one", "other").out == "no differences\n"
    assert "3 differences" in cli("diff", "base", "one").out


def test_two_mods_that_replace_one_field_are_both_named(cli, write):
    write("light.dw", "use base\npatch kind saw:\n    weight: 0\n")
    result = cli("show", write("both.dw", "use heavy, light\n"), "saw")
    assert result.status == 1 and "heavy.dw:3" in result.err and "light.dw:3" in result.err


def test_the_errata_read_as_sentences(cli):
    lines = cli("diff", "nethack", "nethack_errata").out.splitlines()[:-2]
    last_details = [lines[at - 1] for at in range(1, len(lines) + 1) if at == len(lines) or lines[at][0] != " "]
    assert len(last_details) > 30 and all(detail.startswith("    ") and detail[-1] == "." for detail in last_details)


def test_each_field_of_an_extern_line_is_shown_by_itself(write, cli):
    write("host.dw", "kind actor:\n    extern hp: Int, mana: Int\n    extern stat power: Int, guard: Int\n")
    shown = [line.partition("#")[0].strip() for line in cli("show", "host.dw", "actor").out.splitlines()]
    assert shown[1:5] == ["extern hp: Int", "extern mana: Int", "extern stat power: Int", "extern stat guard: Int"]
