"""`%%dweomer` and `Odds`, in a real IPython kernel."""

import base64
import re

import pytest
from jupyter_client.manager import start_new_kernel


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    """Runs a cell, and gives its status, what it displayed, and what it printed."""
    folder = tmp_path_factory.mktemp("notebook")
    (folder / "shop.dw").write_text("const luck = 10%\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", str(folder / "ipython"))
        manager, client = start_new_kernel(cwd=str(folder), startup_timeout=120)

    def cell(code):
        messages = []
        reply = client.execute_interactive(code, output_hook=messages.append, timeout=120)
        contents = [message["content"] for message in messages]
        shown = next((each["data"] for each in contents if "execution_count" in each and "data" in each), {})
        printed = "".join(each.get("text", "") + "".join(each.get("traceback", ())) for each in contents)
        return reply["content"]["status"], shown, printed

    assert cell("%load_ext dweomer")[0] == "ok"
    yield cell
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_a_cell_shows_a_chart_and_gives_rows(cell):
    status, shown, _ = cell("%%dweomer --at-least\n2d2")
    picture = base64.b64decode(re.search(r'base64,([^"]*)', shown["text/html"])[1]).decode()
    assert status == "ok" and "at least" in picture and "75.00%" in shown["text/html"]
    assert cell("[row['p'] for row in _.rows()]")[1]["text/plain"] == "[1.0, 0.75, 0.25]"


def test_a_cell_takes_the_flags_of_the_command(cell):
    code = "vary const luck in [n * 1% for n in 0..100]\nobserve won = chance(luck) or chance(luck)"
    _, shown, _ = cell(f'%%dweomer --use shop --solve "won = 75%"\n{code}')
    assert "luck = 50% is closest" in shown["text/html"] and "luck = 50% is closest" in shown["text/plain"]
    assert cell("_.solved")[1]["text/plain"] == "{'luck': 0.5}"


def test_a_cell_can_share_its_work_among_processes(cell):
    status, shown, _ = cell("%%dweomer --jobs 2 --summary\nvary n in 1..2\n1d2 + n")
    assert status == "ok" and "3.500" in shown["text/plain"]


def test_odds_from_python_show_as_a_chart(cell):
    for code in (
        "scenario_odds(source='1d4')",
        "scenario_odds(source='1d4')[0]",
        "load('shop').start().odds('roll(1d4)')",
    ):
        html = cell(f"import dweomer\ndweomer.{code}")[1]["text/html"]
        assert "<img" in html and html.count("25.00%") == 4


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("%%dweomer\nlet n = 1\nn + prize", "nothing is called `prize`"),
        ("%%dweomer --sumary\n1d6", "--sumary"),
        ('%%dweomer --solve "won\n1d6', "cannot be read"),
        ("%%dweomer --plot nowhere/a.svg\n1d6", "no folder"),
    ],
)
def test_a_mistake_stops_the_cell_with_no_traceback(cell, code, words):
    status, _, printed = cell(code)
    assert status == "error" and words in printed and "Traceback" not in printed
