from contextlib import suppress
from math import inf
from random import Random

import pytest

from console.core.errors import InputError
from console.link.settings import TraceFormat
from console.link.trace import read_trace

LINUX = """PING host (192.0.2.1) 56(84) bytes of data.
64 bytes from 192.0.2.1: icmp_seq=1 ttl=57 time=20.0 ms
64 bytes from 192.0.2.1: icmp_seq=1 ttl=57 time=99.0 ms (DUP!)
From 192.0.2.9 icmp_seq=2 Destination Host Unreachable
64 bytes from 192.0.2.1: icmp_seq=3 ttl=57 time=40 ms

--- host ping statistics ---
3 packets transmitted, 2 received, 33% packet loss, time 2000ms
rtt min/avg/max/mdev = 20.000/30.000/40.000/10.000 ms
"""
MAC = """PING host (192.0.2.1): 56 data bytes
Request timeout for icmp_seq 0
64 bytes from 192.0.2.1: icmp_seq=0 ttl=57 time=20.000 ms
Request timeout for icmp_seq 1
64 bytes from 192.0.2.1: icmp_seq=2 ttl=57 time=40.000 ms
64 bytes from 192.0.2.1: icmp_seq=3 ttl=57 time=4"""
WINDOWS = """
Pinging 192.0.2.1 with 32 bytes of data:
Reply from 192.0.2.1: bytes=32 time=20ms TTL=57
Request timed out.
Reply from 192.0.2.1: bytes=32 time=40ms TTL=57

Ping statistics for 192.0.2.1:
    Packets: Sent = 3, Received = 2, Lost = 1 (33% loss),
Approximate round trip times in milli-seconds:
    Minimum = 20ms, Maximum = 40ms, Average = 30ms
"""
GERMAN = """Ping wird ausgeführt für 192.0.2.1 mit 32 Bytes Daten:
Antwort von 192.0.2.1: Bytes=32 Zeit=20ms TTL=57
Zeitüberschreitung der Anforderung.
Antwort von 192.0.2.1: Bytes=32 Zeit=40ms TTL=57
"""
TABLES = [
    "time,rtt\n2026/03/04 10:00:00,20\n2026/03/04 10:00:01,\n2026/03/04 10:00:02,40\n",
    "t_s,rtt_ms\n0,20\n1,\n2,40\n",
    "Drive 3\n\nTime (ms);Delay (s)\n5000;0,02\n6000;lost\n7000;0,04\n",
    "pub_time(ms) delay(ms) cell\n0 20 5C4\n1000 -1\n2000 40 5C4\n",
    "t_s,one_way_ms\n0,10\n1,nan\n2,20\n",
    "timestamp,host,latency\n2026-03-04 10:00:00,a,20\n2026-03-04 10:00:01,a,\n2026-03-04 10:00:02,a,40\n",
]


def trace_of(tmp_path, text, encoding="utf-8", **options):
    (tmp_path / "trace.txt").write_text(text, encoding)
    return read_trace(tmp_path / "trace.txt", TraceFormat(**options))


@pytest.mark.parametrize("text", [LINUX, MAC, WINDOWS, GERMAN, *TABLES])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_every_form_gives_the_same_trace(tmp_path, text, encoding):
    trace = trace_of(tmp_path, text, encoding)
    assert [trace.round_trip_s(t_s) for t_s in (0, 0.9, 1, 2.5, 3.1)] == pytest.approx([0.02, 0.02, inf, 0.04, 0.02])
    assert (trace.loss, trace.mean_s) == pytest.approx((1 / 3, 0.03))


def test_time_stamps_give_the_rate_and_the_counter_may_wrap(tmp_path):
    lines = [
        f"[{100 + 0.21 * i:.6f}] 64 bytes from h: icmp_seq={(65534 + i) % 65536} ttl=1 time={10 * i}.0 ms\n"
        for i in range(5)
    ]
    trace = trace_of(tmp_path, "".join(lines))
    assert (trace.duration_s, trace.round_trip_s(0.7), trace.loss) == pytest.approx((1.0, 0.03, 0))


def test_a_bare_column_needs_its_rate(tmp_path):
    with pytest.raises(InputError, match="trace_rate_hz"):
        trace_of(tmp_path, "20\n40\n")
    assert trace_of(tmp_path, "20\n40\n", rate_hz=10).round_trip_s(0.15) == 0.04


def test_any_mixture_of_lines_is_read_or_refused(tmp_path):
    random, lines = Random(1), (LINUX + MAC + WINDOWS).splitlines()
    for _ in range(300):
        text = "\n".join(line[: random.randrange(150)] for line in random.choices(lines, k=random.randrange(12)))
        with suppress(InputError):
            assert (trace_of(tmp_path, text).round_trips_s >= 0).all()


def test_probes_lost_at_either_end_or_before_a_repeated_heading_still_count(tmp_path):
    head = "t_s,rtt_ms,sinr,rsrp\n"
    trace = trace_of(tmp_path, f"{head}0,,,\n{head}1,20,5,-80\n2,40,5,-80\n3,40,5,-80\n4,,,\n")
    assert trace.round_trips_s.tolist() == [inf, 0.02, 0.04, 0.04, inf]


def test_a_russian_console_in_its_own_code_page(tmp_path):
    reply = "Ответ от 192.0.2.1: число байт=32 время={}мс TTL=57\n"
    text = reply.format(20) + "Превышен интервал ожидания для запроса.\n" + reply.format(40)
    assert trace_of(tmp_path, text, "cp866").round_trips_s.tolist() == [0.02, inf, 0.04]


def test_the_real_traces(data):
    for path in (data / "data/network").glob("*/*"):
        if not path.name.startswith("LICENSE"):
            assert 0.005 < read_trace(path).median_s < 0.1, path
    # ping's own summary of this file has a mean of 14.725 ms. Its lines are cut to 0.1 ms.
    assert read_trace(data / "data/network/5g-ping/ping-cloud-mmWave.txt").mean_s == pytest.approx(0.014725, abs=5e-5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,rtt\n0,0.12\n1,0.13\n", "may not be ms"),
        ("time_s\n0\n1\n", "no column"),
        ("t_s,rtt_ms,delay_ms\n0,20,9\n1,20,9\n", "could both be meant; give link.trace_column"),
        ("t_s;rtt_ms\n0;900\n1;\n2;950\n3;1.250\n", "could mean thousands"),
        (WINDOWS * 2, "line 12: a second ping run"),
        (MAC + "0 ms\n" + MAC, "line 7: a second ping run"),
        ("[9.0] icmp_seq=1 time=1 ms\n[5.0] icmp_seq=2 time=1 ms", "do not advance"),
        (LINUX.replace("3 packets", "999999999 packets"), "over the limit"),
    ],
)
def test_a_doubtful_trace_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        trace_of(tmp_path, text)


def test_iso_times(tmp_path):
    trace = trace_of(tmp_path, "timestamp,rtt_usec\n2026-01-01T23:59:59.5,20000\n2026-01-02T00:00:00,40000\n")
    assert (trace.duration_s, trace.round_trip_s(0.6)) == pytest.approx((1, 0.04))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r\r\n"])
@pytest.mark.parametrize(
    ("lines", "expected_ms"),
    [
        ("rtt_ms|20|40|30", [20, 40, 30]),
        ("20|40|30", [20, 40, 30]),
        ("rtt_ms|20||40|||30||", [20, inf, 40, inf, inf, 30]),
        ('rtt_ms|""|20.0|""|40.0|""', [inf, 20, inf, 40, inf]),
        ("# Drive 3||20|40||30", [20, 40, inf, 30]),
        ("rtt_ms|20.125||||40.125", [20.125, inf, inf, inf, 40.125]),
        ("0|20|40", [20, 40]),  # pandas, with no name.
        ('0|""|20.5|40.5', [inf, 20.5, 40.5]),
    ],
)
def test_a_lone_column_keeps_its_losses_and_gains_none(tmp_path, lines, expected_ms, end):
    (path := tmp_path / "trace.csv").write_bytes((lines.replace("|", end) + end).encode())
    assert (1000 * read_trace(path, TraceFormat(rate_hz=1)).round_trips_s).tolist() == pytest.approx(expected_ms)


@pytest.mark.parametrize("text", ["rtt_ms\n\n20\n40\n", "20\n30\n\n# Again\n40\n", "20\n\n30\n\n40\n"])
def test_an_empty_line_that_may_be_no_loss_is_refused(tmp_path, text):
    with pytest.raises(InputError, match="is empty; write nan"):
        trace_of(tmp_path, text, rate_hz=1)


def test_a_spike_on_an_unended_last_line_is_not_taken_for_a_cut(tmp_path):
    (path := tmp_path / "spike.csv").write_text("t_s,rtt_ms\n" + "".join(f"{i},20.5\n" for i in range(9)) + "9,900")
    assert read_trace(path).round_trip_s(9.5) == pytest.approx(0.9)
