"""Made-up links, for training the delay network."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy.signal import lfilter

from predictors.base import Array
from predictors.delay.recurrent import LENGTH, readings
from predictors.delay.series import MOST_STEPS
from predictors.training.examples import Examples
from predictors.training.synthetic import between

_COUNT = 400


def delay_examples(random: Generator, links: int) -> Examples:
    """Examples from this many made-up links. The columns that only `hybrid` reads are ones."""
    parts = []
    for _ in range(links):
        windows = sliding_window_view(_link(random), LENGTH + MOST_STEPS)[::2]
        past, unit = readings(windows[:, :LENGTH])
        changes = windows[:, LENGTH:] - windows[:, LENGTH - 1, None]
        # The next step matters most.
        usual = (np.abs(changes).mean(axis=0) + 1e-3) * np.arange(1, MOST_STEPS + 1) ** 0.5
        parts.append((past, changes / unit, (usual + unit) / 2 / unit))
    pasts, future, usual_miss = (np.concatenate(part).astype(np.float32) for part in zip(*parts, strict=True))
    ones = np.ones((len(pasts), 1), np.float32)
    return Examples(pasts.astype(np.float16), ones.astype(np.float16), ones, ones, ones, future, usual_miss)


def _link(random: Generator) -> Array:
    """Skewed jitter, drift, route changes, a scheduler's sawtooth, and stalls that drain."""

    def sometimes(chance: float, low: float, high: float) -> float:
        size = between(random, low, high)
        return size if random.random() < chance else 0.0

    def events(chance: float) -> Array:
        return np.where(random.random(_COUNT) < chance, np.exp(random.standard_normal(_COUNT)), 0.0)

    delay = 100 + np.exp(random.normal(0, between(random, 0.1, 1.2), _COUNT))
    delay += sometimes(0.6, 0.02, 1) * lfilter([1], [1, between(random, 0.01, 1) - 1], random.standard_normal(_COUNT))
    delay += sometimes(0.3, 0.3, 10) * np.cumsum(events(0.01) * random.choice([-1, 1], _COUNT))
    delay += sometimes(0.3, 0.3, 5) * ((np.arange(_COUNT) * random.random()) % 1)
    backlog = 0.0
    drain = between(random, 2, 30)
    for i, stall in enumerate(sometimes(0.6, 2, 300) * events(between(random, 0.002, 0.08))):
        backlog = max(backlog - drain, 0.0) + stall
        delay[i] += backlog
    return np.round(delay * 2) / 2 if random.random() < 0.3 else delay
