"""The installed schemes, and the settings that choose and tune one."""

from typing import TYPE_CHECKING, Any

from pydantic import field_validator

from console.core.compiled import is_kernel, ready
from console.core.fields import Section, setting
from console.core.plugins import Plugins
from console.schemes.base import Scheme

SCHEMES = Plugins("farhand.schemes", Scheme, "scheme")
DEFAULT_SCHEME = "model-mediated"


class _ControlSettings(Section):
    scheme: str = setting(DEFAULT_SCHEME, "Scheme", choices=SCHEMES.keys)
    compensator: bool = setting(True, "Neural compensator", "Learns the tool and friction that the model lacks.")
    kp: float = setting(1600.0, "Position gain Kp", "In 1/s². The control paper has 800.", 100, 5000)
    kv: float = setting(120.0, "Velocity gain Kv", "In 1/s. The control paper has 40.", 20, 300)

    @field_validator("scheme")
    @classmethod
    def _known(cls, name: str) -> str:
        return SCHEMES.check(name)

    def own(self) -> Any:
        """The chosen scheme's own settings, if it has any."""
        return SCHEMES.settings_of(self.scheme, self)


if TYPE_CHECKING:
    ControlSettings = _ControlSettings
else:
    ControlSettings = SCHEMES.extend(_ControlSettings, "scheme", "Settings of {}")


def compile_schemes() -> None:
    """Any of them may be chosen while the loop runs, when compiling would stall it."""
    for scheme in SCHEMES.values():
        for half in (scheme.Master, scheme.Slave):
            if half is not None and is_kernel(half.step):
                ready(half.__new__(half).step)
