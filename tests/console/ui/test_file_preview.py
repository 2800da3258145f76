import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QComboBox, QLineEdit

from console.files.preview import thinned
from console.ui.predictors.motion_files import MotionFiles
from console.ui.settings_panel import SettingsPanel
from tests.support import scenario

HAND = "t_s,x_mm,y_mm,z_mm\n" + "".join(f"{i / 10},{',,' if i in (4, 9) else f'{i},0,5'}\n" for i in range(21))


def says(qtbot, preview, text):
    qtbot.waitUntil(lambda: text in preview.summary.text())


def test_a_chosen_trace_is_plotted_once_its_unit_is_given(qtbot, tmp_path):
    (tmp_path / "delay.txt").write_text("20000\n30000\nNone\n40000\n")
    qtbot.addWidget(panel := SettingsPanel(scenario()))
    panel.show()
    preview = panel.link.preview
    assert not preview.isVisible()
    panel.edit({"link.trace": str(tmp_path / "delay.txt"), "link.trace_rate_hz": 2})
    says(qtbot, preview, "or set “Delay units”")
    panel.findChild(QComboBox, "link.trace_units").textActivated.emit("us")
    says(qtbot, preview, "2.00 s: 4 probes, 1 lost (25%). Round trip: median 30 ms, from 20 to 40 ms.")
    (curve,) = preview.findChild(pg.PlotWidget).plotItem.listDataItems()
    np.testing.assert_allclose(curve.yData[::2], [20, 30, np.nan, 40])
    panel.edit({"link.round_trip_ms": 10})
    assert not preview.isVisible()


def test_a_motion_file_says_how_many_gaps_were_bridged(qtbot, tmp_path):
    (path := tmp_path / "hand.csv").write_text(HAND)
    qtbot.addWidget(files := MotionFiles(tmp_path))
    files.show()
    files.add([path])
    says(qtbot, files.preview, "2.00 s: 19 samples at 10 Hz. It spans 20.0 × 0.0 × 0.0 mm.")
    assert files.preview.notes.text() == "Bridged 2 gaps, of up to 200 ms."
    files._remove()
    assert not files.preview.isVisible()


def test_pasted_lines_of_tc_stay_lines(qtbot):
    qtbot.addWidget(panel := SettingsPanel(scenario("link.command=delay 1ms")))
    field = panel.findChild(QLineEdit, "link.command")
    QApplication.clipboard().setText("# To the ship\ntc qdisc add dev eth1 root netem \\\n  delay 70ms  # one way\n")
    field.selectAll()
    field.paste()
    qtbot.keyClick(field, Qt.Key.Key_Return)
    assert panel.scenario().link.impairments()[0].delay_ms == 70


def test_a_long_curve_keeps_its_spikes():
    values = np.zeros(100_000)
    values[[777, 778, 90_001]] = 9, np.nan, -4
    t_s, shown = thinned(np.arange(100_000.0), values)
    assert (len(t_s), shown.max(), shown.min()) == (1000, 9, -4)
