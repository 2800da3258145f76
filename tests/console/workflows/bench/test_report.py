import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from console.core.errors import InputError
from console.files.documents import read_document, write_document
from console.settings.device_profile import Profile
from console.workflows.bench import report
from console.workflows.bench.bench import Bench
from console.workflows.bench.catalogue import METRICS
from console.workflows.bench.limits import PassLimits, failures
from console.workflows.bench.results import read_results
from console.workflows.bench.summary import run_facts, unlike
from tests.console.workflows.bench.support import Rig


def limits(folder, text):
    (folder / "limits.toml").write_text(text, "utf-8")
    return read_document(PassLimits, folder / "limits.toml")


def test_limits_pass_fail_and_never_pass_what_was_not_measured(tmp_path):
    results = Rig(tmp_path).run("timing", armed=False, timing_s=0.5)
    assert failures(results, limits(tmp_path, "[timing]\nrate_hz = { min = 990, max = 1010 }\ngaps.max = 0")) == []
    failing = limits(tmp_path, "timing.period_max_ms.max = 0.5\nwatchdog.works.min = 1")
    assert failures(results, failing) == [
        "timing.period_max_ms is 1, but must be ≤ 0.5",
        "watchdog.works has a limit, but was not measured",
    ]
    write_document(failing, tmp_path / "again.toml")
    assert read_document(PassLimits, tmp_path / "again.toml") == failing


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[timeing]", "no test 'timeing'; choose from timing"),
        ("timing.rate.min = 1", "timing: no metric 'rate'"),
        ("timing.rate_hz = 900", r"timing.rate_hz: write it as \{ min"),
        ("timing.rate_hz.least = 9", "timing.rate_hz.least: no such key"),
        ("timing.rate_hz = { min = 2, max = 1 }", "min 2 is above max 1"),
        ("timing.rate_hz.min = nan", "finite"),
        ("timing.rate_hz.min = true", "number"),
        ("timing = 3", "timing"),
        ("version = 9", "newer Farhand"),
        ("[timing\n", "line 1"),
    ],
)
def test_bad_limits_name_the_place(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"limits.toml: .*{cause}"):
        limits(tmp_path, text)


words = st.sampled_from(["timing", "rate_hz", "min", "axes", "limits", "version", "driver", "scale", "tests"])
values = st.recursive(
    st.sampled_from(["1", "-1e999", "nan", '"x"', "true", "1979-05-27"]),
    lambda inner: (
        st.lists(inner, max_size=2).map(lambda items: f"[{','.join(items)}]")
        | st.dictionaries(words, inner, max_size=3).map(
            lambda d: "{" + ",".join(f"{k}={v}" for k, v in d.items()) + "}"
        )
    ),
)


@given(st.sampled_from([PassLimits, Profile]), st.dictionaries(words, values, max_size=3))
def test_any_file_is_read_or_refused_in_words(tmp_path_factory, kind, table):
    path = tmp_path_factory.getbasetemp() / "any.toml"
    path.write_text("".join(f"{key} = {value}\n" for key, value in table.items()))
    with suppress(InputError):
        assert isinstance(read_document(kind, path), kind)


def test_the_report_stands_alone_compares_and_keeps_text_as_text(tmp_path):
    earlier = Rig(tmp_path).run("timing", "dynamics", timing_s=0.5, chirp_s=2)
    rig = Rig(tmp_path, mass_kg=0.15)
    rig.bench.about = rig.bench.about.model_copy(update={"serial_number": "<script>"})
    results = rig.run("timing", "dynamics", timing_s=0.5, chirp_s=2, note="<img src=http://x> $\\frac$")
    report.write(path := tmp_path / "r.html", results, limits(tmp_path, "dynamics.mass_kg.max = 0.12"), earlier)
    page = path.read_text("utf-8")
    assert re.search(r"Mass \(kg\)</td><td>0\.15</td><td>≤ 0\.12</td><td>FAIL</td><td>0\.1</td><td>\+50\.0%", page)
    assert ("<script>" in page, "&lt;script&gt;" in page, "An emulator" in page) == (False, True, True)
    assert "differ in serial number" in page
    assert re.findall(r'<img [^>]*src="?(\w+):', page) == ["data", "data"]
    with pytest.raises(InputError, match="never overwritten"):
        rig.bench.run(rig.order)
    with pytest.raises(InputError, match=r"results\.json"):
        read_results(tmp_path)


def test_results_keep_their_limits_and_verdict(tmp_path):
    (rig := Rig(tmp_path)).run("timing", armed=False, timing_s=0.5)
    failing = limits(tmp_path, "timing.rate_hz.min = 2000")
    rig.bench.run(rig.order._replace(folder=tmp_path / "judged"), failing)
    kept = read_results(tmp_path / "judged")
    assert (kept.limits, kept.verdict, kept.failures) == (failing, "FAIL: 1 problem", failures(kept, failing))


@pytest.mark.parametrize(
    ("port", "virtual"), [("/dev/pts/7", True), ("socket://127.0.0.1:5000", True), ("/dev/ttyACM0", False)]
)
def test_a_run_on_a_virtual_port_never_passes_for_hardware(tmp_path, port, virtual):
    rig = Rig(tmp_path, "lines")
    rig.port.name = port  # Only a name: the emulator stays in lock step.
    rig.bench = Bench(rig.device, rig.port)
    rig.bench.gate.lock_step = False
    rig.bench.load_profile(None)
    rig.bench.gate.lock_step = True
    rig.run("timing", armed=False, timing_s=0.5)
    kept = read_results(rig.last)
    assert (kept.device.virtual_port, kept.device.emulated, "virtual" in run_facts(kept)["Port"]) == (virtual,) * 3


def test_a_comparison_says_how_the_runs_are_unlike(tmp_path):
    run = Rig(tmp_path, axes=2).run("timing", armed=False, timing_s=0.5, axis="y", force_n=0.5)
    earlier = Rig(tmp_path, "lines").run("timing", armed=False, timing_s=0.5)
    real = earlier.device.model_copy(update={"emulated": False, "lock_step": False})
    assert unlike(run, run) == unlike(run, None) == ""
    assert unlike(run, earlier.model_copy(update={"device": real})).endswith(
        "driver (serial, earlier lines), serial number (EMULATOR-2, earlier none), axis (y, earlier x),"
        " test force (0.5 N, earlier 1 N), emulation (lock step, earlier none)."
    )


def test_the_manuals_examples_load_and_it_names_every_metric(tmp_path):
    text = (Path(__file__).parents[4] / "docs/bench-reference.md").read_text("utf-8")
    assert limits(tmp_path, re.search(r"```ini\n(.*?)```", text, re.DOTALL)[1]).bounds()
    assert [key for key in METRICS if f"`{key.partition('.')[2]}`" not in text] == []
