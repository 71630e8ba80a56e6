"""Which words are keywords, and where. Only the reserved ones are lost to a script's own names."""

from itertools import pairwise

from lark import Token


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


RESERVED = _words("and break continue def elif else false for if in is let none not or return true while")

PREFIXES = _words("action extend extern first last patch")
"""Open a line, and are followed by another keyword."""
DECLARING = _words("after before const enum event every kind kinds on record renamed set stat table timer type use var")
"""Open a line, and are followed by a name."""
BINDING = _words("observe vary")
"""Open a statement, and are followed by a name."""
COMMANDS = _words("answer at expect fail given match refuse say test")
"""Open a statement, and are followed by an expression."""
LONE = _words("halt pass prevent")
"""Are a whole statement."""
INFIX = _words("as become by mod on with within")
"""Follow an operand."""
STATISTICS = _words("deviation mean median odds percentile")
"""Follow `with`."""
BOUNDS = _words("least most")
"""Follow an operand and `at`."""

DECLARATION_WORDS = PREFIXES | DECLARING | {"def", "test"}
SOFT = PREFIXES | DECLARING | BINDING | COMMANDS | LONE | INFIX | STATISTICS | BOUNDS | _words("any choose from like")

_LITERALS = _words("NAME INTEGER DECIMAL PERCENT DICE TEXT TRUE FALSE NONE")


def settle_keywords(tokens: list[Token]) -> None:
    """Turn each soft keyword of one logical line into a plain name, unless it stands where the keyword would."""
    opens_line = opens_statement = True
    depth = 0
    for index, token in enumerate(tokens):
        if token.value in SOFT and not _is_keyword(tokens, index, opens_line, opens_statement):
            token.type = "NAME"
        depth += (token.value in ("(", "[", "{")) - (token.value in (")", "]", "}"))
        opens_line = token.value in PREFIXES and token.type != "NAME"
        opens_statement = token.value == ":" and depth == 0


def ends_operand(token: Token) -> bool:
    return token.type in _LITERALS or token.value in (")", "]", "}", "?")


def _is_keyword(tokens: list[Token], index: int, opens_line: bool, opens_statement: bool) -> bool:
    word = tokens[index].value
    before = tokens[index - 1] if index else None
    after = tokens[index + 1] if index + 1 < len(tokens) else None
    name_follows = after is not None and (after.type == "NAME" or after.value in SOFT)
    if before is not None and word in INFIX:
        return ends_operand(before)
    if word == "at" and before is not None and ends_operand(before):
        return after is not None and after.value in BOUNDS
    if word in BOUNDS:
        return index > 1 and tokens[index - 1].type == "AT" and ends_operand(tokens[index - 2])
    if word == "any":
        return before is not None and before.type in ("BEFORE", "AFTER") and name_follows
    if word == "from":
        is_table = any(token.type in ("KINDS", "TABLE") for token in tokens[: min(index, 2)])
        return is_table and after is not None and (after.type == "TEXT" or ends_operand(tokens[index - 1]))
    if word in STATISTICS:
        return before is not None and before.type == "WITH"
    if word == "like":
        return before is not None and before.value == "->" and name_follows
    if word in PREFIXES:
        return opens_line and after is not None and (name_follows or after.value == "def")
    if word == "kinds" and before is not None and before.type in ("PATCH", "EXTEND"):
        return True
    if word == "renamed" and after is not None and after.type == "TEXT":
        return opens_line
    if word == "const" and before is not None and before.type == "VARY":
        return name_follows
    if word in DECLARING:
        return opens_line and name_follows
    if not opens_statement:
        return False
    if word in LONE:
        return after is None
    if word == "choose":
        return index == 0 and [token.value for token in tokens[1:]] == [":"]
    if word in BINDING:
        return name_follows
    if word == "given":
        return _must_be_condition(tokens[index + 1 :])
    if word == "refuse":
        return _is_refusal(tokens[index + 1 :])
    if word in COMMANDS and after is not None and after.value == "+":
        return index == 0 and _has_signed_operand(tokens)
    return word in COMMANDS and after is not None and _starts_operand(tokens[index], after)


def _is_refusal(rest: list[Token]) -> bool:
    """Whether what follows `refuse` cannot follow a name. The checker settles `refuse(x)` and `refuse[x]`."""
    if not rest:
        return False
    first, *others = rest
    if first.value in INFIX:  # as in `refuse become compost()`
        return not others or not _starts_operand(first, others[0])
    if first.value not in ("(", "["):
        return first.type in _LITERALS or first.value in SOFT
    depth = 0
    for before, token in pairwise(rest):
        depth += (before.value in ("(", "[", "{")) - (before.value in (")", "]", "}"))
        is_list = first.value == "[" and depth == 1 and token.value in (",", "for")
        if is_list or (depth == 0 and token.value == "as" and ends_operand(before)):
            return True
        if depth == 0 and token.value in ("=", "+=", "-=", "*=", "//=", ":", ",", "(", "."):
            break
    return False


def _must_be_condition(rest: list[Token]) -> bool:
    """Whether what follows `given` could not follow a name. `given (a or b)` could, so the checker decides that one."""
    if not rest:
        return False
    first, *others = rest
    if first.value == "[":
        return not _is_subscript(others)
    if first.value == "not":
        return not (others and others[0].value == "in")
    if first.value in INFIX:
        return not (others and (others[0].type in _LITERALS or others[0].value in (*SOFT, "(", "[", "-")))
    return first.type in _LITERALS or first.value in SOFT or first.value == "{"


def _is_subscript(after_bracket: list[Token]) -> bool:
    """Whether the square brackets hold exactly one expression."""
    depth = 0
    for position, token in enumerate(after_bracket):
        if depth == 0 and token.value in (",", "for", "]"):
            return token.value == "]" and position > 0
        depth += (token.value in ("(", "[", "{")) - (token.value in (")", "]", "}"))
    return True


def _has_signed_operand(line: list[Token]) -> bool:
    """As in `answer +2`. In `answer + 2`, or in an arm of a `match`, the first word is a name."""
    word, sign, *rest = line
    is_sign = bool(rest) and word.end_pos != sign.start_pos and sign.end_pos == rest[0].start_pos
    return is_sign and all(token.value != ":" for token in rest)


def _starts_operand(word: Token, after: Token) -> bool:
    if after.value in ("(", "["):
        return after.start_pos != word.end_pos  # `test(x)` is a call and `answer[0]` an index
    return after.type in _LITERALS or after.value in SOFT or after.value in ("{", "-", "not")
