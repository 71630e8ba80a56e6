"""The turn loop, melee, tooltips and saving."""

from __future__ import annotations

import os
import pickle
from pathlib import Path
from typing import cast

from dungeon import Dungeon, Square
from entities import Entity, Item
from glue import Scripts

SCRIPTS = Path(__file__).with_name("items")


class Engine:
    def __init__(self, scripts: Path = SCRIPTS, seed: int | None = None) -> None:
        self.dungeon = Dungeon(seed)
        self.hero = self.dungeon.hero
        self.log = self.dungeon.log
        self.scripts = Scripts(self.dungeon, str(scripts), seed)

    @staticmethod
    def from_bytes(saved: bytes) -> Engine:
        """The scripts are read afresh. Unpickling can run code, so give this only the player's own save."""
        return cast(Engine, pickle.loads(saved))

    def save(self, file: Path) -> None:
        """Either the old save or the new one is there, whatever goes wrong. A game that is over is forgotten."""
        if self.hero.dead or all(each.dead or each.is_friend for each in self.dungeon.entities):
            file.unlink(missing_ok=True)
            return
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_suffix(".tmp")
        with draft.open("wb") as stream:
            pickle.dump(self, stream)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)

    def tooltip(self, item: Item) -> list[str]:
        """What it would do now, worked out from its script."""
        description, outcomes = self.scripts.odds(item)
        lines = [description]
        for name, chances in outcomes.items():
            amounts = {value: chance for value, chance in chances.items() if isinstance(value, int)}
            if max(amounts) <= 0:
                continue
            if len(amounts) == 1:
                lines.append(f"{name}: {max(amounts)}")
            elif name == "kills":
                lines.append("kills: " + ", ".join(f"{n} ({float(amounts[n]):.0%})" for n in sorted(amounts) if n))
            else:
                mean = sum(value * chance for value, chance in amounts.items())
                lines.append(f"{name}: {min(amounts)} to {max(amounts)}, mean {float(mean):.1f}")
        return lines

    def walk(self, dx: int, dy: int) -> None:
        self._move(self.hero, (self.hero.x + dx, self.hero.y + dy))
        inventory = self.hero.inventory
        for square, item in list(self.dungeon.loot):
            if square == self.hero.position and len(inventory.items) < inventory.capacity:
                self.dungeon.loot.remove((square, item))
                inventory.items.append(item)
                self.log.add(f"You pick up the {item.name}.")
        self._end_turn()

    def drop(self, item: Item) -> None:
        self.hero.equipment.set_worn(item, False)
        self.hero.inventory.items.remove(item)
        self.dungeon.loot.append((self.hero.position, item))
        self.log.add(f"You drop the {item.name}.")
        self._end_turn()

    def use(self, item: Item) -> None:
        if self.scripts.use(item):
            self._end_turn()

    def stop_aiming(self, square: Square | None) -> None:
        self.dungeon.cursor = None
        if self.scripts.use(None, square):
            self._end_turn()

    def _move(self, mover: Entity, square: Square) -> None:
        other = self.dungeon.entity_at(square)
        if other and other is not mover and (other.is_friend != mover.is_friend or mover.confusion):
            self._attack(mover, other)
        elif other and mover.is_you:
            mover.position, other.position = other.position, mover.position
        elif self.dungeon.is_clear(square):
            mover.position = square

    def _attack(self, attacker: Entity, victim: Entity) -> None:
        damage = max(self.scripts.stat(attacker, "power") - self.scripts.stat(victim, "defence"), 0)
        who = "You hit" if attacker.is_you else f"The {attacker.name} hits"
        whom = "you" if victim.is_you else f"the {victim.name}"
        self.log.add(f"{who} {whom} for {damage}.", "bad" if victim.is_friend else None)
        victim.fighter.hp -= damage

    def _end_turn(self) -> None:
        for entity in self.dungeon.entities:
            if entity.ai and not entity.is_you:
                self._move(entity, entity.ai.next_square(entity))
