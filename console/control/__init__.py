"""Control schemes, a file each, and the parts that they share."""

from pydantic import field_validator

from console.compiled import ready
from console.control import direct, model_mediated
from console.control.model_mediated import ModelMediatedSettings
from console.errors import unknown
from console.settings.fields import Section, setting, subsection

SCHEMES = {"model-mediated": model_mediated.SCHEME, "direct": direct.SCHEME}


def compile_schemes() -> None:
    for scheme in SCHEMES.values():
        for half in filter(None, (scheme.master, scheme.slave)):
            ready(half.__new__(half).step)


class ControlSettings(Section):
    scheme: str = setting("model-mediated", "Scheme", choices=SCHEMES.keys)
    compensator: bool = setting(True, "Neural compensator", "Learns the tool and friction that the model lacks.")
    kp: float = setting(1600.0, "Position gain Kp", "In 1/s². The control paper has 800.", 100, 5000)
    kv: float = setting(120.0, "Velocity gain Kv", "In 1/s. The control paper has 40.", 20, 300)
    model_mediated: ModelMediatedSettings = subsection(
        ModelMediatedSettings, "Model-mediated", when=("scheme", "model-mediated")
    )

    @field_validator("scheme")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in SCHEMES:
            raise ValueError(unknown("scheme", name, SCHEMES))
        return name

    def of(self, scheme: str) -> Section | None:
        """A scheme's own settings, if it has any."""
        return getattr(self, scheme.replace("-", "_"), None)
