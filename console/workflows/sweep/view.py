"""What the window shows of a sweep. It has these done in another process."""

import pickle
from io import BytesIO
from pathlib import Path
from typing import Any

from console.core.formatting import number
from console.workflows.sweep import plots, report, results, runner
from console.workflows.sweep.columns import FAILED, NOT_RUN
from console.workflows.sweep.combinations import Progress, planned
from console.workflows.sweep.grid import Options, Sweep
from console.workflows.sweep.values import worded

_DPI = 100
_MOST_FAILURES = 3  # The table has them all.


def check(sweep: Sweep, progress: Progress) -> bytes:
    """The plan goes through the window unopened, since loading its modules would hold the window up."""
    return pickle.dumps(planned(sweep, progress))


def run(plan: bytes, folder: Path, options: Options, progress: Progress) -> str:
    return runner.run(pickle.loads(plan), folder, options, progress).summary()


def settle(progress: Progress) -> None:
    """Jobs end in order, so this one's end tells that a cancelled sweep has written its tables."""


def overview(folder: Path, progress: Progress) -> dict[str, Any]:
    """Plain data, so that the window imports nothing to receive it."""
    found = results.read(folder)
    fixed = [key for key, values in found.manifest.levels.items() if len(values) == 1]
    names = [name for name in found.columns if name not in fixed and any(row[name] is not None for row in found.rows)]
    main = found.main_measures()
    known = found.measures()

    failures = [f"Run {row['run']} failed: {row['cause']:.200}." for row in found.rows if row["outcome"] == FAILED]

    def text(name: str, value: Any) -> str:
        if value is None:
            return ""
        return number(value) if isinstance(value, float) and name not in found.manifest.levels else worded(value)

    return {
        "headline": found.headline(),
        "complete": all(row["outcome"] not in (FAILED, NOT_RUN) for row in found.rows),
        "notes": [*report.notes(found), *failures[:_MOST_FAILURES]],
        "measures": {name: known[name].heading for name in (*(name for name in main if name != results.WHOLE), *known)},
        "headings": names,
        "rows": ["\0".join(text(name, row[name]) for name in names) for row in found.rows],
    }


def picture(folder: Path, measure: str, scale: float, progress: Progress) -> bytes:
    """One measure's plot as a PNG. `scale` is the screen's pixel ratio."""
    data = BytesIO()
    plots.figure(results.read(folder), measure).savefig(data, format="png", dpi=_DPI * scale)
    return data.getvalue()
