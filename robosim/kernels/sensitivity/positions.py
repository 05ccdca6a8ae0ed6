"""The changes of the positions at the end of a step, from those of its speeds."""

from robosim.kernels.constraints.coordinates import measure_coordinates
from robosim.kernels.constraints.equalities import build_equations, hold_equalities, meet_again
from robosim.kernels.language import Real, Table, formula, kernel, maximum, part, sin_cos, stage
from robosim.kernels.math.algebra import Vec3, cross, norm
from robosim.kernels.motion.projection import suits_chord_method
from robosim.kernels.queries.dynamics import put
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.world import World
from robosim.kernels.tree.aba import aba_backward_pass
from robosim.kernels.tree.kinematics import displace, forward_kinematics, turning_dofs
from robosim.tables.solver_constants import CHORD_ITERATIONS


@stage
def advance_changes(world: World, mechanism: Mechanism, width: int) -> None:
    """Fill the output's lines for δq, each `width` long, from those for δv below them. It may move `q`."""
    output, nv, dt = world.output, len(world.v), world.dt
    for dof in mechanism.dofs:
        dof.displacement = dt * dof.next_speed + (dof.position_correction if world.has_contacts else 0.0)
        line, speeds = part(output, dof.v_index * width, width), part(output, (nv + dof.v_index) * width, width)
        for column in range(width):
            line[column] = dt * speeds[column] + (1.0 if column == dof.v_index and not dof.turns_quaternion else 0.0)
    for index in mechanism.turning_bodies:
        x, y, z = turning_dofs(mechanism.bodies[index])
        turn = Vec3(x.displacement, y.displacement, z.displacement)
        for column in range(width):
            at = x.v_index * width + column
            before = Vec3(1.0 * (column == x.v_index), 1.0 * (column == y.v_index), 1.0 * (column == z.v_index))
            put(
                output,
                at,
                width,
                _after_turn(turn, before, Vec3(output[at], output[at + width], output[at + 2 * width])),
            )
    if len(mechanism.equations):
        _close_loops(world, mechanism, output, width)


@formula
def _after_turn(turn: Vec3, before: Vec3, more: Vec3) -> Vec3:
    """Return the change of R exp(turn), in its own axes, when R changes by `before` and the turn by `more`."""
    angle = maximum(norm(turn), 1e-4)  # Below this the three factors are constant, but for rounding.
    sine, cosine = sin_cos(angle)
    first, second = sine / angle, (1.0 - cosine) / (angle * angle)
    bent = cross(turn, before * second + more * ((1.0 - first) / (angle * angle)))
    return before + more + cross(turn, bent - before * first - more * second)


@kernel
def _close_loops(world: World, mechanism: Mechanism, output: Table[Real], width: int) -> None:
    """Take from each change what would open a loop, as the step does, in the metric of the mass.

    A step that began with its loops closed takes that from the speeds too, and mostly goes along the directions of its
    start. A change of `q` may open them, so those go along the directions at the end.
    """
    nv, per_step = len(world.v), 1.0 / world.dt if mechanism.was_closed and len(mechanism.cycles) else 0.0
    by_chord = per_step > 0.0 and suits_chord_method(mechanism)
    if by_chord:
        _place(world, mechanism)
        aba_backward_pass(mechanism)
        hold_equalities(mechanism, 0.0)
    displace(world, mechanism, True)
    _place(world, mechanism)
    build_equations(mechanism, True)
    for column in range(width - 1, -1, -1):
        if column == (nv if by_chord else width) - 1:
            aba_backward_pass(mechanism)
        for dof in mechanism.dofs:
            dof.free_speed = output[dof.v_index * width + column]
        if by_chord and column >= nv:
            _hold_by_chord_method(mechanism)
        else:
            hold_equalities(mechanism, 0.0)
        for dof in mechanism.dofs:
            at = dof.v_index * width + column
            output[at + nv * width] += (dof.free_speed - output[at]) * (per_step if column >= nv else 0.0)
            output[at] = dof.free_speed


@kernel
def _place(world: World, mechanism: Mechanism) -> None:
    forward_kinematics(world, mechanism)
    measure_coordinates(world, mechanism)


@kernel
def _hold_by_chord_method(mechanism: Mechanism) -> None:
    for _ in range(CHORD_ITERATIONS):
        for equation in mechanism.equations:
            equation.wanted = 0.0
            for dof in mechanism.dofs:
                equation.wanted -= equation.entries[dof.index] * dof.free_speed
        meet_again(mechanism)
        for dof in mechanism.dofs:
            dof.free_speed += dof.change
