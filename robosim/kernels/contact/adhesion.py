"""Adhesion actuators. Each shares its force equally among its link's contacts, and pulls along their normals."""

from robosim.kernels.contact.active_set import is_within_gap
from robosim.kernels.contact.factors import lock_free_motion
from robosim.kernels.language import Mask, any_lane, has, kernel, maximum, optional_stage, part, select
from robosim.kernels.math.algebra import ZERO, Vec3
from robosim.kernels.math.spatial import power, pushing_at
from robosim.kernels.motion.actuators import STEP_END, input_of, planned_force
from robosim.kernels.motion.free_motion import find_free_speeds
from robosim.kernels.records.actuators import Adhesion
from robosim.kernels.records.mechanism import Body
from robosim.kernels.records.world import World


@optional_stage(has(Adhesion))
def apply_adhesion(world: World) -> None:
    """The contacts are known only after the free motion, which is therefore found again where they pull."""
    contacts = part(world.scene.contacts, 0, world.scene.contact_count)
    for adhesion in world.adhesions:
        force, count = planned_force(world, adhesion.actuator), 0.0
        for contact in contacts:
            if contact.first.link == adhesion.link or contact.second.link == adhesion.link:
                count += select(is_within_gap(world, contact), 1.0, 0.0)
        for contact in contacts:
            if contact.first.link == adhesion.link or contact.second.link == adhesion.link:
                pulls = is_within_gap(world, contact) & (force != 0.0)
                pull = select(pulls, contact.normal * (force / maximum(count, 1.0)), ZERO)
                _push(contact.first.body, contact.position, pull, pulls)
                _push(contact.second.body, contact.position, -pull, pulls)
    for mechanism in world.mechanisms:
        if any_lane(mechanism.is_touched & mechanism.has_free_speeds):
            find_free_speeds(world, mechanism, False)
            for dof in mechanism.dofs:
                dof.next_speed = dof.free_speed
            if mechanism.has_factors:
                lock_free_motion(world, mechanism)


@kernel
def _push(body: Body, point: Vec3, force: Vec3, pulls: Mask) -> None:
    wrench, dof = pushing_at(force, point - body.anchor.origin), body.last_dof
    body.mechanism.is_touched |= pulls
    body.mechanism.has_external_contact |= pulls
    while dof.index >= 0:
        dof.force += power(dof.axis, wrench)
        dof = dof.parent


@optional_stage(has(Adhesion))
def advance_adhesions(world: World, wanted: Mask) -> None:
    for adhesion in world.adhesions:
        actuator = adhesion.actuator
        if actuator.has_activation:
            actuator.activation = select(wanted, input_of(world, actuator, STEP_END), actuator.activation)
