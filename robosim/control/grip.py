"""`Grip`: two fingers that move at a stated speed, and press with a stated force."""

import numpy as np

from robosim.collision.proximity import proximity_of
from robosim.control.binding import Binding
from robosim.control.controller import Controller, fingerprint
from robosim.control.frames import joints_above
from robosim.control.motors import Motors
from robosim.control.search_space import spread, tied_groups
from robosim.description import Joint, JointType
from robosim.kernels.control.grip import grip
from robosim.kernels.structs import Struct
from robosim.model.kinematics import joint_frame
from robosim.robot import Robot
from robosim.runtime.arguments import exactly
from robosim.spatial import Array, rotation_about, transform_points


class Grip(Controller):
    """Presses two `fingers` together, each with `force` in N. A negative force opens them, and it may be replaced.

    While it touches nothing, each moves at `speed` in m/s. It pushes only the motors that move one on the other.
    For a jaw on one hinge, the force and the speed are those of its tip.
    """

    _law, _first_period = grip, 0.1

    def __init__(self, robot: Robot, fingers: tuple[str, str], force: float, speed: float = 0.1) -> None:
        first, second = ({j.name for j in joints_above(robot, robot.link(name).index) if j.nv} for name in fingers)
        tied = spread(first ^ second, tied_groups(robot), set())
        super().__init__(robot, dict.fromkeys(joint.name for joint in Motors(robot).joints if joint.name in tied))
        if not exactly("speed", speed) > 0:
            raise ValueError(f"speed must be a positive number, not {speed!r}")
        self._fingers, self.force = fingers, float(exactly("force", force))
        self._closing_speed = speed * (bool(first - second) + bool(second - first))
        joint, *others = map(robot.joint, first ^ second)
        is_hinged = not others and joint.type is JointType.REVOLUTE
        self._jaw = _jaw_opening(robot, joint, *fingers[:: 1 if first - second else -1]) if is_hinged else None

    def _prepare(self, binding: Binding) -> None:
        binding.struct.set(closing_speed=self._closing_speed, measured_at=np.full(len(self._motors.dofs), np.nan))
        binding.struct.set(opening=np.zeros(self._robot.nv) if self._jaw is None else self._jaw)
        if self._jaw is None:
            pairs = proximity_of(self._robot, False).pairs_between(*self._fingers)
            binding.add_probe(self._robot, False).choose(pairs, 1e100)

    def _options(self) -> object:
        return fingerprint(self.force)

    def _write_options(self, struct: Struct) -> None:
        struct.set(force=exactly("force", self.force))


def _jaw_opening(robot: Robot, hinge: Joint, jaw: str, other: str) -> Array:
    """Return how fast the tip of a hinged jaw opens with each dof (nv). Their nearest points would be at the hinge."""
    points = []
    for link in map(robot.link, (jaw, other)):
        if (mesh := link.collision_mesh) is None:
            raise ValueError(f"link {link.name!r} has no collision shapes")
        points.append(transform_points(robot.shape.root_from_links_at_rest[link.index], mesh.vertices))
    frame = joint_frame(robot, robot.shape.root_from_links_at_rest, hinge.index)
    origin, axis = frame[:3, 3], frame[:3, :3] @ hinge.axis
    radii = np.linalg.norm(np.cross(axis, points[0] - origin), axis=1)
    tip = points[0][radii.argmax()] - origin
    angles = np.subtract((hinge.lower, hinge.upper), hinge.reference).clip(-1, 1)
    gaps = [np.linalg.norm(origin + rotation_about(axis, a) @ tip - points[1], axis=1).min() for a in angles]
    return np.asarray(np.eye(1, robot.nv, hinge.v_index)[0] * np.copysign(radii.max(), gaps[1] - gaps[0]))
