from textwrap import dedent

import pytest

import dweomer


@pytest.fixture(scope="session")
def nethack(own_cache):
    return dweomer.load("nethack")


@pytest.fixture
def load(write):
    """Rules from text. A second call stands for an edit of the same file."""
    return lambda text, *others: dweomer.load(write("rules.dw", dedent(text)), *others)
