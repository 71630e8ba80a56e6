"""Pygments lexers for scripts and for REPL transcripts. Installing Dweomer registers them."""

import re
from collections.abc import Iterator
from typing import Any, ClassVar

from pygments.lexer import Lexer, RegexLexer, bygroups, do_insertions, include, words  # type: ignore[attr-defined]
from pygments.token import Comment, Generic, Keyword, Name, Number, Operator, Punctuation, String, Whitespace

from dweomer.checker.builtins import BUILTIN_NAMES
from dweomer.syntax import keywords

_MARKS = r"\u0300-\u036f\u0900-\u0e7f"
_NAME = rf"[^\W\d][\w{_MARKS}]*"
_END = rf"(?![\w{_MARKS}])"
_STARTS_NAME = r"(?=[ \t]+(?!(?:in|is|if|and|or|not|mod|become)\b)[^\W\d])"
_STARTS_OPERAND = r"""(?=[ \t]+(?!(?:in|is|if|and|or|mod|become)\b|-=)[\w"(\[{-]|")"""
_AFTER_OPERAND = r"""(?<=[\w)\]}"?%!])"""
_INFIX = "|".join(sorted(keywords.INFIX))
_STATISTICS = "|".join(sorted(keywords.STATISTICS))
_CONSTANTS = {"true", "false", "none"}


def _any(choices: frozenset[str] | set[str], suffix: str = _END) -> Any:
    return words(sorted(choices), suffix=suffix)


class DweomerLexer(RegexLexer):
    """A soft keyword is one only where the parser would take it for one: `kind = 2` has none."""

    name = "Dweomer"
    aliases: ClassVar = ["dweomer", "dw"]
    filenames: ClassVar = ["*.dw"]
    mimetypes: ClassVar = ["text/x-dweomer"]

    tokens: ClassVar = {
        "root": [
            (r"\n", Whitespace),
            (r"(?=.)[ \t]*", Whitespace, "line"),
        ],
        "line": [
            (_any(keywords.PREFIXES, _STARTS_NAME), Keyword),
            (rf"(def|on|set|event)([ \t]+)({_NAME})", bygroups(Keyword, Whitespace, Name.Function), ("#pop", "code")),
            (
                rf"(kind|type|enum|record|table)([ \t]+)(?!is\b|in\b)({_NAME})",
                bygroups(Keyword, Whitespace, Name.Class),
                ("#pop", "code"),
            ),
            (rf"(before|after)([ \t]+)(any){_STARTS_NAME}", bygroups(Keyword, Whitespace, Keyword), ("#pop", "code")),
            (r'renamed(?=[ \t]+")', Keyword, ("#pop", "code")),
            (_any(keywords.DECLARING, _STARTS_NAME), Keyword, ("#pop", "code")),
            (r"(kinds|choose)(?=:[ \t]*(?:#|$))", Keyword, ("#pop", "code")),
            (r"[ \t]+", Whitespace),
            (r"", Whitespace, ("#pop", "code", "statement")),
        ],
        "statement": [
            (r"[ \t]+", Whitespace),
            (rf"(vary)([ \t]+)(const){_STARTS_NAME}", bygroups(Keyword, Whitespace, Keyword), "#pop"),
            (_any(keywords.BINDING, _STARTS_NAME), Keyword, "#pop"),
            (_any(keywords.COMMANDS, _STARTS_OPERAND), Keyword, "#pop"),
            (_any(keywords.LONE, r"(?=[ \t]*(?:#|$))"), Keyword, "#pop"),
            (r"", Whitespace, "#pop"),
        ],
        "code": [
            (r"$", Whitespace, "#pop"),
            (r":", Punctuation, "statement"),
            include("expression"),
        ],
        "brackets": [(r"[)\]}]", Punctuation, "#pop"), (r"\n", Whitespace), include("expression")],
        "expression": [
            (
                rf"{_AFTER_OPERAND}([ \t]+)(with)([ \t]+)({_STATISTICS}){_END}",
                bygroups(Whitespace, Keyword, Whitespace, Keyword),
            ),
            (
                rf"{_AFTER_OPERAND}([ \t]+)({_INFIX})(?=[ \t]+[\w\"(\[-])(?![ \t]+(?:in|is|if|and|or)\b)",
                bygroups(Whitespace, Keyword),
            ),
            (
                rf"{_AFTER_OPERAND}([ \t]+)(at)([ \t]+)(least|most){_END}",
                bygroups(Whitespace, Keyword, Whitespace, Keyword),
            ),
            (r'([ \t]+)(from)(?=[ \t]*")', bygroups(Whitespace, Keyword)),
            (r"(->)([ \t]+)(like)(?=[ \t]+\w)", bygroups(Operator, Whitespace, Keyword)),
            (r"[^\S\n]+", Whitespace),
            (r"#.*", Comment.Single),
            (r'"""[\s\S]*?"""', String.Doc),
            (r'"', String, "text"),
            (r"(?:[0-9]+[dD][0-9]+|[0-9]*[dD]%)(?:[kKdD][hHlL][0-9]+|!(?!=))?|[dD][0-9]+!(?!=)", Number.Dice),
            (r"[0-9]+(\.[0-9]+)?%|[0-9]+(_[0-9]+)*\.[0-9]+", Number.Float),
            (r"[0-9]+(_[0-9]+)*", Number.Integer),
            (r"\.\.|->|//=?|[-+*=!<>]=|[-+*/<>=?]", Operator),
            (rf"(\.)({_NAME})", bygroups(Punctuation, Name.Attribute)),
            (_any(_CONSTANTS), Keyword.Constant),
            (_any(keywords.RESERVED - _CONSTANTS), Keyword),
            (_any({"self", "holder", "inherited", "turn"}), Name.Builtin.Pseudo),
            (_any(BUILTIN_NAMES, r"(?=\()"), Name.Builtin),
            (rf"{_NAME}(?=\()", Name.Function),
            (rf"[A-Z][\w{_MARKS}]*", Name.Class),
            (_NAME, Name),
            (r"[(\[{]", Punctuation, "brackets"),
            (r"[,:|.)\]}]", Punctuation),
        ],
        "text": [
            (r'"|$', String, "#pop"),
            (r"\\.?", String.Escape),
            (r"\{", String.Interpol, "hole"),
            (r'[^"\\{\n]+', String),
        ],
        "hole": [(r"\}|$", String.Interpol, "#pop"), include("expression")],
    }


class TranscriptLexer(Lexer):
    name = "Dweomer REPL"
    aliases: ClassVar = ["dweomer-repl"]

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, Any, str]]:
        for piece in re.finditer(r"(?P<input>^>>> .*\n(?:\.\.\.(?: .*)?\n)*)|.*\n|.+", text, re.MULTILINE):
            if not piece["input"]:
                yield piece.start(), Generic.Error if piece[0].startswith("error") else Generic.Output, piece[0]
                continue
            code = ""
            cues = []
            for cue, command, line in re.findall(r"(>>> |\.\.\. ?)(:\w+)?(.*\n)", piece[0]):
                tokens = [(0, Generic.Prompt, cue), (len(cue), Keyword, command)]
                cues.append((len(code), tokens if command else tokens[:1]))
                code += line
            for offset, sort, value in do_insertions(cues, DweomerLexer().get_tokens_unprocessed(code)):
                yield piece.start() + offset, sort, value
