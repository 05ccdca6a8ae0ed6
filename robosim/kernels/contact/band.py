"""An island's matrix over its whitened dofs, and Gaussian elimination on it.

Each mechanism's lines hold only the columns that contacts and fill can reach, so a pile gives a band. Unknowns are
eliminated from the last to the first: a tree then keeps its zeros, which are skipped. Four are taken at a time.
"""

from robosim.kernels.language import (
    Real,
    Table,
    add_scaled_at,
    any_lane,
    clear,
    inner,
    kernel,
    lane_count,
    optional_stage,
    padded,
    part,
    select,
    stage,
)
from robosim.kernels.math.algebra import dot
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.world import World
from robosim.tables.solver_constants import FEW_MECHANISMS, MAX_ELIMINATION_WORK


@stage
def lay_out(world: World, island: Table[int]) -> int:
    """Give each mechanism its lines and its part of `world.step`. Return the multiplications of an elimination."""
    mechanisms, size = world.mechanisms, 0
    if len(island) > FEW_MECHANISMS and lane_count(world) == 1:
        sort_by_place(world, island)
    for index in island:
        own = mechanisms[index]
        own.offset = own.first_column = size
        own.step, size = part(world.step, size, len(own.dofs)), size + padded(len(own.dofs))
    for index in world.scene.active:
        contact = world.scene.contacts[index]
        if len(contact.rows[0].other_entries):
            one, other = contact.rows[0].mechanism, contact.rows[0].other
            one.first_column, other.first_column = (
                min(one.first_column, other.offset),
                min(other.first_column, one.offset),
            )
    first, last, end, used, work = size, len(island) - 1, size, 0, 0
    for rank in range(len(island) - 1, -1, -1):
        own = mechanisms[island[rank]]
        own.first_column = first = min(own.first_column, first)
        while mechanisms[island[last]].first_column > own.offset:
            end, last = mechanisms[island[last]].offset, last - 1
        own.stride, count = end - first, padded(len(own.dofs))
        if used + count * own.stride <= len(world.matrix):
            own.matrix_rows = part(world.matrix, used, count * own.stride)
        used, work = used + count * own.stride, work + count * (own.offset - first) ** 2
    world.is_full |= used > len(world.matrix) and work < MAX_ELIMINATION_WORK
    return work


@optional_stage(lambda tables: tables.counts.get("Mechanism", 0) > FEW_MECHANISMS)
def sort_by_place(world: World, island: Table[int]) -> None:
    """Order the mechanisms along the line from the first to the farthest, so that those which touch are close."""
    mechanisms = world.mechanisms
    start = mechanisms[island[0]].bodies[0].origin
    axis = start - start
    for _ in range(2):
        start, axis = start + axis, start - start
        for index in island:
            offset = mechanisms[index].bodies[0].origin - start
            if dot(offset, offset) > dot(axis, axis):
                axis = offset
    for rank in range(1, len(island)):
        index, slot = island[rank], rank
        position = dot(mechanisms[index].bodies[0].origin, axis)
        while slot > 0 and position < dot(mechanisms[island[slot - 1]].bodies[0].origin, axis):
            island[slot] = island[slot - 1]
            slot -= 1
        island[slot] = index


@kernel
def start_system(world: World, mechanism: Mechanism) -> None:
    """Make a mechanism's lines those of the identity, and its right-hand side zero."""
    clear(mechanism.matrix_rows)
    clear(part(world.step, mechanism.offset, padded(len(mechanism.dofs))))
    for column in range(padded(len(mechanism.dofs))):
        mechanism.matrix_rows[column * (mechanism.stride + 1) + mechanism.offset - mechanism.first_column] = 1.0


@kernel
def matrix_row(mechanism: Mechanism, row: int, column: int, count: int) -> Table[Real]:
    return part(mechanism.matrix_rows, row * mechanism.stride + column - mechanism.first_column, count)


@stage
def solve_system(world: World, island: Table[int]) -> Real:
    """Replace the right-hand side in `world.step` by the solution, and return the sign of the determinant."""
    for rank in range(len(island) - 1, -1, -1):
        own = world.mechanisms[island[rank]]
        for block in range(padded(len(own.dofs)) - 4, -1, -4):
            _eliminate_four(world, part(island, 0, rank + 1), own, block)
    x, sign = world.step, 1.0
    for index in island:
        own = world.mechanisms[index]
        for block in range(0, len(own.dofs), 4):
            at, known = own.offset + block, own.offset + block - own.first_column
            a, b, c, d = _four_rows(own, block)
            solved = part(x, own.first_column, known)
            xa = (x[at] - inner(solved, a)) * a[known]
            xb = (x[at + 1] - inner(solved, b) - b[known] * xa) * b[known + 1]
            xc = (x[at + 2] - inner(solved, c) - c[known] * xa - c[known + 1] * xb) * c[known + 2]
            xd = (x[at + 3] - inner(solved, d) - d[known] * xa - d[known + 1] * xb - d[known + 2] * xc) * d[known + 3]
            x[at], x[at + 1], x[at + 2], x[at + 3] = xa, xb, xc, xd
            sign = select(a[known] * b[known + 1] * c[known + 2] * d[known + 3] < 0.0, -sign, sign)
    return sign


@kernel
def _four_rows(own: Mechanism, block: int) -> tuple[Table[Real], Table[Real], Table[Real], Table[Real]]:
    """Return the lines of a block, up to the end of its diagonal."""
    first, count = own.first_column, own.offset + block + 4 - own.first_column
    a, b = matrix_row(own, block, first, count), matrix_row(own, block + 1, first, count)
    return a, b, matrix_row(own, block + 2, first, count), matrix_row(own, block + 3, first, count)


@kernel
def _eliminate_four(world: World, members: Table[int], own: Mechanism, block: int) -> None:
    """Make a block triangular, with the inverses of its pivots on the diagonal, and clear the columns above it."""
    x, at, first = world.step, own.offset + block, own.first_column
    k, (a, b, c, d) = at - first, _four_rows(own, block)
    per_d = 1.0 / d[k + 3]
    da, db, dc = d[k], d[k + 1], d[k + 2]
    ad, bd, cd = -a[k + 3] * per_d, -b[k + 3] * per_d, -c[k + 3] * per_d
    ca, cb, per_c = c[k] + cd * da, c[k + 1] + cd * db, 1.0 / (c[k + 2] + cd * dc)
    ac, bc = -(a[k + 2] + ad * dc) * per_c, -(b[k + 2] + bd * dc) * per_c
    ba, per_b = b[k] + bd * da + bc * ca, 1.0 / (b[k + 1] + bd * db + bc * cb)
    ab = -(a[k + 1] + ad * db + ac * cb) * per_b
    per_a = 1.0 / (a[k] + ad * da + ac * ca + ab * ba)
    a[k], b[k], b[k + 1], c[k], c[k + 1], c[k + 2], d[k + 3] = per_a, ba, per_b, ca, cb, per_c, per_d
    a, b, c, d = part(a, 0, k), part(b, 0, k), part(c, 0, k), part(d, 0, k)
    room, count = part(world.nonzeros, world.nonzero_count, k), 0
    for column in range(k if lane_count(world) > 1 else 0):
        size = abs(a[column]) + abs(b[column]) + abs(c[column]) + abs(d[column])
        room[count], count = column, count + any_lane(size != 0.0)
    nonzeros = part(room, 0, count)
    add_scaled_at(nonzeros, c, d, cd)
    add_scaled_at(nonzeros, b, d, bd, c, bc)
    add_scaled_at(nonzeros, a, d, ad, c, ac, b, ab)
    xd = x[at + 3]
    xc = x[at + 2] + cd * xd
    xb = x[at + 1] + bd * xd + bc * xc
    xa = x[at] + ad * xd + ac * xc + ab * xb
    x[at], x[at + 1], x[at + 2] = xa, xb, xc
    for rank in range(len(members) - 1, -1, -1):
        other = world.mechanisms[members[rank]]
        if other.offset < first:
            break
        for column in range(block if other is own else len(other.dofs)):
            line = matrix_row(other, column, first, k + 4)
            fa, fb, fc, fd = line[k], line[k + 1], line[k + 2], line[k + 3]
            if any_lane(abs(fa) + abs(fb) + abs(fc) + abs(fd) != 0.0):
                fd = -fd * per_d
                fc = -(fc + fd * dc) * per_c
                fb = -(fb + fd * db + fc * cb) * per_b
                fa = -(fa + fd * da + fc * ca + fb * ba) * per_a
                add_scaled_at(nonzeros, line, a, fa, b, fb, c, fc, d, fd)
                x[other.offset + column] += fa * xa + fb * xb + fc * xc + fd * xd
