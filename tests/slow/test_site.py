"""`dweomer docs`, and what it builds as Chromium shows it."""

import re
import shutil
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urldefrag

import pytest
from playwright.sync_api import expect, sync_playwright

from dweomer.cli import main

ROOT = Path(__file__).parents[2]
RULESETS = ["nethack", "nethack_errata", "nethack37", "slashem", "omega"]
DIE = '''\
kind die:
    """Rolls.

    ```dweomer odds
    observe face = roll(die.faces)
    ```
    """
    const faces = 1d2
'''
FORGE = '''\
use creatures

kind anvil:
    name: "Great Anvil"

kind tongs:
    """Heals `self.warmth`, `self.luck` of the time. It goes with the `anvil`."""
    const warmth = 2d4
    const luck = 25%

    def warm(smith: Creature):
        heal(smith, roll(self.warmth) + sign(smith.position.x, twice=true))
'''
RELICS = '''\
type Thing
const fee = 1
type Relic is Thing:
    """Old.

    ```dweomer odds
    observe named = roll(1..plain.cost)
    ```

    ```dweomer odds
    vary relic in kinds(Holy)
    observe varied = relic.cost
    ```
    """
    const cost = 5
    def toll() -> Int: return fee
type Holy is Relic:
    cost: 6
kind plain is Relic
kind icon is Holy
kind own is Relic:
    cost: 7
    def toll() -> Int: return 2
kind dearer is Relic:
    cost: inherited + 1
    def toll() -> Int: return inherited + 1
'''
INFLATION = '''\
use relics
patch const fee = 3
patch type Relic:
    cost: 9
    def toll() -> Int:
        """Tolls double."""
        return inherited * 2
patch kind dearer:
    def toll() -> Int:
        """It is free."""
        return inherited * 0
'''
BELTS = """\
type Thing
kind ogre is Thing:
    stat might = 10
type Belt is Thing:
    var buckled = true
    var notches = 0
    const bonus = 0
    while self.buckled:
        holder.might += self.bonus
kind sash is Belt
kind girdle is Belt:
    bonus: 2
    while true:
        if self.notches > 3:
            holder.might *= 150%
        else:
            holder.might -= self.notches
"""
expect.set_options(timeout=120_000)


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
        page.set_default_timeout(120_000)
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


def search(page, words):
    """Gives the links to the hits."""
    page.click(".md-search__button")
    page.get_by_placeholder("Search").fill(words)
    return page.locator("a[href*='h=']")


def section(page, heading):
    return page.locator(f"h2:text-is('{heading}') ~ .changes").first


def test_search_leads_to_the_lamp_with_its_odds_and_highlighted_source(manual, page):
    show(page, manual / "index.html")
    search(page, "magic lamp").and_(page.locator("[href*='nethack/magic_lamp.html']")).first.click()
    expect(page.locator("h1")).to_have_text("magic lamp")
    assert rows(page.locator(".odds").first)[0] == ["true", "80.00%", "4/5", "20.00%", "1/5", "5.00%", "1/20"]
    expect(page.locator(".odds figcaption").first).to_contain_text("Exact odds of")
    words = (page.locator(".highlight").get_by_text(word, exact=True) for word in ("choose", "25%", "roll"))
    assert len({word.first.evaluate("each => getComputedStyle(each).color") for word in words}) == 3
    expect(page.get_by_role("heading", name="In NetHack 3.4.3 with errata")).to_be_visible()


@pytest.mark.parametrize(("name", "library"), [("heal", "creatures"), ("consume", "inventory")])
def test_search_puts_a_definition_first(manual, page, name, library):
    show(page, manual / "index.html")
    expect(search(page, name).first).to_have_attribute("href", re.compile(rf"stdlib/file-{library}.html.*#def-{name}$"))


def test_an_item_shows_what_overlays_do_to_the_things_that_it_uses(manual, page):
    show(page, manual / "reference/nethack/amulet_of_restful_sleep.html")
    for words in ("from eating is permanent", "next nap nearer", "A yawn", "restful sleep while asleep"):
        expect(section(page, "In NetHack 3.7.0")).to_contain_text(words)
    assert "Strangulation" not in page.inner_text("article")
    for tool in ("credit_card", "lock_pick", "skeleton_key"):
        show(page, manual / f"reference/nethack/{tool}.html")
        expect(section(page, "In NetHack 3.4.3 with errata")).to_contain_text("A cursed box halves the chance")


def test_every_change_of_a_shipped_overlay_is_told_in_words_or_figures(manual):
    for overlay in ("nethack_errata", "nethack37", "slashem"):
        html = (manual / "reference" / overlay / "index.html").read_text("utf-8")
        assert 'class="changes"' in html and re.findall("<summary>(.*? the rule for .*?)</summary>", html) == []


def test_an_item_tells_a_player_what_it_does_before_its_source(manual, page):
    show(page, manual / "reference/omega/orb_of_mastery.html")
    words = page.inner_text("article").partition("Figures")[0]
    assert "20,000 experience" in words and "The right answer is m." in words
    assert page.locator("article > p").get_by_role("link", name=re.compile("^Orb of ")).count() == 4


def test_every_figure_in_a_shipped_docstring_is_filled_in(manual):
    """But for a type's page, since its kinds may differ."""
    for file in manual.glob("reference/*/*.html"):
        words = file.read_text("utf-8").partition('<h2 id="source"')[0]
        if not file.name.startswith(("type-", "file-")) and file.parent.name != "stdlib":
            paragraphs = "".join(re.findall(r"<p>.*?</p>", words))
            assert re.findall(r"<code>(\w+\.[\w.]+)</code>", paragraphs) == [], file.name


def test_the_manual_leads_to_the_amulets_and_what_each_does(manual, page):
    show(page, manual / "nethack.html")
    page.locator(".catalogues").get_by_text("Amulet").click()
    expect(page.locator("tr", has_text="amulet of life saving")).to_contain_text("death")
    expect(page.locator("tr", has_text="amulet of guarding")).to_contain_text("only in NetHack 3.7.0")
    titles = set()
    for game in ("nethack", "omega"):
        show(page, manual / f"reference/{game}/crystal_ball.html")
        titles.add(page.title().lower())
    assert len(titles) == 2
    assert page.locator("article .md-path a").all_inner_texts() == ["Home", "Omega", "Artifact"]


def test_copying_a_transcript_takes_only_the_command(manual, page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    show(page, manual / "tutorial.html")
    page.locator(".highlight", has_text="dweomer new").first.get_by_title("Copy to clipboard").click()
    page.wait_for_function("async () => await navigator.clipboard.readText()")
    assert page.evaluate("navigator.clipboard.readText()") == "dweomer new ."


@pytest.mark.parametrize(
    ("name", "words", "lines"),
    [
        (
            "tutorial",
            ":undo",
            [
                "let axe = give(gamblers_axe())",
                "equip(axe)",
                "let dummy = training_dummy()",
                "attack(hero, dummy)",
                ":undo",
                "axe.damage",
            ],
        ),
        ("repl", ":find lamp", ["        if word in item.noun: say handle(item)", "", ":find lamp"]),
    ],
)
def test_copying_a_repl_transcript_takes_what_is_typed(manual, page, name, words, lines):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    show(page, manual / f"{name}.html")
    page.locator(".highlight", has_text=words).first.get_by_title("Copy to clipboard").click()
    page.wait_for_function("async () => await navigator.clipboard.readText()")
    assert page.evaluate("navigator.clipboard.readText()").split("\n")[-len(lines) :] == lines


def test_no_word_in_a_heading_of_odds_is_split_on_a_phone(manual, page):
    page.set_viewport_size({"width": 375, "height": 700})
    show(page, manual / "reference/nethack/magic_flute.html")
    lines_of_each_word = """(heading) => [...heading.childNodes].flatMap((node) =>
        [...(node.data ?? "").matchAll(/\\w+/g)].map((word) => {
            const range = new Range();
            range.setStart(node, word.index);
            range.setEnd(node, word.index + word[0].length);
            return range.getClientRects().length;
        }))"""
    assert {lines for each in page.locator(".odds th").all() for lines in each.evaluate(lines_of_each_word)} == {1}
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_every_name_in_the_shipped_scripts_is_a_link(manual):
    """But for labels, which have no definition: the named arguments of builtins, and the headings in tables."""
    bare = Counter()
    for file in manual.glob("reference/*/file-*.html"):
        listing = file.read_text("utf-8").partition('<span id="L1">')[2].partition("</pre>")[0]
        listing = re.sub(r'(<span class="k">table</span>.*?)&#124;.*?&#10;<span id=', r"\1<span id=", listing)
        unlinked = re.sub(r'<a href=[^>]*>.*?</a>|<span class="(?:[ksmc]\w*|o|p)">[^<]*</span>', " ", listing)
        text = re.sub(r"<[^>]*>|&#?\w+;", " ", unlinked)
        bare.update(re.findall(r"\w+", text))
    unchecked = {"turn", "_", "_can_bypass", "physical", "injury"}  # the last two are defaults that a patch repeats
    assert set(bare) <= {"style", "keys", "suggest", "by", *unchecked}, bare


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
        for address in set(re.findall(r'<\w[^<>]* (?:href|src)="(?!https://)([^"]*)"', html)):
            path, anchor = urldefrag(unquote(address))
            target = (file.parent / path).resolve() if path else file
            assert target.exists(), (file, address)
            assert not anchor or f'id="{anchor}"' in pages[target], (file, address)


def test_a_name_leads_to_the_definition_that_the_checker_chose(write, cli, page):
    write("forge/tools.dw", FORGE)
    write("forge/rates.dw", 'def sign(mark: Int, twice: Bool = false) -> Int:\n    """Our own."""\n    return mark\n')
    assert cli("docs", "forge", "--out", "site").status == 0
    wanted = {
        "sign": ("def sign(mark: Int, twice: Bool = false) -> Int", "forge/file-forge-rates.html#def-sign"),
        "heal": ("def heal(patient: Creature, amount: Int)", "stdlib/file-creatures.html#def-heal"),
        "roll": ("def roll(dice: Dice[T]) -> T", "stdlib/builtins.html#builtin-roll"),
        "twice": ("twice: Bool", "forge/file-forge-rates.html#L1"),
        "x": ("x: Int", "stdlib/file-grid.html#L"),
    }
    for name, (signature, address) in wanted.items():
        show(page, "site/reference/forge/tongs.html")
        link = page.locator(".highlight").get_by_role("link", name=name, exact=True).first
        link.hover()
        expect(page.locator(".tip code")).to_have_text(signature)
        link.click()
        page.wait_for_url(re.compile(re.escape(address)))
        expect(page.locator(":target")).to_contain_text(name)

    show(page, "site/reference/forge/tongs.html")
    expect(page.locator("article > p").first).to_have_text("Heals 2d4, 25% of the time. It goes with the Great Anvil.")
    page.locator("article > p").get_by_role("link", name="Great Anvil").click()
    expect(page.locator("h1")).to_have_text("Great Anvil")


def test_pages_are_grouped_as_the_front_page_groups_them(write, cli, page):
    write("base.dw", DIE)
    write("pages/index.md", "# Home\nSee [b](b.md).\n\n## First\n\n- [a](a.md)\n\n## Second\n\n- [b](b.md)\n")
    write("pages/a.md", "# Aye\n```dweomer\nuse base\nobserve faces = die.faces + unknown\n```\n")
    write("pages/b.md", "# Bee")
    assert cli("docs", "base", "--pages", "pages", "--out", "site").status == 0
    show(page, "site/b.html")
    assert page.locator(".md-path a").all_inner_texts() == ["Home", "Second"]
    show(page, "site/a.html")
    page.locator(".highlight").get_by_role("link", name="die", exact=True).click()
    expect(page.locator("h1")).to_have_text("die")
    assert "playground" not in page.content().lower()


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


def test_a_kind_shows_only_the_changes_and_odds_that_apply_to_it(write, cli, page):
    write("relics.dw", RELICS)
    write("inflation.dw", INFLATION)
    assert cli("docs", "relics", "inflation", "--out", "site").status == 0
    cost, toll, fee, free = changes = "5 -> 9", "Tolls double", "1 -> 3", "It is free"
    wanted = {
        "type-Relic": ([cost, toll, fee], {"named", "varied"}),
        "plain": ([cost, toll, fee], {"named"}),
        "icon": ([toll, fee], {"varied"}),
        "own": ([], set()),
        "dearer": ([cost, toll, fee, free], set()),
    }
    for name, (its_changes, its_odds) in wanted.items():
        show(page, f"site/reference/relics/{name}.html")
        assert [each for each in changes if each in page.inner_text("article")] == its_changes, name
        assert set(page.locator(".odds th:first-child").all_inner_texts()) == its_odds, name


def test_a_modifier_is_told_in_words_unless_it_does_nothing(write, cli, page):
    write("belts.dw", BELTS)
    assert cli("docs", "belts", "--out", "site").status == 0
    show(page, "site/reference/belts/girdle.html")
    assert sorted(page.locator(".rules td").all_inner_texts()) == [
        "If self.notches > 3, it multiplies its holder's might by 150%.",
        "Unless self.notches > 3, it takes its notches from its holder's might.",
        "While buckled, it adds 2 to its holder's might.",
    ]
    show(page, "site/reference/belts/sash.html")
    assert page.locator(".rules").count() == 0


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
