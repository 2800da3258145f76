"""An encoder and a decoder (Sutskever et al. 2014). The decoder is fed its own output, a knot at a time."""

import torch
from torch import Tensor, nn

from predictors.networks.network import TOKEN, SequenceNetwork
from predictors.window import HORIZONS_S

_WIDTH = 48


class Seq2Seq(SequenceNetwork):
    learning_rate = 8e-3

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.LSTM(TOKEN, _WIDTH, batch_first=True)
        self.decoder = nn.LSTMCell(3, _WIDTH)
        self.out = nn.Linear(_WIDTH, 2)

    def forward(self, tokens: Tensor) -> Tensor:
        hidden, cell = (state[0] for state in self.encoder(tokens)[1])
        outputs = [tokens.new_zeros(len(tokens), 2)]
        for horizon_s in HORIZONS_S.tolist():
            hidden, cell = self.decoder(nn.functional.pad(outputs[-1], (0, 1), value=4 * horizon_s), (hidden, cell))
            outputs.append(self.out(hidden))
        return torch.stack(outputs[1:], dim=1)
