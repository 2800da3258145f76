"""Each tool's log is written here from a known run, and must give that run back."""

import gzip
import json
from contextlib import suppress
from math import inf
from random import Random

import numpy as np
import pytest
from pyarrow import parquet
from pyarrow import table as arrow_table

from console.core.errors import InputError
from console.link.settings import LinkSettings
from console.link.trace import read_trace

HOST = "192.0.2.5"


def answered(run):
    return [(i, ms) for i, ms in enumerate(run) if ms < inf]


def iputils(run, reply="64 bytes from {}: icmp_seq={} ttl=57 time={} ms", counts="{} packets transmitted, {} received"):
    lines = [reply.format(HOST, (i + 1) % 65536, ms) for i, ms in answered(run)]
    summary = f"{counts.format(len(run), len(lines))}, 1.5% packet loss, time {200 * (len(run) - 1)}ms"
    return [f"PING {HOST} ({HOST}) 56(84) bytes of data.", *lines, "", f"--- {HOST} ping statistics ---", summary]


def iputils_in_chinese(run):
    return iputils(run, "64 字节，来自 {}: icmp_seq={} ttl=57 时间={} 毫秒", "已发送 {} 个包， 已接收 {} 个包")


def busybox(run, name="seq"):
    lines = [f"64 bytes from {HOST}: {name}={i} ttl=57 time={ms:.3f} ms" for i, ms in answered(run)]
    summary = f"{len(run)} packets transmitted, {len(lines)} packets received, 0% packet loss"
    return [f"PING {HOST} ({HOST}): 56 data bytes", *lines, "", f"--- {HOST} ping statistics ---", summary]


def macos(run):
    replies = iter((whole := busybox(run, "icmp_seq"))[1:])
    lines = [next(replies) if ms < inf else f"Request timeout for icmp_seq {i}" for i, ms in enumerate(run)]
    return [whole[0], *lines, "^C", *whole[-2:]]


def fping(run):
    def line(i, ms):
        ending = f"64 bytes, {ms} ms (20.1 avg, 0% loss)" if ms < inf else "timed out (NaN avg, 100% loss)"
        return f"[{1.8e9 + 0.2 * i + min(ms, 500) / 1000:.5f}] {HOST} : [{i}], {ending}"

    summary = f"{HOST} : xmt/rcv/%loss = {len(run)}/{len(answered(run))}/3%, min/avg/max = 1/2/3"
    return [*map(line, range(len(run)), run), "", summary]


def fping_listing(run):
    return [f"{HOST} : {' '.join(str(ms) if ms < inf else '-' for ms in run)}", "   1 targets", "   1 alive"]


def irtt(run):
    def duration(ms):
        return f"{ms / 1000:g}s" if ms >= 1000 else f"{ms}ms" if ms >= 1 else f"{ms * 1000:g}µs"

    lines = [f"seq={i} rtt={duration(ms)} rd=9ms sd=-1.1ms ipdv=451ns" for i, ms in answered(run)]
    took = f"   duration: {duration(200 * len(run) + 100)} (wait 300ms)"
    counts = f"   packets sent/received: {len(run)}/{len(lines)} (0.00% loss)"
    return [f"[Connecting] connecting to {HOST}", *lines, "", "   RTT   78µs   122µs   116µs   207µs", took, counts]


def irtt_json(run):
    trips = [
        {
            "seqno": i,
            "lost": "false" if ms < inf else "true_up",
            "timestamps": {"client": {"send": {"wall": 1, "monotonic": 7 + 200_000_000 * i}}},
            "delay": {"rtt": round(ms * 1e6)} if ms < inf else {},
        }
        for i, ms in enumerate(run)
    ]
    return json.dumps({"version": {"irtt": "0.9.0"}, "round_trips": trips}, indent=4).splitlines()


WINDOWS = {
    "ascii": ("Pinging {} with 32 bytes of data:", "Reply from {}: bytes=32 time={}ms TTL=57", "Request timed out.",
              "Ping statistics for {}:", "    Packets: Sent = {}, Received = {}, Lost = {} (9% loss),"),
    "cp437": ("Pinging {} with 32 bytes of data:", "Reply from 2001:db8::5: time={1}ms ", "General failure. ",
              "Ping statistics for {}:", "    Packets: Sent = {}, Received = {}, Lost = {} (9% loss),"),
    "gbk": ("正在 Ping {} 具有 32 字节的数据:", "来自 {} 的回复: 字节=32 时间={}ms TTL=57", "请求超时。",
            "{} 的 Ping 统计信息:", "    数据包: 已发送 = {}，已接收 = {}，丢失 = {} (9% 丢失)，"),
    "cp950": ("Ping {} (使用 32 位元組的資料):", "回覆自 {}: 位元組=32 時間={}ms TTL=57", "要求等候逾時。",
              "{} 的 Ping 統計資料:", "    封包: 已傳送 = {}，已收到 = {}, 已遺失 = {} (9% 遺失)，"),
    "cp932": ("{} に ping を送信しています 32 バイトのデータ:", "{} からの応答: バイト数 =32 時間 ={}ms TTL=57",
              "要求がタイムアウトしました。", "{} の ping 統計:",
              "    パケット数: 送信 = {}、受信 = {}、損失 = {} (9% の損失)、"),
    "cp949": ("Ping {} 32바이트 데이터 사용:", "{}의 응답: 바이트=32 시간={}ms TTL=57", "요청 시간이 만료되었습니다.",
              "{}에 대한 Ping 통계:", "    패킷: 보냄 = {}, 받음 = {}, 손실 = {} (9% 손실),"),
    "cp866": ("Обмен пакетами с {} по с 32 байтами данных:", "Ответ от {}: число байт=32 время={}мс TTL=57",
              "Превышен интервал ожидания для запроса.", "Статистика Ping для {}:",
              "    Пакетов: отправлено = {}, получено = {}, потеряно = {}\n    (9% потерь)"),
    "cp850": ("Envoi d'une requête 'Ping'  {} avec 32 octets de données\xa0:",
              "Réponse de {}\xa0: octets=32 temps={} ms TTL=57",
              "Délai d'attente de la demande dépassé.", "Statistiques Ping pour {}:",
              "    Paquets\xa0: envoyés = {}, reçus = {}, perdus = {} (perte 9%),"),
}  # fmt: skip


def windows(run, code_page="ascii"):
    banner, reply, loss, heading, counts = WINDOWS[code_page]
    lines = [reply.format(HOST, round(ms)) if ms < inf else loss for ms in run]
    counts = counts.format(len(run), len(answered(run)), run.count(inf))
    ending = ["", heading.format(HOST), counts, "    Min = 1ms, Max = 3ms, Avg = 2ms", "Control-C", "^C", "C:\\>"]
    return [f"C:\\>ping -t {HOST}", "", banner.format(HOST), *lines, *ending]


def read(tmp_path, lines, encoding="utf-8", **keys):
    (path := tmp_path / "log.txt").write_bytes("".join(f"{line}\r\n" for line in lines).encode(encoding))
    return read_trace(*LinkSettings(trace=path, **keys).trace_reading)


def in_ms(trace):
    return pytest.approx((1000 * trace.round_trips_s).tolist())


def some_run(random, delays_ms=(0.25, 20.5, 41.0, 1250.0)):
    run = [inf if random.random() < 0.3 else random.choice(delays_ms) for _ in range(random.randint(2, 30))]
    run.insert(random.randrange(len(run)), delays_ms[1])
    run.insert(random.randrange(len(run)), delays_ms[2])
    return run


TOOLS = {
    iputils: 0.2,
    iputils_in_chinese: 0.2,
    busybox: 1,
    macos: 1,
    fping: 0.2,
    fping_listing: 1,
    irtt: 0.2,
    irtt_json: 0.2,
}


@pytest.mark.parametrize("tool", TOOLS)
def test_any_run_is_read_back(tmp_path, tool):
    random = Random(1)
    for _ in range(40):
        trace = read(tmp_path, tool(run := some_run(random, (0.25, 20.5, 41.0, 1250.0 if tool != fping else 99.0))))
        assert (run, trace.notes) == (in_ms(trace), ())
        assert trace.duration_s == pytest.approx(len(run) * TOOLS[tool], rel=1e-3)


@pytest.mark.parametrize("tool", [iputils, macos, fping, irtt, windows])
def test_a_log_copied_from_a_terminal_or_a_page(tmp_path, tool):
    lines = tool(run := [20.0, inf, 21.0, 25.0])
    plain, copied = (
        read(tmp_path, each) for each in (lines, [f"\x1b[1;32m{x}\x1b[0m".replace(" ", "\xa0") for x in lines])
    )
    assert (run, plain.duration_s) == (in_ms(copied), copied.duration_s)


@pytest.mark.parametrize("code_page", WINDOWS)
def test_windows_in_any_language_and_code_page(tmp_path, code_page):
    random = Random(1)
    for encoding in [code_page, "utf-8", "utf-16"] * 5:
        lines = windows(run := some_run(random, (1, 20, 41, 1250)), code_page)
        for kept in (lines, lines[3:-7]):
            trace = read(tmp_path, kept, encoding)
            assert (run, trace.notes) == (in_ms(trace), ())


@pytest.mark.parametrize("tool", [iputils, busybox, macos, irtt, fping, windows])
@pytest.mark.parametrize("mark", [[], ["..."], ["[snip]"]])
@pytest.mark.parametrize("cut", [slice(0, 150), slice(10, 190), slice(50, 200)])
def test_lines_that_were_cut_out_are_no_losses(tmp_path, tool, mark, cut):
    lines, run = tool(run := [20.0 + i % 7 for i in range(200)]), [*run]
    first = {fping: 0, windows: 3}.get(tool, 1)
    lines[first + cut.start : first + cut.stop] = mark
    del run[cut]
    trace = read(tmp_path, lines)
    assert run == in_ms(trace)
    assert f"shows {len(run)} of its summary's 200 probes (0% lost)" in trace.notes[0]


def test_an_excerpt_keeps_the_losses_that_its_summary_allows(tmp_path):
    run = [20.0] * 70_000
    run[5] = run[69_990] = run[69_999] = inf
    assert run[-14:] == in_ms(read(tmp_path, iputils(run)[-15:]))


def test_a_cut_that_is_marked_needs_no_summary(tmp_path):
    lines = iputils([20.0, inf, 21.0, 22.0, 23.0, 24.0])[:-3]
    lines[3:5] = ["…"]
    assert in_ms(read(tmp_path, lines)) == [20, inf, 21, 24]


@pytest.mark.parametrize("stamp", ["[{0:.6f}]", "{1}.{2:06d}", "2026-03-04T{1}.{2:06d}Z", "Mar 04 {1}.{2:06d} -"])
def test_stamps_give_the_rate_even_across_a_leap_or_midnight(tmp_path, stamp):
    lines = iputils([20.0] * 50)[1:-3]
    for i, line in enumerate(lines):
        t_s = 86_398 + i / 4 + 3600 * (i > 30)
        clock = f"{int(t_s // 3600 % 24):02}:{int(t_s // 60 % 60):02}:{int(t_s % 60):02}"
        lines[i] = f"{stamp.format(t_s, clock, round(t_s % 1 * 1e6))} {line}"
    trace = read(tmp_path, lines)
    assert (trace.duration_s, trace.notes) == (pytest.approx(12.5), ("Closed 1 leap of the clock.",))


PLAIN = iputils([20.0, 21.0, 22.0, 23.0])


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([PLAIN[0], *PLAIN[-2:]], "only a summary"),
        (fping([20.0, 21.0])[-1:], "only a summary"),
        ([*PLAIN[:-1], PLAIN[-1].replace("4 received", "2 received")], "too few for the lines"),
        ([line.partition(" time=")[0] for line in PLAIN], "has no time"),
        ([PLAIN[1], PLAIN[2].replace(" ms", " furlongs"), PLAIN[3]], "line 2: this reply is not in ping's form"),
        ([PLAIN[1], PLAIN[2].replace(HOST, "192.0.2.6")], "a second host"),
        (PLAIN[1:5] * 2, "line 5: a second ping run"),
        ([line for line in windows([20, inf, inf, 30]) if "timed" not in line], "the lines of 2 losses are missing"),
        ([*fping([20.0]), *(line.replace(HOST, "b") for line in fping([30.0]))], "the hosts 192.0.2.5 and b"),
        ([f"len=46 ip={HOST} ttl=57 flags=SA seq={i} win=9 rtt=20.1 ms" for i in range(5)], "a log like 'len=46"),
        ([f"Probing {HOST}:80/tcp - Port is open - time={20 + i}.5ms" for i in range(5)], "a log like 'Probing"),
        (
            [f"10:00:0{i}.1 IP a > b: ICMP echo request, id 1, seq {i}, length 64" for i in range(5)],
            "is not read|no column",
        ),
        (irtt_json([20.0, 30.0])[:-5], "not the whole of irtt's JSON"),
    ],
)
def test_a_log_that_cannot_be_trusted_is_refused(tmp_path, lines, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, lines)


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_a_reply_is_in_its_own_unit(tmp_path, encoding):
    times = ["850µs", "1.2ms", "1.5s", "900 usec", "20 msec"]
    lines = [f"24 bytes from {HOST}: icmp_seq={i} time={time} ttl=57" for i, time in enumerate(times)]
    assert in_ms(read(tmp_path, lines, encoding)) == [0.85, 1.2, 1500, 0.9, 20]


def test_a_parquet_table_of_delays(tmp_path):
    columns = {"t_s": [0, 1, 2, 3], "rtt_ms": [20, None, 1000, 30], "lost": [False, False, True, False]}
    parquet.write_table(arrow_table(columns), tmp_path / "delays.parquet")
    assert in_ms(read_trace(tmp_path / "delays.parquet")) == [20, inf, inf, 30]


def test_a_note_is_no_probe_and_windows_may_sum_up_on_the_way(tmp_path):
    lines = windows([20, inf, 30])
    lines[4:4] = ["Moved to the lab.", *windows([20])[4:8], "Control-Break"]
    assert in_ms(read(tmp_path, lines)) == [20, inf, 30]


def test_one_of_fpings_hosts_and_irtts_gzip(tmp_path):
    lines = [*fping_listing([20.0, inf]), "b : 5.0 6.0"]
    assert in_ms(read(tmp_path, lines, trace_column="b")) == [5, 6]
    (path := tmp_path / "run.json.gz").write_bytes(gzip.compress("".join(irtt_json([20.0, inf])).encode()))
    assert in_ms(read_trace(path)) == [20, inf]


@pytest.mark.filterwarnings("error")
def test_any_damage_is_read_or_refused(tmp_path):
    random = Random(3)
    for _ in range(600):
        lines = random.choice([*TOOLS, windows])(some_run(random))
        for _ in range(random.randint(1, 4)):
            i, other = random.randrange(len(lines)), random.choice(lines)
            lines[i] = random.choice(["", other, other[: random.randrange(70)], other.replace("1", "0"), "..."])
        with suppress(InputError):
            trace = read(tmp_path, lines)
            assert (trace.round_trips_s >= 0).all()
            assert (np.diff(trace.t_s) > 0).all()


def table(cells, heading="t_s,rtt_ms"):
    return [heading, *(f"{i},{cell}" for i, cell in enumerate(cells))]


@pytest.mark.parametrize(
    "mark", ["None", "null", "FAIL", "False", "Request timed out.", "-1", "0", "0.0", "9999", "65535", "3.4e38"]
)
@pytest.mark.parametrize("lone", [False, True])
def test_however_a_table_marks_a_loss(tmp_path, mark, lone):
    cells = [mark, 60, 61, mark, 64, 62, 60, 63, mark]
    trace = read(tmp_path, ["rtt_ms", *cells], trace_rate_hz=1) if lone else read(tmp_path, table(cells))
    assert in_ms(trace) == [inf, 60, 61, inf, 64, 62, 60, 63, inf]


@pytest.mark.parametrize("cells", [[0, 1, 2, 1, 0], [0, 0, 200, 200], [0, 10, 20, 30], [600, 700, 999], [20, 21, 3000]])
def test_delays_that_are_possible_stay(tmp_path, cells):
    assert cells == in_ms(read(tmp_path, table(cells)))


@pytest.mark.parametrize(
    ("lines", "keys"),
    [
        (table(["20,OK", "1000,TimedOut", "1500,ok"], "t_s,rtt_ms,status"), {}),
        (table(["20,1", "20,0", "1500,1"], "t_s,rtt_ms,success"), {}),
        (table(["20,0", "5000,1", "1500,0"], "t_s,rtt_ms,lost"), {}),
        (["t_s,rtt_ms,rsrp", "-.5,,-80", "0,20,", "0,,-81", "1,,", "1.5,,-80", "2,1500,", "2.5,,-79"], {}),
        (table(["20,", ",11010", "1500,"], "t_s,rtt_ms,error_code"), {}),
        (table(["20000µs", "lost", "1.5 s"], "t_s,rtt"), {}),
        (table(["20", "", "1.5s"]), {}),
        (table(["20,ms", ",", "1.5,s"], "t_s,rtt,unit"), {}),
        (["20 ms", "timeout", "1.5 s"], {"trace_rate_hz": 1}),
        (["10000000", "-1", "750000000"], {"trace_rate_hz": 1, "trace_units": "ns", "trace_one_way": True}),
        (["sent,rtt_ms", "0,20", "1000,", "2000,1500"], {"trace_time_column": "sent", "trace_time_units": "ms"}),
        (["# from: " + PLAIN[1], "t_s,icmp_seq,rtt_ms,note", "0,1,20,seq 1 ttl=64", "1,2,,", "2,3,1500,"], {}),
    ],
)
def test_what_a_table_says_of_its_delays_is_used(tmp_path, lines, keys):
    trace = read(tmp_path, lines, **keys)
    assert (in_ms(trace), trace.duration_s) == ([20, inf, 1500], 3)


def test_a_column_that_changes_its_unit_is_refused(tmp_path):
    with pytest.raises(InputError, match="look like two units"):
        read(tmp_path, table([0.021, 0.022, 21, 23, 22], "t_s,rtt"))


def test_a_leap_of_a_tables_clock_is_closed(tmp_path):
    trace = read(tmp_path, ["t_s,rtt_ms", *(f"{i + 9000 * (i > 3)},{20 + i}" for i in range(10))])
    assert (trace.duration_s, trace.notes) == (10, ("Closed 1 leap of the clock (9,001.0 s, at 3.00 s).",))
