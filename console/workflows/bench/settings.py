"""How the bench's tests are run."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from console.core.fields import Section, setting

_Damping = Annotated[float, Field(ge=0, le=100)]


class BenchSettings(Section):
    axis: Literal["x", "y", "z"] = setting("x", "Axis", "The device's own axis that force tests push along.")
    force_n: float = setting(1.0, "Test force", "The device's own limit holds too.", 0.01, 40)
    travel_mm: float = setting(15.0, "Free travel", "Each way from the start. Any more ends the test.", 5, 200)
    timing_s: float = setting(10.0, "Timing for", "", 0.5, 600)
    noise_s: float = setting(2.0, "Noise for", "", 0.5, 600)
    chirp_s: float = setting(8.0, "Chirp for", "", 2, 120)
    chirp_hz: float = setting(40.0, "Chirp up to", "It starts at 1 Hz.", 5, 100)
    dampings_ns_m: Annotated[tuple[_Damping, ...], Field(min_length=1, max_length=12)] = setting(
        (0.0, 1.0, 2.0, 4.0), "Wall dampings", "The sweep finds the stiffest usable wall with each."
    )
    soak_s: float = setting(600.0, "Soak for", "An hour leaves about 300 MB of raw data.", 1, 4 * 3600)
    soak_with_force: bool = setting(False, "Soak with force", "Keeps the handle swinging gently.")
    note: str = setting("", "Note", "For the report: the firmware, the grip, the cable.")

    @field_validator("dampings_ns_m", mode="before")
    @classmethod
    def _one_will_do(cls, value: Any) -> Any:
        return [value] if isinstance(value, int | float) else value
