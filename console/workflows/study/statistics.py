"""The report's tests. statsmodels and scipy fit and test; this arranges the data for them."""

import warnings
from collections.abc import Sequence
from itertools import combinations
from math import nan, sqrt
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import linalg, stats
from statsmodels.duration.survfunc import SurvfuncRight, survdiff
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.meta_analysis import effectsize_smd

Array = NDArray[np.float64]
_ROUNDING = 1e-20  # A sum of squares below this share of the data's is only rounding.


class Effect(NamedTuple):
    between: tuple[int, ...]  # The factors in it, by their places.
    within: tuple[int, ...]
    f: float  # NaN where the scores do not vary.
    df: tuple[float, float]  # After the correction.
    epsilon: float
    p: float
    partial_eta_squared: float


class Difference(NamedTuple):
    mean: float
    interval: tuple[float, float]
    t: float
    df: float
    p: float
    size: float  # Cohen's dz for pairs, and Hedges' g for groups.


def anova(scores: Array, groups: NDArray[np.int_]) -> list[Effect]:
    """Type III tests with the Greenhouse-Geisser correction, for any mix of factors.

    `scores` has an axis for participants, then one for each within factor. `groups` has a column for each between
    factor. A within effect is an ordinary ANOVA of its orthonormal contrasts, with their sums of squares pooled.
    """
    people, *shape = scores.shape
    frame = pd.DataFrame({f"b{i}": column for i, column in enumerate(groups.T)}, index=range(people))
    formula = "y ~ " + ("*".join(f"C({name}, Sum)" for name in frame) or "1")
    floor = _ROUNDING * float((scores**2).sum())
    effects = []
    for within in _subsets(len(shape)):
        parts = (linalg.helmert(n) if i in within else np.full((1, n), n**-0.5) for i, n in enumerate(shape))
        basis: Array = np.ones((1, 1))
        for part in parts:
            basis = np.kron(basis, part)
        contrasts = scores.reshape(people, -1) @ basis.T
        with warnings.catch_warnings(action="ignore"):  # Scores that never vary divide zero by zero.
            fits = [ols(formula, frame.assign(y=column)).fit() for column in contrasts.T]
            squares = pd.concat(anova_lm(fit, typ=3) for fit in fits).groupby(level=0).sum()
        residuals = np.array([fit.resid for fit in fits])
        spread = residuals @ residuals.T
        error = float(np.trace(spread))
        count = len(fits)
        epsilon = error**2 / (count * float((spread**2).sum())) if error > floor else 1.0
        for between in _subsets(groups.shape[1]):
            if not (between or within):
                continue
            term = squares.loc[":".join(f"C(b{i}, Sum)" for i in between) or "Intercept"]
            df = term["df"]
            df_error = fits[0].df_resid * count
            f = term["sum_sq"] / df / (error / df_error) if error > floor else nan
            p = float(stats.f.sf(f, epsilon * df, epsilon * df_error))
            size = f * df / (f * df + df_error)
            effects.append(Effect(between, within, f, (epsilon * df, epsilon * df_error), epsilon, p, size))
    return effects


def _subsets(count: int) -> list[tuple[int, ...]]:
    return [subset for size in range(count + 1) for subset in combinations(range(count), size)]


def difference(first: Array, second: Array, paired: bool) -> Difference:
    """The second less the first: a paired t-test, or Welch's."""
    mean = float(second.mean() - first.mean())
    spread = (second - first).var(ddof=1) if paired else first.var(ddof=1) + second.var(ddof=1)
    if spread <= _ROUNDING * float((first**2).mean() + (second**2).mean()):
        return Difference(mean, (nan, nan), nan, nan, nan, nan)
    with warnings.catch_warnings(action="ignore"):  # One group may be constant.
        test = stats.ttest_rel(second, first) if paired else stats.ttest_ind(second, first, equal_var=False)
    if paired:
        size = test.statistic / sqrt(len(first))
    else:
        size, _ = effectsize_smd(*(value for x in (second, first) for value in (x.mean(), x.std(ddof=1), len(x))))
    return Difference(mean, tuple(test.confidence_interval()), test.statistic, test.df, test.pvalue, size)


def holm(values: Sequence[float]) -> Array:
    """A test that could not be made stays NaN, and is not counted in the family."""
    corrected = np.array(values, float)
    # statsmodels' own collects all garbage on each call, which took longer than the rest of the report.
    rising = np.argsort(corrected)[: np.isfinite(corrected).sum()]
    corrected[rising] = np.minimum(np.maximum.accumulate(corrected[rising] * np.arange(len(rising), 0, -1)), 1)
    return corrected


def interval(values: Array) -> tuple[float, float]:
    """The 95% interval of the mean."""
    half = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values) if len(values) > 1 else nan
    return values.mean() - half, values.mean() + half


def censored_median(times_s: Array, finished: NDArray[np.bool_]) -> float:
    """Kaplan and Meier's. NaN if too few finished for there to be one."""
    if not finished.any():
        return nan
    with warnings.catch_warnings(action="ignore"):
        return float(SurvfuncRight(times_s, finished).quantile(0.5))


def log_rank(times_s: Array, finished: NDArray[np.bool_], levels: Sequence, strata: Sequence) -> tuple[float, float]:
    """Chi-squared and p, for censored times that are compared only within each stratum."""
    codes = [pd.factorize(pd.Series(list(each)))[0] for each in (levels, strata)]
    try:
        with warnings.catch_warnings(action="ignore"):
            return survdiff(times_s, finished.astype(float), codes[0], strata=codes[1])
    except (np.linalg.LinAlgError, IndexError, ValueError):  # Too few finished to compare.
        return nan, nan
