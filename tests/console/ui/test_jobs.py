import os
import time

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressDialog, QWidget

from console.core.errors import InputError
from console.ui.jobs import JobRunner
from console.ui.progress_dialog import with_progress

JOBS = "tests.console.ui.test_jobs"


def double(value, progress):
    progress(0.5)
    return 2 * value


def fail(error, progress):
    raise error


def die(progress):
    os._exit(1)


def run_until_cancelled(progress):
    while True:
        progress(0.25)
        time.sleep(0.005)


@pytest.fixture
def runner(qtbot):
    yield (runner := JobRunner())
    runner.close()


def test_jobs_end_in_order_and_a_failure_or_a_death_stops_none_after_it(runner, qtbot):
    told = []
    for job in (("double", 1), ("fail", InputError("no file")), ("fail", KeyError("k")), ("die",), ("double", 2)):
        runner.submit(f"{JOBS}:{job[0]}", *job[1:], then=told.append, failed=told.append)
    qtbot.waitUntil(lambda: not runner.busy)
    assert told == [2, "no file", "KeyError: 'k'", "the process that was doing it died, perhaps for lack of memory", 4]


def test_a_job_that_is_replaced_is_interrupted_and_never_heard_of(runner, qtbot):
    told, shares = [], []
    runner.advanced.connect(shares.append)
    runner.submit(f"{JOBS}:run_until_cancelled", then=told.append, failed=told.append)
    runner.submit(f"{JOBS}:double", 1, then=told.append, failed=told.append)
    qtbot.waitUntil(lambda: 0.25 in shares)
    runner.cancel()
    assert not runner.busy
    runner.replace(f"{JOBS}:double", 2, then=told.append, failed=told.append)
    qtbot.waitUntil(lambda: not runner.busy)
    assert told == [4]


def test_the_dialog_gives_a_result_a_refusal_or_nothing_once_cancelled(qtbot):
    qtbot.addWidget(parent := QWidget())
    QTimer.singleShot(0, lambda: parent.findChild(QProgressDialog).cancel())
    assert with_progress(parent, "", f"{JOBS}:run_until_cancelled") is None
    assert with_progress(parent, "", f"{JOBS}:double", 3) == 6
    with pytest.raises(InputError, match="no file"):
        with_progress(parent, "", f"{JOBS}:fail", InputError("no file"))
