"""The menu down the side of each page."""

import re
from collections.abc import Sequence

from dweomer.site import markup
from dweomer.site.manual import title_of_page, without_fences
from dweomer.site.writer import Writer

Nav = list[dict[str, object]]

_HEADING_OR_ENTRY = re.compile(r"^## (.+)|^(?:[-*|]|\d+\.) +\[[^\]]*\]\(([^)#]+)", re.MULTILINE)


def own_nav(pages: dict[str, str]) -> Nav:
    """A `##` heading of the front page groups the pages whose links open the list items or table rows under it."""
    heading = ""
    groups: dict[str, list[str]] = {"": []}
    waiting = [name for name in pages if name != "index.md"]
    for title, name in _HEADING_OR_ENTRY.findall(without_fences(pages["index.md"])):
        heading = title or heading
        if name in waiting:
            waiting.remove(name)
            groups.setdefault(heading, []).append(name)

    def entries(names: list[str]) -> Nav:
        return [{title_of_page(pages[name]) or name: name} for name in names]

    nav: Nav = [{"Home": "index.md"}, *entries([*groups.pop(""), *waiting])]
    nav += ({title: entries(names)} for title, names in groups.items())
    return nav


def reference_nav(writers: Sequence[Writer]) -> Nav:
    return [{"Catalogues": [{markup.text(each.section.title): _entries(each)} for each in writers]}]


def _entries(writer: Writer) -> Nav:
    section = writer.section
    pages = {"index": "Overview"}
    if section.is_standard:
        pages |= {"builtins": "Builtins"} | {section.page_name(file): file.package.name for file in section.files}
    else:
        pages |= {group.page: group.title for group in writer.groups}
    return [{markup.text(title): markdown_name(section.address(page))} for page, title in pages.items()]


def markdown_name(address: str) -> str:
    return address.removesuffix(".html") + ".md"
