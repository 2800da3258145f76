"""The public motion data, as the shipped weights and the benchmarks use it. docs/predictors.md has the credits."""

from console.files.motion_settings import MotionFormat
from console.workflows.forecasting.clips import read_clips
from tests.support import DATA

_FALCON = {"columns": "1,2,3", "path_columns": "4,5,6", "time_column": 18}
SETS = {
    "Falcon 1-12": ([f"falcon/part{n}" for n in range(1, 13)], _FALCON),
    "Falcon 13-18": ([f"falcon/part{n}" for n in range(13, 19)], _FALCON),
    "Franka": (["franka-guided"], {"variable": "recorded_traj_dual", "columns": "1,2,3,4,5,6", "rate_hz": 30}),
    "Panda": (["panda-1khz"], {"rate_hz": 1000}),
    "Rig": (["rig-2khz"], {"variable": "scope.signals.1.values", "columns": "1", "factor": 0.075}),
    "Survey": (["survey"], {"rate_hz": 30}),  # Its rate is not published.
}


def takes(name):
    folders, form = SETS[name]
    return read_clips([DATA / "data/motion" / folder for folder in folders], MotionFormat(**form), lambda share: None)
