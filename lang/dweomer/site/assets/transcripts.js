// Makes the Copy button of a shell or REPL transcript take only what is typed. The theme copies `data-copy` if it is set.
(() => {
  // These are Pygments' classes.
  const PROMPT = ".gp";
  const OUTPUT = ".go, .gr, .gt";

  /** Each line's prompt and what follows it, without any output. */
  function linesOf(code) {
    const lines = [{ prompt: "", typed: "" }];
    const texts = document.createTreeWalker(code, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const { data, parentElement } = texts.currentNode;
      for (const [at, part] of data.split("\n").entries()) {
        if (at > 0) lines.push({ prompt: "", typed: "" });
        if (parentElement.closest(PROMPT)) lines.at(-1).prompt += part;
        else if (!parentElement.closest(OUTPUT)) lines.at(-1).typed += part;
      }
    }
    return lines.filter((line) => line.typed.trim());
  }

  for (const code of document.querySelectorAll(`.highlight code:has(${PROMPT})`)) {
    const lines = linesOf(code);
    // A REPL needs an empty line to end a block.
    const endsBlock = (at) => lines[at].prompt.startsWith("...") && lines[at + 1]?.prompt.startsWith(">>>");
    code.dataset.copy = lines.map((line, at) => line.typed + (endsBlock(at) ? "\n" : "")).join("\n");
  }
})();
