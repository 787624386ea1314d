"""Finds the OpenAPI file that Swagger UI, Redoc, RapiDoc, Scalar or Stoplight Elements would show."""

import json
import re
from dataclasses import replace
from itertools import islice

from turbohtml import Document

from sitewell.extraction.html.links import Resolver, web_links
from sitewell.page import Content

_ATTRIBUTE_OF_TAG = {"redoc": "spec-url", "rapi-doc": "spec-url", "elements-api": "apidescriptionurl"}
_STARTS_A_VIEWER = re.compile(r"SwaggerUI(?:Bundle)?\s*\(|Redoc\.(?:init|hydrate)\s*\(|createApiReference\s*\(")
_SETUP_SCRIPT = re.compile(r"(?:swagger-?(?:ui-)?init(?:ializer)?|(?:^|/)index)\.js(?:$|\?)", re.I)
_ADDRESS = re.compile(r"""(?:\b(?:url|configUrl|specUrl)["']?\s*:|Redoc\.init\s*\()\s*["'`]([^"'`\s$]{1,2000})["'`]""")
_INLINE = re.compile(r"""(?:\b(?:spec|swaggerDoc|data)["']?\s*[:=]|Redoc\.init\s*\()\s*(?=\{\s*")""")
_MOST_INLINE = 5


def descriptions_in(document: Document, resolver: Resolver) -> tuple[tuple[str, ...], str | None]:
    """The addresses of the files, or of scripts that name them; and the file itself if the page holds it."""
    if not (scripts := document.select("script")):
        return (), None
    viewers = list(document.iter_elements(_ATTRIBUTE_OF_TAG))  # One walk, as no index holds tags that HTML lacks.
    hrefs = [each.attr(name) or "" for tag, name in _ATTRIBUTE_OF_TAG.items() for each in viewers if each.tag == tag]
    hrefs += [each.attr("data-url") or "" for each in document.select("script#api-reference")]
    inline = None
    for script in scripts:
        if _STARTS_A_VIEWER.search(code := script.text):
            hrefs += addresses_in(code)
            inline = inline or inline_description(code)
    if not hrefs and document.select_one("div#swagger-ui") is not None:
        hrefs = [source for script in scripts if _SETUP_SCRIPT.search(source := script.attr("src") or "")]
    return web_links(filter(None, hrefs), resolver), inline


def joined(page: Content, references: list[Content]) -> Content:
    """The page's own text, and then each reference. A viewer's title seldom says whose API it shows."""
    parts, name = [page, *references], references[0].title
    return replace(
        page,
        title=page.title if name in page.title else " - ".join(filter(None, (name, page.title))),
        markdown="\n\n".join(part.markdown for part in parts if part.markdown),
        text="\n\n".join(part.text for part in parts if part.text),
        outline=tuple(heading for part in parts for heading in part.outline),
        images=tuple(dict.fromkeys(image for part in parts for image in part.images)),
    )


def addresses_in(code: str) -> list[str]:
    """In a viewer's settings, whether they are a script or JSON."""
    return _ADDRESS.findall(code.replace("\\/", "/"))


def inline_description(code: str) -> str | None:
    for opening in islice(_INLINE.finditer(code), _MOST_INLINE):
        try:
            value, end = json.JSONDecoder().raw_decode(code, opening.end())
        except (ValueError, RecursionError):
            continue
        if "openapi" in value or "swagger" in value:
            return code[opening.end() : end]
    return None
