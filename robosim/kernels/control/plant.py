"""The robot as a controller sees it: how its motors' torques turn into accelerations.

Cycles and couplings leave the accelerations a = a₀ + N z. Projecting M a = f + τ onto N gives a = drift + W τ,
with W = N (Nᵀ M N)⁻¹ Nᵀ. That one form serves arms, linkages, passive joints and free bases alike.
"""

from robosim.kernels.constraints.coordinates import measure_coordinates, push_coordinate, stretch_of
from robosim.kernels.constraints.equalities import build_equations, pick_strong_directions
from robosim.kernels.language import (
    add_scaled,
    clamp,
    kernel,
    on_demand,
    optional_stage,
    part,
    scale,
    sqrt,
    stage,
)
from robosim.kernels.math.algebra import transform_point
from robosim.kernels.math.decompositions import bounded_minimum, inverted, pseudo_inverse
from robosim.kernels.math.matrices import (
    Matrix,
    Vector,
    combined,
    copied,
    plus,
    product,
    transposed,
    zero_matrix,
    zeros,
)
from robosim.kernels.math.spatial import power, pushing_at
from robosim.kernels.motion.forces import apply_link_forces
from robosim.kernels.records.control import Controller
from robosim.kernels.records.mechanism import Coordinate, Mechanism
from robosim.kernels.tree.crba import composite_rigid_bodies
from robosim.kernels.tree.kinematics import forward_kinematics
from robosim.tables.solver_constants import CREEP, DEFAULT_FREQUENCY, OBSERVER_GAIN, PHASE_A_PERIOD, SPEED_CUTOFF

_ROUNDING, _REDUNDANT = 1e-14, 1e-10  # Shares added to a diagonal. Redundant motors leave the matrix singular.


@stage
def move_model(c: Controller) -> None:
    """Move it to the simulation's state. A dof's `actuation` is then the carried weight, and `force` adds springs."""
    world, robot = c.model, c.model.mechanisms[0]
    for dof in robot.dofs:
        dof.mid_speed, dof.force, dof.actuation = world.v[dof.index], 0.0, 0.0
    forward_kinematics(world, robot)
    if robot.compensates_gravity:
        apply_link_forces(world, robot)
        for dof in robot.dofs:
            dof.force = dof.actuation = dof.force + dof.actuation
    if robot.has_springs or len(c.tendons) or c.is_curved:
        measure_coordinates(world, robot)
        for coordinate in robot.coordinates:
            push_coordinate(coordinate, -coordinate.stiffness * stretch_of(coordinate))
    if c.is_curved:
        _find_motions(c, robot)


@optional_stage(on_demand)
def _find_motions(c: Controller, robot: Mechanism) -> None:
    """Complete the equations' directions to an orthogonal basis. What is added is N, in scaled coordinates."""
    arena, size, count = c.arena, len(robot.dofs), 0
    build_equations(robot, True)
    for equation in robot.equations:
        equation.wanted = -equation.curvature
        for k in range(size):
            equation.entries[k] *= c.is_moving[k]
    pick_strong_directions(robot, SPEED_CUTOFF)
    directions, left, c.offset = part(robot.basis, 0, robot.rank), zeros(arena, size), zeros(arena, size)
    for k in range(size):
        left[k], count = c.is_moving[k], count + c.is_moving[k]
    for direction in directions:
        add_scaled(c.offset, direction.entries, direction.wanted * direction.inverse_size)
        count -= direction.inverse_size > 0.0
        for k in range(size):
            left[k] -= direction.entries[k] ** 2 * direction.inverse_size
    c.basis = basis = zero_matrix(arena, max(count, 1), size)
    for rank in range(count):
        row, most = basis[rank], 0
        for k in range(size):
            most = k if left[k] > left[most] else most
        row[most] = 1.0
        for direction in directions:
            add_scaled(row, direction.entries, -direction.entries[most] * direction.inverse_size)
        for earlier in part(basis, 0, rank):
            add_scaled(row, earlier, -earlier[most])
        scale(row, 1.0 / sqrt(left[most]))
        for k in range(size):
            left[k] -= row[k] * row[k]
    for dof in robot.dofs:
        c.offset[dof.index] *= dof.scale
        for row in basis:
            row[dof.index] *= dof.scale
    c.motions, c.motor_motions = transposed(arena, basis), zero_matrix(arena, len(c.dofs), len(basis))
    for k in range(len(c.dofs)):
        c.motor_motions[k] = c.motions[c.dofs[k]]
    c.sharing = part(c.sharing, 0, 0)


@stage
def of_motors(c: Controller, values: Vector) -> Vector:
    """Return the motors' entries of nv values."""
    picked = zeros(c.arena, len(c.dofs))
    for k in range(len(picked)):
        picked[k] = values[c.dofs[k]]
    return picked


@stage
def carrying(c: Controller, efforts: Vector) -> Vector:
    """Return the motors' torques that do the same work as these efforts (nv), as nearly as they can."""
    if not len(c.sharing):
        _share(c)
    return combined(c.arena, efforts, c.sharing)


@optional_stage(on_demand)
def _share(c: Controller) -> None:
    c.sharing = product(c.arena, c.motions, pseudo_inverse(c.arena, c.motor_motions, 1e-9))


@stage
def holding(c: Controller, has_springs: bool) -> Vector:
    """Return the motors' torques that keep the robot still against gravity, and perhaps against its springs."""
    efforts, gravity = zeros(c.arena, len(c.model.v)), c.model.gravity
    for body in reversed(c.model.mechanisms[0].bodies):
        wrench = pushing_at(gravity * -body.mass.mass, transform_point(body.pose, body.mass.center))
        if not body.is_leaf:
            wrench += body.subtree.wrench
        for dof in body.dofs:
            efforts[dof.index] = power(dof.axis, wrench) - (dof.force if has_springs else dof.actuation)
        body.subtree.wrench = wrench
        if body.has_own_subtree:
            body.parent.subtree.wrench += wrench
    return carrying(c, efforts)


@kernel
def _rate(tendon: Coordinate, v: Vector) -> float:
    rate = 0.0
    for term in tendon.terms:
        rate += term.coefficient * v[term.dof.index]
    return rate


@stage
def losses(c: Controller, damped: Vector, rubbing: Vector, has_damping: bool, has_friction: bool) -> Vector:
    """Return the efforts (nv) of damping at one velocity, and of dry friction at another."""
    robot, efforts = c.model.mechanisms[0], zeros(c.arena, len(damped))
    for dof in robot.dofs:
        friction = c.friction[dof.index] * clamp(rubbing[dof.index] * (1 / CREEP), -1.0, 1.0)
        efforts[dof.index] = -dof.damping * damped[dof.index] * has_damping - friction * has_friction
    for k in range(len(c.tendons)):
        tendon = robot.coordinates[c.tendons[k]]
        friction = c.tendon_friction[k] * clamp(_rate(tendon, rubbing) * (1 / CREEP), -1.0, 1.0)
        force = c.tendon_damping[k] * _rate(tendon, damped) * has_damping + friction * has_friction
        for term in tendon.terms:
            efforts[term.dof.index] -= term.coefficient * force
    return efforts


@stage
def find_response(c: Controller) -> None:
    """Set `drift`, `yielding` and `inertia`. Damping acts on the speed after the period, and so as inertia too."""
    arena, robot, M = c.arena, c.model.mechanisms[0], c.mass
    for dof in robot.dofs:
        dof.change = c.offset[dof.index]
    composite_rigid_bodies(robot, c.sparse_mass, 1.0)
    efforts = losses(c, plus(arena, c.model.v, c.offset, c.period), c.offset, True, False)
    for dof in robot.dofs:
        above, row = dof, M[dof.index]
        while above.index >= 0:
            row[above.index] = M[above.index][dof.index] = c.sparse_mass[dof.row_start + above.depth]
            above = above.parent
        row[dof.index] += c.period * dof.damping
        efforts[dof.index] -= dof.gradient
    reduced = product(arena, c.basis, transposed(arena, product(arena, c.basis, M)))
    for k in range(len(c.tendons)):
        rates = zeros(arena, len(reduced))
        for term in robot.coordinates[c.tendons[k]].terms:
            add_scaled(rates, c.motions[term.dof.index], term.coefficient)
        for index in range(len(reduced)):
            add_scaled(reduced[index], rates, c.period * c.tendon_damping[k] * rates[index])
    for k in range(len(reduced)):
        reduced[k][k] *= 1 + 1e-11  # Two axes in line, with no mass between, make it singular.
    c.inverse_mass = inverse_of(c, reduced, False)
    c.drift = plus(arena, c.offset, accelerated(c, efforts), 1.0)
    if c.is_direct:
        c.pushes, c.yielding, c.inertia = c.inverse_mass, c.inverse_mass, reduced
    else:
        c.pushes = transposed(arena, product(arena, c.motor_motions, c.inverse_mass))
        c.yielding = product(arena, c.motor_motions, c.pushes)
        c.inertia = inverse_of(c, c.yielding, c.are_redundant)


@stage
def inverse_of(c: Controller, matrix: Matrix, is_singular: bool) -> Matrix:
    if not is_singular:
        inverse, is_positive = inverted(c.arena, matrix)
        if is_positive:  # Else a linkage is at a dead point.
            return inverse
    return _pseudo_inverse_of(c, matrix)


@optional_stage(on_demand)
def _pseudo_inverse_of(c: Controller, matrix: Matrix) -> Matrix:
    return pseudo_inverse(c.arena, matrix, 1e-10)


@stage
def accelerated(c: Controller, efforts: Vector) -> Vector:
    """Return W times efforts (nv)."""
    return combined(c.arena, combined(c.arena, combined(c.arena, efforts, c.motions), c.inverse_mass), c.basis)


@stage
def pushed(c: Controller, torques: Vector) -> Vector:
    """Return the acceleration (nv) that the motors' torques add."""
    efforts = torques if c.is_direct else combined(c.arena, torques, c.motor_motions)
    return combined(c.arena, combined(c.arena, efforts, c.inverse_mass), c.basis)


@stage
def by_motors(c: Controller, rows: Matrix) -> Matrix:
    """Given rows that measure the acceleration, return those that measure the motors', the rest doing as it must."""
    reduced = product(c.arena, rows, c.motions)
    return reduced if c.is_direct else product(c.arena, product(c.arena, reduced, c.pushes), c.inertia)


@stage
def set_torques(c: Controller, wanted: Vector, matrix: Matrix, inverse: Matrix, least: Vector, most: Vector) -> None:
    """Set the `torques` τ within bounds for which the motors' drift + `matrix` τ is `wanted`, and `next_v`."""
    arena, drift = c.arena, c.drift
    for attempt in range(1 + c.has_friction):
        if attempt:  # Friction opposes the motion that is about to be, which also breaks a stuck joint loose.
            drift = plus(arena, drift, accelerated(c, losses(c, c.next_v, c.next_v, False, True)), 1.0)
        c.torques, is_within = combined(arena, plus(arena, wanted, of_motors(c, drift), -1.0), inverse), True
        for k in range(len(wanted)):
            is_within &= not (c.torques[k] < least[k] or c.torques[k] > most[k])
        if not is_within:
            _keep_within(c, matrix, least, most)
        c.next_v = plus(arena, c.model.v, plus(arena, drift, pushed(c, c.torques), 1.0), c.period)


@stage
def _keep_within(c: Controller, matrix: Matrix, least: Vector, most: Vector) -> None:
    """A motor that runs out of effort falls behind alone: the others allow for what it really gives.

    That is the least change of the torques in the metric of the matrix: a quadratic program.
    """
    arena, ideal, largest = c.arena, c.torques, 0.0
    hessian, sides = copied(arena, matrix), zeros(arena, len(ideal))
    for k in range(len(ideal)):
        sides[k], largest = float(ideal[k] > most[k]) - float(ideal[k] < least[k]), max(matrix[k][k], largest)
    for k in range(len(ideal)):
        hessian[k][k] += (_REDUNDANT if c.are_redundant else _ROUNDING) * (matrix[k][k] + 1e-10 * largest) + 1e-300
    lower, upper = plus(arena, least, ideal, -1.0), plus(arena, most, ideal, -1.0)
    add_scaled(ideal, bounded_minimum(arena, hessian, zeros(arena, len(ideal)), lower, upper, sides), 1.0)


@stage
def observe_load(c: Controller) -> None:
    """Update `load` by how far the last prediction was out."""
    if abs(c.time - c.expected_time) < 0.5 * c.period:
        surprise = plus(c.arena, of_motors(c, c.model.v), c.expected_speeds, -1.0)
        add_scaled(c.load, combined(c.arena, surprise, c.inertia), OBSERVER_GAIN / c.period)


@kernel
def default_frequency(c: Controller) -> float:
    return min(DEFAULT_FREQUENCY, PHASE_A_PERIOD / c.gain_period)


@kernel
def braking(c: Controller, motor: int, rate: float) -> float:
    """Return the speed at which to close an error: `rate` times it, or less if the motor could not then stop."""
    error = c.error[motor]
    stoppable = sqrt(c.strength[motor] / max(c.inertia[motor][motor], 1e-30) * (abs(error) + 1e-30))
    return clamp(rate * error, -stoppable, stoppable)
