// Runs Dweomer under Pyodide, away from the page, so that ending this worker stops any script.
// It posts {loaded: share} while it starts, {ready: true} once, and then {reply} or {failure} for each request.
import { loadPyodide } from "pyodide";

let received = 0;
const plainFetch = self.fetch;
// Pyodide fetches its own files, and tells nothing of its progress.
self.fetch = async (...request) => {
  try {
    const response = await plainFetch(...request);
    if (!response.ok) throw new Error(`${response.url} gave status ${response.status}`);
    const counter = new TransformStream({
      transform(chunk, stream) {
        received += chunk.length;
        postMessage({ loaded: Math.min(received / DOWNLOAD_BYTES, 1) });
        stream.enqueue(chunk);
      },
    });
    const type = response.url.endsWith(".wasm") ? "application/wasm" : "application/octet-stream";
    return new Response(response.body.pipeThrough(counter), { headers: { "Content-Type": type } });
  } catch (error) {
    postMessage({ failure: error.message }); // Pyodide would only log it, and wait for ever
    throw error;
  }
};

async function start() {
  const [pyodide, app] = await Promise.all([
    loadPyodide({ indexURL: new URL(".", location).href, lockFileContents: PYODIDE_LOCK }),
    fetch("app.zip").then((response) => response.arrayBuffer()),
  ]);
  pyodide.unpackArchive(app, "zip", { extractDir: "/app" });
  return pyodide.runPython(`
import sys
from pathlib import Path
sys.path.append("/app")
from dweomer.playground.session import Session
Session(Path("/scripts"), Path("/app/rulesets")).handle
`);
}

function reportFailure(error) {
  console.error(error);
  postMessage({ failure: String(error.message).trim().split("\n").at(-1) });
}

start().then((handle) => {
  self.onmessage = ({ data }) => {
    try {
      postMessage({ reply: JSON.parse(handle(JSON.stringify(data))) });
    } catch (error) {
      reportFailure(error);
    }
  };
  postMessage({ ready: true });
}, reportFailure);
