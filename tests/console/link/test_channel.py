from itertools import groupby
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from console.link.channel import IP_AND_UDP_BYTES, Channel
from console.link.netem import parse
from console.link.receiver import Receiver
from console.link.route import Route
from console.link.sender import Sender
from console.protocol.packets import BufferSetting, CommandPacket
from console.protocol.signals import ARRIVALS


def carry(text, packets=60_000, seed="1", drain=3000):
    """Both ends' counters, and the number and delay in ms of each packet delivered. Each is 125 bytes on the wire."""
    route, got = Route(parse(text)), []
    outgoing, incoming = CommandPacket(), CommandPacket()
    channel, sender = Channel(route, seed), Sender(outgoing, 1, route.impairment.packet_rate_hz)
    receiver = Receiver(incoming, 1)
    receiver.on_delivery = lambda: got.append((incoming.sequence - 1, tick - incoming.sequence + 1))
    outgoing.buffer = BufferSetting(route.buffered_s > 0, route.buffered_s)
    receiver.hold(outgoing.buffer.hold_s, outgoing.buffer.timed)
    for tick in range(packets + drain):
        outgoing.sequence, outgoing.sent_s = tick + 1, tick / 1000
        if tick < packets and (data := sender.due(tick / 1000)):
            channel.send(tick / 1000, data.ljust(125 - IP_AND_UDP_BYTES))
        receiver.step(tick / 1000, channel.receive(tick / 1000))
    counts = {signal.name: getattr(receiver.signals, signal.name) for signal in ARRIVALS}
    return SimpleNamespace(**vars(channel), **counts), *np.array(got, int).reshape(-1, 2).T


def loss_runs(numbers, packets=60_000):
    return [len(list(run)) for lost, run in groupby(~np.isin(np.arange(packets), numbers)) if lost]


def test_a_plain_delay_is_exact():
    _, numbers, delays = carry("delay 200ms", 5000)
    assert list(numbers) == list(range(5000))
    assert set(delays) == {200}


@pytest.mark.parametrize(
    ("words", "mean", "std"),
    [
        ("", 0, 0.577),
        ("distribution normal", 0, 1.0),
        ("distribution pareto", -0.033, 0.82),
        ("distribution paretonormal", -0.025, 0.83),
    ],
)
def test_jitter_has_the_statistics_of_netems_tables(words, mean, std):
    channel, *_ = carry(f"delay 500ms 100ms {words}")
    mean_s = channel.delay_sum_s / 60_000
    assert (mean_s - 0.5005) / 0.1 == pytest.approx(mean, abs=0.012)
    assert np.sqrt(channel.delay_square_sum_s2 / 60_000 - mean_s**2) / 0.1 == pytest.approx(std, abs=0.02)
    assert channel.lost == 0 < channel.overtaken


def test_gilbert_elliott_loss_and_burst_length():
    channel, numbers, _ = carry("loss gemodel 2% 10%")
    assert channel.lost / 60_000 == pytest.approx(2 / 12, rel=0.08)
    assert np.mean(loss_runs(numbers)) == pytest.approx(10, rel=0.08)


def test_four_state_loss_has_its_long_run_weights():
    weights = np.array([1, 0.02 * 0.3 / (0.1 * 0.4), 0.02 / 0.1, 0.01])
    channel, *_ = carry("loss state 2% 10% 30% 40% 1%")
    assert channel.lost / 60_000 == pytest.approx(weights[2:].sum() / weights.sum(), rel=0.08)


def test_correlation_lowers_the_rate_as_in_netem():
    assert carry("loss 5%")[0].lost / 60_000 == pytest.approx(0.05, rel=0.08)
    assert carry("loss 5% 25%")[0].lost / 60_000 == pytest.approx(0.0019, rel=0.3)


def test_reordered_packets_skip_the_delay():
    _, numbers, delays = carry("delay 10ms reorder 100% gap 5", 100)
    assert list(numbers) == list(range(4, 100, 5))
    assert set(delays) == {0}


def test_duplicates_and_corruption_are_counted_apart():
    channel, numbers, _ = carry("duplicate 10%")
    assert (len(numbers), channel.overtaken) == (60_000, 0)
    assert channel.duplicated == pytest.approx(6000, rel=0.05)
    channel, *_ = carry("corrupt 10%")
    assert (channel.lost, channel.corrupted) == (0, pytest.approx(6000, rel=0.05))


def test_a_rate_limit_queues_without_end_unless_limited():
    channel, _, delays = carry("rate 500kbit", 2000)  # 2 ms a packet.
    assert (channel.lost, list(delays[:3]), delays[-1]) == (0, [2, 3, 4], 2001)
    channel, _, delays = carry("rate 500kbit limit 10", 2000)
    assert channel.lost == pytest.approx(1000, abs=12)
    assert delays.max() <= 20
    assert carry("delay 2s", 5000)[0].lost == 0


def test_outages():
    assert loss_runs(carry("outage 1s 0.5s outage 3s 100ms", 5000)[1], 5000) == [500, 100]
    assert carry("outages 0.3s 0.1s")[0].lost / 60_000 == pytest.approx(0.25, abs=0.06)


@pytest.mark.parametrize("rate_hz", [1, 30, 700])
def test_packet_rate(rate_hz):
    assert carry(f"packets {rate_hz}hz", 10_000)[0].sent == pytest.approx(10 * rate_hz, abs=1)


def test_a_jitter_buffer_evens_the_delay():
    channel, _, delays = carry("delay 50ms 20ms buffer 20ms", 5000)
    assert (set(delays), channel.overtaken) == ({70}, 0)


def test_the_seed_fixes_everything():
    first, again, other = (list(carry("delay 9ms 5ms loss 9%", 500, seed)[1]) for seed in "112")
    assert first == again != other


@given(
    st.sets(
        st.sampled_from(
            [
                "loss 30%",
                "duplicate 40%",
                "corrupt 20%",
                "reorder 20%",
                "rate 900kbit",
                "limit 15",
                "buffer 3ms",
                "packets 300hz",
                "outages 0.05s 0.02s",
            ]
        )
    ),
    st.integers(0, 99),
)
def test_every_packet_is_counted_once_and_none_is_stale(words, seed):
    channel, numbers, delays = carry(f"delay 20ms 15ms {' '.join(sorted(words))}", 300, str(seed), 600)
    assert channel.sent == channel.lost + channel.corrupted + channel.overtaken + channel.delivered
    assert (np.diff(numbers) > 0).all()
    assert (delays >= 0).all()


@pytest.mark.parametrize("slot", ["20ms", "10ms 50ms", "distribution normal 30ms 8ms"])
def test_packets_leave_only_in_slots_and_wait_as_requested(slot):
    text = f"delay 100ms slot {slot}"
    _, numbers, delays = carry(text, 30_000)
    requested = Route(parse(text)).requested()
    assert list(numbers) == list(range(30_000))
    assert np.diff(np.unique(numbers + delays)).mean() == pytest.approx(20 if slot == "20ms" else 30, rel=0.05)
    assert delays.mean() == pytest.approx(requested["one_way_ms"], abs=1.2)
    assert delays.std() == pytest.approx(requested["jitter_std_ms"], rel=0.06)


@pytest.mark.parametrize("limit", ["packets 4", "bytes 400"])
def test_a_full_slot_leaves_the_rest_for_the_next(limit):
    _, numbers, delays = carry(f"slot 10ms {limit}", 1000)
    assert list(numbers) == list(range(1000))
    assert np.bincount(numbers + delays).max() == 4
    assert (numbers + delays).max() == pytest.approx(2500, abs=20)
