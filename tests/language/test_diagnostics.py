"""Exactly what a person sees. Review a change of wording in the snapshots' diff: `pytest --snapshot-update`."""

import pytest

THINGS = """\
type Item:
    var charges = 3
    stat might = 1
kind marker is Item
event rub(times: Int) on Item
"""

SCRIPTS = {
    "unknown field": THINGS + "extend kind marker:\n    on rub(cost):\n        self.chargs -= cost\n",
    "several at once": THINGS
    + 'let pen = marker(charge=1)\nif pen.charges\n    say "ok"\npen.rub("twice")\nsay 1 ^ 5\n',
    "missing colon": "kind pebble\n    const weight = 1\n",
    "habits": "total = 0\nif total > 1 && True:\n    print('big')\nelse if total % 2 == 0:\n    total++\n",
    "unclosed bracket": "let xs = [1, 2,\nlet n = 3\n",
    "indentation": 'if true:\n    say "a"\n\tsay "b"\n',
    "pasted character": "say \u201chello\u201d\n",
    "tabs and wide characters": 'if true:\n\tsay "火球 {épée}"\n',
    "control characters are not obeyed": 'say "\x1b[2J" + 1\n',
    "encoding": 'say "café"\n'.encode("cp1252"),
    "maybe none": 'let side = ask("How many?", 1..6)\nlet total = side + 1\n',
    "wrong call": "def heal(amount: Int, limit: Int = 9):\n    pass\nheal(1d6)\nheal()\nheal(1, limt=2)\n",
    "missing case": "enum Size: small, medium, large\nmatch pick(members(Size)):\n    small: pass\n",
    "chances": "choose:\n    50%: pass\n    40%: pass\nif chance(25): pass\n",
    "effect through a call": 'def luck() -> Int:\n    return roll(1d6)\nsay "{luck()}"\n',
    "stat rewrite": THINGS + "let pen = marker()\npen.might = pen.might + 1\n",
    "unreachable": 'def f():\n    return\n    say "a"\n',
    "patch conflict": "const price = 1\npatch const price = 2\npatch const price = 3\n",
    "unknown library": "use sandbx\n",
    "test that expects nothing": 'test "idle":\n    pass\n',
    "run-time stack": THINGS
    + "extend kind marker:\n    on rub(times):\n        self.charges = share(times)\n"
    + "def share(times: Int) -> Int:\n    return 10 // times\n"
    + "action def rub(item: Item):\n    item.rub(0)\nrub(marker())\n",
    "run-time error in a case": "vary n in [1, 0]\nobserve share = 1 / n\n",
    "endless reactions": THINGS + "extend kind marker:\n    after self.rub(times): self.rub(times)\nmarker().rub(1)\n",
    "long stack": "".join(f"def f{n}(): f{n + 1}()\n" for n in range(20)) + 'def f20(): fail "deep"\nf0()\n',
    "failed expectation": "let hp = 7\nexpect hp + 1 == 9\n",
    "wrong answer": 'enum Side: left, right\nanswer 3\nask("Which way?", Side)\n',
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_rendering(name, write, cli, snapshot):
    result = cli("run", write("mod.dw", SCRIPTS[name]), "--seed", 7)
    assert result.status == 1
    assert result.err.rstrip() == snapshot
