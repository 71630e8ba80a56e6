"""The extension, built by npm, and its grammar under VS Code's own tokenizer."""

import json
import subprocess
import zipfile

import pytest
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Number

from editing.shipped import AWKWARD_NAMES, ROOT, SCRIPTS

EXTENSION = ROOT / "editors" / "vscode"
SORTS = {
    Keyword: ("keyword.control", "storage", "constant.language"),
    Number: ("constant.numeric",),
    Comment: ("comment",),
}


def run(*command, given=None):
    return subprocess.check_output(command, cwd=EXTENSION, input=given, encoding="utf-8")


@pytest.fixture(scope="module", autouse=True)
def installed():
    run("npm", "ci", "--no-audit", "--no-fund")


def tokenized(scripts):
    return json.loads(run("node", "tokenize.js", given=json.dumps(scripts)))


def test_it_finds_the_keywords_numbers_and_comments_that_pygments_does():
    scripts, lexer = [script.read_text("utf-8") for script in SCRIPTS], get_lexer_by_name("dweomer")
    for name, script, tokens in zip(SCRIPTS, scripts, tokenized(scripts), strict=True):
        theirs = list(lexer.get_tokens(script))
        for sort, scopes in SORTS.items():
            ours = " ".join(text for scope, text in tokens if scope.startswith(scopes))
            assert ours.split() == " ".join(text for each, text in theirs if each in sort).split(), name


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('renamed "old.dw" -> "new.dw"', ["renamed"]),
        ('renamed = "old.dw"', []),
        ('kinds Tool from "tools.csv"', ["kinds", "from"]),
        ('patch kinds from "tools.csv"', ["patch", "kinds", "from"]),
        ("move(from, to)", []),
    ],
)
def test_a_soft_keyword_is_coloured_only_where_it_is_one(line, words):
    (tokens,) = tokenized([line])
    assert [text.strip() for scope, text in tokens if scope.startswith(SORTS[Keyword])] == words


def test_an_awkward_name_is_one_name():
    for name, tokens in zip(AWKWARD_NAMES, tokenized([f"{name} = {name} + 1" for name in AWKWARD_NAMES]), strict=True):
        assert [text for scope, text in tokens if scope.startswith("variable")] == [name, name]


def test_the_package_holds_all_that_its_manifest_names():
    run("npm", "run", "package")
    with zipfile.ZipFile(EXTENSION / "dweomer.vsix") as package:
        manifest = json.loads(package.read("extension/package.json"))
        given = manifest["contributes"]
        for path in (manifest["main"], given["grammars"][0]["path"], given["languages"][0]["configuration"]):
            assert package.read(f"extension/{path.removeprefix('./')}")


ACTIVATE = """
const Module = require("node:module");
const started = [];
let grantTrust;
const stand_ins = {
  vscode: {
    workspace: {
      isTrusted: false,
      onDidGrantWorkspaceTrust: (listener) => (grantTrust = listener),
      getConfiguration: () => ({ get: (key) => ({ path: [], command: "dweomer" })[key] }),
    },
  },
  "vscode-languageclient/node": {
    LanguageClient: class {
      constructor(id, name, server, options) { this.options = options; }
      start() { started.push(this.options.documentSelector.map((each) => each.scheme)); }
    },
  },
};
const load = Module._load;
Module._load = (name, ...rest) => stand_ins[name] ?? load(name, ...rest);
require("./extension.js").activate({ subscriptions: [] });
const before = [...started];
grantTrust();
console.log(JSON.stringify([before, started]));
"""


def test_restricted_mode_keeps_the_colours_and_the_server_waits_for_trust():
    manifest = json.loads((EXTENSION / "package.json").read_text("utf-8"))
    assert manifest["capabilities"]["untrustedWorkspaces"]["supported"] == "limited"
    assert json.loads(run("node", "-e", ACTIVATE)) == [[], [["file", "untitled"]]]
