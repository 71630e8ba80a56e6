"""The turn loop, and every place where the game meets its scripts."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from dungeon import IS_OPEN, Actor, Dungeon

import dweomer

SCRIPTS = Path(__file__).with_name("items")


class Engine:
    def __init__(self, saves: Path, scripts: Path = SCRIPTS, seed: int | None = None) -> None:
        self.dungeon, self.log, self.flashed = Dungeon(), list[str](), list[Actor]()
        self._game_file, self._dungeon_file = saves / "scripts.json", saves / "dungeon.json"
        rules, bind = dweomer.load(scripts), {"actor": Actor, "foes_in_sight": self.dungeon.foes_in_sight}
        if self._dungeon_file.exists():
            saved = json.loads(self._dungeon_file.read_text())
            self.dungeon.actors = [Actor(**actor) for actor in saved["actors"]]
            self.dungeon.loot = [(x, y, kind) for x, y, kind in saved["loot"]]
            self.game = rules.restore(self._game_file, bind=bind, objects=self.dungeon.actors)
            self.log += ["Welcome back.", *self.game.warnings]
        else:
            self.dungeon.populate()
            self.game = rules.start(seed, bind=bind)
        self.hero = self.dungeon.hero

    def save(self) -> None:
        """A game that is over is forgotten."""
        if self.hero.hp <= 0 or all(actor.hp <= 0 for actor in self.dungeon.actors if not actor.is_you):
            self._dungeon_file.unlink(missing_ok=True)
            return
        self._game_file.parent.mkdir(parents=True, exist_ok=True)
        self.game.save(self._game_file, objects=self.dungeon.actors)
        self._dungeon_file.write_text(json.dumps(asdict(self.dungeon)))

    def reload(self) -> None:
        try:
            self.game.reload()
        except dweomer.ScriptError as error:
            self.log += [*(f"{each.span}: {each.message}" for each in error.diagnostics), "The old rules still stand."]
        else:
            self.log += [*self.game.warnings, "Scripts reloaded."]

    @property
    def pack(self) -> list[dweomer.Entity]:
        items: list[dweomer.Entity] = self.game.entity(self.hero).inventory
        return items

    def tooltip(self, item: dweomer.Entity) -> list[str]:
        """What it would do now, against the nearest foe, worked out from its script."""
        foe = next(iter(self.dungeon.foes_in_sight(self.hero)), None)
        lines = [self.game.rules.doc(item.kind)]
        try:
            odds = self.game.odds("try_out", item, self.hero, foe)
        except dweomer.ScriptError as error:
            return [*lines, error.diagnostics[0].message]
        for name in odds.observations:
            if (spread := odds.summary(name)) and spread.high:
                lines.append(f"{name}: {spread.low} to {spread.high}, mean {float(spread.mean):.1f}")
        if foe and (kills := sum(each.p for each in odds.observations["damage"] if each.value >= foe.hp)):
            lines.append(f"kills the {foe.name}: {float(kills):.0%}")
        return lines

    def walk(self, dx: int, dy: int) -> None:
        self._move(self.hero, self.hero.x + dx, self.hero.y + dy)
        for found in [each for each in self.dungeon.loot if each[:2] == (self.hero.x, self.hero.y)]:
            if self._tell(self.game.act("pick_up", self.hero, found[2])).done:
                self.dungeon.loot.remove(found)
        self._end_turn()

    def use(self, item: dweomer.Entity) -> None:
        if self._tell(self.game.act("activate", item, self.hero)).value:
            self._end_turn()

    def answer(self, choice: Any) -> None:
        if self._tell(self.game.answer(choice)).value:
            self._end_turn()

    def _move(self, mover: Actor, x: int, y: int) -> None:
        other = self.dungeon.actor_at(x, y)
        if other and other.is_you != mover.is_you:
            self._tell(self.game.act("attack", mover, other))
        elif IS_OPEN[x, y] and not other:
            mover.x, mover.y = x, y

    def _end_turn(self) -> None:
        for monster in self.dungeon.foes_in_sight(self.hero):
            self._move(monster, *self.dungeon.step_towards(monster, self.hero))
        self._tell(self.game.act("wait", 1))

    def _tell(self, result: dweomer.Result) -> dweomer.Result:
        self.log += [*result.messages, *([f"{result.error.span}: {result.error.message}"] if result.error else [])]
        self.flashed += [effect.arguments[0] for effect in result.effects if effect.name == "flash"]
        return result
