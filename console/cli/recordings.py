"""Subcommands that read a recording."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from console.cli.running import Output, Overrides, tell_of_inputs
from console.cli.terminal import print_tables, progress, warn
from console.core.errors import InputError
from console.core.loading import for_good

Source = Annotated[Path, typer.Argument(metavar="RECORDING")]


def export(
    source: Source, output: Annotated[Path, typer.Option("-o", "--output", help="A .csv, .parquet or .mat file.")]
) -> None:
    """Write a recording as one row a tick."""
    from console.trials.export import export

    with progress("Exporting") as show:
        flaws = export(source, output, show)
    for flaw in flaws:
        warn(f"{source}: {flaw}")


def metrics(source: Source, as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Tracking error, force, link and timing statistics."""
    from console.trials.metrics import metrics

    with progress("Reading") as show:
        figures = metrics(source, show)
    for flaw in figures["flaws"]:
        warn(f"{source}: {flaw}")
    for note in figures["input_notes"]:
        warn(note)
    if as_json:
        print(json.dumps(figures, indent=2))
        return
    from console.trials.summary import headline, tables

    print_tables(headline(figures), tables(figures))


def figures(
    source: Annotated[str, typer.Argument(metavar="RECORDING|SCENARIO", help="A scenario is simulated first.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder for the files.")],
    overrides: Overrides = None,
    kind: Annotated[str, typer.Option("--format", help="png, svg or pdf.")] = "png",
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
            tell_of_inputs(path)
        elif overrides:
            raise InputError("--set changes a scenario, not a recording")
        print(*draw(path, output / f"{path.stem}.{kind}", show), sep="\n")
        _tell_of_flaws(path)


def replay(
    source: Annotated[Path | None, typer.Argument(metavar="[RECORDING|FOLDER]")] = None,
    beside: Annotated[Path | None, typer.Option("--beside", help="A second recording, laid over the first.")] = None,
    at_s: Annotated[float, typer.Option("--at", metavar="SECONDS", min=0, help="The moment to open at.")] = 0.0,
) -> None:
    """Open the review view. No device is started."""
    from console.trials.recording import Recording

    first = None if source is None or source.is_dir() else source
    if beside and first is None:
        raise InputError("--beside needs a first recording to lie beside")
    for path in (first, beside):
        if path:
            Recording(path)  # So that a bad one is named here, with no window.
    from console.ui.review.window import show

    show(source, at_s, beside)


def rerun(source: Source, output: Output, overrides: Overrides = None) -> None:
    """Repeat a recording's hand motion, open-loop, under another link, predictor or scheme."""
    with for_good():
        from console.settings.scenario import override
        from console.workflows.review.rerun import rerun

    with progress("Re-running") as show:
        rerun(source, dict(map(override, overrides or ())), output, show)
    _tell_of_flaws(source)
    tell_of_inputs(output)
    print(f"{output}: open-loop, so the hand did not react to the new settings")


def _tell_of_flaws(path: Path) -> None:
    from console.trials.recording import Recording

    recording = Recording(path)
    recording.read(["t_s"])  # The flaws are known once it has been read through.
    for flaw in recording.flaws():
        warn(f"{path}: {flaw}")
