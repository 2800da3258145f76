"""Numbers as text, the same in the terminal, the window and reports."""

from math import isfinite

MISSING = "–"  # Shown where nothing was measured.
_ROUNDING_NOISE = 1e-9  # Nothing is measured so finely, in any unit that is shown.
_SMALLEST_PLAIN_EXPONENT = -4  # Below 0.0001, the zeros are harder to read than an exponent.


def number(value: float | None) -> str:
    """Three significant figures, but whole numbers in full, and rounding noise as 0."""
    if value is None or not isfinite(value):
        return MISSING
    if abs(value) < _ROUNDING_NOISE:
        return "0"
    scientific = f"{value:.2e}"
    exponent = int(scientific.partition("e")[2])
    if exponent < _SMALLEST_PLAIN_EXPONENT:
        return scientific
    return fixed(value, decimals=max(2 - exponent, 0))


def precise_number(value: float | None) -> str:
    """Up to four significant figures and six decimals, with no trailing zeros: for a device's measurements."""
    if value is None or abs(value) >= 1000:
        return fixed(value, decimals=0)
    rounded = round(value, 6) + 0.0  # Adding zero turns -0.0 into 0.0.
    significant = float(f"{rounded:.4g}")
    return fixed(significant, decimals=6).rstrip("0").rstrip(".")


def fixed(value: float | None, decimals: int) -> str:
    """A set number of decimals, so that a column lines up."""
    if value is None or not isfinite(value):
        return MISSING
    return f"{value:.{decimals}f}"


def live_reading(value: float) -> str:
    """At most two decimals, so that a figure that keeps changing keeps its width."""
    if not isfinite(value):
        return MISSING
    if abs(value) >= 100:
        return f"{value:z.0f}"
    return f"{value:z.1f}" if abs(value) >= 10 else f"{value:z.2f}"


def score_text(value: float | bool | None) -> str:
    """A score, which may be a yes or no, a count or a measurement."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return str(value)
    return number(value)


def with_unit(title: str, unit: str) -> str:
    """A heading, such as "Time (s)". With no unit, it is the title alone."""
    return f"{title} ({unit})" if unit else title


def minutes_and_seconds(t_s: float, decimals: int = 1) -> str:
    """A time as a clock shows it, such as 1:05.3."""
    sign = "−" if t_s < 0 else ""
    minutes, seconds = divmod(round(abs(t_s), decimals), 60)
    padding = "0" if seconds < 10 else ""
    return f"{sign}{minutes:.0f}:{padding}{seconds:.{decimals}f}"
