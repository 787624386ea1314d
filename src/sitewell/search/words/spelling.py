"""Corrects the words of a query that no page has."""

import re
from collections.abc import Iterable, Iterator, Sequence
from string import ascii_lowercase

from rapidfuzz import process
from rapidfuzz.distance import OSA

from sitewell.search.passages import Passage
from sitewell.search.words.terms import tokens_of
from sitewell.stemming import stems
from sitewell.store.search.index import SearchIndex
from sitewell.store.search.records import Candidate

# Not a part of a name, a flag or a path, which mean what they say.
WORD = re.compile(r"(?<![\w`./:-])[^\W\d_]{4,24}(?![\w`/(]|[.:-]+\w)")

_ALPHABETS = (ascii_lowercase, "абвгдежзиклмнопрстуфхцчшщъыьэюяіє", "αβγδεζηθικλμνξοπρστυφχψω")
_LEAST_TO_ALTER = 5  # A shorter word is one letter away from too many others.
_LEAST_FOR_TWO_SLIPS = 8
_SAMPLED_CHUNKS = 30
_COUNTED = 500


def on_the_site(index: SearchIndex, word: str, language: str, dictionary: Sequence[str]) -> str | None:
    """The likeliest word that the index has. Its terms are stems, so each guess is stemmed and looked up."""
    for guesses in _guesses("".join(tokens_of(word.casefold())), dictionary):
        terms = {guess: term for guess, term in zip(guesses, stems(guesses, language), strict=True) if term.isalpha()}
        if not terms:
            continue
        chunks = index.candidates(index.words.some([(term,) for term in set(terms.values())], _SAMPLED_CHUNKS))
        held = set(" ".join(field for chunk in chunks for field in chunk.fields).split())
        likely = [guess for guess, term in terms.items() if term in held]
        # Many a guess has a real stem and is still no word.
        real = [guess for guess in likely if guess in dictionary] or _as_written(chunks, likely)
        if real:
            tallies = index.words.tally([(terms[guess],) for guess in real], _COUNTED)
            return max(zip(real, tallies, strict=True), key=lambda each: each[1].found)[0]
    return None


def in_the_language(word: str, dictionary: Sequence[str]) -> str | None:
    """For a word that the site does not use. The dictionary has its commonest words first."""
    return next(iter(_in_dictionary(word.lower(), dictionary, int(len(word) >= _LEAST_TO_ALTER))), None)


def _as_written(chunks: Iterable[Candidate], guesses: Sequence[str]) -> list[str]:
    if not guesses:
        return []
    passages = (Passage.unpacked(chunk.passage) for chunk in chunks)
    words = set(" ".join(f"{each.title} {each.chunk.text}" for each in passages).casefold().split())
    initials = tuple({guess[0] for guess in guesses})
    alike = (word for word in words if not (word.isascii() and word.isalpha()) or word.startswith(initials))
    written = set(tokens_of(" ".join(alike)))
    return [guess for guess in guesses if guess in written]


def _guesses(word: str, dictionary: Sequence[str]) -> Iterator[list[str]]:
    yield _slips(word)
    if len(word) >= _LEAST_FOR_TWO_SLIPS:
        yield _in_dictionary(word, dictionary, 2)


def _slips(word: str) -> list[str]:
    """The words that one slip of the fingers would turn into this one. Few people get the first letter wrong."""
    alphabet = next((each for each in _ALPHABETS if any(letter in each for letter in word)), "")
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    guesses = [left + right[1] + right[0] + right[2:] for left, right in cuts[:-2]]
    guesses += [left + letter + right for left, right in cuts[1:] for letter in alphabet]
    if len(word) >= _LEAST_TO_ALTER:
        guesses += [left + right[1:] for left, right in cuts[1:-1]]
        guesses += [left + letter + right[1:] for left, right in cuts[1:-1] for letter in alphabet]
    return list(dict.fromkeys(guesses))


def _in_dictionary(word: str, dictionary: Sequence[str], slips: int) -> list[str]:
    near = process.extract(word, dictionary, scorer=OSA.distance, score_cutoff=slips, limit=20) if slips else []
    return [each for each, _, _ in near if each[0] == word[0]]
