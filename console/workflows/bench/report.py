"""A bench run as one HTML page."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from console.trials.html_report import COLOURS, Heading, Part, write_report
from console.trials.summary import SummaryTable
from console.workflows.bench.catalogue import TESTS
from console.workflows.bench.limits import PassLimits, failures, headline, lines
from console.workflows.bench.results import BenchResults, Chart
from console.workflows.bench.summary import curves, metric_table, run_facts, unlike

_MARKERS = ("o", "x", "o")


def write(
    path: Path,
    results: BenchResults,
    limits: PassLimits,
    earlier: BenchResults | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Path:
    with rc_context({"text.parse_math": False}):  # A results file's texts are only text.
        write_report(path, f"Bench report: {results.device.name()}", _parts(results, limits, earlier, progress))
    return path


def _parts(
    results: BenchResults, limits: PassLimits, earlier: BenchResults | None, progress: Callable[[float], None]
) -> Iterator[Part]:
    yield Heading(headline(results, limits))
    yield from failures(results, limits)
    if warning := unlike(results, earlier):
        yield warning
    facts = [run_facts(each) for each in (results, earlier) if each]
    rows = [[name, *(each[name] for each in facts)] for name in facts[0] if any(each[name] for each in facts)]
    yield SummaryTable(["", "This run", "Earlier run"][: 1 + len(facts)], rows)
    for done, (name, test) in enumerate(TESTS.items()):
        progress(done / len(TESTS))
        outcome = results.tests.get(name)
        own = list(lines(name, results, limits, earlier))
        if outcome or own:
            yield Heading(test.title)
        if outcome:
            yield from filter(None, (outcome.problem and f"Problem: {outcome.problem}.", *outcome.notes))
        if own:
            yield metric_table(own, earlier is not None)
        if outcome and outcome.charts:
            yield _figure(name, outcome.charts, earlier)
    yield "Each test's raw data is a CSV file in the run's folder."


def _figure(test: str, charts: list[Chart], earlier: BenchResults | None) -> Figure:
    rows = (len(charts) + 1) // 2
    figure = Figure(figsize=(9, 3.2 * rows), layout="constrained")
    figure.suptitle(TESTS[test].title)
    for place, chart in enumerate(charts, 1):
        axes = figure.add_subplot(rows, min(len(charts), 2), place)
        for i, (curve, is_earlier) in enumerate(curves(test, chart, earlier)):
            look: dict[str, Any] = {
                "label": curve.name,
                "color": COLOURS[-1] if is_earlier else COLOURS[i % len(COLOURS)],
            }
            look["zorder"] = 1 if is_earlier and curve.style != "bars" else 2
            if curve.style == "bars":
                axes.stairs(curve.y, curve.x, fill=not is_earlier, **look)
            elif curve.style == "points" and not is_earlier:
                axes.plot(curve.x, curve.y, _MARKERS[i % len(_MARKERS)], markersize=4, **look)
            else:
                axes.plot(curve.x, curve.y, "--" if is_earlier else "-", **look)
        axes.set(title=chart.title, xlabel=chart.x_label, ylabel=chart.y_label)
        for axis, is_log in ((axes.xaxis, chart.log_x), (axes.yaxis, chart.log_y)):
            if is_log:
                axes.set(**{f"{axis.axis_name}scale": "log"})
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter("{x:g}" if np.ptp(np.log10(axis.get_view_interval())) < 1 else "")
        if any(curve.style == "bars" for curve in chart.series):
            axes.set_ylim(bottom=0.5)
        axes.grid(alpha=0.25)
        if len(axes.get_legend_handles_labels()[1]) > 1:
            axes.legend(frameon=False)
    return figure
