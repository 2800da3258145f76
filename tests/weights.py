"""Rebuilds the shipped weights: `python -m tests.weights [NAME...]`. It needs the reference data."""

import sys
import time
from itertools import chain

import numpy as np
import torch

from console.workflows.forecasting.clips import described
from console.workflows.forecasting.train import origin
from predictors import networks
from predictors.neural import load_network
from predictors.training import linear
from predictors.training.augment import turned
from predictors.training.curriculum import close_by, far_and_wide, made_up
from predictors.training.delays import delay_examples
from predictors.training.examples import Examples, examples
from predictors.training.stream import Stream
from predictors.training.trainer import tensors_of, train
from predictors.weights import Weights
from resources import FOLDER
from tests.motion_sets import takes

# `hybrid` before it has seen Franka or Survey, so that the benchmark can score it on them.
FIRST_STAGE = FOLDER.parent / "build/hybrid-first-stage.safetensors"
SEQUENCE_COUNTS = {
    "rnn": 1_500_000, "lstm": 1_500_000, "gru": 1_000_000, "seq2seq": 1_000_000,
    "tcn": 1_200_000, "lstm-vae": 1_000_000, "gan": 1_000_000, "informer": 600_000,
}  # fmt: skip
CREDITS = {
    "Falcon 1-12": "Pan, Eden, Oetomo and Johal, University of Melbourne; Apache-2.0",
    "Franka": "Franzese, de Souza Rosa, Verburg, Peternel and Kober; MIT",
    "Survey": "github.com/parinazfa/Recent-Trends-in-Teleoperation-Time-DelayMitigation; MIT",
}


def write(name, tensors, sets, method, path=None):
    data = described([take for each in sets for take in takes(each)]) | {"credits": [CREDITS[each] for each in sets]}
    path = path or FOLDER / f"weights/{name}.safetensors"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(Weights(name, tensors, origin(data, method)).encoded())
    print(time.strftime("%X"), name, method, flush=True)


def streams(name):
    return [take.stream for take in takes(name)]


def fresh(name):
    torch.manual_seed(1)
    return networks.build(name)


def fit_linear(names):
    """On turned copies at 30 Hz, so that no axis is special."""
    random, even = np.random.default_rng(1), []
    for stream in streams("Falcon 1-12"):
        t_s, position = turned(random, stream, np.pi, 1.0)[:2]
        grid_s = np.arange(0, t_s[-1], 1 / 30)
        even.append(Stream(grid_s, np.column_stack([np.interp(grid_s, t_s, axis) for axis in position.T])))
    for name in names:
        system, method = linear.fit(name, even)
        write(name, system._asdict(), ["Falcon 1-12"], method)


def train_sequences(names):
    random, falcon = np.random.default_rng(1), streams("Falcon 1-12")
    training, checks = (
        examples(chain(made_up(random, 1.5 * total_s), far_and_wide(random, part, total_s)), random, 0.3)
        for part, total_s in ((falcon[:110], 14_000), (falcon[110:], 200))
    )
    for name in names:
        outcome = train(network := fresh(name), training, checks, SEQUENCE_COUNTS[name])
        write(name, tensors_of(network), ["Falcon 1-12"], {"synthetic_motion": True, **outcome._asdict()})


def begin_hybrid(names):
    random, falcon, network = np.random.default_rng(1), streams("Falcon 1-12"), fresh("hybrid")
    checks = examples(chain(made_up(random, 4000), close_by(random, falcon[110:], 600)), random, 0.15)
    episodes = (
        made_up(random, 330_000),
        far_and_wide(random, falcon[:110], 40_000),
        close_by(random, falcon[:110], 25_000),
    )
    training = examples(chain(*episodes), random, 0.15)
    method = {"synthetic_motion": True, **train(network, training, checks, 36_000_000)._asdict()}
    write("hybrid", tensors_of(network), ["Falcon 1-12"], method, FIRST_STAGE)


def finish_hybrid(names):
    random, falcon, survey = np.random.default_rng(2), streams("Falcon 1-12"), streams("Survey")[0]
    torch.manual_seed(2)
    pieces = [survey.part(slice(start, start + 3000)) for start in range(0, len(survey.t_s), 3000)]
    others = [*streams("Franka"), *(piece._replace(t_s=piece.t_s * pace) for piece in pieces for pace in (0.3, 0.6))]
    guided = (each for each in close_by(random, falcon, 45_000) if each.stream.path is not None)
    episodes = (
        made_up(random, 170_000),
        far_and_wide(random, falcon, 20_000),
        far_and_wide(random, others, 60_000),
        guided,
    )
    training, network = examples(chain(*episodes), random, 0.17), load_network("hybrid", FIRST_STAGE)
    # All of the real motion is trained on, so this stage is checked on what it is shown, and runs to its end.
    checks = Examples(*(part[::100].copy() for part in training))
    method = {"synthetic_motion": True, **train(network, training, checks, 12_000_000, 0.35)._asdict()}
    write("hybrid", tensors_of(network), list(CREDITS), method)


def train_delay(names):
    random, network = np.random.default_rng(1), fresh("delay-rnn")
    outcome = train(network, delay_examples(random, 4000), delay_examples(random, 100), 1_000_000)
    write("delay-rnn", tensors_of(network), [], {"synthetic_delays": True, **outcome._asdict()})


RECIPES = {
    fit_linear: linear.CANDIDATES,
    train_sequences: SEQUENCE_COUNTS,
    begin_hybrid: ["hybrid"],
    finish_hybrid: ["hybrid"],
    train_delay: ["delay-rnn"],
}

if __name__ == "__main__":
    known = [name for names in RECIPES.values() for name in names]
    if strangers := set(sys.argv[1:]) - set(known):
        sys.exit(f"no weights {min(strangers)!r}; choose from {', '.join(dict.fromkeys(known))}")
    for recipe, names in RECIPES.items():
        if wanted := [name for name in names if name in (sys.argv[1:] or known)]:
            recipe(wanted)
