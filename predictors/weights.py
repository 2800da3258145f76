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
Tensors = dict[str, NDArray[Any]]
Source = str | Path | None  # None: the shipped file.


class Weights(NamedTuple):
    predictor: str
    tensors: Tensors
    origin: dict[str, Any]

    def encoded(self) -> bytes:
        header = {"format_version": FORMAT_VERSION, "predictor": self.predictor, "origin": self.origin}
        tensors = {name: np.ascontiguousarray(values) for name, values in self.tensors.items()}
        return save(tensors, {"farhand": json.dumps(header)})


def locate(predictor: str, source: Source) -> Path:
    return bundled("weights")[predictor] if source is None else Path(source)


def read(path: Path) -> Weights:
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise ValueError(f"it is over {LARGEST_BYTES // 2**20} MB")
        tensors = load(data := path.read_bytes())
        header = json.loads(json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"]["farhand"])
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
    """In `shapes`, a letter stands for a size that is free, but the same wherever it appears."""
    weights = read(path := locate(predictor, source))
    sizes = dict[str, int]()
    if weights.predictor != predictor:
        raise ValueError(f"{path}: these weights are for {weights.predictor}, not {predictor}")
    for name, shape in shapes.items():
        found = weights.tensors[name].shape if name in weights.tensors else ()
        wanted = [sizes.setdefault(s, n) if isinstance(s, str) else s for s, n in zip(shape, found, strict=False)]
        if len(found) != len(shape) or list(found) != wanted:
            raise ValueError(f"{path}: {name} is missing or has the wrong shape for {predictor}")
    return {name: weights.tensors[name] for name in shapes}
