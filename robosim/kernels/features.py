"""Which optional stages a robot's tables lead to. A stage that is not listed here for them must never be called."""

from collections.abc import Iterator
from typing import Any

from robosim.kernels.collision import convex, memory
from robosim.kernels.constraints import coordinates, cycles, equalities
from robosim.kernels.contact import planning
from robosim.kernels.language import Stage
from robosim.kernels.motion import actuators, forces, islands, momentum, projection, sleep
from robosim.kernels.stepping import rk4
from robosim.kernels.tree import kinematics
from robosim.tables.kinds import CoordinateKind
from robosim.tables.pools import Tables

_OF_DRIVES = actuators.apply_actuators, actuators.unfold_saturated_drives, actuators.advance_actuators
_OF_CONTACTS = planning.plan_with_contacts, memory.remember_contacts, memory.forget_disturbed_contacts


def geometric_stages(tables: Tables) -> Iterator[Stage[Any, Any]]:
    """Yield what measuring coordinates and building equations needs."""
    if tables.counts.get("Cycle"):
        yield cycles.build_cycle_equations
    if CoordinateKind.CYCLE in tables.values("Coordinate", "kind"):
        yield cycles.measure_cycle
    if tables.values("Mechanism", "measures_rotations").any():
        yield coordinates.measure_rotations


def stepping_stages(tables: Tables) -> Iterator[Stage[Any, Any]]:
    has = tables.counts.get
    yield from geometric_stages(tables)
    if tables.values("Dof", "turns_quaternion").any():
        yield kinematics.turn_bodies
    if tables.values("Mechanism", "is_adrift").any():
        yield from (momentum.foresee_momentum, momentum.keep_momentum)
    if has("Law"):
        yield islands.constrain
    if has("Law") or has("Equation"):
        yield projection.finish_positions
    if has("Equation"):
        yield equalities.hold_equalities
    if has("Drive"):
        yield from (*_OF_DRIVES, actuators.report_efforts)
    if has("Geom"):
        yield from _OF_CONTACTS
    if tables.values("Scene", "has_general_pairs").any():
        yield convex.touch_convex
    if tables.values("Mechanism", "is_loaded").any():
        yield forces.apply_loads
    if tables.values("World", "uses_rk4").any():
        yield rk4.refine_by_rk4
    if tables.values("World", "allows_sleep").any():
        yield from (sleep.fall_asleep, sleep.wake_disturbed)
