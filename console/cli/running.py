"""Subcommands that run a scenario."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from console.cli.shadowing import shadowing
from console.cli.terminal import progress, warn
from console.core.errors import InputError
from console.core.loading import for_good

if TYPE_CHECKING:
    from console.engine.session import Session

_HEARTBEAT_S = 0.02
_PRINTED_EVENTS = ("fault", "stop", "overload", "view", "task")

Source = Annotated[str, typer.Argument(metavar="SCENARIO", help="A TOML file or a bundled name.")]
Overrides = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override any key.")]
Output = Annotated[Path, typer.Option("-o", "--output", help="The recording to make. It must not exist.")]
Parked = Annotated[bool, typer.Option("--parked", help="Say that a 2DIY's handle is at home now.")]


def _logged_session() -> "Session":
    from console.engine import log
    from console.engine.session import Session

    log.start()
    with log.overhearing("Servo"):
        return Session()


def open_console(source: Source = "", overrides: Overrides = None) -> None:
    """Open the console, with its last settings unless a SCENARIO or --set is given."""
    with _logged_session() as session:  # First, so that the servo loads while the window does.
        with for_good():
            from console.settings.preferences import Preferences
            from console.settings.scenario import load

            asked_for = load(source or "default", overrides or ()) if source or overrides else None
            preferences = Preferences(asked_for)
            session.start(preferences.scenario)
            from console.ui.app import show

        show(session, preferences.scenario, preferences=preferences)


def run(
    source: Source,
    output: Output,
    overrides: Overrides = None,
    window: Annotated[bool, typer.Option("--window", help="Show the console.")] = False,
    arm: Annotated[bool, typer.Option("--arm", help="Let a physical device push on the hand.")] = False,
    parked: Parked = False,
    shadows: Annotated[
        list[str] | None,
        typer.Option("--shadow", metavar="NAME[=WEIGHTS]", help="Print a predictor's live errors; repeatable."),
    ] = None,
) -> None:
    """Run and record for duration_s in real time."""
    from console.engine.messages import Ended

    with _logged_session() as session:
        from console.settings.scenario import load
        from console.trials.recorder import check_new

        scenario = load(source, overrides or ())
        check_new(output)
        if window and shadows:
            raise InputError("--shadow prints to the terminal; in the console, use Predictors, then Live")

        def start() -> None:
            session.start(scenario, timed=True, arm=arm, record=output, parked=parked)

        if window:
            from console.ui.app import show

            notices = show(session, scenario, start)
        elif scenario.master.driver == "pointer":
            raise InputError("the pointer driver needs the window: add --window")
        else:
            with shadowing(session, shadows) as follow:
                start()
                notices = _watch(session, scenario.duration_s, follow)
    notices += session.notices
    _tell(notices, output)
    reason = next((notice.reason for notice in notices if isinstance(notice, Ended)), "closed")
    if reason != "finished":
        raise InputError(f"the run ended early: {reason}")


def _watch(session: "Session", duration_s: float, follow: Callable[[], None]) -> list[object]:
    """Keeps the run's heartbeat going until it ends. Returns its notices."""
    from console.engine import log
    from console.engine.messages import Ended, Refused
    from console.engine.session import Failed

    notices: list[object] = []
    with progress("Running") as show:
        while True:
            session.beat(session.run)
            while session.notices:
                notice = session.notices.popleft()
                notices.append(notice)
                log.note(notice)
                if isinstance(notice, Ended | Refused | Failed):
                    return notices
            show(session.recorder.duration_s / duration_s if session.recorder else 0.0)
            follow()
            time.sleep(_HEARTBEAT_S)


def simulate(source: Source, output: Output, overrides: Overrides = None) -> None:
    """Run and record in virtual time, as fast as possible."""
    with for_good():
        from console.engine.simulate import simulate
        from console.settings.scenario import load

        scenario = load(source, overrides or ())
        with progress("Simulating") as show:
            events, duration_s = simulate(scenario, output, show)
    _tell(list(events), output)
    print(f"{output}: {duration_s:g} s in virtual time")


def _tell(notices: list[object], output: Path) -> None:
    from console.engine.messages import Refused
    from console.engine.session import Failed, Saved
    from console.protocol.signals import Event

    started = False
    for notice in notices:
        if isinstance(notice, Event) and notice.kind in _PRINTED_EVENTS:
            warn(f"{notice.kind} at {notice.t_s:.3f} s: {notice.text}")
        elif isinstance(notice, Saved):
            started = True
            print(f"{output}: {notice.duration_s:.1f} s in real time")
        elif isinstance(notice, Failed) or (isinstance(notice, Refused) and not started and not output.exists()):
            raise InputError(notice.cause)
    tell_of_inputs(output)


def tell_of_inputs(recording: Path) -> None:
    """Prints what was repaired or left out in reading the run's motion file or trace."""
    from console.trials.recording import glance, input_notes

    with suppress(InputError):  # A run that ended at once leaves nothing to tell of.
        for note in input_notes(glance(recording)[0]):
            warn(note)
