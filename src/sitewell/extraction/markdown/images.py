"""The address of the picture that an `img` shows once it has loaded."""

import re

from turbohtml import Element

_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "src")
_SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_CANDIDATE = re.compile(r"(\S*[^\s,])(?:\s+(\d+(?:\.\d+)?)[wx])?\s*(?:,|$)")


def source_of(image: Element) -> str | None:
    if image.attr("width") in ("0", "1") and image.attr("height") in ("0", "1"):
        return None  # A tracking pixel.
    for name in _SOURCES:
        if (source := (image.attr(name) or "").strip()) and not source.startswith("data:"):
            return source
    picture = image.closest("picture")
    for holder in [image, *(picture.select("source") if picture is not None else ())]:
        for name in _SOURCE_SETS:
            value = holder.attr(name) or ""
            if not value.startswith("data:") and (candidates := _CANDIDATE.findall(value[:10_000])):
                return str(max(candidates, key=lambda candidate: float(candidate[1] or 1))[0])
    return None
