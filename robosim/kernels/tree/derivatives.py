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
    Spatial,
    add_motion_cross,
    needed_wrench,
    placed_mass,
    power,
    spatial_inertia,
)
from robosim.kernels.records.derivatives import Burden, Slopes
from robosim.kernels.records.mechanism import Body, Dof, Mechanism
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
    slopes, stride = world.slopes, line_length(mechanism)
    lines = part(world.workspace, 0, len(mechanism.dofs) * stride)
    clear(lines)
    for body in mechanism.bodies:
        _find_slopes(slopes, body)
    for body in reversed(mechanism.bodies):
        total = slopes[body.last_dof.place]
        for index in range(len(body.dofs)):
            first = index - index % 3
            last = body.dofs[min(first + 2, len(body.dofs) - 1)]
            _write_line_and_column(slopes, total, body.dofs[index], body.dofs[first].place, last, lines, stride)
        if body.parent.last_dof.place >= 0:
            slopes[body.parent.last_dof.place].burden += total.burden


@kernel
def _find_slopes(slopes: Table[Slopes], body: Body) -> None:
    carrier = body.parent.velocity
    for index in range(len(body.dofs)):
        dof, above = body.dofs[index], body.dofs[index - index % 3].parent
        own = slopes[dof.place]
        if body.joint == JointKind.FREE and index < 3:
            own.velocity_by_q = own.acceleration_by_q = own.acceleration_by_v = STILL
            carrier = carrier + dof.axis * dof.mid_speed
        else:
            own.velocity_by_q = rate = add_motion_cross(STILL, carrier, dof.axis)
            turned = add_motion_cross(STILL, body.parent.acceleration + above.response, dof.axis)
            own.acceleration_by_q = add_motion_cross(turned, carrier, rate)
            own.acceleration_by_v = add_motion_cross(rate, body.velocity, dof.axis)
    mass, acceleration = placed_mass(body.pose, body.mass), body.acceleration + body.last_dof.response
    slopes[body.last_dof.place].burden = _burden(mass, body.velocity, acceleration)


@kernel
def _write_line_and_column(
    slopes: Table[Slopes], total: Slopes, dof: Dof, first: int, other: Dof, lines: Table[Real], stride: int
) -> None:
    """`first` is the place at which the dofs that this one carries begin, and `other` the last one of its joint."""
    own, axis, line = slopes[dof.place], dof.axis, part(lines, dof.place * stride, stride)
    momentum, coriolis = _momentum(total.burden, axis), _transposed_coriolis(total.burden, axis)
    by_q = _change(total.burden, own.velocity_by_q, own.acceleration_by_q) + _turned(axis, total.burden.wrench)
    by_v = _change(total.burden, axis, own.acceleration_by_v)
    while other.place >= 0:
        theirs, at, entry = slopes[other.place], 3 * other.place, power(other.axis, momentum)
        line[at] = power(theirs.acceleration_by_q, momentum) + dot(theirs.velocity_by_q.angular, coriolis)
        line[at + 1] = power(theirs.acceleration_by_v, momentum) + dot(other.axis.angular, coriolis)
        line[at + 2] = entry
        if other.place < first:
            at = other.place * stride + 3 * dof.place
            lines[at], lines[at + 1], lines[at + 2] = power(other.axis, by_q), power(other.axis, by_v), entry
        other = other.parent


@formula
def _burden(body: BodyMass, velocity: Spatial, acceleration: Spatial) -> Burden:
    inertia, h, w, v = spatial_inertia(body), body.center * body.mass, velocity.angular, velocity.linear
    J, even = inertia.rotation, dot(h, v)
    # J̇ = T + Tᵀ + 2 (h · v) 1, with T = ω × J − v hᵀ.
    x = add_cross(v * -h.x, w, Vec3(J.xx, J.xy, J.xz))
    y = add_cross(v * -h.y, w, Vec3(J.xy, J.yy, J.yz))
    z = add_cross(v * -h.z, w, Vec3(J.xz, J.yz, J.zz))
    rate = Symmetric(2.0 * (x.x + even), 2.0 * (y.y + even), 2.0 * (z.z + even), x.y + y.x, x.z + z.x, y.z + z.y)
    momentum = Spatial(add_cross(J @ w, h, v), add_cross(v * body.mass, w, h))
    return Burden(body.mass, h, J, rate, momentum, needed_wrench(body, velocity, acceleration))


@formula
def _momentum(burden: Burden, motion: Spatial) -> Spatial:
    angular = add_cross(burden.inertia @ motion.angular, burden.moment, motion.linear)
    return Spatial(angular, add_cross(motion.linear * burden.mass, motion.angular, burden.moment))


@formula
def _change(burden: Burden, velocity: Spatial, acceleration: Spatial) -> Spatial:
    """Return I a + B v."""
    w, inertial = velocity.angular, _momentum(burden, acceleration)
    angular = add_cross(inertial.angular + burden.inertia_rate @ w, w, burden.momentum.angular)
    return Spatial(angular, add_cross(inertial.linear, w + w, burden.momentum.linear))


@formula
def _transposed_coriolis(burden: Burden, axis: Spatial) -> Vec3:
    angular = add_cross(burden.inertia_rate @ axis.angular, burden.momentum.angular, axis.angular)
    return add_cross(angular, burden.momentum.linear, axis.linear + axis.linear)


@formula
def _turned(axis: Spatial, wrench: Spatial) -> Spatial:
    angular = add_cross(cross(axis.angular, wrench.angular), axis.linear, wrench.linear)
    return Spatial(angular, cross(axis.angular, wrench.linear))
