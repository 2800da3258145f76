"""Arrays in MATLAB, NumPy and Parquet files, as tables."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from console.core.errors import InputError
from console.files.archives import check_zip, unpacking
from console.files.file_types import FileType
from console.files.matlab import MatlabObject, read_mat
from console.files.parquet import STATE, episodes, feature_names, read_parquet
from console.files.tables import LARGEST_VALUE, MOST_COLUMNS, Column, DataTable, Values, check_shape
from console.files.text import check_file
from console.files.times import TIME_NAMES
from console.files.units import LENGTHS_M, name_and_unit

MOST_ARRAYS = 100_000
_TIME_KINDS = "Mm"  # NumPy's datetime and timedelta.
_POSITION = re.compile(r"(?i)(.*\.)?(p|[^.]*(pos|traj|xyz|hand)[^.]*)")
_OTHER = re.compile(r"(?i)(.*\.)?([vafq]|[^.]*(vel|speed|acc|force|torque|wrench|ori|rot|quat)[^.]*)")
_AXIS = re.compile(r"(?i)(.*[._]|pos|p)?x(_.*|pos)?")
_INDEX = re.compile(r"\.\d+(?=\.|$)")
_Named = tuple[str, NDArray[Any]]


@dataclass(frozen=True)
class ArrayTable(DataTable):
    """A table whose columns are arrays in memory."""

    columns: list[NDArray[Any]]

    def dates_s(self, index: int) -> Values | None:
        column = self.columns[index]
        if column.dtype.kind not in _TIME_KINDS:
            return None
        missing = np.isnat(column)
        if missing.any():
            raise self.error(int(missing.argmax()), index, "a time is missing")
        return np.asarray((column - column[0]) / np.timedelta64(1, "s"))

    def numbers(self, index: int, blanks: frozenset[str] = frozenset()) -> Values:
        if self.columns[index].dtype.kind in _TIME_KINDS:
            raise self.error(0, index, "a time, not a number")
        with np.errstate(all="ignore"):
            values = self.columns[index].astype(np.float64)
        good = np.abs(values) < LARGEST_VALUE
        if not good.all():
            if not blanks:
                raise self.error(int(good.argmin()), index, f"not a finite number under {LARGEST_VALUE:g}")
            values[~good] = np.nan
        return values

    def words(self, index: int, most: int | None = None) -> list[str]:
        return [str(value).lower() for value in self.columns[index][:most].tolist()]

    def error(self, row: int, index: int, cause: str) -> InputError:
        return InputError(f"{self.path}: sample {row + 1}, column {index + 1}: {cause}")


def read_arrays(
    path: Path, kind: FileType, variable: str | None, units: str | None, columns: Sequence[Column]
) -> list[DataTable]:
    """A table for each array that `variable` names, such as "trials.pos" or "trials.2.pos".

    Time runs along an array's longer side. A vector of that length named like a time is its last column.
    With no matrix, or if one of them is named like x, the file's longest vectors are the columns.
    """
    arrays = _arrays(path, kind, variable)
    if kind is FileType.PARQUET and variable is None and _is_a_plain_table(arrays, columns):
        arrays = {name: array for name, array in arrays.items() if array.ndim == 1} or arrays
    tables = _chosen(path, arrays, variable, units)
    if kind is FileType.PARQUET:
        return [episode for table in tables for episode in _episodes(table, arrays)]
    return list(tables)


def _is_a_plain_table(arrays: dict[str, NDArray[Any]], columns: Sequence[Column]) -> bool:
    """Whether `columns` are a Parquet file's own, and not places in one of its lists."""
    lists = [name for name, array in arrays.items() if array.ndim > 1]
    named = all(column in arrays for column in columns)
    return bool(columns) and (named or not any(name == STATE or _POSITION.fullmatch(name) for name in lists))


def read_columns(path: Path, kind: FileType) -> DataTable:
    """The file's longest vectors."""
    vectors = {name: array for name, array in _arrays(path, kind).items() if array.ndim == 1}
    longest = max(map(len, vectors.values()), default=0)
    if not longest:
        raise InputError(f"{path}: it has no vectors of numbers")
    return _table(path, [(name, vector) for name, vector in vectors.items() if len(vector) == longest])


def _arrays(path: Path, kind: FileType, wanted: str | None = None) -> dict[str, NDArray[Any]]:
    check_file(path)
    with unpacking(path):
        leaves = read_parquet(path).items() if kind is FileType.PARQUET else _leaves(_load(path, kind))
        found = dict(islice(leaves, MOST_ARRAYS + 1))
    if len(found) > MOST_ARRAYS:
        raise InputError(f"{path}: over the limit of {MOST_ARRAYS:,} arrays")
    arrays = {name: array for name, array in found.items() if not isinstance(array, MatlabObject) and len(array)}
    objects = [name for name, array in found.items() if isinstance(array, MatlabObject)]
    if objects and (wanted in objects or not arrays):
        cause = "is a MATLAB object, such as a table or timeseries, which is not read; save its numbers as a matrix"
        raise InputError(f"{path}: {wanted if wanted in objects else objects[0]:.80} {cause}")
    return arrays


def _episodes(table: ArrayTable, arrays: dict[str, NDArray[Any]]) -> Iterator[DataTable]:
    names = feature_names(table.path, table.source)
    headings = names + table.headings[len(names) :] if len(names) == table.headings.count("") else table.headings
    for rows in episodes(arrays):
        columns = [column[rows] for column in table.columns]
        yield replace(table, headings=headings, length=len(columns[0]), columns=columns)


def _chosen(path: Path, arrays: dict[str, NDArray[Any]], variable: str | None, units: str | None) -> list[ArrayTable]:
    vectors = {name: array for name, array in arrays.items() if array.ndim == 1}
    longest = max((len(a) for name, a in arrays.items() if name in vectors or _POSITION.fullmatch(name)), default=0)
    has_axis = any(len(vector) == longest and _AXIS.fullmatch(name) for name, vector in vectors.items())
    if variable is None and vectors and (len(vectors) == len(arrays) or has_axis):
        return [_table(path, [(name, array) for name, array in vectors.items() if len(array) == longest])]
    if variable is None:
        variable = _likely_positions(arrays.keys() - vectors.keys())
    chosen = [name for name in arrays if variable in (name, _INDEX.sub("", name))]
    if not chosen:
        largest = sorted(arrays, key=lambda name: -arrays[name].size)[:20]
        sizes = (f"{name:.80} ({_shape(arrays[name])})" for name in largest)
        cause = f"no array {variable!r}" if variable else "set master.variable to the array of positions"
        raise InputError(f"{path}: {cause}; it has {', '.join(sizes) or 'no arrays of numbers'}")
    if units is None and chosen[0].lower().endswith("_in"):
        raise InputError(f"{path}: {chosen[0]:.80} could be in inches, or be an input; set master.units")
    clocks: dict[str, list[_Named]] = {}  # By the struct that holds them.
    for name, vector in vectors.items():
        parent, _, last = name.rpartition(".")
        if TIME_NAMES.fullmatch(name_and_unit(last)[0]):
            clocks.setdefault(parent, []).append((last, vector))
    return [_with_time(path, name, arrays[name], clocks) for name in chosen]


def _likely_positions(matrices: set[str]) -> str | None:
    """The variable that alone is named like positions, if there is one."""
    names = {_INDEX.sub("", name) for name in matrices}
    candidates = names if len(names) == 1 else filter(_POSITION.fullmatch, names)
    likely = [name for name in candidates if not _OTHER.fullmatch(name)]
    if len(likely) == 1:
        return likely[0]
    return STATE if STATE in names else None


def _shape(array: NDArray[Any]) -> str:
    return " x ".join(map(str, array.shape))


def _with_time(path: Path, name: str, array: NDArray[Any], clocks: dict[str, list[_Named]]) -> ArrayTable:
    if array.ndim > 2 or array.size > MOST_COLUMNS * len(array):
        raise InputError(f"{path}: {name} is {_shape(array)}; motion is a row or column for each of a few axes")
    columns = [("", column) for column in array.reshape(len(array), -1).T]
    unit = name_and_unit(_INDEX.sub("", name))[1]
    unit = unit if unit in LENGTHS_M else ""  # pos_s is a slave's, and not in seconds.
    parent = name
    while parent:  # The nearest clock is its own.
        parent = parent.rpartition(".")[0]
        for clock_name, times in clocks.get(parent, ()):
            if len(times) == len(array):
                return _table(path, [*columns, (clock_name, times)], unit, name)
    return _table(path, columns, unit, name)


def _table(path: Path, named: list[_Named], unit: str = "", source: str = "") -> ArrayTable:
    headings, columns = map(list, zip(*named, strict=True))
    check_shape(path, len(columns[0]), len(columns))
    return ArrayTable(path, headings, len(columns[0]), len(columns), columns, length_unit=unit, source=source)


def _load(path: Path, kind: FileType) -> dict[str, Any]:
    if kind is FileType.MAT:
        return read_mat(path)
    loaded = np.load(path, allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return {"array": loaded}
    with loaded:
        check_zip(path)
        return dict(loaded)


def _leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each array of numbers in nested structs and cells, by its dotted name, with its longer side first."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{name}.{key}" if name else key)
    elif isinstance(value, list):
        for number, inner in enumerate(value, 1):
            yield from _leaves(inner, f"{name}.{number}")
    elif isinstance(value, MatlabObject):
        yield name, value
    elif isinstance(value, np.ndarray) and value.dtype.kind in "fiub" + _TIME_KINDS and value.size > 4:
        array = value.squeeze()
        yield name, array if len(array) >= array.shape[-1] else array.T
