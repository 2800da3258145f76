import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from predictors import networks
from predictors.networks.informer import prob_sparse
from predictors.networks.network import TOKEN, tokens
from predictors.neural import load_network
from predictors.training.curriculum import made_up
from predictors.training.examples import Examples, examples
from predictors.training.trainer import train
from predictors.window import KNOTS, SEGMENTS, look_back


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    return examples(made_up(random, 120), random, 0.3)


@pytest.mark.parametrize("causal", [False, True])
def test_chosen_queries_attend_in_full_and_the_others_get_the_mean(causal):
    queries, keys, values = torch.randn(3, 1, 1, 24, 8, generator=torch.Generator().manual_seed(0))
    sampled = torch.arange(0, 24, 4)
    mixed = prob_sparse(queries, keys, values, sampled, causal)[0, 0]
    full = torch.nn.functional.scaled_dot_product_attention(queries, keys, values, is_causal=causal)[0, 0]
    scores = (queries[0, 0] @ keys[0, 0, sampled].T).numpy()
    chosen = np.argsort(scores.max(axis=1) - scores.sum(axis=1) / 24)[-6:]
    for i in range(24):
        expected = full[i] if i in chosen else values[0, 0, : i + 1 if causal else 24].mean(dim=0)
        assert_allclose(mixed[i], expected, atol=1e-5)


def test_informer_distils_and_decodes_every_knot_at_once():
    network, read = load_network("informer", None), torch.zeros(2, SEGMENTS, TOKEN)
    assert network.encoder(read).shape[1] == SEGMENTS // 2
    assert network(read).shape == (2, KNOTS, 2)


def test_a_network_is_told_which_samples_were_lost():
    def read(t_s):
        past = np.zeros((1, 3, SEGMENTS))
        look_back(np.column_stack([t_s, t_s]), len(t_s), 2.0, past, np.zeros((1, 2)))
        return tokens(torch.tensor(past).float())[0].numpy()

    t_s = np.arange(61) / 30
    differs = ~np.isclose(read(t_s), read(np.delete(t_s, [55, 56])), atol=1e-5)
    assert differs[:, 3].sum() == 3 and not np.delete(differs, 3, axis=1).any()


@pytest.mark.parametrize("name", sorted(set(networks.NETWORKS) - {"delay-rnn"}))
def test_every_network_learns_on_the_one_trainer(name, data):
    torch.manual_seed(0)
    network, few = networks.build(name), Examples(*(part[:: len(part) // 15].copy() for part in data))
    network.batch_size = 16
    outcome = train(network, few, few, 1, 0.5)
    assert outcome.best_miss < outcome.first_miss


def test_training_stops_early_and_keeps_the_best(data):
    network, few = load_network("hybrid", None), Examples(*(part[::10].copy() for part in data))
    network.batch_size, before = 32, network.layers[0].weight.detach().clone()
    outcome = train(network, few._replace(future=-few.future), few, 1)
    assert outcome.steps < 20 and outcome.best_miss == outcome.first_miss
    assert torch.equal(network.layers[0].weight, before)
