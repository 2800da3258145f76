from random import Random

import pytest

from console.core.errors import InputError
from console.link.netem import describe, parse
from console.link.presets import PRESETS
from console.link.randomness import mean_loss

WORDS = """delay loss random state gemodel burst distribution normal pareto reorder gap duplicate corrupt rate limit
    seed packets buffer outage outages slot bytes ecn p 0 1 5% 50% 200 10ms 1.5s -3ms
    1e999ms 1mbit 30hz nan % ٣""".split()  # noqa: SIM905


def test_a_whole_tc_command():
    link = parse(
        "sudo tc qdisc add dev eth0 root netem Delay 0.2s 10ms 25% distribution normal loss 1 rate 1mbps limit 50"
    )
    assert (link.delay_ms, link.jitter_ms, link.distribution, link.loss_percent) == (200, 10, "normal", 1)
    assert (link.rate_kbit_s, link.limit_packets) == (8000, 50)


def test_state_takes_netems_order_and_defaults():
    assert parse("loss state 1% 10% 20% 30% 2%").four_state() == pytest.approx((0.01, 0.1, 0.2, 0.3, 0.02))
    assert mean_loss(parse("loss state 7%")) == mean_loss(parse("loss gemodel 7%")) == pytest.approx(0.07)


def test_densities_map_to_the_worked_example():
    link = parse("loss burst 50% 20 1% 500 2")
    assert link.four_state() == pytest.approx((0.00202, 0.1, 0.5, 0.5, 0.0101), rel=1e-3)
    assert mean_loss(link) == pytest.approx((0.5 * 20 + 0.01 * 500) / 520)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("delay 200", "unit is missing"),
        ("delay 1,5ms", "decimal point"),
        ("dleay 2ms", "choose from delay"),
        ("loss 120%", "less than or equal to 100"),
        ("reorder 5%", "needs a delay"),
        ("delay 1ms gap 3", "needs 'reorder'"),
        ("loss state 80% 1% 0 100% 30%", "over 100%"),
        ("delay 1ms delay 2ms", "twice"),
        ("loss burst 1% 2 0 5", "no four-state chain"),
        ("outage 1e12s 1s", "less than or equal to 1000000"),
    ],
)
def test_errors_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text)


@pytest.mark.parametrize("preset", PRESETS.values())
def test_presets_read_back(preset):
    assert parse(describe(parse(preset.netem))) == parse(preset.netem)


def test_any_words_are_refused_or_read_back():
    random, read = Random(1), 0
    for _ in range(2000):
        try:
            link = parse(" ".join(random.choices(WORDS, k=random.randint(2, 4))))
        except InputError:
            continue
        read += 1
        assert describe(parse(describe(link))) == describe(link)
    assert read > 10


def test_chances_too_small_for_a_float_still_have_a_mean():
    assert mean_loss(parse("loss state 1e-9% 50% 1e-320% 0%")) == 0


def test_further_words_add_delay_and_outages_and_replace_the_rest():
    both = parse("delay 10ms 2ms loss gemodel 1% 9% outage 1s 1s", "delay 5ms loss 3% outage 4s 1s")
    assert describe(both) == "delay 15ms 2ms loss random 3% outage 1s 1s outage 4s 1s"


ADD = "tc qdisc add dev eth1"
SHOWN = "qdisc netem 8005: dev eth1 root refcnt 2 limit 1000"
COUNTERS = " Sent 4410 bytes 45 pkt (dropped 1, overlimits 0 requeues 0)\n backlog 0b 0p requeues 0\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"{SHOWN} delay 30.0ms  4.0ms 25% loss 3%", "limit 1000 delay 30ms 4ms 25% loss 3%"),
        (
            f"me@pc:~$ tc -s qdisc show\nqdisc noqueue 0: dev lo root refcnt 2 \n{COUNTERS}"
            f"{SHOWN} delay 1s seed 18000000000000000001\n{COUNTERS}me@pc:~$",
            "limit 1000 delay 1s seed 18000000000000000001",
        ),
        (f"{SHOWN} loss gemodel p 1% r 9% 1-h 70% 1-k 0.1% ecn ", "limit 1000 loss gemodel 1 9 70 0.1"),
        (f"{SHOWN} loss state p13 1% p31 9% p32 2% p23 50% p14 3%", "limit 1000 loss state 1 9 2 50 3"),
        (f"{SHOWN} rate 256Kbit cellsize 53", "limit 1000 rate 256kbit 0 53"),
        (f"{SHOWN} delay 9ms reorder 25% 50% gap 1", "limit 1000 delay 9ms reorder 25 50"),
        (f"sudo {ADD} root \\\r\n  netem delay 30ms \\\n  loss 3%;", "delay 30ms loss 3%"),
        (f"#!/bin/sh\n# netem loss 9%\n{ADD} root netem delay 30ms # slow it with netem", "delay 30ms"),
        (f"tc qdisc del dev eth1 root 2>/dev/null || true\n{ADD} root netem delay 30ms\nloss 3%", "delay 30ms loss 3%"),
        (f"root@pc:~# ip netns exec a /sbin/{ADD} root netem delay 30ms && tc qdisc show dev eth1", "delay 30ms"),
        (
            f"{ADD} root handle 1:0 netem delay 30ms\n{ADD} parent 1:1 handle 10: netem delay 5ms loss 3%",
            "delay 35ms loss 3%",
        ),
        ("netem delay 30ms", "delay 30ms"),
        ("delay 30ms  # to the ship\nloss 3%", "delay 30ms loss 3%"),
    ],
)
def test_tc_text_as_people_paste_it(text, words):
    assert parse(text) == parse(words)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"# {ADD} root netem delay 30ms", "all of it is a comment"),
        ("delay 30ms netem loss 3%", "'delay' stands before 'netem'"),
        (f"delay 30ms\n{ADD} root netem loss 3%", "'delay 30ms' stands apart"),
        (f"{ADD} root netem delay 30ms\ntc qdisc change dev eth1 root netem loss 3%", "keep one"),
        (f"{ADD} root netem delay 30ms; tc qdisc add dev ifb0 root netem loss 3%", "two devices"),
        (f"{ADD} root handle 1: netem loss 1%\n{ADD} parent 1: netem loss 3%", "both set loss"),
        (f"{ADD} root handle 1: tbf rate 1mbit burst 9k\n{ADD} parent 1:1 netem loss 3%", "'tbf' is not emulated"),
        (f"{ADD} root netem delay 30ms\ntc qdisc del dev eth1 root", "deletes the netem"),
        ("qdisc fq_codel 0: dev eth1 root refcnt 2 limit 10240p flows 1024", "sets up no netem"),
        (f"{SHOWN} slot distribution 10ms 2ms", "does not show a slot's distribution"),
        ("slot 9ms 2ms", "under the shortest"),
    ],
)
def test_tc_text_is_never_partly_ignored(text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text)


@pytest.mark.parametrize(
    "text", ["slot 1ms 9ms packets 4 bytes 2048 packets 30hz", "slot distribution pareto 8ms 2ms packets 2", "slot 5ms"]
)
def test_slots_read_back(text):
    assert describe(parse(text)) == text


def test_a_delay_in_any_pasted_text_is_used_or_refused():
    random, read = Random(2), 0
    scraps = [f"{ADD} root netem", f"{ADD} parent 1:1 netem", f"{ADD} root handle 1: netem", SHOWN, "netem", "tc"]
    scraps += ["\n", ";", "\\\n", "loss 3%", "ecn", "sudo", "dev", COUNTERS]
    for _ in range(2000):
        before, after = (" ".join(random.choices(scraps, k=random.randrange(4))) for _ in range(2))
        try:
            link = parse(f"{before} delay 77ms {after}")
        except InputError:
            continue
        read += 1
        assert link.delay_ms == 77, (before, after)
    assert read > 200
