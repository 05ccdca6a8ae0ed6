"""How rigid contacts share a load that they could carry in many ways: as equal stiff springs would.

Each normal row is a spring about its last impulse. While the load hardly changes it gives a little, enough to ride
over the rounding in the shapes, and it relaxes towards the force that its depth stands for. The more the load
changes, the stiffer all of an island's rows are made, so that no speed is off by more than `_GIVE`.
"""

from robosim.kernels.constraints.rows import residual
from robosim.kernels.contact.cones import NORMAL
from robosim.kernels.language import kernel, stage
from robosim.kernels.records.mechanism import Row
from robosim.kernels.records.world import World

_SOFTEST = 0.01  # Times the island's inverse mass.
_SAG = 0.25  # The most that a load sinks in, in slops.
_GIVE = 1e-5  # m/s
_RELAXATION = 0.1  # The share of the way in each step.
# Friction is far stiffer, since what it gives is creep. Its slow fade removes forces that only fight each other.
FRICTION_SOFTNESS, _KEPT_FRICTION = 1e-5, 0.99


@stage
def share_loads(world: World, mass: float) -> None:
    """Soften the normal rows of the rigid contacts. The shifts must hold the rows' impulses."""
    scene, spring, change, total = world.scene, _SOFTEST / mass, 1e-300, 0.0
    for index in scene.engaged:
        contact = scene.contacts[index]
        if contact.compliance == 0.0:
            row = contact.rows[NORMAL]
            change = max(change, abs(residual(row)) if row.impulse > 0.0 else -residual(row))
            spring, total = min(spring, _SAG * contact.slop / (world.dt * row.impulse + 1e-300)), total + row.impulse
    softness = min(spring, _GIVE / (mass * change))
    for index in scene.engaged:
        contact = scene.contacts[index]
        if contact.compliance == 0.0:
            row = contact.rows[NORMAL]
            wanted = min(contact.squeeze, _SAG * contact.slop) / (world.dt * spring)
            # An overlap is no squeeze: pressing on one that is wedged would build up force without end.
            wanted = (
                row.impulse if contact.gap < -contact.slop else min(wanted, row.impulse + total / len(scene.engaged))
            )
            soften(row, softness, row.impulse + _RELAXATION * (wanted - row.impulse), row.diagonal)


@kernel
def soften(row: Row, softness: float, center: float, inverse_mass: float) -> None:
    row.softness, row.bias = softness, row.bias - softness * center
    row.diagonal, row.inverse_diagonal = inverse_mass + softness, 1.0 / (inverse_mass + softness)


@kernel
def soften_friction(a: Row, b: Row, softness: float) -> None:
    inverse_mass = max(a.diagonal, b.diagonal)
    soften(a, softness, _KEPT_FRICTION * a.impulse, inverse_mass)
    if b is not a:
        soften(b, softness, _KEPT_FRICTION * b.impulse, inverse_mass)
