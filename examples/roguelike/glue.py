"""Every place where the game meets its scripts. With `items/host.dw`, this is all of the glue."""

from fractions import Fraction
from operator import attrgetter

from dungeon import Dungeon
from entities import Entity, Item

import dweomer


class Scripts:
    def __init__(self, dungeon: Dungeon, folder: str, seed: int | None) -> None:
        self.dungeon = dungeon
        bind = {
            "level": dweomer.Bind(Dungeon, holds="entities"),
            "Actor": dweomer.Bind(Entity, kind=attrgetter("script"), holds="inventory.items", make=self.summon),
            **{f"Actor.{field}": f"fighter.{field}" for field in ("hp", "max_hp", "power", "defence")},
            "HostItem": dweomer.Bind(Item, kind=attrgetter("script")),
            "HostItem.equipped": (dungeon.hero.equipment.is_worn, dungeon.hero.equipment.set_worn),
            "can_see": dungeon.can_see,
            "is_clear": dungeon.is_clear,
        }
        self.game = dweomer.load(folder).start(seed, bind=bind, on_event=self.hear)
        self.game.entity(dungeon)

    def summon(self, made: dweomer.Entity) -> Entity:
        return self.dungeon.new_ally(made.name)

    def hear(self, event: object) -> None:
        if isinstance(event, dweomer.Message):
            self.dungeon.log.add(event, event.tag)

    def use(self, item: Item | None, square: tuple[int, int] | None = None) -> bool:
        """With no item, answers the cursor. Gives whether it took a turn."""
        result = self.game.act("activate", item, self.dungeon.hero) if item else self.game.answer(square)
        if result.prompt:
            self.dungeon.start_aiming(result.prompt.question, **result.prompt.hints)
        if result.error:
            self.dungeon.log.add(f"{result.error.span}: {result.error.message}", "bad")
        return bool(result.value)

    def stat(self, entity: Entity, name: str) -> int:
        return int(self.game.entity(entity)[name])

    def odds(self, item: Item) -> tuple[str, dict[str, dict[object, Fraction]]]:
        try:
            odds = self.game.odds("try_out", item, self.dungeon.hero, self.dungeon.aim)
        except dweomer.ScriptError as error:
            return error.diagnostics[0].message, {}
        return self.game.rules.doc(item.script), {name: odds.chances(name) for name in odds.observations}
