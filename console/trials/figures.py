"""The control paper's three figures, from any recording: recovered force, position tracking and force tracking."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from console.errors import InputError
from console.files.output import replacing
from console.trials.recording import Recording
from console.trials.thinning import Thinner

_SLICES = 2000
_GREY, _BLUE, _ORANGE, _BLACK = "#b4b4b4", "#0072b2", "#e69f00", "#000000"


class Drawing(NamedTuple):
    title: str
    quantity: str
    factor: float  # Forces are drawn as the paper has them: of the tool on the environment.
    curves: tuple[tuple[str, str, str, str], ...]  # Label, column, colour, line style.


DRAWINGS = {
    "recovered-force": Drawing("Recovered force", "Force * (N)", -1, (
        ("sensor", "sensed_*_n", _GREY, "-"),
        ("recovered", "estimated_*_n", _BLUE, "-"),
        ("true", "contact_*_n", _BLACK, ":"),
    )),
    "position-tracking": Drawing("Position tracking", "Position * (mm)", 1000, (
        ("master", "master_*_m", _ORANGE, "-"),
        ("slave", "slave_*_m", _BLUE, "--"),
    )),
    "force-tracking": Drawing("Force tracking", "Force * (N)", -1, (
        ("hand (as felt)", "felt_*_n", _ORANGE, "-"),
        ("contact", "contact_*_n", _BLUE, "--"),
    )),
}  # fmt: skip


def draw(source: Path, folder: Path, progress: Callable[[float], None] = lambda share: None) -> list[Path]:
    """Writes a PNG for each, named after the recording."""
    recording = Recording(source)
    names = {c[1].replace("*", axis) for drawing in DRAWINGS.values() for c in drawing.curves for axis in "xyz"}
    rows, header = recording.read(["t_s", *names]), recording.header
    thinner = Thinner(rows["t_s"], max(rows["t_s"][-1], 1e-3) / _SLICES)
    about = header["scenario"]["control"]["scheme"] + ", simulated operator" * header["simulated_operator"]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make {folder}: {error.strerror}") from error
    paths = []
    for done, (name, drawing) in enumerate(DRAWINGS.items()):
        progress(done / len(DRAWINGS))
        figure = Figure(figsize=(8, 6), layout="constrained")
        plots = figure.subplots(3, sharex=True)
        for axis, plot in zip("xyz", plots, strict=True):
            for label, column, colour, style in drawing.curves:
                values = thinner.thin(drawing.factor * rows[column.replace("*", axis)])
                plot.plot(thinner.t_s, values, style, color=colour, linewidth=1.1, label=label)
            plot.set_ylabel(drawing.quantity.replace("*", axis))
            plot.grid(alpha=0.3)
        plots[0].legend(loc="upper right", ncols=3)
        plots[-1].set_xlabel("Time (s)")
        figure.suptitle(f"{drawing.title} ({about})")
        paths.append(folder / f"{source.stem}-{name}.png")
        with replacing(paths[-1]) as partial:
            figure.savefig(partial, format="png", dpi=150)
    return paths
