"""Small files that users give: lists, configs, cookies and keys."""

import json
import sys
from contextlib import nullcontext
from pathlib import Path

from sitewell import limits
from sitewell.errors import UsageError


def read_bytes(path: Path | None, most: int = limits.OPTION_FILE_BYTES) -> bytes:
    """Without a path, from standard input."""
    shown = path or "standard input"
    try:
        with path.expanduser().open("rb") if path else nullcontext(sys.stdin.buffer) as file:
            data = file.read(most + 1)
    except OSError as error:
        raise UsageError(f"cannot read {shown}: {(error.strerror or 'it failed').lower()}") from None
    if len(data) > most:
        raise UsageError(f"{shown} is larger than the limit of {most // limits.MB} MB")
    return data


def decoded(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    return data.decode(json.detect_encoding(data), errors="replace")


def read_text(path: Path | None, most: int = limits.OPTION_FILE_BYTES) -> str:
    """With plain line ends."""
    return decoded(read_bytes(path, most)).replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
