"""The delay predictors on measured networks, and what they do in the loop."""

import numpy as np

import predictors
from console.link.trace import read_trace
from console.signals import vector
from tests.support import DATA, during, report, rms, simulated

NAMES = ("last", "ar", "burg", "sparse", "rnn")
MOST = 4000


def misses_s(name, delays_s):
    """One measurement ahead, after the first 50."""
    predictor, forecasts = predictors.create(name, 1, "delay"), []
    for i, delay_s in enumerate(delays_s[:-1]):
        predictor.observe(i, delay_s)
        forecasts.append(predictor.predict(i + 1).mean[0])
    return (forecasts - delays_s[1:])[50:]


def main():
    rows, paths = [], sorted(path for path in (DATA / "data/network").glob("*/*") if path.suffix != ".md")
    for path in paths:
        delays_s = read_trace(path)._round_trips_s
        missed = [misses_s(name, delays_s[np.isfinite(delays_s)][:MOST]) for name in NAMES]
        rows.append([path.stem, 1000 * rms(missed[0]), *(rms(m) / rms(missed[0]) for m in missed[1:])])
        rows[-1] += [np.abs(m).mean() / np.abs(missed[0]).mean() for m in missed[1:]]
    rows.append(["Geometric mean", None, *np.exp(np.log([row[2:] for row in rows]).mean(axis=0))])
    headings = ["Trace", "last, RMS (ms)", *NAMES[1:], *(f"{name}, mean" for name in NAMES[1:])]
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
    headings = ["Case", "Horizon error (ms)", "Overtaken (%)", "Command age (ms)", "Tracking (mm)"]
    report(
        "In the loop, with a simulated operator", headings, [[name, *figures(*each)] for name, each in cases.items()]
    )
