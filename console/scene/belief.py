"""What the master site believes of the scene, near one arm."""

from console.core.compiled import Record
from console.core.vec import Quat, Vec
from console.protocol.packets import Feedback, Surfaces
from console.protocol.telemetry import TaskState


class SceneBelief(Record):
    """A task's environment model, if it has one, is given this every tick. Without one, the slave's word stands."""

    # For it to read. Positions and forces are at the slave's scale.
    t_s: float
    hand_m: Vec
    twin_m: Vec
    rotation: Quat  # These two are as commanded.
    grip: bool
    feedback: Feedback  # The newest...
    task_state: TaskState  # ...and the task as it was then.
    fresh: bool  # They came this tick.
    # For it to write.
    surfaces: Surfaces  # Those nearest to the hand...
    twin_surfaces: Surfaces  # ...and to the twin.
    enclosed: bool  # They are of solids, so the twin could end up on the wrong side of one.
