"""What `train` gains on people or files that it did not see."""

import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from console.settings.forecasting import EvaluateSettings, TrainSettings
from console.workflows.forecasting.evaluate import YARDSTICK, scored
from console.workflows.forecasting.train import trained
from predictors.neural import load_network
from tests.benchmarks.predictors import errors_mm
from tests.motion_sets import takes
from tests.support import report
from tests.weights import FIRST_STAGE


def cases():
    """Each starts from weights that have not seen the set."""
    falcon, franka, survey = takes("Falcon 13-18"), takes("Franka"), takes("Survey")[0]
    yield "Falcon 13-16, then 17-18", falcon[:40], falcon[40:], None
    if FIRST_STAGE.exists():
        yield "Franka, six files, then two", franka[:12], franka[12:], FIRST_STAGE
        first, last = (survey._replace(stream=survey.stream.part(rows)) for rows in (slice(36000), slice(36000, None)))
        yield "Survey, 20 min, then 6", [first], [last], FIRST_STAGE


def main():
    rows = []
    for name, known, unknown, start in cases():
        began_s = time.perf_counter()
        with patch("predictors.training.tuning.load_network", lambda kind, _, start=start: load_network(kind, start)):
            weights = trained(known, TrainSettings(), lambda share: None)
        spent_s = time.perf_counter() - began_s
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "w")).write_bytes(weights.encoded())
            choices = {"hold": "hold", "before": f"hybrid={start or ''}", "after": f"hybrid={path}"}
            results = scored(unknown, choices, None, EvaluateSettings(), lambda share: None)["predictors"]
        ratios = (errors_mm(results[key])[1] / errors_mm(results[YARDSTICK])[1] for key in ("before", "after"))
        rows.append([name, sum(take.duration_s for take in known) / 60, *ratios, spent_s])
    report(
        "Error at 100 ms ÷ yardstick", ["Trained on, then scored on", "Minutes", "Before", "After", "Took (s)"], rows
    )
