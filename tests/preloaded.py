"""Importing this loads what the fork server's children most often need."""

from importlib import import_module

from console.core.loading import for_good
from tests.support import load_kernels

_MODULES = (
    "console.engine.emulation",
    "console.engine.servo",
    "console.trials.metrics",
    "matplotlib.figure",
    "pandas",
    "tests.fork_server",
    "tests.virtual_time",
)

with for_good():
    for name in _MODULES:
        import_module(name)
    load_kernels()
