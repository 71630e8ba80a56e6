"""Two repairs to the search that Zensical builds."""

import json
import re
from collections.abc import Sequence
from html import escape
from pathlib import Path

from dweomer.site.sections import Section

SEARCH_FROM_FILES = Path("assets", "no-iframe-worker.js")
"""Unless some script has `iframe-worker` in its name, Zensical makes each page fetch that library from the network."""


def embed_worker(site: Path) -> None:
    """So that search works in a site that is opened as files."""
    (worker,) = site.glob("assets/javascripts/workers/search.*.js")
    script = site / SEARCH_FROM_FILES
    text = json.dumps(worker.read_text(encoding="utf-8"))
    script.write_text(f"const SEARCH_WORKER = {text};\n{script.read_text(encoding='utf-8')}", encoding="utf-8")


def rank_definitions_first(site: Path, sections: Sequence[Section]) -> None:
    """The search matches the starts of words, and among equal matches keeps the order of its index.

    So with short titles first, `heal` comes before `healing_per_turn`. Each hit also says which ruleset it is in.
    """
    index = json.loads((site / "search.json").read_text(encoding="utf-8"))
    titles = {f"reference/{section.folder}": section.title for section in sections}
    for item in index["items"]:
        if title := titles.get(item["location"].rpartition("/")[0]):
            item["path"] = [escape(title)]
    index["items"].sort(key=lambda item: len(re.sub("<[^>]*>", "", item["title"])))
    text = json.dumps(index, ensure_ascii=False, separators=(",", ":"))
    (site / "search.json").write_text(text, encoding="utf-8")
    (site / "search.js").write_text(f"var __index = {text};", encoding="utf-8")
