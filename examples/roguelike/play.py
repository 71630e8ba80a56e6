"""A small roguelike whose items are all scripts. This file is its screen and keys."""

import pickle
import sys
from pathlib import Path

import tcod
from dungeon import IS_OPEN, Cursor
from engine import Engine
from entities import Item
from platformdirs import user_data_path
from tcod.event import KeySym

Colour = tuple[int, int, int]

WIDTH = 80
HEIGHT = 31
PANEL_ROW = 13
TOOLTIP_COLUMN = 30
LOG_LINES = 6
WHITE = (235, 235, 235)
GREY = (150, 150, 150)
DARK = (60, 60, 70)
GOLD = (255, 210, 90)
RED = (255, 110, 100)
GREEN = (120, 230, 130)
VIOLET = (190, 150, 255)
BLAST = (90, 30, 20)
TONES = {"good": GREEN, "bad": RED, "magic": VIOLET, "death": GOLD}
STEPS = {KeySym.UP: (0, -1), KeySym.DOWN: (0, 1), KeySym.LEFT: (-1, 0), KeySym.RIGHT: (1, 0), KeySym.SPACE: (0, 0)}
FONT = Path(__file__).with_name("font.png")  # drawn from DejaVu Sans Mono
HELP = "arrows move  Tab picks an item  Enter uses  D drops  R reloads  Q saves, quits"


class Screen:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.console = tcod.console.Console(WIDTH, HEIGHT, order="F")

    @property
    def _chosen(self) -> Item | None:
        inventory = self.engine.hero.inventory
        return inventory.items[inventory.chosen % len(inventory.items)] if inventory.items else None

    def press(self, key: KeySym) -> None:
        engine = self.engine
        if key == KeySym.R:
            self._reload()
        elif engine.dungeon.cursor:
            self._aim(engine.dungeon.cursor, key)
        elif key == KeySym.TAB:
            engine.hero.inventory.chosen += 1
        elif engine.hero.dead:
            return
        elif key in STEPS:
            engine.walk(*STEPS[key])
        elif key == KeySym.RETURN and self._chosen:
            engine.use(self._chosen)
        elif key == KeySym.D and self._chosen:
            engine.drop(self._chosen)

    def _aim(self, cursor: Cursor, key: KeySym) -> None:
        if key in STEPS:
            x, y = cursor.square
            dx, dy = STEPS[key]
            width, height = IS_OPEN.shape
            cursor.square = min(max(x + dx, 0), width - 1), min(max(y + dy, 0), height - 1)
        elif key in (KeySym.RETURN, KeySym.ESCAPE):
            self.engine.stop_aiming(cursor.square if key == KeySym.RETURN else None)

    def _reload(self) -> None:
        if self.engine.dungeon.cursor:
            self.engine.stop_aiming(None)
        try:
            self.engine = Engine.from_bytes(pickle.dumps(self.engine))
        except Exception as error:
            for line in [*str(error).splitlines()[:2], "The old rules still stand."]:
                self.engine.log.add(line, "bad")
        else:
            self.engine.log.add("Scripts reloaded.")

    def draw(self) -> tcod.console.Console:
        self.console.clear()
        self._draw_map()
        self._draw_panel()
        for row, (text, tone) in enumerate(self.engine.log.lines[-LOG_LINES:], HEIGHT - LOG_LINES - 2):
            self._write(0, row, text, TONES.get(tone or "", WHITE))
        self._write(0, HEIGHT - 1, HELP, GREY)
        return self.console

    def _draw_map(self) -> None:
        dungeon = self.engine.dungeon
        view = dungeon.view_from(dungeon.hero)
        for x, column in enumerate(IS_OPEN):
            for y, is_open in enumerate(column):
                self._write(x, y, "." if is_open else "#", GREY if view[x, y] else DARK)
        for square, item in dungeon.loot:
            if view[square]:
                self._write(*square, item.glyph, GOLD)
        for entity in sorted(dungeon.entities, key=lambda entity: not entity.dead):
            if view[entity.position]:
                colour = VIOLET if entity.confusion else WHITE if entity.is_friend else RED
                self._write(entity.x, entity.y, "%" if entity.dead else entity.glyph, colour)
        if cursor := dungeon.cursor:
            x, y = cursor.square
            reach = cursor.radius
            self.console.bg[max(x - reach, 0) : x + reach + 1, max(y - reach, 0) : y + reach + 1] = BLAST
            self.console.bg[x, y] = GREY

    def _draw_panel(self) -> None:
        engine = self.engine
        hero = engine.hero
        stats = "  ".join(f"{name} {engine.scripts.stat(hero, name)}" for name in ("power", "defence"))
        self._write(0, PANEL_ROW, f"HP {hero.fighter.hp}/{hero.fighter.max_hp}  {stats}", RED)
        for row, item in enumerate(hero.inventory.items, PANEL_ROW + 1):
            label = f"{item.glyph} {item.name}{' (in use)' if hero.equipment.is_worn(item) else ''}"
            self._write(0, row, label, GOLD if item is self._chosen else GREY)
        if cursor := engine.dungeon.cursor:
            self._write(TOOLTIP_COLUMN, PANEL_ROW, f"{cursor.question} Arrows aim, Enter fires, Esc cancels", WHITE)
        if self._chosen:
            self._write(TOOLTIP_COLUMN, PANEL_ROW + 1, "\n".join(engine.tooltip(self._chosen)), GOLD)

    def _write(self, x: int, y: int, text: str, colour: Colour) -> None:
        self.console.print(x=x, y=y, text=text, fg=colour)


def main() -> None:
    save = user_data_path("dweomer-roguelike") / "game.pickle"
    try:
        screen = Screen(Engine.from_bytes(save.read_bytes()) if save.exists() else Engine())
        screen.draw()
    except Exception as error:  # a damaged pickle can raise anything
        sys.exit(f"{error}\nTo start a new game, remove {save}" if save.exists() else str(error))
    font = tcod.tileset.load_tilesheet(FONT, 32, 3, range(32, 127))
    with tcod.context.new(columns=WIDTH, rows=HEIGHT, tileset=font, title="Dweomer") as window:
        while True:
            window.present(screen.console, keep_aspect=True)
            for event in tcod.event.wait():
                if isinstance(event, tcod.event.Quit) or getattr(event, "sym", None) == KeySym.Q:
                    screen.engine.save(save)
                    return
                if isinstance(event, tcod.event.KeyDown):
                    screen.press(event.sym)
                    screen.draw()


if __name__ == "__main__":
    main()
