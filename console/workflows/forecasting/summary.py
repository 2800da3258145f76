"""An evaluation as small tables of text, for the terminal, the window and the report."""

import json
import re
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from console.core.formatting import number
from console.core.wording import counted
from console.trials.statistics import Figures
from console.trials.summary import SummaryTable

FORMAT_VERSION = 1
SHIPPED = "shipped"
TRAINED = "trained"
SIMULATED = "Simulated operator: this says nothing about people."
REPLAYED = "A replay joins its samples by straight lines, which flatters short forecasts."
_MOST_NOTES = 3
_MAIN_MS = 100.0
_EXCERPTS = ("excerpt", "excerpt_error_mm")


def stamp() -> Figures:
    """What wrote an evaluation."""
    return {"format_version": FORMAT_VERSION, "farhand": version("farhand")}


def as_json(figures: Figures) -> str:
    """Without the excerpts, which are only there to be drawn."""

    def kept(values: Figures) -> Figures:
        return {k: kept(v) if isinstance(v, dict) else v for k, v in values.items() if k not in _EXCERPTS}

    return json.dumps(kept(figures), indent=2)


def main_horizon(figures: Figures) -> int:
    """The index of the horizon nearest 100 ms."""
    horizons_ms = figures["horizons_ms"]
    return min(range(len(horizons_ms)), key=lambda i: abs(horizons_ms[i] - _MAIN_MS))


def ranked(figures: Figures) -> dict[str, Figures]:
    """Best first, at the horizon nearest 100 ms."""
    at = main_horizon(figures)
    return dict(sorted(figures["predictors"].items(), key=lambda item: item[1]["horizons"][at]["rms_mm"]))


def gain(figures: Figures, name: str) -> float:
    """After training: the share of the shipped weights' error that the new ones save."""
    old_mm, new_mm = (
        figures["predictors"][f"{name}, {kind}"]["horizons"][main_horizon(figures)]["rms_mm"]
        for kind in (SHIPPED, TRAINED)
    )
    return 1 - new_mm / old_mm if old_mm else 0.0


def file_notes(figures: Figures) -> list[str]:
    """What was bridged or left out in reading each file."""
    files = [file for key in ("data", "trained_on") for file in (figures.get(key) or {}).get("files", ())]
    notes = [f"{file['name']}: {note}" for file in files for note in file.get("notes", ())]
    return list(dict.fromkeys([*notes, *figures.get("notes", ())]))


def about_files(figures: Figures) -> list[str]:
    """The first few notes."""
    notes = file_notes(figures)
    more = len(notes) - _MOST_NOTES
    shown = notes[:_MOST_NOTES]
    if more > 0:
        shown.append(f"The JSON has {counted(more, 'more note')} on the files.")
    return shown


def headline(figures: Figures) -> str:
    """What was scored, with every caveat that a reader needs."""
    data = figures["data"]
    settings = figures["settings"]
    training = figures["trained_on"]
    parts = [
        f"{data['minutes']:.1f} min of motion from {_files(data)}; {data['forecasts']:,} forecasts a horizon.",
        f"Link: {settings['link'] or 'perfect'}.",
    ]
    if training:
        parts.append(
            f"Trained on another {training['minutes']:.1f} min from {_files(training)}, split {training['split']}."
        )
    if training and settings["effort"] != 1:
        parts.append(f"Training effort: {settings['effort']:g}.")
    if settings["use_path"]:
        parts.append("Predictors were given the path.")
    if figures["link_delay_ms"]:
        parts.append(
            f"Forecasting its delay away is the {figures['link_delay_ms']:g} ms horizon; the others leave it be."
        )
    scored = {file["sha256"] for file in data["files"]} - {file["sha256"] for file in (training or {}).get("files", ())}
    if seen := [name for name, result in figures["predictors"].items() if scored & _hashes(result.get("weights"))]:
        parts.append(f"Trained on some of these very files: {'; '.join(seen)}.")
    if data["simulated_operator"] or (training and training["simulated_operator"]):
        parts.append(SIMULATED)
    if data["replayed"]:
        parts.append(REPLAYED)
    parts += about_files(figures)
    return " ".join(parts)


def _hashes(origin: Any) -> set[str]:
    """Of every file that some weights, or those that they started from, were trained on."""
    return set(re.findall(r"[0-9a-f]{64}", json.dumps(origin)))


def _files(data: Figures) -> str:
    return counted(len(data["files"]), "file")


def burst_names(figures: Figures) -> list[str]:
    limits = figures["bursts_up_to_ms"]
    return [f"{a} to {b} ms" if b else f"over {a} ms" for a, b in zip([0, *limits], limits, strict=False)]


def tables(figures: Figures) -> list[SummaryTable]:
    results = ranked(figures)
    at = main_horizon(figures)
    horizons = [f"{ms:g} ms" for ms in figures["horizons_ms"]]

    def table(headings: list[str], cells: Callable[[Figures], list[str]], needs: str = "horizons") -> SummaryTable:
        return SummaryTable(headings, [[name, *cells(result)] for name, result in results.items() if needs in result])

    def with_ratio(sizes: Figures) -> str:
        return number(sizes["rms_mm"]) + ("" if sizes["ratio_to_hold"] is None else f" ({sizes['ratio_to_hold']:.2f})")

    def spread(sizes: Figures) -> list[str]:
        return [number(value) for value in (*sizes["axis_rms_mm"], sizes["p95_mm"], sizes["max_mm"])]

    details = ["RMS x", "RMS y", "RMS z", "95%", "Worst"]
    found = [
        table(["RMS error, mm (ratio to hold)", *horizons], lambda r: [with_ratio(s) for s in r["horizons"]]),
        table([f"Error at {horizons[at]}, mm", *details], lambda r: spread(r["horizons"][at])),
    ]
    if count := results["hold"]["lost"][0]["count"]:
        found += [
            table(
                [f"The {count:,} lost samples, mm", "RMS (ratio)", *details],
                lambda r: [with_ratio(r["lost"][0]), *spread(r["lost"][0])],
                "lost",
            ),
            table(
                ["Lost samples by burst, mm (ratio)", "All up to 200 ms", *burst_names(figures)],
                lambda r: [with_ratio(s) for s in (r["lost"][1], *r["bursts"])],
                "lost",
            ),
        ]
    return [
        *found,
        table(
            ["Inside the 95% interval, %", *horizons],
            lambda r: [number(s["covered_percent"]) for s in r["horizons"]],
            "lost",
        ),
        table(
            ["Time, µs", "A sample", "A forecast"],
            lambda r: [number(r["us_per_sample"]), number(r["us_per_forecast"])],
            "lost",
        ),
    ]
