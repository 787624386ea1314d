"""The language that a page declares for a listing. It is never guessed from the code."""

import re
from functools import lru_cache

from turbohtml import Element

_ATTRIBUTES = ("data-language", "data-lang", "data-code-lang", "data-code-language", "data-tagsearch-lang")
_CODE_ATTRIBUTES = (*_ATTRIBUTES, "language", "syntax", "data-enlighter-language")
_IN_CLASS = re.compile(
    r"(?:^|\s)(?:language-|(?:code-|mw-highlight-)?lang[-:]|highlight-(?:source-|text-)?|src-|gatsby-code-|brush:\s*"
    r"|sourceCode\s+(?:numberSource\s+)?|code\s+(?=\w+\s+literal))(?!line|wrapper|container|sourceCode)([\w+#.-]+)",
    re.I,
)
_NAME = re.compile(r"[\w+#.-]{1,30}")
_WELL_KNOWN = frozenset(
    "bash c cpp csharp css diff dockerfile go haskell html ini java javascript js json jsx kotlin lua"  # noqa: SIM905
    " mermaid perl php powershell python r ruby rust scala sh shell sql swift toml ts tsx typescript xml yaml".split()
)
_SAME_LANGUAGE = {"python3": "python", "none": "text", "plain": "text", "plaintext": "text", "shellscript": "sh"}
_NO_LANGUAGE = ("undefined", "auto", "null", "generic")
_WRAPPER_LEVELS = 7
_BEYOND_WRAPPERS = frozenset({"body", "main", "article", "section", "dd", "li"})


def language(block: Element) -> str:
    inner = block.select_one("code, [data-tagsearch-lang]" if block.tag == "div" else "code")
    name = (declared_language(inner) if inner is not None else "") or declared_language(block) or _of_wrapper(block)
    if name == "default":  # Sphinx tries Python, and leaves the block uncoloured if that fails.
        return "python" if block.closest(".highlight-default") and block.select_one("span[class]") else ""
    return _SAME_LANGUAGE.get(name, name)


def declared_language(element: Element) -> str:
    is_code, attributes = element.tag in ("pre", "code"), element.attrs
    classes = element.attr("class") or ""
    name = ""
    if len(attributes) > bool(classes):
        name = next(filter(None, map(element.attr, _CODE_ATTRIBUTES if is_code else _ATTRIBUTES)), "")
        if is_code:  # Confluence has settings, and GitHub's `lang` is a language only if it is not a human one.
            classes = f"{classes} {element.attr('data-syntaxhighlighter-params') or element.attr('lang') or ''}"
    name = (name or _in_classes(classes, is_code)).lower()
    return name if name and _NAME.fullmatch(name) and name not in _NO_LANGUAGE else ""


def _of_wrapper(block: Element) -> str:
    holder = block.parent
    for _ in range(_WRAPPER_LEVELS):
        if not isinstance(holder, Element) or holder.tag in _BEYOND_WRAPPERS:
            break
        if name := declared_language(holder):
            # Around prose, `lang-de` is the language of the page.
            return name if name in _WELL_KNOWN or holder.select_one("p") is None else ""
        holder = holder.parent
    return ""


@lru_cache(maxsize=1024)
def _in_classes(classes: str, is_code: bool) -> str:
    if match := _IN_CLASS.search(classes):
        return match[1]
    names = classes.lower().split()
    if is_code or "highlight" in names or "syntaxhighlighter" in names:
        return next((bare for name in names if (bare := name.removeprefix("sp-")) in _WELL_KNOWN), "")
    return ""
