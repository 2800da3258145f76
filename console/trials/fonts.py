"""Lets a figure show names in any script that this computer has a font for."""

from contextlib import suppress
from functools import cache

from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text


def find_glyphs(figure: Figure) -> None:
    """matplotlib falls back only on the fonts that a text names, and draws a box for any other letter."""
    for text in figure.findobj(Text):
        usual = findfont(text.get_fontproperties())
        if lacking := {letter for letter in text.get_text() if not letter.isascii() and not _has(usual, letter)}:
            text.set_fontfamily([*text.get_fontfamily(), *sorted(filter(None, set(map(_family_with, lacking))))])


@cache
def _family_with(letter: str) -> str | None:
    # matplotlib's Last Resort font has a box for every letter.
    fonts = (font for font in fontManager.ttflist if font.style == "normal" and "Last" not in font.name)
    return next((font.name for font in fonts if _has(font.fname, letter)), None)


def _has(path: str, letter: str) -> bool:
    with suppress(OSError, RuntimeError):  # The list of fonts is cached, so one may have gone.
        return bool(FT2Font(path).get_char_index(ord(letter)))
    return False
