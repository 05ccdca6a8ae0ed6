"""Loops that are pulled taut.

Tension straightens a chain as a spring in each joint would, and near the straight pose it has no bound. What the step
cannot resolve of those springs is taken implicitly, which acts as a damper. A linkage that only swings through a
singular pose is left alone, since that would brake it.
"""

from robosim.kernels.language import Mask, any_lane, clamp, has, kernel, maximum, optional_stage, select
from robosim.kernels.math.algebra import dot
from robosim.kernels.records.mechanism import Equation, Mechanism
from robosim.kernels.records.world import World
from robosim.tables.solver_constants import TENSION_SAFETY, TENSION_SWING


@kernel
def stiffen_if_taut(world: World, mechanism: Mechanism, horizon: float, wanted: Mask) -> Mask:
    """Add to the loops' joints what their last `tension` needs. Return where that is anything.

    The horizon is the step for a tension of impulses, and one for that of displacements.
    """
    is_tense = wanted & (mechanism.tension > 0.0)
    return stiffen_loops(world, mechanism, horizon, is_tense) if any_lane(is_tense) else is_tense


@optional_stage(has(Equation))
def stiffen_loops(world: World, mechanism: Mechanism, horizon: float, wanted: Mask) -> Mask:
    fastest, found = 0.0, False
    for cycle in mechanism.cycles:
        one, other = cycle.first.last_dof, cycle.second.last_dof
        while one is not other:
            one, other = (one, other) if one.index >= other.index else (other, one)
            fastest, one = maximum(abs(one.speed) * world.dt / one.scale, fastest), one.parent
    share = clamp(2.0 - 2.0 * fastest / TENSION_SWING, 0.0, 1.0)
    needed = select(wanted, share * TENSION_SAFETY * horizon * mechanism.tension, 0.0)
    for cycle in mechanism.cycles:
        one, other = cycle.first.last_dof, cycle.second.last_dof
        while one is not other:
            one, other = (one, other) if one.index >= other.index else (other, one)
            extra = maximum(needed * dot(one.axis.angular, one.axis.angular) - 1.0 / one.inverse_inertia, 0.0)
            one.added_inertia += extra
            one.force -= extra * one.speed / world.dt
            found, one = found | (extra > 0.0), one.parent
    return found
