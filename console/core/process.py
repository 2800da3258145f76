"""A child process that is watched from both ends. This module is light, so that children start quickly.

The parent learns of the child's death from `receive` and `waiting`, which raise `ProcessEnded`. The child learns of the
parent's from its pipe, so that it can finish in its own way, such as by sending zero force last. A child that has
nothing to finish, and does not read its pipe, calls `end_with_parent`.
"""

import multiprocessing
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Thread
from typing import Any

# A forked child would inherit the window's threads, ports and locks. This is also all that Windows has.
CONTEXT = multiprocessing.get_context("spawn")
_LOOK_EVERY_S = 0.1  # For a death, during a long wait.


class ProcessEnded(Exception):
    """The child has gone or has been hung up on, and all that it sent has been read."""


class SupervisedProcess:
    """The parent's end. It runs `serve(pipe, *arguments)` in a new process, so `serve` must be a module's function."""

    def __init__(self, serve: Callable[..., None], *arguments: Any) -> None:
        allow_children()
        self._pipe, far_end = CONTEXT.Pipe()
        self._process = CONTEXT.Process(target=_run, args=(serve, far_end, arguments), daemon=True)
        self._process.start()
        far_end.close()

    @property
    def pid(self) -> int | None:
        """The child's process id."""
        return self._process.pid

    @property
    def ended(self) -> bool:
        """Whether the child has exited. Its last messages may still be waiting."""
        return not self._process.is_alive()

    def send(self, message: Any) -> None:
        """Sends to the child. If it has gone, the message is dropped, and the next `waiting` or `receive` says so."""
        with suppress(OSError):
            self._pipe.send(message)

    def waiting(self, timeout_s: float = 0.0) -> bool:
        """Whether there is something to `receive` within `timeout_s`, which may be inf. May raise `ProcessEnded`."""
        try:
            while not self._pipe.poll(min(timeout_s, _LOOK_EVERY_S)):
                # On Windows, the pipe stays open if the child dies before it has taken its end.
                if self.ended and not self._pipe.poll():
                    raise ProcessEnded
                timeout_s -= _LOOK_EVERY_S
                if timeout_s <= 0:
                    return False
        except (EOFError, OSError) as error:
            raise ProcessEnded from error
        return True

    def receive(self) -> Any:
        """The child's next message, once `waiting` has said that there is one. May raise `ProcessEnded`."""
        try:
            return self._pipe.recv()
        except (EOFError, OSError) as error:
            raise ProcessEnded from error

    def hang_up(self) -> None:
        """Closes the pipe, which tells the child to finish. It does not wait."""
        self._pipe.close()

    def kill(self) -> None:
        """Ends the child at once, with no chance to finish. It does not wait."""
        self._process.kill()

    def wait_or_kill(self, grace_s: float) -> None:
        """Gives the child this long to finish, and then kills it. What it has sent can still be received."""
        self._process.join(grace_s)
        self._process.kill()
        self._process.join()


def _run(serve: Callable[..., None], pipe: Connection, arguments: tuple[Any, ...]) -> None:
    # The matrices are tiny, and idle BLAS threads spin on cores that the loop needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    serve(pipe, *arguments)


def requests(pipe: Connection) -> Iterator[Any]:
    """For the child: each message from the parent, until that sends None, hangs up or dies."""
    while True:
        try:
            request = pipe.recv()
        except (EOFError, OSError):
            return
        if request is None:
            return
        yield request


def end_with_parent() -> None:
    """For the child: exit as soon as the parent does, with no clearing up. Never use it where a motor is driven."""
    if parent := multiprocessing.parent_process():
        Thread(target=_exit_after, args=(parent,), daemon=True).start()


def _exit_after(parent: multiprocessing.process.BaseProcess) -> None:
    parent.join()
    os._exit(1)


def allow_children() -> None:
    """Call before starting a process. Our children are daemons, which multiprocessing allows none of their own."""
    multiprocessing.current_process().daemon = False
