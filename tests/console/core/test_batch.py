import os
import signal
from collections import deque
from math import sqrt

from console.core import batch


def test_a_job_that_fails_or_kills_its_worker_is_reported_and_the_rest_go_on():
    jobs = deque(batch.Job(n, sqrt, (n,)) for n in (4, -1, 9, 16))
    jobs.insert(2, batch.Job("fatal", os._exit, (1,)))
    jobs.append(batch.Job("Ctrl+C", signal.raise_signal, (signal.SIGINT,)))
    ended = {}
    for done in batch.run(lambda: jobs.popleft() if jobs else None, workers=2):
        ended[done.key] = done.error or done.value
        if done.key == 16:
            jobs.append(batch.Job("later", sqrt, (done.value,)))
    assert "ValueError" in ended.pop(-1)
    assert ended == {4: 2, 9: 3, 16: 4, "later": 2, "fatal": "its worker died", "Ctrl+C": None}
