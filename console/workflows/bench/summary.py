"""A run in words, tables and curves, for the terminal, the window and the report."""

from collections.abc import Iterator
from itertools import compress

from console.core.formatting import precise_number
from console.trials.summary import SummaryTable
from console.workflows.bench.catalogue import METRICS
from console.workflows.bench.limits import MetricCheck, bounds_text
from console.workflows.bench.request import tests_with_force
from console.workflows.bench.results import BenchResults, Chart, DeviceInfo, Series
from drivers.tracking import VELOCITY_FILTER_S

HEADINGS = ["Metric", "Value", "Limit", "Verdict", "Earlier", "Change"]


def moment(iso: str) -> str:
    """An ISO time, to the minute."""
    return iso[:16].replace("T", " ")


def change(line: MetricCheck) -> str:
    """From the earlier run's value, in percent."""
    if line.value is None or not line.earlier or abs(line.earlier) < 1e-6:
        return ""
    return f"{100 * (line.value - line.earlier) / abs(line.earlier):+z.1f}%"


def metric_cells(line: MetricCheck) -> list[str]:
    value = precise_number(line.value)
    earlier = precise_number(line.earlier)
    return [METRICS[line.key], value, bounds_text(line.bounds), line.verdict, earlier, change(line)]


def metric_table(lines: list[MetricCheck], compared: bool) -> SummaryTable:
    shown = columns_shown(any(line.bounds for line in lines), compared)
    return SummaryTable(list(compress(HEADINGS, shown)), [list(compress(metric_cells(line), shown)) for line in lines])


def columns_shown(limited: bool, compared: bool) -> list[bool]:
    """Which of HEADINGS have anything to show."""
    return [True, True, limited, limited, compared, compared]


def watchdog_text(about: DeviceInfo) -> str:
    if about.watchdog_ms:
        return f"{about.watchdog_ms:g} ms"
    return "none: the last force stays on if the computer dies" if about.force_limit_n else "none, and no force"


def device_facts(about: DeviceInfo) -> dict[str, str]:
    emulator = "An emulator in virtual time" if about.lock_step else "An emulator"
    port = about.port if about.lock_step else f"{about.port} at {about.baud} baud"
    if about.virtual_port:
        port += ". A virtual port, so the device is taken for an emulator"
    profile = f"saved {moment(about.profile.saved)}" if about.profile else "none, so not calibrated"
    return {
        "Device": f"{about.name()}. {emulator}, not hardware" if about.emulated else about.name(),
        "Port": port,
        "Axes": str(about.axes),
        "Firmware": about.firmware,
        "Watchdog": watchdog_text(about),
        "Force limit": f"{about.force_limit_n:g} N",
        "Profile": f"{profile}. {about.profile_note}" if about.profile_note else profile,
    }


def run_facts(results: BenchResults) -> dict[str, str]:
    plan = results.plan
    device = results.device
    pushed = f"along {plan.axis}, at up to {_test_force_n(results):g} N"
    return device_facts(device) | {
        "Driver options": ", ".join(f"{key} = {value}" for key, value in device.options.items()),
        "Started": results.started,
        "Note": plan.note,
        "Force tests": pushed if tests_with_force(list(results.tests), plan.soak_with_force) else "",
        "Velocity filter": f"first order, {1000 * VELOCITY_FILTER_S:g} ms",
        "Computer": f"{results.computer}; Farhand {results.farhand}",
    }


def unlike(results: BenchResults, earlier: BenchResults | None) -> str:
    """A warning, if the two runs differ in something that moves their figures."""
    if earlier is None:
        return ""
    now = _conditions(results)
    then = _conditions(earlier)
    found = [f"{name} ({now[name]}, earlier {then[name]})" for name in now if now[name] != then[name]]
    return f"These runs are not alike. They differ in {', '.join(found)}." if found else ""


def _conditions(results: BenchResults) -> dict[str, str]:
    device = results.device
    emulation = "real time" if device.emulated else "none"
    return {
        "driver": device.driver,
        "serial number": device.serial_number or "none",
        "axis": results.plan.axis,
        "test force": f"{_test_force_n(results):g} N",
        "emulation": "lock step" if device.lock_step else emulation,
    }


def _test_force_n(results: BenchResults) -> float:
    return min(results.plan.force_n, results.device.force_limit_n)


def curves(test: str, chart: Chart, earlier: BenchResults | None) -> Iterator[tuple[Series, bool]]:
    """Each with whether it is the earlier run's. Of that, only the first curve is drawn."""
    yield from ((each, False) for each in chart.series)
    if earlier is None or test not in earlier.tests:
        return
    for old in earlier.tests[test].charts:
        if old.title == chart.title and old.series:
            yield old.series[0].model_copy(update={"name": "earlier"}), True
