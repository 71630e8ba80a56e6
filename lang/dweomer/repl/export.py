"""What was typed, as a scenario that `dweomer run` replays."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import define

from dweomer import Diagnostic, Entity, Game, Name, Record, ScriptError
from dweomer.driver.cache import scenario_build
from dweomer.repl.display import as_source
from dweomer.repl.setup import Setup
from dweomer.runtime.faults import Fault
from dweomer.runtime.scenarios import play
from dweomer.syntax import ast
from dweomer.syntax.outline import declarations_of
from dweomer.syntax.parser import parse
from dweomer.syntax.source import Source


@define
class Entry:
    typed: str
    code: str
    given: Mapping[str, str]
    """An expression for each handle, or `_`, that the code names."""
    answers: Sequence[str]
    """As expressions too. All are worked out just before the code."""
    value: Any
    value_name: str = ""
    """Set once a later input needs the value, and has no other way to reach it."""


class Speller:
    """Writes a value as code that gives it, in the game as it is now."""

    def __init__(self, game: Game, entries: Sequence[Entry]) -> None:
        self._game = game
        self._entries = entries

    def expression(self, value: Any) -> str:
        match value:
            case Name() if value._enum:
                return f"{value._enum}.{value}"
            case Record():
                return f"{value._type}({', '.join(map(self.expression, value))})"
            case list():
                return f"[{', '.join(map(self.expression, value))}]"
            case Entity():
                return self._entity(value) or f"none  # was {value}, which has no name here"
        return as_source(value)

    def _entity(self, entity: Entity) -> str | None:
        """It is reached through a variable or an earlier input that gave it, or else through its holder."""
        for name, value in self._game.variables.items():
            if value == entity:
                return name
        for number, entry in enumerate(self._entries, 1):
            if entry.value == entity:
                entry.value_name = f"_result{number}"
                return entry.value_name
        holder = entity.holder if entity.exists else None
        if holder is None or (outer := self._entity(holder)) is None:
            return None
        if entity.kind.startswith("_"):
            return f"held({outer}, Entity)[{holder.held.index(entity)}]"
        alike = [each for each in holder.held if each.kind == entity.kind]
        return f"held({outer}, {entity.kind})[{alike.index(entity)}]"


def _folders(rulesets: Sequence[str]) -> list[Path]:
    """Where `use` must look for those that were given by their paths."""
    return list(dict.fromkeys(Path(each).resolve().parent for each in rulesets if not each.isidentifier()))


def scenario_of(entries: Sequence[Entry], setup: Setup, seed: object, file: str) -> str:
    rulesets = setup.rulesets
    command = f"dweomer run {file} --seed {seed}" + "".join(f" --path {folder}" for folder in _folders(rulesets))
    command += "".join(f" --mod {mod}" for mod in setup.mods)
    modules = [parse(Source("", entry.code)).module for entry in entries]
    declarations = {key: text for module in modules for key, text in declarations_of(module).items()}
    names = (each if each.isidentifier() else Path(each).resolve().stem for each in rulesets)
    lines: list[str] = []
    spellings = _Spellings()
    for entry, module in zip(entries, modules, strict=True):
        given = [f"let {name} = {value}" for name, value in entry.given.items()]
        for line in (*given, *(f"answer {answer}" for answer in entry.answers)):
            lines += spellings.rewritten(parse(Source("", line)).module.statements)
        lines += spellings.rewritten(module.statements)
        if entry.value_name:
            lines[-1] = f"let {entry.value_name} = " + re.sub(r"^let _shown\w* = ", "", lines[-1])
    parts = [f"# To replay this: {command}\nuse {', '.join(names)}", *declarations.values(), "\n".join(lines)]
    return "\n\n".join(parts).rstrip() + "\n"


def problems_in(file: Path, setup: Setup, seed: int | str) -> Sequence[Diagnostic]:
    """Plays an exported scenario. The scripts may have been edited since its lines were typed."""
    try:
        build = scenario_build(file, [*setup.path, *_folders(setup.rulesets)], to_run=False, mods=setup.mods)
    except ScriptError as error:
        return error.diagnostics
    machine = build.machine(seed, interpret=True)
    try:
        machine.start()
        play(machine, build.program.scenario)
    except Fault as fault:
        return [fault.diagnostic(build.program.scenario.function.span)]
    return ()


class _Spellings:
    """A scenario cannot declare a name twice, as the REPL can, so each later one gets a number."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def rewritten(self, statements: ast.Block) -> Iterator[str]:
        for statement in statements:
            nodes = list(ast.walk(statement))
            labels = {id(node.name) for node in nodes if isinstance(node, ast.Attribute | ast.Argument | ast.Observe)}
            names = [node for node in nodes if isinstance(node, ast.Name) and id(node) not in labels]
            spelling = {name.span: self._spelling(name.text) for name in names}
            opening = ""
            if isinstance(statement, ast.Let):
                spelling[statement.name.span] = self._declare(statement.name.text)
            elif isinstance(statement, ast.Evaluate) and not isinstance(statement.value, ast.Call):
                opening = f"let {self._declare('_shown')} = "
            text = statement.span.text
            start = statement.span.start
            for span in sorted(spelling, key=lambda span: -span.start):
                text = text[: span.start - start] + spelling[span] + text[span.end - start :]
            yield opening + text.rstrip()

    def _declare(self, name: str) -> str:
        self._uses[name] = self._uses.get(name, 0) + 1
        return self._spelling(name)

    def _spelling(self, name: str) -> str:
        return f"{name}_{self._uses[name]}" if self._uses.get(name, 1) > 1 else name
