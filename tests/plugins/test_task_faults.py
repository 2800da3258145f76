"""A task that is wrongly declared is refused with the cause, and keeps no other from running."""

import json

import pytest

from tests.plugins.support import Site

CODE = """
import farhand

class Keys(farhand.Section):
    size_mm: float = farhand.setting(1.0, "Size")

class General(farhand.Task):
    scores = {"errors": farhand.Score("Errors", "", "")}

class Contrary(farhand.Task):
    scores = {"hits": farhand.Score("Hits", "", "of the wall", farhand.LOWER)}

class Agreeing(farhand.Task):
    scores = {"hits": farhand.Score("Hits", "", "of the target", farhand.HIGHER)}

class Untyped(farhand.Task):
    signals = ["depth_m"]

class SceneKey(farhand.Task):
    scene_keys = ("frictoin",)

class Friction(farhand.Task):
    Settings = Keys
"""
CAUSES = {
    "General": "every task has a score called 'errors'",
    "Contrary": "another task's score 'hits' has another unit or direction",
    "Agreeing": "",
    "Untyped": "its signals must be a tuple of farhand.Signal",
    "SceneKey": "'frictoin', which is no key of the scene",
    "Friction": "its settings cannot be called 'friction'",
    "Absent": "faulty:Absent cannot be loaded",
}
CHOOSE_EACH = """
import json, sys
from console.core.errors import InputError
from console.settings.scenario import load

def cause(name):
    try:
        load("default", [f"task.name={name.lower()}"])
    except InputError as error:
        return str(error)
    return ""

print(json.dumps({name: cause(name) for name in sys.argv[1:]}))
"""


@pytest.fixture(scope="module")
def causes(tmp_path_factory):
    points = {name.lower(): f"faulty:{name}" for name in CAUSES}
    site = Site(tmp_path_factory.mktemp("site")).install("faulty", CODE, {"farhand.tasks": points})
    return json.loads(site.python("-c", CHOOSE_EACH, *CAUSES, "pointing").stdout)


@pytest.mark.parametrize(("name", "cause"), [*CAUSES.items(), ("pointing", "")])
def test_choosing_it_gives_the_cause(causes, name, cause):
    assert cause in causes[name] if cause else not causes[name]


def test_a_scoring_that_is_registered_alone_spares_the_heavy_imports(tmp_path):
    code = "import farhand\nclass Light(farhand.Scoring):\n    scores = {'taps': farhand.Score('Taps', '', '')}\n"
    site = Site(tmp_path).install("light", code, {"farhand.scoring": {"light": "light:Light"}})
    script = (
        "import sys, console.trials.metrics\n"
        "from console.trials.score_table import own_names\n"
        "print(own_names('light'), own_names('stiffness'), {'numba', 'mujoco', 'pydantic'} & set(sys.modules))"
    )
    assert site.python("-c", script).stdout.strip() == "['taps'] ['correct'] set()"
