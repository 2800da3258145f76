"""A conditional recurrent GAN. The generator draws futures for a past, and a critic tells them from the real one."""

import torch
from torch import Tensor, nn

from predictors.networks.network import TOKEN, Batch, SequenceNetwork, decoded, fit, latest, tokens
from predictors.window import KNOTS

_WIDTH = 48
_NOISE = 8
_DRAWS = 8


def _head(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 96), nn.LeakyReLU(0.2), nn.Linear(96, outputs))


class Critic(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.LSTM(TOKEN, 24, batch_first=True)
        self.head = _head(24 + KNOTS, 1)

    def condition(self, tokens: Tensor) -> Tensor:
        return self.encoder(tokens)[0][:, -1]

    def forward(self, condition: Tensor, future: Tensor) -> Tensor:
        return self.head(torch.cat([condition, torch.tanh(future / 2)], dim=1))


class Gan(SequenceNetwork):
    """A forecast is the mean of eight draws, whose noise is fixed so that runs repeat.

    That mean is also fitted to the real future, as is usual in conditional GANs.
    """

    learning_rate = 6e-3
    noise: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.LSTM(TOKEN, _WIDTH, batch_first=True)
        self.generator = _head(_WIDTH + _NOISE, 2 * KNOTS)
        self.critic = Critic()
        half = torch.randn(_DRAWS // 2, _NOISE)
        self.register_buffer("noise", torch.cat([half, -half]))

    def forward(self, tokens: Tensor) -> Tensor:
        return self.draw(tokens, self.noise.expand(len(tokens), -1, -1)).mean(dim=1)

    def draw(self, tokens: Tensor, noise: Tensor) -> Tensor:
        """A future for each row of `noise`, (n, draws, 8)."""
        condition = self.encoder(tokens)[0][:, -1:].expand(-1, noise.shape[1], -1)
        return self.generator(torch.cat([condition, noise], dim=2)).unflatten(2, (KNOTS, 2)).float()

    def loss(self, batch: Batch) -> Tensor:
        read = tokens(batch.past)
        velocity, sign = latest(batch.past)
        noise = torch.cat(
            [self.noise.expand(len(read), -1, -1), torch.randn_like(read[:, :1, :1].repeat(1, 1, _NOISE))], 1
        )
        draws = self.draw(read, noise)
        real = 2 * sign * (batch.future / batch.scale - velocity)
        fake = draws[:, -1, :, 0]
        condition = self.critic.condition(read)
        softplus = nn.functional.softplus
        judging = softplus(-self.critic(condition, real)) + softplus(self.critic(condition, fake.detach()))
        # Through a frozen copy of the critic, so that one optimiser can train both sides.
        frozen = {name: values.detach() for name, values in self.critic.named_parameters()}
        fooling = softplus(-torch.func.functional_call(self.critic, frozen, (condition.detach(), fake)))
        mean = decoded(draws[:, :-1].mean(dim=1), batch.past, batch.scale)
        return fit(batch, *mean) + 0.1 * (judging + fooling).mean()
