"""What the console remembers between starts: its layout, and its last settings."""

import json
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import BaseModel, NonNegativeInt

from console.core.errors import InputError
from console.core.folders import config_folder
from console.files.output import replacing
from console.settings.limits import listed, stricter
from console.settings.model import Scenario
from console.settings.scenario import changed, differences, load, validated

VERSION = 1
_LARGEST_BYTES = 1_000_000
_REPLAY = "replay.json"
_WITHOUT_PORTS = ("simulated", "pointer", "replay")  # Not `physical`: a device with no motor has a port too.
_DEFAULTS = "Scenario > Back to the defaults starts afresh."


class WindowLayout(BaseModel):
    """A window's size, its tab, and its splitters' positions."""

    geometry: str = ""
    tab: str = ""
    splitters: dict[str, list[NonNegativeInt]] = {}


class _Stored(BaseModel):
    version: int = VERSION
    layout: WindowLayout = WindowLayout()
    scenario: dict[str, Any] | None = None


def replay_layout() -> WindowLayout:
    """In a file of its own, so that a replay beside a console never writes over the console's limits."""
    with suppress(InputError, OSError):
        return _read(config_folder() / _REPLAY).layout
    return WindowLayout()


def keep_replay_layout(layout: WindowLayout) -> None:
    with suppress(InputError):
        _write(config_folder() / _REPLAY, _Stored(layout=layout))


def _read(path: Path) -> _Stored:
    try:
        if path.stat().st_size > _LARGEST_BYTES:
            raise ValueError
        values = json.loads(path.read_bytes())
        if values["version"] <= VERSION:
            return _Stored.model_validate(values)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError("the file is damaged") from error
    raise InputError("they are from a newer Farhand")


def _write(path: Path, stored: _Stored) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make {path.parent}: {error.strerror}") from error
    with replacing(path) as partial:
        partial.write_text(stored.model_dump_json(indent=1), "utf-8")


class Preferences:
    """The layout and the scenario to start with."""

    def __init__(self, given: Scenario | None = None) -> None:
        """A scenario that is `given` is used as it is, and does not replace the remembered one."""
        self.path = config_folder() / "console.json"
        self.given = given
        self.news: list[str] = []  # For the user to read.
        self.layout, self._last = self._read()
        self.scenario = given or self._resumed()
        self._seen = self.scenario
        if given and self._last:
            lowered = stricter(self._last, load())
            unused = {key: value for key, value in stricter(self._last, given).items() if key in lowered}
            if unused:
                self.news.append(
                    f"With settings from the command line, your last limits do not apply: {listed(unused)}."
                )

    def keep(self, scenario: Scenario) -> None:
        """Saves the layout and this scenario for the next start. Raises InputError if it cannot."""
        if self.given is None:
            self._last = scenario
        elif lowered := stricter(scenario, self._seen):  # By hand, so the next plain start must not lose them.
            last = self._last or load()
            tighter = stricter(scenario, last)
            self._last = changed(last, {key: value for key, value in lowered.items() if key in tighter})
        self._seen = scenario
        last_values = self._last.model_dump(mode="json") if self._last else None
        _write(self.path, _Stored(layout=self.layout, scenario=last_values))

    def _resumed(self) -> Scenario:
        scenario = self._last
        usual = load()
        if scenario is None:
            return usual
        driver = scenario.master.driver
        if driver not in _WITHOUT_PORTS:
            # Another device may be on that port by now, and a greeting could be a command to it.
            scenario = changed(scenario, {"master.driver": "simulated", "master.port": None, "master.options": {}})
            self.news.append(f"The {driver} device is not connected: choose it and its port on the Device page.")
        if looser := stricter(usual, scenario):
            raised = {key: value for key, value in differences(usual, scenario).items() if key in looser}
            self.news.append(f"Limits are still above the defaults: {listed(raised)}. {_DEFAULTS}")
        return scenario

    def _read(self) -> tuple[WindowLayout, Scenario | None]:
        try:
            stored = _read(self.path)
            return stored.layout, None if stored.scenario is None else validated(stored.scenario)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except InputError as error:
            self._set_aside(str(error))
        except OSError as error:
            self._set_aside(str(error.strerror))
        return WindowLayout(), None

    def _set_aside(self, cause: str) -> None:
        names = (self.path.with_name(f"console-unread-{n}.json") for n in count(1))
        try:
            kept = self.path.rename(next(name for name in names if not name.exists()))
        except OSError:
            kept = self.path
        self.news.append(
            f"Your last settings could not be used ({cause}), so any safety limit that you had lowered is not in "
            f"force. The file is {kept}."
        )
