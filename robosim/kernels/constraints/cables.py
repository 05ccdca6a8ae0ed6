"""The coordinates that depend on where bodies are: cables, thrusters, and tethers to mocap links."""

from robosim.geometry.wrapping import Words, wrapped
from robosim.kernels.language import (
    Mask,
    Real,
    any_lane,
    atan2,
    formula,
    has,
    kernel,
    optional_stage,
    select,
    sqrt,
    stage,
)
from robosim.kernels.math.algebra import (
    ZERO,
    Pose,
    Quaternion,
    Vec3,
    cross,
    dot,
    norm,
    place,
    quaternion_of,
    relative,
    rotation_between,
    unit,
)
from robosim.kernels.math.spatial import Spatial, point_acceleration, point_velocity, power, pushing_at
from robosim.kernels.records.mechanism import Body, Coordinate, Stretch
from robosim.kernels.tree.kinematics import pose_of, world_pose
from robosim.tables.kinds import ClosureKind, CoordinateKind

_WORDS = Words(dot, cross, sqrt, atan2, select)
_SHORT = 1e-6  # In m.
_UNTURNED = Quaternion(1.0, ZERO)


@stage
def _add_wrench(coordinate: Coordinate, body: Body, point: Vec3, force: Vec3, torque: Vec3) -> None:
    """Add to the coefficients what a force at a point of the world, and a torque, do to the joints above a body."""
    wrench, dof = pushing_at(force, point - body.anchor.origin) + Spatial(torque, ZERO), body.last_dof
    for index in range(len(coordinate.terms) - 1, -1, -1):
        term = coordinate.terms[index]
        while dof.place > term.dof.place:
            dof = dof.parent
        if dof is term.dof:
            term.coefficient += power(dof.axis, wrench)


@kernel
def _start(coordinate: Coordinate) -> None:
    coordinate.value = coordinate.curvature = 0.0
    for term in coordinate.terms:
        term.coefficient = 0.0


@optional_stage(has(Coordinate, "kind", CoordinateKind.CABLE))
def measure_cable(coordinate: Coordinate) -> None:
    _start(coordinate)
    for stretch in coordinate.stretches:
        start, end = pose_of(stretch.start).position, pose_of(stretch.end).position
        touches = wrap_cable(coordinate, stretch, start, end) if stretch.radius > 0.0 else False
        along = _add_span(
            coordinate, stretch.start.body, start, stretch.end.body, end, select(touches, 0.0, stretch.share)
        )
        stretch.outward, stretch.inward = (
            select(touches, stretch.outward, along),
            select(touches, stretch.inward, along),
        )
        stretch.landing, stretch.leaving = (
            select(touches, stretch.landing, start),
            select(touches, stretch.leaving, start),
        )


@formula
def _wrap(
    start: Vec3, end: Vec3, side: Vec3, axis: Vec3, radius: Real, is_cylinder: Mask
) -> tuple[Mask, Vec3, Vec3, Real]:
    touches, landing, leaving, arc, _ = wrapped(_WORDS, start, end, side, axis, radius, is_cylinder)
    return touches, select(touches, landing, start), select(touches, leaving, end), select(touches, arc, 0.0)


@optional_stage(has(Stretch, "radius"))
def wrap_cable(coordinate: Coordinate, stretch: Stretch, start: Vec3, end: Vec3) -> Mask:
    """Add the way round the drum, and return where the cable takes it."""
    drum = pose_of(stretch.drum)
    center, side = (
        drum.position,
        ZERO if stretch.side is stretch.drum else pose_of(stretch.side).position - drum.position,
    )
    touches, landing, leaving, arc = _wrap(
        start - center, end - center, side, drum.rotation.z, stretch.radius, stretch.is_cylinder
    )
    if any_lane(touches):
        share = select(touches, stretch.share, 0.0)
        coordinate.value += share * arc
        stretch.landing, stretch.leaving = center + landing, center + leaving
        stretch.outward = _add_span(coordinate, stretch.start.body, start, stretch.drum.body, stretch.landing, share)
        stretch.inward = _add_span(coordinate, stretch.drum.body, stretch.leaving, stretch.end.body, end, share)
    return touches


@stage
def _add_span(coordinate: Coordinate, one: Body, start: Vec3, other: Body, end: Vec3, share: Real) -> Vec3:
    length, along = norm(end - start), unit(end - start)
    coordinate.value += share * length
    if one is not other:
        _add_wrench(coordinate, other, end, along * share, ZERO)
        _add_wrench(coordinate, one, start, along * -share, ZERO)
        start, end = start - one.anchor.origin, end - other.anchor.origin
        passing = cross(point_velocity(other.velocity, end) - point_velocity(one.velocity, start), along)
        parting = point_acceleration(other.velocity, other.acceleration, end)
        parting -= point_acceleration(one.velocity, one.acceleration, start)
        coordinate.curvature += share * (dot(parting, along) + dot(passing, passing) / (length + _SHORT))
    return along * share


@optional_stage(has(Coordinate, "kind", CoordinateKind.THRUST))
def measure_thrust(coordinate: Coordinate) -> None:
    """Without a second site, the gear is in the thruster's own axes, and there is no length."""
    site, reference = coordinate.stretches[0].start, coordinate.stretches[0].end
    force, torque = _measure_offset(coordinate, site.body, pose_of(site), pose_of(reference))
    if reference is not site:
        _add_wrench(coordinate, reference.body, pose_of(reference).position, -force, -torque)


@optional_stage(has(Coordinate, "kind", CoordinateKind.TETHER))
def measure_tether(coordinate: Coordinate) -> None:
    cycle, body = coordinate.cycle, coordinate.cycle.second
    lead, pose = world_pose(cycle.first, cycle.first_frame), world_pose(body, cycle.second_frame)
    if body is cycle.mocap.body:
        body, lead, pose = cycle.first, pose, lead
    if cycle.kind == ClosureKind.WELD:  # Any point will do, and at this one a pull turns the body least.
        center = Pose(pose.rotation, place(body.pose, body.mass.center) + body.anchor.origin)
        lead, pose = lead @ relative(pose, center), center
    force, torque = _measure_offset(coordinate, body, pose, lead)
    coordinate.drift = power(cycle.mocap.drift, pushing_at(force, lead.position) + Spatial(torque, ZERO))


@kernel
def _measure_offset(coordinate: Coordinate, body: Body, pose: Pose, reference: Pose) -> tuple[Vec3, Vec3]:
    """Measure a frame of a body from a reference that stands still. Return the gear's force and torque."""
    _start(coordinate)
    offset, gear = relative(reference, pose), coordinate.gear
    coordinate.value = power(
        gear, Spatial(rotation_between(_UNTURNED, quaternion_of(offset.rotation)), offset.position)
    )
    force, torque = reference.rotation @ gear.linear, reference.rotation @ gear.angular
    _add_wrench(coordinate, body, pose.position, force, torque)
    return force, torque
