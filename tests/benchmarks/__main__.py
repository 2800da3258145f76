"""python -m tests.benchmarks [NAME...] prints the tables in the docs."""

import importlib
import sys

NAMES = (
    "window",
    "simulate",
    "ghost",
    "safety",
    "paper",
    "schemes",
    "estimator",
    "hour",
    "predictors",
    "training",
    "forecast_cost",
    "delays",
    "bench",
    "study",
    "sweep",
    "trainees",
    "review",
    "ferrell",
    "tasks",
)

if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        importlib.import_module(f"tests.benchmarks.{name}").main()
