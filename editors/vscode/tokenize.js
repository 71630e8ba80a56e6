// For the tests: reads a JSON list of scripts, and prints each one's tokens as VS Code sees them.
const { readFileSync } = require("node:fs");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

async function main() {
  await oniguruma.loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () => require("./dweomer.tmLanguage.json"),
  });
  const grammar = await registry.loadGrammar("source.dweomer");
  const tokensOf = (script) => {
    let state = textmate.INITIAL;
    return script.split("\n").flatMap((line) => {
      const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
      state = ruleStack;
      return tokens.map((token) => [token.scopes.at(-1), line.slice(token.startIndex, token.endIndex)]);
    });
  };
  console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(tokensOf)));
}

main();
