"""A sweep's report."""

from collections.abc import Iterator
from pathlib import Path

from console.core.formatting import number
from console.trials.html_report import Heading, Part, write_report
from console.trials.summary import SummaryTable
from console.workflows.sweep import plots
from console.workflows.sweep.columns import FAILED, FAULT, METRICS, NOT_RUN, Row
from console.workflows.sweep.grid import inherited_link
from console.workflows.sweep.results import WHOLE, MeasureSummary, SweepResults, basis, in_words, troubles
from console.workflows.sweep.values import worded

_MOST_ROWS = 500
_CAVEATS = {
    "simulated operator": "The operator is simulated, so these results say nothing about people.",
    "open-loop": "Open-loop: the hand's motion was replayed, so it could not react to what happened in a run.",
}


def write(results: SweepResults, path: Path) -> None:
    caveats = ", ".join(results.caveats())
    title = f"Sweep of {results.manifest.name}"
    write_report(path, f"{title} ({caveats})" if caveats else title, _parts(results))


def notes(results: SweepResults) -> Iterator[str]:
    """What a reader must know before the numbers."""
    yield from (_CAVEATS[caveat] for caveat in results.caveats())
    if any(row["outcome"] == NOT_RUN for row in results.rows):
        yield "The sweep is not complete. Resume it to go on."
    if len({row["software"] for row in results.rows} - {None}) > 1:
        yield "It was resumed with other software, so its runs may not compare. The table has each run's version."
    if inherited := inherited_link(results.manifest.levels | results.manifest.fixed):
        yield inherited
    for key in _idle_keys(results):
        yield f"{key} made no difference to any run. It may not apply to this scenario."


def _idle_keys(results: SweepResults) -> Iterator[str]:
    levels = results.manifest.levels
    rows = [row for row in results.rows if row["outcome"] not in (FAILED, NOT_RUN)]
    figures = [name for name in results.measures() if name != WHOLE] or list(METRICS)
    for key in levels:
        others = [name for name in (*levels, "seed") if name != key]
        places = len({tuple(row[name] for name in others) for row in rows})
        if len(rows) > places == len({tuple(row[name] for name in (*others, *figures)) for row in rows}):
            yield key


def _parts(results: SweepResults) -> Iterator[Part]:
    manifest = results.manifest
    measures = results.main_measures()
    yield f"{results.headline()} All are in virtual time."
    yield from notes(results)
    varied = [[key, ", ".join(map(worded, values))] for key, values in manifest.levels.items()]
    yield SummaryTable(["Varied", "Values"], [*varied, ["seed", ", ".join(map(str, manifest.seeds))]])
    if any(row["outcome"] != NOT_RUN for row in results.rows):
        yield Heading("Results")
        yield from (plots.figure(results, measure) for measure in measures)
        yield Heading("Each combination")
        yield from _means(results, [measure for measure in measures if measure != WHOLE])
    if bad := [row for row in results.rows if row["outcome"] in (FAULT, FAILED)]:
        yield Heading("Faults and failed runs")
        names = ["seed", "run", "outcome", "cause"]
        lines = [[_combination(results, row), *(worded(row[name]) for name in names)] for row in bad]
        yield from _capped([_combination(results), *map(str.title, names)], lines)
    yield Heading("Settings")
    yield "These differ from the defaults in every run. scenario.toml has all the keys."
    yield SummaryTable(["Key", "Value"], [[key, worded(value)] for key, value in manifest.fixed.items()])
    yield "runs.csv and runs.parquet have a row for each run, and columns.csv explains their columns."
    yield from sorted({row["software"] for row in results.rows} - {None})


def _means(results: SweepResults, measures: list[str]) -> Iterator[Part]:
    known = results.measures()
    cells = list(map(results.cells, measures))
    for words in dict.fromkeys(map(basis, measures)):
        yield f"{words}: {', '.join(known[name].title for name in measures if basis(name) == words)}."
    lines = []
    for index, rows in enumerate(results.groups()):
        means = [_mean_text(column[index], len(rows)) for column in cells]
        lines.append([_combination(results, rows[0]), in_words(troubles(rows)) or "none", *means])
    yield from _capped([_combination(results), "Trouble", *(known[name].heading for name in measures)], lines)


def _mean_text(summary: MeasureSummary, runs: int) -> str:
    if 0 < len(summary.values) < runs:
        return f"{number(summary.mean)} ({len(summary.values)} of {runs})"
    return number(summary.mean)


def _combination(results: SweepResults, row: Row | None = None) -> str:
    """One column for all the keys, whose names are too long for a column each. With no row, its heading."""
    return ", ".join(worded(row[key]) if row else key for key in results.varied())


def _capped(headings: list[str], rows: list[list[str]]) -> Iterator[Part]:
    yield SummaryTable(headings, rows[:_MOST_ROWS])
    if len(rows) > _MOST_ROWS:
        yield f"These are the first {_MOST_ROWS} of {len(rows):,}. runs.csv has them all."
