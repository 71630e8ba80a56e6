"""The source of chance: SHAKE-128 of the seed and a block number, read as 64-bit words.

Its whole state is a count of the words used, so it is cheap to save and to rewind, and it gives the same numbers on
every Python, which the `random` module does not promise.
"""

import hashlib
import os
import struct

_BLOCK = struct.Struct("<32Q")
WORDS = _BLOCK.size // 8


def new_seed() -> int:
    """Short enough to type again."""
    return int.from_bytes(os.urandom(8)) % 1_000_000


class Stream:
    def __init__(self, seed: str) -> None:
        self._seed = seed.encode(errors="surrogatepass")
        self.block_number = -1
        self.block: tuple[int, ...] = ()
        self.cursor = 0

    def below(self, bound: int) -> int:
        """A whole number from 0 to `bound - 1`, each exactly as likely."""
        words = (bound.bit_length() + 63) // 64
        span = 1 << (64 * words)
        while True:
            drawn = 0
            for _ in range(words):
                drawn = drawn << 64 | self._word()
            if drawn < span - span % bound:  # the remainder would favour low numbers
                return drawn % bound

    def turn_to(self, number: int) -> None:
        digest = hashlib.shake_128(b"%b/%d" % (self._seed, number)).digest(_BLOCK.size)
        self.block_number, self.block = number, _BLOCK.unpack(digest)

    def _word(self) -> int:
        number, offset = divmod(self.cursor, WORDS)
        if number != self.block_number:
            self.turn_to(number)
        self.cursor += 1
        return self.block[offset]
