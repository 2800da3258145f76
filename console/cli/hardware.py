"""Subcommands for devices."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from console.cli.terminal import interrupt_on_terminate


def emulate(
    file: Annotated[Path | None, typer.Option(help="Motion to replay. Without it, a simulated hand moves.")] = None,
    columns: Annotated[str | None, typer.Option(help="For x, y and z: headings, or numbers from 1.")] = None,
    units: Annotated[str | None, typer.Option(help="m, cm, mm, um or in.")] = None,
    time_column: Annotated[str | None, typer.Option(help="A heading, or a number from 1.")] = None,
    time_units: Annotated[str | None, typer.Option(help="s, ms, us or ns.")] = None,
    rate_hz: Annotated[float | None, typer.Option(help="Replaces the time column.")] = None,
    axes: Annotated[int, typer.Option(min=1, max=3)] = 3,
    orientation: Annotated[bool, typer.Option("--orientation", help="Report an orientation too.")] = False,
    tcp: Annotated[bool, typer.Option("--tcp", help="Use a loopback socket, as on Windows.")] = False,
) -> None:
    """Serve Farhand's serial protocol on a pseudo-terminal. Prints the port, and runs until interrupted."""
    from pydantic import ValidationError

    from console.engine.emulation import emulate
    from console.settings.fields import input_error
    from console.settings.motion import MotionSettings

    values = {"file": file, "units": units, "time_units": time_units, "rate_hz": rate_hz}
    try:
        motion = MotionSettings.model_validate(values | {"columns": columns or (), "time_column": time_column})
    except ValidationError as error:
        raise input_error(error, "emulate") from error
    interrupt_on_terminate()
    with suppress(KeyboardInterrupt):
        emulate(motion, lambda port: print(port, flush=True), lambda: True, axes, orientation, tcp)


COMMANDS = {"emulate": emulate}
