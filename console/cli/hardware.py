"""Subcommands for devices."""

import json
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from console.cli.running import Overrides, Parked
from console.cli.terminal import interrupt_on_terminate, print_plain_table, warn
from console.core.errors import InputError

Handle = Annotated[
    list[str] | None,
    typer.Option("--handle", metavar="KEY=VALUE", help="Of the emulator's free handle, such as mass_kg=0.2."),
]


def devices(as_json: Annotated[bool, typer.Option("--json", help="For scripts.")] = False) -> None:
    """List serial ports with their USB identity. No port is opened."""
    from console.workflows.bench.ports import port_table

    table = port_table()
    if as_json:
        keys = [heading.lower().replace(" ", "_") for heading in table.headings]
        print(json.dumps([dict(zip(keys, row, strict=True)) for row in table.rows], indent=2))
    elif table.rows:
        print_plain_table(table.headings, table.rows)
    else:
        print("No serial ports. Plug a device in, or try `farhand emulate`.")


def emulate(
    driver: Annotated[str, typer.Option(help="serial, lines, haply-2diy, inverse3, simplefoc or odrive.")] = "serial",
    file: Annotated[
        Path | None, typer.Option(help="Motion to replay. Without it, a simulated hand does the task.")
    ] = None,
    columns: Annotated[str | None, typer.Option(help="For x, y and z: headings, or numbers from 1.")] = None,
    units: Annotated[str | None, typer.Option(help="m, cm, mm, um or in.")] = None,
    time_column: Annotated[str | None, typer.Option(help="A heading, or a number from 1.")] = None,
    time_units: Annotated[str | None, typer.Option(help="s, ms, us or ns.")] = None,
    rate_hz: Annotated[float | None, typer.Option(help="Replaces the time column.")] = None,
    free: Annotated[bool, typer.Option("--free", help="No hand: a free handle, for the bench.")] = False,
    handle: Handle = None,
    axes: Annotated[int | None, typer.Option(min=1, max=3, help="For serial (3) and lines (1).")] = None,
    orientation: Annotated[bool, typer.Option("--orientation", help="For serial: report one too.")] = False,
    model: Annotated[str, typer.Option(help="For haply-2diy: v3, v2 or dev-kit.")] = "v3",
    tcp: Annotated[bool, typer.Option("--tcp", help="Use a loopback socket, as off Linux.")] = False,
) -> None:
    """Serve a device's protocol on a pseudo-terminal. Prints the port, and runs until interrupted."""
    from console.cli.benching import free_emulator, set_options
    from console.core.fields import checked
    from console.engine.emulation import Connect, Emulated, emulate
    from console.settings.emulator import HeldEmulator

    def announce(connect: Connect) -> None:
        print(connect["port"], flush=True)
        if sys.stderr.isatty():
            warn(f"connect with {set_options(connect)}")

    values = {"driver": driver, "axes": axes, "orientation": orientation, "model": model}
    motion = {
        "file": file,
        "columns": columns or (),
        "units": units,
        "time_column": time_column,
        "time_units": time_units,
        "rate_hz": rate_hz,
    }
    if axes and driver not in ("serial", "lines"):
        raise InputError(f"--axes is for serial and lines; {driver} has its own number")
    if file and (free or handle):
        raise InputError("a free handle replays no file: give --file or --free, not both")
    settings: Emulated
    if free or handle:
        settings = free_emulator(values, handle)
    else:
        settings = checked(HeldEmulator, values | {"motion": motion}, "emulate")
    interrupt_on_terminate()
    with suppress(KeyboardInterrupt):
        emulate(settings, announce, lambda: True, tcp)


def bench(
    source: Annotated[str, typer.Argument(metavar="SCENARIO", help="Its master settings are used.")] = "default",
    driver: Annotated[str | None, typer.Option(help="As master.driver. The default is serial.")] = None,
    port: Annotated[str | None, typer.Option(help="As master.port: a name, or usb:SERIAL.")] = None,
    overrides: Overrides = None,
    tests: Annotated[str | None, typer.Option(help="Of timing, noise, dynamics, wall, watchdog, soak.")] = None,
    arm: Annotated[bool, typer.Option("--arm", help="Let the motor move the handle. Keep hands clear.")] = False,
    parked: Parked = False,
    limits: Annotated[Path | None, typer.Option(help="A TOML file of pass limits.")] = None,
    compare: Annotated[Path | None, typer.Option(help="An earlier run's folder.")] = None,
    output: Annotated[Path | None, typer.Option("-o", "--output", help="A new folder for the results.")] = None,
    monitor: Annotated[bool, typer.Option("--monitor", help="Show the traffic instead, until interrupted.")] = False,
    calibrate: Annotated[bool, typer.Option("--calibrate", help="Go through the calibration instead.")] = False,
    emulated: Annotated[bool, typer.Option("--emulate", help="Test the driver's emulator.")] = False,
    lock_step: Annotated[bool, typer.Option("--lock-step", help="The same, in virtual time.")] = False,
    handle: Handle = None,
) -> None:
    """Test a device and write a report. --set takes master.* and bench.* keys. Exits with 3 if it fails."""
    from console.cli import benching

    if monitor and calibrate:
        raise InputError("give --monitor or --calibrate, not both")
    emulated = emulated or lock_step
    if handle and not emulated:
        raise InputError("--handle is for --emulate and --lock-step")
    if port and emulated:
        raise InputError("an emulator brings its own port: leave out --port")
    device, plan = benching.read_settings(source, driver, port, overrides or [])
    emulator = None
    if emulated:
        emulator = benching.free_emulator({"driver": device.driver, "model": device.haply.model}, handle)
    run = None if monitor or calibrate else benching.read_run(tests, plan, output, arm, limits, compare)
    interrupt_on_terminate()
    with benching.connected(device, emulator, lock_step, parked, quietly=not monitor) as client:
        if run:
            raise typer.Exit(benching.test(client, run))
        if monitor:
            benching.monitor(client)
        else:
            benching.calibrate(client, arm)


COMMANDS: dict[str, Callable[..., None]] = {"devices": devices, "emulate": emulate, "bench": bench}
