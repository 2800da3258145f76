"""Choosing a device and connecting to it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from console.core.errors import InputError
from console.core.fields import setting
from console.settings.device import DeviceSettings, hardware_names, with_options
from console.settings.device_profile import profile_of_port
from console.settings.emulator import FreeEmulator
from console.ui.bench.connection import DeviceConnection
from console.ui.bench.virtual_hand import VirtualHand
from console.ui.form import FormDialog
from console.ui.host import Host
from console.ui.parking import ask_if_unparked
from console.ui.section_form import SectionForm
from console.ui.widgets import STRETCH, button, characters_px, column, container, label, lines_px, row, scroll_area
from console.workflows.bench.summary import device_facts
from drivers.ports import USB_PREFIX, PortInfo, listed

_SHOWN = ("driver", "port", "baud", "profile", "lines", "haply", "simplefoc", "odrive", "options")
_HINT = "Choose a port and its driver. With no hardware, click Emulator."
_FACTS = ("Device", "Axes", "Firmware", "Watchdog", "Force limit", "Profile")


class BenchEmulator(FreeEmulator):
    """The settings that the Emulator dialog asks for."""

    lock_step: bool = setting(
        False, "Lock step", "Virtual time: quick, exact, and with no delay in the link.", first=True
    )


class DevicePanel(QWidget):
    """The ports, the driver's settings, and what is known of the connected device."""

    def __init__(self, connection: DeviceConnection, host: Host) -> None:
        super().__init__()
        self._connection = connection
        self._host = host
        self._emulated = BenchEmulator(axes=1)
        self.form = SectionForm(DeviceSettings(), "master.", _SHOWN)
        self.ports = QListWidget()
        self.ports.setWordWrap(True)
        self.ports.setFixedHeight(lines_px(self, 4) + 12)
        self.ports.itemClicked.connect(lambda item: self._choose(PortInfo(*item.data(Qt.ItemDataRole.UserRole))))
        self.emulate = button("Emulator…", self._emulate, "Try the bench with no hardware")
        self.go = button("Connect", self._go, "Nothing is sent to a port until now.", "primary")
        self.release = button("Disconnect", connection.release)
        self.hand = VirtualHand(connection)
        self.facts = label(wrap=True)
        tools = row(label("Ports", "heading"), STRETCH, button("Refresh", self._list_ports), self.emulate)
        self._settings = container(column(tools, self.ports, self.form, STRETCH, margin=8))
        below = column(row(self.go, self.release, STRETCH), self.facts, self.hand, margin=8)
        self.setLayout(column(scroll_area(self._settings), label(name="rule"), below, spacing=0))
        self.setFixedWidth(characters_px(self, 52))
        if (master := host.session.run and host.session.run.scenario.master) and master.driver in hardware_names():
            self.form.edit(master.model_dump(mode="json", include=set(DeviceSettings.model_fields) - {"axes"}))
        connection.emulating.connect(self.form.show_section)
        connection.changed.connect(self._refresh)
        connection.lost.connect(
            lambda cause: ask_if_unparked(self, self.form.values["driver"], cause, lambda: self._go(parked=True))
        )
        self.form.changed.connect(self._refresh)
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._list_ports()

    def _list_ports(self) -> None:
        self.ports.clear()
        for each in listed():
            identity = ", ".join(filter(None, (each.product, each.usb_id, each.serial_number))) or "not USB"
            advice = f"\n⚠ {each.advice}" if each.advice else ""
            item = QListWidgetItem(f"{each.port}: {identity}{advice}", self.ports)
            item.setData(Qt.ItemDataRole.UserRole, list(each))
        if not self.ports.count():
            QListWidgetItem("No serial ports. Plug a device in, then Refresh.", self.ports).setFlags(
                Qt.ItemFlag.NoItemFlags
            )

    def _choose(self, port: PortInfo) -> None:
        alone = sum(each.serial_number == port.serial_number for each in listed()) == 1
        changes = {"port": USB_PREFIX + port.serial_number if port.unique_number and alone else port.port}
        profile = profile_of_port(port.unique_number)
        was_emulator = self._connection.is_emulator(self.form.values["port"])  # Its force command must not carry over.
        if profile or was_emulator:
            self.form.show_section(DeviceSettings())
        if profile:
            self.form.edit(with_options(profile.driver, profile.options) | {"baud": profile.baud})
        elif port.likely_driver:
            changes["driver"] = port.likely_driver
        self.form.edit(changes | {"profile": None})

    def _go(self, parked: bool = False) -> None:
        try:
            self.hand.cut.setChecked(False)  # It is out of sight until the device answers.
            self._connection.open(self.form.section(), parked)
        except InputError as error:
            self._host.warn(f"Not connected. {error}")

    def _emulate(self) -> None:
        about = "A free handle behind this protocol. It says nothing about real hardware."
        if chosen := FormDialog(self, "Emulated device", self._emulated, lambda settings: about).ask():
            self._emulated = chosen
            self.hand.reset()
            try:
                self._connection.emulate(FreeEmulator(**chosen.model_dump(exclude={"lock_step"})), chosen.lock_step)
            except InputError as error:
                self._host.warn(f"Not connected. {error}")

    def _refresh(self) -> None:
        connection = self._connection
        about = self._connection.about
        edited = connection.setup is not None and self.form.differs(connection.setup.device)
        self._settings.setEnabled(not connection.busy)
        self.go.setText("Apply" if edited else "Connect")
        self.go.setVisible(not connection.busy and (edited or not (about or connection.connecting)))
        self.release.setVisible(about is not None)
        self.release.setEnabled(not connection.busy)
        self.hand.setVisible(bool(about and connection.setup and connection.setup.emulated))
        facts = device_facts(about) if about else {}
        lines = [f"{name}: {facts[name]}" for name in _FACTS if facts.get(name)]
        problem = about.profile_problem if about else connection.cause
        if problem:
            lines.append(f"⚠ {problem}")
        hint = "" if connection.connecting else _HINT
        self.facts.setText("\n".join(lines) or hint)
