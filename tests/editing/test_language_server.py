"""The real server, over standard input and output."""

import asyncio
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
    def __init__(self):
        self._loop, self.problems, self._texts = asyncio.new_event_loop(), {}, {}
        self._run(self._start())

    def _run(self, work):
        return self._loop.run_until_complete(asyncio.wait_for(work, 60))

    async def _start(self):
        self.client = LanguageClient("test", "1")

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def note(params):
            self.problems[params.uri] = list(params.diagnostics)

        await self.client.start_io(sys.executable, "-m", "dweomer", "lsp")
        await self.client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
        self.client.initialized(types.InitializedParams())

    def close(self):
        async def stop():
            await self.client.shutdown_async(None)
            self.client.exit(None)
            await self.client.stop()

        self._run(stop())
        self._loop.close()

    def type(self, name, text, watch=None):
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
            while watched not in self.problems:
                await asyncio.sleep(0.01)
            return self.problems[watched]

        return self._run(edit())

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
    return Path(name).resolve().as_uri()


def end_of(text, piece):
    *earlier, line = text[: text.index(piece) + len(piece)].split("\n")
    return types.Position(len(earlier), len(line.encode("utf-16-le")) // 2)


@pytest.fixture(scope="module")
def editor():
    editor = Editor()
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
        ("    on ", {"equip", "unequip"}, {"strike", "spark"}),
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
