"""Writes docs/reference.md from the settings model and the signal table."""

import json
from itertools import chain
from pathlib import Path
from typing import Literal, get_args, get_origin

from console.core.fields import Section, panel_of
from console.protocol.signals import SIGNALS
from console.schemes.registry import scheme_signals
from console.settings.model import Scenario
from console.tasks.registry import TASKS
from console.trials.score_table import SCORES
from console.workflows.study.protocol import Protocol
from resources import bundled

PAGE = Path(__file__).parents[1] / "docs/reference.md"
INTRODUCTION = """# Reference

## Commands

`python3 run.py ARGUMENTS` and `farhand ARGUMENTS` are the same. `SCENARIO` is a TOML file or a bundled name, and
`--set key=value` overrides any key. `-h` after a command lists all its options.

| Command | Does |
|---|---|
| `farhand [SCENARIO]` | opens the console |
| `farhand run SCENARIO -o T.mcap [--window] [--arm]` | runs and records for `duration_s` in real time |
| `farhand simulate SCENARIO -o T.mcap` | the same in virtual time |
| `farhand export T.mcap -o OUT.csv` | a row a tick; also `.parquet` and `.mat` |
| `farhand metrics T.mcap [--json]` | tracking, force, link and timing statistics |
| `farhand figures T.mcap -o FOLDER` | draws three figures; also takes a scenario |
| `farhand replay [T.mcap] [--beside B.mcap]` | opens [Review](review.md) alone; also takes a folder |
| `farhand rerun T.mcap -o NEW.mcap` | [repeats the recorded hand](review.md#re-run) under other settings, open-loop |
| `farhand evaluate FILES... [-o R.html]` | scores predictors on motion, through a link |
| `farhand train FILES... --predictor NAME -o W` | fits a predictor, and writes its weights |
| `farhand sweep SCENARIO --vary KEY=VALUES -o FOLDER` | runs [a grid of keys and seeds](sweeps.md) |
| `farhand study ...` | plans, dry-runs, exports and reports [a user study](studies.md#commands) |
| `farhand devices [--json]` | lists serial ports, and writes to none |
| `farhand emulate [--driver NAME] [--file MOTION]` | serves a device's protocol |
| `farhand bench --port PORT [--arm] [--limits F]` | tests a device; exits with 3 if a test or a limit fails |

Bad input, and a run that ends early, exit with 1. A stop or a safety fault is a result: it is printed and recorded,
and the exit code is 0.
"""


def _keys(section, prefix=""):
    for name, info in section.model_fields.items():
        kinds = (info.annotation, *get_args(info.annotation))
        inner = next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Section)), None)
        if inner:
            yield from _keys(inner, f"{prefix}{name}{'' if inner is info.annotation else '[]'}.")
            continue
        words = [word for kind in kinds if get_origin(kind) is Literal for word in get_args(kind)]
        if "choices" in panel_of(info) and name not in ("port", "key"):
            words = panel_of(info)["choices"]()
        ends = [getattr(limit, end) for end in ("ge", "le") for limit in info.metadata if hasattr(limit, end)]
        allowed = ", ".join(words) or " to ".join(f"{end:.10g}" for end in ends if len(ends) == 2)
        default = "unset" if info.default is None else f"`{json.dumps(info.default)}`"
        yield f"| `{prefix}{name}` | {default} | {allowed} | {f'{info.title}. {info.description}'.strip()} |"


def _tasks_with(score):
    return ", ".join(name for name, task in TASKS.items() if score in task.scores) or "all"


def page():
    scenarios = (
        f"| `{name}` | {path.read_text('utf-8').splitlines()[0][2:]} |" for name, path in bundled("scenarios").items()
    )
    parts = [
        INTRODUCTION,
        "## Bundled scenarios\n\n| Name | Is |\n|---|---|",
        *scenarios,
        "\n## Scenario keys\n\nA key's ending is its unit. Paths in a file start from its folder.",
        "With no link given, the round trip is 400 ms.\n\n| Key | Default | Allowed | Meaning |\n|---|---|---|---|",
        *_keys(Scenario),
        "\n## Protocol keys\n\n| Key | Default | Allowed | Meaning |\n|---|---|---|---|",
        *_keys(Protocol),
        "\n## Scores\n\n| Name | Task | Is |\n|---|---|---|",
        *(f"| `{name}` | {_tasks_with(name)} | {score.title}: {score.about} |" for name, score in SCORES.items()),
        "\n## Signals\n\n`*` is x, y and z; `?` is w, x, y and z; `#` and `@` number the joints and loose rings.",
        "The `task_` columns and `off_target_m` lag the other columns by one tick.\n",
        "| Column | Meaning |\n|---|---|",
        *(f"| `{signal.name}` | {signal.about} |" for signal in (*SIGNALS, *chain(*scheme_signals().values()))),
    ]
    return "\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
