import os
import subprocess
import sys
import threading
from math import inf
from pathlib import Path

import psutil
import pytest

from console.core import worker
from console.core.process import ProcessEnded, SupervisedProcess, end_with_parent, requests
from tests.support import wait_for


def double(pipe, farewell=None):
    for number in requests(pipe):
        pipe.send(2 * number)
    if farewell:
        farewell.write_text("finished")


def last_words(pipe):
    pipe.send("last words")
    os._exit(1)


def deaf(pipe, ends_with_parent=False):
    if ends_with_parent:
        end_with_parent()
    pipe.send("ready")
    threading.Event().wait()


def with_children(pipe):
    child = SupervisedProcess(double)
    child.send(4)
    with worker.pool() as pool:
        pipe.send((answer(child), pool.submit(abs, -3).result()))


def answer(child):
    child.waiting(inf)
    return child.receive()


@pytest.mark.parametrize("ending", [lambda child: child.send(None), SupervisedProcess.hang_up], ids=["None", "hang up"])
def test_a_child_answers_and_then_finishes_in_its_own_way(tmp_path, ending):
    child = SupervisedProcess(double, tmp_path / "farewell")
    child.send(0)
    assert answer(child) == 0
    assert not child.waiting() and not child.waiting(0.15) and not child.ended
    ending(child)
    child.wait_or_kill(60)
    assert (tmp_path / "farewell").read_text() == "finished"
    with pytest.raises(ProcessEnded):
        answer(child)


def test_a_dead_childs_messages_come_before_its_death_and_sending_to_it_is_harmless():
    child = SupervisedProcess(last_words)
    wait_for(lambda: child.ended)
    child.send("too late")
    assert answer(child) == "last words"
    with pytest.raises(ProcessEnded):
        answer(child)


def test_a_death_is_noticed_even_if_the_pipe_stays_open_as_on_windows(monkeypatch):
    child = SupervisedProcess(deaf)
    monkeypatch.setattr(child._pipe, "poll", lambda timeout_s=0.0: False)
    child.kill()
    with pytest.raises(ProcessEnded):
        child.waiting(inf)


def test_a_child_that_does_not_finish_is_killed():
    child = SupervisedProcess(deaf)
    assert answer(child) == "ready"
    child.hang_up()
    child.wait_or_kill(0.05)
    assert child.ended


def test_a_child_may_have_children():
    assert answer(SupervisedProcess(with_children)) == (8, 3)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_when_the_parent_is_killed_one_child_finishes_and_another_just_ends(tmp_path):
    script = f"""
import os, pathlib, sys
from {__name__} import SupervisedProcess, answer, deaf, double
children = SupervisedProcess(double, pathlib.Path(sys.argv[1])), SupervisedProcess(deaf, True)
children[0].send(1)
print(*(child.pid for child in children if answer(child)), flush=True)
os._exit(1)
"""
    command = [sys.executable, "-c", script, str(tmp_path / "farewell")]
    printed = subprocess.run(command, cwd=Path(__file__).parents[3], stdout=subprocess.PIPE, text=True, timeout=60)
    first, second = map(int, printed.stdout.split())
    wait_for(lambda: is_gone(first) and is_gone(second))
    assert (tmp_path / "farewell").read_text() == "finished"
