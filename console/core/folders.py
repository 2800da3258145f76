"""Where Farhand keeps its own files. FARHAND_HOME moves them all."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

import platformdirs

ROOT = Path(__file__).parents[2]


def _folder(usual: Callable[..., Path], name: str) -> Path:
    home = os.environ.get("FARHAND_HOME")
    return Path(home) / name if home else usual("farhand", appauthor=False)


def config_folder() -> Path:
    return _folder(platformdirs.user_config_path, "config")


def log_folder() -> Path:
    return _folder(platformdirs.user_log_path, "log")


def in_checkout() -> bool:
    return (ROOT / "run.py").is_file() and (ROOT / "pyproject.toml").is_file() and os.access(ROOT, os.W_OK)


def code_cache(kind: str, sources: Iterable[bytes]) -> Path:
    """For code compiled from these sources. Numba would not notice a change in another file, so each starts anew.

    An installed copy may be read-only, and pip would leave behind whatever was added to it.
    """
    if in_checkout():
        parent = ROOT / "console" / "__pycache__"
    else:
        parent = _folder(platformdirs.user_cache_path, "cache") / _digest([bytes(ROOT)])
    folder = parent / f"{kind}-{_digest(sources)}"
    for stale in set(parent.glob(f"{kind}-*")) - {folder}:
        shutil.rmtree(stale, ignore_errors=True)
    return folder


def cache_predictors() -> None:
    """Call before numba loads. Child processes inherit it."""
    if not in_checkout() and "NUMBA_CACHE_DIR" not in os.environ:
        sources = (path.read_bytes() for path in sorted((ROOT / "predictors").rglob("*.py")))
        os.environ["NUMBA_CACHE_DIR"] = str(code_cache("predictors", sources))


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:12]
