"""The network of the `rnn` delay forecaster."""

import torch
from torch import Tensor, nn

from predictors.delay.series import MOST_STEPS
from predictors.networks.network import Network

_WIDTH = 32


class DelayRnn(Network):
    """For each step ahead, it says how much of the way to the usual level the delay goes, and what else it does."""

    learning_rate = 8e-3

    def __init__(self) -> None:
        super().__init__()
        self.cell = nn.LSTM(2, _WIDTH, batch_first=True)
        self.out = nn.Linear(_WIDTH, 3 * MOST_STEPS)

    def run(self, past: Tensor) -> tuple[Tensor, Tensor]:
        states, _ = self.cell(past.transpose(1, 2))
        reversion, change, log_std = self.out(states[:, -1]).float().chunk(3, dim=1)
        above_level = torch.sinh(past[:, 0, -1:])  # The inputs went through arcsinh.
        return change - reversion * above_level, log_std.clamp(-8, 8).exp()
