"""A floating robot keeps its momentum, and its centre of mass keeps to its path.

A step misses both by an error of second order, which a robot that keeps moving its joints adds up. So they are
measured before the step, and put right after it in ways that leave the energy as the step left it: the whole robot
is turned until its angular momentum points the right way, and what is left is taken from the joints' own motion.
"""

from robosim.kernels.language import Mask, Real, Table, formula, has, kernel, maximum, optional_stage, select, stage
from robosim.kernels.math.algebra import (
    TINY,
    ZERO,
    Quaternion,
    Symmetric,
    Vec3,
    cross,
    dot,
    inverse_rotate,
    norm,
    normalized,
    outer,
    rotation_matrix,
    solve,
)
from robosim.kernels.math.spatial import BodyMass, Centroidal, Spatial, central_inertia, placed_mass, point_velocity
from robosim.kernels.records.dofs import Dof
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import forward_kinematics, quaternion_at, spread_speeds, turning_dofs
from robosim.tables.solver_constants import MOMENTUM_DAMPING

_NOTHING = Centroidal(0.0, ZERO, Symmetric(0.0, 0.0, 0.0, 0.0, 0.0, 0.0), ZERO, ZERO, 0.0)


@optional_stage(has(Mechanism, "is_free_floating"))
def predict_momentum(world: World, mechanism: Mechanism) -> Mask:
    """Set what the planned step must lead to. Return where that is known better than the step knows it."""
    if world.uses_rk4:
        forward_kinematics(world, mechanism)
    root = mechanism.bodies[0]
    for dof in mechanism.dofs:
        dof.free_speed = dof.speed
    before, dt = centroidal_of(mechanism), world.dt
    force = Vec3(_impulse(root.dofs[0], dt), _impulse(root.dofs[1], dt), _impulse(root.dofs[2], dt))
    torque = Vec3(_impulse(root.dofs[3], dt), _impulse(root.dofs[4], dt), _impulse(root.dofs[5], dt))
    is_known = True
    for constraint in mechanism.constraints:
        for term in constraint.coordinate.terms:
            if term.dof.index < len(root.dofs):
                is_known &= constraint.impulse == 0.0
    if world.uses_rk4:
        is_known &= dot(force, force) + dot(torque, torque) == 0.0
    gained = force * (1.0 / before.mass) + world.gravity * dt
    mechanism.velocity = before.momentum + gained
    mechanism.spin = before.spin + root.pose.rotation @ torque - cross(before.center, force)
    mechanism.start = root.origin
    mechanism.center = before.center + (mechanism.velocity - gained * select(mechanism.is_smooth, 0.5, 0.0)) * dt
    return is_known


@kernel
def _impulse(dof: Dof, dt: float) -> Real:
    """Return what acts from outside on one of the free joint's dofs."""
    return dt * dof.force - dof.added_inertia * (dof.next_speed - dof.speed)


@stage
def centroidal_of(mechanism: Mechanism) -> Centroidal:
    """Sum up the bodies at `free_speed`, about their centre of mass. The momentum is for each kilogram."""
    spread_speeds(mechanism, True)
    total = _NOTHING
    for body in mechanism.bodies:
        total += _share(placed_mass(body.pose, body.mass), body.last_dof.response)
    return _centered(total)


@formula
def _offset_inertia(moment: Vec3, center: Vec3) -> Symmetric:
    square = dot(moment, center)
    return Symmetric(square, square, square, 0.0, 0.0, 0.0) - outer(moment, center)


@formula
def _share(body: BodyMass, velocity: Spatial) -> Centroidal:
    central, moment, speed = central_inertia(body), body.center * body.mass, point_velocity(velocity, body.center)
    spin, inertia = central @ velocity.angular, central + _offset_inertia(moment, body.center)
    energy = 0.5 * (dot(spin, velocity.angular) + body.mass * dot(speed, speed))
    return Centroidal(body.mass, moment, inertia, speed * body.mass, spin + cross(moment, speed), energy)


@formula
def _centered(total: Centroidal) -> Centroidal:
    center, speed = total.center * (1.0 / total.mass), total.momentum * (1.0 / total.mass)
    inertia, spin = total.inertia - _offset_inertia(total.center, center), total.spin - cross(center, total.momentum)
    return Centroidal(total.mass, center, inertia, speed, spin, total.energy - 0.5 * dot(speed, total.momentum))


@optional_stage(has(Mechanism, "is_free_floating"))
def keep_momentum(world: World, mechanism: Mechanism, wanted: Mask) -> None:
    """Correct the state that a step has led to."""
    q, v, root, rotors = world.q, world.v, mechanism.bodies[0], 0.0
    for dof in mechanism.dofs:
        dof.free_speed = speed = v[dof.v_index]
        rotors += 0.5 * dof.armature * speed * speed
    forward_kinematics(world, mechanism)
    now, aim, R_WB = centroidal_of(mechanism), mechanism.spin, root.pose.rotation
    rigid = solve(now.inertia, now.spin)
    inner, miss = abs(now.energy + rotors - 0.5 * dot(rigid, now.spin)), aim - now.spin
    # Where the parts have more angular momentum than the whole, or it is mere rounding, its direction says nothing.
    doubt = (inner + 1e-12 * now.mass * dot(now.momentum, now.momentum)) * (
        now.inertia.xx + now.inertia.yy + now.inertia.zz
    )
    doubt += MOMENTUM_DAMPING * maximum(9.0 * dot(miss, miss) - dot(aim, aim), 0.0)
    turn = normalized(
        Quaternion(norm(now.spin) * norm(aim) + dot(now.spin, aim) + 2.0 * doubt + 1e-100, cross(now.spin, aim))
    )
    R_turn = rotation_matrix(turn)
    aim = inverse_rotate(R_turn, aim)
    aimed = solve(now.inertia, aim)
    gain = 0.5 * (dot(aimed, aim) - dot(rigid, now.spin))
    noise = MOMENTUM_DAMPING * gain + 1e-9 * now.energy
    kept = 1.0 - 0.5 * gain * inner / (inner * inner + noise * noise + TINY)
    velocity, spin = root.last_dof.response, aimed + (root.last_dof.response.angular - rigid) * kept
    inward = (velocity.linear - now.momentum + cross(rigid, now.center)) * kept - cross(aimed, now.center)
    wanted &= dot(spin, spin) < 1e300  # A robot that is all on one line has no inertia about it.
    for dof in mechanism.dofs:
        v[dof.v_index] *= select(wanted, kept, 1.0)
    _put(v, root.dofs[0].v_index, mechanism.velocity + R_turn @ inward, wanted)
    _put(v, turning_dofs(root)[0].v_index, inverse_rotate(R_WB, spin), wanted)
    _put(q, root.q_index, mechanism.start + (mechanism.center - R_turn @ now.center), wanted)
    turned = quaternion_at(q, root.q_index + 3) @ Quaternion(turn.w, inverse_rotate(R_WB, turn.vector))
    q[root.q_index + 3] = select(wanted, turned.w, q[root.q_index + 3])
    _put(q, root.q_index + 4, turned.vector, wanted)


@kernel
def _put(table: Table[Real], at: int, vector: Vec3, wanted: Mask) -> None:
    vector = select(wanted, vector, Vec3(table[at], table[at + 1], table[at + 2]))
    table[at], table[at + 1], table[at + 2] = vector.x, vector.y, vector.z
