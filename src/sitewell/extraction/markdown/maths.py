"""Formulas as TeX: from the source that the page kept, or else from its MathML."""

import re

from turbohtml import Document, Element, Text

_DELIMITED = re.compile(r"\\\((?P<inline>.*)\\\)|\\\[(.*)\\\]|\$\$(.*)\$\$|\$(?P<dollars>.*)\$", re.S)
_DISPLAY_STYLE = re.compile(r"\{\\(?:display|text)style (.*)\}", re.S)
_TEX_SPECIAL = re.compile(r"[{}%#&$_]")
_INVISIBLE_OPERATORS = dict.fromkeys(range(0x2061, 0x2065))
_LAYOUTS = {
    "mfrac": (2, r"\frac{{{0}}}{{{1}}}"),
    "mroot": (2, r"\sqrt[{1}]{{{0}}}"),
    "msup": (2, "{0}^{{{1}}}"),
    "msub": (2, "{0}_{{{1}}}"),
    "msubsup": (3, "{0}_{{{1}}}^{{{2}}}"),
    "munderover": (3, "{0}_{{{1}}}^{{{2}}}"),
    "munder": (2, r"\underset{{{1}}}{{{0}}}"),
    "mover": (2, r"\overset{{{1}}}{{{0}}}"),
}
_DEEPEST = 40

# What MathJax and KaTeX look for in a page's text. The bounds keep a page of unclosed delimiters quick.
_TEX_IN_TEXT = (
    r"\\\((?:(?!\\\().){1,2000}?\\\)|\\\[(?:(?![^\\]\\\[).){1,5000}?\\\]|\$\$.{1,5000}?\$\$"
    r"|\\begin\{(\w+\*?)\}(?:(?!\\begin\{\1\}).){1,5000}?\\end\{\1\}"
)
_TEX_BETWEEN_DOLLARS = r"|(?<![\\\w])\$[^\s$](?:[^$]{0,500}[^\s$\\])?\$(?!\d)"
_DOLLARS_ENABLED = re.compile(r"""["']\$["']\s*,\s*(?:right:\s*)?["']\$["']""")
_TYPESETTERS = ("script[src*=mathjax i]", "script[src*=katex i]", "script[type*=mathjax]", "script#MathJax-script")
_NEVER_TYPESET = "pre, code, script, style, textarea, math, .math, .arithmatex, .katex, .formulaDsp, div.fragment"
_MOST_DELIMITERS = 5_000


def raw_tex_pattern(document: Document) -> re.Pattern[str] | None:
    """What the page's own script would typeset; None if it loads no such script."""
    if all(document.select_one(selector) is None for selector in _TYPESETTERS):
        return None
    has_dollars = any(_DOLLARS_ENABLED.search(script.text) for script in document.select("script"))
    return re.compile(_TEX_IN_TEXT + _TEX_BETWEEN_DOLLARS * has_dollars, re.S)


def mark_raw_tex(root: Element, pattern: re.Pattern[str]) -> None:
    """Wraps the TeX in the page's text as formulas, so that it is not escaped as prose."""
    whole = root.text
    if "\\" not in whole and "$" not in whole:
        return
    for node in [node for node in root.descendants if type(node) is Text]:
        text, parent = node.data, node.parent
        if not 0 < text.count("\\") + text.count("$") < _MOST_DELIMITERS:
            continue
        if isinstance(parent, Element) and parent.closest(_NEVER_TYPESET) is None:
            pieces: list[Element | Text] = []
            reached = 0
            for match in pattern.finditer(text):
                pieces += Text(text[reached : match.start()]), Element("span", {"class": "math"}, [Text(match[0])])
                reached = match.end()
            node.replace_with(*pieces, Text(text[reached:]))


def formula(element: Element) -> tuple[str, bool] | None:
    """The TeX and whether it stands on a line of its own; None if the element holds no formula."""
    if element.tag == "script":
        return element.text.strip(), "display" in (element.attr("type") or "")
    math = element if element.tag == "math" else element.select_one("math")
    if math is not None:
        annotation = math.select_one('annotation[encoding*="tex" i]')
        tex = (annotation.text if annotation is not None else math.attr("alttext") or _from_mathml(math)).strip()
        styled = _DISPLAY_STYLE.fullmatch(tex)
        return styled[1].strip() if styled else tex, math.attr("display") == "block"
    image = element if element.tag == "img" else element.select_one("img[alt]")
    if image is not None:
        source = (image.attr("alt") or "").strip()
        return _undelimited(source) or (source, element.tag == "div")
    number = element.select_one("span.eqno")
    if number is None:
        return _undelimited(element.text.strip())
    found, tag = _undelimited(element.text.replace(number.text, "", 1).strip()), number.text.strip("()¶#\uf0c1 ")
    return found and (rf"{found[0]} \tag{{{tag}}}", found[1])


def _undelimited(source: str) -> tuple[str, bool] | None:
    if source.startswith("\\begin{"):
        return source, True
    match = _DELIMITED.fullmatch(source)
    if match is None:
        return None
    return match[match.lastindex or 0].strip(), match.lastgroup is None


def _from_mathml(element: Element, depth: int = 0) -> str:
    children = [child for child in element.children if isinstance(child, Element)]
    if not children or depth > _DEEPEST:
        text = _TEX_SPECIAL.sub(r"\\\g<0>", element.text.strip().translate(_INVISIBLE_OPERATORS))
        if element.tag == "mtext" and text:
            return rf"\text{{{text}}}"
        return rf"\mathrm{{{text}}}" if element.tag == "mi" and len(text) > 1 and text.isalpha() else text
    parts = [_from_mathml(child, depth + 1) for child in children if not child.tag.startswith("annotation")]
    count, layout = _LAYOUTS.get(element.tag, (-1, ""))
    if len(parts) == count:
        return layout.format(*parts)
    match element.tag:
        case "msqrt":
            return rf"\sqrt{{{''.join(parts)}}}"
        case "mtable":
            return r"\begin{matrix}" + r" \\ ".join(parts) + r"\end{matrix}"
        case "mtr":
            return " & ".join(parts)
        case "mfenced":
            return f"({', '.join(parts)})"
    return "".join(parts)
