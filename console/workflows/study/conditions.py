"""What each condition really runs with, whether the protocol sets it or inherits it from its scenario."""

from typing import NamedTuple

from console.core.former_defaults import as_stored
from console.link.route import plan as routes
from console.link.settings import LINK_WAYS
from console.settings.model import Scenario
from console.settings.scenario import differences
from console.settings.view import VIEWPOINT_KEYS
from console.trials.summary import SummaryTable
from console.workflows.study.counterbalancing import Condition, crossed
from console.workflows.study.protocol import described, scenario_keys
from console.workflows.study.schedule import WARM_UP, Design, TrialStep

_ROUND_TRIP = "Round trip"
_DELAY_KEYS = {f"link.{key}" for way in LINK_WAYS for key in way}
_NAMED_KEYS = {
    "task.name": "Task",
    "prediction.display": "Ghost",
    "control.scheme": "Control",
    "prediction.command": "Command predictor",
    "robot.model": "Robot",
}
_TOLD_KEYS = {*_NAMED_KEYS, "link.round_trip_ms", "link.trace_start_percent", "view.delay_ms", *VIEWPOINT_KEYS}


class Conditions(NamedTuple):
    inherited: str  # A warning of a round trip that the protocol never asked for, or empty.
    table: SummaryTable  # The round trip, and whatever else differs between them.
    shared: SummaryTable


def conditions(design: Design) -> Conditions:
    """The link, task and aids of each condition, read from the scenarios that its trials would run."""
    protocol = design.protocol
    facts = {}
    in_order: list[Condition | None] = [*crossed(protocol.factors)]
    if protocol.warm_up:
        in_order.append(None)
    for condition in in_order:
        scenario = design.scenario(TrialStep.example(condition))
        facts[design.condition_name(condition)] = _facts(scenario, design)
    titles = list(dict.fromkeys(title for own in facts.values() for title in own))
    varied = [title for title in titles if title == _ROUND_TRIP or len({own.get(title) for own in facts.values()}) > 1]
    rows = [[name, *(own.get(title, "default") for title in varied)] for name, own in facts.items()]
    first = next(iter(facts.values()))
    shared = [[title, first[title]] for title in titles if title not in varied]
    return Conditions(
        _inherited(design), SummaryTable(["Condition", *varied], rows), SummaryTable(["All of them have", ""], shared)
    )


def _facts(scenario: Scenario, design: Design) -> dict[str, str]:
    protocol = design.protocol
    ways = [way.requested() for way in routes(scenario.link)]
    facts = {
        _ROUND_TRIP: f"{sum(way['one_way_ms'] for way in ways):.6g} ms",
        "Jitter σ": _each_way([way["jitter_std_ms"] for way in ways], " ms"),
        "Loss": _each_way([way["loss_percent"] for way in ways], "%"),
        "Extra view delay": f"{scenario.view.delay_ms:g} ms",
    }
    if scenario.link.trace:
        which = "first trace" if protocol.traces[1:] else "trace"
        facts[_ROUND_TRIP] += f", as the mean over the {which}"
    for key, title in _NAMED_KEYS.items():
        section, name = key.split(".")
        facts[title] = described(key, getattr(getattr(scenario, section), name))
    facts["Viewpoint"] = scenario.view.described()
    if protocol.adaptive:
        facts[protocol.staircase.key] = "set by the staircase"
    settable = set(scenario_keys()) - _TOLD_KEYS - facts.keys()
    return facts | {
        key: described(key, value) for key, value in differences(Scenario(), scenario).items() if key in settable
    }


def _each_way(values: list[float], unit: str) -> str:
    command, feedback = (f"{value:.3g}{unit}" for value in values)
    return f"{command} each way" if command == feedback else f"{command} commands, {feedback} feedback"


def _inherited(design: Design) -> str:
    protocol = design.protocol
    if protocol.traces or _DELAY_KEYS & protocol.settings.keys():
        return ""
    varied = _DELAY_KEYS & {factor.key for factor in protocol.factors}
    link = Scenario.model_validate(as_stored(Scenario, design.base)).link
    round_trip_ms = sum(way.requested()["one_way_ms"] for way in routes(link))
    if not round_trip_ms or (varied and not protocol.warm_up):
        return ""
    source = f"a {round_trip_ms:.6g} ms round trip from the scenario {protocol.scenario}"
    if varied:
        return f"The {WARM_UP} inherits {source}."
    return f"Every condition inherits {source}. To change that, add link.round_trip_ms to the settings."
