from multiprocessing import Pipe
from types import SimpleNamespace

from console.workflows.bench import client
from console.workflows.bench.messages import Live, Lost


def client_on(monkeypatch, pipe, alive=True):
    process = SimpleNamespace(start=lambda: None, is_alive=lambda: alive)
    context = SimpleNamespace(Pipe=lambda: (pipe, Pipe()[0]), Process=lambda **options: process)
    monkeypatch.setattr("console.core.process.CONTEXT", context)
    return client.BenchClient(None)


def test_reports_that_pile_up_come_as_one_with_every_sample(monkeypatch):
    near, far = Pipe()
    client = client_on(monkeypatch, near)
    for t_s in range(20):
        logs = [["sent"], ["damaged"]] if t_s == 3 else [[], []]
        far.send(Live(t_s, {}, *logs, [(t_s, 0, 0, 0)], 1000, 0.1, False, 0, 0, ""))
    far.close()
    live, lost = client.news()
    assert (live.now_s, live.log, live.faults) == (19, ["sent"], ["damaged"])
    assert [sample[0] for sample in live.trace] == list(range(20))
    assert isinstance(lost, Lost) and client.news() == []


def test_a_process_that_has_died_is_reported_though_its_pipe_stays_open(monkeypatch):
    near, _far = Pipe()
    assert client_on(monkeypatch, near, alive=False).news() == [Lost("the bench's process has ended")]
