"""Code blocks: their exact text, whatever the highlighter."""

import re

from turbohtml import Element, Text

from sitewell.extraction.markdown.languages import declared_language, language

_TRIMMINGS = (
    "button, clipboard-copy, style, script, .linenos, .lineno, .line-number, .linenumber, .line-numbers-rows, .ln,"
    " .lnt, .gutter, .hljs-ln-numbers, .code-line-number, .blob-num, [data-nosnippet], .copy-button, .copybtn, .ttc,"
    " .tooltip, .twoslash-popup-container, .CodeMirror-linenumber"
)
_LINES = (
    "div, p, li, tr, pre, [data-line], [data-ds--code--row],"
    " .line, .token-line, .code-line, .cm-line, .highlight-line, .giallo-l"
)
_TITLE_BAR = (
    ":is(div, header, figcaption):is(:has(button), [class*=header i], [class*=title i], [class*=toolbar i])"
    ":not(:has(code, .cm-content))"
)
_REMOVED, _ADDED = ".ec-line.del, .line.diff.remove", ".ec-line.ins, .line.diff.add"
_BLOCK_TAGS = frozenset({"div", "p", "li", "tr", "pre"})
# A way of setting numbers apart from code, and how many of them make it sure.
_LINE_NUMBERS = (
    ('[style*="user-select"], [class*=select-none], [aria-hidden=true], [class*=line i][class*=num i]', 1),
    ("div:first-child:not(:last-child)", 2),
    ("span:first-child:has(+ div)", 1),
)
# Looking for these in the markup is many times quicker than matching the selectors above.
_TELLING_TAGS = ("br", "button", "clipboard-copy", "style", "script", "xmp", *_BLOCK_TAGS)
_TELLING_WORDS = ("line", "Line", "giallo", '"ln', "gutter", "copy", "tool", "twoslash", "select", "data-", "aria-")
_GUTTER_NAME = re.compile(r"line-?n|gutter", re.I)

# Lone surrogates, which decoded text never holds.
_LINE_START, _LINE_END = "\ud810", "\ud811"
_BETWEEN_LINES = re.compile(rf"(?:^|(?<=[{_LINE_START}{_LINE_END}]))\s+(?={_LINE_START})|(?<={_LINE_END})\s+")
_ONE_LINE_END = re.compile(f"\n{_LINE_END}+|{_LINE_END}+\n?")
_START_IN_MID_LINE = re.compile(f"(?<=[^\n{_LINE_START}]){_LINE_START}")
_LEADING_BLANK_LINES = re.compile(r"(?:[ \t]*\n)*")
_BACKTICKS = re.compile("`{3,}")


def listings(block: Element) -> list[tuple[str, str]]:
    """The language and text of each listing; one `pre` may hold the same example in two dialects."""
    text = block.text
    if text.lstrip()[:1].isdigit() and _is_gutter(block, text):
        return []
    if _is_plain(block):
        return [(language(block), _trimmed(text))]
    _remove_title_bar(block)
    block.remove(_TRIMMINGS)
    _remove_unnamed_line_numbers(block)
    if block.select_one(_REMOVED) is not None:
        return [("diff", _trimmed(_as_diff(block)))]
    dialects = [child for child in block if isinstance(child, Element) and child.tag == "code"]
    if len({declared_language(dialect) for dialect in dialects}) < 2:
        dialects = [block.select_one("xmp") or block]  # What surrounds an `xmp` only indents the markup.
    return [(language(each), _trimmed(_shown_text(each))) for each in dialects]


def fenced(language: str, code: str) -> str:
    fence = "`" * (max(map(len, _BACKTICKS.findall(code))) + 1) if "```" in code else "```"
    return f"{fence}{language}\n{code}\n{fence}"


def _is_plain(block: Element) -> bool:
    """Whether the block's text is the code, with nothing to remove and no line to break."""
    if len(block) == 1 and type(block[0]) is Text:
        return True
    if next(block.iter_elements(_TELLING_TAGS), None) is not None:
        return False
    markup = block.inner_html
    return "</code><code" not in markup and not any(map(markup.__contains__, _TELLING_WORDS))


def _remove_title_bar(block: Element) -> None:
    """Some pages put the language's name and a copy button within the `pre`, above the code."""
    inner = block.select_one(".cm-content, code")
    bar = block.select_one(_TITLE_BAR) if inner is not None else None
    if bar is None or inner is None or inner in bar.ancestors or not inner.text.strip():
        return
    bar.remove(_TRIMMINGS)
    if len(name := bar.extract().text.split()) == 1 and name[0].isalpha() and not language(block):
        block.attrs["data-language"] = name[0].lower()


def _counts_up(words: list[str]) -> bool:
    if not all(word.isdecimal() and len(word) < 8 for word in words):
        return False
    return all(int(word) == int(words[0]) + step for step, word in enumerate(words))


def _is_gutter(block: Element, text: str) -> bool:
    """Whether the block holds nothing but the line numbers of the listing beside it."""
    if not _counts_up(text.split()):
        return False
    is_beside_code = block.closest("tr:only-child > td:first-child:has(+ td pre)") is not None
    return is_beside_code or bool(_GUTTER_NAME.search(block.attr("class") or "") and block.matches(":has(~ pre)"))


def _remove_unnamed_line_numbers(block: Element) -> None:
    """Where classes are generated or absent, they are numbers that count up and are set apart from the code."""
    if not block.text.lstrip()[:1].isdigit():
        return
    for selector, fewest in _LINE_NUMBERS:
        numbers = [each for each in block.select(selector) if each.text.strip().isdecimal()]
        numbers = [each for each in numbers if each.select_one(selector) is None]
        if len(numbers) >= fewest and _counts_up([number.text.strip() for number in numbers]):
            for number in numbers:
                number.extract()
            return


def _as_diff(block: Element) -> str:
    """A style sheet draws the signs; without them, a line to delete would read as one to write."""
    for line in block.select(".ec-line, .line"):
        sign = "-" if line.matches(_REMOVED) else "+" if line.matches(_ADDED) else " "
        (line.select_one("div.code") or line).insert(0, Text(sign))
    return _shown_text(block)


def _shown_text(block: Element) -> str:
    """The text, with a line break wherever a `br` or an element for each line stands for one."""
    breaks = block.select("br")
    for line_break in breaks:
        line_break.replace_with(Text("\n"))
    for line in block.select(_LINES):
        if line.tag in _BLOCK_TAGS or not line.text:  # An empty element is a blank line.
            line.insert(0, Text(_LINE_START))
        if line.tag == "tr":
            for gap in [child for child in line if isinstance(child, Text) and child.data.isspace()]:
                gap.extract()
        line.append(Text(_LINE_END))
    text = block.text
    is_preformatted = block.tag in ("pre", "code")
    if not is_preformatted:
        text = _BETWEEN_LINES.sub("", text)
    text = _START_IN_MID_LINE.sub("\n", _ONE_LINE_END.sub("\n", text)).replace(_LINE_START, "")
    # Markup that breaks its lines by hand indents them with no-break spaces, which no compiler takes.
    return text if is_preformatted and not breaks else text.replace("\xa0", " ")


def _trimmed(code: str) -> str:
    if "\r" in code:
        code = code.replace("\r\n", "\n").replace("\r", "\n")
    return (_LEADING_BLANK_LINES.sub("", code, count=1) if code[:1].isspace() else code).rstrip()
