"""`inverse_kinematics`: the configuration that puts links where they are wanted."""

import math
from collections.abc import Iterable, Sequence

from robosim.control.holding import Holding
from robosim.control.ik_search import IKResult, Search
from robosim.control.ik_step import step
from robosim.control.scene import scene_of
from robosim.control.targets import Configuration
from robosim.control.tasks import Links, Target, Weights, tasks_of
from robosim.robot import Robot
from robosim.runtime.arguments import whole_number
from robosim.sim.simulation import Simulation
from robosim.spatial import Array

_RESTARTS, _RESTARTS_WITH_CYCLES = 100, 10


def inverse_kinematics(
    robot: Robot | Simulation,
    link: Links,
    target: Target | Sequence[Target] | None = None,
    start: Configuration | None = None,
    *,
    joints: Iterable[str] | None = None,
    tolerance: float = 1e-6,
    restarts: int | None = None,
    seed: int = 0,
    margin: float | None = None,
    posture: Configuration | None = None,
    weights: Weights = None,
    holding: Holding = None,
    ground: bool = False,
) -> IKResult:
    """Find a `q` within the limits that puts a link or site at a `target`, in m.

    That is a position (3), an orientation (3×3), a pose (4×4), an `Axis` or a `CenterOfMass`. For several, pass a list
    of names and a list of targets, or one mapping from name to target. The search begins at `start` (nq, or values
    by joint name; by default the posture or the rest pose), and then at up to `restarts` random configurations drawn
    with `seed`: by default 100, or 10 for a robot with cycles. Mimics and cycles hold. `tolerance` is in m and rad.
    Only `joints` move, and those that must follow them; by default these are all that move a target, but a free base
    stays put unless it has a target itself.

    With a `margin` in m, links stay that far apart; `holding` and `ground` are as in `plan`. Freedom that is left goes
    to the `posture`. `weights` maps targets' names to what a miss costs, and joints' names to what a move costs.
    A `Simulation` in place of the robot is seen as in `plan`, and its `q` is the default `start`.
    """
    if not 0 < tolerance < math.inf:
        raise ValueError(f"tolerance must be a positive number, not {tolerance!r}")
    scene = scene_of(robot, posture if start is None and isinstance(robot, Robot) else start, holding, ground)
    search = Search(scene, tasks_of(link, target), joints, tolerance, weights, margin)
    if restarts is None:
        restarts = _RESTARTS_WITH_CYCLES if scene.robot.shape.cycles else _RESTARTS
    return search.solve(search.guesses(whole_number("restarts", restarts, 0), whole_number("seed", seed, 0)), posture)


def inverse_kinematics_step(
    robot: Robot | Simulation,
    link: Links,
    target: Target | Sequence[Target] | None = None,
    start: Configuration | None = None,
    *,
    dt: float,
    joints: Iterable[str] | None = None,
    margin: float | None = None,
    posture: Configuration | None = None,
    weights: Weights = None,
    holding: Holding = None,
    ground: bool = False,
) -> Array:
    """Return the `q` (nq) to go to within `dt` s, one step from `start` towards the targets of `inverse_kinematics`.

    The step keeps to the position and velocity limits, and slows down before links come within the `margin` in m.
    The straight way to it keeps that margin at any `dt`. Short of a target that is out of reach, steps come to rest.
    """
    if not 0 < dt < math.inf:
        raise ValueError(f"dt must be a positive number of seconds, not {dt!r}")
    search = Search(scene_of(robot, start, holding, ground), tasks_of(link, target), joints, 1.0, weights, margin)
    return search.scene.carried(step(search, dt, posture))
