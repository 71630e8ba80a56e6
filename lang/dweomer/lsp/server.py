"""The protocol's requests, each answered from the checker."""

import asyncio
import gc
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import version
from operator import attrgetter
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from dweomer.checker.loader import File
from dweomer.editing.completion import complete
from dweomer.editing.formatter import formatted, line_ending
from dweomer.editing.navigation import Navigator
from dweomer.lsp.workspace import Workspace, path_of
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import CheckError, Diagnostic
from dweomer.syntax.parser import parse
from dweomer.syntax.source import Source, Span

_PAUSE = 0.02
"""Seconds to wait after an edit, so that a burst of keys is checked once."""
_LONG_PAUSE = 0.3
"""More seconds before a large ruleset is checked whole, since no key is answered meanwhile."""
_CHECKED_SCHEMES = ("file:", "untitled:")
"""Any other document, such as an old version in a diff view, has no ruleset around it to be checked with."""
_Item = types.CompletionItemKind
_Symbol = types.SymbolKind
_ITEM_KINDS = {
    "argument": _Item.Property, "const": _Item.Constant, "def": _Item.Function, "enum": _Item.Enum,
    "event": _Item.Event, "field": _Item.Field, "keyword": _Item.Keyword, "kind": _Item.Class,
    "member": _Item.EnumMember, "record": _Item.Struct, "type": _Item.Interface,
}  # fmt: skip
_SYMBOL_KINDS: dict[type, types.SymbolKind] = {
    ast.Entity: _Symbol.Class, ast.Enum: _Symbol.Enum, ast.Event: _Symbol.Event, ast.Function: _Symbol.Function,
    ast.Handler: _Symbol.Method, ast.Reaction: _Symbol.Method, ast.Record: _Symbol.Struct, ast.Table: _Symbol.Constant,
}  # fmt: skip

Place = types.HoverParams | types.DefinitionParams | types.ReferenceParams | types.CompletionParams


class Handlers:
    def __init__(self, server: LanguageServer, search_path: Sequence[Path]) -> None:
        self.was_shut_down = False
        self._server = server
        self._workspace = Workspace(search_path)
        self._uris: dict[Path, str] = {}
        self._published: set[Path] = set()
        self._checking: asyncio.Task[None] | None = None

    # Starting and stopping

    def initialized(self, params: types.InitializedParams) -> None:
        """Ask the editor to tell us of scripts and sheets that change on disk, if it can."""
        if self._supports("workspace.did_change_watched_files.dynamic_registration"):
            watchers = [types.FileSystemWatcher("**/*.[dD][wW]"), types.FileSystemWatcher("**/*.[cCtT][sS][vV]")]
            options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
            registration = types.Registration("scripts", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            self._server.client_register_capability(types.RegistrationParams([registration]))

    def _supports(self, capability: str) -> Any:
        """What the editor declared under this dotted name, or None."""
        with suppress(AttributeError):
            return attrgetter(capability)(self._server.client_capabilities)

    def shut_down(self, params: None) -> None:
        self.was_shut_down = True
        if self._checking:
            self._checking.cancel()

    # Places

    def _path(self, uri: str) -> Path:
        return Path(to_fs_path(uri) if uri.startswith("file:") else re.sub(r"\W", "_", uri)).resolve()  # type: ignore[arg-type]

    def _source(self, uri: str) -> Source:
        return Source(str(self._path(uri)), self._server.workspace.get_text_document(uri).source)

    def _units(self, text: str) -> int:
        """The length of a text as the editor counts it, which is usually in UTF-16 code units."""
        return len(text) if text.isascii() else int(self._server.workspace.position_codec.client_num_units(text))

    def _offset(self, source: Source, position: types.Position) -> int:
        lines = source.text.split("\n")
        if position.line >= len(lines):
            return len(source.text)
        line = lines[position.line]
        column = bisect_left(range(len(line)), position.character, key=lambda at: self._units(line[:at]))
        return sum(map(len, lines[: position.line])) + position.line + column

    def _range(self, span: Span) -> types.Range:
        ends = (span.source.position(offset) for offset in (span.start, span.end))
        return types.Range(
            *(types.Position(line - 1, self._units(span.source.line_text(line)[: at - 1])) for line, at in ends)
        )

    def _location(self, span: Span) -> types.Location:
        path = path_of(span.source)
        return types.Location(self._uris.get(path) or path.as_uri(), self._range(span))

    # Diagnostics

    def edited(self, params: types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams) -> None:
        uri = params.text_document.uri
        if not uri.startswith(_CHECKED_SCHEMES):
            return
        self._uris[self._path(uri)] = uri
        self._workspace.set_text(self._path(uri), self._source(uri).text)
        self._check_soon(self._path(uri))

    def closed(self, params: types.DidCloseTextDocumentParams) -> None:
        self._workspace.set_text(self._path(params.text_document.uri), None)
        self._check_soon(None)

    def files_changed(self, params: object) -> None:
        self._workspace.forget()
        self._check_soon(None)

    def _check_soon(self, first: Path | None) -> None:
        if self._checking:
            self._checking.cancel()
        self._checking = asyncio.ensure_future(self._check(first))

    async def _check(self, first: Path | None) -> None:
        """The edited script's ruleset goes first, and then those of the other open scripts, which may use it."""
        await asyncio.sleep(_PAUSE)
        early = self._look_first(first) if first else None
        if early is not None:
            await asyncio.sleep(_LONG_PAUSE)
        told: set[Path] = set()
        for script in sorted(self._workspace.texts, key=lambda script: script != first):
            with suppress(OSError):
                unit = self._workspace.unit(script)
                paths = dict.fromkeys([script, *(path_of(problem.span.source) for problem in unit.diagnostics)])
                for path in (each for each in (*paths, *filter(unit.owns, self._published)) if each not in told):
                    found = [each for each in unit.diagnostics if path_of(each.span.source) == path]
                    if path != first or found != early:
                        self._publish(path, found)
                    told.add(path)
            await asyncio.sleep(0)
        for path in self._published - told:
            self._publish(path, [])
        await asyncio.sleep(1)
        gc.collect()

    def _look_first(self, script: Path) -> list[Diagnostic] | None:
        """In a large ruleset, publishes what a quick look at the edited script finds, and gives that."""
        with suppress(OSError):
            if (found := self._workspace.first_look(script)) is not None:
                self._publish(script, found)
            return found
        return None

    def _publish(self, path: Path, problems: list[Diagnostic]) -> None:
        self._published = self._published | {path} if problems else self._published - {path}
        found = [self._diagnostic(problem) for problem in problems]
        self._server.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(self._uris.get(path) or path.as_uri(), found)
        )

    def _diagnostic(self, problem: Diagnostic) -> types.Diagnostic:
        related = [types.DiagnosticRelatedInformation(self._location(each.span), each.text) for each in problem.related]
        return types.Diagnostic(
            self._range(problem.span),
            "\n".join(filter(None, (problem.message, problem.label, problem.hint))),
            types.DiagnosticSeverity.Error if problem.severity == "error" else types.DiagnosticSeverity.Warning,
            problem.code,
            source="dweomer",
            related_information=related or None,
        )

    def quick_fixes(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        fixes = []
        for problem in params.context.diagnostics:
            if problem.source == "dweomer" and (
                meant := re.search(r"^did you mean `(.+)`\?$", str(problem.message), re.M)
            ):
                edit = types.WorkspaceEdit({params.text_document.uri: [types.TextEdit(problem.range, meant[1])]})
                fixes.append(
                    types.CodeAction(
                        f"Change to `{meant[1]}`", types.CodeActionKind.QuickFix, [problem], True, edit=edit
                    )
                )
        return fixes

    # Questions about a place

    def _at(self, params: Place) -> tuple[Navigator, File, int] | None:
        """The file and offset that a request is about. None if the document is not one that could be checked."""
        uri = params.text_document.uri
        if not uri.startswith(_CHECKED_SCHEMES):
            return None
        script = self._path(uri)
        unit = self._workspace.unit(script)
        if not unit.navigator or script not in unit.files:
            return None
        return unit.navigator, unit.files[script], self._offset(self._source(uri), params.position)

    def completion(self, params: types.CompletionParams) -> list[types.CompletionItem]:
        if not params.text_document.uri.startswith(_CHECKED_SCHEMES):
            return []
        source = self._source(params.text_document.uri)
        unit, file = self._workspace.recent(Path(source.path))
        if not (unit.checked and file):
            return []
        _, candidates = complete(unit.checked, file, source.text[: self._offset(source, params.position)])
        return [
            types.CompletionItem(
                text,
                kind=_ITEM_KINDS.get(word, _Item.Variable),
                detail=detail,
                documentation=doc or None,
                sort_text=f"{at:05}",
            )
            for at, (text, word, detail, doc) in enumerate(candidates)
        ]

    def hover(self, params: types.HoverParams) -> types.Hover | None:
        if not (place := self._at(params)):
            return None
        navigator, file, offset = place
        found = navigator.hover(file, offset)
        if found is None:
            return None
        span, heading, paragraphs = found
        markup = types.MarkupKind.PlainText
        if types.MarkupKind.Markdown in (
            self._supports("text_document.hover.content_format") or [types.MarkupKind.Markdown]
        ):
            markup = types.MarkupKind.Markdown
            heading = f"```dweomer\n{heading}\n```"
        return types.Hover(types.MarkupContent(markup, "\n\n".join([heading, *paragraphs])), self._range(span))

    def definition(self, params: types.DefinitionParams) -> types.Location | None:
        if not (place := self._at(params)):
            return None
        navigator, file, offset = place
        found = navigator.named_at(file, offset)
        return found and self._location(found[1].span)

    def references(self, params: types.ReferenceParams) -> list[types.Location]:
        if not (place := self._at(params)):
            return []
        navigator, file, offset = place
        if not (found := navigator.named_at(file, offset)):
            return []
        _, named = found
        spans = navigator.references(named)
        return [self._location(span) for span in spans if params.context.include_declaration or span != named.span]

    # Questions about a file

    def symbols(self, params: types.DocumentSymbolParams) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
        uri = params.text_document.uri
        tree = list(self._symbols(parse(self._source(uri)).module.declarations))
        if self._supports("text_document.document_symbol.hierarchical_document_symbol_support"):
            return tree
        return list(_flattened(uri, tree, None))

    def _symbols(self, nodes: Sequence[ast.Declaration]) -> Iterator[types.DocumentSymbol]:
        for written in nodes:
            node = written.change if isinstance(written, ast.Overlay) else written
            if isinstance(node, ast.Named):
                children = list(self._symbols(node.members)) if isinstance(node, ast.Entity) else None
                kind = _SYMBOL_KINDS.get(type(node), _Symbol.Field)
                yield types.DocumentSymbol(
                    node.name.text, kind, self._range(written.span), self._range(node.name.span), children=children
                )
            elif isinstance(node, ast.Test):
                yield types.DocumentSymbol(
                    node.title or "test", _Symbol.Function, self._range(node.span), self._range(node.span), "test"
                )
            elif isinstance(node, ast.Kinds):
                for cell in filter(None, (row.cells[0] for row in node.rows[1:])):
                    yield types.DocumentSymbol(
                        cell.span.text, _Symbol.Class, self._range(cell.span), self._range(cell.span)
                    )

    def formatting(self, params: types.DocumentFormattingParams) -> list[types.TextEdit] | None:
        source = self._source(params.text_document.uri)
        try:
            text = formatted(source)
        except CheckError:
            return None
        if text == source.text:
            return []
        ending = line_ending(self._server.workspace.get_text_document(params.text_document.uri).source)
        return [types.TextEdit(self._range(Span(source, 0, len(source.text))), text.replace("\n", ending))]


def _flattened(
    uri: str, symbols: Sequence[types.DocumentSymbol], container: str | None
) -> Iterator[types.SymbolInformation]:
    for symbol in symbols:
        location = types.Location(uri, symbol.range)
        yield types.SymbolInformation(location, symbol.name, symbol.kind, container_name=container)
        yield from _flattened(uri, symbol.children or (), symbol.name)


def new_server(search_path: Sequence[Path]) -> tuple[LanguageServer, Handlers]:
    # Whole texts: the library would split lines at characters, such as a form feed, where editors do not.
    server = LanguageServer("dweomer", version("dweomer"), text_document_sync_kind=types.TextDocumentSyncKind.Full)
    handlers = Handlers(server, search_path)
    features = {
        types.INITIALIZED: (handlers.initialized, None),
        types.SHUTDOWN: (handlers.shut_down, None),
        types.TEXT_DOCUMENT_DID_SAVE: (handlers.files_changed, None),
        types.TEXT_DOCUMENT_DID_OPEN: (handlers.edited, None),
        types.TEXT_DOCUMENT_DID_CHANGE: (handlers.edited, None),
        types.TEXT_DOCUMENT_DID_CLOSE: (handlers.closed, None),
        types.WORKSPACE_DID_CHANGE_WATCHED_FILES: (handlers.files_changed, None),
        types.TEXT_DOCUMENT_CODE_ACTION: (handlers.quick_fixes, None),
        types.TEXT_DOCUMENT_COMPLETION: (handlers.completion, types.CompletionOptions(trigger_characters=[".", "("])),
        types.TEXT_DOCUMENT_HOVER: (handlers.hover, None),
        types.TEXT_DOCUMENT_DEFINITION: (handlers.definition, None),
        types.TEXT_DOCUMENT_REFERENCES: (handlers.references, None),
        types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: (handlers.symbols, None),
        types.TEXT_DOCUMENT_FORMATTING: (handlers.formatting, None),
    }
    for method, (handler, options) in features.items():
        # pygls sets attributes on the function that it is given, which a bound method does not allow.
        server.feature(method, options)(lambda params, handler=handler: handler(params))
    return server, handlers
