"""A recording as one row a tick: CSV, Parquet or MAT. It is written in blocks, since it may not fit in memory."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np
import pyarrow as pa

from console.core.errors import InputError
from console.files.output import clear_parts, replacing
from console.files.table_writer import table_format
from console.protocol.signals import Rows
from console.trials.recording import Recording, joined

Progress = Callable[[float], None]
_GROUP_ROWS = 20_000


def export(source: Path, target: Path, progress: Progress = lambda share: None) -> list[str]:
    """Returns the recording's flaws. If `progress` raises, nothing is written."""
    write = _WRITERS[table_format(target)]
    recording = Recording(source)
    if target.exists() and target.samefile(source):
        raise InputError(f"{target}: that is the recording itself")
    clear_parts(target.parent)
    with replacing(target) as partial:
        write(recording, _groups(recording, progress), partial)
    return recording.flaws()


def _groups(recording: Recording, progress: Progress) -> Iterator[Rows]:
    """Larger blocks, since each costs a pass over all the columns."""
    blocks: list[Rows] = []
    for block in recording.blocks():
        progress(recording.share_read)
        blocks.append(block)
        if sum(map(len, blocks)) >= _GROUP_ROWS:
            yield joined(blocks)
            blocks = []
    if blocks:
        yield joined(blocks)


def _schema(recording: Recording) -> pa.Schema:
    dtype = recording.layout.dtype
    fields = [
        pa.field(s.name, pa.from_numpy_dtype(dtype[s.name]), metadata={"about": s.about})
        for s in recording.layout.signals
    ]
    return pa.schema(fields, {"farhand": json.dumps(recording.header)})


def _table(rows: Rows, schema: pa.Schema) -> pa.Table:
    return pa.table([np.ascontiguousarray(rows[name]) for name in schema.names], schema=schema)


def _csv(recording: Recording, groups: Iterator[Rows], path: Path) -> None:
    from pyarrow import csv

    schema = _schema(recording)
    with csv.CSVWriter(path, schema, write_options=csv.WriteOptions(quoting_header="none")) as writer:
        for rows in groups:
            writer.write_table(_table(rows, schema))


def _parquet(recording: Recording, groups: Iterator[Rows], path: Path | IO[bytes], compression: str = "zstd") -> None:
    from pyarrow import parquet

    schema = _schema(recording)
    with parquet.ParquetWriter(path, schema, compression=compression, use_dictionary=False) as writer:
        for rows in groups:
            writer.write_table(_table(rows, schema))


def _mat(recording: Recording, groups: Iterator[Rows], path: Path) -> None:
    """A variable a column. The rows go by way of a Parquet file, so that only one column is in memory at a time."""
    from pyarrow import parquet
    from scipy.io import savemat

    with TemporaryFile(dir=path.parent) as spool, path.open("wb") as file:
        _parquet(recording, groups, spool, "none")
        savemat(file, {"header_json": json.dumps(recording.header)})
        columns = parquet.ParquetFile(spool)
        for name in columns.schema.names:
            savemat(file, {name: columns.read([name])[name].to_numpy()}, oned_as="column")


_WRITERS = {"csv": _csv, "parquet": _parquet, "mat": _mat}
