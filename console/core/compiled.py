"""State and methods that numba compiles, and that Python can still read and call.

The tick is too slow in the interpreter, and numba's own jitclass cannot be cached between runs.
A `Record` is a C struct declared by annotations. Its methods marked `@kernel` are compiled. Kernels
allocate nothing and hold no Python objects: fields are numbers, tuples, records and fixed arrays.
"""

import ctypes
import re
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, cast, get_args, get_origin

import numba
import numpy as np
from numba import types
from numba.extending import is_jitted, models, overload_method, register_jitable, register_model, typeof_impl
from numpy.typing import NDArray

from console.core.folders import code_cache

Function = TypeVar("Function", bound=Callable[..., Any])
Array = NDArray[np.float64]
Doubles = Annotated[Any, "pointer"]  # A field that points into a numpy array: see `doubles`.
Flags = Annotated[Any, "flags"]  # The same for an array of booleans.

_OPTIONS = {"error_model": "numpy"}
_SCALARS = {
    float: (ctypes.c_double, types.float64),
    int: (ctypes.c_int64, types.int64),
    bool: (ctypes.c_bool, types.boolean),
    Doubles: (ctypes.POINTER(ctypes.c_double), types.CPointer(types.float64)),
    Flags: (ctypes.POINTER(ctypes.c_uint8), types.CPointer(types.uint8)),
}


def _cache_folder() -> str:
    package = Path(__file__).parents[1]
    sources = [path.read_bytes() for path in sorted(package.rglob("*.py")) if package / "ui" not in path.parents]
    # The files with kernels, and those whose constants they freeze.
    used = [text for text in sources if re.search(rb"console\.core\.compiled|RATE_HZ =|SIGNALS =", text)]
    return str(code_cache("kernels", used))


_CACHE_FOLDER = _cache_folder()


def kernel(function: Function) -> Function:
    """Compile a function or a record's method. Dividing by zero gives infinity, which the safety gate catches."""
    usual = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _CACHE_FOLDER
    try:
        return numba.njit(function, cache=True, **_OPTIONS)
    finally:
        numba.config.CACHE_DIR = usual


def shared(function: Function) -> Function:
    """A plain function that kernels may call too."""
    return register_jitable(**_OPTIONS)(function)


def doubles(array: Array) -> Doubles:
    """For a `Doubles` field. The record keeps the array alive."""
    return ctypes.cast((ctypes.c_double * array.size).from_buffer(array.data), ctypes.POINTER(ctypes.c_double))


def flags(array: NDArray[Any]) -> Flags:
    """For a `Flags` field."""
    return ctypes.cast((ctypes.c_uint8 * array.size).from_buffer(array.data), ctypes.POINTER(ctypes.c_uint8))


def _field_types(hint: Any) -> tuple[Any, Any]:
    """An annotation's ctypes and numba types. `Annotated[list[T], n]` is an array of n items."""
    if hint in _SCALARS:
        return _SCALARS[hint]
    if get_origin(hint) is tuple:
        count = len(get_args(hint))
        return ctypes.c_double * count, types.UniTuple(types.float64, count)
    if get_origin(hint) is Annotated:
        items, count = get_args(hint)
        c_type, numba_type = _field_types(get_args(items)[0])
        return c_type * count, types.NestedArray(numba_type, (count,))
    return hint, hint._numba_type_


class _RecordType(types.Record):
    """Unlike numba's records for numpy, these may hold tuples and pointers."""

    def __init__(self, fields: list[tuple[str, dict[str, Any]]], size: int) -> None:
        super().__init__(fields, size, True)
        self.name = f"{type(self).__module__}.{type(self).__qualname__}"

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(f"V{self.size}")

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return self.name, ()


if TYPE_CHECKING:
    from _ctypes import _PyCStructType as _StructType
else:
    _StructType = type(ctypes.Structure)


class _Meta(_StructType):
    def __init__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> None:
        super().__init__(name, bases, namespace)
        if bases == (ctypes.Structure,):
            return
        fields = {key: _field_types(hint) for key, hint in (cls.__annotations__ or {"unused": int}).items()}
        cls._fields_ = [(key, c_type) for key, (c_type, _) in fields.items()]
        # A numba class for each record, which numba's cache finds again by this name.
        cls.Type = type("Type", (_RecordType,), {"__module__": cls.__module__, "__qualname__": f"{name}.Type"})
        register_model(cls.Type)(models.RecordModel)
        placed = [(key, {"type": kind, "offset": getattr(cls, key).offset}) for key, (_, kind) in fields.items()]
        cls._numba_type_ = cls.Type(placed, ctypes.sizeof(cast(Any, cls)))
        for key, method in namespace.items():
            if is_jitted(method):
                overload_method(cls.Type, key, jit_options=_OPTIONS)(_returning(method.py_func))


def _returning(method: Callable[..., Any]) -> Callable[..., Any]:
    return wraps(method)(lambda *arguments: method)


class Record(ctypes.Structure, metaclass=_Meta):
    """Fields start at zero. Assigning a record to a field copies it; reading one gives a view."""

    data = property(lambda self: self)  # Where numba looks for a record's memory.

    def memory(self) -> memoryview:
        """The record's bytes, to read or write in place."""
        return memoryview(cast(Any, self)).cast("B")


typeof_impl.register(Record)(lambda record, context: record._numba_type_)


def ready(method: Function) -> Function:
    """A record's bound kernel, compiled now for its annotated types, and quicker to call from the loop."""
    record, dispatcher = method.__self__, method.__func__  # type: ignore[attr-defined]
    hints = [hint for key, hint in dispatcher.py_func.__annotations__.items() if key != "return"]
    entry = dispatcher.compile((record._numba_type_, *(_field_types(hint)[1] for hint in hints)))
    return cast(Function, partial(entry, record))
