"""Streams, cut into the examples that the networks learn from. They are made by the code that runs live."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from predictors.base import Array
from predictors.hybrid.features import AT_REST, AUTOREGRESSION, HOP_S, LONGEST_GAP_S, MOMENT, PULL, Features
from predictors.training.stream import Stream
from predictors.window import HORIZONS_S, KNOTS, SPACING, TINY, VELOCITY, resample

_FEWEST_MOMENTS = 3


class Episode(NamedTuple):
    """A stream as a predictor would meet it."""

    stream: Stream
    received: NDArray[np.bool_] | None = None  # Which samples arrive. None: all.
    goals: Array | None = None  # For each sample.


class Examples(NamedTuple):
    """A row for each channel at each moment. Rates are in units of its usual miss there."""

    past: NDArray[np.float16]  # (n, 3, SEGMENTS), as the plain networks read it.
    inputs: NDArray[np.float16]  # (n, INPUTS)
    bases: NDArray[np.float32]  # (n, BASES, KNOTS)
    deviation_unit: NDArray[np.float32]  # (n, 1)
    scale: NDArray[np.float32]  # (n, 1)
    future: NDArray[np.float32]  # (n, KNOTS)
    usual_miss: NDArray[np.float32]  # (n, KNOTS), so that easy and hard streams count alike.


class _Moments(NamedTuple):
    """What `Features` gave, and the rates that followed. A row for each channel at each moment."""

    past: Array
    scales: Array
    inputs: NDArray[np.float32]
    numbers: Array  # MOMENT records as plain numbers, which numpy copies and joins much faster.
    future: Array


def examples(episodes: Iterable[Episode], random: Generator, share: float = 1.0) -> Examples:
    """The examples in these episodes. A random `share` of the moments is kept."""
    parts = []
    for episode in episodes:
        moments = _moments(episode, random, share)
        part = _normalised(moments) if moments else None
        if part:
            parts.append(part)
    if not parts:
        raise ValueError("there is too little motion to learn from")
    columns = [list(column) for column in zip(*parts, strict=True)]
    del parts  # Each column is then freed as it is joined.
    return Examples(*(np.concatenate(columns.pop(0)) for _ in Examples._fields))


def _moments(episode: Episode, random: Generator, share: float) -> _Moments | None:
    stream = episode.stream
    channels = stream.position.shape[1]
    sent = np.column_stack([stream.t_s, stream.position])
    rows = np.arange(len(sent)) if episode.received is None else np.flatnonzero(episode.received)
    samples = sent[rows]
    times_s = samples[:, 0].copy()
    path = None if stream.path is None else np.column_stack([stream.t_s, stream.path])
    features = Features(channels)
    ahead = np.empty((KNOTS, channels))
    kept = []
    i = 0
    while i < len(samples) and times_s.item(i) + HORIZONS_S[-1] <= stream.t_s[-1]:
        t_s = times_s.item(i)
        position = samples[i, 1:]
        list(features.learn(samples, i + 1, t_s))
        if episode.goals is not None:
            path = np.append(t_s, episode.goals[rows[i]])[None]
        features.describe(samples, i + 1, t_s, position, path)
        features.keep(t_s, position, guided=path is not None)
        if random.random() < share and resample(sent, len(sent), t_s, HORIZONS_S, ahead) < LONGEST_GAP_S:
            future = (ahead - position).T / HORIZONS_S
            parts = _Moments(features.past, features.scales, features.inputs, features.moment.view(float), future)
            kept.append([part.copy() for part in parts])
        i = int(times_s.searchsorted(t_s + HOP_S))
    if len(kept) < _FEWEST_MOMENTS:
        return None
    return _Moments(*map(np.concatenate, zip(*kept, strict=True)))


def _normalised(moments: _Moments) -> Examples | None:
    """The moments that have motion, in units of the usual miss."""
    records = moments.numbers.view(MOMENT)
    bases = records["bases"]
    deviation_unit = records["deviation_unit"][:, None]
    future = moments.future
    moving = (deviation_unit[:, 0] > AT_REST) | bases[:, PULL].any(axis=1)  # Now, lately, or about to.
    if not moving.any():
        return None
    past = moments.past
    past[:, :SPACING] /= moments.scales[:, :, None]

    autoregression_error = ((future - bases[:, AUTOREGRESSION]) ** 2)[moving].mean(axis=0)
    hold_error = (future**2)[moving].mean(axis=0)
    stream_error = np.minimum(autoregression_error, hold_error) + 1e-4 * (future**2).mean(axis=0)
    # Mostly the stream's usual miss, since an RMS error comes from its fast stretches; partly this moment's.
    local = deviation_unit**2 / (deviation_unit[moving] ** 2).mean()
    usual_miss = np.sqrt(stream_error * (0.7 + 0.3 * local)) + TINY
    unit = usual_miss[:, KNOTS // 2, None]
    return Examples(
        past=past[moving].astype(np.float16),
        inputs=moments.inputs[moving].astype(np.float16),
        bases=(bases / unit[:, None])[moving].astype(np.float32),
        deviation_unit=(deviation_unit / unit)[moving].astype(np.float32),
        scale=(moments.scales[:, VELOCITY, None] / unit)[moving].astype(np.float32),
        future=(future / unit)[moving].astype(np.float32),
        usual_miss=(usual_miss / unit)[moving].astype(np.float32),
    )
