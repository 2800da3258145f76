"""The delay predictors on measured networks, and what they do in the loop."""

from pathlib import Path

import numpy as np

from console.protocol.signals import vector
from console.workflows.forecasting.delays import score_delays
from tests.support import DATA, during, report, rms, simulated


def main():
    scores = score_delays(sorted(path for path in (DATA / "data/network").glob("*/*") if path.suffix != ".md"))[
        "traces"
    ]
    names, rows = list(next(iter(scores.values())))[1:], []
    for path, results in scores.items():
        ratios = [results[name][key] / results["last"][key] for key in ("rms_ms", "mean_ms") for name in names]
        rows.append([Path(path).stem, results["last"]["rms_ms"], *ratios])
    rows.append(["Geometric mean", None, *np.exp(np.log([row[2:] for row in rows]).mean(axis=0))])
    headings = ["Trace", "last, RMS (ms)", *names, *(f"{name}, mean" for name in names)]
    report("Error of the next round trip, as a ratio to the last value's", headings, rows)

    def figures(*overrides):
        link = (f"link.trace={DATA / 'data/network/5g-driving/urban_n8_v30_01.txt'}", "link.both=delay 100ms 5ms")
        run = simulated(*link, "duration_s=60", *overrides)
        late = during(run, 5, 59)
        arrives_s = np.interp(late["t_s"], run["t_s"] - run["command_age_s"], run["t_s"])
        overtaken = 100 * int(late["command_overtaken"][-1] - late["command_overtaken"][0]) / len(late)
        tracking_mm = 1000 * rms(vector(late, "master_*_m") - vector(late, "slave_*_m"))
        return 1000 * rms(late["ghost_for_s"] - arrives_s), overtaken, 1000 * late["command_age_s"].mean(), tracking_mm

    wave, burg = "control.scheme=wave", "prediction.delay=burg"
    cases = {
        "no delay predictor": (),
        "burg": (burg,),
        "burg, buffer of 2 σ": (burg, "prediction.buffer_sigmas=2"),
        "wave": (wave, burg),
        "wave, scheduled": (wave, burg, "control.wave.scheduled=true"),
    }
    headings = ["Case", "Ghost's horizon error (ms)", "Overtaken (%)", "Command age (ms)", "Tracking (mm)"]
    report(
        "In the loop, with a simulated operator", headings, [[name, *figures(*each)] for name, each in cases.items()]
    )
