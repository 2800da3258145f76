"""The report's figures."""

from collections import defaultdict
from textwrap import fill

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from console.trials.html_report import COLOURS
from console.workflows.study import statistics
from console.workflows.study.counterbalancing import crossed
from console.workflows.study.measures import Measure
from console.workflows.study.tables import Row

_MARKERS = "osD^v<>P"


def _figure(title: str, synthetic: bool) -> Figure:
    figure = Figure(figsize=(7.5, 3.8), layout="constrained")
    figure.suptitle(_plain(("SYNTHETIC DATA: " if synthetic else "") + title), fontsize=11)
    return figure


def _plain(text: str) -> str:
    return text.replace("$", r"\$")  # Or it would be read as mathematics.


def by_condition(measure: Measure, synthetic: bool) -> Figure:
    """The first factor runs along the axis. Dots are participants, and bars the 95% interval of their mean."""
    figure = _figure(measure.title, synthetic)
    plot = figure.subplots()
    first, *others = measure.factors
    series = crossed(others)
    for number, rest in enumerate(series):
        colour = COLOURS[number % len(COLOURS)]
        shift = 0.5 * (number - (len(series) - 1) / 2) / len(series)
        samples = [measure.sample(dict(enumerate((level, *rest)))) for level in range(len(first.levels))]
        places = [(level + shift, sample) for level, sample in enumerate(samples) if len(sample)]
        for x, sample in places:
            plot.plot(x + np.linspace(-0.04, 0.04, len(sample)), sample, ".", color=colour, alpha=0.35)
        plot.errorbar(
            [x for x, _ in places],
            [sample.mean() for _, sample in places],
            [sample.mean() - statistics.interval(sample)[0] for _, sample in places],
            color=colour,
            marker=_MARKERS[number % len(_MARKERS)],
            capsize=4,
            linestyle="-" if all(type(level) in (int, float) for level in first.levels) else "none",
            label=_plain(", ".join(factor.named(level) for factor, level in zip(others, rest, strict=True))),
        )
    plot.set_xticks(range(len(first.levels)), [_plain(fill(first.named(i), 22)) for i in range(len(first.levels))])
    plot.set(xlim=(-0.5, len(first.levels) - 0.5), ylabel=_plain(fill(measure.title, 40)))
    plot.grid(axis="y", alpha=0.3)
    plot.spines[["top", "right"]].set_visible(False)
    if others:
        figure.legend(loc="outside right center", frameon=False)
    return figure


def staircases(trials: list[Row], key: str, synthetic: bool) -> Figure:
    figure = _figure("Every staircase", synthetic)
    plot = figure.subplots()
    tracks = defaultdict(list)
    for row in trials:
        if row.get("staircase_level") is not None:
            tracks[row["condition"], row["participant"], row["block"]].append(row["staircase_level"])
    conditions = sorted({condition for condition, _, _ in tracks})
    for number, condition in enumerate(conditions):
        label = _plain(condition)
        for levels in (levels for track, levels in tracks.items() if track[0] == condition):
            colour = COLOURS[number % len(COLOURS)]
            plot.plot(range(1, len(levels) + 1), levels, color=colour, alpha=0.6, linewidth=1, label=label)
            label = ""
    plot.set(xlabel="Trial", ylabel=key.rpartition(".")[2], yscale="log")
    plot.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_formatter=NullFormatter())
    plot.spines[["top", "right"]].set_visible(False)
    if conditions:
        figure.legend(loc="outside right center", frameon=False)
    return figure
