"""The bench's own process. Like the servo, it keeps ticking and ends with zero force, whatever its client does."""

import sys
import time
from collections import deque
from contextlib import closing, suppress
from itertools import count
from math import nan
from multiprocessing.connection import Connection
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from console.core.errors import InputError
from console.core.process import requests
from console.core.process_signals import quit_on_signals
from console.engine import clock
from console.engine.shared_memory import Flags
from console.workflows.bench.bench import Bench, open_port
from console.workflows.bench.client import BenchSetup, stop_count
from console.workflows.bench.errors import Aborted, Stopped
from console.workflows.bench.messages import Done, Job, Live, Lost, MeasureStep, News, Refused, RunTests
from console.workflows.bench.results import REPORT_FILE
from drivers import DeviceError
from drivers.port import Port
from drivers.ports import printable
from drivers.traffic import TrafficEntry

_LIVE_S = 0.05
_BUSY_LIVE_S = 0.2  # Each report disturbs the next exchange a little.
_LOG_ENTRIES = 60
_BUSY_LOG_ENTRIES = 6
_LOGS_EVERY = 5  # Any more often, they could not be read.
_CLIENT_SILENT_S = 0.4


class BenchServer:
    def __init__(self, pipe: Connection, setup: BenchSetup, own: Flags, console: Flags) -> None:
        self._pipe = pipe
        self._setup = setup
        self._own = own
        self._console = console
        self._inbox: deque[tuple[Job, int]] = deque()
        self._outbox: SimpleQueue[News | None] = SimpleQueue()
        self._port: Port | None = None
        self._bench: Bench | None = None
        self._stop_count: int | None = None  # As they were when the job in hand was asked for.
        self._beats = 0
        self._beat_s = 0.0
        self._prompted_s = 0.0
        self._quit = False
        self._trace: deque[tuple[float, float, float, float]] = deque(maxlen=2000)
        self._times_s: deque[float] = deque(maxlen=1000)
        self._samples = 0
        self._share = 0.0
        self._doing = ""
        self._began_s = 0.0

    def serve(self) -> None:
        quit_on_signals(self._on_signal)
        sys.setswitchinterval(0.0001)
        Thread(target=self._listen, daemon=True).start()
        talker = Thread(target=self._talk, daemon=True)
        talker.start()
        setup = self._setup
        cause = "the bench's process failed"
        try:
            port = open_port(setup.device, setup.lock_step, setup.board)
            self._began_s = port.now_s()
            self._port = port
            port.traffic.watched = True
            bench = Bench(setup.device, port, setup.emulated, self._watch, self._progress, setup.parked)
            self._bench = bench
            with closing(bench):
                self._outbox.put(bench.about)
                self._loop(bench)
            cause = "the bench was closed"
        except (InputError, DeviceError) as error:
            cause = str(error)
        finally:
            self._outbox.put(Lost(cause))
            talker.join(timeout=1)

    def _loop(self, bench: Bench) -> None:
        bench.gate.in_spare_time = self._prompt_talker
        traffic = bench.gate.driver.traffic
        bench.gate.resume()
        while not self._quit:
            with suppress(Aborted):  # The monitor shows a silent device.
                bench.gate.tick()
            if self._inbox:
                job, self._stop_count = self._inbox.popleft()
                traffic.watched = False  # As in the console, so that the timing is the same. Faults are still kept.
                try:
                    self._outbox.put(Done(self._do(bench, job)))
                except InputError as error:
                    self._outbox.put(Refused(str(error)))
                self._stop_count = None
                self._share = 0.0
                self._doing = ""
                traffic.watched = True
                bench.gate.resume()

    def _do(self, bench: Bench, job: Job) -> Any:
        if isinstance(job, MeasureStep):
            return bench.measure(job.step, job.draft)
        if not isinstance(job, RunTests):
            bench.load_profile(job.path)
            return bench.about
        results = bench.run(job.request, job.limits)
        self._progress(1.0, f"{results.verdict.partition(',')[0]}. Writing the report")
        from console.workflows.bench.report import write

        write(job.request.folder / REPORT_FILE, results, job.limits, job.earlier)
        return results

    def _watch(self, armed: bool) -> None:
        now_s = time.perf_counter()
        if self._own.beats != self._beats:
            self._beats = self._own.beats
            self._beat_s = now_s
        gate = self._bench.gate if self._bench else None
        if gate and gate.samples != self._samples:
            self._samples = gate.samples
            t_s = gate.driver.port.now_s() - self._began_s
            self._trace.append((t_s, *gate.sample.position_m))
            self._times_s.append(t_s)
        if self._quit or self._stop_count not in (None, stop_count(self._own, self._console)):
            raise Stopped("stopped by the operator")
        # In lock step there is no motor, and a busy computer must not change the result.
        if armed and not self._setup.lock_step and now_s - self._beat_s > _CLIENT_SILENT_S:
            raise Stopped("the window stopped responding")

    def _prompt_talker(self) -> None:
        every_s = _LIVE_S if self._stop_count is None else _BUSY_LIVE_S
        now_s = time.perf_counter()
        if now_s - self._prompted_s > every_s and self._outbox.empty():
            self._prompted_s = now_s
            self._outbox.put(None)

    def _progress(self, share: float, doing: str) -> None:
        self._share = max(share, self._share)
        self._doing = doing

    def _live(self, port: Port, with_logs: bool) -> Live:
        """Short while a job runs, since this thread takes its time from the loop."""
        gate = self._bench and self._bench.gate
        log = self._newest(port.traffic.log) if with_logs else []
        faults = self._newest(port.traffic.faults) if with_logs else []
        trace = [self._trace.popleft() for _ in range(len(self._trace))]
        now_s = port.now_s() - self._began_s
        times_s = self._times_s.copy()
        fresh = len(times_s) > 1 and now_s - times_s[-1] < _CLIENT_SILENT_S
        rate_hz = (len(times_s) - 1) / (now_s - times_s[0]) if fresh else 0.0
        return Live(
            now_s=now_s,
            counts=dict(port.traffic.counts),
            log=log,
            faults=faults,
            trace=trace,
            rate_hz=rate_hz,
            round_trip_ms=1000 * gate.round_trip_s if gate else nan,
            armed=gate.armed if gate else False,
            force_n=gate.force_n if gate else 0.0,
            share=self._share,
            doing=self._doing,
        )

    def _newest(self, log: deque[tuple[float, str, object]]) -> list[TrafficEntry]:
        most = _LOG_ENTRIES if self._stop_count is None else _BUSY_LOG_ENTRIES
        return [
            TrafficEntry(t_s - self._began_s, kind, content if isinstance(content, bytes) else _decoded(content))
            for t_s, kind, content in list(log)[-most:]
        ]

    def _listen(self) -> None:
        for request in requests(self._pipe):
            self._inbox.append(request)
        self._quit = True

    def _talk(self) -> None:
        clock.raise_priority()  # Or else it could be put aside while it holds the interpreter.
        with suppress(OSError):
            for report in count():
                try:
                    news = self._outbox.get(timeout=2 * _BUSY_LIVE_S)
                except Empty:
                    news = None
                if self._port:
                    with_logs = news is not None or not self._bench or report % _LOGS_EVERY == 0
                    self._pipe.send(self._live(self._port, with_logs))
                if news is not None:
                    self._pipe.send(news)
                if isinstance(news, Lost):
                    return

    def _on_signal(self, number: int, frame: object) -> None:
        self._quit = True


def _decoded(content: object) -> str:
    if not isinstance(content, tuple):
        return f"{content:z.6g}" if isinstance(content, float) else printable(str(content).expandtabs())
    if names := getattr(content, "_fields", None):
        return "  ".join(f"{name}={_decoded(value)}" for name, value in zip(names, content, strict=True))
    return ", ".join(map(_decoded, content))
