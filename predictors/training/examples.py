"""Streams, cut into the examples that the networks learn from. They are made by the code that runs live."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from predictors.base import Array
from predictors.hybrid.features import AUTOREGRESSION, HOP_S, LONGEST_GAP_S, MOMENT, Features
from predictors.training.stream import Stream
from predictors.window import HORIZONS_S, KNOTS, TINY, look


class Episode(NamedTuple):
    stream: Stream
    received: NDArray[np.bool_] | None = None
    goals: Array | None = None  # For each sample.


class Examples(NamedTuple):
    """A row for each channel at each moment. Rates are in units of its usual miss there."""

    past: NDArray[np.float16]  # (n, 3, SEGMENTS), as the plain networks read it.
    inputs: NDArray[np.float16]  # (n, INPUTS)
    bases: NDArray[np.float32]  # (n, BASES, KNOTS)
    doubt: NDArray[np.float32]  # (n, 1)
    scale: NDArray[np.float32]  # (n, 1)
    future: NDArray[np.float32]  # (n, KNOTS)
    usual_miss: NDArray[np.float32]  # (n, KNOTS), so that easy and hard streams count alike.


def examples(episodes: Iterable[Episode], random: Generator, share: float = 1.0) -> Examples:
    """A random `share` of the moments is kept."""
    parts = [part for episode in episodes if (part := _cut(episode, random, share))]
    if not parts:
        raise ValueError("there is too little motion to learn from")
    columns = list(map(list, zip(*parts, strict=True)))
    del parts  # Each column is then freed as it is joined.
    return Examples(*(np.concatenate(columns.pop(0)) for _ in Examples._fields))


def _cut(episode: Episode, random: Generator, share: float) -> Examples | None:
    stream = episode.stream
    channels = episode.stream.position.shape[1]
    whole = np.column_stack([stream.t_s, stream.position])
    rows = np.arange(len(whole)) if episode.received is None else np.flatnonzero(episode.received)
    samples = whole[rows]
    features = Features(channels)
    kept = []
    path = None if stream.path is None else np.column_stack([stream.t_s, stream.path])
    times_s = samples[:, 0].copy()
    i = 0
    ahead = np.empty((KNOTS, channels))
    while i < len(samples) and (t_s := times_s.item(i)) + HORIZONS_S[-1] <= whole[-1, 0]:
        list(features.learn(samples, i + 1, t_s))
        if episode.goals is not None:
            path = np.append(t_s, episode.goals[rows[i]])[None]
        features.describe(samples, i + 1, t_s, samples[i, 1:], path)
        features.note(t_s, samples[i, 1:], path is not None)
        if random.random() < share and look(whole, len(whole), t_s, HORIZONS_S, ahead) < LONGEST_GAP_S:
            future = (ahead - samples[i, 1:]).T / HORIZONS_S
            parts = (features.past, features.scales, features.inputs, features.moment.view(float), future)
            kept.append([part.copy() for part in parts])
        i = int(times_s.searchsorted(t_s + HOP_S))
    if len(kept) < 3:
        return None
    past, scales, inputs, numbers, future = map(np.concatenate, zip(*kept, strict=True))
    moment = numbers.view(MOMENT)
    moving = (moment["doubt"] > 100 * TINY) | moment["bases"][:, -1].any(axis=1)  # Now, lately, or about to.
    if not moving.any():
        return None
    past[:, :2] /= scales[:, :, None]
    squares = (future - moment["bases"][:, AUTOREGRESSION]) ** 2, future**2
    misses = np.minimum(*(part[moving].mean(axis=0) for part in squares))
    # Mostly the stream's usual miss, since an RMS error comes from its fast stretches; partly this moment's.
    local = moment["doubt"][:, None] ** 2 / (moment["doubt"][moving] ** 2).mean()
    usual_miss = np.sqrt((misses + 1e-4 * (future**2).mean(axis=0)) * (0.7 + 0.3 * local)) + TINY
    unit = usual_miss[:, KNOTS // 2, None]
    rates = (moment["bases"] / unit[:, None], moment["doubt"][:, None] / unit, scales[:, :1] / unit, future / unit)
    return Examples(
        past[moving].astype(np.float16),
        inputs[moving].astype(np.float16),
        *(part[moving].astype(np.float32) for part in (*rates, usual_miss / unit)),
    )
