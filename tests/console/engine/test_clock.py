from itertools import islice

from console.engine import clock


def test_a_stall_skips_ticks_and_never_bursts(monkeypatch):
    now_s = [0.0]

    def read():
        now_s[0] += 1e-6
        return now_s[0]

    monkeypatch.setattr(clock.time, "perf_counter", read)
    monkeypatch.setattr(clock.time, "sleep", lambda s: now_s.__setitem__(0, now_s[0] + s))
    ticks = clock.ticks()
    assert [tick for tick, _, _ in islice(ticks, 3)] == [0, 1, 2]
    now_s[0] += 0.0105
    assert [(tick, round(late_s, 4), skipped) for tick, late_s, skipped in islice(ticks, 2)] == [
        (12, 0.0005, 9),
        (13, 0, 0),
    ]
