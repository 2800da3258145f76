"""The client's end of the bench's process."""

import multiprocessing
import os
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.sharedctypes import RawValue
from typing import Any, NamedTuple

from console.engine.shared_memory import Flags
from console.settings.device import DeviceSettings
from console.settings.emulator import FreeEmulator
from console.workflows.bench.messages import Done, Job, Live, Lost, News, Refused
from console.workflows.bench.results import DeviceInfo


class Setup(NamedTuple):
    device: DeviceSettings
    emulated: bool = False
    lock_step: FreeEmulator | None = None  # An emulator in the bench's own process, in virtual time.
    board: Any = None  # Of that emulator's handle.
    parked: bool = False


def cuts(own: Flags, console: Flags) -> int:
    return own.stops + console.stops + console.releases


def _serve(pipe: Connection, setup: Setup, own: Flags, console: Flags) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from console.workflows.bench.server import Server

    Server(pipe, setup, own, console).serve()


class Station:
    """Call `news` several times a second from the thread that the user depends on, or force is cut."""

    def __init__(self, setup: Setup, console: Flags | None = None) -> None:
        """With the console's flags, its STOP ends a job too."""
        self.about: DeviceInfo | None = None
        self.busy = self.lost = False
        self._own: Flags = RawValue(Flags)
        self._console: Flags = RawValue(Flags) if console is None else console
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end, setup, self._own, self._console), daemon=True)
        self._process.start()
        far_end.close()

    def start(self, job: Job) -> None:
        """A stop that is made from now on overrules it."""
        self.busy = True
        with suppress(OSError):  # `news` reports a process that has gone.
            self._pipe.send((job, cuts(self._own, self._console)))

    def cancel(self) -> None:
        self._own.stops += 1

    def news(self) -> list[News]:
        """Live reports in a row come as one, so that a client that draws slowly never falls behind."""
        self._own.beats += 1
        found: list[News] = []
        while (news := self._receive()) is not None:
            self.lost = isinstance(news, Lost)
            self.busy = self.busy and not isinstance(news, Done | Refused | Lost)
            if isinstance(about := news.result if isinstance(news, Done) else news, DeviceInfo):
                self.about = about
            if isinstance(news, Live) and found and isinstance(last := found[-1], Live):
                found[-1] = news.after(last)
            else:
                found.append(news)
        return found

    def _receive(self) -> News | None:
        if self.lost:
            return None
        ended = self.ended  # On Windows, the pipe stays open if the process dies before it has taken its end.
        try:
            if self._pipe.poll():
                return self._pipe.recv()
        except (EOFError, OSError):
            ended = True
        return Lost("the bench's process has ended") if ended else None

    def hang_up(self) -> None:
        """It ends with zero force. A run in hand is stopped, and its results are saved."""
        self.cancel()
        self.lost = True
        self._pipe.close()
        if not self.about:
            self._process.kill()  # It is still shaking hands, so it has sent no force.

    @property
    def ended(self) -> bool:
        return not self._process.is_alive()

    def close(self) -> None:
        self.hang_up()
        self._process.join(timeout=60 if self.busy else 3)
        self._process.kill()
        self._process.join()
