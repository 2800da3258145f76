"""Pass limits, and the verdict on a run."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from pydantic import ConfigDict, Field, model_validator

from console.core.errors import unknown
from console.core.fields import Document, Section
from console.core.wording import counted
from console.workflows.bench.catalogue import TESTS

if TYPE_CHECKING:  # Results hold their limits.
    from console.workflows.bench.results import BenchResults

PASSED = "pass"
FAILED = "FAIL"
NOT_MEASURED = "FAIL: not measured"


class Bounds(Section):
    model_config = ConfigDict(strict=True)
    min: float | None = None
    max: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _is_a_table(cls, values: Any) -> Any:
        if not isinstance(values, dict | cls):
            raise ValueError(f"write it as {{ min = … }} or {{ max = … }}, not {values!r:.40}")
        return values

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give min, max or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min {self.min:g} is above max {self.max:g}")
        return self

    def verdict(self, value: float | None) -> str:
        if value is None:
            return NOT_MEASURED
        too_low = self.min is not None and not value >= self.min
        too_high = self.max is not None and not value <= self.max
        return FAILED if too_low or too_high else PASSED


class PassLimits(Document):
    """In a file, each test is a table of its metrics' bounds."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, dict[str, Bounds]] = Field(init=False)

    @model_validator(mode="before")
    @classmethod
    def _known(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        for name, table in values.items():
            if name not in (*TESTS, "version"):
                raise ValueError(unknown("test", name, TESTS))
            if name in TESTS and isinstance(table, dict):
                for key in table:
                    if key not in TESTS[name].metrics:
                        raise ValueError(f"{name}: {unknown('metric', key, TESTS[name].metrics)}")
        return values

    def bounds(self) -> dict[str, Bounds]:
        tables = self.__pydantic_extra__.items()
        return {f"{test}.{key}": bounds for test, table in tables for key, bounds in table.items()}


class MetricCheck(NamedTuple):
    key: str
    value: float | None
    bounds: Bounds | None
    verdict: str
    earlier: float | None


def lines(
    test: str, results: "BenchResults", limits: PassLimits, earlier: "BenchResults | None" = None
) -> Iterator[MetricCheck]:
    """For each of its metrics that was measured or has a limit. A limit on what was not measured fails."""
    bounded = limits.bounds()
    for key in (f"{test}.{metric}" for metric in TESTS[test].metrics):
        value = results.metric(key)
        bounds = bounded.get(key)
        if value is not None or bounds:
            verdict = bounds.verdict(value) if bounds else ""
            yield MetricCheck(key, value, bounds, verdict, earlier.metric(key) if earlier else None)


def failures(results: "BenchResults", limits: PassLimits) -> list[str]:
    """Each test that had a problem, and each limit that was not met."""
    found = [f"{name}: {outcome.problem}" for name, outcome in results.tests.items() if outcome.problem]
    for line in (line for test in TESTS for line in lines(test, results, limits)):
        if line.verdict == NOT_MEASURED:
            found.append(f"{line.key} has a limit, but was not measured")
        elif line.verdict == FAILED:
            found.append(f"{line.key} is {line.value:.6g}, but must be {bounds_text(line.bounds)}")
    return found


def headline(results: "BenchResults", limits: PassLimits) -> str:
    """The verdict on a run."""
    if found := failures(results, limits):
        return f"FAIL: {counted(len(found), 'problem')}"
    return "PASS: every limit is met" if limits.bounds() else "Finished, with no limits to meet"


def bounds_text(bounds: Bounds | None) -> str:
    ends = (("≥", bounds.min), ("≤", bounds.max)) if bounds else ()
    return ", ".join(f"{sign} {end:g}" for sign, end in ends if end is not None)
