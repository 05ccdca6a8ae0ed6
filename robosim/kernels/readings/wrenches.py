"""What each joint carries in the planned step, by recursive Newton–Euler over the links.

The rigid model keeps no multipliers of its cycles. They are the smallest that take up what all other forces leave.
"""

from robosim.kernels.constraints.coordinates import stretch_of
from robosim.kernels.constraints.equalities import build_equations
from robosim.kernels.language import (
    Real,
    clear,
    has,
    inner,
    kernel,
    on_demand,
    optional_stage,
    padded,
    part,
    select,
    stage,
)
from robosim.kernels.math.algebra import ZERO, Pose, Vec3, inverse_rotate
from robosim.kernels.math.elimination import eliminate, substitute
from robosim.kernels.math.spatial import STILL, Spatial, about, newton_euler, placed_mass, power
from robosim.kernels.motion.forces import applied_wrench
from robosim.kernels.queries.dynamics import put
from robosim.kernels.readings.motion import acceleration_of
from robosim.kernels.records.mechanism import Coordinate, Cycle, Mechanism
from robosim.kernels.records.world import World, if_rigid
from robosim.tables.kinds import ConstraintKind, CoordinateKind

_REGULARISATION = 1e-11  # For equations without units, whose rows are about one long.


@optional_stage(on_demand)
def report_wrenches(world: World) -> None:
    """Set each link's `wrench`, and `joint_wrenches`: in each link's frame, and in the second frame of each cycle."""
    for link in world.links:
        body = link.body
        link.own_wrench = newton_euler(placed_mass(body.pose, link.mass), body.velocity, acceleration_of(world, body))
    _add_contacts(world, False)
    if len(world.cycles) and not world.is_soft:
        _find_all_cycle_wrenches(world)
    for cycle in world.cycles:
        _exert(world, cycle.second_link, cycle.second.anchor.origin, cycle.wrench)
        _exert(world, cycle.first_link, cycle.second.anchor.origin, -cycle.wrench)
    _add_contacts(world, True)
    for index in range(len(world.links) if world.has_applied else 0):
        world.links[index].own_wrench -= applied_wrench(world, index)
    for mechanism in world.mechanisms:
        for coordinate in mechanism.coordinates:
            if coordinate.kind == CoordinateKind.CABLE:
                _add_cable(world, mechanism, coordinate)
    _sum_subtrees(world)
    for index in range(len(world.links)):
        _put_wrench(world, index, world.links[index].wrench, world.links[index].body.pose @ world.frames[index].pose)
    for index in range(len(world.cycles)):
        cycle = world.cycles[index]
        _put_wrench(world, len(world.links) + index, cycle.wrench, cycle.second.pose @ cycle.second_frame)


@stage
def _put_wrench(world: World, joint: int, wrench: Spatial, pose: Pose) -> None:
    put(world.joint_wrenches, 6 * joint, 1, inverse_rotate(pose.rotation, wrench.linear))
    put(world.joint_wrenches, 6 * joint + 3, 1, inverse_rotate(pose.rotation, about(wrench, pose.position).angular))


@stage
def _exert(world: World, index: int, point: Vec3, wrench: Spatial) -> None:
    """Let a wrench about a point of the world act on a link, which then needs so much less from its joints."""
    if index >= 0:
        world.links[index].own_wrench -= about(wrench, world.links[index].body.anchor.origin - point)


@stage
def _sum_subtrees(world: World) -> None:
    for link in world.links:
        link.wrench = link.own_wrench
    for link in reversed(world.links):
        link.parent.wrench += about(link.wrench, link.parent.body.anchor.origin - link.body.anchor.origin)


@stage
def _add_contacts(world: World, are_earlier: bool) -> None:
    """The impulses of earlier impacts within the step are part of the dofs' `force`."""
    for contact in part(world.scene.contacts, 0, world.scene.contact_count):
        impulse = Spatial(ZERO, contact.earlier_impulse) if are_earlier else Spatial(contact.twist, contact.impulse)
        _exert(world, contact.second.link, contact.position, impulse * (1.0 / world.dt))
        _exert(world, contact.first.link, contact.position, impulse * (-1.0 / world.dt))


@optional_stage(if_rigid(has(Cycle)))
def _find_all_cycle_wrenches(world: World) -> None:
    _sum_subtrees(world)
    for cycle in world.cycles:
        cycle.wrench = STILL
    for mechanism in world.mechanisms:
        if len(mechanism.cycles):
            _find_cycle_wrenches(world, mechanism)
        for constraint in mechanism.constraints:
            if constraint.kind == ConstraintKind.MOCAP_WELD:
                cycle, wrench = (
                    constraint.coordinate.cycle,
                    constraint.coordinate.wrench * (constraint.impulse / world.dt),
                )
                cycle.wrench += (
                    -about(wrench, -cycle.first.anchor.origin) if cycle.second is cycle.mocap.body else wrench
                )


@kernel
def _find_cycle_wrenches(world: World, mechanism: Mechanism) -> None:
    """Solve J Jᵀ λ = J r, for the generalized force r that nothing else explains."""
    count, stride, equations = len(mechanism.equations), padded(len(mechanism.equations) + 1), mechanism.equations
    system, rest = part(world.matrix, 0, count * stride), part(world.step, 0, len(mechanism.dofs))
    pivots, multipliers = part(world.matrix, count * stride, count), part(world.matrix, (count + 1) * stride, count)
    clear(rest)
    for body in mechanism.bodies:
        for dof in body.dofs:
            inertial = power(dof.axis, world.links[body.link].wrench)
            rest[dof.index] = inertial + dof.added_inertia * world.accelerations[dof.v_index] - dof.force
    for constraint in mechanism.constraints:
        for term in constraint.coordinate.terms:
            rest[term.dof.index] -= term.coefficient * constraint.impulse / world.dt
    build_equations(mechanism, True)
    clear(system)
    for i in range(count):
        for j in range(i, count):
            system[i * stride + j] = inner(equations[i].entries, equations[j].entries)
        system[i * stride + i] += _REGULARISATION + mechanism.noise**2
        system[i * stride + count], pivots[i] = -inner(equations[i].entries, rest), 1.0
    eliminate(system, pivots)
    substitute(system, pivots, multipliers)
    index = 0
    for cycle in mechanism.cycles:
        for equation in cycle.equations:
            cycle.wrench, index = cycle.wrench + equation.on_second * multipliers[index], index + 1


@optional_stage(has(Coordinate, "kind", CoordinateKind.CABLE))
def _add_cable(world: World, mechanism: Mechanism, coordinate: Coordinate) -> None:
    tension = _tension(world, mechanism, coordinate)
    for segment in coordinate.segments:
        outward, inward = Spatial(ZERO, segment.outward * tension), Spatial(ZERO, segment.inward * tension)
        _exert(world, segment.start.link, segment.landing, outward)
        _exert(world, segment.end.link, segment.leaving, -inward)
        if segment.radius > 0.0:
            _exert(world, segment.wrap_geom.link, segment.landing, -outward)
            _exert(world, segment.wrap_geom.link, segment.leaving, inward)


@kernel
def _tension(world: World, mechanism: Mechanism, coordinate: Coordinate) -> Real:
    tension = coordinate.stiffness * stretch_of(coordinate)
    for constraint in mechanism.constraints:
        if constraint.coordinate is coordinate and constraint.kind != ConstraintKind.DRIVE:
            tension -= constraint.impulse / world.dt
    for drive in mechanism.drives:
        if drive.constraint.coordinate is coordinate:
            tension -= select(drive.constraint.side == 0.0, drive.force, drive.constraint.impulse / world.dt)
    return tension
