"""Compiles functions with numba, and keeps their machine code between runs.

numba's own cache notices a change only in the function's own file. This one names each entry by a fingerprint of all
that went into it, so an entry is never stale, and processes that share a folder need no index and no lock.
The console's kernels use it too. It is here because predictors cannot import the console.
"""

import os
import pickle
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

import numba
import numpy as np
import platformdirs
from numba.core import sigutils
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.extending import is_jitted

from predictors.fingerprint import Description, NotRepeatable, fingerprint, first_description, is_importable

Function = TypeVar("Function", bound=Callable[..., Any])

VERSIONS_KEPT = 4  # Of each function, so that going back to a branch, or to another environment, compiles nothing.


def compiled(**options: Any) -> Callable[[Function], Function]:
    """A decorator, to use in place of `numba.njit(cache=True, **options)`."""

    def decorate(function: Function) -> Function:
        dispatcher = numba.njit(function, **options)
        if is_jitted(dispatcher) and is_importable(function.__module__):
            dispatcher._cache = _Cache(dispatcher)
        return dispatcher

    return decorate


@cache
def cache_folder(source_folder: Path) -> Path:
    """Where the machine code of the modules in a folder is kept.

    That is beside them, unless they are read-only or installed: pip would leave behind whatever was added.
    """
    if numba.config.CACHE_DIR:
        return Path(numba.config.CACHE_DIR) / "kernels"
    installed = not {"site-packages", "dist-packages"}.isdisjoint(source_folder.parts)
    beside = source_folder / "__pycache__" / "kernels"
    nearest = next(folder for folder in (beside, *beside.parents) if folder.exists())
    if not installed and nearest.is_dir() and os.access(nearest, os.W_OK):
        return beside
    home = os.environ.get("FARHAND_HOME")
    return (Path(home) / "cache" if home else platformdirs.user_cache_path("farhand", appauthor=False)) / "kernels"


class _Cache(NullCache):
    """One function's entries, a file for each signature and version. numba calls the public methods."""

    def __init__(self, dispatcher: Any) -> None:
        self._function = dispatcher.py_func
        self._options = dispatcher.targetoptions

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        # numba's own cache loads its whole compiler here, which takes a quarter of a second. Machine code needs only
        # the runtime.
        rtsys.initialize(context)
        try:
            stored = pickle.loads(self._path(signature, context.codegen()).read_bytes())
        except (NotRepeatable, OSError, EOFError, pickle.UnpicklingError):
            return None
        return CompileResult._rebuild(context, *stored)

    def save_overload(self, signature: Any, result: CompileResult) -> None:
        if result.lifted or result.library.has_dynamic_globals:  # It holds addresses in this process.
            return
        try:
            path = self._path(signature, result.codegen)
            # If a constant has been reassigned in this process, the code may hold the old value, the new, or both.
            if path == self._path(signature, result.codegen, Description):
                _write(path, dumps(result._reduce()))
                _remove_oldest(path)
        except NotRepeatable:
            pass
        except OSError as error:
            warnings.warn(f"compiled code cannot be kept, so each start is slow: {error.strerror}", stacklevel=1)

    def _path(self, signature: Any, codegen: Any, describe: Callable[[Any], Description] = first_description) -> Path:
        function = self._function
        arguments, returned = sigutils.normalize_signature(signature)
        options = {key: sorted(value) if isinstance(value, set) else value for key, value in self._options.items()}
        tools = (sys.version, numba.__version__, np.__version__, numba.config.OPT, numba.config.BOUNDSCHECK)
        entry = _digest(function.__module__, function.__qualname__, [*map(str, arguments)], returned)
        version = _digest(fingerprint([function, *arguments], describe), options, tools, codegen.magic_tuple())
        name = function.__name__.strip("<>")
        return cache_folder(Path(function.__code__.co_filename).absolute().parent) / f"{name}-{entry}-{version}.nbc"


def _digest(*parts: Any) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:16]


def _write(path: Path, data: bytes) -> None:
    """Another process sees all of the file or none of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{uuid4().hex}.tmp")
    try:
        draft.write_bytes(data)
        with suppress(PermissionError):  # On Windows, another process is reading the same code from there.
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _remove_oldest(newest: Path) -> None:
    entry = newest.name.rpartition("-")[0]
    with suppress(OSError):  # Another process is removing them too.
        versions = sorted(newest.parent.glob(f"{entry}-*.nbc"), key=lambda path: path.stat().st_mtime_ns)
        for path in versions[:-VERSIONS_KEPT]:
            path.unlink()
