"""Makes the README's picture: `python .ci/picture.py`."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from dweomer.cli import main

with tempfile.TemporaryDirectory() as site, sync_playwright() as playwright:
    if status := main(["docs", "nethack", "--out", site]):
        raise SystemExit(status)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 820, "height": 700})
    page.goto(Path(site, "reference", "nethack", "unicorn_horn.html").as_uri())
    page.screenshot(path=Path(__file__).parents[1] / "docs" / "site.png")
