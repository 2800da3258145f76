"""The farhand command. Each subcommand imports what it needs only when it runs."""

import os
import sys
from collections.abc import Callable

import typer

from console.cli import hardware, predicting, recordings, running, studying, sweeping
from console.cli.terminal import write_any_text
from console.core.errors import InputError

app = typer.Typer(
    help="Teleoperation under delay and packet loss. With no command, or only a SCENARIO, opens the console.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
COMMANDS: dict[str, Callable[..., None]] = {
    "open": running.open_console,
    "run": running.run,
    "simulate": running.simulate,
    "export": recordings.export,
    "metrics": recordings.metrics,
    "figures": recordings.figures,
    "replay": recordings.replay,
    "rerun": recordings.rerun,
    "train": predicting.train,
    "evaluate": predicting.evaluate,
    "sweep": sweeping.sweep,
    **hardware.COMMANDS,
}
for name, command in COMMANDS.items():
    app.command(name)(command)
app.add_typer(studying.app, name="study")


def main() -> None:
    """The entry point. Bad input ends it with one line on standard error, and exit status 1."""
    # The matrices are tiny, and idle BLAS threads spin on cores that the loop needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    write_any_text()
    arguments = sys.argv[1:]
    if arguments == ["--version"]:
        from importlib.metadata import version

        print(version("farhand"))
        return
    if not arguments or arguments[0] not in (*COMMANDS, "study", "-h", "--help"):
        arguments.insert(0, "open")
    try:
        app(arguments, prog_name="farhand")
    except InputError as error:
        sys.exit(f"farhand: {error}")
