"""Counts what the solvers did. A step that is only planned counts for nothing."""

from robosim.kernels.language import Mask, any_lane, kernel, select
from robosim.kernels.records import Body
from robosim.kernels.world import World


@kernel
def start_tally(world: World) -> None:
    world.step_iterations, world.has_missed, world.scene.pair_tests = 0.0, False, 0


@kernel
def note_miss(world: World, where: Mask, first: Body, second: Body) -> None:
    """Note that a solver stopped short of its tolerance, and between which bodies if it is the first time."""
    world.has_missed |= where
    if any_lane(where & (world.unconverged == 0.0)):
        world.first_culprit, world.second_culprit = first, second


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
