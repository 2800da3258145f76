"""Writes a study's tables, its raw streams and their dictionary: CSV, Parquet or MAT."""

import shutil
from collections.abc import Callable
from itertools import chain
from pathlib import Path

from console.core import batch
from console.core.errors import InputError, unknown
from console.core.fields import unit_of
from console.files.output import made
from console.files.table_writer import FORMATS, write_table
from console.protocol.signals import SIGNALS
from console.schemes.registry import scheme_signals
from console.trials.export import export as export_recording
from console.workflows.study import columns, protocol_files
from console.workflows.study.output_folders import claimed, marked, results_folder
from console.workflows.study.schedule import Design
from console.workflows.study.store import Study
from console.workflows.study.tables import Row, plan_rows, tables

_SIZE_RATIOS = {"csv": 6, "parquet": 1, "mat": 3}  # An exported stream's size over its recording's, roughly.


def export(
    folder: Path,
    target: Path | None = None,
    form: str = "csv",
    streams: bool = False,
    progress: Callable[[float], None] = lambda share: None,
) -> Path:
    """Returns the folder that it wrote in."""
    if form not in FORMATS:
        raise InputError(unknown("format", form, FORMATS))
    study = Study(folder, write=False)
    target = results_folder(study, target)
    found = tables(study)
    found["columns"] = _dictionary(study, found)
    paths = {name: target / marked(f"{name}.{form}", study.synthetic) for name in found}
    protocol = target / marked("protocol.toml", study.synthetic)
    recorded = [row["recording"] for row in found["trials"] + found["superseded"] if streams and "duration_s" in row]
    ticks = {study.folder / name: target / "streams" / f"{Path(name).stem}.{form}" for name in recorded}
    with claimed(study, target, [*paths.values(), protocol, *ticks.values()]):
        for name, path in paths.items():
            if found[name] or path.exists():  # An older table must not outlive its rows.
                write_table(path, _column_names(found[name]), found[name])
        protocol_files.save(study.protocol, protocol)
        if ticks:
            _streams(ticks, made(target / "streams"), form, progress)
    return target


def write_plan(design: Design, path: Path, progress: Callable[[float], None] = lambda share: None) -> Path:
    """Writes every place's steps, a row each."""
    rows = plan_rows(design)
    write_table(path, _column_names(rows), rows)
    return path


def _column_names(rows: list[Row]) -> list[str]:
    """In order of first use. A name that starts with an underscore is for the report alone."""
    names = dict.fromkeys(name for row in rows for name in row)
    return [name for name in names if not name.startswith("_")]


def _dictionary(study: Study, found: dict[str, list[Row]]) -> list[Row]:
    designs = [study.design(person) for person in study.people.values()] + [study.design()]
    factors = {factor.name: factor for design in designs for factor in design.protocol.factors}
    entries = [
        (table, name, *columns.described(name, factors))
        for table, rows in found.items()
        for name in _column_names(rows)
    ]
    marks = "; * is x, y and z, ? is w, x, y and z, # a joint's number, and @ a loose ring's"
    for signal in chain(SIGNALS, *scheme_signals().values()):
        about = signal.about + marks if set(signal.name) & set("*?#@") else signal.about
        entries.append(("streams", signal.name, unit_of(signal.name), about))
    return [dict(zip(("table", "column", "unit", "meaning"), entry, strict=True)) for entry in entries]


def _streams(sources: dict[Path, Path], folder: Path, form: str, progress: Callable[[float], None]) -> None:
    needed = _SIZE_RATIOS[form] * sum(path.stat().st_size for path in sources if path.exists())
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise InputError(f"The streams need about {needed / 1e9:.1f} GB as {form}, and {free / 1e9:.1f} GB is free.")
    ended = batch.each([batch.Job(path, export_recording, (path, sources[path])) for path in sources], progress)
    if errors := [done.error for done in ended if done.error]:
        raise InputError(f"{len(errors)} of {len(sources)} streams were not exported. The first: {errors[0]}")
