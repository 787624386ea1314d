"""The script that every frame runs before its own."""

import json
from importlib.resources import files

from sitewell.fetch.access.access import Access

HANDLE = "window[Symbol.for('sitewell')]"

_PARTS = ("watch.js", "capture.js", "act.js")
_OFFERED = (
    "parsed, quiet, scroll, scrollScreens, stayInThisTab, targets, press,"
    " now, capture, captureAsFrame, isNeeded, writeIn, pictures"
)


def script(access: Access, tokens: dict[str, str]) -> str:
    """The tokens are written to the local storage of the user's sites alone."""
    names = (*_PARTS, "speculation.js") if access.is_signed_in else _PARTS
    parts = "\n".join((files(__package__) / name).read_text("utf-8") for name in names)
    return f"""(() => {{
        {parts}
        {HANDLE} = {{ {_OFFERED} }};
        if ({json.dumps(access.origins)}.includes(location.origin))
            for (const [name, value] of {json.dumps(list(tokens.items()))}) localStorage.setItem(name, value);
    }})()"""
