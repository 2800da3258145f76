"""The arrays of numbers in a MAT file. SciPy's compiled reader of versions 5 to 7 can crash on a damaged one."""

import struct
import zlib
from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from console.files.archives import check_unpacked
from console.files.text import read_bytes

_HEAD_BYTES = 128
_TAG_BYTES = 8
_BYTE_ORDERS = {b"\0\1IM": "<", b"\1\0MI": ">"}
_NUMBER_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
_MATRIX = 14
_COMPRESSED = 15
# Classes of matrix.
_CELL = 1
_STRUCT = 2
_OBJECT = 3
_SPARSE = 5
_OPAQUE = 17
_NUMBER_CLASSES = range(6, 16)
_COMPLEX = 0x800
_DAMAGED = "it is damaged"


class MatlabObject:
    """Stands for a table, a timeseries or the like, which only MATLAB can unpack."""


class _Element(NamedTuple):
    kind: int
    data: memoryview


def read_mat(path: Path) -> dict[str, Any]:
    """Structs are dicts, and arrays of structs or cells are lists. Text, sparse and complex arrays are None."""
    data = memoryview(read_bytes(path))
    order = _BYTE_ORDERS.get(bytes(data[_HEAD_BYTES - 4 : _HEAD_BYTES]))
    if not order:
        return _version_4(path, data)
    variables = {}
    unpacked_bytes = 0
    try:
        for element in _elements(data[_HEAD_BYTES:], order):
            if element.kind == _COMPRESSED:
                tag = zlib.decompressobj().decompress(element.data[:1024], _TAG_BYTES)
                size = _TAG_BYTES + struct.unpack(f"{order}4xI", tag)[0]
                unpacked_bytes += size
                check_unpacked(path, unpacked_bytes)
                element = next(_elements(_unpacked(element.data, size), order))
            name, value = _matrix(element, order)
            if name:  # The one with no name holds the objects' insides.
                variables[name] = value
    except (struct.error, zlib.error, StopIteration, ValueError, LookupError, RecursionError) as error:
        raise ValueError(_DAMAGED) from error
    return variables


def _version_4(path: Path, data: memoryview) -> dict[str, Any]:
    from scipy.io import loadmat

    if 0 not in data[:4]:  # This is how SciPy, too, tells the version.
        raise ValueError(f"{_DAMAGED}, or is no MAT file")
    return loadmat(path, squeeze_me=True)


def _unpacked(data: memoryview, size: int) -> memoryview:
    """Room is left for padding, so that the checksum at the end is reached."""
    unpacker = zlib.decompressobj()
    unpacked = unpacker.decompress(data, size + _TAG_BYTES)
    if not unpacker.eof:
        raise ValueError(_DAMAGED)
    return memoryview(unpacked)


def _elements(data: memoryview, order: str) -> Iterator[_Element]:
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from(f"{order}II", data, at)
        if small_size := kind >> 16:  # A small element lies in its tag.
            kind = kind & 0xFFFF
            size = small_size
            start = at + 4
            at = at + _TAG_BYTES
        else:
            start = at + _TAG_BYTES
            at = start + size + (0 if kind == _COMPRESSED else -size % 8)
        if start + size > min(at, len(data)):
            raise ValueError(_DAMAGED)
        yield _Element(kind, data[start : start + size])


def _matrix(element: _Element, order: str) -> tuple[str, Any]:
    """Its name and value."""
    if element.kind != _MATRIX:
        raise ValueError(_DAMAGED)
    if not element.data:
        return "", None
    parts = _elements(element.data, order)
    flags = int(_numbers(next(parts), order)[0])
    kind = flags & 0xFF
    if kind == _OPAQUE:
        return _name(next(parts).data), MatlabObject()
    shape = _numbers(next(parts), order).tolist()
    name = _name(next(parts).data)
    if kind in _NUMBER_CLASSES and not flags & _COMPLEX:
        return name, _numbers(next(parts), order).reshape(shape, order="F").squeeze()
    if kind == _CELL:
        return name, _arranged([_matrix(part, order)[1] for part in parts], shape)
    if kind in (_STRUCT, _OBJECT):
        if kind == _OBJECT:
            next(parts)  # Its class's name.
        return name, _structs(parts, shape, order)
    if (kind == _SPARSE or kind in _NUMBER_CLASSES) and sum(1 for _ in parts) < 2:
        raise ValueError(_DAMAGED)  # Its flags are wrong, for such arrays have several parts.
    return name, None


def _structs(parts: Iterator[_Element], shape: list[int], order: str) -> Any:
    width = int(_numbers(next(parts), order)[0])
    names = next(parts).data
    if not names:
        return None
    fields = [_name(names[at : at + width]) for at in range(0, len(names), width)]
    values = [_matrix(part, order)[1] for part in parts]
    each = (values[at : at + len(fields)] for at in range(0, len(values), len(fields)))
    return _arranged([dict(zip(fields, one, strict=True)) for one in each], shape)


def _arranged(items: list[Any], shape: list[int]) -> Any:
    """From MATLAB's order, as nested lists. A lone item stands for itself."""
    if len(items) != prod(shape):
        raise ValueError(_DAMAGED)
    return np.fromiter(items, object, len(items)).reshape(shape, order="F").squeeze().tolist() if items else None


def _numbers(element: _Element, order: str) -> NDArray[Any]:
    return np.frombuffer(element.data, order + _NUMBER_TYPES[element.kind])


def _name(data: memoryview) -> str:
    return bytes(data).partition(b"\0")[0].decode("latin_1")
