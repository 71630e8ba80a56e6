import pytest

import dweomer


@pytest.fixture(scope="session")
def nethack(own_cache):
    return dweomer.load("nethack")
