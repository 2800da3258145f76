"""Carries a shipped network on to a user's motion."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch

from predictors.neural import load_network
from predictors.training.curriculum import close_by, far_and_wide, made_up
from predictors.training.examples import Episode, examples
from predictors.training.stream import Stream
from predictors.training.trainer import tensors_of, train
from predictors.weights import Tensors

_COPIES = 8  # Of the user's motion, each varied in its own way.
_MOST_S = 24_000.0  # Of varied motion.
_MOST_MOTION_EFFORT = 4.0  # More effort than this only trains for longer.
_MOMENTS_KEPT = 0.6
_MOST_EPOCHS = 20
_FAR = 0.5  # Changed further. With so little motion, variety is what limits the gain.
_MADE_UP = 0.15  # So that it still copes with what the user's files never show.
_MOST_CHECKED_S = 1200.0
_PACE = 0.25
_PREPARING = 0.4  # Of the time.


def tune(
    name: str,
    streams: Sequence[Stream],
    held_out: Sequence[Stream],
    effort: float,
    seed: int,
    progress: Callable[[float], None],
) -> tuple[Tensors, dict[str, Any]]:
    """The weights, and how the training went. If nothing beats the shipped ones on `held_out`, they are returned."""
    random = np.random.default_rng(seed)
    network = load_network(name, None)
    torch.manual_seed(seed)
    total_s = min(_COPIES * _duration_s(streams), _MOST_S) * min(effort, _MOST_MOTION_EFFORT)
    episodes = chain(
        close_by(random, streams, total_s),
        far_and_wide(random, streams, _FAR * total_s),
        made_up(random, _MADE_UP * total_s),
    )
    training = examples(_counted(episodes, (1 + _FAR + _MADE_UP) * total_s, progress), random, _MOMENTS_KEPT)
    # With a path, it must do well both with and without it.
    blind = [stream._replace(path=None) for stream in held_out if stream.path is not None]
    checks = examples(map(Episode, [*held_out, *blind]), random, _MOST_CHECKED_S / _duration_s(held_out))
    count = min(round(effort * network.tuning_count), _MOST_EPOCHS * len(training.past))
    outcome = train(
        network, training, checks, count, _PACE, lambda share: progress(_PREPARING + (1 - _PREPARING) * share)
    )
    return tensors_of(network), {"effort": effort, **outcome._asdict()}


def _duration_s(streams: Iterable[Stream]) -> float:
    return sum(float(stream.t_s[-1] - stream.t_s[0]) for stream in streams)


def _counted(episodes: Iterable[Episode], total_s: float, progress: Callable[[float], None]) -> Iterator[Episode]:
    done_s = 0.0
    for episode in episodes:
        progress(_PREPARING * min(done_s / total_s, 1.0))
        done_s += _duration_s([episode.stream])
        yield episode
