"""One run, as a worker does it. A Dask scheduler imports this too, so the heavy imports wait."""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any, NamedTuple

from console.core.errors import InputError
from console.files import digests
from console.workflows.bundle import Bundle

_ONE_AT_A_TIME = Lock()  # A Dask worker may have threads, and a run changes settings of the whole process.


class RunRequest(NamedTuple):
    scenario: dict[str, Any]
    bundle: Bundle
    software: str
    keep_recording: bool = False
    scratch: str | None = None  # None: the worker's own temporary folder.


class RunReply(NamedTuple):
    software: str
    figures: dict[str, Any] | None = None  # None if the worker's software is not the request's.
    recording: bytes | None = None


def software() -> str:
    """All that a result depends on, beside its inputs and the processor."""
    libraries = ", ".join(f"{name} {version(name)}" for name in ("mujoco-core", "numba", "numpy"))
    return f"Farhand {digests.software()} ({libraries})"


def run(request: RunRequest, progress: Callable[[float], None] = lambda share: None) -> RunReply:
    """Simulates and scores one run, unless this worker has other software."""
    if software() != request.software:
        return RunReply(software())
    with _ONE_AT_A_TIME, TemporaryDirectory(prefix="farhand-", dir=request.scratch) as scratch:
        from console.trials.metrics import metrics
        from console.workflows.sweep.columns import figures

        files = Path(scratch).resolve() / "inputs"
        path = Path(scratch) / "run.mcap"
        try:
            _record(request, request.bundle.unpack(files), path, progress)
        except InputError as error:
            raise InputError(str(error).replace(str(files), "")) from error
        found = figures(metrics(path, progress), request.scenario)
        return RunReply(request.software, found, path.read_bytes() if request.keep_recording else None)


def _record(request: RunRequest, moved: dict[str, Any], path: Path, progress: Callable[[float], None]) -> None:
    """The recording names the user's own files, and not our copies, so that Review can find them."""
    from console.core.fields import checked
    from console.engine.simulate import blocks, virtual_rig
    from console.settings.model import Scenario
    from console.settings.scenario import flattened, merged
    from console.trials.outcomes import FINISHED
    from console.trials.recorder import Recorder

    rig = virtual_rig(checked(Scenario, merged(request.scenario, moved)))
    try:
        header = rig.header("virtual time")
        given = dict(flattened(request.scenario))
        header["scenario"] = merged(header["scenario"], {key: given[key] for key in moved})
        with Recorder(path, rig.layout, header) as recorder:
            for block in blocks(rig):
                recorder.write(block, rig.take_events())
                progress(float(block["t_s"][-1]) / rig.scenario.duration_s)
            recorder.close(rig.trial_clock.limit_reached() or FINISHED)
    finally:
        rig.close()
