"""Shares the tests among pytest-xdist's workers, so that those in real time never feel the others.

The real-time tests run first, one at a time, in one worker. A worker that starts any other test drops, for good, to
Linux's idle priority, and so takes only what they leave of the cores.
"""

import inspect
import os
import re
import shutil
from functools import cache

import pytest

# A test is in real time if it starts a loop, or waits for a thread or a process. Mark any other so.
_FIXTURE = "compiled"
_WAITS = re.compile(r"\b(wait_for|served|Session|EmulatorProcess|BenchClient|sleep)\(")
_IN_REAL_TIME = pytest.StashKey[bool]()
_HAS_XVFB = shutil.which("Xvfb") is not None
_source = cache(inspect.getsource)  # Reading one is slow, and most tests share theirs with others.


def is_worker(config):
    return hasattr(config, "workerinput")


def has_own_display(config):
    """Windows on one display would take the keys from each other."""
    return is_worker(config) and _HAS_XVFB


def in_real_time(item):
    return bool(
        item.get_closest_marker("real_time")
        or _FIXTURE in item.fixturenames
        or ("qapp" in item.fixturenames and not has_own_display(item.config))
        or _WAITS.search(_source(item.function))
    )


@pytest.hookimpl(tryfirst=True)  # Before xdist reads the groups.
def pytest_collection_modifyitems(config, items):
    if not is_worker(config):
        return
    for item in items:
        item.stash[_IN_REAL_TIME] = in_real_time(item)
        if item.stash[_IN_REAL_TIME]:
            item.add_marker(pytest.mark.xdist_group("real-time"))
        elif 'scope="module"' in _source(item.module):  # So that its fixtures are made once.
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
        elif "qapp" in item.fixturenames:  # So that only one more worker loads the window.
            item.add_marker(pytest.mark.xdist_group("window"))
    items.sort(key=_turn)


def _turn(item):
    """Real time first. Then the window's tests, which are long and often wait, so that others fill their gaps."""
    if item.stash[_IN_REAL_TIME]:
        return 0
    return 1 if "qapp" in item.fixturenames else 2


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if is_worker(item.config) and hasattr(os, "SCHED_IDLE") and not item.stash[_IN_REAL_TIME]:
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
