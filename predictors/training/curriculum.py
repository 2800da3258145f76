"""What the networks are shown: made-up and real motion, through many sensors and links."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from predictors.training import augment
from predictors.training.examples import Episode
from predictors.training.stream import Stream
from predictors.training.synthetic import between, synthetic

_LONGEST_S = 120.0


def made_up(random: Generator, total_s: float, aimed_share: float = 0.08) -> Iterator[Episode]:
    """Synthetic motion of one to three axes. `aimed_share` of it goes from point to point."""
    while total_s > 0:
        duration_s = between(random, 5, 50)
        total_s -= duration_s
        aimed = random.random() < aimed_share
        axes = random.choice([1, 2, 3], p=(0.12, 0.08, 0.8))
        stream = augment.resensed(random, synthetic(random, duration_s, aimed))
        yield _in_context(random, stream._replace(position=stream.position[:, :axes]), aimed)


def far_and_wide(random: Generator, streams: Sequence[Stream], total_s: float) -> Iterator[Episode]:
    """Real motion, changed enough to stand for other people and devices."""
    for stream in _excerpts(random, streams, total_s, 50.0):
        if random.random() < 0.35:
            most_rad = np.pi if random.random() < 0.5 else 0.0
            stream = augment.turned(random, stream, most_rad, most_stretch=1.0)
        else:
            if random.random() < 0.3:
                for other in _excerpts(random, streams, total_s=1.0, longest_s=50.0):
                    stream = augment.blended(random, stream, augment.turned(random, other, np.pi, most_stretch=1.8))
            quicker = stream._replace(t_s=0.85 * stream.t_s)
            stream = augment.resensed(random, augment.turned(random, quicker, np.pi, most_stretch=1.8))
        yield _in_context(random, stream if random.random() < 0.5 else stream._replace(path=None))


def close_by(random: Generator, streams: Sequence[Stream], total_s: float) -> Iterator[Episode]:
    """A user's motion, changed only so that it cannot be learnt by heart. Its device's habits are kept."""
    for stream in _excerpts(random, streams, total_s, _LONGEST_S):
        stream = augment.turned(random, stream, random.choice([0.2, 0.6, np.pi]), 1.0)
        lossy = random.random() < 0.15
        yield Episode(
            stream if random.random() < 0.6 else stream._replace(path=None),
            augment.received(random, stream.t_s) if lossy else None,
        )


def _excerpts(random: Generator, streams: Sequence[Stream], total_s: float, longest_s: float) -> Iterator[Stream]:
    lengths_s = np.array([stream.t_s[-1] - stream.t_s[0] for stream in streams])
    while total_s > 0:
        whole = streams[random.choice(len(streams), p=lengths_s / lengths_s.sum())]
        stream = augment.excerpt(random, whole, between(random, 6, longest_s))
        total_s -= max(np.ptp(stream.t_s) if len(stream.t_s) else 0.0, 1.0)
        if len(stream.t_s) > 10:
            yield stream


def _in_context(random: Generator, stream: Stream, aimed: bool = False) -> Episode:
    """Some streams lose samples, and some get a goal or a made-up path. Aimed motion always gets its goals."""
    received = augment.received(random, stream.t_s) if random.random() < 0.3 else None
    if stream.path is not None:
        return Episode(stream, received)
    draw = random.random()
    if aimed or draw < 0.03:
        return Episode(stream, received, augment.goals(random, stream))
    if draw <= 0.1:
        return Episode(stream._replace(path=augment.made_up_path(random, stream)), received)
    return Episode(stream, received)
