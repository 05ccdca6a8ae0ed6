"""The record of a degree of freedom: its model, its state, and the scratch of each algorithm."""

from __future__ import annotations

from robosim.kernels.language import Real, Record, State
from robosim.kernels.math.spatial import Spatial


class DofModel(Record):
    parent: Dof
    index: int  # Within the mechanism.
    v_index: int
    q_index: int
    armature: Real
    stiffness: float
    damping: Real
    compensates_by_actuator: bool
    turns_quaternion: bool
    scale: float  # How much of it counts as one radian.
    # The inverses of the speeds from which on it needs the midpoint rule, the balance of energy, and a shorter step.
    per_fast: float
    per_guarded: float
    per_too_fast: float


class DofState(State):
    last_change: Real
    trend: Real
    last_push: Real  # The same for the part of the change that constraints and contacts made.
    push_trend: Real
    warm_change: Real  # What the soft constraints last solved for.
    # As the last call left them, to tell whether the user has written new ones.
    last_position: Real
    last_speed: Real
    last_torque: Real


class DofScratch(Record):
    position: Real
    speed: Real
    mid_speed: Real
    mid_error: Real
    free_speed: Real  # At the end of the step, before limits, friction and contacts.
    next_speed: Real
    force: Real
    actuation: Real
    added_inertia: Real
    # For the articulated-body algorithm.
    axis: Spatial
    gain: Spatial
    inverse_inertia: Real
    weight: Real
    change: Real
    response: Spatial
    displacement: Real
    position_correction: Real  # What the step adds to the position beyond `next_speed` times its length.
    projection: Real  # All that closing the loops has moved it after this step.


class DofSoft(Record):
    """Its place in the Hessian of the soft model. `above` is its parent in the elimination tree."""

    explicit_inertia: Real  # What `added_inertia` would gain if all damping and stiffness were implicit.
    spare_inertia: float  # So much of that, and the armature, a step can bear explicitly.
    free_impulse: Real  # That of all forces but the constraints'.
    solved_change: Real  # Before implicit damping.
    gradient: Real
    direction: Real
    rank: int  # Ancestors have a lower one, and the blank dof the lowest.
    above: Dof
    depth: int
    row_start: int
    place: int  # In the vectors of a pile.
    panel: int


class DofRungeKutta(Record):
    start_speed: Real
    steady_force: Real
    stage_offset: Real
    stage_rate: Real
    stage_acceleration: Real
    last_acceleration: Real
    mean_rate: Real
    mean_acceleration: Real
    # The default step, which is put back where the motion is not smooth.
    planned_speed: Real
    planned_inertia: Real
    planned_force: Real
    planned_free_speed: Real


class Dof(DofRungeKutta, DofSoft, DofScratch, DofState, DofModel):
    """One entry of `v`. A joint with several is a chain of them."""
