"""The operator's view of the robot, which like video has a delay and a frame rate of its own."""

from collections import deque

from console.core.tick import RATE_HZ, SLACK_S
from console.settings.model import ViewSettings


class View:
    def __init__(self, settings: ViewSettings, screen: memoryview) -> None:
        """`screen` is the feedback packet on show."""
        self._screen = screen
        self._frames: deque[tuple[float, bytes]] = deque()
        self._frame = -1
        self.configure(settings)

    def configure(self, settings: ViewSettings) -> None:
        self._rate_hz = settings.frame_rate_hz
        self._delay_s = settings.delay_ms / 1000 - SLACK_S
        self._live = settings.delay_ms == 0 and settings.frame_rate_hz >= RATE_HZ

    def step(self, t_s: float, newest: memoryview) -> None:
        frames = self._frames
        if self._live and not frames:
            self._screen[:] = newest
            return
        if (frame := int(t_s * self._rate_hz + 1e-6)) != self._frame:
            self._frame = frame
            frames.append((t_s, newest.tobytes()))
        while frames and frames[0][0] + self._delay_s <= t_s:
            self._screen[:] = frames.popleft()[1]
