"""Counts what the solvers did, and notes what went wrong. A step that is only planned counts for nothing."""

from robosim.kernels.language import Mask, Real, any_lane, kernel, maximum, select, stage
from robosim.kernels.records.mechanism import Body, Mechanism
from robosim.kernels.records.world import World


@kernel
def start_tally(world: World) -> None:
    world.step_iterations, world.has_missed, world.scene.pair_tests = 0.0, False, 0


@kernel
def note_miss(world: World, where: Mask, first: Body, second: Body) -> None:
    """Note that a solver stopped short of its tolerance, and between which bodies if it is the first time."""
    world.has_missed |= where
    if any_lane(where & (world.unconverged == 0.0)):
        world.first_culprit, world.second_culprit = first, second


@stage
def note_haste(world: World, mechanism: Mechanism, haste: Real) -> None:
    """Note by what factor the step is too long and, the first time, for which dof."""
    if any_lane(world.haste == 0.0):
        world.has_news, world.first_haste, fastest = True, world.steps_taken, 0.0
        for dof in mechanism.dofs:
            speed = abs(dof.next_speed) * (dof.per_too_fast + 1e-6 * dof.per_fast)
            if any_lane(speed > fastest):
                world.hasty_dof, fastest = dof, speed
    world.haste = maximum(haste, world.haste)


@kernel
def count_step(world: World, is_taken: Mask) -> None:
    world.counted_steps += select(is_taken, 1.0, 0.0)
    world.iterations += select(is_taken, world.step_iterations, 0.0)
    world.pair_tests += float(world.scene.pair_tests)
    if any_lane(world.has_missed):
        is_first = world.has_missed & (world.unconverged == 0.0)
        world.first_miss = select(is_first, world.steps_taken, world.first_miss)
        world.unconverged += select(is_taken & world.has_missed, 1.0, 0.0)
        world.has_news |= any_lane(is_first)
