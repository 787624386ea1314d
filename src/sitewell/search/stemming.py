"""Takes the inflections off an English word. It is light on purpose: `general` must not find `generator`."""

import re

_PLURAL = re.compile(r"(?<=..[^su])s$|(?<=^.[^aeiosu][^su])s$")
_TENSE = re.compile(r"(.*[aeiouy].*?)(?:ing|(?<!e)ed)")
_DOUBLED = re.compile(r"(?<=..)([bdgmnprt])\1$")
_ACTION = re.compile(r"(?<=....[st])ion$")


def stem(word: str) -> str:
    if len(word) < 4 or not (word.isascii() and word.isalpha()):
        return word
    word = _PLURAL.sub("", word)
    if tense := _TENSE.fullmatch(word):
        word = _DOUBLED.sub(r"\1", tense[1]) if len(tense[1]) > 2 else f"{tense[1]}e"
    word = _ACTION.sub("", word)
    if len(word) > 3:
        word = word.removesuffix("e")
    return f"{word[:-1]}i" if len(word) > 2 and word.endswith("y") else word
