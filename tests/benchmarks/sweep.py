"""A sweep against bare simulation, on local cores and on a loopback Dask cluster, and the cost of the largest grid."""

import json
import tempfile
import time
from pathlib import Path

from console.core import batch
from console.engine.simulate import simulate
from console.workflows.sweep import results, runner, store
from console.workflows.sweep.combinations import planned
from console.workflows.sweep.grid import Options, Sweep
from console.workflows.sweep.report import write
from tests.console.workflows.sweep.support import cluster
from tests.support import report

GRID = {"link.round_trip_ms": [0, 400, 800], "link.both": ["", "loss 5%"]}
LARGEST = {"link.round_trip_ms": "0..990 by 10", "view.delay_ms": "0..390 by 10"}


def _cpu_s(function, *arguments):
    began_s = time.process_time()
    return function(*arguments), time.process_time() - began_s


def _speeds(folder):
    plan = planned(Sweep(seeds=(1, 2), settings={"duration_s": 10}, grid=GRID))
    simulate(plan.base.model_copy(update={"duration_s": 0.1}), folder / "warm.mcap")
    bare = 30 / sum(_cpu_s(simulate, plan.scenario(run), folder / f"{run}.mcap")[1] for run in (1, 7, 12))
    workers = min(batch.cores(), 2)
    local = runner.run(plan, folder / "local", Options(workers))
    with cluster(folder) as (address, add):
        add(*[""] * workers)
        remote = runner.run(plan, folder / "dask", Options(scheduler=address))
    speeds = {"simulate alone, by CPU time": bare}
    for name, tally in (("local", local), ("Dask", remote)):
        speeds[f"{name} workers, with loading and scoring, by CPU time"] = tally.simulated_s / tally.cpu_s
        speeds[f"{name} workers, by the clock"] = tally.simulated_s / tally.elapsed_s / tally.workers
    report(
        f"A sweep of 12 runs of 10 s, on {workers} workers",
        ["Part", "Times real time on each core", "Over simulate alone"],
        [[name, speed, speed / bare] for name, speed in speeds.items()],
    )
    same = (folder / "local/runs.csv").read_bytes() == (folder / "dask/runs.csv").read_bytes()
    print(f"\nThe two tables are {'the same, byte for byte' if same else 'DIFFERENT'}.")
    return store.journal(folder / "local"), 10 / bare


def _largest(folder, rows, run_s):
    """The journal is filled with copies of the small sweep's rows."""
    plan, check_s = _cpu_s(planned, Sweep(seeds="1..5", grid=LARGEST))
    with store.claimed(plan, folder):
        lines = (json.dumps(rows[1 + run % 12] | {"run": run}) for run in range(1, plan.sweep.runs + 1))
        (folder / store.JOURNAL).write_text("\n".join(lines))
    found, read_s = _cpu_s(results.read, folder)
    costs = {
        "checking every combination": check_s,
        "reading the journal": read_s,
        "CSV and Parquet": _cpu_s(results.write_tables, found, folder)[1],
        "the report": _cpu_s(write, found, folder / store.REPORT)[1],
    }
    rows = [[name, cost_s, cost_s / run_s] for name, cost_s in costs.items()]
    report(f"The largest grid: {plan.sweep.size()}", ["Step", "CPU time (s)", "In runs of 10 s"], rows)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        _largest(Path(scratch) / "largest", *_speeds(Path(scratch)))
