"""Arrays in MATLAB and NumPy files, as tables."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from console.errors import InputError
from console.files.tables import LARGEST_BYTES, Table
from console.files.units import TIME_NAMES

SUFFIXES = (".mat", ".npz")
_UNPACKED_BYTES = 8 * LARGEST_BYTES
_WIDEST = 200
_POSITION = re.compile(r"(?i)(.*\.)?(p|[^.]*(pos|traj|xyz|hand)[^.]*)")
_OTHER = re.compile(r"(?i)(.*\.)?([vafq]|[^.]*(vel|speed|acc|force|torque|wrench|ori|rot|quat)[^.]*)")
_AXIS = re.compile(r"(?i)(.*[._]|pos|p)?x(_.*|pos)?")
_INDEX = re.compile(r"\.\d+(?=\.|$)")
Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class ArrayTable(Table):
    columns: list[NDArray[Any]]

    def numbers(self, index: int, blanks: tuple[str, ...] = ()) -> NDArray[np.float64]:
        values = self.columns[index].astype(np.float64)
        if not np.isfinite(values).all():
            raise self.error(int(np.isfinite(values).argmin()), index, "not a finite number")
        return values

    def error(self, row: int, index: int, cause: str) -> InputError:
        return InputError(f"{self.path}: sample {row + 1}, column {index + 1}: {cause}")


def read_arrays(path: Path, variable: str | None) -> list[Table]:
    """A table for each array that `variable` names, such as "trials.pos" or "trials.2.pos".

    Time runs along an array's longer side. A vector of that length named like a time is its last column.
    With a vector named like x, or no matrix, the file's longest vectors are the columns.
    """
    arrays = dict(_leaves(_load(path), ""))
    vectors = {name: array for name, array in arrays.items() if array.ndim == 1}
    if variable is None and vectors and (len(vectors) == len(arrays) or any(map(_AXIS.fullmatch, vectors))):
        longest = max(map(len, vectors.values()))
        return [_table(path, [(name, array) for name, array in vectors.items() if len(array) == longest])]
    if variable is None:
        names = {_INDEX.sub("", name) for name in arrays.keys() - vectors.keys()}
        likely = {
            name for name in names if (len(names) == 1 or _POSITION.fullmatch(name)) and not _OTHER.fullmatch(name)
        }
        variable = likely.pop() if len(likely) == 1 else None
    chosen = [name for name in arrays if variable in (name, _INDEX.sub("", name))]
    if not chosen:
        sizes = (f"{name} ({_shape(array)})" for name, array in list(arrays.items())[:12])
        cause = f"no array {variable!r}" if variable else "set master.variable to the array of positions"
        raise InputError(f"{path}: {cause}; it has {', '.join(sizes) or 'no arrays of numbers'}")
    return [_with_time(path, name, arrays) for name in chosen]


def _shape(array: NDArray[Any]) -> str:
    return " x ".join(map(str, array.shape))


def _with_time(path: Path, name: str, arrays: Arrays) -> Table:
    if (array := arrays[name]).ndim > 2 or array.size > _WIDEST * len(array):
        raise InputError(f"{path}: {name} is {_shape(array)}; motion is a row or column for each of a few axes")

    columns = [("", column) for column in array.reshape(len(array), -1).T]
    for other, times in arrays.items():
        parent, _, last = other.rpartition(".")
        heading = _table(path, [(last, times)]).heading(0)[0]
        if times.shape == (len(array),) and name.startswith(parent and f"{parent}.") and TIME_NAMES.fullmatch(heading):
            return _table(path, [*columns, (last, times)])
    return _table(path, columns)


def _table(path: Path, named: list[tuple[str, NDArray[Any]]]) -> Table:
    headings, columns = map(list, zip(*named, strict=True))
    return ArrayTable(path, headings, [[]], range(len(columns[0])), len(columns), columns)


def _load(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise ValueError(f"it is larger than the limit of {LARGEST_BYTES // 2**20} MB")
        if path.suffix.lower() == ".npz":
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > _UNPACKED_BYTES:
                    raise ValueError(f"it unpacks to over {_UNPACKED_BYTES // 2**30} GB")
            with np.load(path, allow_pickle=False) as arrays:
                return dict(arrays)
        from scipy.io import loadmat

        with warnings.catch_warnings(action="ignore"):  # They are about objects, which are not read.
            return {name: value for name, value in loadmat(path, simplify_cells=True).items() if name[0] != "_"}
    except NotImplementedError as error:
        raise InputError(f"{path}: MATLAB's v7.3 format is not read; save it with -v7") from error
    except Exception as error:  # A damaged file can make these readers raise nearly anything.
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from error


def _leaves(value: Any, name: str) -> Iterator[tuple[str, NDArray[Any]]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{name}.{key}" if name else key)
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 1):
        for number, inner in enumerate(value, 1):
            yield from _leaves(inner, f"{name}.{number}")
    elif isinstance(value, np.ndarray) and value.dtype.kind in "fiub" and value.size > 4:
        array = value.squeeze()
        yield name, array if len(array) >= array.shape[-1] else array.T
