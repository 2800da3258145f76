"""The emulated serial device, in this process or in one of its own."""

import multiprocessing
from collections.abc import Callable
from multiprocessing.connection import Connection

from console.errors import InputError
from console.files.motion import read_motion
from console.settings.master import OperatorSettings
from console.settings.motion import MotionSettings
from console.vec import ZERO
from console.world.routines import routine
from drivers import Device
from drivers.emulator import Emulator
from drivers.replay import Replay
from drivers.simulated import Simulated
from drivers.virtual_port import open_port, serve


def emulate(
    motion: MotionSettings,
    announce: Callable[[str], None],
    running: Callable[[], bool],
    axes: int = 3,
    orientation: bool = False,
    tcp: bool = False,
) -> None:
    """The hand replays the motion file from the first exchange, or with no file is the simulated operator's."""
    hand: Device = Replay(read_motion(motion)) if motion.file else Simulated(routine(OperatorSettings(), ZERO, []))
    port = open_port(tcp)
    try:
        announce(port.name)
        serve(port, Emulator(hand, axes, orientation).receive, running)
    finally:
        port.close()


def _child(pipe: Connection, motion: MotionSettings) -> None:
    try:
        emulate(motion, pipe.send, lambda: not pipe.poll())  # The pipe is readable once the parent has gone.
    except InputError as error:
        pipe.send(error)
    except (KeyboardInterrupt, BrokenPipeError):
        pass


class EmulatorProcess:
    def __init__(self, motion: MotionSettings) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_child, args=(far_end, motion), daemon=True)
        self._process.start()
        far_end.close()

    def port(self, timeout_s: float = 0.0) -> str | None:
        """The port's name, once. None while it is still starting."""
        if not self._pipe.poll(timeout_s):
            return None
        try:
            answer = self._pipe.recv()
        except EOFError:
            answer = InputError("the emulator did not start")
        if isinstance(answer, InputError):
            raise answer
        return answer

    def close(self) -> None:
        self._pipe.close()
        self._process.terminate()
        self._process.join()
