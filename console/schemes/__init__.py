"""Control schemes, a file each."""

from typing import Any

from pydantic import field_validator

from console.core.compiled import ready
from console.core.fields import Section, one_of, setting, subsection
from console.schemes import direct, event_based, four_channel, model_mediated, smith_lqg, tdpa, wave
from console.schemes.event_based import EventBasedSettings
from console.schemes.four_channel import FourChannelSettings
from console.schemes.model_mediated import ModelMediatedSettings
from console.schemes.smith_lqg import SmithLqgSettings
from console.schemes.tdpa import TdpaSettings
from console.schemes.wave import WaveSettings

SCHEMES = {
    "model-mediated": model_mediated.SCHEME,
    "direct": direct.SCHEME,
    "four-channel": four_channel.SCHEME,
    "wave": wave.SCHEME,
    "tdpa": tdpa.SCHEME,
    "smith-lqg": smith_lqg.SCHEME,
    "event-based": event_based.SCHEME,
}


def compile_schemes() -> None:
    for scheme in SCHEMES.values():
        for half in filter(None, (scheme.master, scheme.slave)):
            ready(half.__new__(half).step)


def _own(kind: type[Section], scheme: str) -> Any:
    return subsection(kind, f"Settings of {scheme}", when=("scheme", scheme))


class ControlSettings(Section):
    scheme: str = setting("model-mediated", "Scheme", choices=SCHEMES.keys)
    compensator: bool = setting(True, "Neural compensator", "Learns the tool and friction that the model lacks.")
    kp: float = setting(1600.0, "Position gain Kp", "In 1/s². The control paper has 800.", 100, 5000)
    kv: float = setting(120.0, "Velocity gain Kv", "In 1/s. The control paper has 40.", 20, 300)
    model_mediated: ModelMediatedSettings = _own(ModelMediatedSettings, "model-mediated")
    four_channel: FourChannelSettings = _own(FourChannelSettings, "four-channel")
    wave: WaveSettings = _own(WaveSettings, "wave")
    tdpa: TdpaSettings = _own(TdpaSettings, "tdpa")
    smith_lqg: SmithLqgSettings = _own(SmithLqgSettings, "smith-lqg")
    event_based: EventBasedSettings = _own(EventBasedSettings, "event-based")

    @field_validator("scheme")
    @classmethod
    def _known(cls, name: str) -> str:
        return one_of("scheme", name, SCHEMES)

    def of(self, scheme: str) -> Section | None:
        """A scheme's own settings, if it has any."""
        return getattr(self, scheme.replace("-", "_"), None)
