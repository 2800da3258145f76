"""A recording's hand motion under other settings. It is open-loop: the hand cannot react to what now happens."""

import re
from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from console.core.errors import InputError
from console.core.former_defaults import as_stored
from console.core.tick import RATE_HZ
from console.engine.masters import NOT_HOMED, Call, Homing
from console.engine.rig import Rig
from console.engine.simulate import blocks
from console.protocol.signals import Event, Rows
from console.protocol.states import State
from console.settings.model import Scenario
from console.settings.scenario import changed, differences, validated
from console.trials.recorder import Recorder, check_new
from console.trials.recording import Recording, is_simulated
from console.workflows.review import hand
from console.workflows.review.timeline import changes_in, described
from drivers import Device
from drivers.base import VIRTUAL_LIMITS
from drivers.replay import Replay

SECTIONS = ("link", "prediction", "control")  # Those that may change. The others are the hand's and its world's.
_LEAD_IN_S = (4.0, 30.0)
_SETTLE_S = 0.5
_AS_BEFORE = "as in the original"
_NOT_REPEATED = ("master.", "supervisor.send_at_s", "supervisor.abort_at_s", "duration_s")
_REPEATED = {State.FAULT: State.STOPPED, State.ARMED: State.ARMING}


def rerun(
    source: Path, changes: Mapping[str, Any], target: Path, progress: Callable[[float], None] = lambda share: None
) -> Path:
    """Records it to `target`. If `progress` raises, nothing is left there."""
    if stranger := next((key for key in changes if key.partition(".")[0] not in SECTIONS), None):
        raise InputError(f"{stranger}: a re-run can change only {', '.join(SECTIONS)}")
    check_new(target)
    recording = Recording(source)
    rig = _Rerun(recording, recording.read(hand.COLUMNS), changes)
    end_s = rig.lead_in_s + rig.scenario.duration_s
    about = {"source": source.name, "changes": rig.changes}
    told = f"the hand of {source.name}, with {described(rig.changes) or 'the same settings'}"
    recorder = Recorder(target, rig.layout, rig.header("virtual time") | {"open_loop": about})
    try:
        with recorder:
            for _ in blocks(rig, 0.0, rig.lead_in_s):
                progress(0.0)
                rig.take_events()
            rig.engine.events.insert(0, Event(rig.lead_in_s, "open-loop", told))
            for block in blocks(rig, rig.lead_in_s, end_s):
                recorder.write(block, rig.take_events())
                progress(float(block["t_s"][-1]) / end_s)
    except BaseException:
        target.unlink(missing_ok=True)
        raise
    finally:
        rig.close()
    return target


class _Rerun(Rig):
    """Repeats all that the people did: the hand, its scale, stops, plans, cuts of the link and changes of settings."""

    def __init__(self, recording: Recording, rows: Rows, changes: Mapping[str, Any]) -> None:
        original = validated(as_stored(Scenario, recording.header["scenario"]), str(recording.path))
        wanted = changed(original, changes)
        self.changes = differences(original, wanted)
        self._rows = rows
        self._simulated = is_simulated(recording.header, recording.events)
        # A changed section holds for the whole run, whatever was done to it on the way.
        self._held = (*_NOT_REPEATED, *(f"{key.partition('.')[0]}." for key in changes))
        began_s = next((float(e.text.split()[0]) for e in recording.events if e.kind == "start"), 0.0)
        self.lead_in_s = float(np.clip(began_s, *_LEAD_IN_S)) if began_s else 0.0
        super().__init__(changed(wanted, _replaying(recording, original)))
        # Long enough for the hand's last motion to reach the robot, and to be seen.
        duration_s = rows["t_s"][-1] + self.routes.command.typical_s + self.routes.feedback.typical_s + _SETTLE_S
        self.scenario = changed(self.scenario, {"duration_s": round(float(duration_s), 3)})
        self._scales = np.interp(np.arange(round(duration_s * RATE_HZ) + 1) / RATE_HZ, rows["t_s"], rows["scale"])
        self._due = deque(sorted([*self._states(), *self._acts(recording.events)], key=lambda due: due[0]))

    def step(self, t_s: float) -> None:
        self.engine.t_s = t_s
        tick = round((t_s - self.lead_in_s) * RATE_HZ)
        while self._due and round(self._due[0][0] * RATE_HZ) <= tick:
            self._due.popleft()[1]()
        self.engine.master.arms[0].scale = self._scales.item(max(tick, 0))  # It may have followed the old link's delay.
        super().step(t_s)

    def _open(self, scenario: Scenario, call: Call, homing: Homing = NOT_HOMED) -> Device:
        return Replay(hand.hand_motion(self._rows, np.array(self.arm.home_m), self.lead_in_s, self._simulated))

    def _states(self) -> list[tuple[float, Callable[[], None]]]:
        rows = self._rows
        due = list[tuple[float, Callable[[], None]]]()
        for at in np.flatnonzero(np.diff(rows["state"].astype(int), prepend=-1)):
            state = State(rows["state"][at])
            due.append((rows["t_s"][at], partial(self.request, _REPEATED.get(state, state), _AS_BEFORE)))
        return due

    def _acts(self, events: list[Event]) -> list[tuple[float, Callable[[], None]]]:
        due: list[tuple[float, Callable[[], None]]] = []
        for event in events:
            kept = {k: v for k, v in changes_in(event).items() if k == "master.scale" or not k.startswith(self._held)}
            if kept:
                due.append((event.t_s, partial(self._change, kept)))
            elif event.kind == "link" and (cut := re.fullmatch(r"cut for (\S+) s", event.text)):
                due.append((event.t_s, partial(self.cut_link, float(cut[1]))))
            elif event.kind == "plan" and (order := re.match(r"\d+ (abort )?sent", event.text)):
                due.append((event.t_s, self.abort_plan if order[1] else self.send_plan))
            elif event.kind == "bookmark":
                due.append((event.t_s, partial(self.engine.report, event.kind, event.text)))
        return due

    def _change(self, changes: dict[str, Any]) -> None:
        self.apply(self.prepare(changed(self.scenario, changes)))


def _replaying(recording: Recording, original: Scenario) -> dict[str, Any]:
    """The device gives way to the recording, but its limits stay."""
    limits = recording.header["device_limits"]
    lower = {f"safety.max_{key}": limits[key] for key, most in VIRTUAL_LIMITS._asdict().items() if limits[key] < most}
    return {
        "master": {"driver": "replay", "file": str(recording.path), "scale": original.master.scale},
        **(lower and lower | {"safety.force_scale": limits["force_scale"]}),
        "supervisor.send_at_s": None,
        "supervisor.abort_at_s": None,
    }
