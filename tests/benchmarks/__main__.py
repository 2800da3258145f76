"""python -m tests.benchmarks [NAME...] prints the tables in docs/performance.md."""

import importlib
import sys

NAMES = ("window", "simulate", "ghost", "safety", "paper", "schemes", "estimator", "hour")

if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        importlib.import_module(f"tests.benchmarks.{name}").main()
