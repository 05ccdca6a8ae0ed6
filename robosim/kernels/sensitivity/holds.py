"""The contacts that push, and how their points, normals and gaps follow a slight move of the bodies."""

from robosim.kernels.collision.narrow.touching import has_closed_form, touch
from robosim.kernels.contact.curves import bend_of, can_foresee
from robosim.kernels.language import Real, Table, has, kernel, optional_stage, part
from robosim.kernels.math.algebra import Vec3, add_cross, cross, dot, norm, place, unrotate
from robosim.kernels.math.spatial import Spatial, point_velocity, power, pushing_at
from robosim.kernels.records.derivatives import Hold
from robosim.kernels.records.mechanism import Body
from robosim.kernels.records.scene import Contact, Geom
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import world_pose
from robosim.tables.kinds import GeomKind

_SAME_POINT = 1e-3  # As a share of the smaller radius.


@kernel
def _larger_and_smaller(contact: Contact) -> tuple[Geom, Geom, float]:
    """The number takes the normal from the point of contact to the smaller geom's core."""
    first, second = contact.first, contact.second
    if first.solid.kind == GeomKind.PLANE or first.solid.radius >= second.solid.radius:
        return first, second, second.solid.rounding
    return second, first, -first.solid.rounding


@optional_stage(has(Geom))
def find_holds(world: World) -> int:
    """Fill `world.holds`, and return their number."""
    count = 0
    for contact in part(world.scene.contacts, 0, world.scene.contact_count):
        if dot(contact.impulse, contact.normal) > 0.0:
            hold, count = world.holds[count], count + 1
            larger, smaller, inward = _larger_and_smaller(contact)
            body = smaller.body
            hold.contact, hold.is_foreseen = contact, can_foresee(contact, world.dt)
            hold.position, hold.normal, hold.gap = contact.position, contact.normal, contact.gap
            core = contact.position + contact.normal * inward - body.anchor.origin
            hold.core = unrotate(body.pose.rotation, core - body.pose.position)
            hold.facing = unrotate(larger.body.pose.rotation, contact.normal)
    return count


@optional_stage(has(Geom))
def move_hold(world: World, hold: Hold) -> None:
    """Put the contact where the moved bodies have it. Without a closed form, the smaller carries the point."""
    contact, bench = hold.contact, world.scene.bench
    larger, smaller, inward = _larger_and_smaller(contact)
    contact.normal = larger.body.pose.rotation @ hold.facing
    contact.position = place(smaller.body.pose, hold.core) + smaller.body.anchor.origin - contact.normal * inward
    first, second = contact.first, contact.second
    if has_closed_form(first.solid, second.solid):
        first.solid.pose, second.solid.pose = world_pose(first.body, first.frame), world_pose(second.body, second.frame)
        normal = touch(bench, first.solid, second.solid, abs(hold.gap) + contact.radius)
        for point in part(bench.points, 0, bench.point_count):
            if norm(point - hold.position) < _SAME_POINT * contact.radius and dot(normal, hold.normal) > 0.999:
                contact.position, contact.normal = point, normal
                break


@optional_stage(has(Geom))
def weigh_hold(world: World, hold: Hold, impulses: Table[Real]) -> None:
    """Set the hold's `speed` from the spread speeds, and add its impulse to the joints'."""
    contact = hold.contact
    first, second, turn = contact.first.body, contact.second.body, cross(hold.normal, contact.normal)
    linear = point_velocity(second.last_dof.response, contact.position - second.anchor.origin)
    linear -= point_velocity(first.last_dof.response, contact.position - first.anchor.origin)
    angular = second.last_dof.response.angular - first.last_dof.response.angular
    if hold.is_foreseen:
        linear += bend_of(contact) * (0.5 * world.dt)
    hold.speed = Spatial(add_cross(angular, angular, turn), add_cross(linear, linear, turn))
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
    while dof.place >= 0:
        entries[dof.v_index] += power(dof.axis, pushed)
        dof = dof.parent
