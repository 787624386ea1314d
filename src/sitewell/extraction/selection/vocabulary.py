"""What class names and opening words say about a block."""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import repeat

_KINDS_OF_NAME = (
    "tagmain main",
    "tagarticle",
    "tagnav navigation nav navbar menu menubar megamenu submenu",
    "tagheader banner masthead",
    "tagfooter footer contentinfo",
    "tagaside sidebar aside complementary rail",
    "tagform form search login signup newsletter subscribe",
    "ishidden hidden hide",
    "modal dialog popup drawer overlay cookie cookies consent tooltip dropdown",
    "comment comments reply replies respond",
    "review reviews testimonial testimonials rating",
    "related recommended recommendations similar popular trending recent latest upsell",
    "share social sharing breadcrumb breadcrumbs pagination pager tags toc",
    "author byline bio meta date",
    "promo cta ad ads advertisement sponsored",
    "entry prose markdown rte richtext rich wysiwyg articlebody",
    "post message answer thread topic",
    "product products price",
    "description details specs features overview",
    "faq faqs accordion tagdetails tabpanel tab tabs collapse",
    "card cards tile teaser tagli",
    "carousel slider swiper slick slide",
    "filter filters facet facets sort cart",
    "tagfigure tagfigcaption caption",
    "hero intro",
    "tagtable tagtr",
)
KINDS = len(_KINDS_OF_NAME)
_KIND_BYTES = {word.encode(): 1 << 8 * place for place, words in enumerate(_KINDS_OF_NAME) for word in words.split()}
_KIND_WORDS = frozenset(_KIND_BYTES)
_LOWER_WORDS = bytes(
    ord(char.lower() if char.isalnum() else " ") if char.isascii() else ord(char) for char in map(chr, range(256))
)
_HUMP = re.compile(r"[A-Z][a-z]")
_OPENING = 80
_ZEROS = repeat(0)


@lru_cache(maxsize=4096)
def name_words(names: str) -> frozenset[bytes]:
    if not names.islower():
        names = _HUMP.sub(lambda hump: " " + hump[0], names)
    return frozenset(names.encode().translate(_LOWER_WORDS).split())


def text_words(text: bytes) -> list[bytes]:
    return text.translate(_LOWER_WORDS).split()


def opening_words(text: bytes) -> list[bytes]:
    return text[:_OPENING].translate(_LOWER_WORDS).split()


class Vocabulary:
    """A weight above zero speaks for content. A word that is not known, in any language, weighs nothing."""

    def __init__(self, names: Mapping[str, int], words: Mapping[str, int]) -> None:
        self.names = {name.encode(): weight for name, weight in names.items()}
        self.words = {word.encode(): weight for word, weight in words.items()}
        self.judge_names = lru_cache(maxsize=4096)(self._judge_names)  # A site repeats its names on every page.

    def _judge_names(self, names: str) -> tuple[int, int]:
        """Their weight, and a number with one byte for each kind of name: 1 if it is among them."""
        words = name_words(names)
        kinds = 0
        for word in words & _KIND_WORDS:
            kinds |= _KIND_BYTES[word]
        return sum(map(self.names.get, words, _ZEROS)), kinds

    def judge_words(self, words: list[bytes]) -> int:
        return sum(map(self.words.get, words, _ZEROS))
