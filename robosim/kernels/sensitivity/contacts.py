"""The contacts that push, and how their points, normals and gaps follow a slight move of the bodies."""

from robosim.kernels.collision.narrow.dispatch import collide, has_closed_form
from robosim.kernels.contact.curvature import bend_of, can_predict
from robosim.kernels.language import Real, Table, has, kernel, optional_stage, part
from robosim.kernels.math.algebra import Vec3, add_cross, cross, dot, inverse_rotate, norm, transform_point
from robosim.kernels.math.spatial import Spatial, point_velocity, power, pushing_at
from robosim.kernels.records.derivatives import ActiveContact
from robosim.kernels.records.mechanism import Body
from robosim.kernels.records.scene import Contact, Geom
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import world_pose
from robosim.tables.kinds import GeomKind
from robosim.tables.solver_constants import SAME_POINT


@kernel
def _larger_and_smaller(contact: Contact) -> tuple[Geom, Geom, float]:
    """The number takes the normal from the point of contact to the smaller geom's core."""
    first, second = contact.first, contact.second
    if first.solid.kind == GeomKind.PLANE or first.solid.radius >= second.solid.radius:
        return first, second, second.solid.rounding
    return second, first, -first.solid.rounding


@optional_stage(has(Geom))
def find_active_contacts(world: World) -> int:
    """Fill `world.active_contacts`, and return their number."""
    count = 0
    for contact in part(world.scene.contacts, 0, world.scene.contact_count):
        if dot(contact.impulse, contact.normal) > 0.0:
            active, count = world.active_contacts[count], count + 1
            larger, smaller, inward = _larger_and_smaller(contact)
            body = smaller.body
            active.contact, active.is_predicted = contact, can_predict(contact, world.dt)
            active.position, active.normal, active.gap = contact.position, contact.normal, contact.gap
            core = contact.position + contact.normal * inward - body.anchor.origin
            active.core = inverse_rotate(body.pose.rotation, core - body.pose.position)
            active.facing = inverse_rotate(larger.body.pose.rotation, contact.normal)
    return count


@optional_stage(has(Geom))
def move_active_contact(world: World, active: ActiveContact) -> None:
    """Put the contact where the moved bodies have it. Without a closed form, the smaller carries the point."""
    contact, scratch = active.contact, world.scene.scratch
    larger, smaller, inward = _larger_and_smaller(contact)
    contact.normal = larger.body.pose.rotation @ active.facing
    contact.position = (
        transform_point(smaller.body.pose, active.core) + smaller.body.anchor.origin - contact.normal * inward
    )
    first, second = contact.first, contact.second
    if has_closed_form(first.solid, second.solid):
        first.solid.pose, second.solid.pose = world_pose(first.body, first.frame), world_pose(second.body, second.frame)
        normal = collide(scratch, first.solid, second.solid, abs(active.gap) + contact.radius)
        for point in part(scratch.points, 0, scratch.point_count):
            if norm(point - active.position) < SAME_POINT * contact.radius and dot(normal, active.normal) > 0.999:
                contact.position, contact.normal = point, normal
                break


@optional_stage(has(Geom))
def weigh_active_contact(world: World, active: ActiveContact, impulses: Table[Real]) -> None:
    """Set the contact's `speed` from the spread speeds, and add its impulse to the joints'."""
    contact = active.contact
    first, second, turn = contact.first.body, contact.second.body, cross(active.normal, contact.normal)
    linear = point_velocity(second.last_dof.response, contact.position - second.anchor.origin)
    linear -= point_velocity(first.last_dof.response, contact.position - first.anchor.origin)
    angular = second.last_dof.response.angular - first.last_dof.response.angular
    if active.is_predicted:
        linear += bend_of(contact) * (0.5 * world.dt)
    active.speed = Spatial(add_cross(angular, angular, turn), add_cross(linear, linear, turn))
    twist, impulse = add_cross(contact.twist, turn, contact.twist), add_cross(contact.impulse, turn, contact.impulse)
    add_contact_wrench(impulses, contact, Spatial(twist, impulse))


@optional_stage(has(Geom))
def add_contact_wrench(entries: Table[Real], contact: Contact, wrench: Spatial) -> None:
    """Add, in the order of `v`, what a wrench at the point does to the second body and its opposite to the first."""
    _add_on(entries, contact.second.body, contact.position, wrench)
    _add_on(entries, contact.first.body, contact.position, -wrench)


@kernel
def _add_on(entries: Table[Real], body: Body, point: Vec3, wrench: Spatial) -> None:
    pushed, dof = pushing_at(wrench.linear, point - body.anchor.origin), body.last_dof
    pushed = Spatial(pushed.angular + wrench.angular, pushed.linear)
    while dof.index >= 0:
        entries[dof.v_index] += power(dof.axis, pushed)
        dof = dof.parent
