"""The source of chance: SHAKE-128 of the seed and a block number, read as 64-bit words.

Its whole state is a count of the words used, so it is cheap to save and to rewind, and it gives the same numbers on
every Python, which the `random` module does not promise.
"""

import hashlib
import os
import struct

_BLOCK = struct.Struct("<32Q")
_BLOCK_BACKWARDS = struct.Struct(">32Q")
_WORDS = _BLOCK.size // 8
SMALL_BOUND = 2**30
_MAY_BE_UNFAIR = b"\xff" * 4
"""A word that a small bound rejects has these as its highest bytes."""


def new_seed() -> int:
    """Short enough to type again."""
    return int.from_bytes(os.urandom(8)) % 1_000_000


class Stream:
    """Ctrl-C may stop a method between any two lines, so each line leaves a state that `seek` can rewind."""

    def __init__(self, seed: str, cursor: int = 0) -> None:
        self._seed = seed.encode(errors="surrogatepass")
        self._last_block = (-1, b"")
        """Its number and its bytes."""
        self.ready: list[int] = []
        """The coming words, last first, if all are surely fair. Popping one and taking the remainder is a draw."""
        self._after_ready = cursor

    def tell(self) -> int:
        return self._after_ready - len(self.ready)

    def seek(self, cursor: int) -> None:
        if cursor != self.tell():
            self.ready.clear()
            self._after_ready = cursor

    def below(self, bound: int) -> int:
        """A whole number from 0 to `bound - 1`, each exactly as likely."""
        if bound < SMALL_BOUND and (self.ready or self._refill()):
            return self.ready.pop() % bound
        cursor = self.tell()
        words = (bound.bit_length() + 63) // 64
        span = drawn = 1 << (64 * words)
        while drawn >= span - span % bound:  # the remainder would favour low numbers
            drawn = 0
            for _ in range(words):
                drawn = drawn << 64 | _BLOCK.unpack(self._block_at(cursor))[cursor % _WORDS]
                cursor += 1
        self.seek(cursor)
        return drawn % bound

    def _refill(self) -> bool:
        block = self._block_at(self._after_ready)
        unused = _WORDS - self._after_ready % _WORDS
        if _MAY_BE_UNFAIR in block:
            return False
        self._after_ready += unused
        self.ready += _BLOCK_BACKWARDS.unpack(block[::-1])[:unused]
        return True

    def _block_at(self, cursor: int) -> bytes:
        number = cursor // _WORDS
        if number != self._last_block[0]:
            self._last_block = (number, hashlib.shake_128(b"%b/%d" % (self._seed, number)).digest(_BLOCK.size))
        return self._last_block[1]
