"""The stem of a word, for search and for subjects alike."""

from functools import lru_cache


@lru_cache(maxsize=65_536)
def stem(word: str) -> str:
    """By Snowball's English rules. It takes a word in lower case, and leaves names such as `utf8` as they are."""
    if not (word.isascii() and word.isalpha()):
        return word
    from Stemmer import Stemmer

    # Threads must not share a stemmer, and a new one costs little.
    return str(Stemmer("english", 0).stemWord(word))
