"""The bench at a terminal."""

import json
import shlex
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import typer

from console.cli.terminal import FAILED_EXIT, print_plain_table, progress, warn
from console.core.errors import InputError, unknown
from console.core.fields import checked, unit_of
from console.engine.emulation import Connect, EmulatorProcess, in_lock_step
from console.files.documents import read_document
from console.settings.device import DeviceSettings, hardware_names
from console.settings.device_profile import Profile, ProfileLimits, save_profile
from console.settings.emulator import FreeEmulator
from console.settings.scenario import flattened, load, merged, override
from console.workflows.bench import calibration
from console.workflows.bench.catalogue import PROMPTS, TESTS, usual_tests
from console.workflows.bench.client import BenchClient, BenchSetup
from console.workflows.bench.gain import gain_warning
from console.workflows.bench.limits import PassLimits, lines
from console.workflows.bench.messages import Done, Live, Lost, MeasureStep, Refused, RunTests, entry_text
from console.workflows.bench.request import BenchRequest, check_request, new_folder, tests_with_force
from console.workflows.bench.results import REPORT_FILE, DeviceInfo, read_results
from console.workflows.bench.settings import BenchSettings
from console.workflows.bench.summary import device_facts, metric_table, unlike
from drivers.traffic import FAULTS

_POLL_S = 0.02
_PRINT_EVERY_S = 0.5
_PRINTED_ENTRIES = 3


def set_options(connect: Connect) -> str:
    """The --set options that connect to an emulator, quoted for a shell."""
    words = []
    for key, value in flattened(connect, "master."):
        text = value if isinstance(value, str) else json.dumps(value)
        words += ["--set", f"{key}={text}"]
    return shlex.join(words)


def free_emulator(values: dict[str, Any], handle: list[str] | None) -> FreeEmulator:
    """An emulator's settings, with its handle's from the --handle options."""
    return checked(FreeEmulator, values | {"handle": dict(map(override, handle or ()))}, "emulator")


def read_settings(
    source: str, driver: str | None, port: str | None, overrides: list[str]
) -> tuple[DeviceSettings, BenchSettings]:
    """The device, from a scenario's `master` keys, and how to test it, from the `bench` keys."""
    own = [text for text in overrides if text.startswith("bench.")]
    plan = checked(BenchSettings, dict(map(_plan_override, own)), "--set bench")
    master = load(source, [text for text in overrides if text not in own]).master
    values = master.model_dump(include=set(DeviceSettings.model_fields))
    values["driver"] = driver or (master.driver if master.driver in hardware_names() else "serial")
    return checked(DeviceSettings, values | {"port": port or master.port}), plan


def _plan_override(text: str) -> tuple[str, Any]:
    """A note stays as it was typed: firmware 1.10 is not 1.1."""
    key, value = override(text.removeprefix("bench."))
    return key, text.partition("=")[2] if key == "note" else value


def read_run(
    tests: str | None, plan: BenchSettings, output: Path | None, arm: bool, limits: Path | None, compare: Path | None
) -> RunTests:
    """Everything is checked before the port is opened."""
    names = usual_tests(arm) if tests is None else tests.replace(",", " ").split()
    if strangers := [name for name in names if name not in TESTS]:
        raise InputError(f"--tests: {unknown('test', strangers[0], TESTS)}")
    pushing = tests_with_force(names, plan.soak_with_force)
    if pushing and not arm:
        raise InputError(f"the {pushing[0]} test moves the handle: clear its way, and add --arm")
    in_order = [name for name in TESTS if name in names]
    request = BenchRequest(in_order, plan, output or new_folder(Path()), arm)
    check_request(request)
    pass_limits = read_document(PassLimits, limits) if limits else PassLimits()
    earlier = read_results(compare) if compare else None
    return RunTests(request, pass_limits, earlier)


@contextmanager
def connected(
    device: DeviceSettings, emulator: FreeEmulator | None, lock_step: bool, parked: bool, quietly: bool
) -> Iterator[BenchClient]:
    """Unless quietly, it shows the handshake's traffic."""
    with ExitStack() as stack:
        setup = BenchSetup(device, parked=parked)
        if emulator:
            process = None if lock_step else stack.enter_context(closing(EmulatorProcess(emulator)))
            connect = process.connection(timeout_s=60) if process else in_lock_step(emulator)
            given = dict(flattened(device.model_dump(exclude_defaults=True, exclude={"port"})))
            device = checked(DeviceSettings, merged(connect or {}, given))
            setup = BenchSetup(device, True, emulator if lock_step else None)
        elif not device.port:
            raise InputError("give --port, as `farhand devices` lists them, or try --emulate")
        client = stack.enter_context(closing(BenchClient(setup)))
        about = _wait(client, (lambda live: None) if quietly else _Printer())
        for name, fact in device_facts(about).items():
            if fact:
                print(f"{name}: {fact}", flush=True)
        yield client


def test(client: BenchClient, run: RunTests) -> int:
    """Runs the tests and prints their results. Returns the exit status."""
    results = _do(client, run)
    for name, test in TESTS.items():
        if own := list(lines(name, results, run.limits, run.earlier)):
            table = metric_table(own, run.earlier is not None)
            print()
            print_plain_table([test.title, *table.headings[1:]], table.rows)
        if name in results.tests:
            for note in results.tests[name].notes:
                print(note)
    if warning := unlike(results, run.earlier):
        warn(warning)
    print(f"\n{results.verdict}. The report is {run.request.folder / REPORT_FILE}")
    for failure in results.failures:
        warn(failure)
    return FAILED_EXIT if results.failures else 0


def monitor(client: BenchClient) -> None:
    """Prints the port's traffic until interrupted."""
    with suppress(KeyboardInterrupt):
        _wait(client, _Printer())


def calibrate(client: BenchClient, arm: bool) -> None:
    """Asks its way through the calibration's steps, and saves the profile."""
    about: DeviceInfo = client.about  # type: ignore[assignment]
    if about.profile_problem and not about.profile_file:  # A file that is yet to be made is no problem.
        warn(about.profile_problem)
    if not arm and about.force_limit_n:
        warn("the force steps are left out; add --arm for them")
    draft = calibration.first_draft(about)
    for step in calibration.steps(about):
        if step.pushes and not arm:
            continue
        print(f"\n{step.title}. {step.instruction}")
        while typer.confirm("Measure now? No skips this step", default=True):
            try:
                measured = _do(client, MeasureStep(step, draft))
                answer = typer.prompt(step.question, type=float) if step.question else 0.0
                draft, found = calibration.applied(draft, step, measured, answer)
            except InputError as error:
                if client.lost:
                    raise
                warn(str(error))
            else:
                print(found)
                break
    path = save_profile(_with_limits(draft, about.profile), about.profile_file)
    print(f"Saved {path}")
    if not about.serial_number:
        print(f"This device has no serial number, so name its profile: --set {shlex.quote(f'master.profile={path}')}")


def _with_limits(draft: Profile, saved: Profile | None) -> Profile:
    print("\nLimits on the hand, and axes. Enter keeps a value. The console's force gain follows the force limit.")
    while True:
        limits = {
            key: typer.prompt(f"{info.title} ({unit_of(key)})", getattr(draft.limits, key), type=float)
            for key, info in ProfileLimits.model_fields.items()
        }
        axes = typer.prompt("Slave axes", draft.slave_axes or ",".join("xyz"[: len(draft.axes)]))
        try:
            profile = checked(Profile, draft.model_dump() | {"limits": limits, "slave_axes": axes})
        except InputError as error:
            warn(str(error))
            continue
        warning = gain_warning(saved, profile.limits.force_n)
        if not warning or typer.confirm(f"\n{warning}\nRaise the limit and the gain? No asks for the limits again"):
            return profile


def _do(client: BenchClient, job: RunTests | MeasureStep) -> Any:
    """Ctrl+C stops the job, and what it has found so far is kept."""
    client.start(job)
    with progress("Bench") as show:
        unsaid = set(PROMPTS)

        def follow(live: Live) -> None:
            show(live.share)
            if live.doing in unsaid:
                unsaid.remove(live.doing)
                warn(live.doing)

        try:
            return _wait(client, follow)
        except KeyboardInterrupt:
            client.cancel()
            return _wait(client, follow)


def _wait(client: BenchClient, follow: Callable[[Live], None]) -> Any:
    while not client.lost:
        for news in client.news():
            if isinstance(news, Refused | Lost):
                raise InputError(news.cause)
            if not isinstance(news, Live):
                return news.result if isinstance(news, Done) else news
            follow(news)
        time.sleep(_POLL_S)
    raise InputError("the device is no longer connected")  # The cause came along with the last result.


class _Printer:
    """Twice a second: the counts, the newest traffic, and the faults since the last time."""

    def __init__(self) -> None:
        self._due_s = 0.0
        self._printed_s = -1.0

    def __call__(self, live: Live) -> None:
        if time.monotonic() < self._due_s or not live.log:
            return
        self._due_s = time.monotonic() + _PRINT_EVERY_S
        recent = {*live.faults, *live.log[-_PRINTED_ENTRIES:]}
        entries = sorted((entry for entry in recent if entry.t_s > self._printed_s), key=lambda entry: entry.t_s)
        self._printed_s = live.log[-1].t_s
        counts = ", ".join(f"{FAULTS[kind].lower()} {count}" for kind, count in live.counts.items())
        print(f"\n{live.rate_hz:.0f} Hz; {counts}", *map(entry_text, entries), sep="\n", flush=True)
