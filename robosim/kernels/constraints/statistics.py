"""Counts what the solvers did, and notes what went wrong. A step that is only planned counts for nothing."""

from robosim.kernels.language import Mask, Real, any_lane, kernel, maximum, select, stage
from robosim.kernels.records.mechanism import Body, Mechanism
from robosim.kernels.records.world import World


@kernel
def time_of(world: World) -> Real:
    return world.start_time + world.steps_taken * world.dt


@kernel
def start_statistics(world: World) -> None:
    world.step_iterations, world.has_missed = 0.0, False
    world.scene.pair_tests = world.scene.start_depth = 0.0


@kernel
def note_miss(world: World, where: Mask, first: Body, second: Body) -> None:
    """Note that a solver stopped short of its tolerance, and between which bodies if it is the first time."""
    world.has_missed |= where
    where &= world.unconverged == 0.0
    world.first_culprit = select(where, first.link, world.first_culprit)
    world.second_culprit = select(where, second.link, world.second_culprit)


@stage
def note_long_step(world: World, mechanism: Mechanism, step_ratio: Real) -> None:
    """Note by what factor the step is too long and, the first time, for which dof."""
    is_first, fastest = (world.step_ratio == 0.0) & (step_ratio > 0.0), 0.0
    world.has_warning |= any_lane(is_first)
    world.first_fast_time = select(is_first, time_of(world), world.first_fast_time)
    for dof in mechanism.dofs:
        speed = abs(dof.next_speed) * (dof.per_too_fast + 1e-6 * dof.per_fast)
        world.fast_dof = select(is_first & (speed > fastest), dof.v_index, world.fast_dof)
        fastest = maximum(speed, fastest)
    world.step_ratio = maximum(step_ratio, world.step_ratio)


@kernel
def count_step(world: World, is_taken: Mask) -> None:
    scene = world.scene
    world.counted_steps += select(is_taken, 1.0, 0.0)
    world.iterations += select(is_taken, world.step_iterations, 0.0)
    world.pair_tests += select(is_taken, scene.pair_tests, 0.0)
    if any_lane(world.has_missed | (scene.start_depth > 0.0)):
        is_first, overlaps = is_taken & world.has_missed & (world.unconverged == 0.0), scene.start_depth > 0.0
        world.first_miss = select(is_first, time_of(world), world.first_miss)
        world.unconverged += select(is_taken & world.has_missed, 1.0, 0.0)
        before = world.start_depth, world.start_first, world.start_second
        now = scene.start_depth, scene.start_first, scene.start_second
        world.start_depth, world.start_first, world.start_second = select(overlaps, now, before)
        world.has_warning |= any_lane(is_first | overlaps)
