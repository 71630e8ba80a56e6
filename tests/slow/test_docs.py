"""Every example in the manual runs.

A `dweomer` fence is a whole file: it must pass the checker, its tests must pass, and its scenario must play. With
`<!-- file: name.dw -->` above it, it is saved for the later fences of its page, and only those judge it. So is a `csv`
fence. In a `console` fence each `$ dweomer ...` line is run, and must print what follows it, where a line `...`
stands for any lines. A `python` fence is a whole program, which must type-check and not fail. A `dweomer-repl`
fence is typed into the REPL that the last `<!-- repl: RULESET... -->` started, with seed 1. A `dweomer odds` fence is
worked out when the site is built.
"""

import io
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from dweomer.cli import main
from dweomer.repl.shell import Shell

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(
    r"^(?:<!-- (?:file|repl): ([^\n]+) -->\n)?```(dweomer(?:-repl)?|console|python|csv|text)\n((?s:.*?))^```$", re.M
)
INPUT = re.compile(r"^>>> (.*\n(?:\.\.\. .*\n)*)((?:(?!>>> ).*\n)*)", re.MULTILINE)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
LINK = re.compile(r"\]\((?!\w+://)([^)#]*)(?:#([^)]*))?\)")


def page_id(page):
    return page.name


def matches(expected, printed):
    lines = (r"(?:.*\n)*?" if line == "..." else re.escape(line) + r"\n" for line in expected.strip().splitlines())
    return re.fullmatch("".join(lines), printed.strip() + "\n") is not None


def run_script(code):
    Path("example.dw").write_text(code, encoding="utf-8")
    assert main(["run", "example.dw", "--seed", "1"]) == 0, code
    if re.search(r'^test "', code, re.MULTILINE):
        assert main(["test", "example.dw"]) == 0, code


def run_transcript(transcript):
    for command, expected in COMMAND.findall(transcript):
        program, *arguments = shlex.split(command)
        assert program == "dweomer"
        printed = subprocess.run(
            [sys.executable, "-m", "dweomer", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ).stdout
        assert matches(expected, printed), f"$ {command}\n{printed}"


class Repl:
    def __init__(self, rulesets):
        self._shell, self._answers = Shell(rulesets, [], 1, self._answer), []

    def _answer(self, cue):
        print(cue + self._answers[0])
        return self._answers.pop(0)

    def follow(self, transcript):
        for typed, expected in INPUT.findall(transcript):
            self._answers = re.findall(r"^\(.*\) \? (.*)", expected, re.MULTILINE)
            with redirect_stdout(io.StringIO()) as printed, redirect_stderr(printed):
                self._shell.handle(typed.replace("\n... ", "\n").rstrip())
            text = printed.getvalue()
            assert matches(expected, text) if expected.strip() else not text, f">>> {typed}{text}"


@pytest.mark.parametrize("page", [page for page in PAGES if FENCE.search(page.read_text("utf-8"))], ids=page_id)
def test_examples_run(page, tmp_path, monkeypatch):
    if "examples/" in page.read_text("utf-8"):
        shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    repl = None
    for name, language, text in FENCE.findall(page.read_text("utf-8")):
        if language == "dweomer-repl":
            repl = Repl(name.split()) if name else repl
            repl.follow(text)
        elif name:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, encoding="utf-8")
        elif language == "dweomer":
            run_script(text)
        elif language == "python":
            subprocess.run([sys.executable, "-c", text], check=True, stdin=subprocess.DEVNULL)
        elif language != "text":
            run_transcript(text)


def test_python_programs_type_check(tmp_path):
    for page in PAGES:
        programs = [text for _, language, text in FENCE.findall(page.read_text("utf-8")) if language == "python"]
        for number, text in enumerate(programs, 1):
            (tmp_path / f"{page.stem.replace('-', '_')}_{number}.py").write_text(text, encoding="utf-8")
    command = [sys.executable, "-m", "mypy", "--strict", tmp_path]
    checked = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    assert checked.returncode == 0, checked.stdout


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in LINK.findall(prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_a_transcript_must_match_whole_lines():
    assert matches("a\n...\nd\n", "a\nb\nc\nd\n")
    assert not matches("a\nd\n", "a\nb\nd\n")
    assert not matches("a\n", "ab\n")


def test_the_tutorial_shows_the_starter_as_it_is():
    assert (ROOT / "starter/rules/weapons.dw").read_text("utf-8") in (ROOT / "docs/tutorial.md").read_text("utf-8")
