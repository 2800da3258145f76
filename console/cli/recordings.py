"""Subcommands that read a recording."""

import json
from pathlib import Path
from typing import Annotated

import typer

from console.cli.terminal import progress, warn

Source = Annotated[Path, typer.Argument(metavar="RECORDING")]


def export(
    source: Source, output: Annotated[Path, typer.Option("-o", "--output", help="A .csv, .parquet or .mat file.")]
) -> None:
    """Write a recording as one row a tick."""
    from console.trials.export import export

    with progress("Exporting") as show:
        if not export(source, output, show).complete:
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
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from console.trials.summary import headline, tables

    console = Console(markup=False, highlight=False, emoji=False)
    console.print(headline(figures))
    for (first, *others), rows in tables(figures):
        table = Table(first, *(Column(heading, justify="right") for heading in others), box=box.SIMPLE_HEAD)
        for row in rows:
            table.add_row(*row)
        console.print(table)
