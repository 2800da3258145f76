"""The cost of `hybrid` at 1 kHz, and its error and time beside statsforecast, which needs the `bench` extra."""

import time
import warnings

import numpy as np

import predictors
from tests.motion_sets import takes
from tests.support import report, rms

EVERY, WINDOW, AHEAD = 32, 200, 4  # Samples at 41.67 Hz, so 4.8 s and 96 ms.


def tick_us(name, stream, forecasting):
    predictor, samples = predictors.create(name), list(zip(stream.t_s.tolist(), stream.position, strict=True))
    began_s = time.perf_counter()
    for t_s, position in samples:
        predictor.observe(t_s, position)
        if forecasting:
            predictor.predict(t_s + 0.1)
    return 1e6 * (time.perf_counter() - began_s) / len(samples)


def main():
    stream = takes("Panda")[4].stream
    rows = [
        [name, *(np.median([tick_us(name, stream, forecasting) for _ in range(5)]) for forecasting in (False, True))]
        for name in ("hold", "kalman", "hybrid", "arma")
    ]
    report("A tick at 1 kHz, 3 channels (µs)", ["Predictor", "Observing", "And forecasting"], rows)

    from statsforecast.models import AutoARIMA, AutoETS

    def ours(t_s, past):
        predictor = predictors.create("hybrid")
        for t, position in zip(t_s[:-1], past[:-1], strict=True):
            predictor.observe(t, position)
        began_s = time.perf_counter()
        predictor.observe(t_s[-1], past[-1])
        return predictor.predict(t_s[-1] + AHEAD * 0.024).mean, time.perf_counter() - began_s

    def refitting(model):
        def theirs(t_s, past):
            began_s = time.perf_counter()
            mean = [model.forecast(1000 * axis, AHEAD)["mean"][-1] / 1000 for axis in past.T]
            return np.array(mean), time.perf_counter() - began_s

        return theirs

    cases = [(take.stream, end) for take in takes("Falcon 13-18")[::3] for end in range(WINDOW, 400, EVERY)]
    warnings.simplefilter("ignore")
    rows = []
    for name, forecast in (("hybrid", ours), ("AutoETS", refitting(AutoETS())), ("AutoARIMA", refitting(AutoARIMA()))):
        made = [forecast(*stream.part(slice(end - WINDOW, end))[:2]) for stream, end in cases]
        misses = [mean - stream.position[end - 1 + AHEAD] for (mean, _), (stream, end) in zip(made, cases, strict=True)]
        rows.append([name, 1000 * rms(misses), 1000 * np.median([spent_s for _, spent_s in made[1:]])])
    rows = [[*row, row[2] / rows[0][2]] for row in rows]
    report(
        f"{len(cases)} forecasts of 96 ms on Falcon 13-18",
        ["Method", "RMS error (mm)", "Time (ms)", "÷ hybrid's"],
        rows,
    )
