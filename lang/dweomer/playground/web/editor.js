// The CodeMirror editor, with a state for each file, so that each keeps its own cursor and undo history.
import { autocompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, indentUnit } from "@codemirror/language";
import { lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import { EditorView, highlightSpecialChars, hoverTooltip, keymap, lineNumbers } from "@codemirror/view";
import { element } from "./elements.js";
import { dweomer } from "./language.js";

export class Editor {
  #view;
  #states = new Map();
  #options;
  shown = "";

  /** `options` has `onEdit()`, `keys` for CodeMirror's keymap, and `ask(command, file, textBefore)`. */
  constructor(parent, options) {
    this.#view = new EditorView({ parent });
    this.#options = options;
  }

  get files() {
    const stateOf = (name) => (name === this.shown ? this.#view.state : this.#states.get(name));
    return [...this.#states.keys()].map((name) => [name, stateOf(name).doc.toString()]);
  }

  open(files) {
    this.#states = new Map(files.map(([name, doc]) => [name, this.#stateFor(name, doc)]));
    this.shown = files[0][0];
    this.#view.setState(this.#states.get(this.shown));
  }

  show(name) {
    this.#states.set(this.shown, this.#view.state);
    this.shown = name;
    this.#view.setState(this.#states.get(name));
  }

  /** Underlines those of the problems that are in the file on show. */
  mark(problems) {
    const inside = (offset) => Math.min(offset, this.#view.state.doc.length);
    const marks = problems
      .filter((each) => each.file === this.shown)
      .map(({ from, to, severity, message }) => ({ from: inside(from), to: inside(to), severity, message }));
    this.#view.dispatch(setDiagnostics(this.#view.state, marks));
  }

  goTo(offset) {
    this.#view.dispatch({ selection: { anchor: Math.min(offset, this.#view.state.doc.length) }, scrollIntoView: true });
    this.#view.focus();
  }

  #stateFor(name, doc) {
    const ask = (command, state, position) => this.#options.ask(command, name, state.sliceDoc(0, position));
    const forScripts = [
      dweomer,
      autocompletion({ override: [(context) => completions(context, ask)], icons: false }),
      hoverTooltip((view, position) => tooltip(view, position, ask)),
    ];
    return EditorState.create({
      doc,
      extensions: [
        name.toLowerCase().endsWith(".dw") ? forScripts : [],
        lineNumbers(),
        lintGutter(),
        history(),
        bracketMatching(),
        highlightSpecialChars(),
        indentUnit.of("    "),
        keymap.of([...this.#options.keys, ...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap, indentWithTab]),
        EditorView.contentAttributes.of({ "aria-label": name }),
        EditorView.updateListener.of((update) => update.docChanged && this.#options.onEdit()),
      ],
    });
  }
}

/** Offered after a dot, or on Ctrl-Space, so that Enter at the end of a word is never taken for a choice. */
async function completions(context, ask) {
  if (!context.explicit && !context.matchBefore(/[\p{L}_)\]]\.[\p{L}\p{N}_]*/u)) return null;
  const reply = await ask("complete", context.state, context.pos);
  if (!reply) return null;
  const options = reply.candidates.map(({ text, word, doc }) => ({ label: text, detail: word, info: doc || undefined }));
  return { from: context.pos - reply.typed.length, options, validFor: /^[\p{L}\p{N}_]*$/u };
}

async function tooltip(view, position, ask) {
  const word = view.state.wordAt(position);
  const reply = word && (await ask("hover", view.state, position));
  if (!reply?.heading) return null;
  const paragraphs = reply.paragraphs.map((each) => element("p", each.replaceAll("`", "")));
  const dom = element("div", [element("code", reply.heading), ...paragraphs], { className: "signature" });
  return { pos: word.from, end: word.to, create: () => ({ dom }) };
}
