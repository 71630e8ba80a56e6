"""The site's scenarios, as links that open them in the playground and as the playground's menu."""

import base64
import json
import re
import zlib
from collections.abc import Mapping

from dweomer.site import markup

PLAYGROUND = "play/index.html"

Menu = dict[str, dict[str, Mapping[str, str]]]
"""The files of each example, by its group and its title."""


class Examples:
    def __init__(self, *, has_playground: bool) -> None:
        self._has_playground = has_playground
        self.menu: Menu = {}

    def link(self, root: str, group: str, title: str, files: Mapping[str, str]) -> str:
        """The first of the files is the one to run. A site with no playground gets no link."""
        if not self._has_playground:
            return ""
        examples = self.menu.setdefault(group, {})
        if not any(files == each for known in self.menu.values() for each in known.values()):
            titles = (title, *(f"{title} ({number})" for number in range(2, len(examples) + 2)))
            examples[next(each for each in titles if each not in examples)] = files
        address = f"{root}{PLAYGROUND}#script={_packed(files)}"
        return f'<p class="try" data-search-exclude>{markup.link("Open in the playground", address)}</p>'


def usable_name(ruleset: str) -> str:
    """What `use` calls it in the playground. A file such as `my-rules.dw` can otherwise only be given by its path."""
    return re.sub(r"\W|^(?=\d)", "_", ruleset)


def _packed(files: Mapping[str, str]) -> str:
    """As `sharing.js` reads it."""
    data = zlib.compress(json.dumps([*files.items()], ensure_ascii=False).encode(), wbits=-zlib.MAX_WBITS)
    return base64.urlsafe_b64encode(data).decode().rstrip("=")
