"""Figures for print: any plots over time, and the control paper's three from any recording."""

from collections.abc import Callable, Sequence
from pathlib import Path
from textwrap import fill
from typing import Any, NamedTuple

from numpy.typing import NDArray

from console.core.errors import InputError
from console.files.output import replacing
from console.trials.decimation import MinMaxDecimator
from console.trials.recording import Recording, caveats

FORMATS = ("png", "svg", "pdf")
SLICES = 2000
GREY = "#b4b4b4"
BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
PINK = "#cc79a7"
BLACK = "#000000"
# Users' text is never mathematics, and a journal wants fonts that stay text.
_STYLE: Any = {"text.parse_math": False, "pdf.fonttype": 42, "svg.fonttype": "none"}
_TITLE_LETTERS = 100
_MARK_LETTERS = 40


class FigureCurve(NamedTuple):
    label: str
    colour: str
    style: str
    t_s: NDArray[Any]
    values: NDArray[Any]


class TimePlots(NamedTuple):
    """Plots on one time axis."""

    titles: list[str]
    plots: dict[str, list[FigureCurve]]  # By quantity and unit.
    marks: Sequence[tuple[float, str]] = ()
    outages_s: Sequence[tuple[float, float]] = ()
    range_s: tuple[float, float] | None = None


class _Signal(NamedTuple):
    label: str
    column: str  # With * for the axis.
    colour: str
    style: str


class PaperFigure(NamedTuple):
    """A plot for each axis."""

    title: str
    quantity: str  # With * for the axis.
    factor: float  # Forces are drawn as the paper has them: of the tool on the environment.
    signals: tuple[_Signal, ...]


PAPER_FIGURES = {
    "recovered-force": PaperFigure("Recovered force", "Force * (N)", -1, (
        _Signal("sensor", "sensed_*_n", GREY, "-"),
        _Signal("recovered", "estimated_*_n", BLUE, "-"),
        _Signal("true", "contact_*_n", BLACK, ":"),
    )),
    "position-tracking": PaperFigure("Position tracking", "Position * (mm)", 1000, (
        _Signal("master", "master_*_m", ORANGE, "-"),
        _Signal("slave", "slave_*_m", BLUE, "--"),
    )),
    "force-tracking": PaperFigure("Force tracking", "Force * (N)", -1, (
        _Signal("hand (as felt)", "felt_*_n", ORANGE, "-"),
        _Signal("contact", "contact_*_n", BLUE, "--"),
    )),
}  # fmt: skip


def save(sheet: TimePlots, path: Path, progress: Callable[[float], None] = lambda share: None) -> Path:
    """The name's ending chooses the format."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    from console.trials.fonts import find_glyphs

    kind = _format(path.suffix[1:])
    with rc_context(_STYLE):
        figure = Figure(figsize=(8, 1 + 1.65 * len(sheet.plots)), layout="constrained")
        plots = figure.subplots(len(sheet.plots), sharex=True, squeeze=False)[:, 0]
        for done, (plot, (quantity, traces)) in enumerate(zip(plots, sheet.plots.items(), strict=True)):
            progress(done / len(plots))
            _plot(plot, quantity, traces, sheet)
        for t_s, text in sheet.marks:
            plots[0].annotate(
                text[:_MARK_LETTERS], (t_s, 0.03), xycoords=("data", "axes fraction"), rotation=90, ha="right", size=7
            )
        plots[-1].set(xlabel="Time (s)", xlim=sheet.range_s)
        figure.suptitle("\n".join(fill(title, _TITLE_LETTERS) for title in sheet.titles), size=10)
        find_glyphs(figure)
        with replacing(path) as partial:
            figure.savefig(partial, format=kind, dpi=200)
    return path


def draw(source: Path, like: Path, progress: Callable[[float], None] = lambda share: None) -> list[Path]:
    """Writes a file for each of the paper's figures. Each adds its own name to that of `like`."""
    _format(like.suffix[1:])
    recording = Recording(source)
    folder = like.parent
    signals = [signal for figure in PAPER_FIGURES.values() for signal in figure.signals]
    names = {signal.column.replace("*", axis) for signal in signals for axis in "xyz"}
    rows = recording.read(["t_s", *names])
    header = recording.header
    decimator = MinMaxDecimator(rows["t_s"], max(rows["t_s"][-1], 1e-3) / SLICES)
    about = ", ".join([header["scenario"]["control"]["scheme"], *caveats(header, recording.events)])
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make {folder}: {error.strerror}") from error

    def curve(signal: _Signal, axis: str, factor: float) -> FigureCurve:
        values = factor * rows[signal.column.replace("*", axis)]
        return FigureCurve(signal.label, signal.colour, signal.style, decimator.t_s, decimator.thin(values))

    paths = []
    for done, (name, figure) in enumerate(PAPER_FIGURES.items()):
        progress(done / len(PAPER_FIGURES))
        plots = {
            figure.quantity.replace("*", axis): [curve(signal, axis, figure.factor) for signal in figure.signals]
            for axis in "xyz"
        }
        paths.append(save(TimePlots([f"{figure.title} ({about})"], plots), like.with_stem(f"{like.stem}-{name}")))
    return paths


def _format(kind: str) -> str:
    if kind.lower() not in FORMATS:
        raise InputError(f"a figure is saved as {', '.join(FORMATS)}, not as {kind!r}")
    return kind.lower()


def _plot(plot: Any, quantity: str, traces: list[FigureCurve], sheet: TimePlots) -> None:
    for label, colour, style, t_s, values in traces:
        plot.plot(t_s, values, style, color=colour, linewidth=1.0, label=label)
    for at_s, _ in sheet.marks:
        plot.axvline(at_s, color=BLACK, linewidth=0.6, linestyle=":")
    for number, span_s in enumerate(sheet.outages_s):
        plot.axvspan(*span_s, color=GREY, alpha=0.3, linewidth=0, label=None if number else "outage")
    plot.set_ylabel(quantity)
    plot.grid(alpha=0.3)
    plot.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=6, frameon=False, fontsize=8, borderaxespad=0)
