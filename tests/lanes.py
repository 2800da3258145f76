"""Shares the tests among pytest-xdist's workers, so that those in real time never feel the others.

The real-time tests run first, one at a time, in one worker. A worker that starts any other test drops, for good, to
Linux's idle priority, and so takes only what they leave of the cores.
"""

import inspect
import os
import re

import pytest

# A test is in real time if it has a window, starts a loop, or waits for a thread or a process. Mark any other so.
_FIXTURES = {"qapp", "compiled"}
_WAITS = re.compile(r"\b(wait_for|served|Session|EmulatorProcess|Station|sleep)\(")


def in_real_time(item):
    return bool(
        item.get_closest_marker("real_time")
        or _FIXTURES & set(item.fixturenames)
        or _WAITS.search(inspect.getsource(item.function))
    )


@pytest.hookimpl(tryfirst=True)  # Before xdist reads the groups.
def pytest_collection_modifyitems(config, items):
    if not hasattr(config, "workerinput"):
        return
    for item in items:
        if in_real_time(item):
            item.add_marker("real_time")
            item.add_marker(pytest.mark.xdist_group("real-time"))
        elif 'scope="module"' in inspect.getsource(item.module):  # So that its fixtures are made once.
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
    items.sort(key=lambda item: not item.get_closest_marker("real_time"))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if hasattr(item.config, "workerinput") and hasattr(os, "SCHED_IDLE") and not item.get_closest_marker("real_time"):
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
