"""Informer (Zhou et al. 2021): ProbSparse attention, distilling between encoder layers, and a one-pass decoder."""

from math import ceil, log, sqrt

import torch
from torch import Tensor, nn

from predictors.networks.network import TOKEN, SequenceNetwork
from predictors.window import KNOTS, SEGMENTS

_WIDTH = 32
_HEADS = 2
_FACTOR = 3  # c: of L queries, c ln L attend.
_START = 8  # The newest tokens, which start the decoder.


def prob_sparse(queries: Tensor, keys: Tensor, values: Tensor, sampled: Tensor, causal: bool) -> Tensor:
    """Only the queries with the largest max-minus-mean score over the `sampled` keys attend.

    The others get the mean of the values that they may see. Shapes are (n, heads, length, width).
    """
    length, width = queries.shape[2:]
    with torch.no_grad():
        scores = queries @ keys[:, :, sampled].transpose(2, 3)
        chosen = (scores.amax(dim=3) - scores.sum(dim=3) / length).topk(len(sampled), dim=2).indices[..., None]
    rows = chosen.expand(-1, -1, -1, width)
    places = torch.arange(length, device=queries.device)
    scores = queries.gather(2, rows) @ keys.transpose(2, 3) / sqrt(width)
    if causal:
        scores = scores.masked_fill(places > chosen, -torch.inf)
        lazy = values.cumsum(dim=2) / (places[:, None] + 1)
    else:
        lazy = values.mean(dim=2, keepdim=True).expand_as(values)
    return lazy.scatter(2, rows, (scores.softmax(dim=3) @ values).to(lazy.dtype))


class _Attention(nn.Module):
    """ProbSparse over its own input, or full attention to the encoder's output."""

    def __init__(self, causal: bool = False) -> None:
        super().__init__()
        self.query = nn.Linear(_WIDTH, _WIDTH)
        self.key_value = nn.Linear(_WIDTH, 2 * _WIDTH)
        self.out = nn.Linear(_WIDTH, _WIDTH)
        self.norm = nn.LayerNorm(_WIDTH)
        self._causal = causal

    def forward(self, tokens: Tensor, memory: Tensor | None = None) -> Tensor:
        parts = (self.query(tokens), *self.key_value(tokens if memory is None else memory).chunk(2, dim=2))
        queries, keys, values = (part.unflatten(2, (_HEADS, -1)).transpose(1, 2) for part in parts)
        if memory is None:
            length = tokens.shape[1]
            count = min(_FACTOR * ceil(log(length)), length)
            # Keys are drawn at random in training, and evenly afterwards, so that runs repeat.
            sampled = torch.randperm(length)[:count] if self.training else torch.linspace(0, length - 1, count).long()
            mixed = prob_sparse(queries, keys, values, sampled, self._causal)
        else:
            mixed = (queries @ keys.transpose(2, 3) / sqrt(queries.shape[3])).softmax(dim=3) @ values
        return self.norm(tokens + self.out(mixed.transpose(1, 2).flatten(2)))


class _FeedForward(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(_WIDTH, 2 * _WIDTH), nn.GELU(), nn.Linear(2 * _WIDTH, _WIDTH))
        self.norm = nn.LayerNorm(_WIDTH)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.norm(tokens + self.layers(tokens))


class _Distil(nn.Module):
    """Halves the sequence."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Conv1d(_WIDTH, _WIDTH, 3, padding=1), nn.ELU(), nn.MaxPool1d(3, 2, padding=1))

    def forward(self, tokens: Tensor) -> Tensor:
        return self.layers(tokens.transpose(1, 2)).transpose(1, 2)


class _Embedding(nn.Module):
    def __init__(self, length: int) -> None:
        super().__init__()
        self.values = nn.Conv1d(TOKEN, _WIDTH, 3, padding=1)
        self.places = nn.Parameter(0.3 * torch.randn(length, _WIDTH))

    def forward(self, tokens: Tensor) -> Tensor:
        return self.values(tokens.transpose(1, 2)).transpose(1, 2) + self.places


class Informer(SequenceNetwork):
    batch_size = 128

    def __init__(self) -> None:
        super().__init__()
        layers = (_Attention(), _FeedForward(), _Distil(), _Attention(), _FeedForward())
        self.encoder = nn.Sequential(_Embedding(SEGMENTS), *layers)
        self.start = nn.Sequential(_Embedding(_START + KNOTS), _Attention(causal=True))
        self.cross = _Attention()
        self.out = nn.Sequential(_FeedForward(), nn.Linear(_WIDTH, 2))

    def forward(self, tokens: Tensor) -> Tensor:
        with_placeholders = nn.functional.pad(tokens[:, -_START:], (0, 0, 0, KNOTS))
        return self.out(self.cross(self.start(with_placeholders)[:, _START:], self.encoder(tokens)))
