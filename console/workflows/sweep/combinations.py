"""A sweep with every combination checked, and its runs numbered."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import count, product
from pathlib import Path
from typing import Any

from console.core.errors import InputError
from console.core.former_defaults import as_stored
from console.files.digests import digest, file_digest
from console.files.names import FILE_KEYS
from console.settings.model import Scenario
from console.settings.scenario import changed, every_value, flattened, input_files, load
from console.workflows.bundle import LARGEST_BYTES, Bundle, arm_parts, pack
from console.workflows.sweep.grid import Sweep, scenario_keys, settings_of
from console.workflows.sweep.values import UNSET, worded
from resources import bundled

LONGEST_S = 3600  # A run is scored in memory.
Progress = Callable[[float], None]


@dataclass
class CheckedSweep:
    sweep: Sweep
    base: Scenario
    seeds: tuple[int, ...]
    levels: dict[str, list[Any]] = field(default_factory=dict)  # Each key's values, as the table has them.
    fixed: dict[str, Any] = field(default_factory=dict)  # What all runs share, where it is not the default.
    digests: dict[Path, str] = field(default_factory=dict)
    parts: dict[Path, list[Path]] = field(default_factory=dict)  # Of each arm.

    def scenario(self, run: int) -> Scenario:
        """Runs count from 1. The seed changes fastest, and the first key slowest."""
        rest, seed = divmod(run - 1, len(self.seeds))
        changes = {}
        for key, values in reversed(self.sweep.grid.items()):
            rest, index = divmod(rest, len(values))
            changes[key] = values[index]
        return changed(self.base, _with_unset(changes) | {"seed": self.seeds[seed]})

    def bundle(self, scenario: Scenario) -> Bundle:
        named = _named_files(scenario)
        return pack(named, self.parts.get(named.get("robot.model", Path()), []), self.digests)

    def identity(self, known: Container[str] | None = None) -> dict[str, str]:
        """What a resumed sweep must share with its folder. It is the same wherever the files lie.

        `known` has the scenario keys of the folder's day. A later one is left out while it has its first default.
        """
        values = dict(flattened(self.base.model_dump(mode="json", exclude_none=True)))
        if known is not None:
            defaults = dict(flattened(Scenario.model_validate(as_stored(Scenario, {})).model_dump(mode="json")))
            values = {key: value for key, value in values.items() if key in known or value != defaults.get(key)}
        fixed = {key: value for key, value in values.items() if key not in (*self.levels, "seed")}
        names = {key: Path(fixed[key]).name for key in FILE_KEYS if fixed.get(key)}
        return {
            "grid": digest(list(self.levels.items()), self.seeds),
            "scenario": digest(fixed | names),
            "input files": digest(list(self.digests.values())),
        }


def planned(sweep: Sweep, progress: Progress = lambda share: None) -> CheckedSweep:
    """Raises for the first combination that could not run. The quick checks of all come before the slow ones of any."""
    grid = sweep.grid
    _check_keys(grid)
    base = changed(load(sweep.scenario), _with_unset(sweep.settings), "settings")
    commands = grid.get("prediction.command", [base.prediction.command])
    if base.prediction.weights and base.prediction.command not in commands and "prediction.weights" not in grid:
        raise InputError(f"prediction.weights are for {base.prediction.command}, which the grid never runs")
    plan = CheckedSweep(sweep.placed(), base, sweep.seeds or (base.seed,))
    tried: set[str] = set()
    plan.fixed = {key: value for key, value in settings_of(base).items() if key not in (*grid, "seed")}
    levels: dict[str, dict[int, Any]] = {key: {} for key in grid}

    def each(check: Callable[[Scenario, tuple[int, ...]], None], begun: float) -> None:
        for number, indexes in enumerate(product(*(range(len(values)) for values in grid.values()))):
            runs_before = number * len(plan.seeds)
            progress(begun + runs_before / sweep.runs / 2)
            try:
                check(plan.scenario(runs_before + 1), indexes)
            except InputError as error:
                where = ", ".join(f"{key}={worded(grid[key][i]):.80}" for key, i in zip(grid, indexes, strict=True))
                raise InputError(f"with {where}: {error}" if where else str(error)) from error

    def note(scenario: Scenario, indexes: tuple[int, ...]) -> None:
        _check_quickly(plan, scenario)
        values = every_value(scenario)
        plan.fixed = {key: value for key, value in plan.fixed.items() if values.get(key) == value}
        for key, index in zip(grid, indexes, strict=True):
            levels[key][index] = values[key]

    each(note, 0.0)
    plan.levels = {key: _levels(key, list(found.values())) for key, found in levels.items()}
    each(lambda scenario, _: _try_out(scenario, tried), 0.5)
    return plan


def _with_unset(changes: dict[str, Any]) -> dict[str, Any]:
    return {key: None if value == UNSET else value for key, value in changes.items()}


def _check_keys(keys: Iterable[str]) -> None:
    known = scenario_keys()
    for key in keys:
        if key not in known and not key.startswith("master.options."):
            near = [name for name in known if name.startswith(f"{key}.")][:1] or get_close_matches(key, known, 1)
            raise InputError(f"{key}: no such key" + "".join(f"; did you mean {name}?" for name in near))


def _named_files(scenario: Scenario) -> dict[str, Path]:
    values = dict(flattened(scenario.model_dump(mode="json")))
    read = input_files(scenario)
    return {key: Path(values[key]) for key in FILE_KEYS if values[key] and Path(values[key]) in read}


def _check_quickly(plan: CheckedSweep, scenario: Scenario) -> None:
    if scenario.duration_s > LONGEST_S:
        raise InputError(f"duration_s: a sweep's runs last at most {LONGEST_S} s")
    if scenario.master.driver == "pointer":
        raise InputError("master.driver: a sweep has nobody at the mouse; use simulated or replay")
    paths = input_files(scenario)
    _check_sizes(paths)
    if scenario.robot.model not in bundled("robots"):
        model = Path(scenario.robot.model)
        if model not in plan.parts:
            plan.parts[model] = arm_parts(model)
        paths += plan.parts[model]
        _check_sizes(paths)
    plan.digests |= {path: file_digest(path) for path in paths if path not in plan.digests}


def _check_sizes(paths: list[Path]) -> None:
    for path in paths:
        if not path.is_file():
            raise InputError(f"{path}: no such file")
    if sum(path.stat().st_size for path in paths) > LARGEST_BYTES:
        raise InputError(f"a run's input files are larger than the limit of {LARGEST_BYTES // 2**20} MB")


def _try_out(scenario: Scenario, tried: set[str]) -> None:
    """Sets up a run, which reads its files and lays out its task. What cannot affect that is not tried again."""
    from console.engine.simulate import virtual_rig
    from console.link import route

    link = scenario.link
    rig = scenario.model_dump_json(
        include={**dict.fromkeys(("master", "prediction", "task", "robot", "safety"), True), "control": {"scheme"}}
    )
    trace = repr(link.trace_reading)
    if rig not in tried:
        virtual_rig(scenario).close()
    elif trace not in tried:
        route.plan(link)
    tried |= {rig, trace}


def _levels(key: str, values: list[Any]) -> list[Any]:
    """One kind of value a column: numbers, truths or text."""
    words = list(map(worded, values))
    if twice := next((word for word in words if words.count(word) > 1), None):
        raise InputError(f"{key}: {twice} is given twice")
    if key in FILE_KEYS:
        return _short_names(words)
    return values if {type(value) for value in values} in ({float}, {int}, {bool}) else words


def _short_names(names: Sequence[str]) -> list[str]:
    """With only as many folders as tell them apart."""
    for depth in count(1):
        short = ["/".join(Path(name).parts[-depth:]) for name in names]
        if len(set(short)) == len(names):
            break
    return short
