"""Makes the picture for the README and the front page: `python .ci/picture.py`. It needs Node.js and Chromium."""

import shutil
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import sync_playwright

from dweomer.cli import main

SCRIPT = """\
use sandbox

kind axe is Weapon:
    damage: 1d4
    const encore = 50%

    after holder.strike(victim):
        if chance(self.encore):
            hurt(victim, roll(self.damage))

equip(give(axe()))
let foe = training_dummy()
attack(hero, foe)
observe dealt = foe.max_hp - foe.hp"""

with tempfile.TemporaryDirectory() as site, sync_playwright() as playwright:
    if status := main(["docs", "sandbox", "--out", site, "--playground"]):
        raise SystemExit(status)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 900, "height": 460}, device_scale_factor=1.5)
    page.set_default_timeout(300_000)
    page.goto(f"http://127.0.0.1:{server.server_port}/play/")
    page.locator(".cm-content").focus()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(SCRIPT)
    page.get_by_text("No mistakes found").wait_for()
    page.click("#odds")
    page.locator(".odds").wait_for()
    script_and_chart = {"x": 0, "y": 99, "width": 900, "height": 317}
    page.screenshot(path=Path(__file__).parents[1] / "docs" / "playground.png", clip=script_and_chart)
