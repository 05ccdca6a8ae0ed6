"""How rigid contacts share a load that they could carry in many ways: as equal stiff springs would.

Each normal row is a spring about its last impulse. While the load hardly changes it gives a little, enough to ride
over the rounding in the shapes, and it relaxes towards the force that its depth stands for. The more the load
changes, the stiffer all of an island's rows are made, so that no speed is off by more than `SHARING_SPEED`.
"""

from robosim.kernels.constraints.rows import residual
from robosim.kernels.contact.cones import NORMAL
from robosim.kernels.language import Real, kernel, maximum, minimum, select, stage
from robosim.kernels.records.mechanism import Row
from robosim.kernels.records.world import World
from robosim.tables.solver_constants import (
    FRICTION_KEPT,
    SHARING_RELAXATION,
    SHARING_SAG,
    SHARING_SOFTNESS,
    SHARING_SPEED,
)


@stage
def share_loads(world: World, mass: Real) -> None:
    """Soften the normal rows of the rigid contacts. The shifts must hold the rows' impulses."""
    scene, spring, change, total, count = world.scene, SHARING_SOFTNESS / mass, 1e-300, 0.0, 1e-300
    for index in scene.active:
        contact = scene.contacts[index]
        row, is_rigid = contact.rows[NORMAL], contact.is_solving & (contact.compliance == 0.0)
        speed, load = residual(row), select(is_rigid, row.impulse, 0.0)
        change = maximum(select(is_rigid, select(load > 0.0, abs(speed), -speed), 0.0), change)
        spring, total = minimum(SHARING_SAG * contact.slop / (world.dt * load + 1e-300), spring), total + load
        count += select(contact.is_solving, 1.0, 0.0)
    softness, per_depth, mean = (
        minimum(spring, SHARING_SPEED / (mass * change)),
        1.0 / (world.dt * spring),
        total / count,
    )
    for index in scene.active:
        contact = scene.contacts[index]
        row, is_rigid = contact.rows[NORMAL], contact.compliance == 0.0
        wanted = minimum(minimum(contact.load_depth, SHARING_SAG * contact.slop) * per_depth, row.impulse + mean)
        # An overlap is no squeeze: pressing on one that is wedged would build up force without end.
        change = select(contact.gap < -contact.slop, 0.0, SHARING_RELAXATION * (wanted - row.impulse))
        center = select(is_rigid, row.impulse + change, 0.0)
        soften(row, select(is_rigid, softness, row.softness), center, row.diagonal - row.softness)


@kernel
def soften(row: Row, softness: Real, center: Real, inverse_mass: Real) -> None:
    row.softness, row.bias = softness, row.bias - softness * center
    row.diagonal, row.inverse_diagonal = inverse_mass + softness, 1.0 / (inverse_mass + softness)


@kernel
def soften_friction(a: Row, b: Row, softness: Real) -> None:
    inverse_mass = maximum(a.diagonal, b.diagonal)
    soften(a, softness, FRICTION_KEPT * a.impulse, inverse_mass)
    if b is not a:
        soften(b, softness, FRICTION_KEPT * b.impulse, inverse_mass)
