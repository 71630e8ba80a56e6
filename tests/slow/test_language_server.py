"""The real server, over standard input and output."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.lsp.client import LanguageClient

SWORD = '''\
use combat

kind sword is Weapon:
    """Sharp."""
    damage: 2d6 + 1
    const spark = 1d4

    after holder.strike(victim):
        say "épée 🗡️ {self.spark}" + "{zap(victim, 1)}"
'''
ZAP = '''\
def zap(victim: Creature, power: Int) -> Int:
    """Shocks."""
    return power
'''


class Editor:
    def __init__(self, capabilities):
        self._loop = asyncio.new_event_loop()
        self._texts = {}
        self.problems = {}
        self.registrations = []
        self._run(self._start(capabilities))

    def _run(self, work):
        return self._loop.run_until_complete(asyncio.wait_for(work, 60))

    async def _start(self, capabilities):
        self.client = LanguageClient("test", "1")

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def note(params):
            self.problems[params.uri] = list(params.diagnostics)

        @self.client.feature(types.CLIENT_REGISTER_CAPABILITY)
        def register(params):
            self.registrations += params.registrations

        await self.client.start_io(sys.executable, "-m", "dweomer", "lsp")
        await self.client.initialize_async(types.InitializeParams(capabilities))
        self.client.initialized(types.InitializedParams())

    def close(self):
        async def stop():
            await self.client.shutdown_async(None)
            self.client.exit(None)
            await self.client.stop()

        self._run(stop())
        self._loop.close()

    def type(self, name, text, watch=None, wait=True):
        """Gives the next diagnostics of the file that is watched, by default this one."""
        uri, watched = uri_of(name), uri_of(watch or name)
        self.problems.pop(watched, None)

        async def edit():
            if uri in self._texts:
                document = types.VersionedTextDocumentIdentifier(2, uri)
                change = types.TextDocumentContentChangeWholeDocument(text)
                self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
            else:
                item = types.TextDocumentItem(uri, "dweomer", 1, text)
                self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
            self._texts[uri] = text
            while wait and watched not in self.problems:
                await asyncio.sleep(0.01)
            return self.problems.get(watched)

        return self._run(edit())

    def save(self, name):
        """Gives the next diagnostics of the file."""
        uri = uri_of(name)
        self.problems.pop(uri, None)

        async def save():
            self.client.text_document_did_save(types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(uri)))
            while uri not in self.problems:
                await asyncio.sleep(0.01)
            return self.problems[uri]

        return self._run(save())

    def ask(self, method, name, after=None, **more):
        """With the cursor just after a piece of text."""
        if after:
            more["position"] = end_of(self._texts[uri_of(name)], after)
        params = types.METHOD_TO_TYPES[f"textDocument/{method}"][2]

        async def request():
            document = types.TextDocumentIdentifier(uri_of(name))
            return await self.client.protocol.send_request_async(
                f"textDocument/{method}", params(text_document=document, **more)
            )

        return self._run(request())


def uri_of(name):
    return name if name.startswith(("git:", "untitled:")) else Path(name).resolve().as_uri()


def end_of(text, piece):
    *earlier, line = text[: text.index(piece) + len(piece)].split("\n")
    return types.Position(len(earlier), len(line.encode("utf-16-le")) // 2)


@pytest.fixture(scope="module")
def editor():
    symbols = types.DocumentSymbolClientCapabilities(hierarchical_document_symbol_support=True)
    watching = types.DidChangeWatchedFilesClientCapabilities(dynamic_registration=True)
    editor = Editor(
        types.ClientCapabilities(
            text_document=types.TextDocumentClientCapabilities(document_symbol=symbols),
            workspace=types.WorkspaceClientCapabilities(did_change_watched_files=watching),
        )
    )
    yield editor
    editor.close()


@pytest.fixture
def sword(write, editor):
    write("my rules/zap.dw", ZAP)
    assert editor.type(write("my rules/arms/sword.dw", SWORD), SWORD) == []
    return "my rules/arms/sword.dw"


def test_a_misspelling_after_emoji_is_underlined_and_fixed(editor, sword):
    typo = SWORD.replace("self.spark", "self.sparc")
    (problem,) = editor.type(sword, typo)
    assert (problem.range.start, problem.range.end) == (end_of(typo, "{self."), end_of(typo, "sparc"))
    (fix,) = editor.ask("codeAction", sword, range=problem.range, context=types.CodeActionContext([problem]))
    assert list(fix.edit.changes[uri_of(sword)]) == [types.TextEdit(problem.range, "spark")]
    assert editor.type(sword, SWORD) == []


def test_an_unsaved_edit_is_seen_from_the_other_files_of_its_ruleset(editor, sword):
    (problem,) = editor.type("my rules/zap.dw", ZAP.replace("zap", "shock"), watch=sword)
    assert "`zap`" in problem.message
    assert editor.type("my rules/zap.dw", ZAP, watch=sword) == []


@pytest.mark.parametrize(
    ("unfinished", "wanted", "unwanted"),
    [
        ("        if victim.", {"hp", "max_hp", "dead"}, {"spark", "weight"}),
        ("        let 火球 = self\n        hurt(victim, roll(火球.", {"spark", "damage"}, {"hp"}),
        ("    after any victim.", {"die", "equip"}, {"hp"}),
        ("    after any victim.die:\n        victim.", {"hp"}, {"spark"}),
        ("    while true:\n        for ally in creatures():\n            ally.", {"armour_class"}, {"hp", "spark"}),
        ("    while true:\n        for ally in creatures():\n            if ally.", {"hp"}, {"spark"}),
        ("    while true:\n        holder.max_hp at least holder.", {"level"}, {"spark"}),
        ("    on ", {"equip", "unequip"}, {"strike", "spark"}),
        ("vary const sword.", {"spark", "damage"}, {"hp"}),
        ("        zap(victim=victim, ", {"power=", "victim", "self"}, {"victim="}),
    ],
)
def test_completion_in_a_file_that_does_not_parse(editor, sword, unfinished, wanted, unwanted):
    assert editor.type(sword, SWORD + unfinished)
    labels = {item.label for item in editor.ask("completion", sword, after=SWORD + unfinished)}
    assert wanted <= labels and not unwanted & labels


@pytest.mark.parametrize(
    ("after", "shown"),
    [
        ('"{za', ["def zap(victim: Creature, power: Int) -> Int", "Shocks."]),
        ("self.spa", ["spark: Dice", "from 1 to 4, with mean 2.5"]),
        ("damage: 2d", ["from 3 to 13, with mean 8"]),
        ("zap(vic", ["victim: Creature"]),
    ],
)
def test_hover(editor, sword, after, shown):
    text = editor.ask("hover", sword, after).contents.value
    assert [each for each in shown if each not in text] == []


def test_definition_and_references(editor, sword):
    found = editor.ask("definition", sword, '"{za')
    assert (found.uri, found.range.end) == (uri_of("my rules/zap.dw"), end_of(ZAP, "def zap"))
    assert editor.ask("definition", sword, "is Wea").uri.endswith("/combat.dw")
    uses = editor.ask("references", sword, "const spa", context=types.ReferenceContext(include_declaration=True))
    assert [use.range.end for use in uses] == [end_of(SWORD, "const spark"), end_of(SWORD, "self.spark")]


def test_symbols_and_formatting(editor, sword):
    (kind,) = editor.ask("documentSymbol", sword)
    assert (kind.name, [child.name for child in kind.children]) == ("sword", ["damage", "spark", "strike"])
    options = types.FormattingOptions(4, True)
    editor.type(sword, SWORD.replace(" = ", "="))
    assert [edit.new_text for edit in editor.ask("formatting", sword, options=options)] == [SWORD]
    editor.type(sword, "kind (")
    assert editor.ask("formatting", sword, options=options) is None


def test_formatting_keeps_the_line_ending(editor, sword):
    windows = SWORD.replace("\n", "\r\n")
    editor.type(sword, windows.replace(" = ", "="))
    (edit,) = editor.ask("formatting", sword, options=types.FormattingOptions(4, True))
    assert edit.new_text == windows


@pytest.mark.parametrize("name", ["my rules/new.dw", "my rules/new folder/new.dw", "my rules/NEW.DW"])
def test_a_file_that_is_not_saved_yet_is_part_of_its_ruleset(editor, sword, name):
    text = "const edge = sword.sparc"
    (problem,) = editor.type(name, text)
    assert "did you mean `spark`?" in problem.message
    assert "spark" in {item.label for item in editor.ask("completion", name, after="sword.")}


def test_an_untitled_document_is_checked_alone_even_beside_a_ruleset(editor):
    (problem,) = editor.type("untitled:Untitled-1", "const x = rol(1d6)")
    assert "`rol`" in problem.message


def test_saving_reads_the_disk_again(editor, sword, write):
    write("my rules/zap.dw", ZAP.replace("zap", "shock"))
    (problem,) = editor.save(sword)
    assert "`zap`" in problem.message


def test_a_sheet_gets_its_own_errors_and_warnings(editor, write):
    write("tools.csv", "Name,Weight,Wieght\nSaw,heavy,2\n")
    script = 'use inventory\nkinds Item from "tools.csv"\n'
    error, warning = editor.type(write("tools.dw", script), script, watch="tools.csv")
    assert (warning.severity, warning.range.start) == (types.DiagnosticSeverity.Warning, types.Position(0, 12))
    assert (error.severity, error.range.start) == (types.DiagnosticSeverity.Error, types.Position(1, 4))
    write("tools.csv", "Name,Weight\nSaw,2\n")
    assert editor.save("tools.csv") == []


def test_an_editor_that_can_watch_files_is_asked_to(editor, sword):
    assert [each.method for each in editor.registrations] == [types.WORKSPACE_DID_CHANGE_WATCHED_FILES]


def test_an_old_version_in_a_diff_view_gets_no_errors(editor, sword):
    old = f"git:{Path(sword).resolve().as_posix()}?ref=HEAD"
    editor.type(old, SWORD, wait=False)
    editor.save(sword)
    assert editor.ask("hover", old, "self.spa") is None
    assert old not in editor.problems


def test_hover_far_along_a_line(editor, sword):
    """The client gives up after a minute, and counting the columns one by one would take an hour."""
    editor.type(sword, SWORD + f'        say "{"é🗡" * 100_000}" + "{{self.spark}} "\n')
    assert "from 1 to 4" in editor.ask("hover", sword, '🗡" + "{self.spa').contents.value


def test_a_simple_editor_gets_flat_symbols_and_plain_text(write):
    hover = types.HoverClientCapabilities(content_format=[types.MarkupKind.PlainText])
    editor = Editor(types.ClientCapabilities(text_document=types.TextDocumentClientCapabilities(hover=hover)))
    try:
        editor.type(write("pen.dw", ""), "kind pen:\n    var ink = 1\n")
        symbols = editor.ask("documentSymbol", "pen.dw")
        assert [(each.name, each.container_name) for each in symbols] == [("pen", None), ("ink", "pen")]
        assert "```" not in editor.ask("hover", "pen.dw", "var in").contents.value
        assert editor.registrations == []
    finally:
        editor.close()


@pytest.mark.parametrize(("ending", "status"), [(["shutdown", "exit"], 0), (["exit"], 1), ([], 1)])
def test_the_exit_status_is_the_one_that_the_protocol_asks_for(ending, status):
    messages = {
        "initialize": {"id": 1, "params": {"capabilities": {}}},
        "shutdown": {"id": 2},
        "exit": {},
    }
    bodies = [json.dumps({"jsonrpc": "2.0", "method": each, **messages[each]}) for each in ["initialize", *ending]]
    sent = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies).encode()
    done = subprocess.run([sys.executable, "-m", "dweomer", "lsp"], input=sent, capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (status, b"")


def test_in_a_large_ruleset_a_first_look_is_followed_by_the_whole_check(editor, write):
    assert editor.type("big.dw", "use nethack\n") == []
    (first,) = editor.type("big.dw", "use nethack\nconst a = typo\nconst b = roll(1d6)\n")
    assert first.code == "unknown-name"
    assert [each.code for each in editor.save("big.dw")] == ["unknown-name", "effect"]
    assert [each.code for each in editor.type("big.dw", "use nethack\nconst b = roll(1d6)\n")] == ["effect"]
