"""A sweep's rows, in the grid's order whatever the order of finishing, and their means."""

from collections import Counter
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from console.core.tick import TICK_S
from console.core.wording import counted
from console.files.spreadsheet import write_csv
from console.files.table_writer import write_table
from console.settings.scenario import merged
from console.tasks.registry import TaskSettings
from console.trials.outcomes import FINISHED, RAN, TIMED_OUT, outcome_of
from console.trials.score_table import SCORES, own_names
from console.workflows.sweep import store
from console.workflows.sweep.columns import FAULT, METRICS, NOT_RUN, TROUBLES, Column, Row, columns

WHOLE = "whole_percent"
_WHOLE = Column("Runs with no time-out, fault or failure", "%", "of each combination's seeds")
_KINDS = {int: "integer", float: "number", bool: "true or false", str: "text"}


class MeasureSummary(NamedTuple):
    """One measure, over one combination's seeds."""

    values: list[float]
    troubles: dict[str, int]

    @property
    def mean(self) -> float | None:
        return fmean(self.values) if self.values else None


class SweepResults(NamedTuple):
    manifest: store.SweepManifest
    columns: dict[str, Column]
    rows: list[Row]

    def varied(self) -> list[str]:
        """The keys that tell the combinations apart."""
        levels = self.manifest.levels
        return [key for key in levels if len(levels[key]) > 1] or list(levels)[:1]

    def groups(self) -> list[list[Row]]:
        """Each combination's rows."""
        seeds = len(self.manifest.seeds)
        return [self.rows[start : start + seeds] for start in range(0, len(self.rows), seeds)]

    def cells(self, measure: str) -> list[MeasureSummary]:
        return [MeasureSummary(_values(rows, measure), troubles(rows)) for rows in self.groups()]

    def measures(self) -> dict[str, Column]:
        """All that can be drawn."""
        names = [name for name in self.columns if name in (*SCORES, *METRICS, "faults", "outages")]
        found = (name for name in names if name != "finished" and any(_values([row], name) for row in self.rows))
        return {WHOLE: _WHOLE} | {name: self.columns[name] for name in found}

    def main_measures(self) -> list[str]:
        own = [name for task in self.manifest.tasks for name in own_names(task)[:2]]
        scored = ["time_s", "errors", *own] if any(row["outcome"] != RAN for row in self.rows) else []
        wanted = [WHOLE, *scored, "contact_max_n", "tracking_rms_mm", "ghost_rms_mm"]
        known = self.measures()
        felt = any(row["contact_max_n"] for row in self.rows)
        dull = set()
        if not troubles(self.rows):
            dull.add(WHOLE)
        if not felt:
            dull.add("contact_max_n")
        return [name for name in dict.fromkeys(wanted) if name in known and name not in dull]

    def caveats(self) -> list[str]:
        marks = {"simulated_operator": "simulated operator", "open_loop": "open-loop"}
        return [words for name, words in marks.items() if any(row[name] for row in self.rows)]

    def headline(self) -> str:
        counts = Counter(row["outcome"] for row in self.rows)
        found = {name: counts[name] for name in (FINISHED, RAN, *TROUBLES) if counts[name]}
        return f"{counted(len(self.rows), 'run')}: {in_words(found)}."


def troubles(rows: list[Row]) -> dict[str, int]:
    """How many of these runs had each bad outcome."""
    outcomes = [row["outcome"] for row in rows]
    return {name: outcomes.count(name) for name in TROUBLES if name in outcomes}


def in_words(counts: dict[str, int], between: str = ", ") -> str:
    return between.join(
        counted(count, name) if name == FAULT else f"{count:,} {name}" for name, count in counts.items()
    )


def basis(measure: str) -> str:
    """Which runs a mean is over."""
    if measure == WHOLE:
        return "Share of the seeds that were run"
    if measure == "time_s":
        return "Mean of finished runs, and of time-outs at their limit"
    return "Mean of finished runs only" if _counted_outcomes(measure) else "Mean of all runs, also those cut short"


def _counted_outcomes(measure: str) -> tuple[str, ...] | None:
    """None for all. A run that is cut short makes some measures look better, or means nothing by them."""
    if measure == "time_s":
        return FINISHED, TIMED_OUT
    return (FINISHED,) if measure in SCORES and SCORES[measure].needs_finish else None


def _values(rows: list[Row], measure: str) -> list[float]:
    if measure == WHOLE:
        return [0.0 if row["outcome"] in TROUBLES else 100.0 for row in rows if row["outcome"] != NOT_RUN]
    outcomes = _counted_outcomes(measure)
    kept = (row for row in rows if outcomes is None or row["outcome"] in outcomes)
    return [float(row[measure]) for row in kept if row[measure] is not None]


def read(folder: Path) -> SweepResults:
    """A row for every run of the sweep in this folder, whether or not it has been run."""
    manifest = store.manifest_of(folder)
    journal = store.journal(folder)
    known = columns(manifest.levels, manifest.tasks)
    rows = []
    kept = {f"{store.RECORDINGS}/{path.name}" for path in (folder / store.RECORDINGS).glob("*.mcap")}
    for run, values in enumerate(product(*manifest.levels.values(), manifest.seeds), 1):
        row = journal.get(run, {"run": run, "outcome": NOT_RUN})
        row |= zip((*manifest.levels, "seed"), values, strict=True)
        if "time_s" in row and "task_clock_s" not in row:
            row |= _upgraded(row, manifest)
        recording = store.recording_name(run)
        row["recording"] = recording if recording in kept else None
        rows.append({name: row.get(name) for name in known})
    return SweepResults(manifest, known, rows)


def _upgraded(row: Row, manifest: store.SweepManifest) -> Row:
    """Farhand 0.1.0 called every unfinished run a time-out, and gave it the time that its clock had reached."""
    changes = {"task_clock_s": row["time_s"]}
    if row["outcome"] == TIMED_OUT:
        task_keys = {key: value for key, value in (manifest.fixed | row).items() if key.startswith("task.")}
        scenario = merged({"task": TaskSettings().model_dump(mode="json")}, task_keys | {"task.name": row["task"]})
        changes["outcome"] = outcome_of(row, scenario["task"])
        if changes["outcome"] == TIMED_OUT:
            changes["time_s"] = round(row["recorded_s"] + TICK_S, 3)
    return changes


def write_tables(results: SweepResults, folder: Path) -> None:
    """Writes the runs as CSV and Parquet, and a table of what each column means."""
    import pyarrow as pa

    names = list(results.columns)
    write_table(folder / "runs.csv", names, results.rows)
    described = ([name, c.unit, _KINDS[c.kind], f"{c.title}: {c.about}"] for name, c in results.columns.items())
    write_csv(folder / "columns.csv", ["column", "unit", "type", "meaning"], described)
    types = {int: pa.int64(), float: pa.float64(), bool: pa.bool_(), str: pa.string()}
    schema = pa.schema(
        pa.field(name, types[column.kind], metadata={"unit": column.unit, "meaning": column.about})
        for name, column in results.columns.items()
    )
    write_table(folder / "runs.parquet", names, results.rows, schema)
