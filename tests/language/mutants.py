"""Sound and unsound scripts, damaged at random."""

import re

from language.harness import SCRIPTS, split_cases

_TOKEN = re.compile(r"\n[ ]*|[ ]*(?:\w+%?|[-+*/=!<>.]+|.)")


def _corpus():
    """The cases that are one file, without their comments."""
    for path in sorted(SCRIPTS.glob("*.dw")):
        for case in split_cases(path.read_text(encoding="utf-8")) if path.stem != "limits" else ():
            files = case.files()
            if set(files) <= {"main.dw", "base.dw"}:
                text = "".join(files.values()).replace("use base\n", "")
                yield re.sub(r"\n+", "\n", re.sub(r"(?m)(^| +)# .*", "", text))


CORPUS = list(_corpus())
TOKENS = sorted({token for text in CORPUS for token in _TOKEN.findall(text)})


def mutant(random):
    text = random.choice(CORPUS)
    for _ in range(random.randint(1, 3)):
        text = random.choice([_change_token, _swap_word, _swap_word, _change_line, _change_line])(text or "\n", random)
    return text


def _change_token(text, random):
    tokens = _TOKEN.findall(text)
    at = random.randrange(len(tokens))
    tokens[at : at + random.randint(0, 2)] = random.sample(TOKENS, random.randint(0, 1))
    return "".join(tokens)


def _swap_word(text, random):
    """This usually leaves the syntax sound, and so reaches the later stages."""
    words = list(re.finditer(r"\w+|\[\]", text)) or [re.match("", text)]
    old = random.choice(words)
    new = random.choice([random.choice(words)[0], random.choice(["none", "[]", "{}", "self", "0", "1d4", "inherited"])])
    return text[: old.start()] + new + text[old.end() :]


def _change_line(text, random):
    lines = text.split("\n")
    donor = random.choice([text, random.choice(CORPUS)]).split("\n")
    at, start = random.randrange(len(lines)), random.randrange(len(donor))
    lines[at : at + random.randint(0, 1)] = donor[start : start + random.randint(0, 3)]
    return "\n".join(lines)
