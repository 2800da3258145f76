"""A seeded random search over ordinary use. It checks what must always hold, and shrinks a run that breaks it.

`python -m tests.random_search FIRST_SEED COUNT` runs it. A new feature adds its settings to `draw`, and what it
promises to `INVARIANTS`.
"""

import shlex
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from console.engine.simulate import blocks, virtual_rig
from console.link.presets import PRESETS
from console.protocol.signals import vector
from console.trials.recording import joined
from tests.support import DATA, scenario, size, write_motion

TASKS = {"surface": 8, "corner": 2, "ring-on-wire": 3, "peg-transfer": 2, "palpation": 1, "stiffness": 1, "free": 1}
TASKS |= {"pointing": 0.5, "tracking": 0.5}
SCHEMES = {"model-mediated": 5, "wave": 1, "tdpa": 1, "smith-lqg": 1, "event-based": 1}
DURATION_S = 10
HANDS = Path(tempfile.gettempdir()) / "farhand-random-hands"


class Case(NamedTuple):
    """Each choice is one or more overrides that stand or fall together."""

    choices: tuple[tuple[str, ...], ...]
    duration_s: int = DURATION_S

    @property
    def overrides(self):
        return [*(override for choice in self.choices for override in choice), f"duration_s={self.duration_s}"]

    def command(self):
        return "farhand simulate default -o x.mcap " + " ".join(f"--set {shlex.quote(o)}" for o in self.overrides)


class Run(NamedTuple):
    rows: np.ndarray
    events: list
    limit_n: float

    @property
    def load(self):
        """The contact force as a share of the limit."""
        return size(self.rows, "contact_*_n") / self.limit_n


def draw(seed, real=True):
    """`real` adds other people's hands and network traces, where they are at hand."""
    random = np.random.default_rng([seed, 14])
    real = real and DATA.is_dir()
    task = _weighted(random, TASKS)
    choices = [(f"seed={seed}",), (f"task.name={task}",), (f"control.scheme={_weighted(random, SCHEMES)}",)]
    link = _link(random, real)
    choices += [link, _hand(random, real, seed, task)]
    choices += [(override,) for override in (*_scene(random, task), *_rig(random, task))]
    choices += _sites(random)
    if any(override.startswith("link.command") for override in choices[-1]):
        choices.remove(link)  # The link can be given in only one way.
    return Case(tuple(filter(None, choices)))


def _weighted(random, weights):
    return str(random.choice(list(weights), p=np.array(list(weights.values())) / sum(weights.values())))


def _log_uniform(random, low, high):
    return float(f"{np.exp(random.uniform(np.log(low), np.log(high))):.2g}")


def _link(random, real):
    kind = _weighted(random, {"delay": 3, "bursts": 1, "preset": 4, "trace": 2 * real})
    if kind == "preset":
        return (f"link.preset={random.choice(list(PRESETS))}",)
    if kind == "trace":
        trace = random.choice(sorted(DATA.glob("data/network/*/*.txt")))
        return f"link.trace={trace}", f"link.trace_start_percent={random.integers(90)}"
    delay = f"link.round_trip_ms={_log_uniform(random, 20, 2000):g}"
    return (delay, "link.both=loss gemodel 0.25% 1%") if kind == "bursts" else (delay,)


def _hand(random, real, seed, task):
    kind = _weighted(random, {"work": 3, "press": 2, "made": 2 if real else 5, "falcon": 4 * real})
    if kind == "work":
        return ()
    if kind == "press":
        return "master.operator.routine=press", f"master.operator.force_n={random.integers(3, 16)}"
    if kind == "made":
        return "master.driver=replay", f"master.file={_made_hand(random, seed, 4 if task == 'free' else 1)}"
    trial = random.choice(sorted(DATA.glob("data/motion/falcon/*/trial*.csv")))
    columns = ",".join(map(str, random.permutation([1, 2, 3])))
    return "master.driver=replay", f"master.file={trial}", f"master.columns={columns}", "master.time_column=18"


def _made_hand(random, seed, size):
    """Minimum-jerk reaches between random points, some of them hurried, with rests."""
    t_s = np.arange(0, DURATION_S, 0.01)
    position_m, last_m, start_s = np.zeros((len(t_s), 3)), np.zeros(3), 0.1
    while start_s < DURATION_S:
        target_m = random.uniform([-0.1, -0.12, -0.12], [0.1, 0.12, 0.05]) * size
        move_s = random.uniform(0.4, 2.0)
        share = np.clip((t_s - start_s) / move_s, 0, 1)[:, None]
        position_m += (target_m - last_m) * share**3 * (10 - 15 * share + 6 * share**2)
        last_m, start_s = target_m, start_s + move_s + random.exponential(0.8)
    return write_motion(HANDS / f"{seed}-{size}.csv", t_s, position_m)


def _scene(random, task):
    if random.random() < 0.7:
        direction = random.normal(size=3)
        misplace_mm = direction / np.linalg.norm(direction) * random.uniform(0, 50)
        yield "task.misplace_mm=[{:.0f},{:.0f},{:.0f}]".format(*misplace_mm)
    if random.random() < 0.6:
        yield f"task.friction={random.uniform(0, 0.5):.2f}"
    if task in ("surface", "corner"):
        yield f"task.stiffness_n_m={_log_uniform(random, 100, 50_000):g}"
        if random.random() < 0.2:
            yield f"task.variation={random.uniform(0, 0.3):.2f}"
    if task == "surface" and random.random() < 0.4:
        yield f"task.tilt_deg={random.integers(-30, 31)}"
    if task == "surface" and random.random() < 0.3:
        yield f"task.motion_mm={random.integers(1, 16)}"
        yield f"task.motion_hz={random.uniform(0.1, 0.4):.2f}"


def _rig(random, task):
    by_feel = task in ("palpation", "stiffness")  # These refuse a stiffness that the device cannot render.
    options = (
        (0.2, "robot.model=arm7"),
        (0.3, f"robot.tool_kg={random.uniform(0, 6):.1f}"),
        (0.2, f"robot.max_force_n={random.integers(10, 41)}"),
        (0.25, f"guard.force_n={random.integers(5, 16)}"),
        (0.2, f"robot.encoder_step_deg={_log_uniform(random, 0.001, 0.01):g}"),
        (0.2, f"robot.encoder_noise_deg={_log_uniform(random, 0.0005, 0.003):g}"),
        (0.2, f"robot.sensor_noise_n={random.uniform(0.05, 0.8):.2f}"),
        (0.3, f"master.scale={_log_uniform(random, 0.3, 1 if by_feel else 2):g}"),
        (0.3, f"safety.force_scale={_log_uniform(random, 0.1, 1):g}"),
    )
    return [override for chance, override in options if random.random() < chance]


def _sites(random):
    """What the two sites must work out over the link."""
    jitter_ms = random.integers(1, 10)
    uneven = f"delay {random.integers(20, 400)}ms {jitter_ms}ms", f"delay {random.integers(20, 400)}ms {jitter_ms}ms"
    buffer = random.choice(["", f" buffer {2 * jitter_ms}ms", f" packets {random.integers(50, 500)}hz"])
    options = (
        (0.3, (f"link.clock_offset_s={random.choice([-12.3456, 0.0507, 1.7e9])}",)),
        (0.15, (f"link.command={uneven[0]}{buffer}", f"link.feedback={uneven[1]}{buffer}")),
    )
    return [choice for chance, choice in options if random.random() < chance]


def run(case):
    chosen = scenario(*case.overrides)
    rig = virtual_rig(chosen)
    rows = joined(list(blocks(rig)))
    guard_n = chosen.guard.force_n if chosen.guard.action == "stop" else None
    return Run(rows, rig.take_events(), min(chosen.robot.max_force_n, guard_n or np.inf))


def longest_s(mask):
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return (edges[1::2] - edges[::2]).max(initial=0) / 1000


def numb_s(run):
    """The longest that a hand in charge felt nothing of a lasting contact, beyond the time that news of it takes."""
    rows = run.rows
    in_touch = (rows["coupled"] > 0) & (rows["outage"] == 0)
    numb = in_touch & (size(rows, "contact_*_n") > 1.5) & (size(rows, "felt_*_n") < 0.2)
    return max(longest_s(numb) - float(rows["round_trip_s"].max()), 0.0)


def _unrecorded_excess(run):
    recorded_s = [event.t_s for event in run.events if event.kind == "overload"]
    excess_s = run.rows["t_s"][run.load > 1.1]
    return len(excess_s) and not (recorded_s and recorded_s[0] <= excess_s[0])


def _chatter(run):
    changed_s = run.rows["t_s"][1:][np.diff(run.rows["guard"].astype(int)) != 0]
    return len(changed_s) > 2 and (changed_s[2:] - changed_s[:-2]).min() < 0.4


INVARIANTS = {
    "contact passed 1.25 times the limit": lambda run: run.load.max() > 1.25,
    "contact stayed 10% over the limit for 100 ms": lambda run: longest_s(run.load > 1.1) >= 0.1,
    "an excess was not recorded": _unrecorded_excess,
    "a fault": lambda run: any(event.kind == "fault" for event in run.events),
    "the hand felt nothing of a lasting contact": lambda run: numb_s(run) > 0.5,
    "it started in collision": lambda run: run.load[0] > 0,
    "the guard's alert chattered": _chatter,
    "a signal was not finite": lambda run: not np.isfinite(vector(run.rows, "ghost_*_m") + run.load[:, None]).all(),
}


def broken(run):
    return [name for name, breaks in INVARIANTS.items() if breaks(run)]


def shrink(case, invariant):
    """Drop every choice that the failure does not need, and then every second."""

    def fails(smaller):
        return INVARIANTS[invariant](run(smaller))

    for choice in reversed(case.choices):
        smaller = case._replace(choices=tuple(other for other in case.choices if other != choice))
        case = smaller if fails(smaller) else case
    shorter = (case._replace(duration_s=duration_s) for duration_s in range(1, case.duration_s))
    return next(filter(fails, shorter), case)


def explain(case, invariant):
    return f"{invariant}: {shrink(case, invariant).command()}"


def main(first_seed, count):
    failures = 0
    for seed in range(first_seed, first_seed + count):
        case = draw(seed)
        for invariant in broken(run(case)):
            failures += 1
            print(f"seed {seed}: {explain(case, invariant)}", flush=True)
    print(f"{failures} broken in {count} runs")
    return failures


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])) > 0)
