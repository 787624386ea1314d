"""Where a page's pictures, videos and recordings are."""

import re

from turbohtml import Element

_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "src")
_SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_CANDIDATE = re.compile(r"(\S*[^\s,])(?:\s+(\d+(?:\.\d+)?)[wx])?\s*(?:,|$)")
_PLAYER = re.compile(
    r"//(?:[\w-]+\.)*(?:youtube(?:-nocookie)?\.com|youtu\.be|vimeo\.com|loom\.com|wistia\.(?:com|net)|dailymotion\.com"
    r"|vidyard\.com|brightcove\.net|bilibili\.com|twitch\.tv|panopto\.(?:com|eu)|kaltura\.com)/|/videos?/|\.(?:mp4|webm)\b",
    re.I,
)


def image_source(image: Element) -> str | None:
    """The address of the picture that an `img` shows once it has loaded."""
    if image.attr("width") in ("0", "1") and image.attr("height") in ("0", "1"):
        return None  # A tracking pixel.
    if source := _source(image):
        return source
    picture = image.closest("picture")
    for holder in [image, *(picture.select("source") if picture is not None else ())]:
        for name in _SOURCE_SETS:
            value = holder.attr(name) or ""
            if not value.startswith("data:") and (candidates := _CANDIDATE.findall(value[:10_000])):
                return str(max(candidates, key=lambda candidate: float(candidate[1] or 1))[0])
    return None


def played_source(player: Element) -> str | None:
    """None for a frame that is no player, and for a silent loop that only decorates."""
    if player.tag == "lite-youtube":
        return f"https://www.youtube.com/watch?v={name}" if (name := player.attr("videoid")) else None
    if player.tag in ("video", "audio"):
        if player.matches("[autoplay][loop]:not([controls])"):
            return None
        return next(filter(None, map(_source, [player, *player.select("source")])), None)
    source = _source(player)
    is_player = source and (_PLAYER.search(source) or "picture-in-picture" in (player.attr("allow") or ""))
    return source if is_player else None


def _source(element: Element) -> str | None:
    for name in _SOURCES:
        if (source := (element.attr(name) or "").strip()) and not source.startswith("data:"):
            return source
    return None
