"""A variational autoencoder of LSTMs: the past is encoded as a Gaussian, from which the future is decoded."""

import torch
from torch import Tensor, nn

from predictors.networks.network import TOKEN, Batch, SequenceNetwork, decoded, fit, tokens
from predictors.window import HORIZONS_S, KNOTS

_WIDTH = 48
_LATENT = 12
_BETA = 1e-3  # The weight of the divergence from the prior.


class LstmVae(SequenceNetwork):
    """A forecast decodes the Gaussian's mean."""

    learning_rate = 8e-3

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.LSTM(TOKEN, _WIDTH, batch_first=True)
        self.latent = nn.Linear(_WIDTH, 2 * _LATENT)
        self.decoder = nn.LSTM(_LATENT + 1, _WIDTH, batch_first=True)
        self.out = nn.Linear(_WIDTH, 2)

    def forward(self, tokens: Tensor) -> Tensor:
        return self._decode(self._encode(tokens)[0])

    def loss(self, batch: Batch) -> Tensor:
        mean, log_std = self._encode(tokens(batch.past))
        outputs = self._decode(mean + log_std.exp() * torch.randn_like(mean))
        divergence = ((mean**2 + (2 * log_std).exp() - 1) / 2 - log_std).sum(dim=1).mean()
        return fit(batch, *decoded(outputs, batch.past, batch.scale)) + _BETA * divergence

    def _encode(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_std = self.latent(self.encoder(tokens)[0][:, -1]).float().chunk(2, dim=1)
        return mean, log_std - 3

    def _decode(self, latent: Tensor) -> Tensor:
        horizons = latent.new_tensor(4 * HORIZONS_S).expand(len(latent), KNOTS)
        return self.out(self.decoder(torch.cat([latent[:, None].expand(-1, KNOTS, -1), horizons[..., None]], 2))[0])
