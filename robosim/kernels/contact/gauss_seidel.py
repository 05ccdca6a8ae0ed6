"""Gauss–Seidel sweeps over constraints and contacts. They converge slowly, but keep every impulse within its bounds."""

from robosim.kernels.constraints.rows import push, residual
from robosim.kernels.constraints.solver import sweep_rows
from robosim.kernels.contact.cones import NORMAL, ROLLING, SLIDING, TORSION
from robosim.kernels.language import Mask, Real, any_lane, clamp, kernel, maximum, minimum, part, select, sqrt, stage
from robosim.kernels.math.algebra import TINY
from robosim.kernels.records.mechanism import Row
from robosim.kernels.records.world import World


@stage
def sweep(world: World, count: int, projects_on_cone: bool, wanted: Mask) -> None:
    scene = world.scene
    for _ in range(count):
        sweep_rows(part(world.rows, 0, world.plain_row_count), wanted)
        for index in scene.active:
            contact = scene.contacts[index]
            rows = contact.rows
            if not scene.has_friction:
                sweep_rows(part(rows, NORMAL, 1), wanted)
                continue
            if projects_on_cone:
                _relax_cone(rows[NORMAL], rows[SLIDING], rows[SLIDING + 1], contact.sliding, wanted)
            else:
                sweep_rows(part(rows, NORMAL, 1), wanted)
                _relax_disc(rows[SLIDING], rows[SLIDING + 1], contact.sliding * rows[NORMAL].impulse, wanted)
            if len(rows) > TORSION:
                load = rows[NORMAL].impulse
                _relax_disc(rows[TORSION], world.spare_row, contact.torsional * load, wanted)
                _relax_disc(rows[ROLLING], rows[ROLLING + 1], contact.rolling * load, wanted)


@stage
def _relax_cone(normal: Row, a: Row, b: Row, friction: Real, wanted: Mask) -> None:
    """Move all three impulses at once and project them on the cone (de Saxcé), which is slower but surer."""
    per_speed, along, across = minimum(normal.inverse_diagonal, a.inverse_diagonal), residual(a), residual(b)
    z = normal.impulse - per_speed * (residual(normal) + friction * sqrt(along * along + across * across))
    x, y = a.impulse - per_speed * along, b.impulse - per_speed * across
    size = sqrt(x * x + y * y + TINY)
    load = clamp(
        maximum(z, (z + friction * size) / (1.0 + friction * friction)), normal.lower_impulse, normal.upper_impulse
    )
    shrink = minimum(friction * load / size, 1.0)
    _set_impulse(normal, load, wanted)
    _set_impulse(a, x * shrink, wanted)
    _set_impulse(b, y * shrink, wanted)


@stage
def _relax_disc(a: Row, b: Row, bound: Real, wanted: Mask) -> None:
    if not any_lane(wanted & (bound + abs(a.impulse) + abs(b.impulse) > 0.0)):
        return
    x, y = a.impulse - residual(a) * a.inverse_diagonal, b.impulse - residual(b) * a.inverse_diagonal
    shrink = minimum(bound / sqrt(x * x + y * y + TINY), 1.0)
    _set_impulse(a, x * shrink, wanted)
    _set_impulse(b, y * shrink, wanted)


@kernel
def _set_impulse(row: Row, impulse: Real, wanted: Mask) -> None:
    impulse = select(wanted, impulse, row.impulse)
    push(row, impulse - row.impulse)
    row.impulse = impulse
