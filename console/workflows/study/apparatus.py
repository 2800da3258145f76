"""The methods' sentences on the task, the robot, the device and the link, from the trials' recordings."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from statistics import median
from typing import Any

from console.core.errors import InputError
from console.core.fields import panel_of
from console.core.wording import counted, listed
from console.settings.view import ViewSettings
from console.tasks.registry import TaskSettings
from console.trials.recording import Recording
from console.workflows.study.protocol import Protocol, described
from console.workflows.study.store import Study
from console.workflows.study.tables import Row

_DRIVERS = {"pointer": "mouse", "simulated": "simulated operator"}
_GHOSTS = {"twin": "a ghost of the predicted robot", "command": "a ghost of the commanded pose", "none": "no ghost"}


def apparatus(study: Study, used: list[Row]) -> Iterator[str]:
    if not used:
        return
    headers = []
    for row in {(row["condition"], row["revision"], row["driver"], row["software"]): row for row in used}.values():
        with suppress(InputError):  # `verify` reports a recording that has gone.
            headers.append(Recording(study.folder / row["recording"]).header)
    scenarios = [header["scenario"] for header in headers]
    drivers = map(_device, used)
    yield (
        f"The {listed(row['task'] for row in used)} task ran in Farhand {listed(row['software'] for row in used)}, "
        f"driven by the {listed(drivers)}."
    )
    yield from _time_limits(used, scenarios)
    if scenarios:
        robots = (described("robot.model", each["robot"]["model"]) for each in scenarios)
        yield (
            f"The robot was a simulated {listed(robots)},"
            f" with {listed(each['control']['scheme'] for each in scenarios)} control, the "
            f"{listed(each['prediction']['command'] for each in scenarios)} command predictor and a motion scale of "
            f"{listed(format(each['master']['scale'], 'g') for each in scenarios)}."
        )
        yield from _difficulty(study.protocol, scenarios)
        yield from _display(scenarios)
    if watched := [row for row in used if row.get("viewpoint_changes") is not None]:
        changed = sum(row["viewpoint_changes"] > 0 for row in watched)
        yield f"Participants changed the viewpoint in {changed} of {counted(len(watched), 'trial')} that recorded it."
    yield from _force(used)
    trace = " and the start in its measured trace" if study.design().moves_traces else ""
    yield (
        "All delays are round trips unless marked one-way. The median achieved round trip was "
        f"{_achieved(used, 'round_trip_ms', 0, ' ms')}. The median loss of commands was "
        f"{_achieved(used, 'command_loss_percent', 1, '%')}, and of feedback "
        f"{_achieved(used, 'feedback_loss_percent', 1, '%')}. Compared conditions shared the link's random seed"
        f"{trace}, which changed with each repetition."
    )
    if timed := [row for row in used if row["late_percent"] is not None]:
        yield f"A median of {_middle(timed, 'late_percent'):.2f}% of the 1 kHz loop's ticks were skipped or late."
    if frozen_s := [row["view_frozen_s"] for row in used if row.get("view_frozen_s")]:
        yield (
            f"The view froze in {counted(len(frozen_s), 'trial')}, for at most {max(frozen_s):.1f} s in any one. The "
            "robot and the task's clock stood still meanwhile."
        )
    if seen := [row for row in used if row["latency_ms"] is not None]:
        yield (
            f"The console added a median of {_middle(seen, 'latency_ms'):.0f} ms from input to painted frame, not "
            "counting the input device or the display. The operator's screen showed no condition or delay figure."
        )


def _device(row: Row) -> str:
    return _DRIVERS.get(row["driver"], f"{row['driver']} device")


def _time_limits(used: list[Row], scenarios: list[dict[str, Any]]) -> Iterator[str]:
    on_task_clock = {each.get("timeout_s") is not None for each in scenarios} or {True}
    if True in on_task_clock:
        yield (
            f"A trial timed out after {_values(used, 'timeout_s')} s on the task's clock, and counted as never "
            f"started if that clock was not running within {_values(used, 'start_timeout_s')} s."
        )
    if False in on_task_clock:
        which = "Some trials instead" if True in on_task_clock else "A trial"
        yield f"{which} ended at most {_values(used, 'timeout_s')} s after the press of Start."


def _display(scenarios: list[dict[str, Any]]) -> Iterator[str]:
    views = [ViewSettings.model_validate(each["view"]) for each in scenarios]
    ghosts = (_GHOSTS[each["prediction"]["display"]] for each in scenarios)
    yield (
        f"The display had {' or '.join(dict.fromkeys(ghosts))}, and lagged the link by a further "
        f"{listed(format(view.delay_ms, 'g') for view in views)} ms."
    )
    yield f"The viewpoint was set as: {'; or '.join(dict.fromkeys(view.described() for view in views))}."


def _force(used: list[Row]) -> Iterator[str]:
    if motorless := [row for row in used if row["device_force_limit_n"] is None]:
        yield f"The {listed(map(_device, motorless))} gave no force feedback."
    if rows := [row for row in used if row["device_force_limit_n"] is not None]:
        yield (
            f"The {listed(map(_device, rows))}'s force limit was {_values(rows, 'device_force_limit_n')} N, its "
            f"stiffness limit {_values(rows, 'device_stiffness_limit_n_m')} N/m, and the force scale "
            f"{_values(rows, 'device_force_scale')}."
        )


def _difficulty(protocol: Protocol, scenarios: list[dict[str, Any]]) -> Iterator[str]:
    """The settings that are each task's own."""
    for key, info in TaskSettings.model_fields.items():
        when = panel_of(info).get("when", ())
        ran = [each["task"][key] for each in scenarios if each["task"]["name"] in when[1:] and key in each["task"]]
        if ran and isinstance(ran[0], dict):
            names = (name for name in ran[0] if not protocol.adaptive or f"task.{key}.{name}" != protocol.staircase.key)
            told = (f"{name} {listed(described('', own[name]) for own in ran)}" for name in names)
            yield f"The task's settings were {', '.join(told)}."


def _values(rows: list[Row], name: str) -> str:
    return listed(f"{value:g}" for value in sorted({row[name] for row in rows}))


def _achieved(rows: list[Row], figure: str, decimals: int, unit: str) -> str:
    """The median, for each value that was requested."""
    groups = defaultdict(list)
    for row in rows:
        groups[round(row[f"requested_{figure}"], decimals)].append(row)
    return listed(
        f"{_middle(groups[wanted], f'achieved_{figure}'):.{decimals}f}{unit} for {wanted:g}{unit} requested"
        for wanted in sorted(groups)
    )


def _middle(rows: list[Row], name: str) -> float:
    return median([row[name] for row in rows if row[name] is not None] or [float("nan")])
