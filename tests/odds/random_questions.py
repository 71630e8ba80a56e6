"""Small random questions of the sort that a designer asks, written to exercise each of the solver's shortcuts.

They add to the programs of random_programs.py, so aliasing, reactions, timers and early exits come into them too.
"""

from dataclasses import replace

from odds.random_programs import Scope, Writer, indented

DECLARATIONS = """
type Card:
    var worth = 0
kind bomb is Card
kind blank is Card
kind box

var tally = 0
var log: List[Int] = []
var chest = box()

def is_high(face: Int) -> Bool:
    return face >= 2

def explode(sides: Int) -> Int:
    let face = roll({1: 7/8, 3: 1/8})
    tally += 1
    return face + explode(sides) if face == 3 else face mod sides

def tries() -> Int:
    let count = 1
    while chance(1/8):
        count += 1
        tally += 2
    return count

def climb(rung: Int, spent: Int) -> Int:
    if rung >= 2: return spent + g
    if chance(1/8): return climb(spent mod 2, spent + rung)
    return climb(rung + 1, spent + 1) if chance(7/8) else rung

def descend(rung: Int) -> Int:
    if rung <= 0: return g
    if chance(1/8): return descend(rung) + rung
    return roll(1d2) + descend(rung - 1) if rung == 1 else descend(rung - 1) + roll(0..1) * g

def handful(size: Int) -> List[Int]:
    return [roll(1d3) for _ in 1..size]

action def volley(shots: Int) -> Int = 9:
    let hits = 0
    for shot in 1..shots:
        hits += roll(0..1)
        boss.a += 1
        if hits == 2 and g > 1: halt
    return hits
"""


class QuestionWriter(Writer):
    def number(self, scope):
        if scope.is_member or self.random.random() < 0.65:
            return super().number(scope)
        plain = super().number
        return self.by_taste(
            "number",
            {
                "sum": lambda: f"{plain(scope)} {self.one_of('+', '-', '*')} {plain(scope)} + {self.roll()}",
                "extreme": lambda: f"{self.one_of('min', 'max')}({self.roll()}, {plain(scope)}, {plain(scope)})",
                "either": lambda: f"({self.roll()} if {self.truth(scope)} else {plain(scope)})",
                "pool": lambda: self.about(self.pool(scope), scope),
                "explode": "explode(2)",
                "tries": "tries()",
                "descend": lambda: f"descend({self.one_of('1', '2')})",
                "climb": lambda: f"climb({self.one_of('0', '1', self.roll)}, {self.reading(scope)})",
                "volley": lambda: f"volley({self.one_of('2', self.roll)})",
                "tally": "tally",
                "log": lambda: self.about("(log + [1])", scope),
            },
        )

    def pool(self, scope):
        return self.one_of(
            lambda: f"[{self.roll()} for _ in 1..{self.one_of(2, 3)}]",
            lambda: f"[{self.roll()}, {Writer.number(self, scope)}, 1]",
            lambda: f"([n + {self.roll()} for n in 0..2 if {self.one_of('n > 0', 'chance(1/2)')}] + [2])",
            "handful(2)",
            "(handful(1) + handful(2))",
        )

    def about(self, items, scope):
        """A number from a list of numbers that is not empty."""
        limit = self.one_of("2", "g", *scope.ints)
        return self.one_of(
            *(f"{name}({items})" for name in ("sum", "count", "min", "max", "pick")),
            f"sorted({items})[{self.one_of(0, -1, 1, -2)}]",
            f"sum(sorted({items})[{self.one_of('0..0', '1..2', '-2..-1', '2..1')}])",
            f"count([d for d in {items} if d >= {limit}])",
            f"count([d for d in {items} if is_high(d)])",
            f"sum([d * 2 for d in {items} if d != 1])",
            f"([d + 1 for d in {items}] + [0])[0]",
            f"sum([6 // (d - 4) for d in {items}])",
            f"(1 if {limit} in {items} else 0)",
            f"(1 if {self.one_of('any', 'all')}([d > 1 for d in {items}]) else 0)",
            f"(1 if {items} == {self.one_of('[1, 2]', '[1, 1, 2]')} else 0)",
            f"sum({items} - [1])",
            f"{items}[0]",
            f"sum([(roll(1d2) if d == 1 else d) for d in {items}])",
            f"[d + roll(0..1) for d in {items}][{self.one_of(0, -1)}]",
        )

    def statement(self, scope, lines):
        share = 0.8 if scope.depth == Scope.depth and not scope.exits else 0.15
        if scope.is_member or not scope.depth or self.random.random() > share:
            return super().statement(scope, lines)
        name = self.name()
        write = self.by_taste(
            "question", {each: each for each in ("counting", "walk", "dice", "cards", "logging", "calls")}
        )
        lines += getattr(self, write)(scope, name)
        if scope.depth == Scope.depth and not scope.exits:  # it is a line of the scenario itself
            self.answers.append(name)
        return replace(scope, ints=(*scope.ints, name, name))

    def counting(self, scope, name):
        """A loop with no bound, that adds to totals and may read them."""
        total = self.one_of(name, name, "tally", "boss.a")
        amount = self.one_of("1", "1", "-2", self.roll, "roll(-1..1)", "tries()")
        body = [
            self.one_of(f"{total} += {amount}", f"{total} = {total} + {amount}"),
            self.one_of(f"{name} += 1", "pass"),
        ]
        if self.random.random() < 0.4:
            body += self.block(replace(scope, depth=0, exits=(*scope.exits, "break", "continue")), 1)
        body.append(self.one_of(*["pass"] * 4, f"{total} -= {amount}", f"if {total} > 2: break", f'say "{{{name}}}"'))
        if total != name and self.random.random() < 0.5:
            self.answers += [total] if scope.depth == Scope.depth and not scope.exits else []
        lines = [f"let {name} = {self.one_of('0', self.roll)}", "while chance(1/8):", *indented(body)]
        if self.random.random() < 0.4:
            forms = "min({0}, 50)", "{0} // 2", "abs({0} - 40)", "{0} mod 3", "7 if {0} > 40 else {0}", "max({0}, 30)"
            changes = [f"{{0}} = {form}" for form in (*forms, "round(({0} / 4) mod 2)")]
            changes += ["if {0} > 40: {0} -= 9", "if {0} mod 3 == 0: {0} = 7"] * 2
            changes += ["if {0} mod 2 == 0: tally += {0}\nelif {0} > 40: {0} *= 2\nelse: boss.a = 1"] * 2
            for _ in range(self.one_of(1, 2, 3)):
                lines += self.one_of(*changes).format(name).split("\n")
        return lines

    def walk(self, scope, name):
        """A chain with few states, and a total on its edges."""
        place = self.name()
        step = self.one_of("1 if chance(7/8) else -1", "roll(1d2)", "roll({0: 1/8, 1: 7/8})")
        body = [f"{place} += {step}", self.one_of(f"{name} += 1", f"{name} += {place}", f"{name} += {self.roll()}")]
        if self.random.random() < 0.3:
            body += self.block(replace(scope, depth=scope.depth - 1, exits=(*scope.exits, "break")), 1)
        return [f"let {name} = 0", f"let {place} = 1", f"while 0 < {place} and {place} < 3:", *indented(body)]

    def dice(self, scope, name):
        """One pool that is asked several things."""
        pool = self.name()
        making = self.one_of(
            lambda: [f"let {pool} = {self.pool(scope)}"],
            lambda: [f"let {pool} = [1]", f"for _ in 1..2: {pool} += [{self.roll()}]"],
            lambda: [f"let {pool} = [1]", f"while chance(1/8): {pool} = {pool} + [{self.roll()}]"],
        )
        asking = self.one_of(
            f"{name} += {self.about(pool, scope)}",
            f"for d in {pool}: {name} += d",
            lambda: f"for d in {self.pool(scope)}: {name} += d",
            f"for d in {pool}: {name} = {name} * 2 + d",
            lambda: f"for d in [n + {self.roll()} for n in 1..2]: {name} = {name} * 2 + d",
            lambda: f"for d in [{self.one_of(name, 'g')} + roll(1d2) for _ in 1..2]: {name} = {name} * 2 + d",
            f"for d in {pool}: {name} = max({name}, d)",
            f"for d in {pool}:\n    if d > 1: {name} += 1\n    else: {name} -= d",
        )
        return [*making, f"let {name} = {self.about(pool, scope)}", *asking.split("\n")]

    def calls(self, scope, name):
        """Functions with loops, called from several states."""

        def call():
            return self.one_of(f"volley({name})", f"volley({name})", "tries()", f"climb({name} mod 2, g)", "explode(2)")

        return [f"let {name} = {self.roll()}", f"{name} = {call()}", self.one_of("pass", f"{name} += {call()}")]

    def logging(self, scope, name):
        return [f"for _ in 1..2: log += [{self.number(scope)}]", f"let {name} = {self.about('log', scope)}"]

    def cards(self, scope, name):
        """Entities that differ only in identity, until one is marked."""
        pile, hand, card, first = (self.name() for _ in range(4))
        held = self.one_of("", "", "holder=chest")
        kinds = self.random.sample(["bomb", "bomb", "blank", "blank", "blank"], self.one_of(3, 4))
        body = [
            f"let {card} = pick({pile})",
            self.one_of(f"{pile} -= [{card}]", f"{pile} -= [{card}]", "pass"),
            f"{hand} += [{card}]",
            self.one_of("pass", f"{card}.worth += 1", f"{card}.holder = none", f"{card} become bomb()"),
        ]
        question = self.one_of(
            f"count([c for c in {hand} if c is bomb])",
            f"sum([c.worth for c in {self.one_of(hand, pile)}])",
            f"(1 if {hand}[0] == {self.one_of(f'{hand}[1]', first)} else 0)",
            f"(1 if {first} in {hand} else 0)",
            f"{first}.worth",
            "count(held(chest, bomb))",
        )
        return [
            f"let {pile}: List[Card] = [{', '.join(f'{kind}({held})' for kind in kinds)}]",
            f"let {first} = {pile}[0]",
            f"let {hand}: List[Card] = []",
            "for _ in 1..2:",
            *indented(body),
            f"let {name} = {question}",
        ]


def random_question(seed):
    return DECLARATIONS + QuestionWriter(seed).program(most_statements=2)
