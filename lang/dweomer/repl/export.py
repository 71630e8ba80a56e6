"""What was typed, as a scenario that `dweomer run` replays."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from dweomer import Entity, Game, Name, Record
from dweomer.repl.display import as_source
from dweomer.syntax import ast
from dweomer.syntax.outline import declarations_of
from dweomer.syntax.parser import parse
from dweomer.syntax.source import Source


class Entry(NamedTuple):
    code: str
    answers: Sequence[str]
    """As expressions, to be worked out just before the code."""


def as_expression(answer: Any, game: Game) -> str:
    """Code that gives the answer. An entity is reached through a variable that names it or one of its holders."""
    match answer:
        case Name() if answer._enum:
            return f"{answer._enum}.{answer}"
        case Record():
            return f"{answer._type}({', '.join(as_expression(each, game) for each in answer)})"
        case Entity():
            for name, value in game.variables.items():
                if value == answer:
                    return name
            if answer.exists and answer.holder:
                return f"held({as_expression(answer.holder, game)}, Entity)[{answer.holder.held.index(answer)}]"
            return f"none  # was {answer}, which has no name here"
    return as_source(answer)


def scenario_of(
    entries: Sequence[Entry], rulesets: Sequence[str], seed: object, file: str, mods: Sequence[str] = ()
) -> str:
    folders = dict.fromkeys(Path(each).resolve().parent for each in rulesets if not each.isidentifier())
    command = f"dweomer run {file} --seed {seed}" + "".join(f" --path {folder}" for folder in folders)
    command += "".join(f" --mod {mod}" for mod in mods)
    modules = [parse(Source("", entry.code)).module for entry in entries]
    declarations = {key: text for module in modules for key, text in declarations_of(module).items()}
    names = (each if each.isidentifier() else Path(each).resolve().stem for each in rulesets)
    lines: list[str] = []
    spellings = _Spellings()
    for entry, module in zip(entries, modules, strict=True):
        for answer in entry.answers:
            lines += spellings.rewritten(parse(Source("", f"answer {answer}")).module.statements)
        lines += spellings.rewritten(module.statements)
    parts = [f"# To replay this: {command}\nuse {', '.join(names)}", *declarations.values(), "\n".join(lines)]
    return "\n\n".join(parts).rstrip() + "\n"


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
