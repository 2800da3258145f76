"""Names and units in tables' headings."""

import re
import unicodedata
from functools import lru_cache

LENGTHS_M = {"m": 1.0, "cm": 0.01, "mm": 0.001, "um": 1e-6, "in": 0.0254}
TIMES_S = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "minutes": 60.0}
_PREFIXES = {"": "", "centi": "c", "milli": "m", "micro": "u", "nano": "n"}
_SPELLINGS = (
    {unit: unit for unit in (*LENGTHS_M, *TIMES_S)}
    | {"inch": "in", "inches": "in", "millis": "ms", "micros": "us", "nanos": "ns", "microns": "um"}
    | {
        prefix + word + plural: letter + word[0]
        for long, letter in _PREFIXES.items()
        for prefix in (long, letter)
        for word in ("meter", "metre", "sec", "second")
        for plural in ("", "s")
        if letter + word[0] in (*LENGTHS_M, *TIMES_S)
    }
)
_OTHER_UNIT = re.compile(r"[mk]?(N([ .·*-]?m+)?|V|A|Hz|Pa|g)|rad|deg(rees)?|°C?|%|counts|\w{1,3}/\w{1,3}(\^\d)?")
_NO_LENGTH = re.compile(
    r"(?i).*(?:[(\[] ?(v|n|ft|°|newtons?|m/s\S*) ?[)\]]|[\W_](deg(?:rees)?|rad(?:ians)?|px|pixels|volts?|counts))\W*"
)


@lru_cache(4096)
def name_and_unit(heading: str) -> tuple[str, str]:
    """The same for "X (mm)", "x_mm" and "x [millimetres]". A unit alone, such as "millis", is also the name."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", heading[:200]).lower().replace("μ", "u"))
    if words and words[-1] in _SPELLINGS and (len(words) > 1 or len(words[0]) > 2):
        return "_".join(words[:-1] or words), _SPELLINGS[words[-1]]
    return "_".join(words), ""


def foreign_unit(heading: str) -> str:
    """The unit in a heading such as "angle (deg)", which must not be taken for metres."""
    found = _NO_LENGTH.fullmatch(heading[:200])
    return (found[1] or found[2]) if found else ""


def is_unit(cell: str) -> bool:
    """Whether a cell is a unit of length or time, or anything in brackets."""
    return cell.strip().startswith(("(", "[")) or name_and_unit(f"x {cell}") in {("x", u) for u in _SPELLINGS.values()}


def are_units(row: list[str]) -> bool:
    """Whether a row gives units and not names. Only lengths and times are sure signs: N may be a name."""
    cells = [cell.strip() for cell in row if cell.strip(" -")]
    sure = sum(map(is_unit, cells))
    likely = sum(is_unit(cell) or bool(_OTHER_UNIT.fullmatch(cell)) for cell in cells)
    return sure >= 3 or 2 * (likely if sure else 0) >= len(cells)
