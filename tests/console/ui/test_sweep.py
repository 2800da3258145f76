from types import SimpleNamespace

from console.settings.scenario import load
from console.ui.sweep.workspace import SweepWorkspace
from console.workflows.sweep import grid
from tests.console.ui.conftest import LEFT, LONG_MS, Console


def test_a_sweep_is_edited_saved_refused_run_and_shown(qtbot, tmp_path):
    warnings, scenario = [], load("free", ["master.driver=pointer", "duration_s=0.3"])
    page = SweepWorkspace(SimpleNamespace(warn=warnings.append, settings=SimpleNamespace(scenario=lambda: scenario)))
    qtbot.addWidget(page)
    page.home, editor = tmp_path, page.editor
    page.show()
    editor.take_console()
    editor.seeds.setText("1..1000")
    editor.rows[0].values.setText("0..100")
    assert "limit of 20,000" in page.count.text() and not page.go.isEnabled()
    editor.seeds.setText("4")
    editor.rows[0].values.setText("0, -1")
    assert page.count.text() == "2 × 2 × 1 seed = 4 runs"
    qtbot.mouseClick(page.go, LEFT)
    qtbot.waitUntil(lambda: "link.round_trip_ms=-1" in page.state.text())
    assert not list(tmp_path.iterdir())
    editor.rows[0].values.setText("100")
    editor.rows[1].values.setText("twin")
    Console.will_choose(tmp_path / "mine.toml")
    page.save_file()
    assert grid.read(tmp_path / "mine.toml") == editor.sweep()
    qtbot.mouseClick(page.go, LEFT)
    qtbot.waitUntil(lambda: not page.results.picture.pixmap().isNull(), timeout=3 * LONG_MS)
    assert (page.results.headline.text(), len(page.results.table.items)) == ("1 run: 1 ran.", 1)
    assert "nothing about people" in page.results.notes.text()
    assert "simulated operator" in (page.folder / "report.html").read_text("utf-8")
    assert (page.go.text(), warnings) == ("Start the sweep", [])
