"""A device on the bench: opening it, and taking it through tests and calibration steps."""

import os
import platform
from collections.abc import Callable, MutableSequence
from contextlib import closing
from datetime import datetime
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import drivers
from console.core.errors import InputError
from console.engine.devices import corrected, open_driver
from console.engine.emulation import make_emulator
from console.files.documents import write_document
from console.settings.device import DeviceSettings
from console.settings.device_profile import Profile, ProfileLimits, find_profile, with_geometry
from console.settings.emulator import FreeEmulator
from console.workflows.bench import calibration
from console.workflows.bench.catalogue import TESTS
from console.workflows.bench.errors import Aborted, Stopped
from console.workflows.bench.force_gate import ForceGate
from console.workflows.bench.limits import PassLimits
from console.workflows.bench.procedures import ProcedureRun
from console.workflows.bench.raw import RawLog
from console.workflows.bench.request import BenchRequest, check_request, tests_with_force
from console.workflows.bench.results import RESULTS_FILE, BenchResults, DeviceInfo, ProcedureResult
from console.workflows.bench.settings import BenchSettings
from drivers import DeviceError
from drivers.emulators.lockstep import LockstepPort
from drivers.port import Port, SerialPort
from drivers.ports import is_virtual
from drivers.serial_driver import SerialDriver

_LOCK_STEP_LIMITS = ProfileLimits(wall_sweep_n_m=20_000)  # There is no motor.
_NOT_STOPPED = "the port did not take the stop, so force may still be on: switch the motor off"


def open_port(settings: DeviceSettings, lock_step: FreeEmulator | None, board: MutableSequence[float] | None) -> Port:
    """The device's port, or with `lock_step` that of an emulator in virtual time."""
    kind = drivers.find(settings.driver)
    if not issubclass(kind, SerialDriver):
        raise InputError(f"the bench is for devices on a serial port, and {settings.driver} is not one")
    if lock_step:
        return LockstepPort(make_emulator(lock_step, board))
    if not settings.port:
        raise InputError("no port is chosen")
    try:
        return SerialPort(settings.port, settings.baud or kind.usual_baud)
    except DeviceError as error:
        raise InputError(str(error)) from error


class Bench:
    def __init__(
        self,
        settings: DeviceSettings,
        port: Port,
        emulated: bool = False,
        watch: Callable[[bool], None] = lambda armed: None,
        progress: calibration.Progress = lambda share, doing: None,
        parked: bool = False,
    ) -> None:
        settings = with_geometry(settings, port.usb_serial_number)
        driver = open_driver(settings, {"port": port, "parked": parked})
        assert isinstance(driver, SerialDriver)
        self._driver = driver
        self._settings = settings
        self._emulated = emulated
        self._progress = progress
        self.gate = ForceGate(driver, corrected(driver, None), watch)
        self._zeroed = False
        self.load_profile(settings.profile)

    def load_profile(self, path: Path | None) -> None:
        """One that does not fit is left aside, so that the device can be calibrated again."""
        driver = self._driver
        problem = ""
        note = ""
        self._settings = self._settings.model_copy(update={"profile": path})
        try:
            path, profile, note = find_profile(self._settings, driver)
        except InputError as error:
            new_file = path if path and not path.exists() else None  # A calibration is saved there.
            path = new_file
            profile = None
            problem = str(error)
        self.gate.device = corrected(driver, profile)
        virtual = is_virtual(driver.port.name)
        self.about = DeviceInfo(
            driver=self._settings.driver,
            port=driver.port.name,
            baud=driver.port.baud,
            options=self._settings.driver_options(),
            serial_number=driver.serial_number,
            usb_serial_number=driver.port.usb_serial_number,
            firmware=driver.firmware,
            axes=driver.axes,
            watchdog_ms=driver.watchdog_ms,
            force_limit_n=self.gate.device.limits.force_n,
            emulated=self._emulated or virtual or driver.serial_number.startswith("EMULATOR"),
            virtual_port=virtual and not self.gate.lock_step,
            lock_step=self.gate.lock_step,
            profile=profile,
            profile_file=path,
            profile_problem=problem,
            profile_note=note,
        )

    def run(self, request: BenchRequest, limits: PassLimits | None = None) -> BenchResults:
        """The results file is brought up to date after each test."""
        check_request(request)
        if self.about.profile_problem:
            raise InputError(self.about.profile_problem)
        if "xyz".index(request.plan.axis) >= self.about.axes:
            raise InputError(f"this device has no {request.plan.axis} axis")
        try:
            request.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make {request.folder}: {error.strerror}") from error
        self.gate.resume()
        nice = f", niceness {os.nice(0)}" if self.gate.priority == "normal" and hasattr(os, "nice") else ""
        results = BenchResults(
            farhand=version("farhand"),
            started=datetime.now().astimezone().isoformat(timespec="seconds"),
            computer=f"{platform.system()} {platform.release()}, {self.gate.priority} priority{nice}",
            device=self.about,
            plan=request.plan,
            tests=dict.fromkeys(request.tests, ProcedureResult(problem="not run")),
        )
        self.gate.pause()
        for done, name in enumerate(request.tests):
            if not request.armed and tests_with_force([name], request.plan.soak_with_force):
                outcome = ProcedureResult(problem="not run, since the watchdog test failed")
                go_on = True
            else:
                outcome, go_on = self._test(name, request, done)
            if request.armed and not self.gate.pause():
                problem = "; ".join(filter(None, (outcome.problem, _NOT_STOPPED)))
                outcome = outcome.model_copy(update={"problem": problem})
                go_on = False
            if name == "watchdog" and outcome.problem:
                request = request._replace(armed=False)
            results.tests[name] = outcome
            results = results.judged(limits or PassLimits())
            write_document(results, request.folder / RESULTS_FILE)
            if not go_on:
                break
        return results

    def measure(self, step: calibration.CalibrationStep, draft: Profile) -> list[float]:
        """For a calibration step. Until it is saved, a draft raises no limit."""
        if step.kind == "scale" and not self._zeroed:  # Many sensors count from wherever they were switched on.
            raise InputError("the scale is measured from the zero, so do the Zero step first, on this connection")
        gate = self.gate
        saved = self.gate.device
        usual = BenchSettings()
        draft = calibration.cautious(draft).model_copy(update={"limits": self._limits()})
        scale = self._driver.jumps.scale
        gate.device = corrected(self._driver, draft)
        try:
            gate.wake()
            gate.begin(step.axis, usual.force_n if step.pushes else 0.0, usual.travel_mm / 1000)
            measured = calibration.measure(gate, step, self._progress)
            if step.kind == "zero":
                self._zeroed = True
            return measured
        except (Aborted, DeviceError) as error:
            raise InputError(str(error)) from error
        finally:
            gate.pause()
            gate.device = saved
            self._driver.jumps.scale = scale
            gate.begin()

    def close(self) -> None:
        self._driver.close()

    def _limits(self) -> ProfileLimits:
        if self.about.profile:
            return self.about.profile.limits
        return _LOCK_STEP_LIMITS if self.gate.lock_step else ProfileLimits()

    def _test(self, name: str, request: BenchRequest, done: int) -> tuple[ProcedureResult, bool]:
        """Also whether the next test may start. After trouble under force, none does."""
        gate = self.gate
        plan = request.plan
        profile = self.about.profile
        procedure = import_module(f"console.workflows.bench.procedures.{name}")
        axis = "xyz".index(plan.axis)
        travel_mm = profile.axes[axis].travel_mm if profile else None
        room_mm = min(plan.travel_mm, travel_mm / 2) if travel_mm else plan.travel_mm

        def progress(share: float, doing: str) -> None:
            self._progress((done + share) / len(request.tests), doing)

        try:
            with closing(RawLog(request.folder / f"{name}.csv")) as log:
                gate.hurry = True
                progress(0.0, TESTS[name].title)
                gate.wake()
                gate.begin(axis, plan.force_n if request.armed else 0.0, room_mm / 1000, log)
                try:
                    return procedure.run(ProcedureRun(gate, plan, self._limits(), log, progress)), True
                finally:
                    gate.pause()  # Before the log is closed, which waits for the disk.
        except (Aborted, DeviceError) as error:
            go_on = not request.armed and not isinstance(error, Stopped | DeviceError)
            return ProcedureResult(problem=str(error)), go_on
        except OSError as error:
            return ProcedureResult(problem=f"cannot write its raw data: {error.strerror}"), False
        finally:
            gate.pause()
            gate.hurry = False
            gate.begin()
