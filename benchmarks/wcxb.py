"""The development pages of WCXB, and its score.

WCXB is a web content extraction benchmark by Murrough Foley (2026), CC BY 4.0. Its labels were drafted by a model
and reviewed by people. The file holds one JSON object a line, with the fields of `Page`.
"""

import json
import lzma
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

DATA = Path(__file__).resolve().parents[2] / "shared/data/wcxb/dev.jsonl.xz"
FOLDS = 5
FOLD_MODELS = Path(__file__).resolve().parents[1] / ".cache/selection-folds"

_WORD = re.compile(r"\w+")
_SECOND_LEVELS = frozenset({"co", "com", "org", "net", "ac", "edu", "gov"})


class Page(NamedTuple):
    url: str
    type: str
    main_content: str
    html: str

    @property
    def domain(self) -> str:
        """The registered domain, erring towards larger groups: all of github.io is one."""
        labels = (urlsplit(self.url).hostname or "").split(".")
        under_country = len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in _SECOND_LEVELS
        return ".".join(labels[-3 if under_country else -2 :])

    @property
    def fold(self) -> int:
        """A brand's sites in several countries share their templates, so they share a fold too."""
        return zlib.crc32(self.domain.partition(".")[0].encode()) % FOLDS


def pages(path: Path = DATA) -> Iterator[Page]:
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        for line in lines:
            record = json.loads(line)
            yield Page(*(record[field] or "" for field in Page._fields))


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def f1(extracted: str, expected: str) -> float:
    """Between two bags of words. Nothing extracted where nothing is expected is a full score."""
    found, wanted = Counter(words(extracted)), Counter(words(expected))
    total = found.total() + wanted.total()
    return 2 * (found & wanted).total() / total if total else 1.0
