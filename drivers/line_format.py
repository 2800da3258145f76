"""Numbers and their labels in a line of text, as a sketch prints them."""

import re
from collections.abc import Sequence
from math import isfinite, nan, pi
from typing import NamedTuple

Field = int | str  # A number's place in the line, counted from 1, or its label.

_TOKEN = re.compile(
    r"(?P<bad>[-+]?(?:nan|inf|ovf)\b)"
    r"|(?P<word>[a-z_]\w*(?=\s*[:=]|\s+[-+]?\d)|[a-z_]+)"  # x1: 5 has a label x1, but X15 Y2 has X and Y.
    r"|(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"
    r"|(?P<mark>\S)",
    re.IGNORECASE | re.ASCII,
)
_ASIDE = re.compile(r"\([a-z/ ]*\)|\[[a-z/ ]*\]", re.IGNORECASE)  # A unit, as in "x (mm): 5".
LENGTHS_M = {"m": 1.0, "cm": 0.01, "mm": 0.001, "um": 1e-6, "counts": 1e-5}  # A count's is a guess, to calibrate.
ANGLES_RAD = {"rad": 1.0, "deg": pi / 180, "turns": 2 * pi}
FULL_TURN = {unit: 2 * pi / angle_rad for unit, angle_rad in ANGLES_RAD.items()}


class Line(NamedTuple):
    """One line of a sketch's output."""

    shape: str  # All but the numbers. Banners and cut lines differ in this.
    labels: list[str]
    numbers: list[float]

    def pick(self, fields: Sequence[Field]) -> list[float] | None:
        """The numbers in these fields. None if one is missing or is not finite."""
        names = [label.casefold() for label in self.labels]
        try:
            values = [self.numbers[f - 1 if isinstance(f, int) else names.index(f.casefold())] for f in fields]
        except (IndexError, ValueError):
            return None
        return values if all(map(isfinite, values)) else None


def parse(text: str) -> Line:
    """Each number takes the last word before it as its label."""
    shape = []
    labels = []
    numbers = []
    label = ""
    for token in _TOKEN.finditer(_ASIDE.sub(" ", text.replace("−", "-"))):
        if token.lastgroup in ("number", "bad"):
            shape.append("0")
            labels.append(label)
            numbers.append(float(token[0]) if token.lastgroup == "number" else nan)
            label = ""
        else:
            shape.append(token[0])
            label = token[0] if token.lastgroup == "word" else label
    return Line(" ".join(shape), labels, numbers)


def metres_per_unit(units: str, radius_mm: float) -> float:
    """An angle becomes the arc at `radius_mm`."""
    return LENGTHS_M[units] if units in LENGTHS_M else ANGLES_RAD[units] * radius_mm / 1000


def force_text(command: str, force_n: Sequence[float], per_newton: float, decimals: int) -> str:
    """`command` with {x}, {y} and {z} filled in. str.format would let a file reach into Python's objects."""
    for name, value_n in zip("xyz", force_n, strict=False):
        command = command.replace(f"{{{name}}}", f"{value_n * per_newton:z.{decimals}f}")
    return command + "\n"
