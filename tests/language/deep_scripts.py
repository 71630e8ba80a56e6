"""Scripts that are legal, but that need more of Python's stack than its default limit gives. Each `go()` gives 7."""


def _in_blocks(opening, innermost, depth=48):
    lines = [" " * level + opening.format(level) for level in range(1, depth + 1)]
    return "\n".join([*lines, " " * (depth + 1) + innermost])


def _go(*lines):
    return "\n".join([*lines[:-1], f"def go() -> Int:\n return {lines[-1]}\n"])


_SUM = "0 + (" * 45 + "n" + " + 0" * 45 + ")" * 45

DEEP_SCRIPTS = {
    "recursion": _go("def f(n: Int) -> Int:\n return 7 if n == 0 else 0 + f(n - 1)", "f(190)"),
    "recursion with dice": _go(
        "var total = 0",
        "def f(n: Int) -> Int:\n total = roll(1d2)\n if n == 0: return 7\n let rest = f(n - 1)\n return rest",
        "f(190)",
    ),
    "recursion in comprehensions": _go(
        "def f(n: Int) -> Int:\n return 7 if n == 0 else sum([f(m) for m in [n - 1]])", "f(190)"
    ),
    "events": _go(
        "type Link:\n var got = 0\nevent pass_on(n: Int) on Link",
        "kind link is Link:\n on pass_on(n): self.got = 7\n after self.pass_on(n) if n > 0: self.pass_on(n - 1)",
        "def f() -> Int:\n let a = link()\n a.pass_on(190)\n return a.got",
        "f()",
    ),
    "blocks and operators": _go(
        f"def f(n: Int) -> Int:\n{_in_blocks('if n > 0:', f'return {_SUM}')}\n return 0", "f(7)"
    ),
    "loops and operators": _go(
        f"def f(n: Int) -> Int:\n{_in_blocks('for i{} in 1..roll(1d1):', f'return {_SUM}')}\n return 0", "f(7)"
    ),
    "recursion in blocks": _go(
        f"def f(n: Int) -> Int:\n{_in_blocks('if n > 0:', 'return f(n - 1)', 15)}\n return 7", "f(150)"
    ),
    "calls in calls": _go("def f(n: Int) -> Int:\n return n", "f(" * 49 + "7" + ")" * 49),
    "methods in a row": _go(
        "type Box:\n def me -> Box:\n  return self\n const n = 7\nkind box is Box", "box()" + ".me" * 95 + ".n"
    ),
    "constants": _go(*(f"const c{n} = c{n + 1}" for n in range(150)), "const c150 = 7", "c0"),
    "functions": _go(
        *(f"def f{n}() -> Int:\n return f{n + 1}()" for n in range(190)), "def f190() -> Int:\n return 7", "f0()"
    ),
    "functions that are never called": _go(
        *(f"def f{n}() -> Int:\n return f{n + 1}()" for n in range(1200)),
        "def f1200() -> Int:\n return roll(7d1)",
        "f1190()",
    ),
    "types": _go(
        "type T0:\n const n = 7", *(f"type T{n + 1} is T{n}" for n in range(400)), "kind last is T400", "last().n"
    ),
    "branches": _go(
        "def f(n: Int) -> Int:\n if n == 0: return 0",
        *(f" elif n == {n}: return 7" for n in range(1, 600)),
        " return 0",
        "f(599)",
    ),
    "dice": _go(
        "def f() -> Int:\n let dice: Dice = 7d1\n for _ in 1..195: dice = dice * 1d1\n return roll(dice)", "f()"
    ),
}
