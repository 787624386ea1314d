"""Documents have no code element: a fixed-width font is the only sign of code."""

import re
from functools import lru_cache

_FIXED_WIDTH = re.compile(
    r"mono(?!type)|courier|consol|menlo|monaco|typewriter|(?:source|fira|cascadia) ?code|nimbusmon|\b(?:cm|sf|tx)tt",
    re.I,
)


@lru_cache(maxsize=1024)
def is_fixed_width(font: str) -> bool:
    return _FIXED_WIDTH.search(font) is not None
