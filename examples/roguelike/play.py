"""A small roguelike whose items are all scripts. This file is its screen and keys."""

import sys
from pathlib import Path

import tcod
from dungeon import IS_OPEN
from engine import Engine
from platformdirs import user_data_path
from tcod.event import KeySym

import dweomer

WIDTH, HEIGHT, PANEL_ROW, LOG_LINES = 72, 31, 13, 6
WHITE, GREY, DARK, GOLD, RED = (235, 235, 235), (150, 150, 150), (60, 60, 70), (255, 210, 90), (255, 110, 100)
STEPS = {KeySym.UP: (0, -1), KeySym.DOWN: (0, 1), KeySym.LEFT: (-1, 0), KeySym.RIGHT: (1, 0), KeySym.SPACE: (0, 0)}
FONT = Path(__file__).with_name("font.png")  # drawn from DejaVu Sans Mono
HELP = "arrows move  Tab picks an item  Enter uses it  R reloads  Q saves, quits"


class Screen:
    def __init__(self, engine: Engine) -> None:
        self.engine, self.console, self._place = engine, tcod.console.Console(WIDTH, HEIGHT), 0

    @property
    def _chosen(self) -> dweomer.Entity | None:
        pack = self.engine.pack
        return pack[self._place % len(pack)] if pack else None

    def press(self, key: KeySym) -> None:
        engine, prompt = self.engine, self.engine.game.prompt
        engine.flashed.clear()
        if key == KeySym.R:
            engine.reload()
        elif prompt:
            engine.answer(dict(enumerate(prompt.options or (), KeySym.N1)).get(key))
        elif key == KeySym.TAB:
            self._place += 1
        elif engine.hero.hp > 0 and key in STEPS:
            engine.walk(*STEPS[key])
        elif engine.hero.hp > 0 and key == KeySym.RETURN and self._chosen:
            engine.use(self._chosen)

    def draw(self) -> tcod.console.Console:
        engine, hero = self.engine, self.engine.hero
        self.console.clear()
        self._draw_map()
        self._write(0, PANEL_ROW, [f"HP {hero.hp}/{engine.game.entity(hero).max_hp}"], RED)
        for row, item in enumerate(engine.pack, PANEL_ROW + 1):
            label = f"{item.glyph} {item.name}{' (in use)' if item.equipped else ''}"
            self._write(0, row, [label], GOLD if item == self._chosen else GREY)
        if prompt := engine.game.prompt:
            options = [f"{number} {label}" for number, label in enumerate(prompt.labels, 1)]
            self._write(30, PANEL_ROW + 1, [prompt.question, *options, "any other key cancels"], WHITE)
        elif self._chosen:
            self._write(30, PANEL_ROW + 1, engine.tooltip(self._chosen), GOLD)
        self._write(0, HEIGHT - LOG_LINES - 2, engine.log[-LOG_LINES:], WHITE)
        self._write(0, HEIGHT - 1, [HELP], GREY)
        return self.console

    def _draw_map(self) -> None:
        engine, view = self.engine, self.engine.dungeon.view_from(self.engine.hero)
        for x, column in enumerate(IS_OPEN):
            for y, is_open in enumerate(column):
                self._write(x, y, ["." if is_open else "#"], GREY if view[x, y] else DARK)
        for x, y, kind in engine.dungeon.loot:
            if view[x, y] and kind in engine.game.rules.kinds():
                self._write(x, y, [engine.game.rules.data(kind)["glyph"]], GOLD)
        for actor in sorted(engine.dungeon.actors, key=lambda actor: actor.hp > 0):
            if view[actor.x, actor.y]:
                colour = GOLD if actor in engine.flashed else WHITE if actor.is_you else RED
                self._write(actor.x, actor.y, [actor.glyph if actor.hp > 0 else "%"], colour)

    def _write(self, x: int, y: int, lines: list[str], colour: tuple[int, int, int]) -> None:
        self.console.print(x=x, y=y, text="\n".join(lines), fg=colour)


def main() -> None:
    saves = user_data_path("dweomer-roguelike")
    try:
        screen = Screen(Engine(saves))
    except dweomer.ScriptError as error:
        sys.exit(str(error))
    except (dweomer.SaveError, OSError, ValueError) as error:
        sys.exit(f"{error}\nTo start a new game, remove {saves}")
    font = tcod.tileset.load_tilesheet(FONT, 32, 3, range(32, 127))
    with tcod.context.new(columns=WIDTH, rows=HEIGHT, tileset=font, title="Dweomer") as window:
        window.present(screen.draw(), keep_aspect=True)
        while True:
            for event in tcod.event.wait():
                if isinstance(event, tcod.event.Quit) or getattr(event, "sym", None) == KeySym.Q:
                    screen.engine.save()
                    return
                if isinstance(event, tcod.event.KeyDown):
                    screen.press(event.sym)
                    screen.draw()
            window.present(screen.console, keep_aspect=True)


if __name__ == "__main__":
    main()
