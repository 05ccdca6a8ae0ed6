"""A speed servo on two fingers that makes up for its load, and whose torques stop at a force and the losses."""

from robosim.kernels.control.plant import (
    carrying,
    find_response,
    holding,
    losses,
    move_model,
    observe_load,
    of_motors,
    pushed,
    set_torques,
)
from robosim.kernels.control.support import add_efforts
from robosim.kernels.language import (
    add_scaled,
    clamp,
    clear,
    inner,
    kernel,
    on_demand,
    one_world_stage,
    optional_stage,
    part,
)
from robosim.kernels.math.matrices import combined, plus, zeros
from robosim.kernels.queries.distances import measure_pairs
from robosim.kernels.records.control import Controller, Need
from robosim.tables.solver_constants import GRIP_SPEED_GAIN, GRIP_STALL, GRIP_TRAVEL


@one_world_stage
def grip(c: Controller) -> None:
    arena, count, sign = c.arena, len(c.dofs), float(c.force > 0.0) - float(c.force < 0.0)
    if c.has_probe and _has_moved(c):
        _measure_opening(c)
    if c.need:
        return
    move_model(c)
    arms, steady, v = carrying(c, c.opening), holding(c, True), of_motors(c, c.model.v)
    speeds = plus(arena, zeros(arena, count), arms, -sign * c.closing_speed / max(inner(arms, arms), 1e-12))
    find_response(c)
    lost = carrying(c, losses(c, c.model.v, pushed(c, combined(arena, speeds, c.inertia)), True, c.has_friction))
    observe_load(c)
    if sign != c.grip_sign:  # What stopped the fingers lets them go back.
        clear(c.load)
        c.grip_sign = sign
    wanted, least, most = zeros(arena, count), zeros(arena, count), zeros(arena, count)
    for k in range(count):
        wanted[k] += GRIP_SPEED_GAIN * (speeds[k] - v[k]) / c.gain_period
        # Light fingers take so little force that the load alone would be slow to build up against what stops them.
        if v[k] * speeds[k] < GRIP_STALL * speeds[k] ** 2 and c.load[k] * speeds[k] < 0.0:
            add_scaled(wanted, c.yielding[k], -c.load[k])
        strength = abs(c.force * arms[k]) + abs(lost[k])
        least[k] = clamp(steady[k] - strength, c.least[k], c.most[k])
        most[k] = clamp(steady[k] + strength, c.least[k], c.most[k])
    add_scaled(c.drift, pushed(c, c.load), 1.0)
    set_torques(c, wanted, c.yielding, c.inertia, least, most)


@kernel
def _has_moved(c: Controller) -> bool:
    has_moved = False
    for k in range(len(c.dofs)):
        dof = c.model.mechanisms[0].dofs[c.dofs[k]]
        has_moved |= not abs(c.model.q[dof.q_index] - c.measured_at[k]) < GRIP_TRAVEL * dof.scale
    return has_moved


@optional_stage(on_demand)
def _measure_opening(c: Controller) -> None:
    """Set `opening` to the rate of the distance between the fingers."""
    scene = c.probe.scene
    measure_pairs(c.probe)
    if c.probe.is_full:
        c.need = Need.ROOM
    elif scene.contact_count:
        nearest = scene.contacts[0]
        for contact in part(scene.contacts, 0, scene.contact_count):
            nearest = contact if contact.gap < nearest.gap else nearest
        clear(c.opening)
        add_efforts(c.opening, nearest, nearest.normal)
        for k in range(len(c.dofs)):
            c.measured_at[k] = c.model.q[c.model.mechanisms[0].dofs[c.dofs[k]].q_index]
