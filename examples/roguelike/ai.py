"""Where each creature tries to go. Walking into a foe attacks it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dungeon import Square
    from entities import Entity


class AI:
    """The hero's, which leaves the choice to the player."""

    def next_square(self, me: Entity) -> Square:
        return me.position


class Hunter(AI):
    """Makes for the nearest foe in sight. With none, an ally follows the hero."""

    def next_square(self, me: Entity) -> Square:
        dungeon = me.dungeon
        goals = dungeon.foes_in_sight(me) or ([dungeon.hero] if me.is_friend else [])
        return dungeon.step_towards(me, goals[0]) if goals else me.position


@dataclass
class Confused(AI):
    usual: AI
    turns: int

    def next_square(self, me: Entity) -> Square:
        me.confusion -= 1
        if not me.confusion:
            me.dungeon.log.add(f"The {me.name} comes to its senses.")
        dx, dy = me.dungeon.random.choice([(0, 1), (0, -1), (1, 0), (-1, 0)])
        return me.x + dx, me.y + dy
