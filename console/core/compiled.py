"""State and methods that numba compiles, and that Python can still read and call.

The tick is too slow in the interpreter, and numba's own jitclass cannot be cached between runs.
A `Record` is a C struct declared by annotations. Its methods marked `@kernel` are compiled. Kernels
allocate nothing and hold no Python objects: fields are numbers, tuples, records and fixed arrays.
"""

import ctypes
import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypeVar, cast, get_args, get_origin

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import (
    NativeValue,
    is_jitted,
    models,
    overload_method,
    register_jitable,
    register_model,
    typeof_impl,
    unbox,
)
from numpy.typing import NDArray

from predictors.compiling import compiled

Function = TypeVar("Function", bound=Callable[..., Any])
Array = NDArray[np.float64]
Doubles = Annotated[Any, "pointer"]  # A field that points into a numpy array: see `doubles`.
Flags = Annotated[Any, "flags"]  # The same for an array of booleans or bytes...
Floats = Annotated[Any, "floats"]  # ...of 32-bit floats...
Words = Annotated[Any, "words"]  # ...and of 32-bit unsigned integers.


class _FieldType(NamedTuple):
    ctypes: Any
    numba: Any


_OPTIONS = {"error_model": "numpy"}
_SCALARS = {
    float: _FieldType(ctypes.c_double, types.float64),
    int: _FieldType(ctypes.c_int64, types.int64),
    bool: _FieldType(ctypes.c_bool, types.boolean),
    Doubles: _FieldType(ctypes.POINTER(ctypes.c_double), types.CPointer(types.float64)),
    Flags: _FieldType(ctypes.POINTER(ctypes.c_uint8), types.CPointer(types.uint8)),
    Floats: _FieldType(ctypes.POINTER(ctypes.c_float), types.CPointer(types.float32)),
    Words: _FieldType(ctypes.POINTER(ctypes.c_uint32), types.CPointer(types.uint32)),
}
_RESERVED = ("memory", "Type")


def kernel(function: Function) -> Function:
    """Compile a function or a record's method. Dividing by zero gives infinity, which the safety gate catches."""
    return compiled(**_OPTIONS)(function)


def shared(function: Function) -> Function:
    """A plain function that kernels may call too."""
    return register_jitable(**_OPTIONS)(function)


def pointer(kind: Any, memory: memoryview) -> Any:
    """A value for a field of that kind, such as `Words`, over any writable memory. The record keeps that alive."""
    return ctypes.cast((ctypes.c_uint8 * memory.nbytes).from_buffer(memory), _SCALARS[kind].ctypes)


def doubles(array: Array) -> Doubles:
    """A value for a `Doubles` field."""
    return pointer(Doubles, array.data)


def flags(array: NDArray[Any]) -> Flags:
    """A value for a `Flags` field."""
    return pointer(Flags, array.data)


def _field_type(hint: Any) -> _FieldType:
    """An annotation's ctypes and numba types. `Annotated[list[T], n]` is an array of n items."""
    if hint in _SCALARS:
        return _SCALARS[hint]
    if get_origin(hint) is tuple and set(get_args(hint)) == {float}:
        count = len(get_args(hint))
        return _FieldType(ctypes.c_double * count, types.UniTuple(types.float64, count))
    if get_origin(hint) is Annotated:
        items, count = get_args(hint)
        item = _field_type(get_args(items)[0])
        return _FieldType(item.ctypes * count, types.NestedArray(item.numba, (count,)))
    if isinstance(hint, _RecordClass):
        return _FieldType(hint, hint._numba_type_)
    raise TypeError(f"a kernel cannot hold {hint!r}; use float, int, bool, a tuple of floats, a record or an array")


class _RecordType(types.Record):
    """Unlike numba's records for numpy, these may hold tuples and pointers."""

    kernels: dict[str, Any]  # The record's, by name. They are part of the fingerprint of any code that is given it.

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
    from _ctypes import _PyCStructType as _StructClass
else:
    _StructClass = type(ctypes.Structure)


class _RecordClass(_StructClass):
    """Lays out each subclass of `Record`, and tells numba of it."""

    def __new__(metaclass, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> Any:
        # With slots there is no dictionary for a misspelt field to land in, and a write costs no more.
        slots = (*namespace.get("__slots__", ()), *_private_attributes(bases, namespace))
        return super().__new__(metaclass, name, bases, namespace | {"__slots__": tuple(dict.fromkeys(slots))})

    def __init__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> None:
        super().__init__(name, bases, namespace)
        if bases == (ctypes.Structure,):
            cls._field_types_: dict[str, _FieldType] = {}
            return
        own = _declared_fields(cls, namespace)
        if not own and not cls._field_types_:
            own = {"unused": _SCALARS[int]}  # numba needs an address.
        cls._fields_ = [(key, field.ctypes) for key, field in own.items()]
        cls._field_types_ = cls._field_types_ | own
        cls._numba_type_ = _register(cls)


def _private_attributes(bases: tuple[type, ...], namespace: dict[str, Any]) -> list[str]:
    """The names like `_data` that a class's plain methods mention, and that nothing defines yet."""
    members = [getattr(member, "fset", member) for member in namespace.values()]  # A property's setter counts.
    methods = [inspect.unwrap(member) for member in members if inspect.isfunction(member)]
    names = {name for method in methods for name in method.__code__.co_names}
    private = [name for name in names if name.startswith("_") and not name.endswith("_")]
    return sorted(name for name in private if name not in namespace and not any(hasattr(b, name) for b in bases))


def _declared_fields(record: type, namespace: dict[str, Any]) -> dict[str, _FieldType]:
    fields = {}
    for name, hint in inspect.get_annotations(record, eval_str=True).items():
        place = f"{record.__name__}.{name}"
        if name.startswith("_") or name in _RESERVED:
            raise TypeError(f"{place}: a field's name cannot start with _, or be one of {', '.join(_RESERVED)}")
        if name in namespace:
            raise TypeError(f"{place}: a field starts at zero, and has no default; set it in __init__")
        try:
            fields[name] = _field_type(hint)
        except TypeError as error:
            raise TypeError(f"{place}: {error}") from None
    return fields


def _register(record: Any) -> _RecordType:
    """Makes the record's numba type, with its kernels as methods."""
    members = {name: member for owner in reversed(record.__mro__) for name, member in vars(owner).items()}
    kernels = {name: member for name, member in members.items() if is_jitted(member)}
    # A class for each record, which cached code finds again by this name.
    identity = {"__module__": record.__module__, "__qualname__": f"{record.__qualname__}.Type"}
    record.Type = type("Type", (_RecordType,), identity | {"kernels": kernels})
    register_model(record.Type)(models.RecordModel)
    for name, method in kernels.items():
        overload_method(record.Type, name, jit_options=_OPTIONS)(_returning(method.py_func))
    layout = [
        (name, {"type": field.numba, "offset": getattr(record, name).offset})
        for name, field in record._field_types_.items()
    ]
    return record.Type(layout, ctypes.sizeof(record))


def _returning(method: Callable[..., Any]) -> Callable[..., Any]:
    return wraps(method)(lambda *arguments: method)


class Record(ctypes.Structure, metaclass=_RecordClass):
    """Fields start at zero. Assigning a record to a field copies it; reading one gives a view.

    Assigning to a name that is no field raises AttributeError. A record's own plain methods may keep Python objects
    under private names, such as `self._data`. List any public ones in `__slots__`. Kernels see neither, and neither
    is copied with the record.
    """

    __dict__ = property(lambda self: {})  # ctypes asks for it, to copy or pickle a record.

    def memory(self) -> memoryview:
        """The record's bytes, to read or write in place."""
        return memoryview(cast(Any, self)).cast("B")


typeof_impl.register(Record)(lambda record, context: record._numba_type_)


@unbox(_RecordType)
def _memory_of(kind: Any, record: Any, context: Any) -> NativeValue:
    """Straight from the record's buffer. numba's own way looks up an attribute first, which doubles a call's cost."""
    python = context.pyapi
    buffer = python.alloca_buffer()
    failed = cgutils.is_not_null(context.builder, python.get_buffer(record, buffer))
    first_member = context.builder.bitcast(buffer, context.context.get_value_type(kind).as_pointer())
    address = context.builder.load(first_member)
    with cgutils.if_likely(context.builder, context.builder.not_(failed)):
        python.release_buffer(buffer)  # The caller's reference keeps the memory alive.
    return NativeValue(address, is_error=failed)


def is_kernel(function: object) -> bool:
    """Whether a function or a bound method is compiled."""
    return bool(is_jitted(getattr(function, "__func__", function)))


def ready(method: Function) -> Function:
    """A record's bound kernel, compiled now for its annotated types, and quicker to call from the loop.

    It does not check its arguments' types, so give it just those. A plain method is returned as it is.
    """
    if not is_kernel(method):
        return method
    record = method.__self__  # type: ignore[attr-defined]
    dispatcher = method.__func__  # type: ignore[attr-defined]
    hints = inspect.get_annotations(dispatcher.py_func, eval_str=True)
    arguments = [_field_type(hint).numba for name, hint in hints.items() if name != "return"]
    entry = dispatcher.compile((record._numba_type_, *arguments))
    return cast(Function, partial(entry, record))
