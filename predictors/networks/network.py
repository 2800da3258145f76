"""What the trainer asks of a network, and how the sequence networks read and write motion."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor, nn

from predictors.base import Array
from predictors.window import LAGS_S, SEGMENTS, SPACING, SPEED, VELOCITY

TOKEN = 5  # The values that describe one segment.
_COVERED = 0.95
_SIGMAS = 1.96
_OUTLIER = 6.0  # Usual misses. Beyond this, an error counts in proportion, not squared.
_AGES = torch.tensor(LAGS_S[1:] ** 0.5, dtype=torch.float32)


class Batch(NamedTuple):
    """`training.examples.Examples`, as tensors."""

    past: Tensor
    inputs: Tensor
    bases: Tensor
    deviation_unit: Tensor
    scale: Tensor
    future: Tensor
    usual_miss: Tensor


@contextmanager
def threads(most: int) -> Iterator[None]:
    """Limits torch's threads within the block."""
    usual = torch.get_num_threads()
    torch.set_num_threads(min(usual, most))
    try:
        yield
    finally:
        torch.set_num_threads(usual)


class Network(nn.Module):
    """Subclasses supply `run`, or `forecast` if they read more than `past`."""

    batch_size = 256
    learning_rate = 4e-3
    tuning_count = 500_000  # Examples shown in carrying it on to a user's motion: about a minute's worth.

    def forecast(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The mean velocity up to each knot, and its standard deviation."""
        rates, deviations = self.run(batch.past)
        return rates * batch.scale, deviations * batch.scale

    def run(self, past: Tensor) -> tuple[Tensor, Tensor]:
        """The same in units of the scale, for a network that reads only `past`."""
        raise NotImplementedError

    @torch.inference_mode()
    def infer(self, past: Array) -> Array:
        """On one thread: so little work only waits for the others, and the result must not depend on their number."""
        with threads(1):
            return torch.stack(self.run(torch.from_numpy(past).float())).double().numpy()

    def loss(self, batch: Batch) -> Tensor:
        """What the trainer minimises."""
        return fit(batch, *self.forecast(batch))


def miss(batch: Batch, rates: Tensor) -> Tensor:
    """The mean squared error, in usual misses."""
    errors = (rates - batch.future) / batch.usual_miss
    return 2 * nn.functional.huber_loss(errors, torch.zeros_like(errors), delta=_OUTLIER)


def fit(batch: Batch, rates: Tensor, deviations: Tensor) -> Tensor:
    """The miss, and a quantile loss that makes 1.96 deviations cover 95% of errors."""
    least = 1e-3 * batch.usual_miss
    over = torch.log(((rates.detach() - batch.future).abs() + least) / (_SIGMAS * deviations + least))
    return miss(batch, rates) + 0.3 * torch.maximum(_COVERED * over, (_COVERED - 1) * over).mean()


class SequenceNetwork(Network):
    """`forward` maps (n, SEGMENTS, TOKEN), oldest first, to (n, KNOTS, 2): a velocity change and a log deviation."""

    def run(self, past: Tensor) -> tuple[Tensor, Tensor]:
        return decoded(self(tokens(past)), past, 1.0)


def latest(past: Tensor) -> tuple[Tensor, Tensor]:
    """The velocity over the last 17 ms, and its sign. Networks see every motion going forwards."""
    velocities = past[:, VELOCITY]
    velocity = (velocities[:, :1] + velocities[:, 1:2]) / 4 + velocities[:, 2:3] / 2  # By the segments' lengths.
    return velocity, torch.where(velocity < 0, -1.0, 1.0)


def tokens(past: Tensor) -> Tensor:
    """For each segment: velocity, its difference from the latest, speed, sample spacing, and age."""
    velocity, sign = latest(past)
    velocities = past[:, VELOCITY]
    motion = torch.stack([sign * velocities, 2 * sign * (velocities - velocity), past[:, SPEED]], dim=2)
    timing = torch.stack([past[:, SPACING], _AGES.to(past.device).expand(len(past), SEGMENTS)], dim=2)
    return torch.cat([4 * torch.tanh(motion / 4), timing], dim=2).flip(1)


def decoded(outputs: Tensor, past: Tensor, scale: Tensor | float) -> tuple[Tensor, Tensor]:
    """A sequence network's outputs as rates and their deviations, in units of `scale`."""
    velocity, sign = latest(past)
    change, log_deviation = outputs.float().unbind(dim=-1)
    return scale * (velocity + sign * change / 2), scale * torch.exp(log_deviation.clamp(-8, 8) - 1)
