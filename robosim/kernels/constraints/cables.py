"""The coordinates that depend on where bodies are: cables, thrusters, and welds to mocap links."""

from robosim.geometry.wrapping import Arithmetic, wrapped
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
    quaternion_of,
    relative,
    rotation_between,
    transform_point,
    unit,
)
from robosim.kernels.math.spatial import Spatial, point_acceleration, point_velocity, power, pushing_at
from robosim.kernels.records.mechanism import Body, CableSegment, Coordinate
from robosim.kernels.tree.kinematics import pose_of, world_pose
from robosim.tables.kinds import ClosureKind, CoordinateKind
from robosim.tables.solver_constants import SHORTEST_CABLE

_ARITHMETIC = Arithmetic(dot, cross, sqrt, atan2, select)
_UNTURNED = Quaternion(1.0, ZERO)


@stage
def _add_wrench(coordinate: Coordinate, body: Body, point: Vec3, force: Vec3, torque: Vec3) -> None:
    """Add to the coefficients what a force at a point of the world, and a torque, do to the joints above a body."""
    wrench, dof = pushing_at(force, point - body.anchor.origin) + Spatial(torque, ZERO), body.last_dof
    for index in range(len(coordinate.terms) - 1, -1, -1):
        term = coordinate.terms[index]
        while dof.index > term.dof.index:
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
    for segment in coordinate.segments:
        start, end = pose_of(segment.start).position, pose_of(segment.end).position
        touches = wrap_cable(coordinate, segment, start, end) if segment.radius > 0.0 else False
        along = _add_span(
            coordinate, segment.start.body, start, segment.end.body, end, select(touches, 0.0, segment.share)
        )
        segment.outward, segment.inward = (
            select(touches, segment.outward, along),
            select(touches, segment.inward, along),
        )
        segment.landing, segment.leaving = (
            select(touches, segment.landing, start),
            select(touches, segment.leaving, start),
        )


@formula
def _wrap(
    start: Vec3, end: Vec3, side: Vec3, axis: Vec3, radius: Real, is_cylinder: Mask
) -> tuple[Mask, Vec3, Vec3, Real]:
    touches, landing, leaving, arc, _ = wrapped(_ARITHMETIC, start, end, side, axis, radius, is_cylinder)
    return touches, select(touches, landing, start), select(touches, leaving, end), select(touches, arc, 0.0)


@optional_stage(has(CableSegment, "radius"))
def wrap_cable(coordinate: Coordinate, segment: CableSegment, start: Vec3, end: Vec3) -> Mask:
    """Add the way round the wrap geom, and return where the cable takes it."""
    wrap_geom = pose_of(segment.wrap_geom)
    center, side = (
        wrap_geom.position,
        ZERO if segment.side is segment.wrap_geom else pose_of(segment.side).position - wrap_geom.position,
    )
    touches, landing, leaving, arc = _wrap(
        start - center, end - center, side, wrap_geom.rotation.z, segment.radius, segment.is_cylinder
    )
    if any_lane(touches):
        share = select(touches, segment.share, 0.0)
        coordinate.value += share * arc
        segment.landing, segment.leaving = center + landing, center + leaving
        segment.outward = _add_span(
            coordinate, segment.start.body, start, segment.wrap_geom.body, segment.landing, share
        )
        segment.inward = _add_span(coordinate, segment.wrap_geom.body, segment.leaving, segment.end.body, end, share)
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
        separating_axis = point_acceleration(other.velocity, other.acceleration, end)
        separating_axis -= point_acceleration(one.velocity, one.acceleration, start)
        coordinate.curvature += share * (
            dot(separating_axis, along) + dot(passing, passing) / (length + SHORTEST_CABLE)
        )
    return along * share


@optional_stage(has(Coordinate, "kind", CoordinateKind.THRUST))
def measure_thrust(coordinate: Coordinate) -> None:
    """Without a second site, the gear is in the thruster's own axes, and there is no length."""
    site, reference = coordinate.segments[0].start, coordinate.segments[0].end
    force, torque = _measure_offset(coordinate, site.body, pose_of(site), pose_of(reference))
    if reference is not site:
        _add_wrench(coordinate, reference.body, pose_of(reference).position, -force, -torque)


@optional_stage(has(Coordinate, "kind", CoordinateKind.MOCAP_WELD))
def measure_mocap_weld(coordinate: Coordinate) -> None:
    cycle, body = coordinate.cycle, coordinate.cycle.second
    lead, pose = world_pose(cycle.first, cycle.first_frame), world_pose(body, cycle.second_frame)
    if body is cycle.mocap.body:
        body, lead, pose = cycle.first, pose, lead
    if cycle.kind == ClosureKind.WELD:  # Any point will do, and at this one a pull turns the body least.
        center = Pose(pose.rotation, transform_point(body.pose, body.mass.center) + body.anchor.origin)
        lead, pose = lead @ relative(pose, center), center
    force, torque = _measure_offset(coordinate, body, pose, lead)
    coordinate.wrench = pushing_at(force, pose.position - body.anchor.origin) + Spatial(torque, ZERO)
    coordinate.target_rate = power(cycle.mocap.velocity, pushing_at(force, lead.position) + Spatial(torque, ZERO))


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
