"""Ways in which a site offers addresses without end."""

from collections import Counter

from sitewell import urls

_MOST_REPEATS = 4
_MOST_BARREN_HOPS = 10
_MOST_BARREN_QUERIES = 3


def is_endless(url: str, barren: int) -> bool:
    """`barren` counts the pages in a row, on the way here, that held nothing new."""
    parts = urls.split(url)
    if barren >= (_MOST_BARREN_QUERIES if parts.query else _MOST_BARREN_HOPS):
        return True
    if parts.path.count("/") <= _MOST_REPEATS:
        return False
    # Numbers and single letters repeat in honest paths: section numbers, versions, hashed folders.
    names = Counter(name for name in parts.path.split("/") if len(name) > 1 and not name.isdigit())
    return max(names.values(), default=0) > _MOST_REPEATS
