from console.engine.emulation import connect_to, make_emulator
from console.settings.device import DeviceSettings
from console.settings.emulator import FreeEmulator
from console.workflows.bench.bench import Bench
from console.workflows.bench.request import BenchRequest
from console.workflows.bench.settings import BenchSettings
from tests.drivers.wires import Wire

# For 0.1 kg and 2 N s/m at 1 kHz, by the extra delay in ms.
EXACT_WALLS_N_M = {0: 4013, 1: 1341, 2: 807, 6: 314, 16: 127.4}


class Rig:
    """A bench on a lock-step emulator. `each` is called every tick."""

    def __init__(self, folder, driver="serial", axes=1, **handle):
        settings, self.board, self.folder = FreeEmulator(driver=driver, axes=axes, handle=handle), [0.0] * 7, folder
        self.emulator = make_emulator(settings, self.board)
        self.port, self.each, self.forces_n = Wire(self.emulator), lambda: None, []
        self.device = DeviceSettings(**connect_to(settings, self.emulator, "wire"))
        self.bench = Bench(self.device, self.port, watch=self._watch)

    def run(self, *tests, armed=True, **plan):
        self.last = self.folder / f"run{len(list(self.folder.iterdir()))}"
        self.order = BenchRequest(list(tests), BenchSettings(**plan), self.last, armed)
        return self.bench.run(self.order)

    def outcome(self, test, **plan):
        return self.run(test, **plan).tests[test]

    def _watch(self, armed):
        self.forces_n.append(self.emulator.force_n[0])
        self.each()
