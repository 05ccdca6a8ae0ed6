"""Cycle joints, composed of parts.

ball = point; hinge = point + hinge rotation; slider = line + hinge rotation + twist; weld = hinge + twist.
"""

import math
from collections.abc import Callable

from robosim.kernels.constraints.parts.hinge_rotation import hinge_rotation_rows
from robosim.kernels.constraints.parts.line import line_row
from robosim.kernels.constraints.parts.point import point_row
from robosim.kernels.constraints.parts.row import Attachment, PartRow
from robosim.kernels.constraints.parts.twist import twist_row
from robosim.kernels.language import clamp, clear, floor, has, kernel, optional_stage, select, stage
from robosim.kernels.math.algebra import Mat3, Pose, X, Y, Z
from robosim.kernels.math.spatial import Spatial, power
from robosim.kernels.records.dofs import Dof
from robosim.kernels.records.mechanism import Body, Coordinate, Cycle, Equation
from robosim.tables.kinds import ClosureKind, CoordinateKind

_TURN = math.tau


@kernel
def attached(body: Body, frame: Pose) -> tuple[Attachment, Mat3]:
    pose = body.pose @ frame
    return Attachment(body.anchor.origin, pose.position, body.velocity, body.acceleration), pose.rotation


@optional_stage(has(Cycle))
def build_cycle_equations(cycle: Cycle) -> None:
    """Write a cycle's equations. Lengths count in loop sizes, so that a watch and a crane look alike."""
    _compose(cycle, _write)


@optional_stage(has(Cycle))
def measure_cycle_errors(cycle: Cycle) -> None:
    _compose(cycle, _write_error)


@kernel
def _compose(cycle: Cycle, write: Callable[[Equation, Cycle, PartRow], None]) -> None:
    first, R_W1 = attached(cycle.first, cycle.first_frame)
    second, R_W2 = attached(cycle.second, cycle.second_frame)
    equations, per_length, count = cycle.equations, 1.0 / cycle.length, 3
    if cycle.kind == ClosureKind.SLIDER:
        count = 2
        write(equations[0], cycle, line_row(first, second, R_W1.x) * per_length)
        write(equations[1], cycle, line_row(first, second, R_W1.y) * per_length)
    else:
        write(equations[0], cycle, point_row(first, second, X) * per_length)
        write(equations[1], cycle, point_row(first, second, Y) * per_length)
        write(equations[2], cycle, point_row(first, second, Z) * per_length)
    if cycle.kind != ClosureKind.BALL:
        one, other = hinge_rotation_rows(first, second, R_W1.z, R_W2.z)
        write(equations[count], cycle, one)
        write(equations[count + 1], cycle, other)
    if cycle.kind >= ClosureKind.SLIDER:
        write(equations[count + 2], cycle, twist_row(first, second, R_W1, R_W2))


@kernel
def _write_error(equation: Equation, cycle: Cycle, row: PartRow) -> None:
    equation.error = row.error


@stage
def _write(equation: Equation, cycle: Cycle, row: PartRow) -> None:
    equation.error, equation.curvature, equation.on_second = row.error, row.curvature, row.on_second
    clear(equation.entries)
    _add_wrench(equation, cycle.first.last_dof, row.on_first)
    _add_wrench(equation, cycle.second.last_dof, row.on_second)


@kernel
def _add_wrench(equation: Equation, dof: Dof, wrench: Spatial) -> None:
    while dof.index >= 0:
        equation.entries[dof.index] += power(dof.axis, wrench)
        dof = dof.parent


@optional_stage(has(Coordinate, "kind", CoordinateKind.CYCLE))
def measure_cycle(coordinate: Coordinate) -> None:
    """Measure the motion that a hinge or slider leaves free. An angle counts whole turns."""
    cycle = coordinate.cycle
    first, R_W1 = attached(cycle.first, cycle.first_frame)
    second, R_W2 = attached(cycle.second, cycle.second_frame)
    if cycle.kind == ClosureKind.SLIDER:
        row = line_row(first, second, R_W1.z)
        coordinate.value = row.error
    else:
        row = twist_row(first, second, R_W1, R_W2)
        # The last angle only picks the turn, so measuring more often changes no bit.
        anchor = clamp(cycle.angle, cycle.least_anchor, cycle.most_anchor)
        coordinate.value = row.error + _TURN * floor((anchor - row.error) / _TURN + 0.5)
        cycle.angle = select(coordinate.value == coordinate.value, coordinate.value, cycle.angle)
    for term in coordinate.terms:
        term.coefficient = power(term.dof.axis, row.on_second if term.moves_second else row.on_first)
