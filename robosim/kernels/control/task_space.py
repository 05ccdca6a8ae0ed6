"""Controllers whose target is the position or the pose of a link."""

from robosim.kernels.control.plant import (
    braking,
    by_motors,
    default_frequency,
    find_response,
    move_model,
    observe_load,
    of_motors,
    pushed,
    set_torques,
)
from robosim.kernels.control.support import add_support
from robosim.kernels.language import add_scaled, inner, is_finite, kernel, one_world_stage, part, scale, sqrt, stage
from robosim.kernels.math.algebra import (
    Mat3,
    Vec3,
    X,
    Y,
    Z,
    inverse_rotate,
    norm,
    quaternion_of,
    rotation_between,
    transform_point,
)
from robosim.kernels.math.decompositions import inverted, singular_rows, solution
from robosim.kernels.math.matrices import (
    Matrix,
    Vector,
    combined,
    copied,
    diagonal_matrix,
    plus,
    product,
    sum_of_squares,
    symmetric_product,
    times,
    zero_matrix,
    zeros,
)
from robosim.kernels.math.spatial import Spatial, point_acceleration, point_velocity
from robosim.kernels.queries.dynamics import put
from robosim.kernels.records.control import Controller
from robosim.kernels.tree.kinematics import pose_of
from robosim.tables.solver_constants import APPROACH_SPEEDS, POSTURE_SHARE, SLOWEST_SWING, WEAK_LEVERAGE

_WORLD_AXES = Mat3(X, Y, Z)
_IDLE = 1e-9  # A joint that moves the link by less does not move it.


@stage
def _start(c: Controller) -> None:
    """Find the response, in which the other limbs carry a free base."""
    move_model(c)
    find_response(c)
    if c.has_support:
        error, speed_error = zeros(c.arena, len(c.dofs)), zeros(c.arena, len(c.dofs))
        for k in range(len(error)):
            if not c.is_in_limb[k]:
                error[k], speed_error[k] = c.error[k], c.speed_error[k]
        add_support(c, error, speed_error, c.acceleration)


@stage
def _task(c: Controller, axes: Mat3, per_length: float) -> tuple[Matrix, Vector, Vector, Vector]:
    """Return the link's Jacobian (6×nv), its way to the target, the speed that it lacks, and the J a that is asked."""
    frame = c.model.frames[c.frame]
    body, pose, jacobian = frame.body, pose_of(frame), zero_matrix(c.arena, 6, len(c.model.v))
    point, dof = transform_point(body.pose, frame.pose.position), body.last_dof
    while dof.index >= 0:
        x, y, z = inverse_rotate(axes, point_velocity(dof.axis, point)) * per_length
        jacobian[0][dof.index], jacobian[1][dof.index], jacobian[2][dof.index] = x, y, z
        jacobian[3][dof.index], jacobian[4][dof.index], jacobian[5][dof.index] = inverse_rotate(axes, dof.axis.angular)
        dof = dof.parent
    turn = pose.rotation @ rotation_between(quaternion_of(pose.rotation), quaternion_of(c.place.rotation))
    velocity = Spatial(body.velocity.angular, point_velocity(body.velocity, point))
    coasting = point_acceleration(body.velocity, body.acceleration, point) + c.model.gravity
    return (
        jacobian,
        _in_task(c, Spatial(turn, c.place.position - pose.position), axes, per_length),
        _in_task(c, c.place_velocity - velocity, axes, per_length),
        _in_task(c, c.place_acceleration - Spatial(body.acceleration.angular, coasting), axes, per_length),
    )


@kernel
def _in_task(c: Controller, motion: Spatial, axes: Mat3, per_length: float) -> Vector:
    vector = zeros(c.arena, c.task_size)
    put(vector, 0, 1, inverse_rotate(axes, motion.linear) * per_length)
    if c.task_size == 6:
        put(vector, 3, 1, inverse_rotate(axes, motion.angular))
    return vector


@kernel
def _moves(rows: Matrix, motor: int) -> bool:
    largest = 0.0
    for row in rows:
        largest = max(abs(row[motor]), largest)
    return largest > _IDLE


@kernel
def _last_turn(c: Controller, which: int) -> Matrix:
    """Return the singular vectors of the last call. Whoever changes the `task_size` resets them."""
    return part(c.turns, c.task_size * which, c.task_size)


@one_world_stage
def operational_space(c: Controller) -> None:
    _start(c)
    if c.need:
        return
    arena, frequency = c.arena, default_frequency(c)
    kp = c.task_kp if is_finite(c.task_kp) else frequency * frequency
    kd = c.task_kd if is_finite(c.task_kd) else 2.0 * sqrt(kp)
    jacobian, way, speed_error, wanted = _task(c, _WORLD_AXES, 1.0 / c.reach)
    for at in range(0, len(way), 3):
        closing = Vec3(way[at], way[at + 1], way[at + 2]) * (kp / kd)
        if not is_finite(c.task_kd):
            closing *= 1.0 / max(1.0, norm(closing) / APPROACH_SPEEDS[at // 3])
        put(way, at, 1, closing)
    add_scaled(wanted, way, kd, speed_error, kd)
    jacobian = part(jacobian, 0, len(way))
    rows = by_motors(c, jacobian)
    inverse, least_share = _damped_inverse(c, rows)
    resting = zeros(arena, len(c.dofs))
    for k in range(len(resting)):
        moves_link = _moves(rows, k)
        own = frequency * (POSTURE_SHARE if moves_link else 1.0)
        resting[k] = c.acceleration[k] + 2.0 * own * (braking(c, k, 0.5 * own) + c.speed_error[k])
        # As the task lets go of a direction, damping takes over, so that an arm at full stretch comes to rest.
        resting[k] += (1.0 - least_share) * frequency * moves_link * c.speed_error[k]
    at_rest = times(arena, rows, plus(arena, resting, of_motors(c, c.drift), -1.0))
    add_scaled(wanted, times(arena, jacobian, c.drift), -1.0, at_rest, -1.0)
    add_scaled(resting, combined(arena, combined(arena, wanted, inverse), rows), 1.0)
    set_torques(c, resting, c.yielding, c.inertia, c.least, c.most)


@kernel
def _damped_inverse(c: Controller, rows: Matrix) -> tuple[Matrix, float]:
    """Return (A Aᵀ)⁻¹ with A's singular values raised to `WEAK_LEVERAGE`, and the least share that is heeded."""
    arena, floor, least_share = c.arena, WEAK_LEVERAGE**2, 1.0
    inverse, is_strong = inverted(arena, symmetric_product(arena, rows, rows))
    bound = 0.0  # Of its largest eigenvalue, squared.
    for row in inverse:
        bound += inner(row, row)
    if is_strong and bound * floor * floor < 1.0:
        return inverse, 1.0
    turn, weights = _last_turn(c, 0), zeros(arena, len(rows))
    singular = singular_rows(arena, rows, turn, 1e-8)
    for k in range(len(rows)):
        square = inner(singular[k], singular[k])
        weights[k] = 1.0 / max(square, floor)
        least_share = min(square / floor, least_share) if square > _IDLE**2 else least_share
    return sum_of_squares(arena, turn, weights), least_share


@one_world_stage
def impedance(c: Controller) -> None:
    _start(c)
    if c.need:
        return
    observe_load(c)
    arena, size, is_critical = c.arena, c.task_size, not is_finite(c.task_damping[0])
    period, axes = c.gain_period if is_critical else c.period, c.place.rotation if c.has_target_axes else _WORLD_AXES
    jacobian, way, speed_error, ahead = _task(c, axes, 1.0)
    whole = by_motors(c, jacobian)
    rows, outside = part(whole, 0, size), plus(arena, c.load, combined(arena, c.wrench, whole), 1.0)
    by_torques = product(arena, rows, c.yielding)
    yielding = symmetric_product(arena, by_torques, rows)
    directions, masses = _principal_masses(c, yielding)
    damper = (
        _critical_damper(c, yielding, masses) if is_critical else diagonal_matrix(arena, part(c.task_damping, 0, size))
    )
    # The damper acts on the speed at the next call, which keeps it stable. That speed allows for the load, so that at
    # rest the spring is as it is stated.
    force = combined(arena, plus(arena, speed_error, times(arena, by_torques, outside), -period), damper)
    system = product(arena, damper, yielding)
    for k in range(size):
        scale(system[k], period)
        system[k][k], force[k] = system[k][k] + 1.0, force[k] + c.stiffness[k] * way[k]
    force, resting = solution(arena, system, force), zeros(arena, len(c.dofs))
    for k in range(len(resting)):
        frequency = default_frequency(c) * (POSTURE_SHARE if _moves(whole, k) else 1.0)
        resting[k] = c.acceleration[k] + frequency * (frequency * c.error[k] + 2.0 * c.speed_error[k])
    lacking = plus(arena, ahead, times(arena, rows, resting), -1.0)
    for k in range(size):
        add_scaled(force, directions[k], masses[k] * inner(directions[k], lacking))
    add_scaled(resting, combined(arena, force, by_torques), 1.0, combined(arena, outside, c.yielding), 1.0)
    add_scaled(c.drift, pushed(c, c.load), 1.0)
    set_torques(c, resting, c.yielding, c.inertia, c.least, c.most)


@kernel
def _principal_masses(c: Controller, yielding: Matrix) -> tuple[Matrix, Vector]:
    """Return the directions and the masses of the link's inertia. None is far beyond the median."""
    directions, strengths, median = _last_turn(c, 0), zeros(c.arena, len(yielding)), 1e300
    singular = singular_rows(c.arena, yielding, directions, 1e-5)
    for k in range(len(strengths)):
        strengths[k] = sqrt(inner(singular[k], singular[k]))
    for strength in strengths:
        rank = 0
        for other in strengths:
            rank += other <= strength
        median = min(strength, median) if rank > len(strengths) // 2 else median
    for k in range(len(strengths)):
        strengths[k] = 1.0 / max(strengths[k], 1e-4 * median + 1e-12)
    return directions, strengths


@kernel
def _critical_damper(c: Controller, yielding: Matrix, masses: Vector) -> Matrix:
    """Damp each mode of the spring critically. It then acts at the next call too, as it must if stiff for the rate."""
    arena, size = c.arena, len(masses)
    root, springs, weights = copied(arena, _last_turn(c, 0)), copied(arena, _last_turn(c, 0)), zeros(arena, size)
    for k in range(size):
        weights[k] = sqrt(max(c.stiffness[k], SLOWEST_SWING**2 / max(yielding[k][k], 1e-6)))
    for k in range(size):
        scale(root[k], sqrt(masses[k]))
        per_root = 1.0 / sqrt(masses[k])
        for axis in range(size):
            springs[k][axis] *= weights[axis] * per_root
    modes = _last_turn(c, 1)
    singular = singular_rows(arena, springs, modes, 1e-3)  # Their lengths are the natural frequencies.
    for k in range(size):
        weights[k] = 2.0 * sqrt(inner(singular[k], singular[k]))
    damper = sum_of_squares(arena, product(arena, modes, root), weights)
    for k in range(size):
        damper[k][k] += c.gain_period * c.stiffness[k]
    return damper
