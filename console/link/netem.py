"""Netem's syntax, plus the words burst, packets, buffer, outage and outages, read and written."""

import re
from collections import deque
from typing import Any

from console.core.errors import InputError, unknown
from console.core.fields import checked, unit_of
from console.link.impairment import Impairment
from console.link.tc import netem_words

# Each phrase's arguments in order. The first is required and the others are optional.
_PHRASES = {
    "delay": ("delay_ms", "jitter_ms", "delay_correlation_percent"),
    "distribution": ("distribution",),
    "loss random": ("loss_percent", "loss_correlation_percent"),
    "loss gemodel": ("to_bad_percent", "to_good_percent", "bad_loss_percent", "good_loss_percent"),
    "loss state": ("p13_percent", "p31_percent", "p32_percent", "p23_percent", "p14_percent"),
    "loss burst": (
        "burst_density_percent", "burst_packets", "gap_density_percent", "gap_packets", "run_packets",
    ),
    "reorder": ("reorder_percent", "reorder_correlation_percent"),
    "gap": ("reorder_gap_packets",),
    "duplicate": ("duplicate_percent", "duplicate_correlation_percent"),
    "corrupt": ("corrupt_percent", "corrupt_correlation_percent"),
    "rate": ("rate_kbit_s", "overhead_bytes", "cell_bytes", "cell_overhead_bytes"),
    "slot": ("slot_min_ms", "slot_max_ms"),
    "slot distribution": ("slot_distribution", "slot_mean_ms", "slot_jitter_ms"),
    "limit": ("limit_packets",),
    "packets": ("packet_rate_hz",),
    "buffer": ("buffer_ms",),
    "outages": ("outage_every_s", "outage_mean_s"),
    "seed": ("seed",),
}  # fmt: skip
_SLOT_LIMITS = {"packets": "slot_packets", "bytes": "slot_bytes"}
_NAMES = ("distribution", "slot_distribution")  # The keys that take a word.
# `tc qdisc show` puts these before the arguments that a command gives by place.
_LABELS = {
    "to_bad_percent": "p", "to_good_percent": "r", "bad_loss_percent": "1-h", "good_loss_percent": "1-k",
    "overhead_bytes": "packetoverhead", "cell_bytes": "cellsize", "cell_overhead_bytes": "celloverhead",
} | {key: key.removesuffix("_percent") for key in _PHRASES["loss state"]}  # fmt: skip
_ALIASES = {"latency": "delay", "drop": "loss"}
_TIMES_MS = {
    name: ms
    for names, ms in (("s sec secs", 1e3), ("ms msec msecs", 1.0), ("us usec usecs", 1e-3), ("ns nsec", 1e-6))
    for name in names.split()
}
_PREFIXES = {"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12, "ki": 2**10, "mi": 2**20, "gi": 2**30}
# To tc, "bps" is bytes a second and a bare number is bits.
_RATES_KBIT_S = {"": 1e-3} | {
    prefix + name: factor * bits / 1e3
    for prefix, factor in _PREFIXES.items()
    for name, bits in (("bit", 1), ("bps", 8))
}
_SUFFIXES: dict[str, dict[str, float]] = {
    "ms": _TIMES_MS,
    "s": {name: ms / 1e3 for name, ms in _TIMES_MS.items()},
    "%": {"%": 1, "": 1},
    "kbit/s": _RATES_KBIT_S,
    "bytes": {"": 1, "b": 1, "k": 2**10, "kb": 2**10, "m": 2**20, "mb": 2**20},
    "Hz": {"hz": 1, "khz": 1e3, "": 1},
}
_WRITTEN = {"ms": "ms", "s": "s", "%": "%", "kbit/s": "kbit", "Hz": "hz"}
_QUANTITY = re.compile(r"([-+]?(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?)([a-z%]*)", re.ASCII)
_LONGEST_TEXT = 10_000


def parse(text: str, also: str = "") -> Impairment:
    """Read netem's words, alone or in tc's text. In `also`, delay and outages add; the rest replaces."""
    values = _values(text)
    more = _values(also)
    for keys in _PHRASES.values():
        if keys[0] in more and keys[0] != "delay_ms":
            values = {key: value for key, value in values.items() if key not in keys}
    if any(key.startswith("slot") for key in more):
        values = {key: value for key, value in values.items() if not key.startswith("slot")}
    for key in values.keys() & more.keys() & {"delay_ms", "outages_s"}:
        more[key] = values[key] + more[key]
    values |= more
    if "reorder_gap_packets" in values and not values.get("reorder_percent"):
        raise InputError("'gap' needs 'reorder'")
    if "distribution" in values and not values.get("jitter_ms"):
        raise InputError("'distribution' needs a delay with jitter")
    return checked(Impairment, values)


def _values(text: str) -> dict[str, Any]:
    if len(text) > _LONGEST_TEXT:
        raise InputError(f"a link description may have at most {_LONGEST_TEXT} characters")
    values: dict[str, Any] = {}
    for words in netem_words(text):
        values = _in_series(values, _phrases(deque(words)))
    return values


def _in_series(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """One netem that does what these two do, one after the other."""
    both = first | second
    for key in first.keys() & second.keys():
        if key == "delay_ms" and "reorder_percent" not in both:
            both[key] = first[key] + second[key]
        elif key == "limit_packets":
            both[key] = min(first[key], second[key])
        elif key != "seed":
            raise InputError(f"two netems in a chain both set {key.partition('_')[0]}; write them as one")
    if first and "reorder_percent" in both and "delay_ms" not in (first if "reorder_percent" in first else second):
        raise InputError("reorder needs a delay in its own netem")
    return both


def _phrases(words: deque[str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    while words:
        word = words.popleft()
        word = _ALIASES.get(word, word)
        if word == "ecn":  # Netem marks only packets that ask for it. It drops the others, such as ours.
            continue
        if word == "outage":
            outage = (_number(words, word, "start_s"), _number(words, word, "length_s"))
            values["outages_s"] = (*values.get("outages_s", ()), outage)
            continue
        if word == "loss":
            if "loss" in values:
                raise InputError("'loss' is given twice")
            values["loss"] = words.popleft() if words and f"loss {words[0]}" in _PHRASES else "random"
            word = f"loss {values['loss']}"
        if word not in _PHRASES:
            known = dict.fromkeys([*(phrase.split()[0] for phrase in _PHRASES), "outage", "ecn"])
            raise InputError(unknown("link keyword", word, known))
        if _PHRASES[word][0] in values or (word == "slot" and "slot_distribution" in values):
            raise InputError(f"{word!r} is given twice")
        values |= _slot(words) if word == "slot" else _arguments(words, word)
    return values


def _arguments(words: deque[str], phrase: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for place, key in enumerate(_PHRASES[phrase]):
        if words and words[0] == _LABELS.get(key):
            words.popleft()
            values[key] = _number(words, phrase, key)
        elif key in _NAMES and words:
            values[key] = words.popleft()
        elif not place or (words and words[0][0] in "0123456789.+-"):
            values[key] = _number(words, phrase, key)
    return values


def _slot(words: deque[str]) -> dict[str, Any]:
    phrase = "slot"
    if words and words[0] == "distribution":
        phrase = f"slot {words.popleft()}"
        if words and words[0][0].isdigit():
            raise InputError("tc does not show a slot's distribution; add it, as in slot distribution normal 10ms 2ms")
    values = _arguments(words, phrase)
    # With a unit, `packets` is Farhand's own word for the packet rate.
    while len(words) > 1 and words[0] in _SLOT_LIMITS and not words[1].endswith("hz"):
        key = _SLOT_LIMITS[words.popleft()]
        values[key] = _number(words, "slot", key)
    return values


def _number(words: deque[str], phrase: str, key: str) -> float:
    suffixes = _SUFFIXES.get(unit_of(key), {"": 1})
    word = words.popleft() if words else ""
    match = _QUANTITY.fullmatch(word)
    if not match:
        raise InputError(f"{phrase!r} needs a number for {key}, written with a decimal point if any")
    number, suffix = match.groups()
    if key == "seed" and word.isdigit() and len(word) < 30:
        return int(word)
    if suffix not in suffixes and (suffix or float(number)):
        example = number + _WRITTEN.get(unit_of(key), "")
        raise InputError(f"{phrase} {word}: the unit is missing or unknown; write it like {example}")
    return float(number) * suffixes.get(suffix, 1)


def describe(impairment: Impairment) -> str:
    """The shortest text that `parse` reads back as the same behaviour."""
    values = impairment.model_dump()
    defaults = Impairment().model_dump()
    if not impairment.jitter_ms:
        values["distribution"] = defaults["distribution"]
    if not impairment.reorder_percent:
        values["reorder_gap_packets"] = defaults["reorder_gap_packets"]
    unused = _PHRASES["slot" if impairment.slot_distribution else "slot distribution"]
    values |= {key: defaults[key] for key in unused}
    # These are needed as place holders when a later argument is given.
    implied = {"to_good_percent": 100 - impairment.to_bad_percent, "p31_percent": 100 - impairment.p13_percent}
    words = []
    for phrase, keys in _PHRASES.items():
        count = max((i + 1 for i, key in enumerate(keys) if values[key] != defaults[key]), default=0)
        if phrase == f"loss {impairment.loss}":
            required = 4 if phrase == "loss burst" else 1
            count = max(count, required)
        elif phrase.startswith("loss"):
            continue
        if count and values[keys[0]] is not None:
            given = (implied[key] if values[key] is None else values[key] for key in keys[:count])
            words += [phrase, *map(_written, keys, given)]
            if phrase.startswith("slot"):
                words += [f"{word} {values[key]}" for word, key in _SLOT_LIMITS.items() if values[key]]
    words += [f"outage {start_s:.12g}s {length_s:.12g}s" for start_s, length_s in impairment.outages_s]
    return " ".join(words)


def _written(key: str, value: float | str) -> str:
    return (f"{value:.12g}" if isinstance(value, float) else str(value)) + _WRITTEN.get(unit_of(key), "")
