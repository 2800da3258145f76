"""A Parquet file's columns of numbers, also as LeRobot lays them out."""

import json
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from console.files.archives import check_unpacked
from console.files.tables import check_shape
from console.files.text import read_text
from console.files.times import TIME_NAMES
from console.files.units import name_and_unit

STATE = "observation.state"
EPISODE = "episode_index"
_PANDAS_INDEX = "__index_level_0__"
_INFO = "meta/info.json"
_BATCH_ROWS = 20_000
_DATA_DEPTH = 3  # As in data/chunk-000/file-000.parquet.


def read_parquet(path: Path) -> dict[str, NDArray[Any]]:
    """A struct's fields are columns like "pose.x", and a column of lists is a matrix. Nulls are NaN."""
    import pyarrow as pa
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        metadata = file.metadata
        check_shape(path, metadata.num_rows, metadata.num_columns)
        check_unpacked(path, 8 * metadata.num_rows * metadata.num_columns)
        numeric = [column.path for column in file.schema if "BYTE_ARRAY" not in column.physical_type]
        # The lists' sizes are also in the metadata, but pyarrow ends the process if that part is damaged.
        batches = []
        size_bytes = 0
        for batch in file.iter_batches(_BATCH_ROWS, columns=numeric):  # Pictures and text are left on the disk.
            size_bytes += batch.nbytes
            check_unpacked(path, size_bytes)
            batches.append(batch)
    if not batches:
        return {}
    table = pa.Table.from_batches(batches)
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    found = {name: _array(path, table[name].combine_chunks()) for name in table.column_names}
    columns = {name: array for name, array in found.items() if array is not None}
    timed = any(TIME_NAMES.fullmatch(name_and_unit(name)[0]) for name in columns)
    if not timed and _PANDAS_INDEX in columns and columns[_PANDAS_INDEX].dtype.kind in "Mm":
        columns["time"] = columns.pop(_PANDAS_INDEX)
    return columns


def _array(path: Path, column: Any) -> NDArray[Any] | None:
    """None unless it holds numbers, times, or lists of numbers that are all of one length."""
    if not hasattr(column, "value_lengths"):
        array = column.to_numpy(zero_copy_only=False)
        return None if array.dtype == object else array
    lengths = np.nan_to_num(column.value_lengths().to_numpy(zero_copy_only=False)).astype(int)
    values = _array(path, column.flatten())
    filled = lengths > 0
    if values is None or values.dtype.kind not in "fiu" or len(np.unique(lengths[filled])) != 1:
        return None
    rows = values.reshape(filled.sum(), -1)
    check_unpacked(path, 8 * len(column) * rows.shape[1])
    matrix = np.full((len(column), rows.shape[1]), np.nan)
    matrix[filled] = rows
    return matrix


def episodes(columns: dict[str, NDArray[Any]]) -> list[slice]:
    """The rows of each. One file may hold many, and the time starts again in each."""
    numbers = columns.get(EPISODE)
    if numbers is None or numbers.ndim > 1:
        return [slice(None)]
    cuts = [0, *(np.flatnonzero(numbers[1:] != numbers[:-1]) + 1).tolist(), len(numbers)]
    return [slice(*ends) for ends in pairwise(cuts)]


def feature_names(path: Path, feature: str) -> list[str]:
    """What the data set that this file is in calls each of a list's numbers, if it says."""
    for folder in path.resolve().parents[:_DATA_DEPTH]:
        if (folder / _INFO).is_file():
            with suppress(ValueError, LookupError, TypeError, StopIteration, RecursionError):
                names = json.loads(read_text(folder / _INFO))["features"][feature]["names"]
                if isinstance(names, dict):  # Such as {"motors": [...]}.
                    names = next(iter(names.values()))
                elif isinstance(names[0], list):
                    names = names[0]
                return list(map(str, names))
    return []


def is_metadata(path: Path) -> bool:
    """Whether it is one of the tables in which a LeRobot data set describes itself."""
    return any(folder.name == "meta" and (folder.parent / _INFO).is_file() for folder in path.parents)
