// Colours for the editor. The lists of words come from `syntax/keywords.py`, by way of the build.
import { HighlightStyle, StreamLanguage, indentService, syntaxHighlighting } from "@codemirror/language";
import { tags } from "@lezer/highlight";
import { words } from "./settings.json";

const NAME = /^[\p{L}_][\p{L}\p{N}\p{M}_]*/u;
const DICE = /^(?:\d*[dD](?:\d+|%))(?:[kKdD][hHlL]\d+|!(?!=))?(?![\p{L}\p{N}_])/u;
const NUMBER = /^\d[\d_]*(?:\.\d+)?%?/;
const NAME_FOLLOWS = /^\s+(?!(?:in|is|if|and|or|not|mod|become)\b)[\p{L}_]/u;
const OPERAND_FOLLOWS = /^(?:\s+(?!(?:in|is|if|and|or|mod|become)\b|-=)[\p{L}\p{N}_"([{-]|")/u;
const NOTHING_FOLLOWS = /^:?\s*(?:#|$)/;
const ENDS_IN_OPERAND = /[\p{L}\p{N}_)\]}"?%!]\s+$/u;
/** Keywords of two words: what comes before a word, and the word with what follows it. */
const PHRASES = [
  [/\bvary\s+$/, /^const\s/],
  [/\b(?:before|after)\s+$/, /^any\s/],
  [ENDS_IN_OPERAND, /^at\s+(?:least|most)\b/],
  [/\sat\s+$/, /^(?:least|most)\b/],
];

/** Most keywords are keywords only where they stand: `kind = 2` has none. */
function isKeyword(word, before, after) {
  const opensStatement = /(?:^|:)\s*$/.test(before) || words.prefixes.includes(before.trim().split(/\s+/).at(-1));
  if (words.reserved.includes(word)) return true;
  if (opensStatement && words.beforeName.includes(word) && NAME_FOLLOWS.test(after)) return true;
  if (opensStatement && words.commands.includes(word) && OPERAND_FOLLOWS.test(after)) return true;
  if (opensStatement && words.alone.includes(word) && NOTHING_FOLLOWS.test(after)) return true;
  if (PHRASES.some(([earlier, later]) => earlier.test(before) && later.test(word + after))) return true;
  if (words.statistics.includes(word)) return /\bwith\s+$/.test(before);
  return !opensStatement && words.infix.includes(word) && ENDS_IN_OPERAND.test(before) && OPERAND_FOLLOWS.test(after);
}

function word(stream, text) {
  const before = stream.string.slice(0, stream.start);
  const after = stream.string.slice(stream.pos);
  if (["true", "false", "none"].includes(text)) return "atom";
  if (!/[^.]\.$/.test(before) && isKeyword(text, before, after)) return "keyword";
  if (["self", "holder", "inherited", "turn"].includes(text)) return "atom";
  return after.startsWith("(") || /^\p{Lu}/u.test(text) || /\b(?:kind|def)\s+$/.test(before) ? "typeName" : null;
}

function docstring(stream, open) {
  if (stream.skipTo('"""')) {
    stream.match('"""');
    open.pop();
  } else {
    stream.skipToEnd();
  }
  return "comment";
}

function text(stream, open) {
  if (stream.eat('"')) open.pop();
  else if (stream.eat("{")) open.push("hole");
  else stream.match(/^(?:\\.?|[^"\\{])+/);
  return "string";
}

/** `open` is a stack of what the stream is inside: a docstring, a text, or a hole in a text. */
function token(stream, { open }) {
  if (stream.sol() && open.at(-1) !== "docstring") open.length = 0;
  if (open.at(-1) === "docstring") return docstring(stream, open);
  if (open.at(-1) === "text") return text(stream, open);
  if (stream.eatSpace()) return null;
  if (stream.match(/^#.*/)) return "comment";
  if (stream.match('"""')) {
    open.push("docstring");
    return "comment";
  }
  if (stream.eat('"')) {
    open.push("text");
    return "string";
  }
  if (open.at(-1) === "hole" && stream.eat("}")) {
    open.pop();
    return "string";
  }
  if (stream.match(DICE) || stream.match(NUMBER)) return "number";
  if (stream.match(NAME)) return word(stream, stream.current());
  stream.next();
  return null;
}

/** A new line keeps the indent of the last, and goes one deeper after a colon. */
function indent(context, position) {
  const line = context.lineAt(position, -1);
  return context.lineIndent(line.from, -1) + (/:\s*$/.test(line.text) ? context.unit : 0);
}

const colours = ["keyword", "atom", "typeName", "string", "comment", "number"];

export const dweomer = [
  StreamLanguage.define({ token, startState: () => ({ open: [] }), languageData: { commentTokens: { line: "#" } } }),
  syntaxHighlighting(HighlightStyle.define(colours.map((name) => ({ tag: tags[name], class: `token-${name}` })))),
  indentService.of(indent),
];
