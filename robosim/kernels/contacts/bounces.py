"""Newton's law of restitution can create energy when friction sticks. Such a bounce is weakened until it does not."""

from robosim.kernels.islands import solve_island
from robosim.kernels.language import Table, kernel, stage
from robosim.kernels.records import Row
from robosim.kernels.rows import residual
from robosim.kernels.world import World

_ATTEMPTS, _WEAKER = 20, 0.9


@stage
def limit_bounces(world: World, island: Table[int]) -> None:
    for attempt in range(_ATTEMPTS):
        if world.is_full or not _gains_by_bouncing(world):
            return
        for index in world.scene.island_contacts:
            contact = world.scene.contacts[index]
            if contact.is_engaged and contact.slowest > 0.0:
                contact.slowest *= _WEAKER if attempt < _ATTEMPTS - 1 else 0.0
        solve_island(world, island, True, True)


@kernel
def _gains_by_bouncing(world: World) -> bool:
    scene, scale, work = world.scene, 0.0, 0.0
    for index in scene.island_contacts:
        if scene.contacts[index].is_engaged and scene.contacts[index].slowest > 0.0:
            scale += scene.contacts[index].slowest * scene.contacts[index].row.impulse
    if scale == 0.0:
        return False
    for index in scene.island_contacts:
        contact = scene.contacts[index]
        if contact.is_engaged:
            work += _work(contact.row) + contact.row.impulse * contact.slowest
            for row in contact.friction_rows:
                work += _work(row)
    return work > 1e-5 * scale


@kernel
def _work(row: Row) -> float:
    """Return the impulse times the mean of the speeds before and after it, both less the row's target."""
    return 0.5 * row.impulse * (row.bias + residual(row))
