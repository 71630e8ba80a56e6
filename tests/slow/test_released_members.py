"""A released type or enum gains no public member, since it could clash with a script's own or break its `match`."""

from pathlib import Path

import pytest

from dweomer.checker.check import examine
from dweomer.checker.symbols import EnumMemberSymbol
from language.harness import package_of

LINES = [
    line.replace(":", "").split()
    for line in Path(__file__).with_name("released_members.txt").read_text().splitlines()
    if not line.startswith("#")
]


@pytest.mark.parametrize("library", ["sandbox", "nethack", "nethack_errata", "nethack37", "slashem", "omega"])
def test_released_types_and_enums_have_the_members_that_they_had(library):
    checked = examine(package_of(f"use {library}\n"))
    symbols = checked.bodies.symbols
    used = {"sandbox", *(package.name for package in checked.package.reach)}
    released = {(owner, name) for source, owner, *names in LINES if source in used for name in names}
    present = {(member.family.name, member.name) for members in symbols.members.values() for member in members}
    present |= {(each.member.enum.name, each.name) for each in symbols.declared if isinstance(each, EnumMemberSymbol)}
    owners = {owner for owner, _ in released}
    assert {(owner, name) for owner, name in present if owner in owners and not name.startswith("_")} == released
