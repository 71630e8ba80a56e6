"""What each input does."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from textwrap import dedent
from typing import Any

import dweomer
from dweomer import Game, Result, Rules, ScriptError
from dweomer.console.printing import complain, show, show_problems
from dweomer.ir.types import TEXT
from dweomer.repl.display import as_source, change_lines, in_detail, show_wrapped
from dweomer.repl.export import Entry, Speller, problems_in, scenario_of
from dweomer.repl.help import fields_of, function_called, help_on, is_verb, latest_doc, verbs_of
from dweomer.repl.history import History, changed_the_game, private_changes
from dweomer.repl.prompting import Prompter
from dweomer.repl.references import References, Resolved
from dweomer.repl.setup import Setup
from dweomer.repl.watching import Watcher
from dweomer.support.wording import did_you_mean, listing

COMMAND_PREFIX = "command_"
_OTHER_WORDS = {"exit": "quit"}
"""What people type from habit, and the command that they mean."""
_ASKING_FOR_HELP = re.compile(r"\?([\w.# ]*)|([\w.# ]+)\?")
_WAITING = "waiting for the fix: save the script, and the game will start"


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
        self._setup = Setup(rulesets, path, mods)
        self._seed = seed
        self._game: Game | None = None
        self._watcher = Watcher(self._setup)
        self.prompter = Prompter(read_answer, self._peek, lambda name: fields_of(self.game.rules, name))
        self.has_failed = False
        self._is_tracing = False
        self._has_run = False
        """Whether the current input has been kept, so that Ctrl-C can only cut short its output."""
        self._first_start()

    @property
    def has_game(self) -> bool:
        """False until the scripts have loaded."""
        return self._game is not None

    @property
    def game(self) -> Game:
        if self._game is None:
            raise CommandError(f"the scripts have not loaded; {_WAITING}")
        return self._game

    def _first_start(self) -> None:
        try:
            self._start(self._seed)
        except ScriptError as error:
            self.has_failed = True
            self._watcher.start_afresh(None)
            show_problems(error.diagnostics)
            complain(_WAITING)

    def _start(self, seed: int | None) -> None:
        rulesets, path, mods = self._setup
        self._game = game = dweomer.load(*rulesets, path=path, mods=mods).start(seed, undo_depth=1000)
        self.references = References(game)
        self._history = History(game)
        self._was_reloaded = False
        self._watcher.follow(game.rules)
        show_problems(game.rules.warnings)

    def commands(self) -> dict[str, str]:
        """The name of each command, with its help. The ruleset's come first."""
        own = {name[4:]: getattr(self, name).__doc__ for name in vars(Shell) if name.startswith("_do_")}
        functions = self.game.rules.functions() if self.has_game else []
        names = [name.removeprefix(COMMAND_PREFIX) for name in functions if name.startswith(COMMAND_PREFIX)]
        scripted = {name: latest_doc(self.game.rules, COMMAND_PREFIX + name) for name in names if name not in own}
        return {**scripted, **dict(sorted(own.items()))}

    def handle(self, text: str) -> None:
        """Whatever goes wrong, the world is as it was. Raises SystemExit for `:quit`."""
        if text.strip() != ":reload":
            self.reload_if_edited()
        with self._reporting():
            if text.lstrip().startswith(":"):
                name, *rest = text.lstrip()[1:].replace("\n", " \n", 1).split(" ", 1)
                self._command(name, dedent("".join(rest)).strip())
            elif topic := _ASKING_FOR_HELP.fullmatch(text.strip()):
                self._do_help((topic[1] or topic[2] or "").strip())
            elif re.fullmatch(r"#[^\W\d]\w*", text.strip()):  # a comment, unless it is a game's way to give a command
                self._explain_habit(text.strip()[1:])
            elif text.strip():
                self._run(dedent(text).rstrip())

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        self._has_run = False
        try:
            yield
        except (KeyboardInterrupt, EOFError):
            if self.has_game and self.game.prompt:
                self.game.undo()
            complain("interrupted" if self._has_run else "interrupted; nothing has changed")
        except ScriptError as error:
            self.has_failed = True
            show_problems(error.diagnostics)
        except (CommandError, LookupError, OSError, dweomer.SaveError) as error:
            self.has_failed = True
            complain(f"error: {error}")

    # Reloading

    def is_stale(self) -> bool:
        return bool(self._watcher.edited())

    def reload_if_edited(self) -> None:
        with self._reporting():
            if edited := self._watcher.edited():
                self._reload(f", after an edit to {listing(edited, most=4)}")

    def _reload(self, why: str) -> None:
        self._watcher.start_afresh(self.game.rules if self.has_game else None)
        if not self.has_game:
            self._first_start()
            if self.has_game:
                show(f"loaded{why}; seed {self.game.seed}")
            return
        rules = self.game.rules
        try:
            self.game.reload()
        except ScriptError as error:
            show_problems(error.diagnostics)
            raise CommandError("the old rules still stand") from None
        self._was_reloaded = self._was_reloaded or bool(self._history.entries)
        show_problems(self.game.rules.warnings)
        self._after_new_rules(rules)
        show(f"reloaded{why}")

    def _after_new_rules(self, earlier: Rules) -> None:
        self._history.forget_steps()
        self._watcher.follow(self.game.rules)
        for warning in self.game.warnings:
            complain(f"warning: {warning}")
        before, now = (len(each._scripts.build.program.new_game.chain) for each in (earlier, self.game.rules))
        if now > before:
            complain("note: this game began before `new_game` was patched, so it has missed that set-up")

    # Running code

    def _explain_habit(self, typed: str) -> None:
        """Raises if this is a command without its colon, or a verb without its brackets."""
        if not (words := re.fullmatch(r"(\w+)(?:\(\)| +([^=(\n]*))?", typed.strip())):
            return
        word = _OTHER_WORDS.get(words[1], words[1])
        rest = words[2] or ""
        if self.has_game and words[1] in self.game.variables:
            return
        if len(word) == 1 and not rest:  # a game's key, which is often the first letter of its command
            starting = [each for each in self.commands() if each.startswith(word)]
            word = starting[0] if len(starting) == 1 else word
        if word in self.commands():
            raise CommandError(f"commands start with a colon: write `{f':{word} {rest}'.strip()}`")
        if self.has_game and is_verb(self.game, word):
            raise CommandError(f"a verb takes brackets: write `{word}({rest or '...'})`, or see `:help {word}`")

    def _command(self, name: str, rest: str) -> None:
        name = self._command_called(name)
        if hasattr(self, f"_do_{name}"):
            getattr(self, f"_do_{name}")(rest)
        else:
            self._run(self._call_of(COMMAND_PREFIX + name, rest), command=f":{name} {rest}".strip())

    def _command_called(self, name: str) -> str:
        """It may be cut short."""
        commands = self.commands()
        starting = [name] if name in commands else sorted(each for each in commands if name and each.startswith(name))
        if len(starting) > 1:
            raise CommandError(f"`:{name}` could be {listing((f':{each}' for each in starting), 'or')}")
        if starting:
            return starting[0]
        if is_verb(self.game, name):
            raise CommandError(f"`{name}` is a verb: write `{name}(...)`, with no colon, or see `:help {name}`")
        raise CommandError(f"there is no command `:{name}`; {did_you_mean(name, commands) or 'see `:help`'}")

    def _call_of(self, function: str, rest: str) -> str:
        """A function whose one parameter is Text gets the rest of the line as typed. For any other, that is code."""
        function, symbol = function_called(self.game.rules, function)
        parameters = symbol.signature.parameters
        if [each.type for each in parameters] != [TEXT] or re.fullmatch(r'"[^"]*"', rest):
            return f"{function}({rest})"
        return f"{function}({as_source(rest) if rest or not parameters[0].default else ''})"

    def _resolve(self, code: str) -> Resolved:
        _ = self.game  # which raises if there is none yet
        return self.references.resolve(code)

    def _peek(self, code: str) -> Any:
        code, values = self._resolve(code)
        return self.game.peek(code, **values)

    def _run(self, typed: str, *, command: str = "") -> None:
        game = self.game
        rules = game.rules
        resolved = self._resolve(typed)
        speller = Speller(game, self._history.entries)
        given = {name: speller.expression(value) for name, value in resolved.values.items()}
        answers = []
        result = game.run(resolved.code, **resolved.values)
        while result.prompt:
            self._show_messages(result)
            answer = self.prompter.ask(result.prompt)
            spelling = speller.expression(answer)
            result = game.answer(answer)
            if not result.error:
                answers.append(spelling)
        if result.error:
            if result.error.span.source.path != "<input>":
                self._explain_clash(typed)
            elif result.error.code in ("syntax", "unknown-name") and not command:
                self._explain_habit(typed)
            raise ScriptError([self.references.explained(result.error, resolved)])
        self._has_run = True
        if game.rules is not rules:
            self._after_new_rules(rules)
        if command and result.is_undoable and not changed_the_game(game):
            game.undo()
            result.is_undoable = False
        elif result.is_undoable or game.rules is not rules:
            entry = Entry(command or typed, resolved.code, given, answers, result.value)
            self._history.add(entry, is_undoable=result.is_undoable)
        self._show_result(result)

    def _explain_clash(self, typed: str) -> None:
        """Two games that are each sound give dozens of errors together, none of which is worth reading."""
        if not (used := re.fullmatch(r"use\s+(\w+(?:\s*,\s*\w+)*)", typed.strip())):
            return
        names = re.findall(r"\w+", used[1])
        dweomer.load(*names, path=self._setup.path)  # raises with its own errors, if it has any
        raise CommandError(
            f"{listing(names)} cannot join {listing(self._setup.rulesets)}, since their rules clash; "
            f"leave, and start `dweomer repl {' '.join(names)}`"
        )

    def _show_result(self, result: Result) -> None:
        self._show_messages(result)
        self.references.keep([change.entity for change in result.changes if change.field == "exists"])
        is_silent = result.is_undoable and not result.messages and not result.changes
        for line in change_lines(private_changes(self.game) if is_silent else result.changes):
            show(line)
        for name, value in result.observations:
            show(f"{name} = {as_source(value)}")
        if result.has_value:
            self.references.note_value(result.value)
            show(in_detail(result.value))

    def _show_messages(self, result: Result) -> None:
        for message in result.messages:
            show_wrapped(message)
        if result.error and result.prompt:
            complain(f"{result.error.message}; {result.error.hint}")

    # Commands. Each docstring is its help.

    def _do_odds(self, code: str) -> None:
        """an action, an expression or a block: its odds from here, changing nothing"""
        from dweomer.repl.odds import tell_odds

        resolved = self._resolve(code)
        try:
            tell_odds(self.game, resolved, self.prompter.ask)
        except ScriptError as error:
            raise ScriptError([self.references.explained(each, resolved) for each in error.diagnostics]) from None

    def _do_undo(self, _: str) -> None:
        """takes back the last input that changed anything"""
        entry = self._history.undo() if self.has_game else None
        if entry is None:
            raise CommandError("there is nothing to undo since the last definition or reload")
        show(f"undone: {entry.typed.splitlines()[0]}")

    def _do_trace(self, _: str) -> None:
        """turns on or off the showing of each action, event, roll and change"""
        self.game.trace(None if self._is_tracing else lambda line: show(f"| {line}"))
        self._is_tracing = not self._is_tracing
        show(f"tracing is {'on' if self._is_tracing else 'off'}")

    def _do_why(self, stat: str) -> None:
        """ENTITY.STAT: its base, and each modifier with its source"""
        owner, _, name = stat.rpartition(".")
        entity = self._peek(owner) if owner else None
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
        """reads the scripts again, and keeps the world; an edit does this by itself"""
        self._reload("")

    def _do_export(self, file: str) -> None:
        """FILE: writes what was typed as a scenario"""
        if not file:
            raise CommandError("name a file, as in `:export try.dw`")
        if Path(file).exists():
            raise CommandError(f"{file} exists already; give another name")
        seed = self.game.seed
        text = scenario_of(self._history.entries, self._setup, seed, file)
        with open(file, "x", encoding="utf-8") as scenario:
            scenario.write(text)
        problems = problems_in(Path(file), self._setup, seed)
        show_problems(problems)
        show(f"wrote {file}")
        if problems:
            complain(f"warning: {file} does not run as it is; put right what is shown above")
        elif self._was_reloaded:
            complain("warning: the scripts were reloaded during this game, so a replay may go another way")

    def _do_help(self, topic: str) -> None:
        """shows this; with a name, or as `NAME?`, tells what that is"""
        commands = self.commands()
        if topic.startswith(":") or (topic in commands and not is_verb(self.game, topic)):
            name = self._command_called(topic.removeprefix(":"))
            show_wrapped(f":{name}  {commands[name]}")
        elif topic:
            show_wrapped(help_on(self.game.rules, topic))
        else:
            self._show_overview(commands)

    def _show_overview(self, commands: dict[str, str]) -> None:
        show_wrapped("Type any statement, expression or declaration. A block ends with an empty line. Tab completes.")
        show("A handle such as `torch#5` names that entity, and `_` is the last value.\n")
        for name, summary in commands.items():
            show_wrapped(f"  :{name:<10} {summary.splitlines()[0] if summary else ''}".rstrip())
        if self.has_game and (verbs := verbs_of(self.game)):
            show_wrapped(f"\nVerbs: {', '.join(verbs)}")
        if self.has_game and f"{COMMAND_PREFIX}help" in self.game.rules.functions():
            show()
            self._run(self._call_of(f"{COMMAND_PREFIX}help", ""), command=":help")

    def _do_quit(self, _: str) -> None:
        """leaves; so does Ctrl-D"""
        raise SystemExit
