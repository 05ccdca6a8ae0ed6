"""Figures about the present state that a simulation reports: energy, and how far its loops are open."""

from robosim.kernels.constraints.coordinates import measure_coordinates, stretch_of
from robosim.kernels.language import Real, kernel, maximum, on_demand, optional_stage, select
from robosim.kernels.math.algebra import dot, norm, place
from robosim.kernels.math.spatial import placed_mass, power, spatial_inertia
from robosim.kernels.motion.mocap import aim_mocaps
from robosim.kernels.records.mechanism import Cycle, Mechanism
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import move_bodies
from robosim.tables.kinds import ClosureKind


@optional_stage(on_demand)
def observe(world: World) -> None:
    """Set `energy` and `cycle_gap`."""
    energy, gap = -dot(world.gravity, world.static_moment), 0.0
    if len(world.mocaps):
        aim_mocaps(world)
    for mechanism in world.mechanisms:
        for dof in mechanism.dofs:
            dof.mid_speed = world.v[dof.v_index]
            energy += 0.5 * dof.armature * dof.mid_speed * dof.mid_speed
        move_bodies(world, mechanism)
        measure_coordinates(world, mechanism)
        energy += _energy_of_bodies(world, mechanism)
        for coordinate in mechanism.coordinates:
            stretch = stretch_of(coordinate)
            energy += 0.5 * coordinate.stiffness * stretch * stretch
    for cycle in world.cycles:
        if not cycle.is_tether:
            gap = maximum(gap, select(cycle.off > 0.0, 0.0, _gap(cycle)))
    world.energy, world.cycle_gap = energy, gap


@kernel
def _energy_of_bodies(world: World, mechanism: Mechanism) -> Real:
    energy = 0.0
    for body in mechanism.bodies:
        mass = placed_mass(body.pose, body.mass)
        energy += 0.5 * power(body.velocity, spatial_inertia(mass) @ body.velocity)
        energy -= mass.mass * dot(world.gravity, mass.center + body.anchor.origin)
    for load in mechanism.loads:
        energy += load.lifted_mass * dot(world.gravity, place(load.body.pose, load.point) + load.body.anchor.origin)
    return energy


@kernel
def _gap(cycle: Cycle) -> Real:
    first, second = cycle.first.pose @ cycle.first_frame, cycle.second.pose @ cycle.second_frame
    offset = (cycle.second.anchor.origin - cycle.first.anchor.origin) + (second.position - first.position)
    if cycle.kind == ClosureKind.SLIDER:
        offset -= first.rotation.z * dot(offset, first.rotation.z)
    return norm(offset)
