"""The derivatives of recursive Newton–Euler, in one pass down the tree and one up.

Moving dof j carries its subtree along its axis S. Seen from axes that are carried too, no inertia changes, and every
body's velocity changes by ψ = v × S, with v the velocity above the joint. Its acceleration changes by ψ̇ + ψ × V, with
V its own velocity. So its wrench changes by I ψ̇ + B ψ, where

    B x = I (x × V) + x ×* I V + V ×* I x = (J̇ w + w × L, 2 w × p)

takes only the angular part w of x. J is the inertia about the anchor, and (L, p) the momentum. All of these add over a
subtree. A dof above j is not carried, and sees the subtree's wrench F turn as well, by S ×* F. A change of speed is
alike, with S for ψ. The three turns of a ball joint are in the body's own axes, so each carries all three.
"""

from robosim.kernels.language import Real, Table, clear, formula, kernel, padded, part, stage
from robosim.kernels.math.algebra import Symmetric, Vec3, add_cross, cross, dot
from robosim.kernels.math.spatial import (
    STILL,
    BodyMass,
    RigidInertia,
    Spatial,
    add_motion_cross,
    newton_euler,
    placed_mass,
    power,
    spatial_inertia,
)
from robosim.kernels.records.derivatives import CompositeBody, Partials
from robosim.kernels.records.dofs import Dof
from robosim.kernels.records.mechanism import Body, Mechanism
from robosim.kernels.records.world import World
from robosim.tables.kinds import JointKind


@kernel
def line_length(mechanism: Mechanism) -> int:
    """Return the room for one line of derivatives, in which a run of vector operations may start anywhere."""
    return padded(3 * len(mechanism.dofs) + 3)


@stage
def differentiate_tree(world: World, mechanism: Mechanism) -> None:
    """Start the workspace with a line for each dof's force: by q, by v and by a for one dof, then for the next.

    The bodies must be moved, and each dof's `response` be what the joints add to its acceleration. No armature counts.
    """
    partials, stride = world.partials, line_length(mechanism)
    lines = part(world.derivative_scratch, 0, len(mechanism.dofs) * stride)
    clear(lines)
    for body in mechanism.bodies:
        _find_partials(partials, body)
    for body in reversed(mechanism.bodies):
        total = partials[body.last_dof.index]
        for index in range(len(body.dofs)):
            first = index - index % 3
            last = body.dofs[min(first + 2, len(body.dofs) - 1)]
            _write_line_and_column(partials, total, body.dofs[index], body.dofs[first].index, last, lines, stride)
        if body.parent.last_dof.index >= 0:
            partials[body.parent.last_dof.index].composite += total.composite


@kernel
def _find_partials(partials: Table[Partials], body: Body) -> None:
    inherited = body.parent.velocity
    for index in range(len(body.dofs)):
        dof, above = body.dofs[index], body.dofs[index - index % 3].parent
        own = partials[dof.index]
        if body.joint == JointKind.FREE and index < 3:
            own.velocity_by_q = own.acceleration_by_q = own.acceleration_by_v = STILL
            inherited = inherited + dof.axis * dof.mid_speed
        else:
            own.velocity_by_q = rate = add_motion_cross(STILL, inherited, dof.axis)
            turned = add_motion_cross(STILL, body.parent.acceleration + above.response, dof.axis)
            own.acceleration_by_q = add_motion_cross(turned, inherited, rate)
            own.acceleration_by_v = add_motion_cross(rate, body.velocity, dof.axis)
    mass, acceleration = placed_mass(body.pose, body.mass), body.acceleration + body.last_dof.response
    partials[body.last_dof.index].composite = _composite(mass, body.velocity, acceleration)


@kernel
def _write_line_and_column(
    partials: Table[Partials], total: Partials, dof: Dof, first: int, other: Dof, lines: Table[Real], stride: int
) -> None:
    """`first` is the place at which the dofs that this one carries begin, and `other` the last one of its joint."""
    own, axis, line = partials[dof.index], dof.axis, part(lines, dof.index * stride, stride)
    momentum, coriolis = _momentum(total.composite, axis), _transposed_coriolis(total.composite, axis)
    by_q = _change(total.composite, own.velocity_by_q, own.acceleration_by_q) + _turned(axis, total.composite.wrench)
    by_v = _change(total.composite, axis, own.acceleration_by_v)
    while other.index >= 0:
        theirs, at, entry = partials[other.index], 3 * other.index, power(other.axis, momentum)
        line[at] = power(theirs.acceleration_by_q, momentum) + dot(theirs.velocity_by_q.angular, coriolis)
        line[at + 1] = power(theirs.acceleration_by_v, momentum) + dot(other.axis.angular, coriolis)
        line[at + 2] = entry
        if other.index < first:
            at = other.index * stride + 3 * dof.index
            lines[at], lines[at + 1], lines[at + 2] = power(other.axis, by_q), power(other.axis, by_v), entry
        other = other.parent


@formula
def _composite(body: BodyMass, velocity: Spatial, acceleration: Spatial) -> CompositeBody:
    inertia, h, w, v = spatial_inertia(body), body.center * body.mass, velocity.angular, velocity.linear
    J, even = inertia.rotation, dot(h, v)
    # J̇ = T + Tᵀ + 2 (h · v) 1, with T = ω × J − v hᵀ.
    x = add_cross(v * -h.x, w, Vec3(J.xx, J.xy, J.xz))
    y = add_cross(v * -h.y, w, Vec3(J.xy, J.yy, J.yz))
    z = add_cross(v * -h.z, w, Vec3(J.xz, J.yz, J.zz))
    rate = Symmetric(2.0 * (x.x + even), 2.0 * (y.y + even), 2.0 * (z.z + even), x.y + y.x, x.z + z.x, y.z + z.y)
    momentum = Spatial(add_cross(J @ w, h, v), add_cross(v * body.mass, w, h))
    return CompositeBody(body.mass, h, J, rate, momentum, newton_euler(body, velocity, acceleration))


@formula
def _momentum(composite: CompositeBody, motion: Spatial) -> Spatial:
    return RigidInertia(composite.mass, composite.moment, composite.inertia) @ motion


@formula
def _change(composite: CompositeBody, velocity: Spatial, acceleration: Spatial) -> Spatial:
    """Return I a + B v."""
    w, inertial = velocity.angular, _momentum(composite, acceleration)
    angular = add_cross(inertial.angular + composite.inertia_rate @ w, w, composite.momentum.angular)
    return Spatial(angular, add_cross(inertial.linear, w + w, composite.momentum.linear))


@formula
def _transposed_coriolis(composite: CompositeBody, axis: Spatial) -> Vec3:
    angular = add_cross(composite.inertia_rate @ axis.angular, composite.momentum.angular, axis.angular)
    return add_cross(angular, composite.momentum.linear, axis.linear + axis.linear)


@formula
def _turned(axis: Spatial, wrench: Spatial) -> Spatial:
    angular = add_cross(cross(axis.angular, wrench.angular), axis.linear, wrench.linear)
    return Spatial(angular, cross(axis.angular, wrench.linear))
