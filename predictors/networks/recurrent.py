"""Elman's RNN, the LSTM and the GRU, each with a linear read-out of the whole horizon."""

from torch import Tensor, nn

from predictors.networks.network import TOKEN, SequenceNetwork
from predictors.window import KNOTS


class _Recurrent(SequenceNetwork):
    def __init__(self, cell: nn.RNNBase) -> None:
        super().__init__()
        self.cell = cell
        self.out = nn.Linear(cell.hidden_size, 2 * KNOTS)

    def forward(self, tokens: Tensor) -> Tensor:
        states, _ = self.cell(tokens)
        return self.out(states[:, -1]).view(-1, KNOTS, 2)


class Rnn(_Recurrent):
    def __init__(self) -> None:
        super().__init__(nn.RNN(TOKEN, 96, batch_first=True))


class Lstm(_Recurrent):
    learning_rate = 8e-3

    def __init__(self) -> None:
        super().__init__(nn.LSTM(TOKEN, 64, batch_first=True))


class Gru(_Recurrent):
    learning_rate = 8e-3

    def __init__(self) -> None:
        super().__init__(nn.GRU(TOKEN, 64, batch_first=True))
