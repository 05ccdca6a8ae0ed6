"""One Newton direction for an island's rows.

With Y the whitened rows, the linearised laws read Δλ = g − D Y Δx, and the change of velocity is Δx = Yᵀ Δλ. So it
solves (1 + Yᵀ D Y) Δx = Yᵀ g, whose size is that of the dofs however many contacts there are.
"""

from robosim.kernels.contact.band import matrix_row, solve_system, start_system
from robosim.kernels.contact.cones import NORMAL, ROLLING, SLIDING, TORSION, linearise_contact, linearise_row
from robosim.kernels.language import (
    Mask,
    Real,
    Table,
    add_scaled,
    add_scaled_at,
    any_lane,
    inner_at,
    kernel,
    part,
    stage,
)
from robosim.kernels.records.mechanism import Mechanism, Row
from robosim.kernels.records.scene import Contact
from robosim.kernels.records.world import World


@stage
def find_direction(world: World, island: Table[int], damping: Real, wanted: Mask) -> Real:
    """Set each mechanism's `step`, and each row's `step` and `speed_step`. Return the sign of the determinant."""
    scene, constraints = world.scene, part(world.rows, 0, world.plain_row_count)
    for index in island:
        start_system(world, world.mechanisms[index])
    _add_constraints(constraints, damping, wanted)
    for index in scene.active:
        linearise_contact(scene.contacts[index], world.spare_row, scene.has_friction, damping)
        _add_contact(scene.contacts[index], wanted)
    sign = solve_system(world, island)
    for row in constraints:
        _follow_row(row)
    for index in scene.active:
        rows = scene.contacts[index].rows
        _follow_row(rows[NORMAL])
        if not scene.has_friction:
            continue
        _follow_disc(rows[SLIDING], rows[SLIDING + 1], rows[NORMAL].step)
        if len(rows) > TORSION:
            _follow_disc(rows[TORSION], world.spare_row, rows[NORMAL].step)
            _follow_disc(rows[ROLLING], rows[ROLLING + 1], rows[NORMAL].step)
    return sign


@kernel
def _add_constraints(constraints: Table[Row], damping: Real, wanted: Mask) -> None:
    """Equalities spread rows over all dofs. Such rows wait, so that three share a pass over the lines."""
    if not len(constraints):
        return
    a, b, waiting = constraints[0], constraints[0], 0
    for row in constraints:
        linearise_row(row, damping)
        add_scaled_at(row.nonzeros, row.mechanism.step, row.entries, row.step)
        if any_lane(wanted & (row.stiffness != 0.0)):
            if not len(row.mechanism.equations):
                _add_constraint(row)
            elif waiting and row.mechanism is not a.mechanism:
                _add_full_constraints(a, b, b, waiting)
                a, b, waiting = row, row, 1
            elif waiting == 2:
                _add_full_constraints(a, b, row, 3)
                waiting = 0
            else:
                a, b, waiting = a if waiting else row, row, waiting + 1
    if waiting:
        _add_full_constraints(a, b, b, waiting)


@kernel
def _add_constraint(row: Row) -> None:
    own, entries = row.mechanism, row.entries
    for column in row.nonzeros:
        line = matrix_row(own, column, own.offset, len(entries))
        add_scaled_at(row.nonzeros, line, entries, entries[column] * row.stiffness)


@stage
def _add_full_constraints(a: Row, b: Row, c: Row, count: int) -> None:
    """Add the first so many of three rows of one mechanism."""
    own, x, y, z = (
        a.mechanism,
        a.stiffness,
        b.stiffness * (1.0 if count > 1 else 0.0),
        c.stiffness * (1.0 if count > 2 else 0.0),
    )
    for column in range(len(own.dofs)):
        of_a, of_b, of_c = a.entries[column] * x, b.entries[column] * y, c.entries[column] * z
        add_scaled(
            matrix_row(own, column, own.offset, len(own.dofs)), a.entries, of_a, b.entries, of_b, c.entries, of_c
        )


@kernel
def _add_contact(contact: Contact, wanted: Mask) -> None:
    rows = contact.rows
    normal = rows[NORMAL]
    normal.drag = 0.0
    for row in rows:
        step = row.step + row.drag * normal.step
        if any_lane(step != 0.0):
            add_scaled_at(row.nonzeros, row.mechanism.step, row.entries, step)
            add_scaled_at(row.other_nonzeros, row.other.step, row.other_entries, step)
    if any_lane(wanted & (normal.stiffness != 0.0)):
        _add_matrix_rows(rows, normal.mechanism, False)
        if len(normal.other_entries):
            _add_matrix_rows(rows, normal.other, True)


@kernel
def _side(row: Row, is_other: bool) -> Table[Real]:
    return row.other_entries if is_other else row.entries


@stage
def _add_matrix_rows(rows: Table[Row], own: Mechanism, is_other: bool) -> None:
    """Add a contact's part of Yᵀ D Y to the lines of one of its mechanisms."""
    n, a, b = rows[0], rows[1], rows[2]
    of_n, of_a, of_b = _side(n, is_other), _side(a, is_other), _side(b, is_other)
    for column in n.other_nonzeros if is_other else n.nonzeros:
        yn, ya, yb = of_n[column], of_a[column], of_b[column]
        lean = yn + a.drag * ya + b.drag * yb
        if len(rows) > TORSION:
            t, c, d = rows[3], rows[4], rows[5]
            yt, yc, yd = _side(t, is_other)[column], _side(c, is_other)[column], _side(d, is_other)[column]
            lean += t.drag * yt + c.drag * yc + d.drag * yd
            if any_lane(abs(yt) + abs(yc) + abs(yd) != 0.0):
                along, across = c.stiffness * yc + c.cross * yd, d.stiffness * yd + d.cross * yc
                _add_three(own, column, t, t.stiffness * yt, c, along, d, across)
        along, across = a.stiffness * ya + a.cross * yb, b.stiffness * yb + b.cross * ya
        _add_three(own, column, n, n.stiffness * lean, a, along, b, across)


@kernel
def _add_three(own: Mechanism, column: int, a: Row, x: Real, b: Row, y: Real, c: Row, z: Real) -> None:
    line = matrix_row(own, column, a.mechanism.offset, len(a.entries))
    add_scaled_at(a.nonzeros, line, a.entries, x, b.entries, y, c.entries, z)
    if len(a.other_entries):
        line = matrix_row(own, column, a.other.offset, len(a.other_entries))
        add_scaled_at(a.other_nonzeros, line, a.other_entries, x, b.other_entries, y, c.other_entries, z)


@kernel
def _gained_speed(row: Row) -> Real:
    speed = inner_at(row.nonzeros, row.entries, row.mechanism.step)
    return speed + inner_at(row.other_nonzeros, row.other_entries, row.other.step) if len(row.other_entries) else speed


@kernel
def _set_steps(row: Row, speed: Real, impulse: Real) -> None:
    row.step, row.speed_step = impulse, speed + row.softness * impulse


@kernel
def _follow_row(row: Row) -> None:
    speed = _gained_speed(row)
    _set_steps(row, speed, row.step - row.stiffness * speed)


@kernel
def _follow_disc(a: Row, b: Row, load: Real) -> None:
    along, across = _gained_speed(a), _gained_speed(b)
    _set_steps(a, along, a.step + a.drag * load - a.stiffness * along - a.cross * across)
    _set_steps(b, across, b.step + b.drag * load - b.stiffness * across - b.cross * along)
