"""The playground's download, and its time to check an edit against this Python's: `python benchmarks/playground.py`.

It needs Node.js, Chromium and the `dev` extra. Both sides get the same requests, by turns.
"""

import gzip
import json
import re
import shutil
import statistics
import tempfile
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import sync_playwright

from dweomer.cli import main
from dweomer.playground.session import Session

README = Path(__file__).parents[1] / "README.md"
EDITS = 40
START_WORKER = """() => new Promise((resolve) => {
    window.worker = new Worker("play/worker.js", { type: "module" });
    worker.onmessage = ({ data }) => (data.ready || data.failure) && resolve(data);
})"""
TIME_REQUEST = """(request) => new Promise((resolve) => {
    const began = performance.now();
    worker.onmessage = ({ data }) => resolve([(performance.now() - began) / 1000, data.reply]);
    worker.postMessage(request);
})"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def compare(site: Path, scratch: Path) -> None:
    example = re.search(r"```dweomer\n(.*?)```", README.read_text("utf-8"), re.DOTALL)[1]
    session = Session(scratch / "scripts", scratch)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=site))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    native, browser = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        assert page.evaluate(START_WORKER) == {"ready": True}
        for edit in range(EDITS):
            request = {"command": "check", "files": [["thirst.dw", f"{example}observe edit = {edit}\n"]]}
            began = time.perf_counter()
            reply = json.loads(session.handle(json.dumps(request)))
            native.append(time.perf_counter() - began)
            seconds, same_reply = page.evaluate(TIME_REQUEST, request)
            browser.append(seconds)
            assert reply == same_reply and reply["problems"] == []
    for name, summary in (("best", min), ("median", statistics.median)):
        ours, theirs = summary(browser), summary(native)
        print(f"an edit, {name}: {ours * 1000:.0f} ms against {theirs * 1000:.0f} ms, or {ours / theirs:.1f} times")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder, "site")
        if status := main(["docs", "sandbox", "--out", str(built), "--playground"]):
            raise SystemExit(status)
        size = sum(len(gzip.compress(file.read_bytes())) for file in (built / "play").iterdir())
        print(f"download: {size / 1e6:.1f} MB with gzip")
        compare(built, Path(folder))
