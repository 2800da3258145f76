"""Starts the product's child processes from a server that has already loaded the loop, instead of from nothing.

They are still real processes, with real pipes and signals, but each starts in milliseconds and not in seconds. The
tests that run the `farhand` command cover the usual start. Only on Linux is it safe to fork these libraries.
"""

import multiprocessing.context
import os
import sys
from contextlib import contextmanager

import pytest

from console.core.process import CONTEXT

if sys.platform == "linux":

    class _Process(multiprocessing.context.ForkServerProcess):
        """It gets the test's environment, as a spawned process would, and not the server's."""

        def start(self):
            self._environment = dict(os.environ)
            super().start()

        def run(self):
            os.environ.clear()
            os.environ.update(self._environment)
            super().run()


@contextmanager
def in_place_of_spawn():
    with pytest.MonkeyPatch.context() as patch:
        if sys.platform == "linux":
            multiprocessing.set_forkserver_preload(["tests.preloaded"])
            patch.setattr(CONTEXT, "Process", _Process)
        yield
