"""Fits a predictor to users' motion, and writes its weights."""

from collections.abc import Sequence
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

from console.core.errors import InputError
from console.files.motion_settings import MotionFormat
from console.files.output import replacing
from console.settings.forecasting import EvaluateSettings, TrainSettings
from console.trials.statistics import Figures
from console.workflows.forecasting.clips import Clip, Progress, described, read_clips, split, within
from console.workflows.forecasting.evaluate import scored
from console.workflows.forecasting.summary import SHIPPED, TRAINED
from predictors.networks import NETWORKS
from predictors.weights import Weights, locate, read

_HELD_OUT = 0.17


def train(
    paths: Sequence[Path],
    form: MotionFormat,
    settings: TrainSettings,
    output: Path,
    progress: Progress = lambda share: None,
) -> Figures:
    """Returns the scores of the new and the shipped weights on what was held out, with the new ones' origin."""
    if output.exists() and (output.is_dir() or output.stat().st_size):
        raise InputError(f"{output}: already exists. Weights are never overwritten, since recordings refer to them")
    if form.exogenous_columns and settings.predictor not in ("sarima", "varma"):
        raise InputError(f"{settings.predictor} takes no exogenous columns; sarima and varma do")
    with replacing(output) as partial:  # An unwritable folder is refused now.
        clips = read_clips(paths, form, within(progress, 0, 0.05))
        result = trained(clips, settings, within(progress, 0.05, 0.9))
        partial.write_bytes(result.encoded())
        name = settings.predictor
        held_out = split(clips, settings, _HELD_OUT).held_out
        choices = {"hold": "hold", f"{name}, {SHIPPED}": name, f"{name}, {TRAINED}": f"{name}={partial}"}
        figures = scored(held_out, choices, None, EvaluateSettings(), within(progress, 0.9, 1))
    return figures | {"trained_on": result.origin["data"]}


def trained(clips: Sequence[Clip], settings: TrainSettings, progress: Progress) -> Weights:
    """Weights from most of these clips. The rest are held out, to stop a network's training in time."""
    name = settings.predictor
    kept, held_out, how = split(clips, settings, _HELD_OUT)
    streams = [clip.stream for clip in kept]
    try:
        if name in NETWORKS:
            from predictors.training.tuning import tune

            checks = [clip.stream for clip in held_out]
            tensors, method = tune(name, streams, checks, settings.effort, settings.seed, progress)
            method["started_from"] = read(locate(name, None)).origin
        else:
            from predictors.training.linear import fit

            system, method = fit(name, streams, progress)
            tensors = system._asdict()
    except ValueError as error:
        raise InputError(f"cannot train {name}: {error}") from error
    return Weights(name, tensors, origin(described(kept) | {"split": how}, method | {"seed": settings.seed}))


def origin(data: dict[str, Any], method: dict[str, Any]) -> dict[str, Any]:
    """The record that goes into a weights file."""
    return {"farhand": version("farhand"), "date": date.today().isoformat(), "data": data, "method": method}
