// Ties the page together: the editor, the buttons, the menu of examples, and the engine that runs Dweomer.
import { Editor } from "./editor.js";
import { byId, element } from "./elements.js";
import { Dropped, Engine } from "./engine.js";
import { closePrompt, showLink, showNote, showReply } from "./results.js";
import { examples, title } from "./settings.json";
import { drafts, filesInAddress, keepDraft, linkTo } from "./sharing.js";

const PAUSE_IN_TYPING = 250;
const SLOW_REQUEST = 1000;
const isServed = location.protocol !== "file:";
const NOT_SERVED =
  "A browser will not start Python from a page that is opened as a file. " +
  "In the site's folder, run `python -m http.server`, and then open http://localhost:8000/play/.";

let draftId;
let problems = [];
let checkTimer;
let slowTimer;
/** The request of Run, Odds or Test whose reply the results pane is waiting for, or whose prompt is open. */
let job = null;
let jobAtPrompt = null;

const engine = new Engine(showState);
const editor = new Editor(byId("editor"), {
  onEdit,
  keys: [
    { key: "Mod-Enter", run: () => (run(), true) },
    { key: "Mod-Shift-Enter", run: () => (start({ command: "odds" }), true) },
  ],
  ask: (command, file, before) => request({ command, file, before }).catch(() => null),
});

function request(message) {
  return isServed ? engine.request({ files: editor.files, ...message }) : Promise.reject(new Error(NOT_SERVED));
}

function showState({ state, share, reason }) {
  const loading = share < 1 ? `Loading Python: ${Math.floor(share * 100)}%` : "Starting Python";
  byId("status").textContent = { loading, failed: `Python could not be loaded: ${reason}` }[state] ?? "";
  byId("progress").hidden = state !== "loading";
  if (share < 1) byId("progress").value = share;
  else byId("progress").removeAttribute("value");
  document.body.dataset.state = state;

  // Checking is too quick to need Stop, unless the script makes it slow.
  clearTimeout(slowTimer);
  byId("stop").disabled = !job;
  if (state === "busy") slowTimer = setTimeout(() => (byId("stop").disabled = false), SLOW_REQUEST);
}

// Editing

function open(files, id = `${Date.now()} ${Math.random()}`) {
  if (job) stop();
  draftId = id;
  editor.open(files);
  showProblems([]);
  showTabs();
  showNote(isServed ? "Run plays the script once. Odds works out every way that it can go." : NOT_SERVED);
  check();
}

function onEdit() {
  forgetAddress();
  byId("unsaved").hidden = keepDraft(draftId, editor.files);
  byId("verdict").textContent = "Checking";
  clearTimeout(checkTimer);
  checkTimer = setTimeout(check, PAUSE_IN_TYPING);
}

/** Or else a reload would bring back the link's script in place of the draft. */
function forgetAddress() {
  if (location.hash) history.replaceState(null, "", location.pathname + location.search);
}

async function check() {
  if (!isServed) return;
  const files = JSON.stringify(editor.files);
  byId("verdict").textContent = "Checking";
  try {
    const reply = await request({ command: "check" });
    if (files !== JSON.stringify(editor.files)) return;
    showProblems(reply.problems);
    byId("test").hidden = !reply.hasTests;
    const count = reply.problems.length;
    byId("verdict").textContent = count ? `${count} ${count === 1 ? "problem" : "problems"}` : "No mistakes found";
  } catch (error) {
    if (!(error instanceof Dropped)) byId("verdict").textContent = `Not checked: ${error.message}`;
  }
}

function showProblems(found) {
  problems = found;
  editor.mark(problems);
  const goTo = ({ file, from }) => {
    if (!file) return;
    showFile(file);
    editor.goTo(from);
  };
  const entry = (each) => element("button", each.report, { className: each.severity, onclick: () => goTo(each) });
  byId("problems").replaceChildren(...problems.map(entry));
}

function showFile(name) {
  editor.show(name);
  editor.mark(problems);
  showTabs();
}

function showTabs() {
  const tab = ([name]) => element("button", name, { ariaPressed: name === editor.shown, onclick: () => showFile(name) });
  byId("tabs").replaceChildren(...editor.files.map(tab));
  byId("tabs").hidden = editor.files.length === 1;
}

// Running

async function start(message) {
  if (job && job !== jobAtPrompt) {
    engine.stop();
    check();
  }
  const mine = (job = { files: editor.files, ...message });
  byId("stop").disabled = false;
  if (message.answers?.length) closePrompt();
  else showNote("Working");
  try {
    const reply = await request(mine);
    if (reply.choices) jobAtPrompt = mine;
    showReply(reply, (answer) => start({ ...mine, answers: [...mine.answers, answer] }));
  } catch (error) {
    if (!(error instanceof Dropped)) showNote(isServed ? `Dweomer could not finish: ${error.message}` : NOT_SERVED, "error");
  }
  if (job === mine && mine !== jobAtPrompt) {
    job = null;
    byId("stop").disabled = true;
  }
}

function run() {
  if (!byId("seed").reportValidity()) return;
  const seed = byId("seed").value ? Number(byId("seed").value) : Math.floor(Math.random() * 1_000_000);
  start({ command: "run", seed, answers: [] });
}

function stop() {
  job = null;
  engine.stop();
  byId("stop").disabled = true;
  if (byId("verdict").textContent === "Checking") byId("verdict").textContent = "Not checked";
  showNote("Stopped.");
}

async function share() {
  if (job) stop();
  const address = await linkTo(editor.files);
  const wasCopied = await navigator.clipboard?.writeText(address).then(() => true, () => false);
  showLink(address, wasCopied);
}

// The menu

function fillMenu() {
  const option = (label, files, id) => Object.assign(element("option", label), { choice: { files, id } });
  const firstLine = (files) => files[0][1].split("\n").find((line) => /^(?!use\b)\S/.test(line)) ?? "(empty)";
  const others = drafts().filter((draft) => draft.id !== draftId);
  const groups = [
    ["Your earlier drafts", others.map(({ files, id }) => option(firstLine(files).slice(0, 40), files, id))],
    ...examples.map(([label, entries]) => [label, entries.map(([name, files]) => option(name, files))]),
  ];
  byId("examples").replaceChildren(
    element("option", "Examples", { disabled: true, selected: true }),
    ...groups.filter(([, options]) => options.length).map(([label, options]) => element("optgroup", options, { label })),
  );
}

async function choose() {
  const { files, id } = byId("examples").selectedOptions[0].choice;
  open(files, id);
  fillMenu();
  // So that a reload shows the same script. An example becomes a draft only once it is edited.
  if (id) onEdit();
  else history.replaceState(null, "", await linkTo(files));
}

async function openAddress() {
  let isDamaged = false;
  const linked = await filesInAddress().catch(() => void (isDamaged = true));
  const [draft] = drafts();
  if (linked) open(linked);
  else if (draft) open(draft.files, draft.id);
  else open(examples[0][1][0][1]);
  fillMenu();
  if (isDamaged) showNote("The script in this link cannot be read. Was the end of the link cut off?", "error");
}

/** The site keeps the reader's choice of light or dark under this key. */
function followSiteColours() {
  try {
    const { color } = JSON.parse(localStorage.getItem(`${new URL("..", location).pathname}.__palette`));
    if (color.media !== "(prefers-color-scheme)") {
      document.documentElement.style.colorScheme = color.scheme === "slate" ? "dark" : "light";
    }
  } catch {
    // With no choice, the system's holds.
  }
}

followSiteColours();
document.title = `Playground - ${title}`;
byId("home").textContent = title;
byId("run").onclick = run;
byId("odds").onclick = () => start({ command: "odds" });
byId("test").onclick = () => start({ command: "test" });
byId("stop").onclick = stop;
byId("share").onclick = share;
byId("examples").onchange = choose;
addEventListener("hashchange", openAddress);
openAddress();
