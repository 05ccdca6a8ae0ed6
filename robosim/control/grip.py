"""`Grip`: two fingers that move at a stated speed, and press with a stated force."""

import numpy as np

from robosim.control.controller import Controller
from robosim.control.frames import joints_above
from robosim.control.motors import Motors
from robosim.control.search_space import spread, tied_groups
from robosim.description import Joint, JointType
from robosim.model.kinematics import joint_frame
from robosim.robot import Robot
from robosim.runtime.arguments import exactly
from robosim.sim.simulation import Simulation
from robosim.spatial import Array, rotation_about, transform_points

_SPEED_GAIN = 0.5  # The share of an error in speed that one period takes away.
_STALLED = 0.25  # As a share of the speed.
_SLOWEST_RATE = 10.0  # In Hz: what the first call assumes.


class Grip(Controller):
    """Presses two `fingers` together, each with `force` in N. A negative force opens them, and it may be replaced.

    While it touches nothing, each moves at `speed` in m/s. It pushes only the motors that move one on the other.
    For a jaw on one hinge, the force and the speed are those of its tip.
    """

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

    def _begin(self, sim: Simulation) -> None:
        super()._begin(sim)
        self._gain_period, self._sign = max(sim.dt, 1 / _SLOWEST_RATE), 0.0

    def _torques(self, sim: Simulation) -> tuple[Array, Array]:
        """This is a speed servo that makes up for its load, and whose torques stop at `force` and the losses."""
        plant, dynamics, motors, sign = self._plant, self._plant.dynamics, self._motors, float(np.sign(self.force))
        if (opening := self._jaw) is None:
            opening = dynamics._described(sim.q, dynamics._proximity.between(sim.q, *self._fingers)).gradient
        arms, v = -sign * plant.carrying(sim.q, opening), sim.v[motors.dofs]
        speeds = self._closing_speed * arms / max(float(arms @ arms), 1e-12)
        response = plant.response(sim.q, sim.v, self._period)
        motion = response.inverse_mass[:, motors.dofs] @ response.inertia @ speeds
        losses = plant.friction(motion) - plant.passive.damping @ sim.v
        strength = np.abs(self.force * arms) + np.abs(plant.carrying(sim.q, losses))
        self._observe_load(sim, response)
        if sign != self._sign:  # What stopped the fingers lets them go back.
            self._load[:], self._sign = 0.0, sign
        # Light fingers take so little force that the load alone would be slow to build up against what stops them.
        is_stalled = (v * speeds < _STALLED * speeds**2) & (self._load * speeds < 0)
        wanted = _SPEED_GAIN * (speeds - v) / self._gain_period - response.yielding @ (self._load * is_stalled)
        bounds = (plant.holding(sim.q) + np.outer((-1, 1), strength)).clip(motors.least, motors.most)
        return plant.torques(self._loaded(response), sim.v, self._period, wanted, bounds=bounds)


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
