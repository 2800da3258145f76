"""The window's hold on a device: taking it from the console, an emulator if wanted, and the bench's process."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from console.core.errors import InputError
from console.core.fields import checked
from console.engine.emulation import EmulatorProcess, in_lock_step, new_board
from console.settings.device import DeviceSettings
from console.settings.emulator import FreeEmulator
from console.settings.scenario import changed
from console.ui.host import Host
from console.workflows.bench.client import BenchClient, BenchSetup
from console.workflows.bench.messages import Done, Job, Live, LoadProfile, Lost, Refused
from console.workflows.bench.results import DeviceInfo

_POLL_MS = 25


class DeviceConnection(QObject):
    """The bench's one device. No call waits: what comes of it is told by the signals."""

    changed = Signal()  # Connected, busy, idle or lost.
    live = Signal(object)
    lost = Signal(str)
    emulating = Signal(object)  # The settings that reach a new emulator.

    def __init__(self, host: Host, parent: QObject) -> None:
        super().__init__(parent)
        self._host = host
        self.board = new_board()
        self.setup: BenchSetup | None = None
        self.cause = ""  # Of the last loss.
        self._client: BenchClient | None = None
        self._leaving: list[tuple[BenchClient, Callable[[], None]]] = []
        self._emulator: EmulatorProcess | None = None
        self._emulator_port: str | None = None
        self._lock_step: FreeEmulator | None = None
        self._then: Callable[..., None] = lambda result: None
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._poll)
        self._timer.start()

    @property
    def about(self) -> DeviceInfo | None:
        """What the device has said of itself. None until it is connected."""
        return self._client.about if self._client else None

    @property
    def busy(self) -> bool:
        """Whether a test or a measurement is running."""
        return bool(self._client and self._client.busy)

    @property
    def ready(self) -> bool:
        """Whether a job can start."""
        return self.about is not None and not self.busy

    @property
    def connecting(self) -> bool:
        """Whether a device or an emulator has been asked for, and has yet to answer."""
        return bool(self.setup or (self._emulator and not self._emulator_port)) and not self.about

    def is_emulator(self, port: str | None) -> bool:
        """Whether this is the port of the bench's own emulator."""
        return port is not None and port == self._emulator_port

    def open(self, device: DeviceSettings, parked: bool = False) -> None:
        """Connect, taking the device from the console if need be. Raises InputError."""
        if not device.port:
            raise InputError("Choose a port first, or start an emulator.")
        self._take_from_console()
        self.release()
        emulated = self.is_emulator(device.port)
        self.setup = BenchSetup(device, emulated, self._lock_step if emulated else None, self.board, parked)
        self.changed.emit()

    def emulate(self, settings: FreeEmulator, lock_step: bool) -> None:
        """Start an emulator in place of any other, and connect to it. Raises InputError."""
        self._take_from_console()
        self.release()
        self._end_emulator()
        if lock_step:
            self._lock_step = settings
            self._reach(in_lock_step(settings))
        else:
            self._emulator = EmulatorProcess(settings, self.board)
        self.changed.emit()

    def start(self, job: Job, then: Callable[..., None]) -> None:
        """Run a job if the device is ready. `then` is given its result."""
        if self._client and self.ready:
            self._then = then
            self._client.start(job)
            self.changed.emit()

    def load_profile(self, path: Path | None, then: Callable[..., None]) -> None:
        """Use this profile from now on, or with None the one for the device's serial number."""
        if self.setup:
            self.setup = self.setup._replace(device=self.setup.device.model_copy(update={"profile": path}))
            self.start(LoadProfile(path), then)

    def cancel(self) -> None:
        """End the running job, or with none give up connecting."""
        if self._client and self.busy:
            self._client.cancel()
        else:
            self.release()

    def release(self, cause: str = "", then: Callable[[], None] = lambda: None) -> None:
        """Waits for nothing. `then` is called once the port is free."""
        if self._client:
            self._client.hang_up()
            self._leaving.append((self._client, then))
        if not self._emulator_port:
            self._end_emulator()
        self._client = None
        self.setup = None
        self.cause = cause
        self.changed.emit()

    def close(self) -> None:
        """Wait until the device and any emulator have been let go."""
        self._timer.stop()
        self.release()
        for client, _ in self._leaving:
            client.close()
        self._end_emulator()

    def _console_holds_a_device(self) -> bool:
        run = self._host.session.run
        return bool(run and run.physical and run.end_row is None)

    def _take_from_console(self) -> None:
        session = self._host.session
        if session.run and self._console_holds_a_device():
            if session.recorder:
                raise InputError("The console is recording from its device. End the recording first.")
            self._host.settings.show_scenario(scenario := changed(session.run.scenario, {"master.driver": "pointer"}))
            session.apply(scenario)
            self._host.say("The console has let go of its device, and follows the mouse.")

    def _end_emulator(self) -> None:
        if self._emulator:
            self._emulator.close()
        self._emulator = None
        self._emulator_port = None
        self._lock_step = None
        self.board[:] = [0.0] * len(self.board)

    def _reach(self, connect: dict[str, object]) -> None:
        device = checked(DeviceSettings, connect)
        self._emulator_port = device.port
        self.emulating.emit(device)
        self.open(device)

    def _poll(self) -> None:
        try:
            if self._emulator and not self._emulator_port and (connect := self._emulator.connection()):
                self._reach(connect)
        except InputError as error:
            self.release(str(error))
        while self._leaving and self._leaving[0][0].ended:
            self._leaving.pop(0)[1]()
        if self.setup and not (self._client or self._leaving or self._console_holds_a_device()):
            self._client = BenchClient(self.setup, self._host.session.flags)
        for news in self._client.news() if self._client else ():
            if isinstance(news, Live):
                self.live.emit(news)
                continue
            if isinstance(news, Lost):
                self.release(news.cause)
                self.lost.emit(news.cause)
            elif isinstance(news, Refused):
                self._host.warn(f"Not done: {news.cause}.")
            elif isinstance(news, Done):
                self._then(news.result)
            self.changed.emit()
