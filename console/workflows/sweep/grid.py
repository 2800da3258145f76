"""What to sweep, and the TOML file that holds it."""

from collections.abc import Callable, Container
from functools import partial
from math import prod
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from console.core.errors import InputError
from console.core.fields import Document, checked
from console.core.wording import counted
from console.files.documents import read_values, write_document
from console.files.names import beside, located, renamed
from console.link.settings import LINK_WAYS, LinkSettings
from console.settings.model import Scenario
from console.settings.scenario import differences, every_value, flattened, load
from console.workflows.sweep.values import MOST_VALUES, UNSET, parse_values
from resources import bundled

MOST_RUNS = 20_000
MOST_KEYS = 6
# In a sweep's folder.
FILE_NAME = "sweep.toml"
MANIFEST = "sweep.json"


def scenario_keys() -> list[str]:
    """Those that a sweep may vary."""
    return [key for key in every_value(Scenario()) if key not in ("version", "seed")]


class Options(NamedTuple):
    """None of these changes a result."""

    workers: int | None = None
    scheduler: str = ""
    keep_recordings: bool = False


class Sweep(Document):
    scenario: str = "default"
    seeds: tuple[Annotated[int, Field(ge=0, le=2**31 - 1, strict=True)], ...] = ()  # Empty: the scenario's own.
    settings: dict[str, Any] = Field(default_factory=dict)  # For every run.
    grid: dict[str, list[Any]] = Field(default_factory=dict)

    @field_validator("seeds", mode="before")
    @classmethod
    def _seeds_as_typed(cls, seeds: Any) -> Any:
        return _listed(seeds)

    @field_validator("settings", mode="before")
    @classmethod
    def _dotted(cls, settings: Any) -> Any:
        """TOML makes nested tables of a dotted key that has no quotes."""
        return dict(flattened(settings)) if isinstance(settings, dict) else settings

    @field_validator("grid", mode="before")
    @classmethod
    def _grid_as_typed(cls, grid: Any) -> Any:
        return {key: _listed(given, f"{key}: ") for key, given in flattened(grid)} if isinstance(grid, dict) else grid

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if "seed" in self.grid:
            raise ValueError("seed is not varied as a key: give seeds")
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("seeds: one is given twice")
        for key, values in self.grid.items():
            if not values:
                raise ValueError(f"{key}: give at least one value")
        if len(self.grid) > MOST_KEYS:
            raise ValueError(f"{len(self.grid)} keys are more than the limit of {MOST_KEYS}")
        if self.runs > MOST_RUNS:
            raise ValueError(f"{self.size()}, which is more than the limit of {MOST_RUNS:,}")
        return self

    @property
    def runs(self) -> int:
        return prod(map(len, self.grid.values())) * (len(self.seeds) or 1)

    def size(self) -> str:
        counts = [
            *(str(len(values)) for values in self.grid.values() if len(values) > 1),
            counted(len(self.seeds) or 1, "seed"),
        ]
        return f"{' × '.join(counts)} = {counted(self.runs, 'run')}"

    def with_files(self, change: Callable[[str], str]) -> Self:
        """With each file's name put through `change`."""

        def moved(key: str, value: Any) -> Any:
            return value if value == UNSET else renamed(key, value, change)

        own = self.scenario not in bundled("scenarios")
        return self.model_copy(
            update={
                "scenario": change(self.scenario) if own else self.scenario,
                "settings": {key: moved(key, value) for key, value in self.settings.items()},
                "grid": {key: [moved(key, value) for value in values] for key, values in self.grid.items()},
            }
        )

    def placed(self, folder: Path = Path()) -> Self:
        """With absolute files, starting from `folder`."""
        return self.with_files(partial(located, folder=folder))


def _listed(given: Any, place: str = "") -> Any:
    try:
        values = parse_values(given) if isinstance(given, str) else given
    except InputError as error:
        raise ValueError(f"{place}{error}") from error
    if not isinstance(values, list | tuple):
        return [values]
    if len(values) > MOST_VALUES:
        raise ValueError(f"{place}more than the limit of {MOST_VALUES:,} values")
    return values


def read(source: str | Path) -> Sweep:
    """A sweep's file or folder, or a scenario's file or name."""
    path = Path(source) / FILE_NAME if (Path(source) / FILE_NAME).is_file() else Path(source)
    if not path.is_file():
        return Sweep(scenario=str(source))
    values = read_values(path)
    sweep_keys = Sweep.model_fields.keys() - {"version"}
    if values.keys() & sweep_keys:
        return checked(Sweep, values, str(path)).placed(path.parent)
    return Sweep(scenario=str(path.resolve()))


def save(sweep: Sweep, path: Path) -> None:
    write_document(sweep.placed().with_files(partial(beside, document=path)), path)


def inherited_link(given: Container[str]) -> str:
    """Nothing else would tell of it. `given` has the keys that are varied, or that differ from their defaults."""
    if any(f"link.{key}" in given for way in LINK_WAYS for key in way):
        return ""
    return f"Every run has the default round trip, {LinkSettings().round_trip_ms:g} ms (link.round_trip_ms)."


def settings_of(scenario: Scenario) -> dict[str, Any]:
    """What turns the default scenario into this one."""
    changes = differences(load(bundled("scenarios")["default"]), scenario)
    return {key: UNSET if value is None else value for key, value in changes.items()}
