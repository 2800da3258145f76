"""What a bench run found."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from console.core.fields import Document, Section
from console.files.documents import read_document
from console.settings.device_profile import Profile
from console.workflows.bench.limits import PassLimits, failures, headline
from console.workflows.bench.settings import BenchSettings

RESULTS_FILE = "results.json"
REPORT_FILE = "report.html"


class Series(Section):
    name: str
    x: list[float]
    y: list[float]
    style: Literal["line", "bars", "points"] = "line"  # Bars have one more x, for their edges.

    @model_validator(mode="after")
    def _paired(self) -> "Series":
        x_count = len(self.y) + 1 if self.style == "bars" else len(self.y)
        if len(self.x) != x_count:
            raise ValueError("a curve's x and y differ in length")
        return self


def series(name: str, x: ArrayLike, y: ArrayLike, style: Any = "line") -> Series:
    """A curve to store: rounded, and without the points that are not finite."""
    xs = np.asarray(x, float)
    ys = np.asarray(y, float)
    if style != "bars":
        finite = np.isfinite(xs + ys)
        xs = xs[finite]
        ys = ys[finite]
    return Series(name=name, x=[float(f"{v:.7g}") for v in xs], y=[float(f"{v:.6g}") for v in ys], style=style)


class Chart(Section):
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    log_x: bool = False
    log_y: bool = False


class ProcedureResult(Section):
    metrics: dict[str, float] = Field(default_factory=dict)
    charts: list[Chart] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)
    problem: str = ""  # Why the test failed or did not finish.


class DeviceInfo(Section):
    """The device on the bench."""

    driver: str
    port: str
    baud: int
    options: dict[str, Any]
    serial_number: str
    usb_serial_number: str
    firmware: str
    axes: int
    watchdog_ms: float | None
    force_limit_n: float
    emulated: bool
    virtual_port: bool = False
    lock_step: bool
    profile: Profile | None
    profile_file: Path | None
    profile_problem: str
    profile_note: str = ""

    def name(self) -> str:
        return f"{self.driver} {self.serial_number}".strip()


class BenchResults(Document):
    farhand: str
    started: str
    computer: str
    device: DeviceInfo
    plan: BenchSettings
    tests: dict[str, ProcedureResult]
    limits: PassLimits = Field(default_factory=PassLimits)
    verdict: str = ""  # By those limits.
    failures: list[str] = Field(default_factory=list)

    def judged(self, limits: PassLimits) -> "BenchResults":
        found = {"limits": limits, "verdict": headline(self, limits), "failures": failures(self, limits)}
        return self.model_copy(update=found)

    def metric(self, key: str) -> float | None:
        test, _, name = key.partition(".")
        return self.tests[test].metrics.get(name) if test in self.tests else None


def read_results(path: Path) -> BenchResults:
    """From a run's folder, or any file in it."""
    folder = path.parent if path.is_file() else path
    return read_document(BenchResults, path if path.suffix == ".json" else folder / RESULTS_FILE)
