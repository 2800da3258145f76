"""Hand motion to replay or to learn from: one of our recordings, or any file that `files.motion` reads."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from console.core.errors import InputError
from console.files.file_types import FileType, file_type
from console.files.motion import motions_in_tables, without_clutched_travel
from console.files.motion_settings import MotionFormat, MotionSettings
from console.files.times import LONGEST_S
from console.protocol.signals import vector
from console.trials.recording import Recording, is_open_loop, is_ours, is_simulated
from drivers.base import CLUTCH, ENABLE, GRIP
from drivers.replay import Motion

_WIDEST_M = 5.0  # No hand moves further; a file that does is in other units.


def read_motion(settings: MotionSettings) -> Motion:
    """The one motion to replay."""
    if settings.file is None:
        raise InputError("master.file: choose the motion file to replay")
    motions = read_motions(settings.file, settings)
    if settings.part > len(motions):
        raise InputError(f"{settings.file}: no part {settings.part}; it holds {len(motions)}")
    motion = motions[settings.part - 1]
    part = f"part {settings.part} of {len(motions):,}, " if len(motions) > 1 else ""
    return motion._replace(source=part + motion.source)


def read_motions(path: Path, settings: MotionFormat) -> list[Motion]:
    """A file may hold several: two hands, or an array of trials."""
    kind = file_type(path)
    if kind is FileType.MCAP and is_ours(path):
        motions = [_from_recording(path, settings)]
    else:
        motions = motions_in_tables(path, kind, settings)
    for motion in motions:
        if len(motion.t_s) < 2:
            raise InputError(f"{path}: motion needs at least two samples")
        if motion.t_s[-1] > LONGEST_S:
            raise InputError(f"{path}: it would last over a year; check master.rate_hz")
        span_m = np.ptp(motion.position_m, axis=0).max()
        if not span_m <= _WIDEST_M:
            raise InputError(f"{path}: the hand would travel {span_m:.3g} m; check master.units and master.columns")
    return motions


def _from_recording(path: Path, settings: MotionFormat) -> Motion:
    recording = Recording(path)
    source = "hand" if settings.side == "master" else "slave"
    quaternion = [f"{source}_q{part}" for part in "wxyz"]
    inputs = [str(name) for name in settings.exogenous_columns]
    if strangers := [name for name in inputs if name not in (recording.layout.dtype.names or ())]:
        raise InputError(f"{path}: no signal {strangers[0]!r}; in a recording they are named like felt_z_n")
    names = ["t_s", *(f"{source}_{axis}_m" for axis in "xyz"), "coupled", "grip", *quaternion, *inputs]
    rows = recording.read(list(dict.fromkeys(names)))
    position_m = vector(rows, f"{source}_*_m")
    coupled = rows["coupled"] | (source == "slave")
    buttons = ENABLE | np.where(coupled, 0, CLUTCH) | np.where(rows["grip"], GRIP, 0)
    return Motion(
        t_s=rows["t_s"],
        position_m=without_clutched_travel(position_m, coupled),
        buttons=buttons.astype(np.uint8),
        orientation=_side_by_side([rows[name] for name in quaternion]),
        exogenous=_side_by_side([rows[name] for name in inputs]),
        simulated=is_simulated(recording.header, recording.events),
        replayed=is_open_loop(recording.header),
        source=f"the {source}",
        notes=tuple(recording.flaws()),
        gaps_s=tuple(recording.gaps_s),
    )


def _side_by_side(columns: list[NDArray[Any]]) -> NDArray[np.float64] | None:
    return np.column_stack(columns).astype(np.float64) if columns else None
