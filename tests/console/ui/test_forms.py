import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from console.core.errors import InputError
from console.settings.device import DeviceSettings
from console.ui.section_form import SectionForm


def test_a_plug_ins_options_are_typed_as_a_line_and_go_with_its_driver(qtbot):
    qtbot.addWidget(form := SectionForm(DeviceSettings()))
    field = form.findChild(QLineEdit, "options")

    def typed(text):
        field.selectAll()
        qtbot.keyClicks(field, text)
        qtbot.keyClick(field, Qt.Key.Key_Return)
        return form.values["options"]

    assert typed("limit_n=1.5,side='left'") == {"limit_n": 1.5, "side": "left"}
    assert field.text() == 'limit_n = 1.5, side = "left"'
    typed("limit_n 2")
    with pytest.raises(InputError, match="options"):
        form.section()
    assert field.text() == "limit_n 2"
    assert typed("limit_n = 2") == {"limit_n": 2}
    form.edit({"driver": "odrive"})
    assert form.section().options == {}
