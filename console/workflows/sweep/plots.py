"""One measure over the grid: a line for one key, a heat map for two, and a panel for each value of any others."""

from itertools import product
from math import ceil
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from console.core.formatting import number
from console.trials.html_report import COLOURS
from console.workflows.sweep.results import WHOLE, MeasureSummary, SweepResults, basis, in_words
from console.workflows.sweep.values import worded

MOST_PANELS = 36
_MOST_TICKS = 13
_NO_DATA = "#e8e8e8"
_TROUBLE = COLOURS[4]
_WIDTH_IN = 8.4


def figure(results: SweepResults, measure: str) -> Figure:
    cells = results.cells(measure)
    keys = results.varied()
    page = Figure(layout="constrained")
    heading = results.measures()[measure].heading
    draw = _maps if len(keys) > 1 else _line
    notes = [f"{basis(measure)}.", *draw(page, results, keys, cells, measure)]
    page.suptitle(": ".join(filter(None, (heading, ", ".join(results.caveats())))), fontweight="bold")
    page.supxlabel(fill(" ".join(notes), 120), fontsize=8.5, color="#444444")
    return page


def _plain(value: Any, width: int = 40) -> str:
    text = worded(value)
    return (text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}").replace("$", r"\$")


def _ticks(axis: Any, key: str, values: list[Any], places: Any = None, room: int = 70) -> None:
    every = ceil(len(values) / _MOST_TICKS)
    words = [_plain(value) for value in values[::every]]
    crowded = axis.axis_name == "x" and (max(map(len, words)) + 2) * len(words) > room
    slant = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axis.set_ticks((places or range(len(values)))[::every], words, fontsize=9, **slant)
    axis.set_label_text(_plain(key, 60), fontsize=9)


def _line(page: Figure, results: SweepResults, keys: list[str], cells: list[MeasureSummary], measure: str) -> list[str]:
    page.set_size_inches(_WIDTH_IN, 4.2)
    axes = page.subplots()
    key = keys[0] if keys else ""
    values = results.manifest.levels[key] if keys else ["all seeds"]
    numeric = type(values[0]) in (int, float)
    places: list[Any] = values if numeric else list(range(len(values)))
    ordered = sorted(zip(places, cells, strict=True), key=lambda pair: pair[0])
    if measure != WHOLE:
        dots = [(x, value) for x, cell in ordered for value in cell.values]
        axes.plot(*zip(*dots, strict=True), ".", color=COLOURS[7], label="a seed")
    means = [np.nan if cell.mean is None else cell.mean for _, cell in ordered]
    axes.plot([x for x, _ in ordered], means, "o-" if numeric else "o", color=COLOURS[0], label="mean")
    if troubled := [(x, cell) for x, cell in ordered if cell.troubles]:
        edge = axes.get_xaxis_transform()
        label = "an unfinished run,\na fault or a failure"
        at_top = np.ones(len(troubled))
        axes.plot([x for x, _ in troubled], at_top, "X", c=_TROUBLE, ms=9, transform=edge, label=label)
        axes.lines[-1].set_clip_on(False)
        if len(cells) <= _MOST_TICKS:
            for x, cell in troubled:
                axes.text(x, 1.03, in_words(cell.troubles, "\n"), transform=edge, ha="center", va="bottom", fontsize=8)
    margin = (max(places) - min(places)) * 0.05 if numeric and len(places) > 1 else 0.5
    axes.set_xlim(min(places) - margin, max(places) + margin)
    _ticks(axes.xaxis, key, values, places)
    if numeric and np.diff(sorted(places)).min(initial=np.inf) < margin:  # Its own values would overlap.
        axes.xaxis.clear()
        axes.set_xlabel(key, fontsize=9)
    if measure == WHOLE:
        axes.set_ylim(-5, 110)
    elif min(value for _, value in dots) >= 0:  # From zero, so that noise does not look like an effect.
        top = max(value for _, value in dots) or 1
        axes.set_ylim(-0.03 * top, 1.1 * top)
    axes.set_ylabel(results.measures()[measure].unit)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color=_NO_DATA)
    axes.legend(frameon=False, fontsize=8.5, loc="center left", bbox_to_anchor=(1, 0.5))
    return []


def _maps(page: Figure, results: SweepResults, keys: list[str], cells: list[MeasureSummary], measure: str) -> list[str]:
    """The first key runs across and the second up. All panels share one scale."""
    levels = results.manifest.levels
    across, up, *others = keys
    panels = list(product(*(levels[key] for key in others)))
    width = len(levels[across])
    height = len(levels[up])
    shown = min(len(panels), MOST_PANELS)
    columns = min(shown, _panels_across(width, shown))
    rows = ceil(shown / columns)
    tall_in = min(0.55 * height, 5.0 if rows == 1 else 3.0) + 0.8 + 0.17 * len(others)
    page.set_size_inches(_WIDTH_IN, max(rows * tall_in + 0.9, 4.2))
    means = [cell.mean for cell in cells if cell.mean is not None]
    low, high = (0, 100) if measure == WHOLE else (min(means), max(means))
    scale = Normalize(low, high if high > low else low + 1)
    labelled = width * columns <= 10 and height <= (9 if rows == 1 else 5)
    for panel in range(shown):
        axes = page.add_subplot(rows, columns, panel + 1)
        block = [[cells[(x * height + y) * len(panels) + panel] for x in range(width)] for y in range(height)]
        image = _map(axes, block, scale, labelled)
        _ticks(axes.xaxis, across, levels[across], room=70 // columns)
        _ticks(axes.yaxis, up, levels[up])
        if panel % columns:
            axes.set(ylabel="", yticks=[])
        names = (f"{key} = {_plain(value, 24)}" for key, value in zip(others, panels[panel], strict=True))
        axes.set_title("\n".join(names), fontsize=9)
    page.colorbar(image, ax=page.axes, label=results.measures()[measure].unit, aspect=20 * rows, pad=0.02)
    notes = []
    if any(cell.troubles for cell in cells):
        notes.append("Hatched: a run did not finish, faulted, failed or was not run.")
    if len(means) < len(cells):
        notes.append("Pale grey: no value.")
    if shown < len(panels):
        notes.append(f"Only the first {shown} of {len(panels)} panels.")
    return notes


def _panels_across(cells_across: int, panels: int) -> int:
    if cells_across <= 3 and panels != 4:  # Four make a square.
        return 3
    return 2 if cells_across <= 8 else 1


def _map(axes: Axes, block: list[list[MeasureSummary]], scale: Normalize, labelled: bool) -> Any:
    means = np.array([[cell.mean for cell in line] for line in block], dtype=float)
    colours = colormaps["viridis"].with_extremes(bad=_NO_DATA)
    image = axes.imshow(means, colours, scale, aspect="auto", origin="lower", interpolation="nearest")
    hatched: dict[str, list[Rectangle]] = {"white": [], "black": []}
    for y, line in enumerate(block):
        for x, cell in enumerate(line):
            ink = "white" if cell.mean is not None and scale(cell.mean) < 0.55 else "black"
            if cell.troubles:
                hatched[ink].append(Rectangle((x - 0.5, y - 0.5), 1, 1))
            if labelled:
                text = "\n".join(filter(None, (number(cell.mean), in_words(cell.troubles, "\n"))))
                back = {"facecolor": colours(scale(means[y, x])), "edgecolor": "none", "pad": 1.5}
                size = 7.5 if cell.troubles else 9.5
                axes.text(x, y, text, ha="center", va="center", color=ink, size=size, bbox=back, in_layout=False)
    for ink, boxes in hatched.items():
        axes.add_collection(PatchCollection(boxes, facecolor="none", edgecolor=ink, hatch="//", linewidth=0))
    return image
