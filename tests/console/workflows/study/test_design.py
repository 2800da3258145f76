import csv
import re
from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from console.cli.main import app
from console.core.errors import InputError
from console.engine.simulate import rows
from console.link.channel import Channel
from console.link.route import plan as routes
from console.settings.scenario import save
from console.workflows.study import protocol_files
from console.workflows.study.counterbalancing import balance, order, williams
from console.workflows.study.protocol import Factor, Protocol
from console.workflows.study.questionnaires import Questionnaire
from console.workflows.study.schedule import Design, QuestionnaireStep
from resources import FOLDER, bundled
from tests.console.workflows.study.support import DELAY, GHOST, motor, protocol
from tests.support import scenario

PREDICTOR = {"name": "predictor", "key": "prediction.command", "levels": ["hold", "lstm"]}


def levels(count):
    return DELAY | {"levels": list(range(count))}


def test_williams_squares_balance_position_and_carry_over():
    assert ["".join(map(str, row)) for row in williams(4)] == ["0132", "1203", "2310", "3021"]
    for n in range(2, 13):
        square, each = williams(n), 1 + n % 2
        assert Counter(place for row in square for place in enumerate(row)) == {
            (i, j): each for i in range(n) for j in range(n)
        }
        assert Counter(pair for row in square for pair in pairwise(row)) == {
            (i, j): each for i in range(n) for j in range(n) if i != j
        }


def test_it_says_which_numbers_of_participants_balance():
    verdicts = {n: balance(Protocol(participants=24, factors=[levels(n)])) for n in (2, 3, 4, 5, 6, 7, 8, 9, 10, 12)}
    assert [n for n, verdict in verdicts.items() if verdict.balanced] == [2, 3, 4, 6, 8, 12]
    assert "18 or 36" in verdicts[9].verdict
    mixed = [levels(3), GHOST | {"between": True}]
    assert [balance(Protocol(participants=n, factors=mixed)).balanced for n in (6, 12)] == [False, True]


def test_each_pass_must_balance_by_itself():
    balanced = [balance(Protocol(participants=n, blocks=2, factors=[DELAY])).balanced for n in (1, 2, 3, 4)]
    assert balanced == [False, True, False, True]


def test_orders_follow_the_seed_and_survive_more_participants():
    def orders(**changes):
        design = Protocol(order="random", factors=[levels(5), GHOST | {"between": True}], **changes)
        return [order(design, slot) for slot in range(1, 9)]

    assert orders(participants=8) == orders(participants=30) != orders(seed=2)
    assert all(sorted(each) == [(i, each[0][1]) for i in range(5)] for each in orders())


def test_the_plan_of_the_bundled_study(tmp_path):
    result = CliRunner().invoke(app, ["study", "plan", "delay-overlay", "-o", str(tmp_path / "plan.csv")])
    assert "Balanced" in result.output
    with (tmp_path / "plan.csv").open(encoding="utf-8-sig") as file:
        plan = list(csv.DictReader(file))
    orders = [
        tuple(dict.fromkeys(row["condition"] for row in plan if row["participant"] == str(n))) for n in range(1, 25)
    ]
    assert sorted(Counter(orders).values()) == [4] * 6
    assert all(row["condition"].startswith(f"{row['round_trip_ms']} ms round trip, ghost") for row in plan)
    surveys = [
        step for step in Design(protocol_files.load("delay-overlay")).steps(1) if isinstance(step, QuestionnaireStep)
    ]
    assert [step.block for step in surveys if step.questionnaire.kind == "tlx"] == [1, 2, 3, 4, 5, 6]
    assert sorted(step.condition[1] for step in surveys if step.questionnaire.kind == "sus") == [0, 1]


def test_every_delay_says_which_kind_it_is():
    assert Factor(levels=[1, 2], labels=["300 ms", "long"]).words == ["300 ms round trip", "long round trip"]
    assert Factor(key="view.delay_ms", levels=[0, 150]).words[1] == "150 ms one-way"


def test_compared_conditions_lose_the_same_packets_but_repetitions_and_layouts_differ():
    design = Design(protocol(repetitions=2, timeout_s=0.4, settings={"link.both": "loss 20%"}))
    lost = {}
    for trial in design.trials(1):
        run = rows(design.scenario(trial))
        lost[trial.condition[0], trial.repetition] = np.array([run["command_lost"], run["feedback_lost"]])
    assert (lost[0, 1] == lost[1, 1]).all() and (lost[0, 2] == lost[1, 2]).all()
    assert (lost[0, 1] != lost[0, 2]).any() and (lost[0, 1][0] != lost[0, 1][1]).any()
    assert len({design.scenario(trial).seed for trial in design.trials(1)}) == 4


def test_one_long_trace_gives_each_repetition_its_own_stretch_in_every_condition(tmp_path):
    (trace := tmp_path / "ramp, 100 s.csv").write_text(
        "t_s,rtt_ms\n" + "".join(f"{n},{100 + 2 * n}\n" for n in range(100))
    )
    design, heard = Design(Protocol(traces=str(trace), factors=[GHOST], practice=0, repetitions=4)), {}
    for trial in design.trials(1):
        channel = Channel(routes(design.scenario(trial).link).command, "")
        channel.send(0.0, b"")
        delay_ms = next(ms for ms in range(200) if channel.receive(ms / 1000))
        assert delay_ms == 50 + int(trial.trace_start_percent)
        heard.setdefault(trial.condition, []).append(delay_ms)
    first, second = heard.values()
    assert first == second and min(abs(a - b) for a, b in combinations(first, 2)) >= 14
    fixed = Design(Protocol(traces=str(trace), settings={"link.trace_start_percent": 7}))
    assert {fixed.scenario(trial).link.trace_start_percent for trial in fixed.trials(1)} == {7}


def test_groups_share_link_seeds_and_traces_round_by_round():
    design = Design(Protocol(participants=4, traces=["a", "b"], factors=[GHOST | {"between": True}], repetitions=2))
    links = [[design.scenario(trial).link for trial in design.trials(slot)] for slot in (1, 2, 3, 4)]
    assert links[0] == links[1] != links[2] == links[3]
    assert [each[1].trace.name for each in links] == ["b", "b", "a", "a"]


@pytest.mark.parametrize(
    ("own", "consoles", "tried", "scale"),
    [(None, 0.05, 0.05, 0.05), (0.5, None, 0.1, 0.1), (0.02, 0.05, 0.05, 0.02), (None, 0.5, 0.5, 0.1)],
)
def test_a_trial_takes_the_lower_force_scale(own, consoles, tried, scale):
    design = Design(protocol(settings={"safety.force_scale": own} if own else {}))
    console = motor(*[f"safety.force_scale={consoles}"] * bool(consoles))
    limits = {"force_n": 2.0, "force_scale": tried}  # An unset scale is 2 N over the robot's 20 N.
    assert design.scenario(design.trials(1)[0], console, limits).safety.force_scale == scale


def test_a_scenario_file_gives_neither_the_device_nor_a_factors_level(tmp_path):
    save(scenario("master.driver=pointer", "master.scale=2", "link.round_trip_ms=30"), tmp_path / "s.toml")
    design = Design(protocol(scenario=str(tmp_path / "s.toml")))
    assert design.protocol.settings == {"master.scale": 2}
    assert design.scenario(design.trials(1)[0], motor()).master.driver == "serial"


def test_a_questionnaire_may_be_called_break():
    steps = Design(protocol(break_every=1, questionnaires=[{"kind": "sus", "name": "break"}])).steps(1)
    assert len({step.key for step in steps}) == len(steps) == 5


def test_a_protocol_cannot_raise_the_consoles_safety_limits():
    design = Design(protocol(settings={"safety.max_force_n": 5, "safety.max_stiffness_n_m": 100}))
    console = scenario(
        "master.driver=pointer", "safety.max_force_n=1", "safety.max_stiffness_n_m=900", "master.scale=3"
    )
    made = design.scenario(design.trials(1)[0], console)
    assert (made.safety.max_force_n, made.safety.max_stiffness_n_m) == (1, 100)
    assert (made.master.driver, made.master.scale) == ("pointer", 1)


@pytest.mark.parametrize("name", bundled("protocols"))
def test_a_saved_protocol_reads_back(name, tmp_path):
    protocol_files.save(original := protocol_files.load(name), tmp_path / "p.toml")
    assert protocol_files.load(tmp_path / "p.toml") == original


def test_the_manuals_example_loads(tmp_path):
    (example,) = re.findall(
        r"```toml protocol\n(.*?)```", (FOLDER.parent / "docs/study-reference.md").read_text("utf-8"), re.S
    )
    (tmp_path / "p.toml").write_text(example, "utf-8")
    assert balance(protocol_files.load(tmp_path / "p.toml")).balanced


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 2}, "newer Farhand"),
        ({"factors": [DELAY | {"key": "link.delay"}]}, "link.delay: no such key"),
        ({"factors": [DELAY | {"levels": [0, -5]}]}, "-5 ms round trip"),
        ({"factors": [DELAY | {"levels": [5, 5.0]}]}, "read the same"),
        ({"factors": [DELAY | {"name": "time_s"}]}, "already have a column"),
        ({"factors": [DELAY, DELAY]}, "twice"),
        ({"settings": {"seed": 4}}, "for each trial"),
        ({"settings": {"link.seed": 4}}, "for each trial"),
        ({"settings": {"link.both": "loss 1% seed 4"}}, "for each trial"),
        ({"settings": {"link.preset": "4g"}}, "link.preset would not hold"),
        ({"settings": {"link.round_trip_ms": 0}}, "link.round_trip_ms would not hold"),
        ({"settings": {"prediction.weights": __file__}, "factors": [PREDICTOR]}, "prediction.weights would not hold"),
        ({"settings": {"master.driver": "pointer"}}, "comes from the Console tab"),
        ({"settings": {"link.both": "delay 50ms"}}, "adds a delay"),
        ({"outcomes": ["speed"]}, "no score 'speed'"),
        ({"staircase": {}}, "right and wrong answers"),
        ({"questionnaires": [{"kind": "sus", "when": "level", "factor": "ghost"}]}, "no factor 'ghost'"),
        ({"settings": {"link.trace": "absent.txt"}, "factors": []}, "absent.txt"),
        ({"participants": 2000, "repetitions": 1000}, "limit"),
    ],
)
def test_a_bad_protocol_names_its_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        protocol(**changes)


_ANY = st.recursive(
    st.booleans() | st.integers(-2, 3) | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from([*DELAY, "link", "items"]), inner),
    max_leaves=5,
)


@given(st.sampled_from(list(Protocol.model_fields)), _ANY)
def test_any_value_gives_a_protocol_or_a_message(key, value):
    try:
        assert Design(protocol(**{key: value})).trials(1)
    except InputError as error:
        assert "\n" not in str(error).replace(str(value), "") or key in ("settings", "traces", "factors")


@pytest.mark.parametrize(("names", "cause"), [("", "needs items"), ("aba", "two of its items are called 'a'")])
def test_a_custom_questionnaire_says_what_is_wrong_with_its_items(names, cause):
    with pytest.raises(ValueError, match=cause):
        Questionnaire(kind="custom", items=[{"name": name} for name in names])
