"""farhand study: everything but seating a participant, which takes the window."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from console.cli.terminal import print_tables, progress, warn
from console.core.errors import InputError

if TYPE_CHECKING:
    from console.workflows.study.store import Study

app = typer.Typer(help="Plan, dry-run, check, export and report a user study.", no_args_is_help=True)
Source = Annotated[str, typer.Argument(metavar="PROTOCOL", help="A TOML file or a bundled name.")]
Folder = Annotated[Path, typer.Argument(metavar="FOLDER", help="A study's folder.")]
Pseudonym = Annotated[str, typer.Argument(metavar="PARTICIPANT")]
Reason = Annotated[str, typer.Option(help="Kept in the study's record.")]


@app.command()
def plan(
    source: Source,
    output: Annotated[Path | None, typer.Option("-o", "--output", help="A .csv, .parquet or .mat file.")] = None,
) -> None:
    """Write one row a trial, and show what each condition runs with and how well the order balances."""
    from console.workflows.study.conditions import conditions
    from console.workflows.study.counterbalancing import balance
    from console.workflows.study.export import write_plan
    from console.workflows.study.protocol_files import load
    from console.workflows.study.schedule import Design
    from console.workflows.study.store import Study

    is_study = Path(source, "study.json").is_file()
    design = Study(Path(source), write=False).design() if is_study else Design(load(source))
    if output is not None:
        write_plan(design, output)
    even = balance(design.protocol)
    print_tables(even.verdict, even.tables)
    runs_with = conditions(design)
    print_tables(runs_with.inherited or "What each condition runs with:", [runs_with.table, runs_with.shared])


@app.command()
def new(source: Source, folder: Folder) -> None:
    """Make a study folder, to be run from the Study workspace."""
    from console.workflows.study.conditions import conditions
    from console.workflows.study.protocol_files import load
    from console.workflows.study.registry import remember
    from console.workflows.study.store import Study

    with Study.create(folder, load(source)) as study:
        remember(study.folder)
        if inherited := conditions(study.design()).inherited:
            warn(inherited)
    print(folder)


@app.command()
def amend(folder: Folder, source: Source, reason: Reason = "") -> None:
    """Change the protocol. Once it is frozen, this is recorded as an amendment."""
    from console.workflows.study.protocol_files import load
    from console.workflows.study.status import headline
    from console.workflows.study.store import Study

    with Study(folder) as study:
        study.revise(load(source), reason)
        print(headline(study))


@app.command()
def status(folder: Folder) -> None:
    """Show where each participant has got to."""
    from console.workflows.study.status import headline, losses, people
    from console.workflows.study.store import Study

    study = Study(folder, write=False)
    print_tables(f"{study.protocol.title}. {headline(study)}", [people(study)])
    if study.missing:
        warn(losses(study))


@app.command("dry-run")
def dry_run(
    source: Source,
    output: Annotated[Path, typer.Option("-o", "--output", help="A new folder, or an unfinished dry run.")],
    participants: Annotated[int | None, typer.Option(min=1, help="Only the first so many.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, max=1024, help="Unset: one for each core.")] = None,
) -> None:
    """Run the study with simulated participants, through to the tables and the report."""
    from console.workflows.study.dry_run import dry_run
    from console.workflows.study.protocol_files import load

    protocol = load(source)
    with progress("Simulating") as show:
        counts = dry_run(protocol, output, participants, workers, show)
    print(counts.summary(), counts.folder / "results", sep="\n")
    _fail(counts.failures)


@app.command()
def export(
    folder: Folder,
    output: Annotated[Path | None, typer.Option("-o", "--output", help="Unset: the study's results folder.")] = None,
    form: Annotated[str, typer.Option("--format", help="csv, parquet or mat.")] = "csv",
    streams: Annotated[bool, typer.Option("--streams", help="Also each recording, as one row a tick.")] = False,
) -> None:
    """Write the trials, the answers and the column dictionary."""
    from console.workflows.study.export import export

    with _settled(folder, output), progress("Exporting") as show:
        print(export(folder, output, form, streams, show))


@app.command()
def report(
    folder: Folder,
    output: Annotated[Path | None, typer.Option("-o", "--output", help="Unset: in the study's results folder.")] = None,
) -> None:
    """Write the methods, plots and statistics as one .html or .pdf file."""
    from console.workflows.study.report import write

    with _settled(folder, output), progress("Analysing") as show:
        print(write(folder, output, show))


@app.command()
def verify(folder: Folder) -> None:
    """Recompute every score from its recording, and compare."""
    from console.workflows.study.verify import verify

    with progress("Checking") as show:
        verdict = verify(folder, show)
    print(verdict.summary())
    _fail(verdict.faults)


@app.command()
def dropout(folder: Folder, participant: Pseudonym, reason: Reason = "") -> None:
    """Keep a participant's data out of the analysis, and free their order for a replacement."""
    from console.workflows.study.store import Study

    with Study(folder) as study:
        study.drop_out(participant, reason)


@app.command()
def withdraw(
    folder: Folder, participant: Pseudonym, yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False
) -> None:
    """Delete all of a participant's data, and the study's exports and reports."""
    from console.workflows.study.store import Study

    with Study(folder) as study:
        count = len(study.person(participant).attempts)
        if not yes:
            typer.confirm(f"Delete {participant}'s {count} recordings and all their answers for good?", abort=True)
        study.withdraw(participant)
    print("Deleted. Copies outside the study's folder, such as backups, are yours to delete.")


@contextmanager
def _settled(folder: Path, output: Path | None) -> Iterator["Study"]:
    """Scores what a crash left. A study that is in use, or read-only, can still be written out elsewhere."""
    from console.workflows.study.running import recover
    from console.workflows.study.status import losses
    from console.workflows.study.store import Study

    try:
        study = Study(folder)
    except InputError:
        if output is None or output.resolve().is_relative_to(folder.resolve()):
            raise
        study = Study(folder, write=False)
    with study:
        if study.writable:
            recover(study)
        if study.missing:
            warn(losses(study))
        yield study


def _fail(faults: list[str]) -> None:
    for fault in faults:
        warn(fault)
    if faults:
        raise typer.Exit(1)
