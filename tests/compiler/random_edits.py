"""Edits a small game at random, and compares each run on a cache that has seen them all with a run on none."""

import random
from collections import Counter
from pathlib import Path

import dweomer
from dweomer.checker import loader
from dweomer.driver.libraries import Libraries

PADDING = f"# {'so long that its tree is stored ' * 16}\n"
MAIN = 'use rules\n{}\nlet it = gem()\nit.polish()\nsay "{{it}} {{tone}}"\nobserve x = worth(it) + roll(1d100) + {}\n'
VERSIONS = {
    "main.dw": [
        MAIN.format("", "0"),
        MAIN.format("", "1"),
        MAIN.format("def more() -> Int:\n    return worth(gem()) + roll(1d4)", "more()"),
        MAIN.format("const bonus = 70\nvar purse = [tone]", "bonus + count(purse)"),
        MAIN.format("record Cut:\n    tone: Tone", "count([Cut(warm)])"),
        MAIN.format("patch const bonus = 9", "0"),
        MAIN.format("extend type Stone:\n    while true: self.shine += 3", "0"),
        MAIN.format("kind pebble is Stone", "count(kinds(Stone))"),
        MAIN.format("const early = lucky()", "0"),
        MAIN.format("", "nothing_of_the_sort"),
    ],
    "rules/a.dw": [
        "use extras\nenum Tone: warm, cold\nconst tone = warm\nconst bonus = 1\n",
        "use extras\nenum Tone: cold, warm\nconst tone = cold\nconst bonus = 2\n",
        'use extras\nenum Tone: warm\nconst tone = warm\nconst bonus = 3\n    """Of {tone}."""\n',
    ],
    "rules/b.dw": [
        f"type Stone:\n    stat shine = {shine}\n    def polish():\n        self.shine += {polish}\nkind gem is Stone\n"
        f"def lucky() -> Int:\n    return {lucky}\n"
        "def worth(stone: Stone) -> Int:\n    return stone.shine * bonus + extra + lucky() + prices[1]\n"
        'table prices: Int for Int from "prices.csv"\n'
        for shine, polish, lucky in [(1, 1, 0), (2, 1, 0), (1, "roll(1d6)", "roll(1d6)"), (1, 1, "1 // (bonus - 2)")]
    ],
    "rules/prices.csv": ["size,price\n1,100\n", "size,price\n1,200\n"],
    "rules/c.dw": [None, None, None, "patch const extra = 5000\n", "kind opal is Stone\n", "const broken = (\n"],
    "extras.dw": ["const extra = 1000\n", "const extra = 2000\n"],
    "extras/more.dw": [None, "const extra = 3000\n"],
}


def save(name, text):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    if text is None:
        path.unlink(missing_ok=True)
    else:
        path.write_text(text + (PADDING if path.suffix == ".dw" else ""))


def results(cli, command):
    loader._parse.cache_clear()  # as in a new process
    try:
        game = dweomer.load("rules").start(seed=1)
        declared = game.run("def twice() -> Int:\n    return 2 * worth(gem())\ntwice()")
        as_a_host = declared.value, str(declared.error)
    except dweomer.CheckError as error:
        as_a_host = str(error)
    return cli(command, "main.dw", "--seed", 1), as_a_host


def compare(seed, edits, cli, monkeypatch):
    """Works in the current folder. Gives how often each exit status came."""
    whims = random.Random(seed)
    cache = Path(".cache").resolve()
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    for name, versions in VERSIONS.items():
        save(name, versions[0])
    statuses = Counter()
    for edit in range(edits):
        name = whims.choice([*VERSIONS, *["main.dw"] * 5, "nothing", "nothing", "nothing", "the cache"])
        if name in VERSIONS:
            save(name, whims.choice(VERSIONS[name]))
        elif name == "the cache" and (entries := sorted(cache.glob("*/*"), key=lambda entry: entry.stat().st_mtime)):
            whims.choice(entries[-6:]).unlink()
        command = whims.choice(["run", "run", "odds"])
        found = results(cli, command)
        with monkeypatch.context() as plain:
            plain.setenv("XDG_CACHE_HOME", str(Path("main.dw").resolve()))  # a file, so there is no cache
            plain.setattr(Libraries, "reusing", lambda *_: None)
            assert found == results(cli, command), f"after edit {edit}, of {name}"
        statuses[found[0].status] += 1
    return statuses
