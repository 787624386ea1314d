"""Tells a page that a script has yet to fill from one that is merely short."""

import re

from turbohtml import Element

from sitewell.extraction.html.parsing import parse
from sitewell.extraction.settings import RawPage
from sitewell.page import Content

_SHORT, _MODEST = 200, 1_500  # In characters. A shell's menu and footer can pass for a modest page.
_SCRIPT_OR_FRAME = re.compile(rb"(?i)<(?:script|iframe)")
_CODE = "script:not([type]), script[type=''], script[type=module], script[type*=script i]"
_FRAMES = (
    "iframe:is([src], [srcdoc])"
    ":not(noscript *, [src=''], [src^='javascript:'], [src^='about:'], [hidden], [width='0'], [width='1'])"
)
_APP_ROOTS = (
    "main, [role=main], #root, #app, #__next, #__nuxt, #___gatsby, #svelte, #q-app, #react-root, #main-app,"
    " #swagger-ui, app-root, redoc, rapi-doc, ui-view, [ng-view], [ui-view], [data-reactroot], [data-app]"
)
_FIELDS = ":is(main, [role=main]) form input:not([type=hidden])"
_SPINNERS = "[aria-busy=true], [role=progressbar], [class*=spinner i], [class*=skeleton i], .loader, .loading, #loading"
_WAITING = re.compile(
    r"(?im)^\W*(?:loading|please wait|one moment|redirecting|chargement|cargando|wird geladen|読み込み中|加载中)"
    r"(?:[^.…\n]{0,30}(?:\.{2,}|…)|\.)?$|^\{\{.+\}\}$"
)
_ASKS_FOR_SCRIPTS = re.compile(
    r"(?im)^.{0,80}\b(?:enable|activate|turn on|requires?|needs?|without) javascript\b.{0,80}$"
)
_LEAVES = re.compile(r"\blocation(?:\.href|\.pathname)?\s*=[^=]|\blocation\.(?:replace|assign|reload)\s*\(")
_FILLS = re.compile(
    r"\bfetch\s*\(|XMLHttpRequest|\.(?:ajax|getJSON|innerHTML|attachShadow)\b|document\.write|\$docsify"
)


def is_shell(content: Content, source: RawPage) -> bool:
    if len(content.text) > _MODEST or not _SCRIPT_OR_FRAME.search(_bytes(source.body)):
        return False
    text = _ASKS_FOR_SCRIPTS.sub("", _WAITING.sub("", content.text))
    length = len("".join(text.split())) - sum(len("".join(heading.text.split())) for heading in content.outline)
    document = parse(source)  # Again, as choosing the content pruned the tree. Only short pages pay for this.
    if length < _SHORT and document.select_one(_FRAMES) is not None:
        return True
    if not (scripts := document.select(_CODE)):
        return False
    code = " ".join(script.text for script in scripts)
    if length <= 0 or _WAITING.search(content.text) or any(map(_is_empty, document.select(_APP_ROOTS))):
        return True
    if length >= _SHORT or document.select_one(_FIELDS) is not None:  # The scripts of a form wait for its user.
        return False
    return bool(_LEAVES.search(code) or _FILLS.search(code)) or document.select_one(_SPINNERS) is not None


def _is_empty(root: Element) -> bool:
    root.remove("script, style, noscript, template")
    return not _WAITING.sub("", root.text).strip() and root.select_one("img, svg, video, input") is None


def _bytes(body: bytes | str) -> bytes:
    return body if isinstance(body, bytes) else body.encode(errors="replace")
