"""An author's own Markdown pages, with their listings linked and their scenarios worked out."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from dweomer.checker.check import examine_despite_errors
from dweomer.checker.disk import Disk
from dweomer.checker.loader import Loader, Package
from dweomer.site import markup
from dweomer.site.examples import Examples
from dweomer.site.links import Links
from dweomer.site.listings import Listings
from dweomer.site.names import Names
from dweomer.site.prose import Prose
from dweomer.site.scenarios import Scenarios
from dweomer.site.writer import Writer
from dweomer.support.bundled import is_shipped
from dweomer.syntax import ast
from dweomer.syntax.encoding import decode
from dweomer.syntax.source import Source, Span

_FENCE = re.compile(
    r"^(?:<!-- file: (?P<name>[^\n]+?) -->\n)?(?P<ticks>```+)(?P<language>[^\n`]*)\n(?P<code>.*?)\n?^(?P=ticks)$",
    re.MULTILINE | re.DOTALL,
)
_NAME_OR_LINK = re.compile(r"\[[^\]\n]*\]\(|^#.*|(?<!`)`([^`\n]+)`(?!`)", re.MULTILINE)
_HEADING = re.compile(r"^#+ (.+)", re.MULTILINE)


def own_pages(
    folder: Path, search_path: Sequence[Path], writers: Sequence[Writer], examples: Examples
) -> dict[str, str]:
    """By their paths in the folder, the front page first. Raises ScriptError."""
    names = [file.relative_to(folder).as_posix() for file in sorted(folder.rglob("*.md"))]
    names = [name for name in names if "/." not in f"/{name}"]
    front = decode("index.md", (folder / "index.md").read_bytes()).text if "index.md" in names else ""
    linked = re.findall(r"\]\(([^)#]+)", front)
    in_order = (name for name in dict.fromkeys(["index.md", *linked, *names]) if name in names)
    return {name: _Page(folder, name, search_path, writers, examples).markdown() for name in in_order}


def title_of_page(page: str) -> str:
    heading = re.search(r"^# (.+)", without_fences(page), re.MULTILINE)
    return heading[1] if heading else ""


def without_fences(page: str) -> str:
    return _FENCE.sub("", page)


class _Page:
    def __init__(
        self, folder: Path, name: str, search_path: Sequence[Path], writers: Sequence[Writer], examples: Examples
    ) -> None:
        file = folder / name
        self._source = decode(str(file), file.read_bytes())
        self._folder = file.resolve().parent
        self._search_path = search_path
        self._examples = examples
        self._links = Links([each.section for each in writers], "../" * name.count("/"))
        self._listings = Listings(self._links)
        self._subject = next((each for each in writers if each.section.name == file.stem), None)
        """The ruleset that the page is named after."""
        self._prose = self._subject and Prose(self._subject.section, self._links)
        self._saved: dict[str, str] = {}
        """The fences that a `file:` comment has named so far, which later ones can use."""

    def markdown(self) -> str:
        text = self._source.text
        parts = []
        end = 0
        for fence in _FENCE.finditer(text):
            parts += [self._with_linked_names(text[end : fence.start()]), "\n\n".join(filter(None, self._fence(fence)))]
            end = fence.end()
        page = "".join([*parts, self._with_linked_names(text[end:])])
        return re.sub(r"^# .+\n", lambda title: title[0] + self._catalogues(), page, count=1, flags=re.MULTILINE)

    def _catalogues(self) -> str:
        if not self._subject:
            return ""
        section = self._subject.section
        links = [self._links.to_page(group.title, section.address(group.page)) for group in self._subject.groups]
        overview = self._links.to_section(section)
        return f'\n<p class="catalogues">{" &middot; ".join([overview, *links])}</p>\n\n'

    def _with_linked_names(self, text: str) -> str:
        prose = self._prose
        if not prose:
            return text
        return _NAME_OR_LINK.sub(lambda found: (found[1] and prose.name(found[1])) or found[0], text)

    def _fence(self, fence: re.Match[str]) -> Iterator[str]:
        name, language, code = fence["name"], fence["language"].strip(), fence["code"]
        if name:
            self._saved[name] = code + "\n"
        if language not in ("dweomer", "dweomer odds"):
            yield fence[0]
            return
        loader = Loader(self._search_path, Disk({self._folder / each: text for each, text in self._saved.items()}))
        names: Names | None
        if language == "dweomer odds":
            done = Scenarios(loader).worked_out(code, Span(self._source, *fence.span()))
            names, span, chart = done.names, done.code, done.chart
        else:
            names, span = self._checked(loader, name, code)
            chart = ""
        yield "\n" + self._listings.block(names, [span], markup.text(name or ""))
        yield chart
        if names and _can_be_run(names.checked.package) and (files := self._files(names.checked.package, name, code)):
            headings = _HEADING.findall(without_fences(self._source.text[: fence.start()])) or ["Example"]
            yield self._examples.link(self._links.root, headings[0], headings[-1], files)
        yield "\n"

    def _checked(self, loader: Loader, name: str | None, code: str) -> tuple[Names | None, Span]:
        """A listing may be a fragment, or have a mistake on purpose. What can be resolved is still linked."""
        source = Source(str(self._folder / (name or "example.dw")), code)
        package = loader.load_text(source)
        if name and "/" in name and name.endswith(".dw"):  # one file of a ruleset sees the names of the others
            package = loader.containing(self._folder / name)
            sources = (file.parsed.module.span.source for file in package.files)
            source = next((each for each in sources if Path(each.path).resolve() == self._folder / name), source)
        checked, _ = examine_despite_errors(package, note_uses=True)
        return checked and Names(checked), Span(source, 0, len(source.text.rstrip()))

    def _files(self, package: Package, name: str | None, code: str) -> dict[str, str]:
        """The script, and the page's files that it needs. None of them if it needs a file from elsewhere."""
        files = {name or "scenario.dw": code + "\n"}
        documented = {each.name for section in self._links.sections for each in section.packages}
        for each in (package, *sorted(package.reach, key=lambda used: used.name)):
            for file in each.files:
                own = [] if each is package else [file.parsed.module.span.source]
                for source in (*own, *file.sheets.values()):
                    path = Path(source.path).resolve()
                    saved = next((name for name in self._saved if self._folder / name == path), None)
                    if saved:
                        files[saved] = self._saved[saved]
                    elif each.name not in documented and not is_shipped(path):
                        return {}
        return files


def _can_be_run(package: Package) -> bool:
    module = package.files[0].parsed.module
    has_tests = any(isinstance(each, ast.Test) for each in module.declarations)
    return len(package.files) == 1 and (bool(module.statements) or has_tests)
