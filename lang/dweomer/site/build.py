"""From pages to a site, through Zensical."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from dweomer.checker.loader import Loader
from dweomer.site import markup
from dweomer.site.pages import Pages
from dweomer.site.scenarios import FENCE, Scenarios
from dweomer.site.sections import Section, sections_of
from dweomer.syntax.encoding import decode
from dweomer.syntax.source import Span

_ASSETS = Path(__file__).with_name("assets")
_MARKER = Path("assets", "dweomer.css")
_SEARCH_FROM_FILES = Path("assets", "no-iframe-worker.js")
"""Unless some script has `iframe-worker` in its name, Zensical makes each page fetch that library from the network."""
_REFERENCE = "reference"
_FENCES = re.compile(rf"^````.*?^````$|{FENCE.pattern}", FENCE.flags)
_NOISE = re.compile(r"\x1b\[[\d;]*m|Traceback \(most recent call last\):\n(?: .*\n)*")
_PALETTES = [
    ("(prefers-color-scheme)", "default", "sun-moon", "Switch to light mode"),
    ("(prefers-color-scheme: light)", "default", "sun", "Switch to dark mode"),
    ("(prefers-color-scheme: dark)", "slate", "moon", "Follow the system"),
]

Nav = list[dict[str, object]]


class SiteError(Exception):
    pass


def build_site(loader: Loader, rulesets: Sequence[Path], out: Path, own_pages: Path | None) -> int:
    """Gives the number of pages. If it raises SiteError or ScriptError, an earlier site is still whole."""
    if out.exists() and not (out / _MARKER).is_file() and (out.is_file() or any(out.iterdir())):
        raise SiteError(f"{out} holds something other than a site built by Dweomer; choose a new or empty folder")
    sections = sections_of(loader, rulesets)
    scenarios = Scenarios(loader)
    pages = _own_pages(own_pages, scenarios) if own_pages else {}
    pages.setdefault("index.md", _home(sections))
    nav: Nav = [{_title_of(pages[name]) or name: name} for name in _in_reading_order(pages)]
    nav.append({"Reference": [{markup.text(each.name): f"{_REFERENCE}/{each.folder}/index.md"} for each in sections]})
    for section in sections:
        pages |= {f"{_REFERENCE}/{name}": page for name, page in Pages(section, scenarios).all().items()}
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch)
        if own_pages:
            shutil.copytree(own_pages, project / "docs", ignore=lambda folder, names: _unwanted(folder, names, out))
        shutil.copytree(_ASSETS, project / "docs" / "assets", dirs_exist_ok=True)
        for name, page in pages.items():
            (project / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
            (project / "docs" / name).write_text(page, encoding="utf-8")
        _generate(project, _settings(_title_of(pages["index.md"]) or sections[0].name, nav))
        _embed_search_worker(project / "site")
        for stale in out.iterdir() if out.exists() else ():
            if not stale.name.startswith("."):
                shutil.rmtree(stale) if stale.is_dir() and not stale.is_symlink() else stale.unlink()
        shutil.copytree(project / "site", out, dirs_exist_ok=True)
    return len(pages)


def _embed_search_worker(site: Path) -> None:
    """So that search works in a site that is opened as files."""
    (worker,) = site.glob("assets/javascripts/workers/search.*.js")
    script = site / _SEARCH_FROM_FILES
    text = json.dumps(worker.read_text(encoding="utf-8"))
    script.write_text(f"const SEARCH_WORKER = {text};\n{script.read_text(encoding='utf-8')}", encoding="utf-8")


def _unwanted(folder: str, names: list[str], out: Path) -> list[str]:
    return [name for name in names if name.startswith(".") or Path(folder, name).resolve() == out.resolve()]


def _own_pages(folder: Path, scenarios: Scenarios) -> dict[str, str]:
    def worked_out(file: Path) -> str:
        source = decode(str(file), file.read_bytes())

        def with_chart(fence: re.Match[str]) -> str:
            if fence[1] is None:  # it is only quoted
                return fence[0]
            return f"{markup.listing(fence[1])}\n\n{scenarios.chart(fence[1], Span(source, *fence.span()))}"

        return _FENCES.sub(with_chart, source.text)

    names = (file.relative_to(folder).as_posix() for file in sorted(folder.rglob("*.md")))
    return {name: worked_out(folder / name) for name in names if "/." not in f"/{name}"}


def _home(sections: Sequence[Section]) -> str:
    links = (f"- {markup.link(each.name, f'{_REFERENCE}/{each.folder}/index.md')}" for each in sections)
    return f"# {markup.text(', '.join(each.name for each in sections))}\n\n" + "\n".join(links)


def _title_of(page: str) -> str:
    heading = re.search(r"^# (.+)", page, re.MULTILINE)
    return heading[1] if heading else ""


def _in_reading_order(pages: dict[str, str]) -> list[str]:
    """As the first page links to them."""
    linked = re.findall(r"\]\(([^)#]+)", pages["index.md"])
    return [name for name in dict.fromkeys(["index.md", *linked, *pages]) if name in pages]


def _settings(title: str, nav: Nav) -> dict[str, object]:
    return {
        "site_name": title,
        "nav": nav,
        "theme": {
            "font": False,
            "features": ["content.code.copy", "search.highlight"],
            "palette": [
                {"media": media, "scheme": scheme, "toggle": {"icon": f"lucide/{icon}", "name": label}}
                for media, scheme, icon, label in _PALETTES
            ],
        },
        "plugins": ["search", "offline"],
        "extra": {"polyfills": [_SEARCH_FROM_FILES.as_posix()], "generator": False},
        "extra_css": [_MARKER.as_posix()],
        # Only these: some that are on by default read files, or load scripts from elsewhere.
        "markdown_extensions": ["admonition", "tables", "pymdownx.highlight", "pymdownx.superfences", {"toc": {}}],
    }


def _generate(project: Path, settings: dict[str, object]) -> None:
    (project / "mkdocs.yml").write_text(json.dumps(settings, ensure_ascii=False), encoding="utf-8")
    command = [sys.executable, "-m", "zensical", "build", "--strict"]
    done = subprocess.run(command, cwd=project, capture_output=True, encoding="utf-8", errors="replace", check=False)
    if done.returncode:
        report = _NOISE.sub("", done.stdout + done.stderr)
        raise SiteError(f"the site could not be built:\n{report.strip()}")
