"""Which optional stages a robot's tables lead to. A stage that is not listed here for them must never be called."""

from collections.abc import Iterator
from typing import Any

from robosim.kernels.collision import broad_phase, memory
from robosim.kernels.collision.narrow import convex, meshes, shapes
from robosim.kernels.constraints import cables, coordinates, cycles, equalities, tension
from robosim.kernels.contact import band, bounces, engagement, factors, planning
from robosim.kernels.contact.islands import join_touching
from robosim.kernels.language import Stage
from robosim.kernels.motion import actuators, forces, islands, mocap, momentum, projection, sleep
from robosim.kernels.queries import readings, sensors
from robosim.kernels.records.scene import FEW_GEOMS
from robosim.kernels.stepping import rk4
from robosim.kernels.tree import kinematics
from robosim.tables.kinds import CoordinateKind, SensorKind
from robosim.tables.pools import Tables

_MOST_DOFS_IN_LANES = 80  # With contact, since all mechanisms are then one island.
_OF_DRIVES = actuators.apply_actuators, actuators.unfold_saturated_drives, actuators.advance_actuators
_OF_CONTACTS = planning.plan_with_contacts, memory.remember_contacts, memory.forget_disturbed_contacts
_OF_BOUNCES = engagement.approach_before, engagement.aim_bounce, bounces.limit_bounces, bounces.pass_impacts_on
OF_FACTORS = factors.scale_wrench, factors.scale_changes, factors.lock_free_motion
_OF_SLEEP = sleep.fall_asleep, sleep.wake_disturbed, planning.wake_touched
_MEASURES = {
    CoordinateKind.CYCLE: cycles.measure_cycle,
    CoordinateKind.CABLE: cables.measure_cable,
    CoordinateKind.THRUST: cables.measure_thrust,
    CoordinateKind.TETHER: cables.measure_tether,
}
# These branch on the state, and cannot be compiled for lanes.
ONE_WORLD = *_OF_BOUNCES, *_OF_SLEEP, *OF_FACTORS, broad_phase.sweep_geoms, band.sort_by_place, join_touching


def runs_in_lanes(tables: Tables) -> bool:
    """Say whether worlds can share a machine. Sleep, bounces and crowded scenes branch on the state."""
    if tables.values("World", "allows_sleep").any() or tables.values("Scene", "is_elastic").any():
        return False
    geoms = tables.counts.get("Geom", 0)
    return not geoms or (geoms <= FEW_GEOMS and tables.counts.get("Dof", 0) <= _MOST_DOFS_IN_LANES)


def collision_stages(tables: Tables) -> Iterator[Stage[Any, Any]]:
    if tables.values("Scene", "has_general_pairs").any():
        yield from (convex.touch_convex, shapes.extent)
    if tables.counts.get("Triangle"):
        yield meshes.touch_mesh
    if tables.counts.get("Geom", 0) > FEW_GEOMS:
        yield broad_phase.sweep_geoms


def query_stages(tables: Tables) -> Iterator[Stage[Any, Any]]:
    yield convex.touch_convex
    if tables.counts.get("Triangle"):
        yield meshes.approach_mesh


def _contact_stages(tables: Tables, width: int) -> Iterator[Stage[Any, Any]]:
    yield from _OF_CONTACTS
    yield readings.sum_contact_impulses
    yield from collision_stages(tables)
    if (mechanisms := tables.counts.get("Mechanism", 0)) > 1 and width == 1:
        yield join_touching
    if mechanisms > band.FEW_MECHANISMS and width == 1:
        yield band.sort_by_place
    if tables.values("Scene", "is_elastic").any():
        yield from _OF_BOUNCES


def geometric_stages(tables: Tables) -> Iterator[Stage[Any, Any]]:
    """Yield what measuring coordinates and building equations needs."""
    if tables.counts.get("Cycle"):
        yield cycles.build_cycle_equations
    kinds = set(tables.values("Coordinate", "kind").tolist())
    yield from (stage for kind, stage in _MEASURES.items() if kind in kinds)
    if tables.values("Stretch", "radius").any():
        yield cables.wrap_cable
    if tables.values("Mechanism", "measures_rotations").any():
        yield coordinates.measure_rotations


def stepping_stages(tables: Tables, width: int) -> Iterator[Stage[Any, Any]]:
    has = tables.counts.get
    yield from geometric_stages(tables)
    if tables.values("Dof", "turns_quaternion").any():
        yield kinematics.turn_bodies
    if tables.values("Mechanism", "is_adrift").any():
        yield from (momentum.foresee_momentum, momentum.keep_momentum)
    if has("Law"):
        yield from (islands.solve_laws,) if has("Geom") else (islands.solve_laws, islands.constrain)
    if has("Law") or has("Equation"):
        yield projection.finish_positions
    if has("Equation"):
        yield from (equalities.hold_equalities, tension.stiffen_loops)
    if has("Drive"):
        yield from _OF_DRIVES
    if has("Geom"):
        yield from _contact_stages(tables, width)
    if tables.values("Mechanism", "is_loaded").any():
        yield forces.apply_loads
    if has("Drag"):
        yield forces.apply_drag
    if has("Mocap"):
        yield from (mocap.notice_mocaps, mocap.aim_mocaps, mocap.advance_mocaps)
    if tables.values("World", "uses_rk4").any():
        yield rk4.refine_by_rk4
    if tables.values("World", "allows_sleep").any():
        yield from _OF_SLEEP if has("Geom") else _OF_SLEEP[:2]


def sensing_stages(tables: Tables) -> Iterator[Stage[Any, Any]]:
    yield from (readings.report_forces, sensors.read_sensors)
    if {SensorKind.TOUCH, SensorKind.INSIDE} & set(tables.values("Sensor", "kind").tolist()):
        yield sensors.read_zone
