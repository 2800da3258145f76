"""Importing this loads what the fork server's children most often need."""

import gc
from importlib import import_module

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

gc.disable()
for name in _MODULES:
    import_module(name)
load_kernels()
gc.freeze()  # Or each child's first collection would copy every page.
gc.enable()
