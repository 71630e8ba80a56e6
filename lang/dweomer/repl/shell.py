"""What each input does."""

from collections.abc import Callable, Sequence
from pathlib import Path
from textwrap import dedent

import dweomer
from dweomer import Game, Prompt, Result, ScriptError
from dweomer.console.printing import complain, show, show_problems
from dweomer.ir.types import TEXT
from dweomer.repl.display import as_source, change_lines, in_detail
from dweomer.repl.export import Entry, as_expression, scenario_of
from dweomer.repl.reading import answer_from, is_numbered
from dweomer.support.wording import did_you_mean, listing

COMMAND_PREFIX = "command_"
_MOST_LISTED = 30
_BARE_COMMANDS = {"help": "help", "exit": "quit", "quit": "quit"}
"""What people type from habit, without the colon, and the command that they mean."""


class CommandError(Exception):
    """A command was used wrongly."""


class Shell:
    """`read_answer` shows its argument and reads a line. It raises EOFError or KeyboardInterrupt to give up."""

    def __init__(
        self,
        rulesets: Sequence[str],
        path: Sequence[Path],
        seed: int | None,
        read_answer: Callable[[str], str],
        mods: Sequence[str] = (),
    ) -> None:
        self._mods = mods
        self._rulesets = rulesets
        self._path = path
        self._read_answer = read_answer
        self.has_failed = False
        self._is_tracing = False
        self._has_run = False
        """Whether the current input has been kept, so that Ctrl-C can only cut short its output."""
        self._start(seed)

    def _start(self, seed: int | None) -> None:
        self.game: Game = dweomer.load(*self._rulesets, path=self._path, mods=self._mods).start(seed, undo_depth=1000)
        show_problems(self.game.rules.warnings)
        self._entries: list[Entry] = []

    def commands(self) -> dict[str, str]:
        """The name of each command, with its help."""
        own = {name[4:]: getattr(self, name).__doc__ for name in vars(Shell) if name.startswith("_do_")}
        rules = self.game.rules
        scripted = [name for name in rules.functions() if name.startswith(COMMAND_PREFIX)]
        return {**{name.removeprefix(COMMAND_PREFIX): rules.doc(name) for name in scripted}, **own}

    def handle(self, text: str) -> None:
        """Whatever goes wrong, the world is as it was. Raises SystemExit for `:quit`."""
        self._has_run = False
        try:
            if text.startswith(":"):
                name, *rest = text[1:].replace("\n", " \n", 1).split(" ", 1)
                self._command(name, dedent("".join(rest)).strip())
            elif (meant := _BARE_COMMANDS.get(text.strip().removesuffix("()"))) and not self._is_declared(text):
                raise CommandError(f"commands start with a colon: write `:{meant}`")
            elif text.strip():
                self._run(dedent(text).rstrip())
        except (KeyboardInterrupt, EOFError):
            if self.game.prompt:
                self.game.undo()
            complain("interrupted" if self._has_run else "interrupted; nothing has changed")
        except ScriptError as error:
            self.has_failed = True
            show_problems(error.diagnostics)
        except (CommandError, LookupError, OSError, dweomer.SaveError) as error:
            self.has_failed = True
            complain(f"error: {error}")

    def _is_declared(self, text: str) -> bool:
        name = text.strip().removesuffix("()")
        return name in self.game.variables or name in self.game.rules.functions()

    def _command(self, name: str, rest: str) -> None:
        starting = [each for each in self.commands() if name and each.startswith(name)]
        if name not in starting and len(starting) > 1:
            raise CommandError(f"`:{name}` could be {listing((f':{each}' for each in sorted(starting)), 'or')}")
        if len(starting) == 1:
            name = starting[0]
        if hasattr(self, f"_do_{name}"):
            getattr(self, f"_do_{name}")(rest)
        elif name in self.commands():
            self._run(self._call_of(COMMAND_PREFIX + name, rest), is_command=True)
        else:
            raise CommandError(f"there is no command `:{name}`; {did_you_mean(name, self.commands()) or 'see `:help`'}")

    def _call_of(self, function: str, rest: str) -> str:
        """A function whose one parameter is Text gets the rest of the line as typed. For any other, that is code."""
        parameters = self.game.rules._scripts.build.program.names.verbs[function][0].signature.parameters
        if [each.type for each in parameters] != [TEXT] or rest.startswith('"'):
            return f"{function}({rest})"
        return f"{function}({as_source(rest) if rest or not parameters[0].default else ''})"

    def _run(self, code: str, *, is_command: bool = False) -> None:
        rules = self.game.rules
        answers = []
        result = self.game.run(code)
        while result.prompt:
            self._show_messages(result)
            answer = answer_from(self._ask(result.prompt), result.prompt, self.game)
            spelling = as_expression(_with_record_type(answer, result.prompt), self.game)
            result = self.game.answer(answer)
            if not result.error:
                answers.append(spelling)
        if result.error:
            raise ScriptError([result.error])
        self._has_run = True
        if is_command and result.is_undoable and not result.changes:
            self.game.undo()
        elif result.is_undoable or self.game.rules is not rules:
            self._entries.append(Entry(code, answers))
        self._show_messages(result)
        for line in change_lines(result.changes):
            show(line)
        for name, value in result.observations:
            show(f"{name} = {as_source(value)}")
        if result.has_value:
            show(in_detail(result.value))
        self._warn(rules)

    def _show_messages(self, result: Result) -> None:
        for message in result.messages:
            show(message)
        if result.error and result.prompt:
            complain(f"{result.error.message}; {result.error.hint}")

    def _ask(self, prompt: Prompt) -> str:
        show(prompt.question)
        labels = prompt.labels if is_numbered(prompt) else ()
        if labels:
            numbered = [f"{number} {label}" for number, label in enumerate(labels[:_MOST_LISTED], 1)]
            show(
                f"  {', '.join(numbered)}{f', and {len(labels) - _MOST_LISTED} more' if labels[_MOST_LISTED:] else ''}"
            )
        wanted = f"a number or name{'; Enter cancels' if prompt.may_cancel else ''}" if labels else prompt.wants
        return self._read_answer(f"({wanted.replace(', or `none` to cancel', '; Enter cancels')}) ? ").strip()

    def _warn(self, earlier_rules: object) -> None:
        for warning in self.game.warnings if self.game.rules is not earlier_rules else ():
            complain(f"warning: {warning}")

    # Commands. Each docstring is its help.

    def _do_odds(self, code: str) -> None:
        """EXPR, or a block: its odds from the present state, changing nothing"""
        from dweomer.console.charts import show_odds

        odds = self.game.odds(code)
        if not odds.observations:
            raise CommandError("write `:odds EXPR`, or a block that ends in an expression or has an `observe` line")
        if odds.samples and odds.why_sampled:
            complain(f"note: {odds.why_sampled.message}, at {odds.why_sampled.span}")
        show_odds([odds], None, None)

    def _do_undo(self, _: str) -> None:
        """takes back the last input that changed anything"""
        if not self.game.undo():
            raise CommandError("there is nothing to undo since the last definition or reload")
        show(f"undone: {self._entries.pop().code.splitlines()[0]}")

    def _do_trace(self, _: str) -> None:
        """turns on or off the showing of each action, event, roll and change"""
        self._is_tracing = not self._is_tracing
        self.game.trace((lambda line: show(f"| {line}")) if self._is_tracing else None)
        show(f"tracing is {'on' if self._is_tracing else 'off'}")

    def _do_why(self, stat: str) -> None:
        """ENTITY.STAT: its base, and each modifier with its source"""
        owner, _, name = stat.rpartition(".")
        entity = self.game.peek(owner) if owner else None
        if not isinstance(entity, dweomer.Entity):
            raise CommandError("write an entity and one of its stats, with a dot between them")
        base, *modifiers = self.game.why(entity, name)
        show(f"{stat} = {as_source(entity[name])}\n    {as_source(base.amount)}  base")
        for share in modifiers:
            tag = "" if share.tag is None else f" as {as_source(share.tag)}"
            loss = f"\n      does not count: {share.lost}" if share.lost else ""
            show(f"  {share.operator} {as_source(share.amount)}{tag}  from {share.source}  ({share.place}){loss}")

    def _do_show(self, name: str) -> None:
        """NAME: its definition, as it stands after overlays"""
        show(self.game.rules.show(name))

    def _do_seed(self, seed: str) -> None:
        """shows the seed; with a number, starts a new game from that"""
        if seed and not (seed.isdecimal() and len(seed) < 40):
            raise CommandError("a seed is a whole number")
        if seed:
            self._start(int(seed))
            self._is_tracing = False
        show(f"seed {self.game.seed}")

    def _do_reload(self, _: str) -> None:
        """reads the scripts again, and keeps the world"""
        rules = self.game.rules
        try:
            self.game.reload()
        except ScriptError as error:
            show_problems(error.diagnostics)
            raise CommandError("the old rules still stand") from None
        show_problems(self.game.rules.warnings)
        self._warn(rules)
        show("reloaded")

    def _do_export(self, file: str) -> None:
        """FILE: writes what was typed as a scenario"""
        if not file:
            raise CommandError("name a file, as in `:export try.dw`")
        if Path(file).exists():
            raise CommandError(f"{file} exists already; give another name")
        with open(file, "x", encoding="utf-8") as scenario:
            scenario.write(scenario_of(self._entries, self._rulesets, self.game.seed, file, self._mods))
        show(f"wrote {file}")

    def _do_help(self, _: str) -> None:
        """shows this"""
        show("Type any statement, expression or declaration. A block ends with an empty line. Tab completes.")
        for name, summary in sorted(self.commands().items()):
            show(f"  :{name:<10} {summary.splitlines()[0] if summary else ''}")

    def _do_quit(self, _: str) -> None:
        """leaves; so does Ctrl-D"""
        raise SystemExit


def _with_record_type(answer: object, prompt: Prompt) -> object:
    """A record may be typed as bare numbers, but an exported scenario needs the name of its type too."""
    if isinstance(answer, list) and prompt.options is None and prompt.wants.startswith("any "):
        return dweomer.Record._of(prompt.wants.split()[1].rstrip(","), (), answer)
    return answer
