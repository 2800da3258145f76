"""Subcommands that read a recording."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from console.cli.running import Overrides
from console.cli.terminal import print_tables, progress, warn
from console.errors import InputError

Source = Annotated[Path, typer.Argument(metavar="RECORDING")]


def export(
    source: Source, output: Annotated[Path, typer.Option("-o", "--output", help="A .csv, .parquet or .mat file.")]
) -> None:
    """Write a recording as one row a tick."""
    from console.trials.export import export

    with progress("Exporting") as show:
        if not export(source, output, show):
            warn(f"{source} was cut short; exported up to the cut")


def metrics(source: Source, as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Tracking error, force, link and timing statistics."""
    from console.trials.metrics import metrics

    with progress("Reading") as show:
        figures = metrics(source, show)
    if as_json:
        if not figures["complete"]:
            warn(f"{source} was cut short; the figures go up to the cut")
        print(json.dumps(figures, indent=2))
        return
    from console.trials.summary import headline, tables

    print_tables(headline(figures), tables(figures))


def figures(
    source: Annotated[str, typer.Argument(metavar="RECORDING|SCENARIO", help="A scenario is simulated first.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder for the PNG files.")],
    overrides: Overrides = None,
) -> None:
    """Draw recovered force, position tracking and force tracking."""
    from console.trials.figures import draw

    with TemporaryDirectory() as scratch, progress("Drawing") as show:
        path = Path(source)
        if path.suffix.lower() != ".mcap":
            from console.engine.simulate import simulate
            from console.settings.scenario import load

            path = Path(scratch, f"{path.stem}.mcap")
            simulate(load(source, overrides or ()), path, show)
        elif overrides:
            raise InputError("--set changes a scenario, not a recording")
        print(*draw(path, output, show), sep="\n")
