"""A Dask cluster of real processes, on loopback only, and input files of every kind."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from console.workflows.sweep.grid import Sweep
from resources import bundled

TETRAHEDRON = "v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
_WORKER = """
import asyncio, sys
from distributed import Worker
{prelude}
async def main():
    async with Worker(sys.argv[1], host="127.0.0.1", nthreads=1, dashboard=False, dashboard_address="127.0.0.1:0",
                      memory_limit=0, local_directory=sys.argv[2], silence_logs=50) as worker:
        await worker.finished()
asyncio.run(main())
"""


@contextmanager
def cluster(scratch):
    """Yields the scheduler's address, and a function that adds a worker which first runs some Python."""
    import dask
    from distributed import Client, LocalCluster

    processes = []
    settings = {"distributed.scheduler.allowed-failures": 0, "temporary-directory": str(scratch)}
    with (
        dask.config.set(settings),
        LocalCluster(
            n_workers=0,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=50,
        ) as local,
        Client(local, set_as_default=False) as client,
    ):

        def add(*preludes):
            wanted = len(client.nthreads()) + len(preludes)
            for prelude in preludes:
                command = [sys.executable, "-c", _WORKER.format(prelude=prelude), local.scheduler_address, scratch]
                processes.append(subprocess.Popen(command, cwd=Path(__file__).parents[4], stderr=subprocess.DEVNULL))
            client.wait_for_workers(wanted, timeout=120)

        try:
            yield local.scheduler_address, add
        finally:
            for process in processes:
                process.kill()
                process.wait()


def own_files(folder, seeds=(1,)):
    """Motion, two traces, weights, and an arm that has an included file and meshes named in both ways."""
    (folder / "arm/parts").mkdir(parents=True)
    (folder / "meshes").mkdir()
    for name in ("meshes/a.obj", "b.obj"):
        (folder / name).write_text(TETRAHEDRON)
    meshes = f'<mesh name="a" file="a.obj"/><mesh name="b" file="{folder / "b.obj"}"/>'
    (folder / "arm/parts/p.xml").write_text(f'<mujoco><compiler meshdir="../meshes"/><asset>{meshes}</asset></mujoco>')
    shapes = '<include file="parts/p.xml"/><worldbody><geom type="mesh" mesh="a"/><geom type="mesh" mesh="b"/>'
    (folder / "arm/arm.xml").write_text(bundled("robots")["puma560"].read_text().replace("<worldbody>", shapes))
    (folder / "hand.csv").write_text("t_s,x_m,y_m,z_m\n0,0,0,0\n1,0.02,0.01,0\n")
    for name, delay_ms in (("near", 20), ("far", 200)):
        (folder / f"{name}.csv").write_text(f"t_s,rtt_ms\n0,{delay_ms}\n1,{delay_ms}\n2,{delay_ms}\n")
    shutil.copy(bundled("weights")["hybrid"], folder / "w.safetensors")
    settings = {"duration_s": 0.6, "task.name": "free", "master.driver": "replay", "master.file": "hand.csv"}
    settings |= {"robot.model": "arm/arm.xml", "prediction.weights": "w.safetensors"}
    return Sweep(seeds=seeds, settings=settings, grid={"link.trace": ["near.csv", "far.csv"]}).placed(folder)
