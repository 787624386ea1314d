"""A cell's number as its format shows it."""

import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache

from xlfmt import format_value

# Files name these by number alone. Excel shows the dates as the reader's computer does, so they get ISO 8601.
BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    **dict.fromkeys((14, *range(27, 32), 36, *range(50, 59)), "yyyy-mm-dd"),
    **dict.fromkeys(range(32, 36), "h:mm:ss"),
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    21: "h:mm:ss",
    22: "yyyy-mm-dd h:mm",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    48: "##0.0E+0",
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0;(#,##0)"),
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00;(#,##0.00)"),
}

_FIXED_POINT = re.compile(r"(#,##)?0(?:\.(0{1,10}))?")
_LITERALS = r'"[^"]*"|\\.|[_*].|\[[^\]]*\]'
_DATE_PUNCTUATION = re.compile(rf"{_LITERALS}|([.,])(?!0)")
_ERA_YEAR = re.compile(r"g+e+|^e+(?=\W)", re.I)


@lru_cache(maxsize=1_024)
def formatter(code: str, *, is_1904: bool) -> Callable[[float], str]:
    if code.lower() in ("general", "@", ""):
        return _general
    if fixed := _FIXED_POINT.fullmatch(code):  # The commonest, and thirty times quicker this way.
        return lambda value: _fixed_point(value, len(fixed[2] or ""), "," if fixed[1] else "")
    if re.search("[dy]", re.sub(_LITERALS, "", code), re.I):
        # xlfmt drops the bare dots of `dd.mm.yyyy`, and knows no Japanese eras.
        code = _DATE_PUNCTUATION.sub(lambda found: f"\\{found[1]}" if found[1] else found[0], code)
        code = _ERA_YEAR.sub("yyyy", code)

    @lru_cache(maxsize=4_096)
    def shown(value: float) -> str:
        try:
            text = str(format_value(value, code, date1904=is_1904))
        except (ArithmeticError, ValueError, LookupError):
            return _general(value)
        return _general(value) if text.startswith("####") else text

    return shown


def _general(value: float) -> str:
    """All the digits that Excel keeps. How many it shows depends on the column's width."""
    return f"{value:.15g}".upper()


def _fixed_point(value: float, places: int, grouping: str) -> str:
    if not abs(value) < 1e15:
        return _general(value)
    return format(Decimal(f"{value:.15g}").quantize(Decimal(10) ** -places, ROUND_HALF_UP), f"z{grouping}f")
