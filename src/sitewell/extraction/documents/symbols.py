"""The characters that Windows' symbol fonts draw, which documents store as other letters."""

_WINGDINGS = {0xFC: "✓", 0xFB: "✗", 0xFE: "☑", 0xFD: "☒", 0x78: "☒", 0xA8: "☐", 0x6F: "☐", 0x71: "☐", 0x28: "☎"}
_WINGDINGS |= {0xE0: "→", 0xE8: "→", 0xDF: "←", 0xE7: "←"}
_WINGDINGS_2 = {0x50: "✓", 0x4F: "✗", 0x52: "☑", 0x53: "☒", 0x54: "☒", 0xA3: "☐"}
_SYMBOL = (
    dict(enumerate("ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", ord("A")))
    | dict(enumerate("αβχδεφγηιϕκλμνοπθρστυϖωξψζ", ord("a")))
    | dict(enumerate("≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…", 0xA3))
    | {code: chr(code) for code in range(0x20, 0x40)}
    | {0xD2: "®", 0xD3: "©", 0xD4: "™", 0xD6: "√", 0xE5: "∑"}
)


def symbol(font: str, code: int) -> str:
    """What is not known here is nearly always a bullet."""
    name = "".join(font.lower().split())
    if "wingdings2" in name:
        return _WINGDINGS_2.get(code & 0xFF, "•")
    if "wingdings" in name:
        return _WINGDINGS.get(code & 0xFF, "•")
    if "symbol" in name and "opensymbol" not in name:
        return _SYMBOL.get(code & 0xFF, "•")
    return "•" if 0xE000 <= code <= 0xF8FF else chr(code)
