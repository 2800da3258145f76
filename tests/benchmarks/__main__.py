"""python -m tests.benchmarks [NAME...] prints the tables in the docs."""

import importlib
import subprocess
import sys

NAMES = (
    "window",
    "simulate",
    "release",
    "interfaces",
    "ghost",
    "limits",
    "safety",
    "paper",
    "schemes",
    "estimator",
    "hour",
    "predictors",
    "training",
    "forecast_cost",
    "delays",
    "files",
    "bench",
    "study",
    "sweep",
    "trainees",
    "review",
    "ferrell",
    "tasks",
    "endurance",
)

if __name__ == "__main__":
    if len(names := sys.argv[1:] or NAMES) == 1:
        importlib.import_module(f"tests.benchmarks.{names[0]}").main()
    else:  # Each in a process of its own, since Qt cannot move to a new display.
        sys.exit(max(subprocess.call([sys.executable, "-m", "tests.benchmarks", name]) for name in names))
