"""Code blocks: their exact text and their language, whatever the highlighter."""

import re
from functools import lru_cache

from turbohtml import Element, Text

_TRIMMINGS = (
    "button, clipboard-copy, .linenos, .lineno, .line-number, .linenumber, .line-numbers-rows, .ln, .lnt, .gutter,"
    " .hljs-ln-numbers, .code-line-number, [data-nosnippet], .copy-button, .copybtn, .ttc, .tooltip, style"
)
_NOT_PLAIN = "br, div, p, li, tr, button, clipboard-copy, style, [data-line], [data-nosnippet], code + code"
_MARKED_UP_LINES = re.compile(r'class="[^"]*(?:line|\bln|gutter|copy|tooltip)')
_LINE_TAGS = frozenset({"div", "p", "li", "tr"})
_LINE_CLASSES = frozenset({"line", "token-line", "code-line", "cm-line", "highlight-line", "giallo-l"})
_LANGUAGE_CLASS = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-|text-)?|src-|brush:\s*|sourceCode\s+|code\s+(?=\w+\s+literal))"
    r"(?!line|wrapper|container|sourceCode)([\w+#.-]+)",
    re.I,
)
_LANGUAGE_NAME = re.compile(r"[\w+#.-]{1,30}")
_BARE_LANGUAGES = frozenset(
    "bash c cpp csharp css diff dockerfile go haskell html ini java javascript js json kotlin lua perl php"  # noqa: SIM905
    " powershell python r ruby rust scala sh shell sql swift toml ts typescript xml yaml".split()
)
_SAME_LANGUAGE = {"python3": "python", "none": "text", "plain": "text", "plaintext": "text"}
_NO_LANGUAGE = ("undefined", "auto", "null")
_WRAPPER_LEVELS = 7
_LEADING_BLANK_LINES = re.compile(r"\A(?:[ \t]*\n)+")
_BACKTICKS = re.compile("`{3,}")


def listings(block: Element) -> list[tuple[str, str]]:
    """The language and text of each listing; one `pre` may hold the same example in two dialects."""
    if block.select_one(_NOT_PLAIN) is None and not _MARKED_UP_LINES.search(block.inner_html):
        return [(language(block), _tidy(block.text))]
    block.remove(_TRIMMINGS)
    dialects = [child for child in block.children if isinstance(child, Element) and child.tag == "code"]
    if len({_language_of(dialect) for dialect in dialects}) < 2:
        dialects = [block]
    return [(language(each), _tidy(_lines(each, preformatted=block.tag == "pre"))) for each in dialects]


def fenced(language: str, code: str) -> str:
    fence = "`" * (max(map(len, _BACKTICKS.findall(code)), default=2) + 1)
    return f"{fence}{language}\n{code}\n{fence}"


def language(block: Element) -> str:
    inner = block.select_one("code")
    name = _language_of(inner) if inner is not None else ""
    holder: object = block
    for _ in range(_WRAPPER_LEVELS):
        if name or not isinstance(holder, Element) or holder.tag in ("body", "main", "article", "section"):
            break
        name, holder = _language_of(holder), holder.parent
    if name == "default":  # Sphinx tries Python, and leaves the block uncoloured if that fails.
        return "python" if block.select_one("span[class]") else ""
    return _SAME_LANGUAGE.get(name, name)


def _language_of(element: Element) -> str:
    is_code = element.tag in ("pre", "code")
    name = element.attr("data-language") or element.attr("data-lang")
    if not name and is_code:
        name = element.attr("language") or element.attr("data-code-language")
    name = (name or _language_in(element.attr("class") or "", is_code)).lower()
    return name if _LANGUAGE_NAME.fullmatch(name) and name not in _NO_LANGUAGE else ""


@lru_cache(maxsize=1024)
def _language_in(classes: str, is_code: bool) -> str:
    if match := _LANGUAGE_CLASS.search(classes):
        return match[1]
    names = classes.lower().split()
    if is_code or "highlight" in names:
        return next((name for name in names if name in _BARE_LANGUAGES), "")
    return ""


def _lines(block: Element, *, preformatted: bool) -> str:
    """The text, with a line break wherever a `br` or an element for each line stands for one."""
    parts: list[str] = []
    line_just_ended = False
    # An int on the stack closes a line that began at that place in `parts`.
    stack: list[object] = list(reversed(block.children))
    while stack:
        node = stack.pop()
        if isinstance(node, Text):
            text = node.data
            if line_just_ended and (preformatted or text.isspace()):
                text = text.removeprefix("\n") if preformatted else ""
            line_just_ended = False
            if text:
                parts.append(text)
        elif isinstance(node, int):
            line_just_ended = line_just_ended or len(parts) == node or not parts[-1].endswith("\n")
            if len(parts) == node or not parts[-1].endswith("\n"):
                parts.append("\n")
        elif isinstance(node, Element):
            if node.tag == "br":
                parts.append("" if line_just_ended else "\n")
                line_just_ended = False
            elif _is_line(node):
                if node.tag in _LINE_TAGS and parts and not parts[-1].endswith("\n"):
                    parts.append("\n")
                line_just_ended = False
                stack.append(len(parts))
            stack.extend(reversed(node.children))
            if parts and not parts[-1]:
                parts.pop()
    code = "".join(parts)
    return code if preformatted else code.replace("\xa0", " ")


def _is_line(element: Element) -> bool:
    if element.tag in _LINE_TAGS or element.attr("data-line") is not None:
        return True
    return not _LINE_CLASSES.isdisjoint((element.attr("class") or "").split())


def _tidy(code: str) -> str:
    return _LEADING_BLANK_LINES.sub("", code.replace("\r\n", "\n").replace("\r", "\n")).rstrip()
