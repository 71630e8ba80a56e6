"""Two names that only the REPL has: a handle such as `torch#5`, and `_` for the last value.

A script has neither, so each is given to the code as a variable.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from dweomer import Diagnostic, Entity, Game
from dweomer.api.hosts import Mismatch
from dweomer.repl.display import as_source
from dweomer.runtime.values import reachable
from dweomer.support.wording import listing
from dweomer.syntax.source import Source, Span

LAST = "_"
_NUMBER = r"#[0-9]{1,18}\b"
_HANDLE = "|".join(
    [
        rf"(?<![\w.])[^\W\d]\w*{_NUMBER}",
        # With no kind before it, it must stand where a comment would make no sense:
        rf"(?:(?<=[(\[,])|(?<=, )){_NUMBER}(?=\s*[),\].]| [=!]= | is )",  # as an argument,
        rf"(?:(?<==)|(?<== )){_NUMBER}",  # after `=` or `==`,
        rf"(?<!\w){_NUMBER}(?=\.[^\W\d])",  # before a field,
        rf"\A{_NUMBER}\Z",  # or alone.
    ]
)
_TOKENS = re.compile(
    rf'"""[\s\S]*?"""|(?P<text>"(?:\{{[^{{}}\n]*\}}|\\.|[^"\\\n])*")|(?P<handle>{_HANDLE})|#.*'
    r"|(?P<declared>\b(?:for|let)\s+_\b)|(?P<last>(?<![\w.])_(?!\w))"
)
_HOLE = re.compile(r"\\.|\{([^{}\n]*)\}")
_MOST_SUGGESTED = 4


class Resolved(NamedTuple):
    code: str
    values: dict[str, Any]
    """The variables that it now names."""


def without_handles(code: str) -> str:
    """Each handle becomes a name of the same length, so that its `#` starts no comment and columns stay right."""

    def in_hole(hole: re.Match[str]) -> str:
        return hole[0] if hole[1] is None else "{" + without_handles(hole[1]) + "}"

    def rewritten(token: re.Match[str]) -> str:
        if token["text"]:
            return _HOLE.sub(in_hole, token[0])
        return token[0].replace("#", "_") if token["handle"] else token[0]

    return _TOKENS.sub(rewritten, code)


def _with_handles(problem: Diagnostic, resolved: Resolved) -> Diagnostic:
    """Undoes `without_handles` in all that is shown of the typed code."""
    handles = {name: "#".join(name.rsplit("_", 1)) for name in resolved.values if name != LAST}

    def as_typed(text: str) -> str:
        return re.sub(r"\w+", lambda word: handles.get(word[0], word[0]), text)

    def in_input(span: Span) -> Span:
        path = span.source.path
        return span._replace(source=Source(path, as_typed(span.source.text))) if path == "<input>" else span

    return problem._replace(
        message=as_typed(problem.message),
        span=in_input(problem.span),
        label=as_typed(problem.label),
        hint=as_typed(problem.hint),
        related=tuple(remark._replace(span=in_input(remark.span)) for remark in problem.related),
    )


def _tokens(code: str) -> Iterator[re.Match[str]]:
    for token in _TOKENS.finditer(code):
        for hole in _HOLE.finditer(token["text"] or ""):
            yield from _tokens(hole[1] or "")
        yield token


class References:
    def __init__(self, game: Game) -> None:
        self._game = game
        self._last: list[Any] = []
        self._shown: list[Entity] = []
        """An entity that nothing in the game refers to can be found only while something here holds it."""

    def note_value(self, value: Any) -> None:
        self._last = [value]
        self.keep(value if isinstance(value, list) else [value])

    def keep(self, values: Sequence[Any]) -> None:
        self._shown += (each for each in values if isinstance(each, Entity))

    def resolve(self, code: str) -> Resolved:
        """Raises LookupError."""
        tokens = list(_tokens(code))
        values: dict[str, Any] = {
            token[0].replace("#", "_"): self._entity(token[0]) for token in tokens if token["handle"]
        }
        code = without_handles(code)
        is_declared = any(token["declared"] for token in tokens)
        if is_declared or not any(token["last"] for token in tokens) or LAST in self._game.variables:
            return Resolved(code, values)
        if not self._last:
            raise LookupError("`_` is the last value that was shown, and there has been none")
        (last,) = self._last
        if self._can_be_given(last):
            return Resolved(code, {**values, LAST: last})
        return self.resolve(_TOKENS.sub(lambda token: f"({as_source(last)})" if token["last"] else token[0], code))

    def _can_be_given(self, value: Any) -> bool:
        """A host cannot hand dice or a map to a script without a type for them."""
        try:
            self._game._session.bridge.type_of(value)
        except Mismatch as error:
            if isinstance(value, Entity):
                raise LookupError(str(error)) from None
            return False
        return True

    def _entity(self, handle: str) -> Entity:
        kind, _, number = handle.partition("#")
        try:
            entity = self._game.entity(int(number))
        except KeyError:
            raise LookupError(f"there is no `{handle}` in this game{self._offer(kind, '; ')}") from None
        if kind and entity.kind != kind:  # it has changed its kind, or an undo has freed its number for another
            raise LookupError(f"there is no `{handle}`: number {number} is now `{entity}`")
        return entity

    def handles(self) -> list[str]:
        """Of every entity that exists, the newest first."""
        found = reachable(self._game._session.bridge.roots())
        entities = map(self._game._session.bridge.handle, sorted(found, key=lambda each: -each.number))
        return [str(each) for each in entities if each.exists and not each.kind.startswith("_")]

    def _offer(self, word: str, opening: str = "") -> str:
        """Names the entities whose kind is this word, or ends or starts with it."""
        found = [each for each in self.handles() if word and f"_{word}_" in f"_{each.partition('#')[0]}_"]
        if not found:
            return ""
        holder = self._game.entity(int(found[0].partition("#")[2])).holder
        place = f", which {holder} holds" if holder and len(found) == 1 else ""
        return f"{opening}write {listing(found, 'or', _MOST_SUGGESTED)}{place}"

    def explained(self, problem: Diagnostic, resolved: Resolved) -> Diagnostic:
        """With a hint that suits the REPL, and with handles as they were typed."""
        return _with_handles(self._with_hint(problem, resolved), resolved)

    def _with_hint(self, problem: Diagnostic, resolved: Resolved) -> Diagnostic:
        """Where a kind or a bare word stands in place of an entity, the hint names the ones that exist."""
        word = problem.span.text
        if problem.code == "unknown-name" and word in resolved.values:
            hint = "a handle or `_` cannot be part of a declaration; pass it as an argument"
            return problem._replace(label="", hint=hint)
        wants_entity = problem.code == "unknown-name" or problem.label.startswith("this is Kind[")
        if wants_entity and word.isidentifier() and (offer := self._offer(word)):
            return problem._replace(hint=offer, label="" if problem.code == "unknown-name" else problem.label)
        return problem
