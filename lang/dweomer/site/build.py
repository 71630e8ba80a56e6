"""From pages to a site, through Zensical."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from html import unescape
from pathlib import Path

from dweomer.checker.loader import Loader
from dweomer.site import markup
from dweomer.site.examples import PLAYGROUND, Examples
from dweomer.site.links import Links
from dweomer.site.manual import own_pages, title_of_page
from dweomer.site.navigation import Nav, markdown_name, own_nav, reference_nav
from dweomer.site.pages import pages_of
from dweomer.site.playground import build_playground, require_node
from dweomer.site.prose import Prose
from dweomer.site.scenarios import Scenarios
from dweomer.site.search import SEARCH_FROM_FILES, embed_worker, rank_definitions_first
from dweomer.site.sections import sections_of
from dweomer.site.writer import Writer

_ASSETS = Path(__file__).with_name("assets")
_MARKER = Path("assets", "dweomer.css")
_NOISE = re.compile(r"\x1b\[[\d;]*m|Traceback \(most recent call last\):\n(?: .*\n)*")
_PALETTES = [
    ("(prefers-color-scheme)", "default", "sun-moon", "Switch to light mode"),
    ("(prefers-color-scheme: light)", "default", "sun", "Switch to dark mode"),
    ("(prefers-color-scheme: dark)", "slate", "moon", "Follow the system"),
]


class SiteError(Exception):
    pass


def build_site(
    search_path: Sequence[Path], rulesets: Sequence[Path], out: Path, pages_folder: Path | None, *, playground: bool
) -> int:
    """Gives the number of pages. After a SiteError, PlaygroundError or ScriptError, an earlier site is still whole."""
    if out.exists() and not (out / _MARKER).is_file() and (out.is_file() or any(out.iterdir())):
        raise SiteError(f"{out} holds something other than a site built by Dweomer; choose a new or empty folder")
    if playground:
        require_node()
    loader = Loader(search_path)
    sections = sections_of(loader, rulesets)
    scenarios = Scenarios(loader)
    examples = Examples(has_playground=playground)
    writers = [Writer(section, sections, scenarios, examples) for section in sections]
    with_rulesets = [*search_path, *dict.fromkeys(each.parent for each in rulesets)]
    pages = own_pages(pages_folder, with_rulesets, writers, examples) if pages_folder else {}
    pages.setdefault("index.md", _home(writers))
    title = title_of_page(pages["index.md"]) or sections[0].title
    nav = own_nav(pages) + reference_nav(writers)
    if playground:
        nav.insert(1, {"Playground": PLAYGROUND})
    for writer in writers:
        pages |= {markdown_name(address): page for address, page in pages_of(writer).items()}
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch)
        if pages_folder:
            shutil.copytree(pages_folder, project / "docs", ignore=lambda folder, names: _unwanted(folder, names, out))
        shutil.copytree(_ASSETS, project / "docs" / "assets", dirs_exist_ok=True)
        for name, page in pages.items():
            (project / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
            (project / "docs" / name).write_text(page, encoding="utf-8")
        if playground:
            build_playground(project / "docs" / Path(PLAYGROUND).parent, unescape(title), sections, examples)
        _generate(project, _settings(title, nav))
        embed_worker(project / "site")
        rank_definitions_first(project / "site", sections)
        for stale in out.iterdir() if out.exists() else ():
            if not stale.name.startswith("."):
                shutil.rmtree(stale) if stale.is_dir() and not stale.is_symlink() else stale.unlink()
        shutil.copytree(project / "site", out, dirs_exist_ok=True)
    return len(pages)


def _unwanted(folder: str, names: list[str], out: Path) -> list[str]:
    return [name for name in names if name.startswith(".") or Path(folder, name).resolve() == out.resolve()]


def _home(writers: Sequence[Writer]) -> str:
    """For a site whose author has written no front page."""
    links = Links([each.section for each in writers], "")
    title = ", ".join(each.section.title for each in writers[:-1] or writers)
    blocks = [f"# {markup.text(title)}"]
    for writer in writers:
        section = writer.section
        groups = [links.to_page(group.title, section.address(group.page)) for group in writer.groups]
        summary = Prose(section, links).summary(section.introduction)
        blocks.append(f"<div><strong>{links.to_section(section)}</strong><p>{summary}</p></div>")
        blocks.append(f"<p>{', '.join(groups)}</p>" if groups and not section.is_standard else "")
    return "\n\n".join(blocks)


def _settings(title: str, nav: Nav) -> dict[str, object]:
    return {
        "site_name": title,
        "nav": nav,
        "theme": {
            "font": False,
            "features": [
                "content.code.copy",
                "search.highlight",
                "navigation.sections",
                "navigation.prune",
                "navigation.path",
            ],
            "palette": [
                {"media": media, "scheme": scheme, "toggle": {"icon": f"lucide/{icon}", "name": label}}
                for media, scheme, icon, label in _PALETTES
            ],
        },
        "plugins": ["search", "offline"],
        "extra": {"polyfills": [SEARCH_FROM_FILES.as_posix()], "generator": False},
        "extra_css": ["assets/odds.css", _MARKER.as_posix()],
        "extra_javascript": ["assets/tips.js", "assets/transcripts.js"],
        # Only these: some that are on by default read files, or load scripts from elsewhere.
        "markdown_extensions": [
            "admonition",
            "attr_list",
            "tables",
            "pymdownx.highlight",
            "pymdownx.superfences",
            {"toc": {}},
        ],
    }


def _generate(project: Path, settings: dict[str, object]) -> None:
    (project / "mkdocs.yml").write_text(json.dumps(settings, ensure_ascii=False), encoding="utf-8")
    command = [sys.executable, "-m", "zensical", "build", "--strict"]
    done = subprocess.run(command, cwd=project, capture_output=True, encoding="utf-8", errors="replace", check=False)
    if done.returncode:
        report = _NOISE.sub("", done.stdout + done.stderr)
        raise SiteError(f"the site could not be built:\n{report.strip()}")
