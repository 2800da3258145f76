"""What a higher force limit does besides: the console scales the robot's limit to it, so every force grows."""

from console.robot.registry import RobotSettings
from console.settings.device_profile import Profile, ProfileLimits

_CONTACT_N = 5.0


def gain_warning(saved: Profile | None, force_n: float) -> str:
    """Empty unless this limit is above the one that is in force now."""
    before_n = (saved.limits if saved else ProfileLimits()).force_n
    if force_n <= before_n:
        return ""
    robot_n = RobotSettings().max_force_n
    felt_before_n, felt_n = (_CONTACT_N * min(limit_n / robot_n, 1.0) for limit_n in (before_n, force_n))
    stronger = f"up to {force_n / before_n:.3g} times as strong" if before_n else "stronger"
    return (
        f"Raising the force limit from {before_n:g} N to {force_n:g} N also raises the force gain: every force becomes"
        f" {stronger}, not only the largest. With the default robot, a {_CONTACT_N:g} N contact pushes on the hand with"
        f" up to {felt_n:.3g} N, not {felt_before_n:.3g} N. A scenario that sets its own force scale keeps its gain."
    )
