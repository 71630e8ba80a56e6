"""The two settings of the Python process that Dweomer touches."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_STACK = 50_000


def make_room_on_the_stack() -> None:
    """For the deepest script that the limits allow. Python-to-Python calls do not use the C stack."""
    if sys.getrecursionlimit() < _STACK:
        sys.setrecursionlimit(_STACK)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Loading makes many objects and frees few, so searching them for garbage would take a third of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
