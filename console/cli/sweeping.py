"""The sweep subcommand."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from console.cli.running import Overrides
from console.cli.terminal import FAILED_EXIT, progress, warn
from console.core.errors import InputError

if TYPE_CHECKING:
    from console.workflows.sweep.grid import Sweep

_MOST_FAILURES = 10


def sweep(
    source: Annotated[
        str, typer.Argument(metavar="SCENARIO", help="A scenario, a sweep's file, or a sweep's folder to resume.")
    ],
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="A new folder, or this sweep's own to resume.")
    ] = None,
    varied: Annotated[
        list[str] | None,
        typer.Option("--vary", metavar="KEY=VALUES", help="As in 0,400,800 or '0..800 by 200'; repeatable."),
    ] = None,
    seeds: Annotated[str | None, typer.Option(help="As in 1..5 or 3,7. By default, the scenario's one.")] = None,
    overrides: Overrides = None,
    workers: Annotated[int | None, typer.Option(min=1, max=1024, help="Runs at once. By default, all cores.")] = None,
    scheduler: Annotated[str, typer.Option(metavar="ADDRESS", help="Use this Dask scheduler's cluster.")] = "",
    keep_recordings: Annotated[bool, typer.Option("--keep-recordings", help="Keep each run's recording.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Check every combination, and run nothing.")] = False,
) -> None:
    """Run a grid of scenario keys and seeds in virtual time."""
    from console.workflows.sweep import results, runner, store
    from console.workflows.sweep.columns import FAILED
    from console.workflows.sweep.combinations import planned

    folder = output
    if folder is None and (Path(source) / store.MANIFEST).is_file():
        folder = Path(source)
    if folder is None and not check:
        raise InputError("give a folder for the results: -o FOLDER")
    wanted = _wanted(source, varied or [], seeds, overrides or [])
    with progress("Checking") as report:
        plan = planned(wanted, report)
    print(wanted.size(), flush=True)
    if check or folder is None:
        return
    try:
        with progress("Sweeping") as report:
            counts = runner.run(plan, folder, runner.Options(workers, scheduler, keep_recordings), report)
    except KeyboardInterrupt:
        raise InputError("stopped. What was done is kept, and the same command goes on from there") from None
    from console.workflows.sweep.report import notes

    found = results.read(folder)
    print(counts.summary(), found.headline(), *notes(found), f"Wrote {folder / store.REPORT} and runs.csv", sep="\n")
    if failed := [row for row in found.rows if row["outcome"] == FAILED]:
        for row in failed[:_MOST_FAILURES]:
            warn(f"run {row['run']} failed: {row['cause']}")
        raise typer.Exit(FAILED_EXIT)


def _wanted(source: str, varied: list[str], seeds: str | None, overrides: list[str]) -> "Sweep":
    from console.core.fields import checked
    from console.settings.scenario import override
    from console.workflows.sweep import grid

    axes: dict[str, str] = {}
    for text in varied:
        key, equals, values = text.partition("=")
        if not equals or key.strip() in axes:
            raise InputError(f"--vary {key}: give each key once, as key=value,value")
        axes[key.strip()] = values
    start = grid.read(source)
    settings = dict(map(override, overrides))
    if both := settings.keys() & {*axes, *start.grid}:
        raise InputError(f"{min(both)} is both set and varied")
    changes = {"grid": start.grid | axes, "settings": start.settings | settings, "seeds": seeds or start.seeds}
    return checked(grid.Sweep, start.model_dump() | changes)
