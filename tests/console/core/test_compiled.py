import copy
import ctypes
import importlib
import os
import pickle
import subprocess
import sys
from math import inf
from pathlib import Path
from typing import Annotated

import numba
import numpy as np
import pytest

from console.core.compiled import Doubles, Flags, Record, doubles, flags, kernel, ready
from console.core.vec import Vec, add_scaled
from predictors import compiling

ROOT = Path(__file__).parents[3]


class Body(Record):
    position_m: Vec
    mass_kg: float
    steps: int
    moving: bool

    @kernel
    def move(self, velocity_m_s: Vec, step_s: float) -> float:
        self.position_m = add_scaled(self.position_m, velocity_m_s, step_s)
        self.steps += 1
        self.moving = True
        return 1.0 / self.mass_kg


class Cart(Body):
    load_kg: float

    @kernel
    def roll(self) -> float:
        return self.move((self.load_kg, 0.0, 0.0), 1.0)


class World(Record):
    first: Body
    others: Annotated[list[Body], 2]
    speeds_m_s: Doubles
    free: Flags

    __slots__ = ("title",)

    def __init__(self, title="") -> None:
        self.title = title
        self._notes = [title]

    @kernel
    def step(self) -> None:
        for i in range(2):
            if self.free[i]:
                self.others[i].move((self.speeds_m_s[i], 0.0, 0.0), 0.5)
                self.speeds_m_s[i] = 0.0


def test_python_and_kernels_see_the_same_fields():
    body = Body(mass_kg=4.0)
    assert (body.position_m[:], body.steps, body.moving) == ([0, 0, 0], 0, False)
    view = body.position_m
    assert body.move((1.0, 2.0, 3.0), 0.5) == ready(body.move)((1.0, 2.0, 3.0), 0.5) == 0.25
    assert (view[:], body.steps, body.moving) == ([1, 2, 3], 2, True)


def test_dividing_by_zero_gives_infinity():
    assert Body().move((0.0, 0.0, 0.0), 1.0) == inf


def test_a_kernel_reaches_nested_records_and_numpy_arrays():
    world = World()
    speeds_m_s = np.array([2.0, 4.0])
    world.speeds_m_s = doubles(speeds_m_s)
    world.free = flags(np.array([False, True]))
    world.step()
    assert [body.position_m[0] for body in world.others] == [0, 2]
    assert speeds_m_s.tolist() == [2, 0]


def test_assigning_a_record_copies_it_and_reading_one_gives_a_view():
    world = World()
    body = Body(mass_kg=1.0)
    world.first = body
    world.first.mass_kg = 2.0
    assert (body.mass_kg, world.first.mass_kg) == (1, 2)


def test_a_record_travels_as_bytes():
    body = Body((1.0, 2.0, 3.0), 4.0, 5, True)
    received = Body()
    received.memory()[:] = body.memory().tobytes()
    assert len(body.memory()) == ctypes.sizeof(Body) == 48
    for other in (received, copy.copy(body), pickle.loads(pickle.dumps(body))):
        assert (other.position_m[:], other.mass_kg, other.steps, other.moving) == ([1, 2, 3], 4, 5, True)


def test_a_subclass_has_the_fields_and_kernels_of_its_base():
    cart = Cart(mass_kg=2.0, load_kg=3.0)
    assert cart.roll() == 0.5
    assert cart.position_m[:] == [3, 0, 0]


@pytest.mark.parametrize("name", ["mas_kg", "_mass_kg"])
def test_a_misspelt_field_is_refused(name):
    for record in (Body(), Cart(), World().first, World().others[1]):
        with pytest.raises(AttributeError, match=name):
            setattr(record, name, 1.0)
    with pytest.raises(AttributeError, match=name):
        Body(**{name: 1.0})


def test_a_misspelt_field_is_refused_in_the_records_own_methods():
    class Spring(Record):
        stiffness_n_m: float

        def __init__(self) -> None:
            self.stifness_n_m = 100.0

    with pytest.raises(AttributeError, match="stifness_n_m"):
        Spring()


def test_a_record_keeps_private_and_listed_python_attributes():
    world = World("bench")
    assert (world.title, world._notes) == ("bench", ["bench"])


def test_writing_a_field_runs_no_python():
    assert Body.__setattr__ is ctypes.Structure.__setattr__


@pytest.mark.parametrize(
    ("namespace", "cause"),
    [
        ({"__annotations__": {"name": str}}, "Bad.name: a kernel cannot hold"),
        ({"__annotations__": {"pair": tuple[int, int]}}, "Bad.pair: a kernel cannot hold"),
        ({"__annotations__": {"gain": float}, "gain": 2.0}, "Bad.gain: a field starts at zero"),
        ({"__annotations__": {"memory": float}}, "Bad.memory: a field's name cannot"),
        ({"__annotations__": {"_gain": float}}, "Bad._gain: a field's name cannot"),
    ],
)
def test_a_field_that_would_not_work_is_refused(namespace, cause):
    with pytest.raises(TypeError, match=cause):
        type("Bad", (Record,), namespace)


# The cache, as a plug-in outside the checkout meets it. Its kernel imports only `parts`, which imports `constants`.
PLUG_IN = {
    "constants": """
from enum import IntEnum
import numpy as np
GAIN = 2.0
OFFSET = 1.0
TABLE = np.array([10.0, 20.0])
UNUSED = 5.0
class Mode(IntEnum):
    FAST = 100
""",
    "parts": """
from __future__ import annotations
from console.core.compiled import Record, kernel, shared
from plug_in import constants
from plug_in.constants import GAIN, TABLE, Mode
TWICE = 2 * GAIN
@shared
def amplified(value, extra=0.0):
    return value * TWICE + constants.OFFSET + TABLE[1] + Mode.FAST.value + extra
class Stage(Record):
    level: float
    spare: float
    @kernel
    def read(self) -> float:
        return self.level + 0.0
""",
    "scheme": """
from console.core.compiled import Record, kernel
from plug_in.parts import Stage, amplified
class Scheme(Record):
    stage: Stage
    @kernel
    def step(self) -> float:
        return amplified(self.stage.read())
def run():
    scheme = Scheme()
    scheme.stage.level = 1.0
    return scheme.step(), bool(Scheme.step.stats.cache_hits)
""",
    "loose": """
from console.core.compiled import kernel
@kernel
def level_of(anything):
    return anything.level
""",
    "predictor": """
from plug_in.constants import GAIN
from predictors.compiling import compiled
@compiled()
def inner():
    return GAIN
@compiled(fastmath={"contract", "arcp"})
def outer():
    return inner()
def run():
    return outer(), bool(outer.stats.cache_hits)
""",
}
FIRST = 125.0  # What the scheme gives before any edit.
COMPILED, CACHED = False, True


class PlugIn:
    def __init__(self, folder):
        self.folder = folder / "plug_in"
        self.folder.mkdir(parents=True)
        for name, text in ({"__init__": ""} | PLUG_IN).items():
            (self.folder / f"{name}.py").write_text(text)

    def edit(self, name, old, new):
        path = self.folder / f"{name}.py"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def forget(self):
        for name in [name for name in sys.modules if name.partition(".")[0] == "plug_in"]:
            del sys.modules[name]

    def start(self, name="scheme"):
        self.forget()
        return importlib.import_module(f"plug_in.{name}")

    def entries(self):
        return sorted(self.folder.glob("__pycache__/kernels/*"))


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # Python misses an edit of the same size in the same second.
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    installed = []

    def into(name):
        installed.append(PlugIn(tmp_path / name))
        monkeypatch.syspath_prepend(tmp_path / name)
        return installed[-1]

    yield into
    for plug_in in installed:
        plug_in.forget()


@pytest.fixture
def plug_in(install):
    return install("source")


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("constants", "GAIN = 2.0", "GAIN = 3.0", FIRST + 2),
        ("constants", "OFFSET = 1.0", "OFFSET = 2.0", FIRST + 1),
        ("constants", "20.0]", "30.0]", FIRST + 10),
        ("constants", "FAST = 100", "FAST = 200", FIRST + 100),
        ("parts", "value * TWICE", "value / TWICE", FIRST - 3.75),
        ("parts", "extra=0.0", "extra=7.0", FIRST + 7),
        ("parts", "self.level + 0.0", "self.level + 1.0", FIRST + 4),
        ("parts", "level: float\n    spare: float", "spare: float\n    level: float", FIRST),
    ],
    ids=["constant", "module's attribute", "array", "enumeration", "function", "default", "method", "layout"],
)
def test_a_change_in_another_file_reaches_the_kernel(plug_in, file, old, new, expected):
    assert plug_in.start().run() == (FIRST, COMPILED)
    plug_in.edit(file, old, new)
    assert plug_in.start().run() == (expected, COMPILED)
    assert plug_in.start().run() == (expected, CACHED)


def test_a_change_that_the_kernel_does_not_use_compiles_nothing(plug_in):
    plug_in.start().run()
    plug_in.edit("constants", "UNUSED = 5.0", "UNUSED = 6.0")
    plug_in.edit("scheme", "class Scheme", "# A comment.\ndef plain(): pass\nclass Scheme")
    assert plug_in.start().run() == (FIRST, CACHED)


def test_a_kernel_follows_the_layout_of_a_record_that_its_file_never_imports(plug_in):
    for _ in range(2):
        stage = plug_in.start("parts").Stage(level=1.0, spare=2.0)
        assert importlib.import_module("plug_in.loose").level_of(stage) == 1
        plug_in.edit("parts", "    level: float", f"    before_{_}: float\n    level: float")


def test_a_constant_that_comes_from_outside_the_source_is_followed(plug_in, monkeypatch):
    plug_in.edit("constants", "GAIN = 2.0", "import os\nGAIN = float(os.environ['GAIN'])")
    for gain, how in ((2.0, COMPILED), (3.0, COMPILED), (2.0, CACHED)):
        monkeypatch.setenv("GAIN", str(gain))
        assert plug_in.start("predictor").run() == (gain, how)


def test_a_file_that_is_edited_while_a_process_runs_spoils_no_later_start(plug_in):
    running = plug_in.start()
    plug_in.edit("constants", "GAIN = 2.0", "GAIN = 3.0")
    assert running.run() == (FIRST, COMPILED)
    assert plug_in.start().run() == (FIRST + 2, COMPILED)


def test_a_constant_that_is_patched_for_a_while_spoils_no_later_start(plug_in):
    predictor = plug_in.start("predictor")
    predictor.GAIN = 9.0
    predictor.inner()
    predictor.GAIN = 2.0
    predictor.outer()
    assert plug_in.start("predictor").run() == (2, COMPILED)


def test_only_the_last_few_versions_are_kept(plug_in):
    for gain in range(2, 4 + compiling.VERSIONS_KEPT):
        plug_in.start("predictor").inner()
        plug_in.edit("constants", f"GAIN = {gain}.0", f"GAIN = {gain + 1}.0")
    assert len(plug_in.entries()) == compiling.VERSIONS_KEPT


def test_an_entry_that_is_cut_short_is_compiled_again(plug_in):
    plug_in.start().run()
    for path in plug_in.entries():
        path.write_bytes(path.read_bytes()[:500])
    assert plug_in.start().run() == (FIRST, COMPILED)
    assert plug_in.start().run() == (FIRST, CACHED)


@pytest.mark.parametrize("place", ["site-packages", "read-only"])
def test_an_installed_or_read_only_copy_is_left_as_it_is(install, home, monkeypatch, place):
    plug_in = install(place)
    if place == "read-only":
        monkeypatch.setattr(os, "access", lambda path, mode: False)  # Permissions would not stop root.
    assert [plug_in.start().run() for _ in range(2)] == [(FIRST, COMPILED), (FIRST, CACHED)]
    assert not (plug_in.folder / "__pycache__").exists()
    assert list(home.glob("cache/kernels/step-*"))


def test_with_nowhere_to_write_it_runs_and_says_so(install, home):
    (home / "cache").write_text("a file is in the way")
    with pytest.warns(UserWarning, match="compiled code cannot be kept"):
        assert install("site-packages").start().run() == (FIRST, COMPILED)


def test_a_record_that_is_defined_in_a_function_works_each_time():
    for gain in (2.0, 3.0):

        class Local(Record):
            value: float

            @kernel
            def step(self) -> float:
                return self.value + 1.0

        assert Local(gain).step() == gain + 1


def test_processes_that_start_together_fill_one_cache(plug_in):
    command = [sys.executable, "-c", "from plug_in import predictor, scheme; print(scheme.run()[0], predictor.outer())"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (ROOT, plug_in.folder.parent)))}
    processes = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert [process.communicate()[0].split() for process in processes] == [[str(FIRST), "2.0"]] * 3
    assert [path.name.partition("-")[0] for path in plug_in.entries()] == ["inner", "outer", "step"]
    assert plug_in.start().run() == (FIRST, CACHED)
    assert plug_in.start("predictor").run() == (2, CACHED)


def test_nothing_uses_the_cache_that_misses_other_files():
    sources = [path for package in ("console", "drivers", "predictors") for path in (ROOT / package).rglob("*.py")]
    assert [path.name for path in sources if "cache=True" in path.read_text(encoding="utf-8")] == ["compiling.py"]


def test_a_second_start_of_the_console_compiles_nothing(compiled):
    script = """
from numba.core import event
from console.engine.forecasters import warm_up
from tests.support import simulated
with event.install_recorder("numba:compile") as compiling:
    simulated("duration_s=0.01")
    warm_up()
print(*{each.data["dispatcher"].py_func.__qualname__ for _, each in compiling.buffer})
"""
    printed = subprocess.run([sys.executable, "-c", script], cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True)
    assert printed.stdout.split() == []
