// The pane that shows what a run, a test or the odds gave.
import { byId, element } from "./elements.js";

const pane = byId("results");

export function showNote(words, className = "hint") {
  pane.replaceChildren(element("p", words, { className }));
}

/** `onAnswer` gets the line that is typed or the position of the button that is pressed, if the reply ends at a prompt. */
export function showReply({ charts = "", transcript, choices }, onAnswer) {
  // This is the only HTML that the page takes in. `site/charts.py` makes it, and escapes all that a script supplies.
  const figures = element("div", [], { innerHTML: charts });
  const pieces = transcript.map(([className, text]) => element("span", text, { className }));
  pane.replaceChildren(figures, element("pre", pieces));
  if (choices) pane.append(promptFor(choices, onAnswer));
  pane.scrollTop = choices ? pane.scrollHeight : 0;
  (choices ? pane.lastChild : pane).scrollIntoView({ block: "nearest" });
  pane.querySelector("input")?.focus();
}

function promptFor(choices, onAnswer) {
  const input = element("input", [], { ariaLabel: "Your answer", autocapitalize: "off", autocomplete: "off" });
  const buttons = choices.map((label, at) => element("button", label, { type: "button", onclick: () => onAnswer(at) }));
  const form = element("form", [...buttons, element("span", [input, element("button", "Answer")])], { className: "prompt" });
  form.onsubmit = (event) => {
    event.preventDefault();
    onAnswer(input.value);
  };
  return form;
}

export function closePrompt() {
  pane.querySelector(".prompt")?.remove();
}

export function showLink(address, wasCopied) {
  const words = `${wasCopied ? "The link is copied." : "Copy this link."} It holds the whole script, so nothing is uploaded.`;
  const field = element("input", [], { value: address, readOnly: true, ariaLabel: "Link", className: "link" });
  pane.replaceChildren(element("p", words), field);
  field.focus();
  field.select();
}
