"""An emulated device, in this process or in one of its own."""

import inspect
from collections.abc import Callable, MutableSequence
from math import inf
from multiprocessing.connection import Connection
from multiprocessing.sharedctypes import RawArray
from typing import Any

from console.core.errors import InputError
from console.core.process import ProcessEnded, SupervisedProcess, end_with_parent
from console.engine import clock
from console.settings.device import with_options
from console.settings.emulator import FreeEmulator, HeldEmulator
from drivers.base import Device, Sample
from drivers.emulators import EMULATORS, Emulator
from drivers.emulators.cable import Cable
from drivers.emulators.handle import BOARD_SIZE, Handle
from drivers.haply_2diy import MODELS
from drivers.ports import LOCK_STEP
from drivers.virtual_port import open_port, serve

Emulated = FreeEmulator | HeldEmulator
Connect = dict[str, Any]  # The device settings that reach an emulator.
_NO_HOST_S = 0.2
_REACH_SHARE = 0.25  # Of a pantograph's full stretch.


class _Waiting(Device):
    """Holds a replay while no host is listening, as between a handshake and the run, so that none of it is lost."""

    def __init__(self, replay: Device, heard: Callable[[], bool]) -> None:
        self._replay = replay
        self._heard = heard
        self._read_s = -inf
        self._played_s = 0.0

    def read(self, t_s: float) -> Sample | None:
        if t_s - self._read_s < _NO_HOST_S and self._heard():
            self._played_s += t_s - self._read_s
        self._read_s = t_s
        return self._replay.read(self._played_s)


def _hand(settings: HeldEmulator, port: str, heard: Callable[[], bool]) -> Device:
    if settings.motion.file:
        from console.trials.hand_motion import read_motion
        from drivers.replay import Replay

        return _Waiting(Replay(read_motion(settings.motion)), heard)
    from console.engine.emulated_hand import EmulatedHand
    from console.engine.shared_display import make_display

    return EmulatedHand(make_display(port), reach_m(settings))


def reach_m(settings: HeldEmulator) -> float:
    """How far the handle can safely go from its middle."""
    if settings.driver != "haply-2diy":
        return inf
    linkage = MODELS[settings.model].linkage
    return _REACH_SHARE * (linkage.arm_m + linkage.forearm_m)


def make_emulator(settings: FreeEmulator, board: MutableSequence[float] | None = None) -> Emulator:
    return emulator_for(Handle(**dict(settings.handle), board=board), settings)


def emulator_for(hand: Device, settings: Emulated) -> Emulator:
    kind = EMULATORS[settings.driver]
    wanted = inspect.signature(kind).parameters
    return kind(hand, **{name: value for name, value in settings if name in wanted and value is not None})


def connect_to(settings: Emulated, emulator: Emulator, port: str) -> Connect:
    return with_options(settings.driver, dict(emulator.driver_options)) | {"port": port, "baud": 1_000_000}


def in_lock_step(settings: FreeEmulator) -> Connect:
    return connect_to(settings, make_emulator(settings), LOCK_STEP)


def emulate(
    settings: Emulated,
    announce: Callable[[Connect], None],
    running: Callable[[], bool],
    tcp: bool = False,
    board: MutableSequence[float] | None = None,
) -> None:
    port = open_port(tcp)
    try:
        if isinstance(settings, HeldEmulator):
            emulator = emulator_for(_hand(settings, port.name, port.heard), settings)
        else:
            emulator = make_emulator(settings, board)
        announce(connect_to(settings, emulator, port.name))
        clock.raise_priority()  # Hardware does not wait its turn.
        serve(port, (emulator if board is None else Cable(emulator, board)).receive, running, emulator.poll_s)
    finally:
        _clear_up(settings, port.name)
        port.close()


def _clear_up(settings: Emulated, port: str) -> None:
    if isinstance(settings, HeldEmulator) and not settings.motion.file:
        from console.engine.shared_display import remove_display

        remove_display(port)


def _child(pipe: Connection, settings: Emulated, board: Any) -> None:
    end_with_parent()
    try:
        emulate(settings, pipe.send, lambda: True, board=board)
    except InputError as error:
        pipe.send(error)
    except (KeyboardInterrupt, BrokenPipeError):
        pass


def new_board() -> Any:
    """Through it, another process holds a free handle and reads its force."""
    return RawArray("d", BOARD_SIZE)


class EmulatorProcess:
    def __init__(self, settings: Emulated, board: Any = None) -> None:
        self._process = SupervisedProcess(_child, settings, board)
        self._settings = settings
        self._port = ""

    def connection(self, timeout_s: float = 0.0) -> Connect | None:
        """Once. None while it is still starting."""
        try:
            if not self._process.waiting(timeout_s):
                return None
            answer = self._process.receive()
        except ProcessEnded:
            answer = InputError("the emulator did not start")
        if isinstance(answer, InputError):
            raise answer
        self._port = answer["port"]
        return answer

    def close(self) -> None:
        self._process.hang_up()
        self._process.wait_or_kill(0.0)
        if self._port:
            _clear_up(self._settings, self._port)
