"""Room on Python's stack for deep scripts, borrowed only while one needs it.

The recursion limit belongs to the host, and all its threads share it. On Python 3.11 it is also the only guard on the C
stack, so a high limit turns a host's recursion bug into a crash. Ordinary scripts therefore never change it. A deep one
raises it to a little above the depth that it has reached, and it goes back when the last deep script has returned.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import wraps
from typing import ParamSpec, TypeVar

MOST_FRAMES = 4_000 if sys.platform == "emscripten" else 50_000
"""The highest that Dweomer raises the limit. Under Pyodide, freeing a longer traceback overflows JavaScript's stack."""
_LOW = 750
"""Enough frames for one call of a function whose blocks and expressions nest as deep as the parser allows."""
_STEP = 2_000
"""The frames that are borrowed at a time."""
_NOT_NEEDED = nullcontext()

_P = ParamSpec("_P")
_T = TypeVar("_T")


class _Limit:
    """The recursion limit, as the greatest of the host's own and of what each thread has claimed."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._claims: dict[int, int] = {}
        self._hosts = 0
        self._raised_to = 0

    def guaranteed(self) -> int:
        """The limit that this thread can count on, whatever the others give back."""
        # The interpreter asks at every call, so this takes no lock.
        current = sys.getrecursionlimit()
        if current != self._raised_to:
            return current
        return self._claims.get(threading.get_ident()) or self._hosts

    def claim(self, limit: int) -> int:
        """Replace this thread's claim, and give the one that it had. 0 is no claim."""
        with self._lock:
            earlier = self._claims.pop(threading.get_ident(), 0)
            if limit:
                self._claims[threading.get_ident()] = limit
            if sys.getrecursionlimit() != self._raised_to:  # the host has set it since
                self._hosts = sys.getrecursionlimit()
            wanted = max([self._hosts, *self._claims.values()])
            with suppress(RecursionError):  # this thread is deeper than that, so the next change will lower it
                sys.setrecursionlimit(wanted)
                self._raised_to = wanted
            return earlier


_limit = _Limit()


@contextmanager
def borrowed_stack(frames: int = _STEP) -> Iterator[None]:
    """Let this thread go that many frames deeper, up to MOST_FRAMES. Raises RecursionError if it is there already."""
    depth = _depth()
    if depth + _LOW + 10 > MOST_FRAMES:  # with a few for the caller, which must not find the stack low again
        raise RecursionError("this is nested too deep")
    earlier = _limit.claim(max(min(depth + frames, MOST_FRAMES), _limit.guaranteed()))
    try:
        yield
    finally:
        _limit.claim(earlier)


def _depth() -> int:
    depth = 0
    frame = sys._getframe()
    while frame.f_back:
        frame = frame.f_back
        depth += 1
    return depth


def is_stack_low() -> bool:
    try:
        sys._getframe(_limit.guaranteed() - _LOW)
    except ValueError:  # the stack is not that deep
        return False
    return True


def stack_for_a_call() -> AbstractContextManager[None]:
    """Borrow only if one more call of a script's function might not fit."""
    return borrowed_stack() if is_stack_low() else _NOT_NEEDED


def retried_with_more_stack(work: Callable[_P, _T]) -> Callable[_P, _T]:
    """For recursive work that is safe to start again, and that calls none of the host's code."""

    @wraps(work)
    def retrying(*arguments: _P.args, **named: _P.kwargs) -> _T:
        with suppress(RecursionError):
            return work(*arguments, **named)
        for frames in (_STEP, 5 * _STEP):
            with suppress(RecursionError), borrowed_stack(frames):
                return work(*arguments, **named)
        with borrowed_stack(MOST_FRAMES):
            return work(*arguments, **named)

    return retrying


def came_from_host(error: RecursionError) -> bool:
    """Whether it has passed through code that is neither Dweomer's nor Python's, such as a host's callback."""
    from traceback import walk_tb

    packages = (frame.f_globals.get("__name__", "").partition(".")[0] for frame, _ in walk_tb(error.__traceback__))
    return any(package != "dweomer" and package not in sys.stdlib_module_names for package in packages)
