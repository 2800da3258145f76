"""The loop's timing in each task, run from Training with the trainer's and the operator's windows open."""

import tempfile
import time
from pathlib import Path

from tests.benchmarks.support import cpu_times, isolated, spin
from tests.benchmarks.window import _empty_loop
from tests.support import display, report

TASKS = ("pointing", "tracking", "ring-on-wire", "peg-transfer", "palpation", "surface", "stiffness")
SECONDS = 20


def _with_both_windows(task):
    from console.engine.session import Session
    from console.settings.scenario import load
    from console.trials.metrics import metrics
    from console.ui.app import make_window
    from console.ui.operator_window import OperatorWindow
    from console.ui.view_3d import View3D
    from console.workflows.training.course import Course, Level
    from console.workflows.training.course_library import CourseLibrary
    from console.workflows.training.store import TrainingStore

    painted, paint = [], View3D.paintEvent
    View3D.paintEvent = lambda view, event: (painted.append((view, time.perf_counter())), paint(view, event))[1]
    OperatorWindow.covers_console = False  # As on a second monitor, where both are drawn.
    # A clumsy operator on long, tight tasks, so that there are contacts and the run lasts.
    scenario = load("free", ["master.operator.scatter_percent=15"])
    hard = {"wire": {"clearance_mm": 2, "length_mm": 300}, "pegs": {"clearance_mm": 2}, "line": {"length_mm": 300}}
    hard["tracking"] = {"length_s": SECONDS - 3}
    level = Level(title=task, kind="baseline", timeout_s=SECONDS, task={"name": task, **hard})
    with Session() as session, tempfile.TemporaryDirectory() as folder:
        store = TrainingStore(Path(folder, "Training"))
        store.remember("course", CourseLibrary(store.folder).add(Course(levels=[level])))
        store.add_trainee("Benchmark")
        store.close()
        session.start(scenario)
        window = make_window(session, scenario)
        window.recording.folder = Path(folder)
        view = window.workspaces.open("Training").view
        spin(8)
        view.roster.list.setCurrentRow(0)
        window.trials.began.connect(painted.clear)
        view.controller.start()
        while window.trials.busy:
            spin(0.1)
        frames_s = [t_s for view, t_s in painted if view is window.operator().scene.solid]
        window.close()
        figures = metrics(next(Path(folder).rglob("*.mcap")))
    timing, fps = figures["timing"], (len(frames_s) - 1) / (frames_s[-1] - frames_s[0])
    faults = sum(event["kind"] == "fault" for event in figures["events"])
    return figures["duration_s"], timing["skipped_or_late_percent"], timing["compute_mean_us"], fps, faults


def main():
    rows = []
    with display(own=True):
        for task in TASKS:
            before = cpu_times()
            figures = isolated(_with_both_windows, task)
            spent = cpu_times() - before
            rows.append([task, *figures, 100 * spent[7] / spent.sum()])
        rows.append(["empty loop, no window", SECONDS, isolated(_empty_loop)[0], None, None, None, None])
    headings = ["Task", "Run (s)", "Skipped or late (%)", "Tick (µs)", "Operator's fps", "Faults", "Stolen (%)"]
    report("Both windows open, recording", headings, rows)
