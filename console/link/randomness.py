"""Netem's random processes: correlated draws, jitter and the loss models."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import repeat
from random import Random
from statistics import NormalDist

import numpy as np

from console.link.impairment import Impairment

_TABLE_SIZE = 4096


def _draws(random: Random, correlation_percent: float) -> Iterator[float]:
    rho = correlation_percent / 100
    value = random.random()
    while True:
        value = (1 - rho) * random.random() + rho * value
        yield value


def chances(random: Random, percent: float, correlation_percent: float) -> Iterator[bool]:
    if not percent:
        return repeat(False)
    return (draw < percent / 100 for draw in _draws(random, correlation_percent))


def jitters_s(random: Random, link: Impairment) -> Iterator[float]:
    if not link.jitter_ms:
        return repeat(0.0)
    # The kernel takes a 32-bit draw modulo the range, which is why correlation barely survives.
    words = (int(draw * 2**32) for draw in _draws(random, link.delay_correlation_percent))
    jitter_s = link.jitter_ms / 1000
    if link.distribution != "uniform":
        quantiles = table(link.distribution)
        return (jitter_s * quantiles[word % _TABLE_SIZE] for word in words)
    # Unlike the kernel's, this range divides 2**32, so that long jitters stay centred.
    return (jitter_s * ((word % 2**20 + 0.5) / 2**19 - 1) for word in words)


def jitter_std_ms(link: Impairment) -> float:
    return link.jitter_ms * (3**-0.5 if link.distribution == "uniform" else float(np.std(table(link.distribution))))


@cache
def table(distribution: str) -> list[float]:
    def pareto(u: float) -> float:
        return min(4 / 3 * ((1 - u) ** (-1 / 3) - 1.5), 4.0)

    normal = NormalDist().inv_cdf
    quantiles: dict[str, Callable[[float], float]] = {
        "normal": normal,
        "pareto": pareto,
        "paretonormal": lambda u: 0.25 * normal(u) + 0.75 * pareto(u),
    }
    return [quantiles[distribution]((i + 0.5) / _TABLE_SIZE) for i in range(_TABLE_SIZE)]


def losses(random: Random, link: Impairment) -> Iterator[bool]:
    if link.loss == "gemodel":
        return _gilbert_elliott(random, *link.gilbert_elliott())
    if link.loss in ("state", "burst"):
        return (state > 2 for state in four_states(random, *link.four_state()))
    return chances(random, link.loss_percent * (link.loss == "random"), link.loss_correlation_percent)


def _gilbert_elliott(random: Random, p: float, r: float, bad_loss: float, good_loss: float) -> Iterator[bool]:
    bad = False
    while True:
        yield random.random() < (bad_loss if bad else good_loss)
        bad ^= random.random() < (r if bad else p)


def four_states(random: Random, p13: float, p31: float, p32: float, p23: float, p14: float) -> Iterator[int]:
    """1: received in a gap. 2: received in a burst. 3: lost in a burst. 4: an isolated loss."""
    state = 1
    while True:
        draw = random.random()
        if state == 1:
            state = 4 if draw < p14 else 3 if draw < p14 + p13 else 1
        elif state == 2:
            state = 3 if draw < p23 else 2
        elif state == 3:
            state = 2 if draw < p32 else 1 if draw < p32 + p31 else 3
        else:
            state = 1
        yield state


def mean_loss(link: Impairment) -> float:
    """The long-run share that the loss model is asked to lose, correlation aside."""
    if link.loss == "gemodel":
        p, r, bad_loss, good_loss = link.gilbert_elliott()
        return (r * good_loss + p * bad_loss) / (p + r) if p else good_loss
    if link.loss in ("state", "burst"):
        p13, p31, p32, p23, p14 = link.four_state()
        if not p13:
            return p14 / (1 + p14)
        weights = (p31 * p23, p13 * p32, p13 * p23, p14 * p31 * p23) if p32 else (p31, 0, p13, p14 * p31)
        return (weights[2] + weights[3]) / (sum(weights) or 1)
    return link.loss_percent / 100 * (link.loss == "random")


def outages_s(random: Random, link: Impairment, from_s: float) -> Iterator[tuple[float, float]]:
    """Start and end of each random outage. Both the time up and the time down are exponential."""
    while link.outage_every_s:
        start_s = from_s + random.expovariate(1 / link.outage_every_s)
        from_s = start_s + random.expovariate(1 / link.outage_mean_s)
        yield start_s, from_s
