"""Formulas as TeX: from the source that the page kept, or else from its MathML."""

import re

from turbohtml import Element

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

# What MathJax and KaTeX look for in a page's text.
TEX_IN_TEXT = re.compile(r"(\\\(.+?\\\)|\\\[.+?\\\]|\$\$.+?\$\$|\\begin\{(\w+\*?)\}.+?\\end\{\2\})", re.S)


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
        return undelimited(source) or (source, element.tag == "div")
    return undelimited(element.text.strip())


def undelimited(source: str) -> tuple[str, bool] | None:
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
