"""Small random scenarios that use every feature which the solver treats specially."""

import random
import re
from dataclasses import dataclass, replace

TEMPLATE = """\
var g = 1
var h = 0
var scores = {{0: 0, 1: 0, 2: 0}}
var pile: List[Int] = [0]
var boss: Thing = ant()
var pet: Thing = bee(holder=boss)

type Thing:
    var a = 0
    var b = 1
    var flag = true
    var friend: Thing? = none
    stat power = 1
    stat marks: List[Int] = [0]

    while self.flag:
        holder.power += self.b
        holder.marks += [self.a]
    while self.a > 0:
        self.power *= 2
        holder.marks -= [0]

    timer t = {start}{condition}:
        at {marks}:
{rule}
    timer u:
        {when}:
{other_rule}
    def fall(n: Int):
        self.a -= n + 1
        destroy(self)
    on poke(n):
{handler}
    before holder.poke(n):
{reaction}
    after self.poke(n):
{afterwards}

event poke(n: Int) -> Int = 0 on Thing

kind ant is Thing
kind bee is Thing:
    var sting = 2
{reach}
{functions}
{scenario}
"""
MODIFIERS = [
    "for each in held(boss, Thing): each.power += self.b as self.kind",
    "for each in [boss, pet, boss]: each.power *= 2 as self.a",
    "for each in held(self, Thing): self.power -= each.a as each.b",
    "for each in [x for x in held(holder, Thing) if x.a < 2] - [self]: each.marks += [self.b]",
    "holder.holder.power at least self.b + 2",
    "self.friend.power = self.a",
    "pet.power = self.b",
    "base(boss.power) at most self.a",
    "holder.power at most 2",
]
DICE = ["1d2", "1d2", "1d3", "0..1", "0..2", "2d2", "1d2 + 1", "{1: 25%, 3: 75%}"]
DICE += ["d2", "3d2kh1", "-1d2", "lowest(1d3, 2)"]
FIELDS = ["a", "a", "b", "t", "u"]
PHRASES = ["ping", "pong 1", "pong 2"]


@dataclass(frozen=True)
class Scope:
    ints: tuple = ()
    bools: tuple = ()
    things: tuple = ("boss", "pet")
    assignable: tuple = ()
    functions: tuple = ()
    exits: tuple = ()
    """The statements that may end a block here."""
    is_member: bool = False
    depth: int = 2


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = 0
        # Each program leans on a few features, so that they meet each other often.
        self.tastes = {}
        self.answers = []
        """Locals that the scenario must observe."""

    def one_of(self, *options):
        option = self.random.choice(options)
        return option() if callable(option) else option

    def by_taste(self, topic, options):
        weights = [self.tastes.setdefault((topic, name), self.one_of(0.05, 0.05, 1, 3)) for name in options]
        option = self.random.choices(list(options.values()), weights)[0]
        return option() if callable(option) else option

    def name(self):
        self.names += 1
        return f"v{self.names}"

    def thing(self, scope):
        return self.one_of(*scope.things, scope.things[-1])

    def place(self, scope):
        return self.one_of(f"{self.thing(scope)}.{self.one_of(*FIELDS)}", self.one_of("g", "h", *scope.assignable))

    def reading(self, scope):
        thing = self.thing(scope)
        return self.by_taste(
            "reading",
            {
                "literal": lambda: str(self.random.randint(0, 3)),
                "local": lambda: self.one_of("1", *scope.ints, *scope.ints),
                "place": lambda: self.place(scope),
                "stat": self.one_of(f"{thing}.power", f"count({thing}.marks)"),
                "turn": "turn mod 2",
                "held": f"count(held({thing}, Thing))",
                "collection": lambda: self.one_of("scores[1]", "count(scores)", "keys(scores)[-1]", "pile[-1]"),
                "secret": lambda: self.one_of('secret("s", 1d2)', f'secret("p", [0, 1, 2], {self.one_of(0, 1, -1)})'),
            },
        )

    def roll(self):
        return f"roll({self.one_of(*DICE)})"

    def number(self, scope):
        return self.one_of(
            *[lambda: self.reading(scope)] * 4,
            self.roll,
            lambda: f"{self.reading(scope)} + {self.roll()}",
            lambda: f"({self.reading(scope)} + {self.reading(scope)}) mod 3",
            lambda: self.call(scope),
        )

    def call(self, scope):
        if not scope.functions:
            return self.roll()
        name, takes_bool = self.one_of(*scope.functions)
        return f"{name}({self.one_of('true', 'false', *scope.bools) if takes_bool else self.reading(scope)})"

    def truth(self, scope):
        thing = self.thing(scope)
        return self.one_of(
            lambda: f"chance({self.one_of('1/2', '1/3')})",
            lambda: f"{self.number(scope)} {self.one_of('<', '==', '>')} {self.reading(scope)}",
            lambda: self.by_taste(
                "truth",
                {
                    "flag": f"{thing}.flag",
                    "local": self.one_of("g > 0", *scope.bools),
                    "said": f'said("{self.one_of(*PHRASES)}")',
                    "exists": f"exists({thing})",
                    "friend": f"{thing}.friend == {self.thing(scope)}",
                    "kind": f"{thing}.kind == ant",
                },
            ),
        )

    def anything(self, scope):
        return self.random.choice([self.reading, self.reading, self.number, self.truth])(scope)

    def simple(self, scope):
        thing, other = self.thing(scope), self.thing(scope)
        options = {
            "assign": lambda: f"{self.place(scope)} = {self.number(scope)}",
            "roll": lambda: f"{self.place(scope)} = {self.roll()}",
            "add": lambda: f"{self.place(scope)} {self.one_of('+=', '+=', '-=', '*=')} {self.number(scope)}",
            "timer": lambda: f"{thing}.{self.one_of('t', 'u')} = {self.one_of('1', '2', '3', self.roll)}",
            "flag": lambda: f"{thing}.flag = {self.truth(scope)}",
            "friend": lambda: f"{thing}.friend = {self.one_of(other, 'none', 'ant()', f'pick([{other}, boss])')}",
            "map": lambda: self.one_of(
                f"scores[{self.reading(scope)}] = 1", f"scores[{self.reading(scope)} mod 3] += 1", "scores += {4: 1}"
            ),
            "list": lambda: self.one_of(f"pile += [{self.number(scope)}]", "pile[0] += 1"),
            "say": lambda: self.one_of('say "ping"', f'say "pong {{{self.reading(scope)}}}"', 'say pick(["ping", ""])'),
            "birth": lambda: f"if exists({thing}): ant(holder={thing}, {self.one_of(*FIELDS)}={self.number(scope)})",
            "replace": lambda: f"{self.one_of('boss', 'pet')} = {self.one_of('ant()', f'copy({thing})', thing)}",
            "destroy": self.one_of(f"destroy({thing})", f"{thing}.fall({self.reading(scope)})"),
            "become": lambda: f"{thing} become {self.one_of('ant()', 'bee()', f'bee(a={self.roll()})')}",
            "answer": lambda: f"answer {self.one_of('none', self.number(scope) + ' mod 2')}",
            "ask": lambda: f'{self.place(scope)} = ask("Which?", -9..9) or 0',
            "observe": lambda: f"observe {self.one_of('x', 'y')} = {self.anything(scope)}",
            "call": lambda: self.call(scope) if scope.functions else "pass",
        }
        if self.random.random() < 0.03:
            return self.risk(scope)
        if not scope.is_member:
            options["poke"] = lambda: f"{thing}.poke({self.number(scope)})"
            if self.random.random() < self.tastes.setdefault("time", self.one_of(0, 0.2, 0.5)):
                return "advance()"
        return self.by_taste("statement", options)

    def risk(self, scope):
        value = self.reading(scope)
        return self.one_of(
            f"expect {value} < 3",
            f"h //= {value}",
            f"scores[{value} + 1] += 1",
            f"pile[{value}] = 1",
            f'say "{{6 // ({value} - 2)}}"',
            f'say "ping" as "{{6 // ({value} - 2)}}"',
            f'if {self.truth(scope)}: refuse "ping" as "no"',
            f"{self.place(scope)} = roll(1d2 // (1d2 - 1))",
            f"if {self.truth(scope)}: {self.thing(scope)}.sting += 1",
        )

    def block(self, scope, length=None):
        lines = []
        for _ in range(length or self.one_of(1, 1, 2, 3)):
            scope = self.statement(scope, lines)
        return lines

    def inner(self, scope, **changes):
        return indented(self.block(replace(scope, depth=scope.depth - 1, **changes)))

    def statement(self, scope, lines):
        """Adds to the lines, and gives the scope that follows."""
        name, draw = self.name(), self.random.random()
        if draw < 0.1:
            lines.append(f"let {name} = {self.number(scope)}")
            return replace(scope, ints=(*scope.ints, name), assignable=(*scope.assignable, name))
        if draw < 0.16:
            lines.append(f"let {name}: Thing = {self.one_of('ant()', 'bee(t=2)', f'ant(t={self.roll()})')}")
            return replace(scope, things=(*scope.things, name))
        if draw < 0.24 and scope.exits:
            lines.append(f"if {self.truth(scope)}: {self.one_of(*scope.exits)}")
        elif draw < 0.6 and scope.depth:
            lines += self.compound(scope, name)
        else:
            lines.append(self.simple(scope))
        return scope

    def compound(self, scope, name):
        exits = (*scope.exits, "break", "continue")

        turn = ["    pass" if scope.is_member else "    advance()"]
        if self.random.random() < 0.06:
            return ["while chance(1/8):", *self.inner(scope, exits=exits)]

        def each_thing():
            source = self.one_of(f"held({self.thing(scope)}, Thing)", f"[ant(), {self.thing(scope)}, ant(a=2)]")
            return [f"for {name} in {source}:", *self.inner(scope, exits=exits, things=(*scope.things, name))]

        def each_number():
            source = self.one_of("1..2", "1..3", f"1..{self.roll()}", "[2, 0]")
            return [f"for {name} in {source}:", *self.inner(scope, exits=exits, ints=(*scope.ints, name))]

        def bounded():
            head = [f"let {name} = 0", f"while {name} < 3 and {self.truth(scope)}:", f"    {name} += 1"]
            return [*head, *self.inner(scope, exits=exits)]

        def branches(head, *arms):
            return [*head, *indented([line for arm in arms for line in (arm, *self.inner(scope))], len(head))]

        return self.by_taste(
            "compound",
            {
                "if": lambda: branches([], f"if {self.truth(scope)}:", "else:"),
                "choose": lambda: branches(["choose:"], "1/3:", "else:"),
                "match": lambda: branches([f"match {self.number(scope)}:"], "1:", "else:"),
                "things": each_thing,
                "numbers": each_number,
                "bounded": bounded,
                "turns": lambda: [f"for _ in 1..{self.one_of(2, 3, 4)}:", *self.inner(scope, exits=exits), *turn],
            },
        )

    def function(self, name, takes_bool, earlier):
        is_action = self.random.random() < 0.4
        parameter = {"bools": ("p",)} if takes_bool else {"ints": ("p",)}
        exits = ("return 1", "return g", *(["halt"] if is_action or self.random.random() < 0.1 else []))
        scope = Scope(functions=earlier, exits=exits, **parameter)
        body = [*self.block(scope), self.one_of("observe given = p", "pass"), f"return {self.reading(scope)}"]
        if not takes_bool and self.random.random() < 0.15:
            body.insert(0, f"if 0 < p < 3 and chance(1/2): return {name}(p - 1) + 1")
        head = f"def {name}(p: {'Bool' if takes_bool else 'Int'}) -> Int"
        return [f"action {head} = 7:" if is_action else f"{head}:", *indented(body), ""]

    def member(self, levels, **changes):
        scope = Scope(things=("boss", "pet", "self"), is_member=True, depth=self.one_of(0, 0, 1), **changes)
        return "\n".join(indented(self.block(scope, self.one_of(1, 1, 2)), levels))

    def reach(self):
        """More members for `bee`. Half the programs have none, since they keep entities alive and in order."""
        if self.random.random() < 0.5:
            return ""
        lines = [f"    while {self.one_of('true', 'self.flag', 'g > 0')}:"]
        lines += indented(self.random.sample(MODIFIERS, self.one_of(1, 2, 3)), 2)
        if self.random.random() < 0.6:
            rank = self.one_of("", "", "first ", "last ")
            lines.append(f"    {rank}{self.one_of('before', 'after')} any other.poke(n):")
            lines += [self.member(2, ints=("n", "other.a")), "        g = (2 * g + self.b) mod 5"]
        return "\n".join(lines) + "\n"

    def program(self, most_statements=4):
        functions, declarations = (), []
        for name in ("f", "k", "m"):
            takes_bool = self.random.random() < 0.4
            declarations += self.function(name, takes_bool, functions)
            functions += ((name, takes_bool),)
        scope = Scope(functions=functions)
        scenario = [self.one_of("answer 1, 0, none, 1, 0, 1, 1, 0", "answer 1, 0, 1, 1, 1, 1")]
        for _ in range(self.random.randint(1, most_statements)):
            scope = self.statement(scope, scenario)
        # Observing little lets the solver forget much; observing much shows up any state that it has got wrong.
        facts = [f"{thing}.{field}" for thing in scope.things for field in ("a", "b", "t", "u", "flag", "power")]
        facts += ["g", "h", "turn", "pile", "values(scores)", 'said("ping")', "count(held(boss, Thing))", *scope.ints]
        facts = [self.anything(scope), *self.random.sample(facts, self.one_of(0, 1, 2, 4, len(facts)))]
        facts += self.answers
        scenario += [f"observe {'x' if number == 1 else self.name()} = {fact}" for number, fact in enumerate(facts)]
        return TEMPLATE.format(
            start=self.one_of(0, 1, 2, 3),
            condition=self.one_of("", "", " while self.flag", " while g > 0"),
            marks=self.one_of("0", "0", "1", "0, 2"),
            when=self.one_of("every turn", "at 0"),
            rule=self.member(3, exits=("halt",)),
            other_rule=self.member(3),
            handler=self.member(2, ints=("n",), exits=("return 2", "halt")),
            reaction=self.member(2, ints=("n",), assignable=("n",), exits=("prevent",)),
            afterwards=self.member(2, ints=("n",)),
            functions="\n".join(declarations),
            scenario="\n".join(scenario),
            reach=self.reach(),
        )


def indented(lines, levels=1):
    return ["    " * levels + line for line in lines]


def with_given(program, seed):
    """Adds `given` lines to the scenario, at its top level or in its blocks."""
    writer = Writer(seed)
    lines = program.splitlines()
    first = max(number for number, line in enumerate(lines) if line.startswith("answer 1, 0,")) + 1
    for _ in range(writer.one_of(1, 1, 2)):
        # A line with no colon is a statement, so another can stand before it.
        at = writer.random.choice([number for number in range(first, len(lines)) if ":" not in lines[number]])
        margin = lines[at][: len(lines[at]) - len(lines[at].lstrip())]
        above = (re.match(r"let (v\d+) = (?:\d|roll|tries|explode|sum|count)[^[]*$", line) for line in lines[first:at])
        numbers = tuple(found[1] for found in above if found)
        truth = writer.truth(Scope(ints=numbers))
        about_a_number = [f"{name} {test}" for name in numbers for test in ("> 1", "<= 2", "mod 2 == 1")]
        lines.insert(at, f"{margin}given {writer.one_of(truth, f'({truth}) or chance(1/3)', *about_a_number)}")
    return "\n".join(lines) + "\n"


SWEPT = ["knob", "Thing.b", "bee.b", "ant.a", "Thing.t", "ant.power"]


def with_sweep(program, seed):
    """The program with a `vary const` line, and for each of its values, the program with that written in."""
    program = program.replace("var g = 1", "const knob = 1\nconst next = knob + 1\nvar g = next - 1")
    program = program.replace("var b = 1", "var b = knob").replace("1d2 + 1", "1d2 + knob").replace("0..2", "0..next")
    program = program.replace("kind bee is Thing:", "kind bee is Thing:\n    a: inherited + self.b - 1")
    name = SWEPT[seed % len(SWEPT)]
    owner, _, field = name.rpartition(".")

    def written_in(value):
        if owner == "Thing":
            return re.sub(rf"(var|timer) {field} = \w+", rf"\1 {field} = {value}", program, count=1)
        if owner:
            return re.sub(rf"kind {owner} is Thing:?", f"kind {owner} is Thing:\n    {field}: {value}", program)
        return program.replace("const knob = 1", f"const knob = {value}")

    return f"{program}vary const {name} in [2, 0]\n", [written_in(2), written_in(0)]


def random_program(seed):
    return Writer(seed).program()
