"""The motion prior in `hybrid`, as it is trained. predictors/hybrid/prior.py runs it without torch."""

import torch
from torch import Tensor, nn

from predictors.hybrid.features import AUTOREGRESSION, BASES, INPUTS
from predictors.hybrid.prior import MOST_LOG_DEVIATION, WIDTHS
from predictors.networks.network import Batch, Network
from predictors.window import KNOTS


class Prior(Network):
    """For each knot, it says how much of each base to take, and how far off that may be."""

    batch_size = 2048
    learning_rate = 4e-3
    tuning_count = 9_000_000

    def __init__(self) -> None:
        super().__init__()
        sizes = (INPUTS, *WIDTHS, (BASES + 1) * KNOTS)
        self.layers = nn.ModuleList(map(nn.Linear, sizes[:-1], sizes[1:]))
        for name, values in self.layers[-1].named_parameters():  # It starts as the online autoregression.
            nn.init.zeros_(values)
            if name == "bias":
                values.data.view(BASES + 1, KNOTS)[AUTOREGRESSION] = 1.0

    def forecast(self, batch: Batch) -> tuple[Tensor, Tensor]:
        values = batch.inputs
        for layer in self.layers[:-1]:
            values = nn.functional.hardswish(layer(values))
        with torch.autocast(values.device.type, enabled=False):  # Smooth motion needs more digits here.
            shares = self.layers[-1](values.float()).view(-1, BASES + 1, KNOTS)
        log_deviation = shares[:, -1].clamp(-MOST_LOG_DEVIATION, MOST_LOG_DEVIATION)
        return (shares[:, :-1] * batch.bases).sum(dim=1), batch.deviation_unit * torch.exp(log_deviation)
