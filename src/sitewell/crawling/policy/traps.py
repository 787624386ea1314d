"""Ways in which a site offers pages that are not there."""

import re
from collections import Counter

from sitewell import urls
from sitewell.page import Content

_MOST_REPEATS = 4
_MOST_BARREN_HOPS = 10
_MOST_BARREN_QUERIES = 3
_LONGEST_APOLOGY = 600
_NOT_FOUND = re.compile(
    r"\W*(?:(?:oops|whoops|sorry|error|http|404)\W*)*"
    r"(?:404|(?:(?:the|this|that) )?(?:(?:page|article|file|content|document) )?"
    r"(?:(?:was |is )?not found|(?:can ?not|can[’']t|could ?not|couldn[’']t) be found|does(?: not|n[’']t) exist)"
    r"|(?:seite )?nicht gefunden|page (?:introuvable|non trouvée)|página (?:no|não) encontrada|pagina non trovata"
    r"|pagina niet gevonden|страница не найдена|ページが見つかりません(?:でした)?|页面(?:未找到|不存在))"
    r"(?:\W+(?:404|error))*\W*",
    re.I,
)
_TITLE_PARTS = re.compile(r" [|–—·:-] ")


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


def is_soft_404(content: Content, linked_url: str) -> bool:
    """A short page that says only that there is no page. One that was linked as being about that is real."""
    if len(content.text) > _LONGEST_APOLOGY or re.search(r"404|not.?found", urls.split(linked_url).path, re.I):
        return False
    names = _TITLE_PARTS.split(content.title) + [heading.text for heading in content.outline[:1]]
    return any(_NOT_FOUND.fullmatch(name[:100]) for name in names)
