"""How far a solved step is from its conditions once `q`, `v` or `ctrl` has changed, with all impulses as they were.

The inertial forces of the tree and the gaps are left out, since their derivatives have closed forms.
"""

from robosim.kernels.constraints.coordinates import rate_of
from robosim.kernels.constraints.equalities import build_equations
from robosim.kernels.constraints.scalar import excess_rate, prepare_constraints
from robosim.kernels.language import Real, Table, clamp, kernel, padded, stage
from robosim.kernels.math.spatial import power
from robosim.kernels.motion.actuators import NOW
from robosim.kernels.motion.forces import gather_forces, start_dof
from robosim.kernels.records.derivatives import Condition, Solution
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.world import World
from robosim.kernels.sensitivity.conditions import BOUND, CONTACT, EQUALITY
from robosim.kernels.sensitivity.contacts import move_active_contact, weigh_active_contact
from robosim.kernels.tree.kinematics import displace, spread_speeds
from robosim.tables.kinds import ConstraintKind
from robosim.tables.solver_constants import LINEAR_PROBE, POSITION_PROBE


@stage
def add_differences(world: World, solution: Solution) -> None:
    """Add the residuals' derivatives to the sides. A control on its upper bound is probed from within.

    An actuator with an activation has the column of that, since its control acts only in the next step.
    """
    q, start, v, ctrl, nv = world.q, world.start_q, world.v, world.ctrl, len(world.v)
    find_residuals(world, solution, True, solution.here)
    for mechanism in world.mechanisms:
        for dof in mechanism.dofs:
            speed, added = v[dof.v_index], dof.mid_error
            v[dof.v_index] = speed + LINEAR_PROBE
            _add_side(world, solution, nv + dof.v_index, LINEAR_PROBE, False)
            v[dof.v_index] = speed
            if solution.by_mid_speeds:
                dof.mid_error = added + LINEAR_PROBE
                _add_side(world, solution, 3 * nv + len(ctrl) + dof.v_index, LINEAR_PROBE, False)
                dof.mid_error = added
        for actuator in mechanism.actuators:
            control, activation = ctrl[actuator.control_index], actuator.activation
            if actuator.has_activation:
                probe = LINEAR_PROBE * max(abs(activation), 1.0)
                actuator.activation = activation + probe
            else:
                probe = LINEAR_PROBE * max(abs(control), 1.0)
                probe = -probe if control + probe > actuator.control_upper else probe
                ctrl[actuator.control_index] = control + probe
            _add_side(world, solution, 3 * nv + actuator.control_index, probe, False)
            ctrl[actuator.control_index], actuator.activation = control, activation
    for index in range(len(q)):
        start[index] = q[index]
    for mechanism in world.mechanisms:
        for dof in mechanism.dofs:
            for other in mechanism.dofs:
                other.displacement = POSITION_PROBE * dof.scale if other is dof else 0.0
            displace(world, mechanism, True)
            _add_side(world, solution, dof.v_index, POSITION_PROBE * dof.scale, True)
            for index in range(len(q)):
                q[index] = start[index]


@stage
def _add_side(world: World, solution: Solution, column: int, probe: float, has_moved: bool) -> None:
    here, ahead, size = solution.here, solution.ahead, len(world.v) + len(solution.conditions)
    find_residuals(world, solution, has_moved, ahead)
    for line in range(size):
        solution.system[line * solution.stride + padded(size) + column] += (ahead[line] - here[line]) * (1.0 / probe)


@stage
def find_residuals(world: World, solution: Solution, has_moved: bool, out: Table[Real]) -> None:
    """Write the impulse that each dof has to spare at the solved speeds, then each condition's lacking speed."""
    solved, active_contacts, conditions = solution.speeds, solution.active_contacts, solution.conditions
    for mechanism in world.mechanisms:
        _weigh_forces(world, mechanism, solved, out)
        if len(active_contacts):
            spread_speeds(mechanism, False)
    for active in active_contacts:
        if has_moved:
            move_active_contact(world, active)
        weigh_active_contact(world, active, out)
    for index in range(len(conditions)):
        out[len(solved) + index] = -_excess(conditions[index], world.dt, out)


@kernel
def _weigh_forces(world: World, mechanism: Mechanism, solved: Table[Real], out: Table[Real]) -> None:
    for dof in mechanism.dofs:
        start_dof(dof, world.tau[dof.v_index], world.v[dof.v_index], world.dt)
        dof.mid_speed = dof.speed + 0.5 * dof.trend + dof.mid_error
    gather_forces(world, mechanism, world.dt, NOW)
    for dof in mechanism.dofs:
        dof.next_speed = solved[dof.v_index]
        out[dof.v_index] = world.dt * dof.force - dof.added_inertia * (dof.next_speed - dof.speed)
    if len(mechanism.constraints):
        prepare_constraints(world, mechanism, True)
    if len(mechanism.equations):
        build_equations(mechanism, True)


@kernel
def _excess(condition: Condition, dt: float, impulses: Table[Real]) -> Real:
    """Return by how much a condition's speed is too high, and add its impulse unless its hold has."""
    if condition.kind == CONTACT:
        return power(condition.measure, condition.active.speed)
    if condition.kind == EQUALITY:
        entries, rate = condition.equation.entries, 0.5 * dt * condition.equation.curvature
        for dof in condition.mechanism.dofs:
            rate += entries[dof.index] * dof.next_speed
            impulses[dof.v_index] += entries[dof.index] * condition.impulse
        return rate
    constraint = condition.constraint
    impulse, rate = (
        clamp(condition.impulse, constraint.lower_impulse, constraint.upper_impulse),
        rate_of(constraint.coordinate),
    )
    for term in constraint.coordinate.terms:
        impulses[term.dof.v_index] += term.coefficient * impulse
    if condition.kind == BOUND:
        return 0.0
    return (
        rate
        if constraint.kind == ConstraintKind.LIMIT
        else excess_rate(constraint, rate) + constraint.softness * impulse
    )
