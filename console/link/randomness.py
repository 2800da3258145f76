"""Netem's random processes: correlated draws, jitter and the loss models."""

from array import array
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate, islice, repeat
from random import Random
from statistics import NormalDist

import numpy as np

from console.link.impairment import Impairment

_TABLE_SIZE = 4096  # As netem's distribution tables have.
# The states of netem's four-state loss model, by its own numbers.
_RECEIVED_IN_GAP = 1
_RECEIVED_IN_BURST = 2
_LOST_IN_BURST = 3
_ISOLATED_LOSS = 4


def _draws(random: Random, correlation_percent: float) -> Iterator[float]:
    """Netem's correlated numbers from 0 to 1: x ← (1 − ρ) u + ρ x, where u is uniform."""
    rho = correlation_percent / 100
    first = random.random()
    uniform = iter(random.random, None)
    return islice(accumulate(uniform, lambda x, u: (1 - rho) * u + rho * x, initial=first), 1, None) if rho else uniform


def chances(random: Random, percent: float, correlation_percent: float) -> Iterator[bool]:
    """For each packet, whether something with this chance happens to it."""
    if not percent:
        return repeat(False)
    return (draw < percent / 100 for draw in _draws(random, correlation_percent))


def jitters_s(random: Random, link: Impairment) -> Iterator[float]:
    """What is added to each packet's delay."""
    if not link.jitter_ms:
        return repeat(0.0)
    # The kernel takes a 32-bit draw modulo the range, which is why correlation barely survives.
    words = (int(draw * 2**32) for draw in _draws(random, link.delay_correlation_percent))
    jitter_s = link.jitter_ms / 1000
    if link.distribution != "uniform":
        quantiles = array("d", table(link.distribution))  # Packed, since it is read at random.
        return (jitter_s * quantiles[word % _TABLE_SIZE] for word in words)
    # Unlike the kernel's, this range divides 2**32, so that long jitters stay centred.
    return (jitter_s * ((word % 2**20 + 0.5) / 2**19 - 1) for word in words)


def jitter_std_ms(link: Impairment) -> float:
    """The standard deviation of `jitters_s`."""
    return link.jitter_ms * (3**-0.5 if link.distribution == "uniform" else float(np.std(table(link.distribution))))


@cache
def table(distribution: str) -> list[float]:
    """A distribution's quantiles, in units of the jitter."""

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
    """For each packet, whether the link's loss model drops it."""
    if link.loss == "gemodel":
        return _gilbert_elliott(random, *link.gilbert_elliott())
    if link.loss in ("state", "burst"):
        return (state in (_LOST_IN_BURST, _ISOLATED_LOSS) for state in four_states(random, *link.four_state()))
    percent = link.loss_percent if link.loss == "random" else 0.0
    return chances(random, percent, link.loss_correlation_percent)


def _gilbert_elliott(random: Random, p: float, r: float, bad_loss: float, good_loss: float) -> Iterator[bool]:
    """Two states, each with its own chance of loss. p is the chance of turning bad, and r of recovering."""
    bad = False
    while True:
        yield random.random() < (bad_loss if bad else good_loss)
        if random.random() < (r if bad else p):
            bad = not bad


def four_states(random: Random, p13: float, p31: float, p32: float, p23: float, p14: float) -> Iterator[int]:
    """Each packet's state in netem's Markov chain, where pij is the chance of going from state i to state j."""
    state = _RECEIVED_IN_GAP
    while True:
        draw = random.random()
        if state == _RECEIVED_IN_GAP:
            if draw < p14:
                state = _ISOLATED_LOSS
            elif draw < p14 + p13:
                state = _LOST_IN_BURST
        elif state == _RECEIVED_IN_BURST:
            if draw < p23:
                state = _LOST_IN_BURST
        elif state == _LOST_IN_BURST:
            if draw < p32:
                state = _RECEIVED_IN_BURST
            elif draw < p32 + p31:
                state = _RECEIVED_IN_GAP
        else:
            state = _RECEIVED_IN_GAP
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
        # In proportion to the time that the chain spends in states 1 to 4.
        weights = (p31 * p23, p13 * p32, p13 * p23, p14 * p31 * p23) if p32 else (p31, 0, p13, p14 * p31)
        _, _, lost_in_burst, isolated_loss = weights
        return (lost_in_burst + isolated_loss) / (sum(weights) or 1)
    return link.loss_percent / 100 if link.loss == "random" else 0.0


def outages_s(random: Random, link: Impairment, from_s: float) -> Iterator[tuple[float, float]]:
    """Start and end of each random outage. Both the time up and the time down are exponential."""
    while link.outage_every_s:
        start_s = from_s + random.expovariate(1 / link.outage_every_s)
        from_s = start_s + random.expovariate(1 / link.outage_mean_s)
        yield start_s, from_s
