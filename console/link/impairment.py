"""What one direction of the link does to packets."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from console.core.fields import Section, setting
from console.core.tick import RATE_HZ

LONGEST_DELAY_MS = 60_000
Seconds = Annotated[float, Field(ge=0, le=1e6)]
_Outages = Annotated[tuple[tuple[Seconds, Seconds], ...], Field(max_length=500)]


def _percent(title: str, about: str = "", default: float | None = 0.0, **panel: Any) -> Any:
    return setting(default, title, about, 0, 100, **panel)


_RANDOM, _GE, _STATE, _BURST = (("loss", name) for name in ("random", "gemodel", "state", "burst"))
_EVEN = ("slot_distribution", None)
_DRAWN = ("slot_distribution", "normal", "pareto", "paretonormal")
_CORRELATION = "As in netem, this also lowers the rate. For bursts, use a state model."


class Impairment(Section):
    delay_ms: float = setting(0.0, "Delay, one-way", "", 0, LONGEST_DELAY_MS)
    jitter_ms: float = setting(0.0, "Jitter", "Half-width if uniform, else about σ.", 0, LONGEST_DELAY_MS)
    distribution: Literal["uniform", "normal", "pareto", "paretonormal"] = setting("uniform", "Distribution")
    delay_correlation_percent: float = _percent("Jitter correlation", "Has little effect, as in netem.")

    loss: Literal["none", "random", "gemodel", "state", "burst"] = setting(
        "none", "Loss", "gemodel: Gilbert-Elliott. state: four-state. burst: four-state, given by densities."
    )
    loss_percent: float = _percent("Chance of loss", when=_RANDOM)
    loss_correlation_percent: float = _percent("Loss correlation", _CORRELATION, when=_RANDOM)
    to_bad_percent: float = _percent("Good to bad (p)", when=_GE)
    to_good_percent: float | None = _percent("Bad to good (r)", "Unset: 100% - p.", None, when=_GE)
    bad_loss_percent: float = _percent("Loss when bad (1-h)", "", 100.0, when=_GE)
    good_loss_percent: float = _percent("Loss when good (1-k)", when=_GE)
    p13_percent: float = _percent("Burst starts (p13)", when=_STATE)
    p31_percent: float | None = _percent("Burst ends (p31)", "Unset: 100% - p13.", None, when=_STATE)
    p32_percent: float = _percent("Received in burst (p32)", when=_STATE)
    p23_percent: float = _percent("Lost again (p23)", "", 100.0, when=_STATE)
    p14_percent: float = _percent("Isolated loss (p14)", when=_STATE)
    burst_density_percent: float = setting(50.0, "Burst density", "Loss within bursts.", 0.1, 100, when=_BURST)
    burst_packets: float = setting(20.0, "Mean burst", "", 1, 1e7, when=_BURST)
    gap_density_percent: float = setting(0.0, "Gap density", "Loss between bursts.", 0, 50, when=_BURST)
    gap_packets: float = setting(500.0, "Mean gap", "", 1, 1e9, when=_BURST)
    run_packets: float | None = setting(
        None, "Received run", "Mean run received within a burst. Unset: 1 / density.", 1, 1e7, when=_BURST
    )

    reorder_percent: float = _percent("Reorder", "The chance that a packet skips the delay.")
    reorder_correlation_percent: float = _percent("Reorder correlation", _CORRELATION)
    reorder_gap_packets: int = setting(1, "Reorder gap", "", 1, 1e9)
    duplicate_percent: float = _percent("Duplicate")
    duplicate_correlation_percent: float = _percent("Duplicate correlation", _CORRELATION)
    corrupt_percent: float = _percent("Corrupt", "The receiver's checksum rejects these.")
    corrupt_correlation_percent: float = _percent("Corrupt correlation", _CORRELATION)
    rate_kbit_s: float | None = setting(None, "Rate limit", "", 0.001, 1e9)
    overhead_bytes: int = setting(0, "Packet overhead", "", -100, 65_535)
    cell_bytes: int = setting(0, "Cell size", "", 0, 65_535)
    cell_overhead_bytes: int = setting(0, "Cell overhead", "", 0, 65_535)
    limit_packets: int | None = setting(None, "Queue limit", "Unset: unlimited.", 0, 1e9)

    slot_min_ms: float = setting(
        0.0, "Slots, shortest gap", "Packets wait for a slot.", 0, LONGEST_DELAY_MS, when=_EVEN
    )
    slot_max_ms: float = setting(0.0, "Slots, longest gap", "0: the shortest.", 0, LONGEST_DELAY_MS, when=_EVEN)
    slot_distribution: Literal["normal", "pareto", "paretonormal"] | None = setting(
        None, "Slot distribution", "Unset: uniform."
    )
    slot_mean_ms: float = setting(0.0, "Slots, mean gap", "", 0, LONGEST_DELAY_MS, when=_DRAWN)
    slot_jitter_ms: float = setting(0.0, "Slot jitter", "About σ.", 0, LONGEST_DELAY_MS, when=_DRAWN)
    slot_packets: int = setting(0, "Most in a slot", "0: no limit.", 0, 2**31 - 1)
    slot_bytes: int = setting(0, "Most bytes in a slot", "0: no limit.", 0, 2**31 - 1)

    packet_rate_hz: float = setting(RATE_HZ, "Packet rate", "", 1, RATE_HZ)
    buffer_ms: float = setting(0.0, "Jitter buffer", "Early packets wait for the delay plus this.", 0, LONGEST_DELAY_MS)
    outages_s: _Outages = setting((), "Timed outages", "Start and length of each, such as [[5, 2], [20, 0.5]].")
    outage_every_s: float | None = setting(None, "Random outage every", "The mean time between.", 0.01, 1e6)
    outage_mean_s: float = setting(1.0, "Mean outage", "", 0.001, 1e6)
    seed: int | None = setting(None, "Seed", "Unset: follows the scenario's seed.", 0, 2**64 - 1)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.reorder_percent and not self.delay_ms:
            raise ValueError("reorder needs a delay")
        if not self.slot_distribution and 0 < self.slot_max_ms < self.slot_min_ms:
            raise ValueError("the longest gap between slots is under the shortest")
        p13, p31, p32, p23, p14 = self.four_state()
        if self.loss in ("state", "burst") and max(p13 + p14, p31 + p32, p23) > 1 + 1e-9:
            raise ValueError(
                "the chances of leaving a state add up to over 100%"
                if self.loss == "state"
                else "no four-state chain has these densities and lengths; lengthen the burst or gap"
            )
        return self

    @property
    def slotted(self) -> bool:
        return bool(self.slot_distribution or self.slot_min_ms or self.slot_max_ms)

    def four_state(self) -> tuple[float, float, float, float, float]:
        """The chances p13, p31, p32, p23 and p14."""
        if self.loss == "burst":
            burst = self.burst_density_percent / 100
            gap = self.gap_density_percent / 100
            p23 = 1 / self.run_packets if self.run_packets else burst
            p31 = 1 / (burst * self.burst_packets)
            p32 = p23 * (1 - burst) / burst
            return 1 / (self.gap_packets * (1 - gap)), p31, p32, p23, gap / (1 - gap)
        p13 = self.p13_percent / 100
        p31 = 1 - p13 if self.p31_percent is None else self.p31_percent / 100
        return p13, p31, self.p32_percent / 100, self.p23_percent / 100, self.p14_percent / 100

    def gilbert_elliott(self) -> tuple[float, float, float, float]:
        """The chances p, r, 1-h and 1-k."""
        p = self.to_bad_percent / 100
        r = 1 - p if self.to_good_percent is None else self.to_good_percent / 100
        return p, r, self.bad_loss_percent / 100, self.good_loss_percent / 100
