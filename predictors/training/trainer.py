"""The one trainer for every network."""

import os
from collections.abc import Callable
from copy import deepcopy
from typing import NamedTuple

import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from predictors.networks.network import Batch, Network, miss, threads
from predictors.training.examples import Examples
from predictors.weights import Tensors

_CHECKS = 40  # On the held-out examples, over the whole of training.
_CHECK_BATCH = 2048
_WARM_UP_SLOPE = 30  # The learning rate rises over the first thirtieth of the steps, and then falls.
_AVERAGE_EVERY = 8  # Steps.
_SMALLEST_MUON_SIDE = 16
_PATIENCE = 12  # Checks with no gain.
_THREADS = max((os.cpu_count() or 1) // 2, 1)  # One that shares its core with the console keeps the others spinning.


class TrainingResult(NamedTuple):
    first_miss: float  # On the held-out examples, before...
    best_miss: float  # ...and after.
    steps: int
    device: str


@threads(_THREADS)
def train(
    network: Network,
    training: Examples,
    held_out: Examples,
    count: int,
    pace: float = 1.0,
    progress: Callable[[float], None] = lambda share: None,
) -> TrainingResult:
    """Shows it up to `count` examples, and leaves it as it was when best on `held_out`. `pace` scales the steps."""
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    data = Batch(*map(torch.from_numpy, training))
    checks = Batch(*map(torch.from_numpy, held_out))
    network.to(device)
    # Twice as fast, where it is native.
    use_bfloat16 = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    steps = max(count // network.batch_size, _CHECKS)
    optimisers = _optimisers(network)
    # What is checked and kept is a running mean of the weights, over about two checks.
    decay = 1 - min(_AVERAGE_EVERY * _CHECKS / steps, 1) / 2
    averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(decay))
    first = _score(network, checks, device)
    best = first
    kept = deepcopy(network.state_dict())
    waited = 0
    for step in range(1, steps + 1):
        rows = torch.randint(len(data.past), (network.batch_size,))
        network.zero_grad()
        with torch.autocast(device.type, torch.bfloat16, enabled=use_bfloat16):
            loss = network.train().loss(_rows(data, rows, device))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        schedule = min(_WARM_UP_SLOPE * step / steps, 1.01 - step / steps)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = pace * network.learning_rate * schedule
            optimiser.step()
        if step % _AVERAGE_EVERY == 0 or step == steps:
            averaged.update_parameters(network)
            progress(step / steps)
        check_is_due = step * _CHECKS % steps < _CHECKS
        if check_is_due:
            score = _score(averaged.module, checks, device)
            waited += 1
            if score < best:
                best = score
                kept = deepcopy(averaged.module.state_dict())
                waited = 0
            elif waited >= _PATIENCE:
                break
    network.load_state_dict(kept)
    network.cpu().eval()
    return TrainingResult(first, best, step, device.type)


def tensors_of(network: Network) -> Tensors:
    """Its weights, as a weights file holds them."""
    return {name: values.numpy() for name, values in network.state_dict().items()}


def _optimisers(network: Network) -> list[torch.optim.Optimizer]:
    """Muon reaches a given error in a fraction of Adam's steps, but it is only for matrices."""
    matrices = []
    others = []
    for values in network.parameters():
        if values.ndim == 2 and min(values.shape) >= _SMALLEST_MUON_SIDE:
            matrices.append(values)
        else:
            others.append(values)
    return [
        torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, betas=(0.9, 0.98), fused=True),
    ]


def _rows(data: Batch, rows: torch.Tensor, device: torch.device) -> Batch:
    return Batch(*(part.index_select(0, rows).to(device, torch.float32) for part in data))


@torch.no_grad()
def _score(network: Network, data: Batch, device: torch.device) -> float:
    network.eval()
    total = 0.0
    for rows in torch.arange(len(data.past)).split(_CHECK_BATCH):
        batch = _rows(data, rows, device)
        rates, _ = network.forecast(batch)
        total += miss(batch, rates).item() * len(rows)
    return total / len(data.past)
