"""The emulators against Haply's own clients: pip install HaplyHAPI HaplyHardwareAPI."""

import importlib
import sys
from contextlib import closing

import pytest

from console.engine.emulation import EmulatorProcess, new_board
from console.settings.emulator import FreeEmulator
from drivers.emulators.handle import AIM_M, GAUGE_N, HELD
from tests.support import wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a pseudo-terminal")


@pytest.fixture
def board():
    board = new_board()
    board[HELD], board[AIM_M : AIM_M + 3] = 1, (0.01, -0.02, 0.03)
    return board


@pytest.mark.parametrize("version", [2, 3])
def test_hapi_reads_the_2diy_emulators_position_and_makes_its_force(board, version):
    hapi = importlib.reload(pytest.importorskip("HaplyHAPI"))  # Its devices share their lists of motors.
    with closing(EmulatorProcess(FreeEmulator(driver="haply-2diy", model=f"v{version}"), board)) as emulator:
        device = hapi.Device(5, hapi.Board("test", emulator.connection(60)["port"], 115_200))
        device.set_mechanism(hapi.Pantograph(version))
        joints = {2: ((1, 241), (0, -61)), 3: ((1, 168), (1, 12))}[version]
        for joint, (direction, home_deg) in enumerate(joints, 1):
            device.add_actuator(joint, direction, 3 - joint)
            device.add_encoder(joint, direction, home_deg, {2: 10752, 3: 4880}[version], 3 - joint)
        device.device_set_parameters()

        def position_m():
            device.device_write_torques()
            device.device_read_data()
            return device.get_device_position(device.get_device_angles())

        wait_for(lambda: position_m() == pytest.approx([0.01 + 0.019 * (version == 3), 0.104 - 0.02], abs=1e-4))
        device.set_device_torques([0.5, -0.75])
        position_m()
        assert board[GAUGE_N : GAUGE_N + 2] == pytest.approx([0.5, -0.75], abs=0.005)


def test_haplys_client_wakes_the_inverse3_emulator_and_exchanges_force_for_position(board):
    api = pytest.importorskip("HaplyHardwareAPI")
    with closing(EmulatorProcess(FreeEmulator(driver="inverse3"), board)) as emulator:
        stream = api.SerialStream(emulator.connection(60)["port"])
        device = api.Inverse3(stream)
        assert device.device_wakeup()[:4] == (0, 4, 7, 1)
        wait_for(lambda: list(device.end_effector_force([1, 2, -0.5])[0]) == pytest.approx([0.01, -0.02, 0.03]))
        assert board[GAUGE_N : GAUGE_N + 3] == [1, 2, -0.5]
