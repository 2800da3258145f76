"""A temporal convolutional network (Bai et al. 2018): residual blocks of dilated causal convolutions."""

from torch import Tensor, nn

from predictors.networks.network import TOKEN, SequenceNetwork
from predictors.window import KNOTS

_WIDTH = 32
_KERNEL = 3
_DILATIONS = (1, 2, 4)  # The last output then sees all of the window.


def _causal(dilation: int) -> nn.Module:
    past_only = nn.ConstantPad1d(((_KERNEL - 1) * dilation, 0), 0.0)
    return nn.Sequential(past_only, nn.Conv1d(_WIDTH, _WIDTH, _KERNEL, dilation=dilation), nn.ReLU())


class Tcn(SequenceNetwork):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(TOKEN, _WIDTH)
        self.out = nn.Linear(_WIDTH, 2 * KNOTS)
        self.blocks = nn.ModuleList(nn.Sequential(_causal(d), _causal(d)) for d in _DILATIONS)

    def forward(self, tokens: Tensor) -> Tensor:
        values = self.embed(tokens).transpose(1, 2)
        for block in self.blocks:
            values = values + block(values)
        return self.out(values[:, :, -1]).view(-1, KNOTS, 2)
