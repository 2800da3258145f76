"""Any predictors, on any motion, through any link."""

import os
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import BrokenExecutor, wait
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

import predictors
from console.core import worker
from console.core.errors import InputError
from console.core.fields import input_error
from console.files.motion_settings import MotionFormat
from console.link.presets import PRESETS
from console.link.route import Route, plan
from console.link.settings import LinkSettings
from console.settings.forecasting import EvaluateSettings, TrainSettings, name_and_weights, short_name, trainable
from console.trials.statistics import Figures
from console.workflows.forecasting import backtest
from console.workflows.forecasting.backtest import Backtest, ForecastErrors
from console.workflows.forecasting.clips import Clip, Progress, described, read_clips, split, within
from console.workflows.forecasting.summary import stamp
from predictors import Predictor, weights
from predictors.base import Array

YARDSTICK = "AR(8) with hindsight"
BURST_LIMITS_MS = (50, 100, 200, 500, np.inf)
_SHORT_BURST_MS = 200
_TESTED_SHARE = 0.25
_SHOWN_S = 6.0
_WORTH_A_POOL = 100_000  # Forecasts.
_HEAVY = 30  # What a network's forecast costs, in others'.
_MOST_WORKERS = 8


def evaluate(
    paths: Sequence[Path], form: MotionFormat, settings: EvaluateSettings, progress: Progress = lambda share: None
) -> Figures:
    """What `farhand evaluate --json` prints, with the excerpts that the report draws."""
    route = _route(settings.link)
    choices = {short_name(choice): choice for choice in settings.predictors}
    if len(choices) < len(settings.predictors):  # Two weights files share a name.
        choices = {choice: choice for choice in settings.predictors}
    clips = read_clips(paths, form, within(progress, 0, 0.05))
    training = None
    for clip in clips:
        if settings.use_path and clip.stream.path is None:
            raise InputError(f"{clip.file}: has no path to give; a table's is named by master.path_columns")
    with TemporaryDirectory() as scratch:
        if settings.train_first:
            from console.workflows.forecasting.train import trained

            kept, clips, how = split(clips, settings, _TESTED_SHARE)
            training = described(kept) | {"split": how}
            names = [name for name in choices if name in trainable()]
            for done, name in enumerate(names):
                chosen = TrainSettings(predictor=name, **settings.model_dump(include=set(TrainSettings.model_fields)))
                stage = within(progress, 0.05 + 0.75 * done / len(names), 0.05 + 0.75 * (done + 1) / len(names))
                path = Path(scratch, name)
                path.write_bytes(trained(kept, chosen, stage).encoded())
                choices[name] = f"{name}={path}"
        stage = within(progress, 0.8 if training else 0.05, 1)
        return scored(clips, choices, route, settings, stage) | {"trained_on": training}


def scored(
    clips: Sequence[Clip], choices: dict[str, str], route: Route | None, settings: EvaluateSettings, progress: Progress
) -> Figures:
    """The figures of each predictor on these clips. `choices` has NAME or NAME=WEIGHTS for each label."""
    delay_ms = [round(1000 * route.typical_s, 3)] if route and route.typical_s else []
    horizons_s = np.unique([*settings.horizons_ms, *delay_ms]) / 1000
    origins = {label: _origin(choice, clips[0]) for label, choice in choices.items()}
    tests = _backtests(clips, route, horizons_s, settings, within(progress, 0, 0.05))
    jobs = [(choice, test) for choice in choices.values() for test in tests]
    results: dict[str, Figures] = {}
    with closing(_run_all(jobs, within(progress, 0.05, 1))) as errors:
        for label in choices:
            results[label] = _figures(tests, [next(errors) for _ in tests]) | {"weights": origins[label]}
    if not any(len(test.lost) for test in tests):  # It could not lose any.
        results[YARDSTICK] = {
            "horizons": _by_horizon(np.concatenate([backtest.hindsight_ar_errors(test) for test in tests]), None)
        }
    for figures in results.values():
        for key in ("horizons", "lost", "bursts"):
            for ours, held in zip(figures.get(key, []), results["hold"][key], strict=False):
                ours["ratio_to_hold"] = ours["rms_mm"] / held["rms_mm"] if held["rms_mm"] else None
    shown = _shown(tests[0])
    return stamp() | {
        "settings": settings.model_dump(mode="json"),
        "data": described(clips) | {"forecasts": sum(len(test.origins) for test in tests)},
        "notes": [f"the link's trace: {note}" for note in route.trace.notes] if route and route.trace else [],
        "link_delay_ms": delay_ms[0] if delay_ms else 0.0,
        "horizons_ms": (1000 * horizons_s).round(6).tolist(),
        "bursts_up_to_ms": [limit if limit < np.inf else None for limit in BURST_LIMITS_MS],
        "excerpt": {
            "t_s": tests[0].stream.t_s[tests[0].origins[shown]].tolist(),
            "true_mm": _mm(backtest.truth(tests[0])[shown]),
        },
        "predictors": results,
    }


def _backtests(
    clips: Sequence[Clip], route: Route | None, horizons_s: Array, settings: EvaluateSettings, progress: Progress
) -> list[Backtest]:
    """One for each clip that has anything to score."""
    tests = []
    for number, clip in enumerate(clips):
        progress(number / len(clips))
        stream = clip.stream if settings.use_path else clip.stream._replace(path=None)
        if route:
            usable, sent = backtest.send_through_link(stream.t_s, route, f"{settings.seed}/{number}")
        else:
            usable = np.arange(len(stream.t_s))
            sent = np.ones(len(stream.t_s), bool)
        test = backtest.make_backtest(stream, usable, sent, horizons_s, stream.t_s[0] + backtest.WARM_UP_S)
        if len(test.origins):
            tests.append(test)
    if not tests:
        raise InputError("there is nothing to score: the motion is shorter than the horizons, or no packet arrived")
    return tests


def created(choice: str, channels: int = 3) -> Predictor:
    """The predictor that NAME or NAME=WEIGHTS chooses."""
    name, source = name_and_weights(choice)
    try:
        return predictors.create(name, channels, weights=source)
    except ValueError as error:
        raise InputError(str(error)) from error


def _origin(choice: str, clip: Clip) -> dict[str, Any] | None:
    """Where its weights came from. This also refuses bad ones before any work is done."""
    name, source = name_and_weights(choice)
    given = 0 if clip.stream.exogenous is None else clip.stream.exogenous.shape[1]
    wanted = created(choice).exogenous_count if source else 0
    if wanted not in (0, given):
        raise InputError(f"{source}: these weights need {wanted} exogenous columns, not {given}")
    trained_as = predictors.find(name).trained_as
    return weights.read(weights.locate(trained_as, source)).origin if trained_as else None


def _route(link: str) -> Route | None:
    link = link.strip()
    if not link:
        return None
    if link in PRESETS:
        way = "preset"
    elif os.path.isfile(link):
        way = "trace"
    else:
        way = "command"
    try:
        return plan(LinkSettings.model_validate({way: link})).command
    except ValidationError as error:
        cause = str(input_error(error, "")).removeprefix("command: ")
        raise InputError(f"link: not a preset or a file, and {cause}") from error


def _cost(choice: str, test: Backtest) -> int:
    name, _ = name_and_weights(choice)
    return len(test.origins) * (_HEAVY if predictors.find(name).heavy else 1)


def _run_one(choice: str, test: Backtest, progress: Progress) -> ForecastErrors:
    return backtest.run_backtest(created(choice), test, progress)


def _run_all(jobs: list[tuple[str, Backtest]], progress: Progress) -> Generator[ForecastErrors, None, None]:
    """Each job's errors, in order. Enough work is spread over the cores."""
    costs = [_cost(*job) for job in jobs]
    shares = np.cumsum([0, *costs]) / sum(costs)
    if sum(costs) < _WORTH_A_POOL:
        for done, job in enumerate(jobs):
            yield _run_one(*job, within(progress, shares[done], shares[done + 1]))
        return
    status = worker.shared_status()
    workers = min(os.cpu_count() or 1, len(jobs), _MOST_WORKERS)
    pool = worker.pool(workers, status)
    try:
        futures = deque(pool.submit(worker.call, f"{__name__}:_run_one", *job) for job in jobs)
        while futures:
            progress(shares[-1 - len(futures)])
            if wait([futures[0]], 0.1).done:
                yield futures.popleft().result()
    except BrokenExecutor as error:
        raise InputError("a worker process died, perhaps for lack of memory") from error
    finally:
        status.cancelled = True
        pool.shutdown(cancel_futures=True)


def _figures(tests: list[Backtest], results: list[ForecastErrors]) -> Figures:
    errors = np.concatenate([result.errors for result in results])
    covered = np.concatenate([result.covered for result in results])
    lost = np.concatenate([result.lost_errors for result in results])
    # An axis that a file does not have would count as always covered.
    moves = np.concatenate([np.tile(np.ptp(p.stream.position, axis=0) > 0, (len(p.origins), 1)) for p in tests])
    kinds = np.searchsorted(BURST_LIMITS_MS, 1000 * np.concatenate([test.burst_s for test in tests]) - 1e-3)
    samples = sum(int((test.usable <= test.origins[-1]).sum()) for test in tests)
    return {
        "horizons": _by_horizon(errors, covered.transpose(1, 0, 2)[:, moves].mean(axis=1) if moves.any() else None),
        "lost": [_sizes(lost), _sizes(lost[kinds <= BURST_LIMITS_MS.index(_SHORT_BURST_MS)])],
        "bursts": [_sizes(lost[kinds == kind]) for kind in range(len(BURST_LIMITS_MS))],
        "us_per_sample": 1e6 * sum(result.observing_s for result in results) / samples,
        "us_per_forecast": 1e6 * sum(result.forecasting_s for result in results) / len(errors),
        "excerpt_error_mm": _mm(results[0].errors[_shown(tests[0])]),
    }


def _by_horizon(errors: NDArray[Any], covered: NDArray[Any] | None) -> list[Figures]:
    return [
        _sizes(errors[:, i]) | {"covered_percent": None if covered is None else 100 * float(covered[i])}
        for i in range(errors.shape[1])
    ]


def _sizes(errors_m: NDArray[Any]) -> Figures:
    if not len(errors_m):
        return {"count": 0, "rms_mm": None, "p95_mm": None, "max_mm": None, "axis_rms_mm": [None] * 3}
    squares = (1000 * errors_m.astype(np.float64)) ** 2
    distances = np.sqrt(squares.sum(axis=1))
    return {
        "count": len(errors_m),
        "rms_mm": float(np.sqrt(squares.sum(axis=1).mean())),
        "p95_mm": float(np.percentile(distances, 95)),
        "max_mm": float(distances.max()),
        "axis_rms_mm": np.sqrt(squares.mean(axis=0)).tolist(),
    }


def _shown(test: Backtest) -> slice:
    """The stretch of the first clip that the report draws."""
    t_s = test.stream.t_s[test.origins]
    return slice(*t_s.searchsorted(np.array([-0.5, 0.5]) * _SHOWN_S + t_s[len(t_s) // 2]))


def _mm(values_m: NDArray[Any]) -> list[Any]:
    return (1000 * values_m.astype(np.float64)).round(3).tolist()
