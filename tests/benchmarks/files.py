"""Reading users' files, at the usual size and at ten times that, against numpy on the clean table."""

import tempfile
import time
from pathlib import Path

import numpy as np

from console.files.motion_settings import MotionFormat
from console.link.trace import read_trace
from console.trials.hand_motion import read_motions
from tests.support import report


def cpu_s(function, *arguments, **options):
    started_s = time.process_time()
    function(*arguments, **options)
    return time.process_time() - started_s


def main():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        clean, commas, pings = (Path(folder, name) for name in ("clean.csv", "commas.csv", "ping.txt"))
        for count in (60_000, 600_000):
            t_s = np.arange(count) / 1000
            values = np.column_stack([t_s, *[np.sin(t_s) / 10] * 3])
            np.savetxt(clean, values, "%.6f", ",", header="t_s,x_m,y_m,z_m", comments="")
            commas.write_text(clean.read_text().replace(",", ";").replace(".", ","))
            reply = "64 bytes from 192.0.2.1: icmp_seq={} ttl=57 time=17.1 ms\n"
            pings.write_text("".join(reply.format(i % 2**16) for i in range(1, count + 1)))
            numpy_s = cpu_s(np.loadtxt, clean, delimiter=",", skiprows=1)
            for name, took_s in (
                ("Motion, CSV", cpu_s(read_motions, clean, MotionFormat())),
                ("Motion, decimal commas", cpu_s(read_motions, commas, MotionFormat())),
                ("ping log", cpu_s(read_trace, pings)),
            ):
                rows.append([name, f"{count:,}", took_s, took_s / numpy_s])
    report("Reading files", ["File", "Rows", "CPU (s)", "Against numpy.loadtxt on the CSV"], rows)
