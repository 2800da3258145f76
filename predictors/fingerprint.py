"""A digest of all that numba would freeze into a function's machine code.

That is its bytecode, the value of each global that it names, the same for each function that it calls, and the layout
and kernels of each record that it is given. They are read from the loaded objects, so no source file is opened, and it
does not matter which file a value came from, or how it was computed.
"""

import sys
from collections.abc import Callable, Iterator
from enum import EnumMeta
from functools import cache, reduce
from hashlib import sha256
from numbers import Number
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import types

# These are known by name alone. The cache's key holds their versions.
_LIBRARIES = sys.stdlib_module_names | {"llvmlite", "numba", "numpy"}
_LITERALS = (Number, str, bytes, slice, range, type(None), np.generic, np.dtype)


class NotRepeatable(Exception):
    """Another process could not find the same thing again, such as a class that is defined in a notebook."""


class Description:
    """One function or record type as text. Those that it refers to are listed in `uses`, to be described in turn."""

    def __init__(self, subject: Any) -> None:
        self.uses: list[Any] = []
        self.text = self._function(subject) if isinstance(subject, FunctionType) else self._type(subject)

    def _function(self, function: FunctionType) -> str:
        names = sorted(set(_names_in(function.__code__)))
        scope = function.__globals__
        parts = [_full_name(function), self._value(function.__code__), self._value(function.__defaults__)]
        parts += [self._value(cell.cell_contents, names) for cell in function.__closure__ or ()]
        parts += [self._named(name, scope[name], names) for name in names if name in scope]
        return repr(parts)

    def _named(self, name: str, value: Any, names: list[str]) -> str:
        return f"{name}={self._value(value, names)}"

    def _value(self, value: Any, names: list[str] | None = None) -> str:
        """`names` are those that the code mentions, and so may look up if the value is a module."""
        if isinstance(type(value), EnumMeta):
            return f"{self._class(type(value))}.{value.name}"
        if isinstance(value, _LITERALS):
            return repr(value)
        if isinstance(value, tuple):
            return f"{self._class(type(value))}{[self._value(item) for item in value]}"
        if isinstance(value, set | frozenset):
            return repr(sorted(map(self._value, value)))
        if isinstance(value, np.ndarray):
            return f"{value.dtype}{value.shape}{value.strides}{sha256(value.tobytes()).hexdigest()}"
        if isinstance(value, CodeType):
            arguments = value.co_varnames[: value.co_argcount + value.co_kwonlyargcount]
            return f"{value.co_code.hex()}{arguments}{value.co_names}{self._value(value.co_consts)}"
        if isinstance(value, ModuleType):
            return self._module(value, names or [])
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, types.Type):
            return self._use(value)
        if callable(value):
            return self._callable(value)
        return _full_name(type(value))  # numba cannot freeze it. It only shares its name with an attribute.

    def _module(self, module: ModuleType, names: list[str]) -> str:
        if _in_library(module.__name__):
            return module.__name__
        found = [name for name in names if hasattr(module, name)]
        # Modules may hold each other, so each name is followed once.
        return repr([self._named(name, getattr(module, name), [n for n in names if n != name]) for name in found])

    def _class(self, kind: type) -> str:
        if _in_library(kind.__module__):
            return _full_name(kind)
        _require_importable(kind)
        if isinstance(kind, EnumMeta):
            members: Any = kind.__members__
            return f"{_full_name(kind)}{[(name, self._value(member.value)) for name, member in members.items()]}"
        if issubclass(kind, tuple):
            defaults = tuple(getattr(kind, "_field_defaults", {}).items())
            return f"{_full_name(kind)}{getattr(kind, '_fields', ())}{self._value(defaults)}"
        return _full_name(kind)

    def _callable(self, function: Any) -> str:
        inner = function if isinstance(function, FunctionType) else getattr(function, "__wrapped__", None)
        if not isinstance(inner, FunctionType) or _in_library(inner.__module__):
            return _full_name(function)
        options = tuple(sorted(getattr(function, "targetoptions", {}).items()))
        return self._use(inner) + self._value(options)

    def _use(self, subject: Any) -> str:
        self.uses.append(subject)
        return str(subject) if isinstance(subject, types.Type) else _full_name(subject)

    def _type(self, kind: types.Type) -> str:
        if isinstance(kind, types.Dispatcher):
            raise NotRepeatable(kind)
        parts = [str(kind), self._class(type(kind))]
        if isinstance(kind, types.Record):
            parts += [f"{name}@{field.offset}:{self._use(field.type)}" for name, field in kind.fields.items()]
            parts += [str(kind.size), self._value(tuple(getattr(kind, "kernels", {}).items()))]
        elif isinstance(kind, types.BaseTuple):
            parts += map(self._use, kind.types)
        elif isinstance(kind, types.Array | types.CPointer):
            parts.append(self._use(kind.dtype))
        elif isinstance(kind, types.ExternalFunction):
            parts.append(str(kind.sig))
        if hasattr(kind, "instance_class"):  # A named tuple or an enumeration.
            parts.append(self._class(kind.instance_class))
        return repr(parts)


first_description = cache(Description)  # As it was when this process first met it.


def fingerprint(subjects: list[Any], describe: Callable[[Any], Description] = first_description) -> str:
    """The digest of these functions and numba types, and of all that they lead to. May raise `NotRepeatable`."""
    digest = sha256()
    waiting = list(subjects)
    seen = set()
    while waiting:
        subject = waiting.pop()
        if subject not in seen:
            seen.add(subject)
            description = describe(subject)
            digest.update(description.text.encode())
            waiting += description.uses
    return digest.hexdigest()


def _names_in(code: CodeType) -> Iterator[str]:
    """The globals and attributes that the code mentions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _full_name(thing: Any) -> str:
    name = getattr(thing, "__qualname__", None) or getattr(thing, "__name__", type(thing).__name__)
    return f"{getattr(thing, '__module__', '')}.{name}"


def _in_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES


def is_importable(module: str) -> bool:
    """Whether another process can import it by this name."""
    return module not in ("__main__", "__mp_main__") and bool(getattr(sys.modules.get(module), "__file__", None))


def _require_importable(kind: type) -> None:
    path = kind.__qualname__.split(".")
    found = reduce(lambda owner, name: getattr(owner, name, None), path, sys.modules.get(kind.__module__))
    if found is not kind or not is_importable(kind.__module__):
        raise NotRepeatable(kind)
