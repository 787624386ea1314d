"""The script that every frame runs before its own."""

import json
from importlib.resources import files

HANDLE = "window[Symbol.for('sitewell')]"

_PARTS = ("watch.js", "capture.js", "act.js")
_OFFERED = "parsed, quiet, scroll, press, capture, captureAsFrame, isNeeded, writeIn"


def script(origins: list[str], tokens: dict[str, str]) -> str:
    """The tokens are written to the local storage of these origins alone."""
    parts = "\n".join((files(__package__) / name).read_text("utf-8") for name in _PARTS)
    return f"""(() => {{
        {parts}
        {HANDLE} = {{ {_OFFERED} }};
        if ({json.dumps(origins)}.includes(location.origin))
            for (const [name, value] of {json.dumps(list(tokens.items()))}) localStorage.setItem(name, value);
    }})()"""
