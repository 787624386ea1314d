"""A PDF's information dictionary: pdf-oxide reads only XMP, which browsers, TeX and LibreOffice do not write."""

import re

_REFERENCE = re.compile(rb"/Info\s+(\d+)\s+0\s+R")
_ENTRY = re.compile(
    rb"/(Title|Author|Subject|CreationDate|ModDate)\s*"
    rb"(?:<([0-9A-Fa-f\s]*)>|\(((?:\\.|[^\\()]|\((?:\\.|[^\\()])*\))*)\))",
    re.S,
)
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|\r?\n|(.))", re.S)
_CONTROLS = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"b": b"\b", b"f": b"\f"}
_DATE = re.compile(r"D:(\d{4})(\d\d)(\d\d).*", re.S)
_LONGEST = 20_000
# Where PDFDocEncoding differs from Latin-1.
_PDF_ENCODING = dict(zip(range(0x80, 0x9F), "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž", strict=True)) | {0xA0: "€"}


def document_information(body: bytes) -> dict[str, str]:
    """Empty if the dictionary is missing or compressed. Dates are given as ISO days."""
    reference = _REFERENCE.match(body, max(body.rfind(b"/Info"), 0))
    starts = re.finditer(reference[1] + rb" 0 obj", body) if reference else ()
    start = max((at.end() for at in starts if not body[at.start() - 1 : at.start()].isdigit()), default=None)
    if start is None:
        return {}
    entries = _ENTRY.findall(body[start : start + _LONGEST].partition(b"endobj")[0])
    return {name.decode(): _DATE.sub(r"\1-\2-\3", _text(digits, literal)) for name, digits, literal in entries}


def _text(digits: bytes, literal: bytes) -> str:
    digits = b"".join(digits.split())
    data = bytes.fromhex((digits + b"0" * (len(digits) % 2)).decode()) + _ESCAPE.sub(_unescaped, literal)
    if data.startswith(b"\xfe\xff"):
        return data.decode("utf-16", "replace")
    if data.startswith(b"\xef\xbb\xbf"):
        return data.decode("utf-8-sig", "replace")
    return data.decode("latin-1").translate(_PDF_ENCODING)


def _unescaped(escape: re.Match[bytes]) -> bytes:
    if escape[1]:
        return bytes([int(escape[1], 8) % 256])
    return _CONTROLS.get(escape[2], escape[2] or b"")
