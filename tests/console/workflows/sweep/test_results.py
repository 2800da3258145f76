import random

import pandas as pd
import pytest
from matplotlib.collections import PatchCollection

from console.workflows.sweep import job, plots, report, results, store, view
from console.workflows.sweep.combinations import planned
from console.workflows.sweep.grid import Sweep, inherited_link
from console.workflows.sweep.progress import ProgressEstimate

GRID = {"link.round_trip_ms": [0, 400], "link.both": ["", "loss 1%", "loss 2%"], "view.delay_ms": [0, 10]}


def filled(folder, order=list):
    """A run's time is its number. Run 2 times out, both seeds of the next combination fault, and the last fails."""
    plan = planned(Sweep(scenario="pointing", seeds=(1, 2), grid=GRID))
    with store.claimed(plan, folder):
        for run in order(range(1, 25)):
            outcome = {2: "timed out", 3: "fault", 4: "fault"}.get(run, "finished")
            row = {
                "run": run,
                "outcome": outcome,
                "time_s": run,
                "task_clock_s": run,
                "errors": run,
                "simulated_operator": True,
            }
            store.add(folder, row if run < 24 else {"run": run, "outcome": "failed", "cause": "=<b>$\\x$"})
    return plan, results.read(folder)


def test_rows_and_panels_match_their_scenarios_and_no_fault_is_averaged_into_times(tmp_path):
    plan, found = filled(tmp_path)
    for row in found.rows:
        scenario = plan.scenario(row["run"])
        ran = [scenario.link.round_trip_ms, scenario.link.both or "(empty)", scenario.view.delay_ms, scenario.seed]
        assert [row[key] for key in (*GRID, "seed")] == ran
    assert found.cells("time_s")[:3] == [([1, 2], {"timed out": 1}), ([], {"fault": 2}), ([5, 6], {})]
    assert found.cells("errors")[0].mean == 1.5
    assert view.overview(tmp_path, print)["notes"][-1].startswith("Run 24 failed: =<b>")
    figure = plots.figure(found, "time_s")
    first, second = figure.axes[:2]
    assert first.images[0].get_array().tolist() == [[1.5, 13.5], [5.5, 17.5], [9.5, 21.5]]
    assert second.images[0].get_array().tolist() == [[None, 15.5], [7.5, 19.5], [11.5, 23]]
    assert second.get_title() == "view.delay_ms = 10"
    assert {"–\n2 faults", "23.0\n1 failed"} <= {text.get_text() for text in second.texts}
    assert sum(len(each.get_paths()) for each in second.collections if isinstance(each, PatchCollection)) == 2
    assert figure.get_suptitle() == "Time (s): simulated operator"


def test_the_tables_do_not_depend_on_the_order_of_finishing_and_text_stays_text(tmp_path):
    for name, order in (("a", list), ("b", lambda runs: random.Random(1).sample(runs, 24))):
        results.write_tables(found := filled(tmp_path / name, order)[1], tmp_path / name)
    for table in ("runs.csv", "runs.parquet"):
        assert (tmp_path / "a" / table).read_bytes() == (tmp_path / "b" / table).read_bytes()
    csv, parquet = pd.read_csv(tmp_path / "a/runs.csv"), pd.read_parquet(tmp_path / "a/runs.parquet")
    assert list(csv) == list(parquet) == pd.read_csv(tmp_path / "a/columns.csv")["column"].tolist()
    assert (csv["cause"].iloc[-1], parquet["cause"].iloc[-1]) == ("'=<b>$\\x$", "=<b>$\\x$")
    report.write(found, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "20 finished, 1 timed out, 2 faults, 1 failed" in page
    assert "<b>" not in page and "&lt;b&gt;" in page


@pytest.mark.parametrize("grid", [{}, {"control.scheme": ["wave", "tdpa"]}, {"link.round_trip_ms": [800, 0, 1]}])
def test_one_key_or_none_gives_a_line(tmp_path, grid):
    with store.claimed(plan := planned(Sweep(grid=grid)), tmp_path):
        for run in range(1, plan.sweep.runs + 1):
            store.add(tmp_path, {"run": run, "outcome": "finished", "time_s": run, "errors": 0})
    seeds, means = plots.figure(found := results.read(tmp_path), "time_s").axes[0].lines
    assert list(means.get_ydata()) == list(seeds.get_ydata()) == [[1], [1, 2], [2, 3, 1]][len(found.rows) - 1]


def test_the_time_left_counts_neither_a_resumed_sweeps_old_runs_nor_the_loading():
    pace = ProgressEstimate(1000)
    assert [pace.told(share, 0.0) for share in (0, 0.5)] == ["0 of 1,000 runs done", "500 of 1,000 runs done"]
    *_, last = [pace.told(done / 1000, 60 + 3.0 * (done - 500)) for done in range(501, 601)]
    assert last == "600 of 1,000 runs done, about 20 min left"


@pytest.mark.parametrize(("limit", "stands_s"), [({"duration_s": 1.5}, 1.5), ({"timeout_s": 0.5}, 0.5)])
def test_a_time_out_stands_at_whichever_limit_ended_it(limit, stands_s):
    plan = planned(Sweep(scenario="peg-transfer", settings=limit))
    order = job.RunRequest((ran := plan.scenario(1)).model_dump(mode="json"), plan.bundle(ran), job.software())
    row = job.run(order).figures
    assert (row["outcome"], row["time_s"]) == ("timed out", stands_s) and row["task_clock_s"] <= stands_s
    assert "default round trip, 400 ms" in inherited_link(plan.fixed) and not inherited_link(GRID)
