"""How far each body's geoms have moved, and how far they may move in this step."""

from robosim.kernels.language import Mask, Real, any_lane, formula, kernel, maximum, minimum, no, select, sqrt, stage
from robosim.kernels.math.algebra import Pose, dot, norm, transform_point
from robosim.kernels.math.spatial import STILL, Spatial, point_velocity
from robosim.kernels.records.scene import BoundingSphere, Geom, Scene
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import world_pose
from robosim.tables.solver_constants import MARGIN_FACTOR, MARGIN_FALLS, MAX_TRAVEL


@stage
def update_bounding_spheres(world: World) -> None:
    """Note where the bodies are now. Poses are compared, so it does not matter what moved them."""
    scene = world.scene
    ahead = 0.0 if world.is_soft else 1.0  # The soft model needs no contacts ahead of time.
    scene.moment += 1
    scene.base_margin = scene.least_margin + norm(world.gravity) * (ahead * MARGIN_FALLS * world.dt * world.dt)
    for bounds in scene.bounding_spheres:
        body = bounds.body
        if not (body.mechanism.is_asleep and body.mechanism.is_placed):
            pose = Pose(body.pose.rotation, transform_point(body.pose, bounds.center) + body.anchor.origin)
            bounds.traveled += minimum(_moved(pose - bounds.pose, bounds.radius), MAX_TRAVEL)
            bounds.pose = pose
            is_still = world.has_diverged | body.mechanism.is_asleep
            bounds.travel = select(is_still, 0.0, _travel(bounds, body.velocity, world.dt))
            if bounds.has_mocap:
                bounds.travel = select(world.has_diverged, 0.0, _travel(bounds, bounds.mocap.velocity, world.dt))
            bounds.reach = (ahead * MARGIN_FACTOR) * bounds.travel + scene.base_margin
            scene.is_listed &= _is_within_skin(bounds)


@formula
def _moved(change: Pose, radius: Real) -> Real:
    """The difference of two rotations stretches no vector by more than its Frobenius norm over √2."""
    x, y, z = change.rotation
    return norm(change.position) + radius * sqrt(0.5 * (dot(x, x) + dot(y, y) + dot(z, z)))


@kernel
def _travel(bounds: BoundingSphere, velocity: Spatial, dt: float) -> Real:
    speed = norm(point_velocity(velocity, transform_point(bounds.body.pose, bounds.center)))
    return minimum(dt * (speed + norm(velocity.angular) * bounds.radius), MAX_TRAVEL)


@kernel
def _is_within_skin(bounds: BoundingSphere) -> bool:
    return not any_lane(no(bounds.traveled + bounds.reach <= bounds.skin))


@stage
def extend_reach(world: World, is_shared: bool, wanted: Mask) -> Mask:
    """Extend each reach that the spread speeds exceed, and return where there was one.

    If it `is_shared`, all get the longest, which ends a chain of impacts that would go on from body to body.
    """
    scene, longest = world.scene, 0.0
    for bounds in scene.bounding_spheres:
        if not bounds.body.mechanism.is_asleep:
            travel = _travel(bounds, bounds.body.last_dof.response, world.dt)
            if any_lane(scene.has_close_pairs):
                bounds.travel_change = _travel(bounds, bounds.body.last_dof.response - bounds.body.velocity, world.dt)
            needed = select(wanted & (travel > bounds.reach), MARGIN_FACTOR * travel, 0.0)
            bounds.reach, longest = maximum(needed, bounds.reach), maximum(needed, longest)
    if any_lane(longest > 0.0):
        for bounds in scene.bounding_spheres:
            if is_shared and not bounds.body.mechanism.is_asleep:
                bounds.reach = maximum(longest, bounds.reach)
            scene.is_listed &= _is_within_skin(bounds)
    return longest > 0.0


@kernel
def relative_motion(first: Geom, second: Geom, is_solved: bool) -> tuple[Spatial, float]:
    """Return the second geom's velocity as the first sees it, at the smaller's centre, and that one's core radius."""
    small, a, b = first if first.solid.radius < second.solid.radius else second, first.body, second.body
    center, origin = transform_point(small.body.pose, small.frame.position), small.body.anchor.origin
    of_a, of_b = _velocity(first, is_solved), _velocity(second, is_solved)
    linear = point_velocity(of_b, origin - b.anchor.origin + center) - point_velocity(
        of_a, origin - a.anchor.origin + center
    )
    return Spatial(of_b.angular - of_a.angular, linear), small.solid.radius - small.solid.rounding


@kernel
def _velocity(geom: Geom, is_solved: bool) -> Spatial:
    body = geom.body
    if body.mechanism.is_asleep:
        return geom.bounds.mocap.velocity if geom.bounds.has_mocap else STILL
    return body.last_dof.response if is_solved else body.velocity


@kernel
def place_geom(scene: Scene, geom: Geom) -> None:
    """Find a geom's pose, which most geoms do without in most steps."""
    if geom.placed_at != scene.moment:
        _place(geom, scene.moment)


@stage
def _place(geom: Geom, moment: int) -> None:
    """Inlined copies could round differently, and which one runs depends on what is known of the near pairs."""
    geom.pose, geom.placed_at = world_pose(geom.body, geom.frame), moment
