"""The playground, built by `dweomer docs --playground` and served from this machine to Chromium."""

import gzip
import re
import shutil
import threading
from contextlib import chdir
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from dweomer.cli import main

ROOT = Path(__file__).parents[2]
PATIENCE = 600_000
"""Milliseconds. Every wait is for a condition, so only a failure takes this long."""
THIRST = re.search(r"```dweomer\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[1]
FILES = {
    "my-forge/blades.dw": 'type Blade:\n    const damage: Dice\nkinds Blade from "blades.csv"\n',
    "my-forge/blades.csv": "Name,Damage\nDirk,1d4\n",
    "my-forge/notes.txt": "Not to be published.",
    "my-forge/coin.dw": 'kind coin:\n    """\n    ```dweomer odds\n    observe cut = roll(dirk.damage)\n    ```"""',
    "pages/index.md": f"# Forge\n\n```dweomer odds\n{THIRST}```\n",
    "pages/two.md": (
        "# Two files\n\n<!-- file: prices.dw -->\n```dweomer\nconst price = 7\n```\n\n"
        '```dweomer\nuse prices\ntest "cheap":\n    expect price < 10\n```\n'
    ),
}
expect.set_options(timeout=PATIENCE)


class Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("playground")
    for name, text in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    with chdir(folder):
        assert main(["docs", "my-forge", "--pages", "pages", "--out", "site", "--playground"]) == 0
    return folder / "site"


@pytest.fixture(scope="module")
def address(site):
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=site))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}/"
    server.shutdown()
    server.server_close()


@pytest.fixture(scope="module")
def tab(address):
    """One for all the tests, since Python is slow to start. It lists each request that is more than a download."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, faults = browser.new_page(), []
        page.set_default_timeout(PATIENCE)

        def note(request):
            if request.method != "GET" or not request.url.startswith(address) or "?" in request.url:
                faults.append(request.url)

        page.context.on("request", note)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        yield page, faults
        browser.close()


@pytest.fixture
def page(tab, address):
    page, faults = tab
    faults.clear()
    if not page.url.startswith(f"{address}play/"):
        page.goto(f"{address}play/")
    yield page
    assert faults == []


def type_script(page, text):
    page.locator(".cm-content").focus()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(text)


def script_in(page):
    return "\n".join(page.locator(".cm-line").all_text_contents())


def press(page, button):
    """Gives the results, once they have come."""
    page.get_by_role("button", name=button, exact=True).click()
    results = page.locator("#results")
    expect(results.locator("pre, p.error")).to_be_attached()
    return results


def rows(results):
    return [row.split() for row in results.locator("tbody tr").all_inner_texts()]


def test_it_opens_on_the_first_example(page):
    expect(page.locator("#verdict")).to_have_text("No mistakes found")
    assert script_in(page) == THIRST
    expect(page.locator("#progress")).to_be_hidden()
    words = (page.locator(".cm-line span", has_text=word).first for word in ("observe", "1d8", "dagger"))
    assert len({word.evaluate("each => getComputedStyle(each).color") for word in words}) == 3
    assert rows(press(page, "Odds"))[:3] == [["0", "37.50%", "3/8"], ["1", "50.00%", "1/2"], ["2", "12.50%", "1/8"]]


def test_a_mistake_is_marked_in_place_until_it_is_mended(page):
    type_script(page, 'let face = "\N{GAME DIE}"\nobserve x = fase\n')
    expect(page.locator("#verdict")).to_have_text("1 problem")
    expect(page.locator(".cm-lintRange-error")).to_have_text("fase")
    expect(page.locator("#problems")).to_contain_text("did you mean `face`?")
    expect(press(page, "Run")).to_contain_text("error[unknown-name]")
    type_script(page, "use nowhere\n")
    expect(page.locator("#problems")).to_contain_text("there is no library or ruleset called `nowhere`")
    type_script(page, "observe x = 9007199254740993\n")
    expect(page.locator("#verdict")).to_have_text("No mistakes found")
    expect(page.locator(".cm-lintRange-error")).to_have_count(0)
    expect(press(page, "Run")).to_contain_text("x = 9007199254740993")


def test_names_are_explained_and_completed(page):
    type_script(page, "use sandbox\nheal(hero, 1)\n")
    expect(page.locator("#verdict")).to_have_text("No mistakes found")
    page.locator(".cm-line span", has_text="heal").hover()
    expect(page.locator(".signature")).to_contain_text("def heal(patient: Creature, amount: Int)")
    page.keyboard.type("hero.max_")
    expect(page.get_by_role("option", name="max_hp")).to_be_visible()


def test_odds_and_a_run_equal_those_of_the_command_line(page, cli):
    lamp = ROOT / "examples" / "lamp.dw"
    type_script(page, lamp.read_text("utf-8"))
    wishes = [case["observations"]["wished"][0]["exact"] for case in cli("odds", lamp, "--json").json["cases"]]
    assert rows(press(page, "Odds"))[0][2::2] == wishes == ["4/5", "1/5", "1/20"]
    page.get_by_label("Seed").fill("7")
    assert press(page, "Run").text_content() == cli("run", lamp, "--seed", 7).out


def test_prompts_take_a_button_or_typing(page):
    type_script(page, 'enum Door: red, blue\nobserve door = ask("Which?", Door)\nobserve bet = insist("Bet?", 1..9)\n')
    results = press(page, "Run")
    results.get_by_role("button", name="blue").click()
    for typed, shown in (("", "Bet?"), ("12", "not one of the answers"), ("4", "bet = 4")):
        if typed:
            page.get_by_label("Your answer").fill(typed)
            page.keyboard.press("Enter")
        expect(results).to_contain_text(shown)
    expect(results).to_contain_text("door = blue")
    expect(page.locator("#stop")).to_be_disabled()


@pytest.mark.parametrize(
    ("prompt", "labels", "pressed", "value"),
    [
        ('ask("Pick", ["red", "blue"])', ["red", "blue", "Cancel"], "blue", '"blue"'),
        ('ask("Pick", ["red", "blue"])', ["red", "blue", "Cancel"], "Cancel", "none"),
        ('insist("Pick", [" a, b ", ""])', ["a, b", "(blank)"], "a, b", '" a, b "'),
        ('insist("Pick", [30, 2, 1])', ["30", "2", "1"], "1", "1"),
        ('insist("Pick", 2..4)', ["2", "3", "4"], "4", "4"),
        ('insist("Pick\\n  1  no option", Bool)', ["Yes", "No"], "No", "false"),
        ('insist("Pick", Text, suggest=["gold"])', ["gold"], "gold", '"gold"'),
        ('ask("Pick", 1..1000)', ["Cancel"], "Cancel", "none"),
    ],
)
def test_the_buttons_are_the_prompts_own_options(page, prompt, labels, pressed, value):
    type_script(page, f"observe it = {prompt}\n")
    results = press(page, "Run")
    assert results.get_by_role("button").all_inner_texts() == [*labels, "Answer"]
    results.get_by_role("button", name=pressed, exact=True).click()
    expect(results).to_contain_text(f"it = {value}")


def test_stop_ends_an_endless_loop_and_the_page_goes_on(page):
    # The limit on steps is for each case, so with a thousand it would take hours.
    type_script(page, "vary n in 1..1000\nlet x = 0\nwhile x < 1_000_000:\n    x += roll(1d2)\nobserve x = x\n")
    expect(page.locator("#verdict")).to_have_text("No mistakes found")
    page.click("#run")
    expect(page.locator("body")).to_have_attribute("data-state", "busy")
    page.click("#stop")
    expect(page.locator("#results")).to_have_text("Stopped.")
    expect(page.locator("#progress")).to_be_visible()

    type_script(page, "while true:\n    pass\n")
    expect(page.locator("#verdict")).not_to_have_text("Checking")
    page.evaluate("for (const id of ['run', 'stop']) document.getElementById(id).click()")
    expect(page.locator("#results")).to_have_text("Stopped.")
    type_script(page, "observe x = 1 + 1\n")
    expect(press(page, "Run")).to_contain_text("x = 2")


def test_a_shared_script_comes_back_whole_and_stays_text(page, address):
    trap = "<img src=x onerror=alert(1)> </pre><b>\N{CJK UNIFIED IDEOGRAPH-5263}"
    script = f'vary v in ["{trap}"]\nsay v\nobserve x = v\n'
    type_script(page, script)
    page.click("#share")
    link = page.get_by_label("Link").input_value()
    type_script(page, "observe mine = 1\n")
    page.goto(link)
    expect(page.locator(".cm-content")).to_contain_text("onerror")
    assert script_in(page) == script
    for button in ("Run", "Odds"):
        expect(press(page, button)).to_contain_text(trap)
        assert page.locator("#results :is(img, b)").count() == 0

    page.goto(link[:-9])
    expect(page.locator("#results")).to_contain_text("cannot be read")
    assert script_in(page) == "observe mine = 1\n"


def test_drafts_outlast_a_reload_and_an_example(page):
    type_script(page, "observe kept = 1\n")
    page.reload()
    expect(page.locator(".cm-content")).to_have_text("observe kept = 1")
    page.get_by_label("Examples").select_option(label="Forge")
    type_script(page, "observe other = 2\n")
    page.get_by_label("Examples").select_option(label="observe kept = 1")
    expect(page.locator(".cm-content")).to_have_text("observe kept = 1")


def test_a_page_opens_its_script_with_the_files_that_it_uses(page, address):
    page.goto(f"{address}two.html")
    page.get_by_role("link", name="Open in the playground").click()
    expect(press(page, "Test")).to_contain_text("1 passed, 0 failed")
    page.get_by_role("button", name="prices.dw").click()
    type_script(page, "const price = 70\n")
    expect(press(page, "Test")).to_contain_text("0 passed, 1 failed")

    # Odds keep the libraries from one press to the next, but must see an edit to one.
    page.get_by_role("button", name="scenario.dw").click()
    type_script(page, "use prices\nobserve paid = price\n")
    assert rows(press(page, "Odds"))[0][0] == "70"
    page.get_by_role("button", name="prices.dw").click()
    type_script(page, "const price = 8\n")
    assert rows(press(page, "Odds"))[0][0] == "8"


def test_an_item_opens_under_its_own_ruleset_on_a_phone(page, address):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{address}reference/my-forge/coin.html")
    page.get_by_role("link", name="Open in the playground").click()
    results = press(page, "Odds")
    assert rows(results)[3] == ["4", "25.00%"]
    expect(results.locator("figcaption")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_opened_as_a_file_it_says_how_to_serve_it(page, site, tab):
    page.goto((site / "play" / "index.html").as_uri())
    expect(page.locator("#results")).to_contain_text("python -m http.server")
    tab[1][:] = [fault for fault in tab[1] if not str(fault).startswith(site.as_uri())]


def test_the_download_is_small_and_holds_no_stray_file(site):
    assert sum(len(gzip.compress(file.read_bytes())) for file in (site / "play").iterdir()) <= 10_000_000
    assert b"notes.txt" not in (site / "play" / "app.zip").read_bytes()


def test_without_node_it_says_so_and_keeps_the_old_site(write, cli, monkeypatch):
    write("base.dw", "kind die")
    write("site/assets/dweomer.css", "")
    monkeypatch.setenv("PATH", "")
    result = cli("docs", "base", "--out", "site", "--playground")
    assert result.status == 2 and "needs Node.js" in result.err and Path("site/assets/dweomer.css").exists()
