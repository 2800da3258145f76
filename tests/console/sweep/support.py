"""A Dask cluster of real processes, on loopback only."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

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
                processes.append(subprocess.Popen(command, cwd=Path(__file__).parents[3], stderr=subprocess.DEVNULL))
            client.wait_for_workers(wanted, timeout=120)

        try:
            yield local.scheduler_address, add
        finally:
            for process in processes:
                process.kill()
                process.wait()
