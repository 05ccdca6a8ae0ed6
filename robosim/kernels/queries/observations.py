"""Figures about the present state that a simulation reports: energy, and how far its loops are open."""

from robosim.kernels.constraints.coordinates import measure_coordinates, stretch_of
from robosim.kernels.language import Real, kernel, maximum, on_demand, optional_stage, select
from robosim.kernels.math.algebra import dot, norm, place
from robosim.kernels.motion.energy import measure_energy
from robosim.kernels.motion.mocap import aim_mocaps
from robosim.kernels.records.mechanism import Cycle
from robosim.kernels.records.world import World
from robosim.tables.kinds import ClosureKind


@optional_stage(on_demand)
def observe(world: World) -> None:
    """Set `energy` and `cycle_gap`."""
    energy, gap = -dot(world.gravity, world.static_moment), 0.0
    if len(world.mocaps):
        aim_mocaps(world)
    for mechanism in world.mechanisms:
        energy += sum(measure_energy(world, mechanism, 0.0))
        for load in mechanism.loads:
            energy += load.lifted_mass * dot(world.gravity, place(load.body.pose, load.point) + load.body.anchor.origin)
        measure_coordinates(world, mechanism)
        for coordinate in mechanism.coordinates:
            stretch = stretch_of(coordinate)
            energy += 0.5 * coordinate.stiffness * stretch * stretch
    for cycle in world.cycles:
        if not cycle.is_tether:
            gap = maximum(gap, select(cycle.off > 0.0, 0.0, _gap(cycle)))
    world.energy, world.cycle_gap = energy, gap


@kernel
def _gap(cycle: Cycle) -> Real:
    first, second = cycle.first.pose @ cycle.first_frame, cycle.second.pose @ cycle.second_frame
    offset = (cycle.second.anchor.origin - cycle.first.anchor.origin) + (second.position - first.position)
    if cycle.kind == ClosureKind.SLIDER:
        offset -= first.rotation.z * dot(offset, first.rotation.z)
    return norm(offset)
