"""The random search at length: whether the limits hold over 2,000 runs of ordinary use."""

import numpy as np

from tests import random_search
from tests.support import report, size

RUNS = 2000
FIRST_SEED = 10_000  # Beyond those that the tests use.


def main():
    peaks, overs_s, numbs_s, deflections_m, failures = [], [], [], [], []
    for seed in range(FIRST_SEED, FIRST_SEED + RUNS):
        case = random_search.draw(seed)
        run = random_search.run(case)
        peaks.append(run.load.max())
        overs_s.append(random_search.longest_s(run.load > 1.1))
        numbs_s.append(random_search.numb_s(run))
        deflections_m.append(size(run.rows, "deflection_*_m").max())
        for invariant in random_search.broken(run):
            failures.append(seed)
            print(f"seed {seed}: {random_search.explain(case, invariant)}", flush=True)
    rows = [
        ["Runs with contact", np.count_nonzero(peaks)],
        ["Runs that reached 90% of the limit", np.count_nonzero(np.array(peaks) > 0.9)],
        ["Runs in which the mount gave way", np.count_nonzero(deflections_m)],
        ["Highest force, as a share of the limit", max(peaks)],
        ["Longest time 10% over the limit (ms)", 1000 * max(overs_s)],
        ["Longest that a lasting contact went unfelt, beyond the round trip (ms)", 1000 * max(numbs_s)],
        ["Runs that broke an invariant", len(set(failures))],
    ]
    report(f"{RUNS} random runs of {random_search.DURATION_S} s", ["Figure", "Value"], rows)
