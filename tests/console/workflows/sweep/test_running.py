from concurrent.futures import CancelledError

import numpy as np
import pytest

from console.core.errors import InputError
from console.engine.simulate import simulate
from console.trials.metrics import metrics
from console.trials.recording import Recording, caveats
from console.workflows.bundle import arm_parts
from console.workflows.sweep import job, report, results, runner, store
from console.workflows.sweep.combinations import planned
from console.workflows.sweep.executors import DaskExecutor
from console.workflows.sweep.grid import Options
from tests.console.workflows.sweep.support import TETRAHEDRON, cluster, own_files

# The worker cannot open the user's files, and dies on the first run and on the last.
FAR_AWAY = """
import os
from console.workflows.sweep import job
def run(order, real=job.run):
    assert not os.path.exists({inputs!r})
    fatal = (order.scenario["seed"] == 13) == order.scenario["link"]["trace"].endswith("near.csv")
    return os._exit(1) if fatal else real(order)
job.run = run
"""


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    """Drawing costs more than these runs do, and has its own tests."""
    monkeypatch.setattr(report, "write", lambda found, path: None)


def test_a_cancelled_sweep_resumes_and_its_rows_are_those_of_simulate(tmp_path, compiled):
    plan, folder = planned(own_files(tmp_path / "in", seeds=(1, 2))), tmp_path / "out"

    def cancel(share):
        if share >= 0.5:
            raise CancelledError

    with pytest.raises(CancelledError):
        runner.run(plan, folder, Options(workers=1), cancel)
    assert results.read(folder).headline() == "4 runs: 2 ran, 2 not run."
    assert not list(folder.rglob("*.mcap"))
    (folder / store.JOURNAL).write_bytes((folder / store.JOURNAL).read_bytes()[:-9])  # As a kill may leave it.
    assert runner.run(plan, folder, Options(workers=1)).runs == 3
    assert runner.run(plan, folder).runs == 0
    simulate(plan.scenario(3), tmp_path / "3.mcap")
    found, direct = results.read(folder), metrics(tmp_path / "3.mcap")
    row = found.rows[2]
    assert (row["link.trace"], row["seed"], row["command_one_way_ms"]) == ("far.csv", 1, pytest.approx(100, abs=1))
    assert row["tracking_rms_mm"] == direct["tracking_error"]["after_delay"]["rms_mm"]
    assert row["path_mm"] == direct["scores"]["path_mm"] > 0
    assert found.caveats() == ["open-loop"]


def test_a_folder_is_only_for_its_own_sweep(tmp_path, monkeypatch):
    sweep, folder = own_files(tmp_path / "in"), tmp_path / "out"

    def refused(cause, where=folder, **changes):
        with pytest.raises(InputError, match=cause):
            runner.run(planned(sweep.model_copy(update=changes)), where)

    with store.claimed(plan := planned(sweep), folder):
        refused("another sweep is running")
    refused("other files in it", tmp_path / "in")
    refused("in its grid;", seeds=(2,))
    refused("in its scenario;", settings=sweep.settings | {"duration_s": 0.7})
    with monkeypatch.context() as patch:
        patch.setattr(store, "SCORES_VERSION", 99)
        refused("its runs have scores version 1 and this Farhand's would have 99")
    (tmp_path / "in/meshes/a.obj").write_text(TETRAHEDRON.replace(".1", ".2"))
    refused("in its input files;")
    with pytest.raises(InputError, match=r"a\.obj: it changed while the sweep ran"):
        plan.bundle(plan.scenario(1))


def test_a_ros_packages_meshes_are_found(tmp_path):
    for name in ("kit/urdf/arm.urdf", "kit/meshes/a.stl", "kit/meshes/unused.stl"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("<mesh filename='package://kit/meshes/a.stl'/>")
    assert arm_parts(tmp_path / "kit/urdf/arm.urdf") == [tmp_path / "kit/meshes/a.stl"]


def test_a_cluster_needs_no_shared_disk_outlives_a_worker_and_refuses_another_version(tmp_path, compiled, monkeypatch):
    plan, home = planned(own_files(tmp_path / "in", seeds=(13, 1))), tmp_path / "in"
    orders = [
        job.RunRequest((s := plan.scenario(n)).model_dump(mode="json"), plan.bundle(s), job.software()) for n in (2, 3)
    ]
    simulate(plan.scenario(3), tmp_path / "3.mcap")
    here = [job.run(order).figures for order in orders]
    home.rename(tmp_path / "gone")
    bundles = {order.scenario["link"]["trace"]: order.bundle for order in orders}
    monkeypatch.setattr(plan, "bundle", lambda scenario: bundles[str(scenario.link.trace)])
    with cluster(tmp_path) as (address, add):
        with pytest.raises(InputError, match="has no workers"):
            runner.run(plan, tmp_path / "out", Options(scheduler=address))
        add(*[FAR_AWAY.format(inputs=str(home))] * 2)
        runner.run(plan, tmp_path / "out", Options(1, address, keep_recordings=True))
        add("from console.workflows.sweep import job; job.software = lambda: 'Farhand 0.0.1'")
        with pytest.raises(InputError, match=r"is refused: it has Farhand 0\.0\.1"):
            runner.run(plan, tmp_path / "out", Options(scheduler=address))
        monkeypatch.setattr(DaskExecutor, "_checked_workers", lambda self: 1)  # As if it had joined late.
        with pytest.raises(InputError, match=r"a worker is refused: it has Farhand 0\.0\.1"):
            runner.run(plan, tmp_path / "out", Options(scheduler=address))
    rows = results.read(tmp_path / "out").rows
    ran, died = ("ran", None), ("failed", "its worker died")
    assert [(row["outcome"], row["cause"]) for row in rows] == [died, ran, ran, died]
    assert [{name: row[name] for name in figures} for row, figures in zip(rows[1:3], here, strict=True)] == here
    kept, direct = Recording(tmp_path / "out" / rows[2]["recording"]), Recording(tmp_path / "3.mcap")
    assert (kept.header["scenario"], caveats(kept.header)) == (direct.header["scenario"], ["open-loop"])
    np.testing.assert_array_equal(kept.read(["slave_x_m"]), direct.read(["slave_x_m"]))
