"""Every predictor on real hands that it was not trained on, and `hybrid` against its targets."""

import numpy as np

import predictors
from console.link.route import plan
from console.link.settings import LinkSettings
from console.settings.forecasting import EvaluateSettings
from console.workflows.forecasting.evaluate import YARDSTICK, scored
from tests.motion_sets import takes
from tests.support import report
from tests.weights import FIRST_STAGE

SETS = ("Falcon 13-18", "Panda", "Rig", "Franka", "Survey")
SEEN_BY_HYBRID = ("Franka", "Survey")


def score(name, names, route=None, **settings):
    """Where the shipped `hybrid` has seen a set, its first stage stands in."""
    unseen = {"hybrid": f"hybrid={FIRST_STAGE}"} if name in SEEN_BY_HYBRID else {}
    choices = {each: unseen.get(each, each) for each in ("hold", *names)}
    return scored(takes(name), choices, route, EvaluateSettings(**settings), lambda share: None)["predictors"]


def errors_mm(result):
    return np.array([sizes["rms_mm"] for sizes in result["horizons"]])


def bursts(name):
    """Four-state loss, with bursts that last 150 ms on average at any rate, and lose four packets in five."""
    rate_hz = min(1 / np.median(np.diff(takes(name)[0].stream.t_s)), 1000)
    text = f"loss burst 80% {0.15 * rate_hz} 1% {0.6 * rate_hz} {max(1, rate_hz / 200)}"
    return plan(LinkSettings(command=text)).command


def main():
    sets = [name for name in SETS if name not in SEEN_BY_HYBRID or FIRST_STAGE.exists()]
    results = {name: score(name, predictors.names()) for name in sets}
    rows = []
    for each in results[sets[0]]:
        ratios = np.array([errors_mm(results[name][each]) / errors_mm(results[name]["hold"]) for name in sets])
        mean = np.exp(np.log(ratios).mean(axis=0))
        rows.append([each, *ratios[:, 1], *mean[[1, 0, 4]], results[sets[0]][each].get("us_per_forecast")])
    headings = ["Predictor", *sets, "Mean", "Mean, 33 ms", "Mean, 500 ms", "Forecast (µs)"]
    report("RMS error at 100 ms, as a ratio to hold", headings, sorted(rows, key=lambda row: row[1 + len(sets)]))

    rows = []
    for name in sets:
        ours, simple = errors_mm(results[name]["hybrid"]), [errors_mm(results[name][n]) for n in ("hold", "linear")]
        covered = [sizes["covered_percent"] for sizes in results[name]["hybrid"]["horizons"]]
        lost = [
            score(name, ["hybrid"], bursts(name), seed=seed)["hybrid"]["lost"][1]["ratio_to_hold"]
            for seed in range(1, 6)
        ]
        shorter = np.median(lost), max(lost)
        yardstick = ours[1] / errors_mm(results[name][YARDSTICK])[1]
        rows.append(
            [name, ours[1], yardstick, (ours / np.minimum(*simple)).max(), *shorter, min(covered), max(covered)]
        )
    rows.append(["Geometric mean", None, np.exp(np.mean(np.log([row[2] for row in rows]))), *[None] * 5])
    headings = ["Set", "100 ms (mm)", "÷ yardstick", "Worst ÷ hold or linear", "Lost ÷ hold, median"]
    report("hybrid", [*headings, "worst", "Covered, least (%)", "most"], rows)

    blind = {each: errors_mm(result)[4] for each, result in results[SETS[0]].items() if each != YARDSTICK}
    guided_mm, best = errors_mm(score(SETS[0], ["hybrid"], use_path=True)["hybrid"])[4], min(blind, key=blind.get)
    row = [guided_mm, best, blind[best], guided_mm / blind[best]]
    report("Falcon 13-18 at 500 ms", ["With the path (mm)", "Best blind", "Its error (mm)", "Ratio"], [row])
