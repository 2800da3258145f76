"""Weights files: safetensors, which hold only numbers and text, with a record of where they came from."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from resources import bundled

FORMAT_VERSION = 1
LARGEST_BYTES = 32 * 2**20
_LARGEST_VALUE = 1e12
_LENGTH_BYTES = 8  # A safetensors file starts with the length of its JSON header.
Tensors = dict[str, NDArray[Any]]
Source = str | Path | None  # None: the shipped file.


class Weights(NamedTuple):
    """What a weights file holds."""

    predictor: str  # Its `trained_as`.
    tensors: Tensors
    origin: dict[str, Any]  # What it was trained on, and how.

    def encoded(self) -> bytes:
        """The file's contents."""
        header = {"format_version": FORMAT_VERSION, "predictor": self.predictor, "origin": self.origin}
        tensors = {name: np.ascontiguousarray(values) for name, values in self.tensors.items()}
        return save(tensors, {"farhand": json.dumps(header)})


def locate(predictor: str, source: Source) -> Path:
    """The user's file, or with none the shipped one."""
    return bundled("weights")[predictor] if source is None else Path(source)


def read(path: Path) -> Weights:
    """Raises ValueError, with the cause, for a file that cannot be used."""
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise ValueError(f"it is over {LARGEST_BYTES // 2**20} MB")
        data = path.read_bytes()
        tensors = load(data)
        header = json.loads(_metadata(data)["farhand"])
        version = header["format_version"]
        weights = Weights(str(header["predictor"]), tensors, dict(header["origin"]))
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror}") from error
    except (SafetensorError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"{path}: not a weights file from farhand train ({error})") from error
    if version not in range(1, FORMAT_VERSION + 1):
        raise ValueError(f"{path}: weights format {version} needs a newer Farhand")
    if not all((np.abs(values) < _LARGEST_VALUE).all() for values in tensors.values()):
        raise ValueError(f"{path}: some weights are not finite, or absurdly large")
    return weights


def tensors_for(predictor: str, source: Source, shapes: Mapping[str, tuple[int | str, ...]]) -> Tensors:
    """The tensors that `shapes` names, checked against it.

    In a shape, a letter stands for a size that is free, but the same wherever it appears.
    """
    path = locate(predictor, source)
    weights = read(path)
    if weights.predictor != predictor:
        raise ValueError(f"{path}: these weights are for {weights.predictor}, not {predictor}")
    free_sizes: dict[str, int] = {}
    for name, shape in shapes.items():
        if name not in weights.tensors or not _fits(weights.tensors[name].shape, shape, free_sizes):
            raise ValueError(f"{path}: {name} is missing or has the wrong shape for {predictor}")
    return {name: weights.tensors[name] for name in shapes}


def _metadata(data: bytes) -> dict[str, str]:
    """The library reads this only from a path, and the file might have changed by then."""
    length = int.from_bytes(data[:_LENGTH_BYTES], "little")
    return json.loads(data[_LENGTH_BYTES : _LENGTH_BYTES + length])["__metadata__"]


def _fits(found: tuple[int, ...], shape: tuple[int | str, ...], free_sizes: dict[str, int]) -> bool:
    """A letter's first use fixes its size, in `free_sizes`."""
    if len(found) != len(shape):
        return False
    for size, wanted in zip(found, shape, strict=True):
        if isinstance(wanted, str):
            wanted = free_sizes.setdefault(wanted, size)
        if size != wanted:
            return False
    return True
