"""The one runtime of the sequence networks. Each channel is a sequence of its own, told of its group's speed."""

from typing import TYPE_CHECKING

import numpy as np

from predictors import networks
from predictors.base import Array, Context, Forecast, Predictor
from predictors.weights import Source, tensors_for
from predictors.window import SEGMENTS, SPACING, VELOCITY, History, look_back, read_forecast

if TYPE_CHECKING:
    from predictors.networks.network import Network


def load_network(name: str, source: Source) -> "Network":
    """The network of that name, with the weights in `source`, ready to forecast."""
    import torch

    with torch.random.fork_rng([]):  # Building draws random weights, which must not move the caller's stream.
        network = networks.build(name)
    shapes = {key: tuple(values.shape) for key, values in network.state_dict().items()}
    tensors = tensors_for(name, source, shapes)
    network.load_state_dict({key: torch.tensor(values) for key, values in tensors.items()})
    return network.eval()


class Neural(Predictor):
    """x(t + h) = x(t) + h s f(past velocities / s, h), where f is the network and s the recent RMS velocity.

    So the samples' unit does not matter. Each subclass's network is in predictors/networks, with its source.

    Args:
        weights: A file from `farhand train`, or None for the shipped one.
    """

    heavy = True

    def __init__(self, channels: int, weights: Source = None) -> None:
        super().__init__(channels)
        self._network = load_network(self.trained_as, weights)
        self._history = History(channels)
        self._past = np.zeros((channels, 3, SEGMENTS))
        self._scales = np.zeros((channels, 2))
        self._position = np.zeros(channels)
        self._rates: Array | None = None

    def update(self, t_s: float, position: Array, context: Context | None) -> None:
        self._history.append(t_s, position)
        self._position = position
        self._rates = None

    def forecast(self, horizon_s: float) -> Forecast:
        if self._rates is None:
            look_back(self._history.samples, self._history.count, self.newest_s, self._past, self._scales)
            self._past[:, :SPACING] /= self._scales[:, :, None]
            self._rates = self._network.infer(self._past) * self._scales[:, VELOCITY, None]
        mean, std = read_forecast(self._rates, self._position, 0.0, horizon_s)
        return Forecast(mean, std)


class Rnn(Neural):
    trained_as = "rnn"


class Lstm(Neural):
    trained_as = "lstm"


class Gru(Neural):
    trained_as = "gru"


class Seq2Seq(Neural):
    trained_as = "seq2seq"


class Tcn(Neural):
    trained_as = "tcn"


class LstmVae(Neural):
    trained_as = "lstm-vae"


class Gan(Neural):
    trained_as = "gan"


class Informer(Neural):
    trained_as = "informer"
