"""The real session and servo process, on a clock that the window's heartbeat drives.

Each beat lets the loop run a little further, as fast as it can. So a test waits for no clock, and however slow the
machine is, the loop never misses a tick and never takes the window for frozen. It cannot drive a physical device.
"""

import time
from functools import partial
from itertools import count
from types import SimpleNamespace
from unittest.mock import patch

from console.core.tick import RATE_HZ
from console.engine import clock, servo, session
from console.engine.view_watch import SILENT_S
from tests.support import wait_for

_TICKS_PER_BEAT = round(SILENT_S * RATE_HZ / 2)
_NAP_S = 0.002
_NO_RUN = 0  # Runs are numbered from 1.


class VirtualSession(session.Session):
    def __init__(self):
        with patch.object(session, "_serve", _serve):
            super().__init__()

    def run_unwatched(self, duration_s):
        """Let this much time pass as if the window had frozen."""
        flags = self.flags
        end = flags.rows + duration_s * RATE_HZ

        def beat_for_no_run():
            flags.beats_for = _NO_RUN
            flags.beats += 1

        wait_for(lambda: flags.rows >= end, each=beat_for_no_run)


class _VirtualServo(servo.Servo):
    def serve(self):
        flags = self._shared.flags
        servo.clock = SimpleNamespace(
            ticks=partial(self._ticks, flags), raise_priority=lambda: clock.REAL_TIME, lower_priority=lambda: None
        )
        super().serve()

    def _ticks(self, flags):
        beats = flags.beats
        last_tick = _TICKS_PER_BEAT

        def has_beaten():
            return flags.beats != beats and flags.beats_for in (self._runs, _NO_RUN)

        for tick in count():
            # The loop takes requests only during a tick.
            while tick > last_tick and not (has_beaten() or self._inbox or self._quit):
                time.sleep(_NAP_S)
            if has_beaten():
                beats = flags.beats
                last_tick = tick + _TICKS_PER_BEAT
            yield tick, 0.0, 0


def _serve(*arguments):
    servo.Servo = _VirtualServo
    session._serve(*arguments)
