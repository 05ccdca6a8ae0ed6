"""One call of a controller, and many steps with it."""

from robosim.kernels.constraints.statistics import time_of
from robosim.kernels.language import (
    add_scaled,
    clamp,
    inner,
    is_finite,
    kernel,
    one_world_stage,
    part,
    run_stage,
    stage,
)
from robosim.kernels.math.algebra import rotation_between
from robosim.kernels.math.matrices import Vector, zeros
from robosim.kernels.queries.dynamics import put
from robosim.kernels.records.control import Controller, Need
from robosim.kernels.stepping.driver import run_alone
from robosim.kernels.tree.kinematics import quaternion_at, turning_dofs
from robosim.tables.solver_constants import WORK_PER_CALL


@one_world_stage
def run_controlled(c: Controller, steps: int, period: int) -> int:
    """Take up to so many steps, and call the controller after each period. Return what `run_alone` did.

    It returns at the end of a period, before the controller has acted, if that has a need or the work has run out.
    """
    sim, end, work_left = c.sim, c.sim.first_step + steps, WORK_PER_CALL // 4
    while not run_alone(sim, min(period, end - sim.first_step)):
        work_left -= WORK_PER_CALL - sim.work_left
        if sim.first_step == end or work_left < 0 or control(c):
            return 0
    return 1


@one_world_stage
def control(c: Controller) -> int:
    """Write the motors' entries of `tau` and the servos' of `ctrl`, or else return a `Need`."""
    sim, time = c.sim, time_of(c.sim)
    if time < c.time:
        return Need.START
    if time > c.time:
        c.time, c.period, c.gain_period = time, time - c.time, time - c.time
    c.arena.numbers_used, c.arena.rows_used, c.need = 0, 0, Need.NOTHING
    c.model.q, c.model.v, c.next_v = sim.q, sim.v, sim.v
    if c.has_probe:
        c.probe.q = sim.q
    _find_errors(c)
    if c.lacks_place and not c.need:
        return Need.PLACE
    if not c.need:
        run_stage(c.law, c)
    if c.need:
        return c.need
    torques = c.torques
    for k in range(len(torques)):
        if not is_finite(torques[k]):
            return Need.FINITE_STATE
        torques[k], c.expected_speeds[k] = clamp(torques[k], c.least[k], c.most[k]), c.next_v[c.dofs[k]]
    c.expected_time, c.lacks_setpoints, c.lacks_place = time + c.period, c.is_sampled, c.is_place_sampled
    if c.has_servos:
        _deliver(c, torques)
    for k in range(len(torques)):
        sim.tau[c.dofs[k]] = torques[k]
    return Need.NOTHING


@kernel
def _find_errors(c: Controller) -> None:
    sim, robot, count, last = c.sim, c.model.mechanisms[0], len(c.dofs), len(c.setpoints) - 1
    row = 0 if c.is_final and not last else int(sim.steps_taken - c.first_step)
    is_on_grid = (c.is_final and not last) or (sim.start_time == c.start_time and row >= 0)
    if c.lacks_setpoints or not is_on_grid or (row > last and not c.is_final):
        c.need = Need.SETPOINTS
        return
    setpoint, c.way = c.setpoints[min(row, last)], zeros(c.arena, len(sim.v))
    for dof in robot.dofs:
        c.way[dof.index] = setpoint[dof.q_index] - sim.q[dof.q_index]
    for index in robot.turning_bodies:
        first = turning_dofs(robot.bodies[index])[0]
        turn = rotation_between(quaternion_at(sim.q, first.q_index - 1), quaternion_at(setpoint, first.q_index - 1))
        put(c.way, first.index, 1, turn)
    c.error, c.speed_error, c.acceleration = zeros(c.arena, count), zeros(c.arena, count), zeros(c.arena, count)
    rates = part(setpoint, len(sim.q), 2 * len(sim.v))
    for k in range(count):
        at = c.dofs[k]
        c.error[k], c.speed_error[k], c.acceleration[k] = c.way[at], rates[at] - sim.v[at], rates[len(sim.v) + at]


@stage
def _deliver(c: Controller, torques: Vector) -> None:
    """Make the robot's own servos give the torques at the speed that is expected, and leave in them what is missing."""
    servos, given = c.servos, zeros(c.arena, len(torques))
    for k in range(len(servos.rows)):
        actuator, rate = servos.actuators[servos.rows[k]], inner(servos.rates[k], c.next_v)
        length, gains, biases = inner(servos.lengths[k], c.sim.q) + c.period * rate, servos.gains[k], servos.biases[k]
        gain, bias = gains[0] + gains[1] * length + gains[2] * rate, biases[0] + biases[1] * length + biases[2] * rate
        signal = actuator.activation  # One that lags answers too late to be steered, so `tau` cancels it.
        if not servos.lags[k]:
            wanted = (inner(servos.shares[k], torques) - bias) / gain if gain else 0.0
            signal = clamp(wanted, servos.control_ranges[k][0], servos.control_ranges[k][1])
            c.sim.ctrl[actuator.control_index] = signal
        force = clamp(gain * signal + bias, servos.force_ranges[k][0], servos.force_ranges[k][1])
        add_scaled(given, servos.moments[k], force)
    add_scaled(torques, given, -1.0)
