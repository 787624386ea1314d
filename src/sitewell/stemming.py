"""The stem of a word, for search and for subjects alike."""

from functools import lru_cache

ENGLISH = "en"

# Those that Snowball has rules for, by their ISO 639-1 codes.
LANGUAGES = frozenset(
    "ar ca cs da de el en es et eu fi fr ga hi hu hy id it lt ne nl no pl pt ro ru sr sv ta tr".split()  # noqa: SIM905
)
# Search takes accents off first. These languages' rules then need a second pass to bring a word's forms together.
_TWICE = ("fr", "pt", "ru")


@lru_cache(maxsize=65_536)
def stem(word: str, language: str = ENGLISH) -> str:
    """By Snowball's rules. It takes a word in lower case, and leaves names such as `utf8` as they are."""
    if language == ENGLISH and not (word.isascii() and word.isalpha()):
        return word
    if "_" in word or any(map(str.isdigit, word)):
        return word
    return stems([word], language)[0] or word


def stems(words: list[str], language: str) -> list[str]:
    """Of words that are all letters."""
    from Stemmer import Stemmer

    stemmer = Stemmer(language, 0)  # Threads must not share one, and a new one costs little.
    once = stemmer.stemWords(words)
    return list(stemmer.stemWords(once) if language in _TWICE else once)
