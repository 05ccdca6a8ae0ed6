"""What the planned step does, in the order of `v` and of the links: efforts, accelerations and contact forces."""

from robosim.kernels.language import Real, Table, any_lane, clear, has, on_demand, optional_stage, part, select
from robosim.kernels.math.algebra import ZERO
from robosim.kernels.motion.actuators import add_efforts
from robosim.kernels.records.scene import Geom
from robosim.kernels.records.world import World


@optional_stage(on_demand)
def report_forces(world: World) -> None:
    for mechanism in world.mechanisms:
        for dof in mechanism.dofs:
            is_awake, at = not mechanism.is_asleep, dof.v_index
            world.efforts[at], world.mid_speeds[at] = world.tau[at], select(is_awake, dof.mid_speed, 0.0)
            world.accelerations[at] = select(is_awake, (dof.next_speed - dof.speed) / world.dt, 0.0)
        if len(mechanism.drives):
            add_efforts(world, mechanism, world.efforts, 1.0)
    if world.has_contacts:
        clear(world.contact_forces)
        sum_contact_impulses(world, world.contact_forces, 1.0 / world.dt)


@optional_stage(has(Geom))
def sum_contact_impulses(world: World, by_link: Table[Real], factor: Real) -> None:
    for contact in part(world.scene.contacts, 0, world.scene.contact_count):
        if any_lane(contact.is_active) or contact.restitution > 0.0:
            impulse = select(factor > 0.0, (contact.impulse + contact.earlier_impulse) * factor, ZERO)
            for link in (contact.second.link, contact.first.link):
                if link >= 0:
                    by_link[3 * link] += impulse.x
                    by_link[3 * link + 1] += impulse.y
                    by_link[3 * link + 2] += impulse.z
                impulse = -impulse
