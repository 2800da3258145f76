"""Fits the linear family with statsmodels, chooses orders by AIC, and hands over the matrices."""

import warnings
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np
from scipy.linalg import block_diag
from statsmodels.tsa.statespace.exponential_smoothing import ExponentialSmoothing
from statsmodels.tsa.statespace.sarimax import SARIMAX
from statsmodels.tsa.statespace.varmax import VARMAX

from predictors.base import Array
from predictors.state_space import System, integrated
from predictors.training.stream import Stream

Order = dict[str, Any]
_RATE_HZ = 30.0
_MOST_STEPS = 6000  # A few dozen parameters need no more, and each costs time in every likelihood.
_PIECE_STEPS = 300
_BREAK_STEPS = 10
_SEASON_STEPS = range(4, 31)


def _orders(ar: Sequence[int], differences: int, ma: Sequence[int]) -> list[Order]:
    return [{"order": (p, differences, q)} for p, q in product(ar, ma)]


# All but the smoothers are of the steps between positions, so `arima` differences positions twice.
CANDIDATES: dict[str, Callable[[int], list[Order]]] = {
    "ar": lambda season: _orders((1, 2, 3, 4, 6, 8, 10), 0, [0]),
    "ma": lambda season: _orders([0], 0, (2, 4, 6, 8, 10)),
    "arma": lambda season: _orders((1, 2, 3, 4), 0, (1, 2, 3)),
    "arima": lambda season: _orders((1, 2, 4), 1, (1, 2, 3)),
    "sarima": lambda season: [
        order | {"seasonal_order": (*seasonal, season)}
        for order, seasonal in product(_orders((2, 3), 0, [1]), ((1, 0, 0), (0, 0, 1)))
    ],
    "var": lambda season: [{"order": (p, 0)} for p in (1, 2, 3)],
    "varma": lambda season: [{"order": (p, 1)} for p in (1, 2)],
    "ses": lambda season: [{}],
    "holt-winters": lambda season: [{"trend": True, "damped_trend": d, "seasonal": season} for d in (False, True)],
}
EXOGENOUS = ("sarima", "varma")
_VECTOR_MODELS = ("var", "varma")
_STILL = 1e-6  # An axis whose steps are this much smaller than the rest never moved.


def fit(
    name: str, streams: Sequence[Stream], progress: Callable[[float], None] = lambda share: None
) -> tuple[System, dict[str, Any]]:
    """The system, and how it was chosen."""
    channels = streams[0].position.shape[1]
    period_s = float(np.median(np.concatenate([np.diff(stream.t_s) for stream in streams])))
    step_s = period_s * max(round(1 / (_RATE_HZ * period_s)), 1)
    table = _steps(streams, step_s, name in EXOGENOUS)
    step_std = np.nanstd(table[:, :channels]) or 1.0
    steps = table[:, :channels] / step_std
    inputs = table[:, channels:]
    usual_inputs = np.nanmean(inputs, axis=0)
    input_std = np.nanstd(inputs, axis=0) + 1e-12
    inputs = np.nan_to_num((inputs - usual_inputs) / input_std)
    moving = np.nanstd(steps, axis=0) > _STILL
    series = _series(name, steps[:, moving], has_inputs=inputs.size > 0)

    candidates = CANDIDATES[name](_season(steps))
    fits: list[list[Any]] = []
    for order in candidates:
        progress(len(fits) / len(candidates))
        fits.append([fitted(name, order, values, inputs[: len(values)]) for values in series])
    aics = np.nan_to_num([sum(result.aic for result in results) for results in fits], nan=np.inf)
    best = aics.argmin()

    parts = [system_of(result, step_s) for result in fits[best]]
    by_axis = name in _VECTOR_MODELS or inputs.size > 0
    if by_axis:
        parts += [_hold(usual_inputs) for axis_moves in moving if not axis_moves]
    joined = System(*(block_diag(*matrices) for matrices in zip(*parts, strict=True)))
    design = joined.design
    if by_axis:  # The still axes' rows came last, and go back to their places.
        moving_first = np.argsort(~moving, kind="stable")
        design = design[np.argsort(moving_first)]
    drive = np.vstack([part.drive for part in parts]) * step_std / input_std
    system = joined._replace(design=design, drive=drive, usual_inputs=usual_inputs, step_s=np.array([step_s]))
    about = {"chosen": candidates[best], "aic": float(aics[best]), "candidates": len(fits), "step_s": step_s}
    return system, about


def _series(name: str, steps: Array, has_inputs: bool) -> list[Array]:
    """What to fit a model to, each. `steps` has a column for each axis that moves."""
    axes = steps.shape[1]
    if not axes:
        raise ValueError("the motion never moves")
    if name in _VECTOR_MODELS:
        if axes < 2:
            raise ValueError(f"{name} needs motion on each of two or more axes")
        return [steps[: _MOST_STEPS // 3]]
    if has_inputs:  # Each axis answers the inputs in its own way.
        return list(steps[: _MOST_STEPS // 3].T)
    return [steps[: _MOST_STEPS // axes].T.ravel()]  # One model, of the axes end to end.


def _hold(usual_inputs: Array) -> System:
    """A random walk, for an axis that never moved."""
    one = np.ones((1, 1))
    return System(
        transition=one,
        design=one,
        noise=one,
        start=np.zeros((1, 1)),
        drive=np.zeros((1, len(usual_inputs))),
        usual_inputs=usual_inputs,
        step_s=np.ones(1),
    )


def fitted(name: str, order: Order, steps: Array, inputs: Array) -> Any:
    """A row of `inputs` was known when that row's step began."""
    exog = inputs if inputs.size else None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A fit that ends early has a worse AIC, and loses.
        if name in ("ses", "holt-winters"):
            zeros = {"initial_trend": 0.0, "initial_seasonal": np.zeros(order["seasonal"])} if order else {}
            known = {"initialization_method": "known", "initial_level": 0.0, **zeros}
            model = ExponentialSmoothing(np.cumsum(steps[np.isfinite(steps)]), **order, **known)
        elif name in _VECTOR_MODELS:
            model = VARMAX(steps, exog, trend="n", **order)
        else:
            model = SARIMAX(steps, exog, concentrate_scale=True, **order)  # The same fit, in a third of the steps.
        return model.fit(disp=False, cov_type="none", maxiter=60)


def system_of(result: Any, step_s: float) -> System:
    """The matrices of one of statsmodels' fits."""
    matrices = result.filter_results
    transition, design, selection, shocks = (
        getattr(matrices, name)[..., -1] for name in ("transition", "design", "selection", "state_cov")
    )
    noise = selection @ shocks @ selection.T
    none = np.zeros((len(transition), 0))
    if isinstance(result.model, ExponentialSmoothing):
        return System(transition, design, noise, 0 * noise, none, np.zeros(0), np.array([step_s]))
    inputs = result.model.k_exog
    betas = np.array([v for name, v in zip(result.model.param_names, result.params, strict=True) if _is_beta(name)])
    if isinstance(result.model, VARMAX):  # Its inputs drive the state; SARIMAX's add to the step alone.
        drive = np.eye(len(transition), len(design)) @ betas.reshape(len(design), inputs)
        return integrated(transition, design, noise, matrices.initial_state_cov, drive, step_s)
    system = integrated(transition, design, noise, matrices.initial_state_cov, none, step_s)
    return system._replace(drive=system.design.T @ betas[None], usual_inputs=np.zeros(inputs))


def _is_beta(name: str) -> bool:
    return name.startswith(("beta.", "x"))


def _steps(streams: Sequence[Stream], step_s: float, with_inputs: bool) -> Array:
    """Rows of steps and inputs, in pieces drawn from all the streams. Missing rows keep the pieces apart."""
    pieces = []
    for stream in streams:
        grid_s = np.arange(stream.t_s[0], stream.t_s[-1] + 1e-9, step_s)
        steps = np.diff([np.interp(grid_s, stream.t_s, axis) for axis in stream.position.T])
        signals: Any = stream.exogenous.T if with_inputs and stream.exogenous is not None else []
        rows = np.column_stack([*steps, *(np.interp(grid_s[:-1], stream.t_s, signal) for signal in signals)])
        for piece in np.array_split(rows, max(len(rows) // _PIECE_STEPS, 1)):
            pieces.append(np.pad(piece, ((0, _BREAK_STEPS), (0, 0)), constant_values=np.nan))
    return np.concatenate([pieces[i] for i in np.random.default_rng(0).permutation(len(pieces))])[:_MOST_STEPS]


def _season(steps: Array) -> int:
    """The lag at which changes of velocity best repeat."""
    changes = np.nan_to_num(np.diff(steps, axis=0))
    return max(_SEASON_STEPS, key=lambda lag: float((changes[lag:] * changes[:-lag]).sum()))
