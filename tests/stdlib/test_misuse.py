"""Calls that are mistakes, and would otherwise make items or charges from nothing."""

import pytest

import dweomer


@pytest.fixture(scope="module")
def rules():
    game = dweomer.load("sandbox").start()
    game.run("kind arrow is Item:\n    stackable: true\nkind dizzy is Condition")
    return game.rules


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("consume(stack, -3)", "negative"),
        ("spend_charge(stack, -3)", "negative"),
        ("shorten(hero, dizzy, -3)", "negative"),
        ("destroy(stack)\nsplit(stack)", "destroyed"),
        ("let gone = arrow()\ndestroy(gone)\ngive(gone)", "destroyed"),
    ],
)
def test_it_is_an_error(rules, code, words):
    assert words in rules.start().run(f"let stack = give(arrow(quantity=5))\n{code}").error.message
