"""How far each body's geoms have moved, and how far they may move in this step."""

from robosim.kernels.language import Real, formula, kernel, minimum, sqrt, stage
from robosim.kernels.math.algebra import Pose, dot, norm, place
from robosim.kernels.math.spatial import STILL, Spatial, point_velocity
from robosim.kernels.records.mechanism import Body
from robosim.kernels.records.scene import Carrier, Geom, Scene
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import world_pose

_HASTE, _FALLS, _CUSHION = 1.25, 2.0, 1e-5  # A first reach is so many travels, so many steps' falls, and metres.
_FARTHEST = 1e6


@stage
def follow_carriers(world: World) -> None:
    """Note where the bodies are now. Poses are compared, so it does not matter what moved them."""
    scene = world.scene
    scene.moment, scene.cushion = scene.moment + 1, _CUSHION + _FALLS * norm(world.gravity) * world.dt * world.dt
    for carrier in scene.carriers:
        body = carrier.body
        if not (body.mechanism.is_asleep and body.mechanism.is_placed):
            pose = Pose(body.pose.rotation, place(body.pose, carrier.center) + body.anchor.origin)
            carrier.odometer += minimum(_moved(pose - carrier.pose, carrier.radius), _FARTHEST)
            carrier.pose = pose
            carrier.travel = 0.0 if body.mechanism.is_asleep else _travel(carrier, body.velocity, world.dt)
            carrier.reach = _HASTE * carrier.travel + scene.cushion
            scene.is_listed &= carrier.odometer + carrier.reach <= carrier.skin


@formula
def _moved(change: Pose, radius: Real) -> Real:
    """The difference of two rotations stretches no vector by more than its Frobenius norm over √2."""
    x, y, z = change.rotation
    return norm(change.position) + radius * sqrt(0.5 * (dot(x, x) + dot(y, y) + dot(z, z)))


@kernel
def _travel(carrier: Carrier, velocity: Spatial, dt: float) -> float:
    speed = norm(point_velocity(velocity, place(carrier.body.pose, carrier.center)))
    return minimum(dt * (speed + norm(velocity.angular) * carrier.radius), _FARTHEST)


@stage
def extend_reach(world: World, is_shared: bool) -> bool:
    """Extend each reach that the spread speeds exceed, and return whether there was one.

    If it `is_shared`, all get the longest, which ends a chain of impacts that would go on from body to body.
    """
    scene, longest = world.scene, 0.0
    for carrier in scene.carriers:
        if not carrier.body.mechanism.is_asleep:
            travel = _travel(carrier, carrier.body.last_dof.response, world.dt)
            if travel > carrier.reach:
                carrier.reach, longest = _HASTE * travel, max(longest, _HASTE * travel)
    if longest > 0.0:
        for carrier in scene.carriers:
            carrier.reach = max(carrier.reach, longest * (is_shared and not carrier.body.mechanism.is_asleep))
            scene.is_listed &= carrier.odometer + carrier.reach <= carrier.skin
    return longest > 0.0


@kernel
def relative_motion(first: Geom, second: Geom, is_solved: bool) -> tuple[Spatial, float]:
    """Return the smaller geom's velocity at its centre as the other sees it, and the radius of its core."""
    small, large = (first, second) if first.radius < second.radius else (second, first)
    a, b, center = small.body, large.body, place(small.body.pose, small.frame.position)
    own, other = _velocity(a, is_solved), _velocity(b, is_solved)
    linear = point_velocity(own, center) - point_velocity(other, center + a.anchor.origin - b.anchor.origin)
    return Spatial(own.angular - other.angular, linear), small.radius - small.rounding


@kernel
def pair_reach(scene: Scene, first: Geom, second: Geom, travel: float, is_solved: bool) -> float:
    if is_solved:
        return travel + _CUSHION
    return _HASTE * travel + (_CUSHION if first.body.mechanism is second.body.mechanism else scene.cushion)


@kernel
def _velocity(body: Body, is_solved: bool) -> Spatial:
    return STILL if body.mechanism.is_asleep else body.last_dof.response if is_solved else body.velocity


@kernel
def place_geom(scene: Scene, geom: Geom) -> None:
    """Find a geom's pose, which most geoms do without in most steps."""
    if geom.placed_at != scene.moment:
        geom.pose, geom.placed_at = world_pose(geom.body, geom.frame), scene.moment
