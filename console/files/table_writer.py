"""Writes a table of results as CSV, Parquet or MAT, whichever its name asks for."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from console.core.errors import InputError
from console.files.output import replacing
from console.files.spreadsheet import write_csv

if TYPE_CHECKING:
    import pyarrow as pa

FORMATS = ("csv", "parquet", "mat")
Columns = Mapping[str, list[Any]]


def table_format(path: Path) -> str:
    """The one of FORMATS that `path` ends in."""
    name = path.suffix.lower().lstrip(".")
    if name not in FORMATS:
        endings = ", ".join(f".{known}" for known in FORMATS)
        raise InputError(f"{path}: the name must end in {endings}")
    return name


def write_table(
    path: Path, names: Sequence[str], rows: Sequence[Mapping[str, Any]], schema: "pa.Schema | None" = None
) -> None:
    """Writes the columns `names` of `rows`. A value that is None, or that a row lacks, is left empty.

    `schema` gives a Parquet file its columns' types and metadata. Without one, the values decide the types.
    """
    file_format = table_format(path)
    if file_format == "csv":
        write_csv(path, names, ([row.get(name) for name in names] for row in rows))
        return
    columns = {name: _of_one_type([row.get(name) for row in rows]) for name in names}
    with replacing(path) as partial:
        if file_format == "parquet":
            _write_parquet(partial, columns, schema)
        else:
            _write_mat(partial, columns)


def _write_parquet(path: Path, columns: Columns, schema: "pa.Schema | None") -> None:
    import pyarrow as pa
    from pyarrow import parquet

    parquet.write_table(pa.table(columns, schema=schema), path)


def _write_mat(path: Path, columns: Columns) -> None:
    from scipy.io import savemat

    variables = {name: _for_matlab(column) for name, column in columns.items()}
    with path.open("wb") as file:
        savemat(file, variables, oned_as="column")


def _has_text(column: list[Any]) -> bool:
    return any(isinstance(value, str) for value in column)


def _of_one_type(column: list[Any]) -> list[Any]:
    """A column that mixes text with numbers becomes text."""
    if _has_text(column):
        return [None if value is None else str(value) for value in column]
    return column


def _for_matlab(column: list[Any]) -> np.ndarray:
    """MATLAB has no empty value: missing text is "", and a missing number or truth value is NaN."""
    if _has_text(column):
        return np.array([value or "" for value in column], object)
    if all(isinstance(value, bool) for value in column):
        return np.array(column, bool)
    return np.array(column, float)
