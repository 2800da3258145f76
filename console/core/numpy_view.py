"""A record as plain Python with numpy would have it, for plug-ins that are not compiled."""

import ctypes
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from console.core.compiled import Record, is_kernel, ready

_LONGEST_VECTOR = 4  # A quaternion. Anything longer is a table of numbers.


class _View:
    __slots__ = ("_parts", "_record")
    _parts: dict[str, Any]
    _record: Record


def numpy_view(record: Record) -> Any:
    """The record's fields and methods, over its own memory.

    A vector reads as a read-only copy, so it can be kept, and takes any sequence of numbers. A longer array reads as
    a numpy array that can be written in place. A record inside it is such a view too.
    """
    view = _view_class(type(record))()
    view._record = record
    view._parts = {name: _part(getattr(record, name)) for name in _fields(type(record))}
    return view


def record_of(value: Any) -> Any:
    """The record behind a view. Anything else is returned as it is."""
    return value._record if isinstance(value, _View) else value


def for_code(function: object, record: Record) -> Any:
    """What to give a plug-in's function: the record itself for a kernel, and otherwise a view."""
    return record if is_kernel(function) else numpy_view(record)


def bound(method: Callable[..., Any], record: Record) -> Callable[[], Any]:
    """A plug-in's method with its one argument, ready to be called every tick."""
    return partial(ready(method), for_code(method, record))


def _fields(kind: type[Record]) -> dict[str, Any]:
    return {name: field.ctypes for name, field in kind._field_types_.items()}


def _part(value: Any) -> Any:
    if isinstance(value, Record):
        return numpy_view(value)
    if isinstance(value, ctypes.Array) and isinstance(value[0], Record):
        return [numpy_view(item) for item in value]
    return np.ctypeslib.as_array(value) if isinstance(value, ctypes.Array) else None


@cache
def _view_class(kind: type[Record]) -> type[_View]:
    members: dict[str, Any] = {"__slots__": ()}
    for name in dir(kind):
        if not name.startswith("__") and is_kernel(method := getattr(kind, name, None)):
            members[name] = method.py_func  # type: ignore[union-attr]
    members |= {name: _property(name, field) for name, field in _fields(kind).items()}
    return type(kind.__name__, (_View,), members)


def _property(name: str, field: Any) -> property:
    def get_scalar(view: _View) -> Any:
        return getattr(view._record, name)

    def set_field(view: _View, value: Any) -> None:
        setattr(view._record, name, record_of(value))

    def get_part(view: _View) -> Any:
        return view._parts[name]

    def get_vector(view: _View) -> Any:
        vector = view._parts[name].copy()
        vector.flags.writeable = False  # A change to one item of a copy would be lost without a word.
        return vector

    def set_numbers(view: _View, values: Any) -> None:
        view._parts[name][:] = values

    if not issubclass(field, ctypes.Array):
        return property(get_part if issubclass(field, Record) else get_scalar, set_field)
    item: Any = field._type_
    if issubclass(item, Record):
        return property(get_part)
    return property(get_vector if ctypes.sizeof(field) <= 8 * _LONGEST_VECTOR else get_part, set_numbers)
