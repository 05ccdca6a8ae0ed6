"""The velocities that forces, cycles and couplings alone would give."""

from robosim.kernels.constraints.equalities import hold_equalities
from robosim.kernels.constraints.tension import stiffen_if_taut
from robosim.kernels.language import any_lane, stage
from robosim.kernels.math.spatial import STILL
from robosim.kernels.motion.actuators import NOW
from robosim.kernels.motion.forces import gather_forces, start_dof
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.world import World
from robosim.kernels.tree.aba import aba_backward_pass, follow_parent
from robosim.tables.solver_constants import CLOSED_ERROR


@stage
def forward_unconstrained(world: World, mechanism: Mechanism) -> None:
    """Set `free_speed` and `next_speed`, with the Coriolis forces of `mid_speed`."""
    find_forces(world, mechanism)
    find_free_speeds(world, mechanism, True)


@stage
def find_forces(world: World, mechanism: Mechanism) -> None:
    tau, dt = world.tau, world.dt
    for dof in mechanism.dofs:
        start_dof(dof, tau[dof.v_index], dof.speed, dt)
    gather_forces(world, mechanism, dt, NOW)


@stage
def find_free_speeds(world: World, mechanism: Mechanism, are_planned: bool) -> None:
    """Set `free_speed`, and `next_speed` too if there is no better plan yet."""
    dt = world.dt
    for attempt in range(2):
        aba_backward_pass(mechanism)
        response = STILL
        for dof in mechanism.dofs:
            response = follow_parent(dof, response)
            dof.free_speed = speed = dof.speed + dt * dof.change
            if are_planned:
                dof.next_speed = speed
        if not len(mechanism.equations):
            if mechanism.has_cables:
                break
            return
        # Half a step of curvature aims along the chord, so that the step ends on the constraint.
        hold_equalities(mechanism, 0.5 * dt)
        if attempt or not are_planned:
            break
        mechanism.is_taut = stiffen_if_taut(world, mechanism, dt, True)
        if not any_lane(mechanism.is_taut):
            break
    mechanism.was_closed = True
    for equation in mechanism.equations:
        mechanism.was_closed &= abs(equation.error) - 3.0 * mechanism.noise < CLOSED_ERROR
    for constraint in mechanism.limits:
        value = constraint.coordinate.value
        mechanism.was_closed &= (constraint.lower < value + CLOSED_ERROR) & (value - CLOSED_ERROR < constraint.upper)
    if are_planned:
        for dof in mechanism.dofs:
            dof.next_speed = dof.free_speed
