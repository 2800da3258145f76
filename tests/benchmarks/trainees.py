"""Listing a training folder of 5,000 runs, against plain sqlite3; and each task with both windows open."""

import random
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from console.training.course import Course
from console.training.progress import scenario_for, standing
from console.training.shelf import Shelf
from console.training.store import DATABASE, Store
from tests.console.training.support import BY_HAND, figures, level
from tests.support import display, report, scenario

RUNS, TRAINEES, SECONDS = 5000, 40, 6
TASKS = ("pointing", "tracking", "ring-on-wire", "peg-transfer", "palpation", "surface")


def fill(folder, runs=RUNS, trainees=TRAINEES):
    """Made-up scores and no recordings, since listing reads none."""
    chance = random.Random(1)
    with closing(Store(folder)) as store:
        store._db.execute("PRAGMA synchronous = OFF")
        shelf = Shelf(folder)
        levels = shelf.load(name := shelf.names()[0]).levels
        scenarios = {each: scenario_for(each, standing(each, []).next, BY_HAND, 1) for each in levels}
        for number in range(trainees):
            trainee, own = store.add_trainee(f"Trainee {number + 1}"), []
            for _ in range(runs // trainees):
                found = [standing(each, own) for each in levels]
                at = next((each for each in found if not each.over), found[-3])
                run = store.begin(trainee, name, at.level, at.next, scenarios[at.level])
                time_s = at.level.criterion.time_s * chance.gauss(0.7 + 0.9 * 0.85**at.attempts, 0.1)
                store.settle(run, figures(at.level.task.name, time_s=time_s, errors=chance.choice((0, 0, 0, 1, 3))))
                store._update("runs", run.id, path=f"recordings/{run.id}.mcap")
                own.append(store.run(run.id))


def _median_ms(work):
    times_ms = []
    for _ in range(5):
        began_s = time.perf_counter()
        work()
        times_ms.append(1000 * (time.perf_counter() - began_s))
    return statistics.median(times_ms)


def _spin_until(condition):
    from PySide6.QtCore import QEventLoop, QTimer

    loop, timer = QEventLoop(), QTimer(interval=50)
    timer.timeout.connect(lambda: condition() and loop.quit())
    timer.start()
    loop.exec()


def _both_windows(window, folder):
    workspace, operator = window.workspaces.open("Training"), window.operator()
    workspace.open_folder(folder)
    room, alike = workspace.room, {"timeout_s": SECONDS, "delay": {"round_trip_ms": 400}, "criterion": {"time_s": 1}}
    levels = [level(title=name, task={"name": name}, **alike) for name in TASKS]
    room.desk.open_course(room.desk.shelf.add(Course(levels=levels)))
    room.desk.choose(room.desk.store.add_trainee("Simulated"))
    room.desk.reload()
    operator.present()
    operator.showNormal()  # Maximised, it would cover the console, which would then not be drawn.
    frames_s = []
    window.live.frame.connect(lambda: operator.shows_scene and frames_s.append(time.perf_counter()))
    for each in levels:
        _spin_until(lambda: window.live.state is not None and window.run.scenario == window.trials.console_scenario)
        room.desk.pick(each.id)
        frames_s.clear()
        room.coach.start()
        _spin_until(lambda: room.coach.run is None)
        scored_ms, timing = 1000 * (time.perf_counter() - frames_s[-1]), room.desk.room.runs[-1].details["timing"]
        fps = (len(frames_s) - 2) / (frames_s[-1] - frames_s[1])
        yield [each.title, timing["skipped_or_late_percent"], timing["compute_mean_us"], fps, scored_ms]


def main():
    from PySide6.QtWidgets import QApplication

    from console.engine.session import Session
    from console.ui.app import make_window

    with tempfile.TemporaryDirectory() as home, display(own=True), Session() as session:
        fill(folder := Path(home, "Training"))
        window = make_window(session, scenario())
        window.recording.folder = Path(home)

        def plain():
            with closing(sqlite3.connect(folder / DATABASE)) as db:
                assert len(db.execute("SELECT * FROM runs").fetchall()) == RUNS

        def shown(action):
            action()
            QApplication.processEvents()
            window.repaint()

        def page(name):
            workspace.room.pages.open(name)
            return lambda: shown(workspace.room.desk.reload)

        began_s = time.perf_counter()
        shown(lambda: window.workspaces.open("Training"))
        times_ms = {"open the tab for the first time, with its imports": 1000 * (time.perf_counter() - began_s)}
        workspace = window.workspaces.open("Training")
        times_ms["open the folder again"] = _median_ms(lambda: shown(lambda: workspace.open_folder(folder)))
        assert workspace.room.roster.list.count() == TRAINEES
        workspace.room.desk.choose(1)
        for name in ("Class", "Runs", "Curves"):
            times_ms[f"read every run again, and show {name}"] = _median_ms(page(name))
        base_ms = _median_ms(plain)
        session.start(scenario())
        tasks = list(_both_windows(window, Path(home, "Tasks")))
        window.close()
    rows = [[name, ms, ms / base_ms] for name, ms in {"plain sqlite3, every row": base_ms, **times_ms}.items()]
    report(f"A training folder of {RUNS} runs by {TRAINEES} trainees", ["Step", "Time (ms)", "Over plain"], rows)
    headings = ["Task", "Skipped or late (%)", "Tick (µs)", "Operator's fps", "End to debrief (ms)"]
    report("Both windows, simulated operator, 400 ms round trip", headings, tasks)
