"""Writes a study's tables, its raw streams and their dictionary: CSV, Parquet or MAT."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from console.core import batch
from console.core.errors import InputError, unknown
from console.core.fields import unit_of
from console.files.output import made, replacing
from console.files.spreadsheet import write_csv
from console.protocol.signals import SIGNALS
from console.trials.export import export as export_recording
from console.workflows.study import columns, protocol_files
from console.workflows.study.output_folders import claimed, marked, results_folder
from console.workflows.study.schedule import Design
from console.workflows.study.store import Study
from console.workflows.study.tables import Row, plan_rows, tables

FORMATS = ("csv", "parquet", "mat")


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
                write_table(found[name], path)
        protocol_files.save(study.protocol, protocol)
        if ticks:
            _streams(ticks, made(target / "streams"), form, progress)
    return target


def write_plan(design: Design, path: Path, progress: Callable[[float], None] = lambda share: None) -> Path:
    write_table(plan_rows(design), path)
    return path


def write_table(rows: list[Row], path: Path) -> None:
    names = [name for name in dict.fromkeys(name for row in rows for name in row) if not name.startswith("_")]
    form = path.suffix.lower().lstrip(".")
    if form not in FORMATS:
        raise InputError(f"{path}: the name must end in .{', .'.join(FORMATS)}")
    if form == "csv":
        write_csv(path, names, ([row.get(name) for name in names] for row in rows))
        return
    values = {name: _of_one_type([row.get(name) for row in rows]) for name in names}
    with replacing(path) as partial:
        if form == "parquet":
            from pyarrow import parquet

            parquet.write_table(pa.table(values), partial)
        else:
            from scipy.io import savemat

            with partial.open("wb") as file:
                savemat(file, {name: _for_matlab(column) for name, column in values.items()}, oned_as="column")


def _of_one_type(column: list[Any]) -> list[Any]:
    if any(isinstance(value, str) for value in column):
        return [None if value is None else str(value) for value in column]
    return column


def _for_matlab(column: list[Any]) -> np.ndarray:
    if any(isinstance(value, str) for value in column):
        return np.array([value or "" for value in column], object)
    return np.array(column, bool if all(isinstance(value, bool) for value in column) else float)


def _dictionary(study: Study, found: dict[str, list[Row]]) -> list[Row]:
    designs = [study.design(person) for person in study.people.values()] + [study.design()]
    factors = {factor.name: factor for design in designs for factor in design.protocol.factors}
    entries = [
        (table, name, *columns.described(name, factors))
        for table, rows in found.items()
        for name in dict.fromkeys(name for row in rows for name in row if not name.startswith("_"))
    ]
    marks = "; * is x, y and z, ? is w, x, y and z, # a joint's number, and @ a loose ring's"
    entries += [("streams", s.name, unit_of(s.name), s.about + marks * bool({*"*?#@"} & {*s.name})) for s in SIGNALS]
    return [dict(zip(("table", "column", "unit", "meaning"), entry, strict=True)) for entry in entries]


def _streams(sources: dict[Path, Path], folder: Path, form: str, progress: Callable[[float], None]) -> None:
    needed = sum(path.stat().st_size for path in sources if path.exists()) * {"csv": 6, "parquet": 1, "mat": 3}[form]
    if (free := shutil.disk_usage(folder).free) < needed:
        raise InputError(f"The streams need about {needed / 1e9:.1f} GB as {form}, and {free / 1e9:.1f} GB is free.")
    ended = batch.each([batch.Job(path, export_recording, (path, sources[path])) for path in sources], progress)
    if errors := [done.error for done in ended if done.error]:
        raise InputError(f"{len(errors)} of {len(sources)} streams were not exported. The first: {errors[0]}")
