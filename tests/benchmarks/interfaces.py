"""Each long job from Python, from the command line and from a running console, at its usual size and ten times that."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from tests.benchmarks.support import isolated, spin
from tests.support import display, report, scenario, write_motion


def _hands(folder, count):
    """Files of 30 s at 100 Hz: a smooth wander, with a sensor's noise."""
    from scipy.ndimage import gaussian_filter1d

    random, t_s = np.random.default_rng(count), np.arange(3000) / 100
    for i in range(count):
        wander_m = gaussian_filter1d(random.normal(0, 0.4, (3000, 3)), 30, axis=0)
        write_motion(folder / f"p{i % 4}_{i}.csv", t_s, random.normal(wander_m, 2e-5))
    return folder


def _jobs(folder, times, out):
    """For each: its usual size, the function that the window calls, its arguments, and the command's."""
    from console.files.motion_settings import MotionFormat
    from console.settings.forecasting import EvaluateSettings, TrainSettings

    trial, hands, length = folder / f"{times}.mcap", folder / f"hands{times}", f"duration_s={20 * times}"
    out.mkdir()
    made, again, csv, weights = (out / name for name in ("made.mcap", "again.mcap", "rows.csv", "w.safetensors"))
    return {
        "simulate": (
            "20 s", "console.engine.simulate:simulate", (scenario(length), made),
            ("default", "-o", made, "--set", length),
        ),
        "metrics": ("20 s", "console.trials.metrics:metrics", (trial,), (trial,)),
        "export": ("20 s to CSV", "console.trials.export:export", (trial, csv), (trial, "-o", csv)),
        "figures": ("20 s", "console.trials.figures:draw", (trial, out / "f.png"), (trial, "-o", out)),
        "rerun": (
            "20 s", "console.workflows.review.rerun:rerun", (trial, {"link.round_trip_ms": 800}, again),
            (trial, "-o", again, "--set", "link.round_trip_ms=800"),
        ),
        "evaluate": (
            "4 files of 30 s", "console.workflows.forecasting.evaluate:evaluate",
            ([hands], MotionFormat(), EvaluateSettings()),
            (hands,),
        ),
        "train": (
            "`ar` on the same", "console.workflows.forecasting.train:train",
            ([hands], MotionFormat(), TrainSettings(predictor="ar", split="file"), weights),
            (hands, "--predictor", "ar", "--split", "file", "-o", weights),
        ),
    }  # fmt: skip


def _timed(work):
    began_s = time.perf_counter()
    work()
    return time.perf_counter() - began_s


def _from_python(folder, times, out):
    return {
        name: _timed(lambda f=function, a=arguments: resolve_name(f)(*a, lambda share: None))
        for name, (_, function, arguments, _) in _jobs(folder, times, out).items()
    }


def _from_commands(folder, times, out):
    return {name: _command(name, *words) for name, (*_, words) in _jobs(folder, times, out).items()}


def _command(*words):
    command = [sys.executable, "-m", "console", *map(str, words)]
    return _timed(lambda: subprocess.run(command, check=True, capture_output=True))


def _from_window(folder, times, out):
    """Each job's time, and the longest that any held the window."""
    from console.engine.session import Session
    from console.ui.app import make_window
    from console.ui.progress_dialog import with_progress

    with Session() as session:
        session.start(scenario())
        window, frames_s = make_window(session, scenario()), []
        while not window.frames_s:
            spin(0.1)
        jobs = _jobs(folder, times, out)
        window.live.frame.connect(lambda: frames_s.append(time.perf_counter()))
        times_s = {
            name: _timed(lambda f=function, a=arguments: with_progress(window, "Working", f, *a))
            for name, (_, function, arguments, _) in jobs.items()
        }
        window.close()
    return times_s, np.diff(frames_s).max()


def main():
    from console.engine.simulate import simulate

    with display(own=True), tempfile.TemporaryDirectory() as name:
        folder, found, held_s = Path(name), [], []
        for times in (1, 10):
            simulate(scenario(f"duration_s={20 * times}"), folder / f"{times}.mcap")
            _hands(folder / f"hands{times}", 4 * times)
        _from_python(folder, 1, folder / "warming")
        for times in (1, 10):
            found.append(_from_python(folder, times, folder / f"python{times}"))
            found.append(_from_commands(folder, times, folder / f"command{times}"))
            times_s, longest_s = isolated(_from_window, folder, times, folder / f"window{times}")
            found.append(times_s)
            held_s.append(longest_s)
        rows = [
            [f"{job}, {size}", *(column[job] for column in found), found[3][job] / found[0][job]]
            for job, (size, *_) in _jobs(folder, 1, folder / "names").items()
        ]
    ways = ["Python", "Command", "Window"]
    report("Jobs, in seconds", ["Job", *ways, *(f"{way}, 10×" for way in ways), "Python, 10× over 1×"], rows)
    bare_s = np.median([_timed(lambda: subprocess.run([sys.executable, "-c", "pass"], check=True)) for _ in range(9)])
    help_s = np.median([_command("--help") for _ in range(9)])
    report(
        "Answering",
        ["Step", "s", "Over a bare Python"],
        [["farhand --help", help_s, help_s / bare_s], ["longest frame during the jobs", max(held_s), None]],
    )
