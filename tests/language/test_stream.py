"""The dice must give the same numbers in every version, or a saved game would play on differently."""

import hashlib
import random
from types import SimpleNamespace

import pytest

from dweomer.runtime.stream import Stream


def test_draws_are_the_words_of_shake_128_in_order_from_any_place():
    data = b"".join(hashlib.shake_128(b"seed/%d" % block).digest(256) for block in range(8))
    words = [int.from_bytes(data[start : start + 8], "little") for start in range(0, len(data), 8)]
    stream, moves = Stream("seed"), random.Random(1)
    for start in (0, 31, 32, 100, 5):
        stream.seek(start)
        for cursor in range(start, start + 100):
            bound = moves.choice([2, 6, 1000, 2**30 - 1, 2**30, 2**40])
            assert (stream.tell(), stream.below(bound)) == (cursor, words[cursor] % bound)


@pytest.mark.parametrize("bound", [6, 2**30 - 2**20])
def test_a_word_that_would_favour_low_numbers_is_passed_over(monkeypatch, bound):
    least_unfair = 2**64 - 2**64 % bound
    block = b"".join(word.to_bytes(8, "little") for word in [1, least_unfair, 2, least_unfair - 1, *[0] * 28])
    monkeypatch.setattr(hashlib, "shake_128", lambda _: SimpleNamespace(digest=lambda size: block))
    stream = Stream("seed")
    assert [stream.below(bound) for _ in range(3)] == [1, 2, bound - 1]
    assert stream.tell() == 4
