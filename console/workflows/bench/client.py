"""The client's end of the bench's process."""

from multiprocessing.connection import Connection
from multiprocessing.sharedctypes import RawValue
from typing import Any, NamedTuple

from console.core.process import ProcessEnded, SupervisedProcess
from console.engine.shared_memory import Flags
from console.settings.device import DeviceSettings
from console.settings.emulator import FreeEmulator
from console.workflows.bench.messages import Done, Job, Live, Lost, News, Refused
from console.workflows.bench.results import DeviceInfo

_GRACE_S = 3.0
_BUSY_GRACE_S = 60.0  # To save a run's results and write its report.


class BenchSetup(NamedTuple):
    device: DeviceSettings
    emulated: bool = False
    lock_step: FreeEmulator | None = None  # An emulator in the bench's own process, in virtual time.
    board: Any = None  # Of that emulator's handle.
    parked: bool = False


def stop_count(own: Flags, console: Flags) -> int:
    return own.stops + console.stops + console.releases


def _serve(pipe: Connection, setup: BenchSetup, own: Flags, console: Flags) -> None:
    from console.workflows.bench.server import BenchServer

    BenchServer(pipe, setup, own, console).serve()


class BenchClient:
    """Call `news` several times a second from the thread that the user depends on, or force is cut."""

    def __init__(self, setup: BenchSetup, console: Flags | None = None) -> None:
        """With the console's flags, its STOP ends a job too."""
        self.about: DeviceInfo | None = None
        self.busy = False
        self.lost = False
        self._own: Flags = RawValue(Flags)
        self._console: Flags = RawValue(Flags) if console is None else console
        self._process = SupervisedProcess(_serve, setup, self._own, self._console)

    def start(self, job: Job) -> None:
        """A stop that is made from now on overrules it."""
        self.busy = True
        self._process.send((job, stop_count(self._own, self._console)))  # `news` reports a process that has gone.

    def cancel(self) -> None:
        self._own.stops += 1

    def news(self) -> list[News]:
        """Live reports in a row come as one, so that a client that draws slowly never falls behind."""
        self._own.beats += 1
        found: list[News] = []
        while (news := self._receive()) is not None:
            self.lost = isinstance(news, Lost)
            self.busy = self.busy and not isinstance(news, Done | Refused | Lost)
            result = news.result if isinstance(news, Done) else news
            if isinstance(result, DeviceInfo):
                self.about = result
            last = found[-1] if found else None
            if isinstance(news, Live) and isinstance(last, Live):
                found[-1] = news.after(last)
            else:
                found.append(news)
        return found

    def _receive(self) -> News | None:
        if self.lost:
            return None
        try:
            return self._process.receive() if self._process.waiting() else None
        except ProcessEnded:
            return Lost("the bench's process has ended")

    def hang_up(self) -> None:
        """It ends with zero force. A run in hand is stopped, and its results are saved."""
        self.cancel()
        self.lost = True
        self._process.hang_up()
        if not self.about:
            self._process.kill()  # It is still shaking hands, so it has sent no force.

    @property
    def ended(self) -> bool:
        return self._process.ended

    def close(self) -> None:
        self.hang_up()
        self._process.wait_or_kill(_BUSY_GRACE_S if self.busy else _GRACE_S)
