"""`dweomer docs`, and what it builds as Chromium shows it."""

import re
import shutil
from pathlib import Path
from urllib.parse import unquote, urldefrag

import pytest
from playwright.sync_api import expect, sync_playwright

from dweomer.cli import main

ROOT = Path(__file__).parents[2]
RULESETS = ["nethack", "nethack_errata", "nethack37", "slashem", "omega", "sandbox"]
DIE = '''\
kind die:
    """Rolls.

    ```dweomer odds
    observe face = roll(die.faces)
    ```
    """
    const faces = 1d2
'''


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    site = tmp_path_factory.mktemp("manual") / "site"
    assert main(["docs", *RULESETS, "--pages", str(ROOT / "docs"), "--out", str(site)]) == 0
    return site


@pytest.fixture
def page():
    """Fails the test on any request that leaves the disk, and on any error in a page's scripts."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, faults = browser.new_page(), []
        page.route(re.compile("^https?:"), lambda route: (faults.append(route.request.url), route.abort()))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        yield page
        browser.close()
    assert faults == []


def show(page, file):
    page.goto(Path(file).resolve().as_uri())


def rows(table):
    return [row.split() for row in table.locator("tbody tr").all_inner_texts()]


def test_search_leads_to_the_lamp_with_its_odds_and_highlighted_source(manual, page):
    show(page, manual / "index.html")
    page.click(".md-search__button")
    page.get_by_placeholder("Search").fill("magic lamp")
    page.locator("a[href*='nethack/magic_lamp.html']").first.click()
    expect(page.locator("h1")).to_have_text("magic lamp")
    assert rows(page.locator(".odds"))[0] == ["true", "80.00%", "4/5", "20.00%", "1/5", "5.00%", "1/20"]
    words = (page.locator(".highlight").get_by_text(word, exact=True) for word in ("choose", "25%", "roll"))
    assert len({word.first.evaluate("each => getComputedStyle(each).color") for word in words}) == 3
    expect(page.get_by_role("heading", name="In nethack_errata")).to_be_visible()


def test_it_follows_the_readers_colour_scheme_and_fits_a_phone(manual, page):
    page.set_viewport_size({"width": 360, "height": 700})
    backgrounds = set()
    for scheme, name in (("light", "tutorial.html"), ("dark", "reference/nethack/bag_of_holding.html")):
        page.emulate_media(color_scheme=scheme)
        show(page, manual / name)
        expect(page.locator("body")).to_have_attribute(
            "data-md-color-scheme", "slate" if scheme == "dark" else "default"
        )
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert len(backgrounds) == 2


def test_no_link_is_broken(manual):
    pages = {file: file.read_text("utf-8") for file in manual.rglob("*.html") if file.name != "404.html"}
    assert len(pages) > 500
    for file, html in pages.items():
        for address in set(re.findall(r'<\w[^<>]* (?:href|src)="([^"]*)"', html)):
            path, anchor = urldefrag(unquote(address))
            target = (file.parent / path).resolve() if path else file
            assert target.exists(), (file, address)
            assert not anchor or f'id="{anchor}"' in pages[target], (file, address)


def test_an_overlay_changes_a_die_and_the_docs_follow(write, cli, page):
    write("base/die.dw", DIE)
    write("loaded.dw", "use base\npatch kind die:\n    faces: 1d4")
    assert cli("docs", "loaded", "--out", "site").status == 0
    show(page, "site/reference/loaded/die.html")
    assert rows(page.locator(".odds"))[3] == ["4", "25.00%", "1/4"] and "1d4" in page.inner_text("article")

    assert cli("docs", "base", "loaded", "--out", "site").status == 0
    assert not Path("site/reference/loaded/die.html").exists()
    show(page, "site/reference/base/die.html")
    assert [rows(table)[0][1] for table in page.locator(".odds").all()] == ["50.00%", "25.00%"]
    assert "1d2 -> 1d4" in page.inner_text("article")


def test_script_text_stays_text(write, cli, page):
    trap = "<img src=x onerror=alert(1)> [a](javascript:alert(2)) *b* | </code>"
    doc = f'"""{trap}\n\n```\n{trap}\n--8<-- "mod.dw"\n\n```dweomer odds\nobserve x = "{trap}"\n```\n"""'
    table = f'table t: Text for Int\n    | | x |\n    | 1 | "{trap}" |'
    write("mod.dw", f'{doc}\nkind a:\n    {doc}\n    const label = "{trap}"\n    const b = t\n{table}\n')
    assert cli("docs", "mod", "--out", "site").status == 0
    for name in ("index", "a", "file-mod"):
        show(page, f"site/reference/mod/{name}.html")
        assert trap in page.inner_text("article")
        assert page.locator("article img, article em, a[href^=javascript]").count() == 0
    page.click(".md-search__button")
    page.get_by_placeholder("Search").fill("onerror")
    expect(page.locator("a[href*='mod/a.html']").last).to_be_visible()
    assert page.locator("img[src=x]").count() == 0


def test_faults_are_reported_where_they_are_and_nothing_is_lost(write, cli):
    write("base.dw", DIE.replace("die.faces", "die.facez"))
    result = cli("docs", "base", "--out", "site")
    assert result.status == 1 and "base.dw:5" in result.err and not Path("site").exists()
    write("base.dw", DIE)
    write("pages/index.md", "# Home\n[lost](nowhere.md)")
    assert "nowhere.md" in cli("docs", "base", "--out", "site", "--pages", "pages").err
    assert cli("docs", "base", "--out", "pages").status == 2 and Path("pages/index.md").exists()
