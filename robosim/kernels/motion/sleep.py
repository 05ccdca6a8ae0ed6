"""Mechanisms at rest stop being computed. Those that touch fall asleep together and wake together."""

from robosim.kernels.language import has, kernel, optional_stage
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.world import World
from robosim.tables.solver_constants import DRIVEN_SLEEP_SPEED, SLEEP_SPEED, SLEEP_TIME


@optional_stage(has(World, "allows_sleep"), one_world=True)
def fall_asleep(world: World) -> None:
    for mechanism in world.mechanisms:
        mechanism.must_stay_awake = False
    for mechanism in world.mechanisms:
        if not mechanism.is_asleep:
            mechanism.rest_time = mechanism.rest_time + world.dt if _is_still(world, mechanism) else 0.0
            world.mechanisms[mechanism.island].must_stay_awake |= mechanism.rest_time < SLEEP_TIME
    for mechanism in world.mechanisms:
        if not mechanism.is_asleep and not world.mechanisms[mechanism.island].must_stay_awake:
            mechanism.is_asleep, mechanism.is_placed, mechanism.sleep_group = True, False, mechanism.island + 1.0
            for dof in mechanism.dofs:
                world.v[dof.v_index] = dof.trend = dof.last_change = 0.0


@kernel
def _is_still(world: World, mechanism: Mechanism) -> bool:
    is_still = mechanism.can_sleep and not (mechanism.is_pushed or len(world.adhesions))
    is_driven = len(mechanism.actuators) > 0
    is_still &= not (is_driven and len(world.control_history))  # A command may be on its way.
    for dof in mechanism.dofs:
        is_driven |= world.tau[dof.v_index] != 0.0
    for dof in mechanism.dofs:
        is_still &= abs(world.v[dof.v_index]) < (DRIVEN_SLEEP_SPEED if is_driven else SLEEP_SPEED) * dof.scale
    return is_still


@kernel
def wake(world: World, mechanism: Mechanism) -> None:
    group, mechanism.rest_time = mechanism.sleep_group, 0.0
    if group > 0.0:
        for member in world.mechanisms:
            if member.sleep_group == group:
                member.is_asleep, member.sleep_group, member.rest_time = False, 0.0, 0.0


@optional_stage(has(World, "allows_sleep"), one_world=True)
def wake_disturbed(world: World) -> None:
    for mechanism in world.mechanisms:
        mechanism.is_asleep = mechanism.sleep_group > 0.0
        mechanism.is_placed &= not world.is_fresh
    for mechanism in world.mechanisms:
        if mechanism.is_disturbed or mechanism.is_commanded:
            wake(world, mechanism)
