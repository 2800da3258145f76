"""Where Farhand keeps its own files. FARHAND_HOME moves them all, and the compiled code too."""

import os
from collections.abc import Callable
from pathlib import Path

import platformdirs


def config_folder() -> Path:
    """For the remembered settings and the device profiles."""
    return _folder(platformdirs.user_config_path, "config")


def log_folder() -> Path:
    """For the log."""
    return _folder(platformdirs.user_log_path, "log")


def _folder(usual: Callable[..., Path], name: str) -> Path:
    home = os.environ.get("FARHAND_HOME")
    return Path(home) / name if home else usual("farhand", appauthor=False)
