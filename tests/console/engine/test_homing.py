"""What the servo carries from one run to the next, with its loop left out."""

import os
from types import SimpleNamespace

import pytest

from console.core.errors import InputError
from console.engine import servo
from console.engine.messages import Refused, Start
from console.engine.shared_memory import Flags
from console.protocol.states import State
from tests.drivers.wires import served
from tests.support import scenario


@pytest.mark.parametrize("between", ["nothing", "another driver", "a pause", "a fault", "a refusal"])
def test_a_homing_outlasts_only_a_direct_restart(monkeypatch, between):
    def loop(rig, start, watch):
        if between == "a fault":
            rig.request(State.FAULT, "the device is silent")
        rig.take_events()

    def refused(chosen, parked=False):
        serving._start(Start(chosen, False, False, 0, parked))
        reports = [serving._outbox.get() for _ in range(serving._outbox.qsize())]
        return reports[0].cause if isinstance(reports[0], Refused) else ""

    monkeypatch.setattr("drivers.haply_2diy.is_virtual", lambda name: False)
    for name in ("compile_schemes", "clock.raise_priority", "clock.lower_priority"):
        monkeypatch.setattr(f"console.engine.servo.{name}", lambda: None)
    serving = servo.Servo(None, SimpleNamespace(flags=Flags()))
    serving._loop = loop
    with served("haply-2diy") as (port, _):
        haply = scenario("master.driver=haply-2diy", f"master.port={port}")
        assert not refused(haply, parked=True)
        if between == "another driver":
            assert not refused(scenario("master.driver=pointer"))
        elif between == "a refusal":
            assert refused(scenario("master.driver=replay"))
        elif between == "a pause":
            serving._ended_s -= 3
        assert refused(haply).startswith("Park the handle") == (between != "nothing")


def test_a_reader_that_dies_is_a_refusal():
    with pytest.raises(InputError, match="may be damaged"):
        servo._in_helper(os._exit, 1)
