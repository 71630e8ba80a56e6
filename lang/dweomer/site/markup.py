"""Markdown and HTML in which a script's text is only ever text."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from html import escape

from dweomer.syntax.diagnostics import printable

_SPECIAL = re.compile(r"[&<>\\`*\[\]{}|#~^$!\"]|(?<![^\W_])_|_(?![^\W_])|^[-+=:?]|(?<=^\d)\.")
_READ_BY_MARKDOWN = str.maketrans({character: f"&#{ord(character)};" for character in "\n\t`|\\[]*{}"})


def text(words: str) -> str:
    """On one line. It is safe both in Markdown and in HTML."""
    return inner_text(words.strip())


def inner_text(words: str) -> str:
    """As `text`, but a space at either end is kept."""
    return _SPECIAL.sub(lambda found: f"&#{ord(found[0])};", re.sub(r"\s+", " ", printable(words)))


@lru_cache(maxsize=4096)
def verbatim(words: str) -> str:
    """For a listing or an attribute, where every space and line break counts."""
    return escape(printable(words)).translate(_READ_BY_MARKDOWN)


def code(words: str) -> str:
    return f"<code>{text(words)}</code>"


def link(label: str, address: str | None, tip: str = "") -> str:
    """Of a label that is already HTML. The tip shows when the pointer is over it."""
    attributes = (f' href="{verbatim(address)}"' if address else "") + (f' data-tip="{verbatim(tip)}"' if tip else "")
    return f"<a{attributes}>{label}</a>" if attributes else label


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], style: str) -> str:
    """Of cells that are already HTML. `style` is a class in `dweomer.css`."""
    head = "".join(f"<th>{each}</th>" for each in headings)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f'<div class="{style}"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'


def with_note(first: str, note: str) -> str:
    """For a cell. A note goes under what it is about, since a phone has no room for it alongside."""
    return f'{first}<div class="note">{note}</div>' if note else first


def folded(label: str, contents: str) -> str:
    return f'<details class="fold"><summary>{text(label)}</summary>{contents}</details>'


def page(title: str, trail: Sequence[str], blocks: Iterable[str], place: str = "") -> str:
    """`trail` has a link to each page above this one. `place` tells it from another page of the same title."""
    whole_title = json.dumps(text(f"{title} ({place})" if place else title), ensure_ascii=False)
    front = f"---\ntitle: {whole_title}\nhide: [path]\n---"
    steps = "".join(f'<li class="md-path__item">{each}</li>' for each in trail)
    crumbs = (
        f'<nav class="md-path" aria-label="Breadcrumb" data-search-exclude><ol class="md-path__list">{steps}</ol></nav>'
    )
    return "\n\n".join([front, crumbs, f"# {text(title)}", *filter(None, blocks)]) + "\n"
