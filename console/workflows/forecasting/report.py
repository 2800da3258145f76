"""An evaluation as a file: JSON, or an HTML report with plots."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from console.core.errors import InputError
from console.files.output import replacing
from console.trials.html_report import COLOURS, Heading, Part, write_report
from console.trials.statistics import Figures
from console.trials.summary import SummaryTable
from console.workflows.forecasting.clips import Progress
from console.workflows.forecasting.delays import HEADLINE, delay_tables
from console.workflows.forecasting.summary import as_json, burst_names, headline, main_horizon, ranked, tables

_MOST_LINES = 7
_MARKERS = "osD^v<>"
_METHOD = (
    "Each predictor starts afresh on each file, and is given the samples that have arrived, in order. As at the "
    "slave, playing runs the link's usual delay behind, so a sample that is later than that counts as lost. After "
    "the first second, at most every 20 ms, it forecasts each horizon past the moment being played. An error is the "
    "distance to the true position, which is interpolated between samples. A burst is an unbroken run of lost "
    "samples. The interval is 1.96 standard deviations, on each axis that moves. The AR(8) with hindsight is a "
    "yardstick, not a predictor: it is fitted to the very motion that it is scored on, and loses no samples."
)


def check_target(path: Path) -> None:
    """So that an evaluation that could not be saved does not start."""
    if path.suffix.lower() not in (".html", ".json"):
        raise InputError(f"{path}: end the name with .html or .json")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}")


def save(figures: Figures, path: Path, progress: Progress = lambda share: None) -> Path:
    check_target(path)
    if path.suffix.lower() == ".json":
        with replacing(path) as partial:
            partial.write_text(as_json(figures), encoding="utf-8")
    elif "traces" in figures:
        write_report(path, "Delay predictors", [HEADLINE, *delay_tables(figures), f"Farhand {figures['farhand']}."])
    else:
        write_report(path, "Predictor evaluation", _parts(figures))
    return path


def _parts(figures: Figures) -> Iterator[Part]:
    yield headline(figures)
    yield _errors(figures)
    yield from tables(figures)
    yield _excerpt(figures)
    yield from (Heading("Method"), _METHOD, f"Farhand {figures['farhand']}, seed {figures['settings']['seed']}.")
    yield SummaryTable(["File", "SHA-256"], [[file["name"], file["sha256"][:16]] for file in figures["data"]["files"]])


def _drawn(figures: Figures) -> dict[str, Figures]:
    """The best few. A dollar sign would start mathematics."""
    best = [(name.replace("$", r"\$"), result) for name, result in ranked(figures).items() if name != "hold"]
    return dict(best[:_MOST_LINES])


def _lines(plot: Axes, figures: Figures, key: str, places: list[float] | list[str]) -> None:
    for (name, result), colour, marker in zip(_drawn(figures).items(), COLOURS, _MARKERS, strict=False):
        ratios = np.array([sizes["ratio_to_hold"] for sizes in result.get(key, [])], float)
        if len(ratios):
            plot.plot(places, ratios, marker=marker, markersize=4, color=colour, label=name)
    plot.axhline(1, color="grey", linestyle=":", label="hold")
    plot.set(ylabel="RMS error, as a ratio to hold", ylim=(0, None))
    plot.grid(alpha=0.3)


def _errors(figures: Figures) -> Figure:
    lossy = bool(figures["predictors"]["hold"]["lost"][0]["count"])
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    plots = figure.subplots(1, 2 if lossy else 1, squeeze=False)[0]
    _lines(plots[0], figures, "horizons", figures["horizons_ms"])
    plots[0].set_xlabel("Horizon (ms)")
    figure.legend(loc="outside right center")
    if lossy:
        names = [name.removesuffix(" ms").replace(" to ", "–") for name in burst_names(figures)]
        _lines(plots[1], figures, "bursts", names)
        plots[1].set_xlabel("Lost samples, by length of burst (ms)")
        plots[1].tick_params(axis="x", labelsize=8)
    figure.suptitle("The best predictors against hold")
    return figure


def _excerpt(figures: Figures) -> Figure:
    at = main_horizon(figures)
    figure = Figure(figsize=(9, 4.5), layout="constrained")
    horizon_ms = figures["horizons_ms"][at]
    true_mm = np.array(figures["excerpt"]["true_mm"])[:, at]
    axis = int(np.ptp(true_mm, axis=0).argmax())
    t_s = np.add(figures["excerpt"]["t_s"], horizon_ms / 1000)
    above, below = figure.subplots(2, sharex=True)
    above.plot(t_s, true_mm[:, axis], color="grey", linewidth=3, alpha=0.5, label="true")
    for (name, result), colour in zip(list(_drawn(figures).items())[:4], COLOURS, strict=False):
        if "excerpt_error_mm" in result:
            error_mm = np.array(result["excerpt_error_mm"])[:, at, axis]
            above.plot(t_s, true_mm[:, axis] + error_mm, color=colour, linewidth=1, label=name)
            below.plot(t_s, error_mm, color=colour, linewidth=1)
    above.set_ylabel(f"Position {'xyz'[axis]} (mm)")
    below.set(xlabel="Time (s)", ylabel="Error (mm)")
    below.grid(alpha=0.3)
    figure.legend(loc="outside right center")
    figure.suptitle(f"Forecasts {horizon_ms:g} ms ahead, in the middle of the first file")
    return figure
