"""Cycle joints as soft rows.

ball = point; hinge = two points on its axis; weld = point + rotation; slider = line + rotation.
"""

from math import inf

from robosim.kernels.constraints.cycles import attached
from robosim.kernels.constraints.parts.line import line_row
from robosim.kernels.constraints.parts.point import point_row
from robosim.kernels.constraints.parts.rotation import rotation_rows
from robosim.kernels.constraints.parts.row import Attachment, PartRow
from robosim.kernels.language import Real, Table, any_lane, formula, has, kernel, optional_stage, part, sqrt, stage
from robosim.kernels.math.algebra import Vec3, X, Y, Z
from robosim.kernels.math.spatial import STILL, Spatial, power
from robosim.kernels.records.dofs import Dof
from robosim.kernels.records.mechanism import Cycle
from robosim.kernels.records.soft import SoftRow
from robosim.kernels.records.world import World
from robosim.kernels.soft.impedance import impedance_at, reference_of, weight_of
from robosim.kernels.soft.rows import new_block
from robosim.tables.kinds import ClosureKind


@formula
def _point_rows(first: Attachment, second: Attachment, on_first: Vec3, on_second: Vec3) -> tuple[PartRow, ...]:
    first = Attachment(first.origin, first.point + on_first, first.velocity, first.acceleration)
    second = Attachment(second.origin, second.point + on_second, second.velocity, second.acceleration)
    return tuple(point_row(first, second, axis) for axis in (X, Y, Z))


@formula
def _squared_error(parts: tuple[PartRow, ...]) -> Real:
    return sum(row.error * row.error for row in parts)


@formula
def _scaled(parts: tuple[PartRow, ...], factor: float) -> tuple[PartRow, ...]:
    return tuple(row * factor for row in parts)


@optional_stage(has(Cycle))
def add_cycle_rows(world: World, cycles: Table[Cycle]) -> None:
    for cycle in cycles:
        cycle.row_start = world.soft.row_count
        if any_lane(cycle.off == 0.0):
            _add_cycle(world, cycle)
        world.soft.is_constrained |= cycle.off == 0.0
        cycle.row_count = world.soft.row_count - cycle.row_start


@kernel
def _add_cycle(world: World, cycle: Cycle) -> None:
    first, R_W1 = attached(cycle.first, cycle.first_frame)
    second, R_W2 = attached(cycle.second, cycle.second_frame)
    linear, half = cycle.rest_inverse_mass, 0.5 * cycle.span
    if cycle.kind <= ClosureKind.HINGE:
        for _ in range(2 if cycle.kind == ClosureKind.HINGE else 1):
            points, half = _point_rows(first, second, R_W1.z * half, R_W2.z * half), -half
            _add_three(world, cycle, points, sqrt(_squared_error(points)), linear)
        return
    turns = _scaled(rotation_rows(first, second, R_W1, R_W2), cycle.span)
    if cycle.kind == ClosureKind.WELD:
        points = _point_rows(first, second, R_W1.z * 0.0, R_W1.z * 0.0)
    else:
        points = line_row(first, second, R_W1.x), line_row(first, second, R_W1.y), turns[0] * 0.0
    violation = sqrt(_squared_error(points) + _squared_error(turns))
    _add_three(world, cycle, points, violation, linear)
    _add_three(world, cycle, turns, violation, cycle.rest_inverse_inertia)


@kernel
def _add_three(world: World, cycle: Cycle, parts: tuple[PartRow, ...], violation: Real, inverse_mass: float) -> None:
    one, other, impedance = cycle.first.last_dof, cycle.second.last_dof, impedance_at(cycle.soft, violation)
    rows = new_block(world, 3, one if one.rank > other.rank else other, 0).rows
    for index in (0, 1, 2):
        _write(rows[index], cycle, parts[index], impedance, world.dt)
        rows[index].inverse_mass = inverse_mass
        rows[index].weight = weight_of(impedance, inverse_mass) * (1.0 - cycle.off)


@stage
def _write(row: SoftRow, cycle: Cycle, measured: PartRow, impedance: Real, dt: float) -> None:
    speed = _add_wrench(row, cycle, cycle.first.last_dof, measured.on_first)
    speed += _add_wrench(row, cycle, cycle.second.last_dof, measured.on_second)
    row.speed = speed + dt * measured.curvature + reference_of(cycle.soft, impedance, measured.error, 0.0)
    row.lower_impulse, row.upper_impulse, row.wrench = -inf, inf, measured.on_second


@kernel
def _add_wrench(row: SoftRow, cycle: Cycle, dof: Dof, wrench: Spatial) -> Real:
    """Return what the dofs add to the row's speed, by their `change` and through its damper."""
    speed = 0.0
    while dof.index >= 0:
        entry = power(dof.axis, wrench)
        row.entries[dof.depth] += entry
        speed, dof = speed + entry * (dof.change + cycle.soft.damping * dof.speed), dof.parent
    return speed


@optional_stage(has(Cycle))
def keep_cycle_wrenches(world: World, cycles: Table[Cycle]) -> None:
    for cycle in cycles:
        wrench = STILL
        for row in part(world.soft.row_buffer, cycle.row_start, cycle.row_count):
            wrench += row.wrench * row.impulse
        cycle.wrench = wrench * (1.0 / world.dt)
