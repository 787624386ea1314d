"""Takes out of a page what holds no prose, and brings in what is shown only without scripts."""

from turbohtml import Element

_UNREAD = ("script", "style", "template", "select", "textarea", "noscript", "svg")
_FALLBACK_SHARE = 0.5
_SHORTEST_FALLBACK = 300  # Less is a request to turn scripts on.


def remove_unread(body: Element) -> None:
    fallbacks = []
    for element in list(body.iter_elements(_UNREAD)):
        tag = element.tag
        if tag == "noscript":
            fallbacks.append(element)
        elif tag == "svg":  # Its labels are never written, and its paths slow every later walk.
            element.clear()
        elif tag != "script" or not (element.attr("type") or "").startswith("math/tex"):
            element.extract()
    longest = max(fallbacks, key=_length, default=None)
    is_content = longest is not None and _length(longest) > _SHORTEST_FALLBACK
    if longest is not None and is_content and _length(longest) > _FALLBACK_SHARE * _length(body):
        longest.tag = "div"
        fallbacks.remove(longest)
    for element in fallbacks:
        element.extract()


def _length(element: Element) -> int:
    return len("".join(element.text.split()))
