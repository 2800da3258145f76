"""The installed robots, and the settings that choose and describe one."""

from typing import TYPE_CHECKING

from pydantic import field_validator

from console.core.fields import setting
from console.core.plugins import Plugins
from console.robot.base import Robot
from console.robot.settings import ArmSettings

ROBOTS = Plugins("farhand.robots", Robot, "robot")  # type: ignore[type-abstract]


class _RobotSettings(ArmSettings):
    driver: str = setting("mujoco", "Robot", "What the slave site drives.", choices=ROBOTS.keys, first=True)

    @field_validator("driver")
    @classmethod
    def _known(cls, name: str) -> str:
        return ROBOTS.check(name)


if TYPE_CHECKING:
    RobotSettings = _RobotSettings
else:
    RobotSettings = ROBOTS.extend(_RobotSettings, "driver", "Settings of {}")
