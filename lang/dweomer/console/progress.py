"""A progress bar for odds that take long. It is shown only to a person at a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from dweomer.support.system import is_terminal

_TITLE = "Working out the odds"


class Listeners(NamedTuple):
    """For `on_progress` and `on_search` of a Method."""

    advance: Callable[[float], None]
    search: Callable[[float], None]


@contextmanager
def showing_progress(cases: int | None) -> Iterator[Listeners]:
    if not is_terminal(sys.stderr):
        yield Listeners(lambda _: None, lambda _: None)
        return
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        MofNCompleteColumn,
        Progress,
        SpinnerColumn,
        TaskProgressColumn,
        TimeElapsedColumn,
    )

    columns = (
        SpinnerColumn(),
        "{task.description}",
        BarColumn(),
        MofNCompleteColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(_TITLE, total=cases)

        def advance(share: float) -> None:
            progress.update(task, advance=share, description=_TITLE)

        def search(share: float) -> None:
            progress.update(task, description=f"Searching: {share:.0%} of the work allowed is spent")

        yield Listeners(advance, search)
