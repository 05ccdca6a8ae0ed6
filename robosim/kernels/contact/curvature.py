"""Bodies move along curves within a step, while rows are straight.

Where the curve is known, a row aims along its chord, as a cycle does, so that nothing creeps outwards on a bend.
"""

from robosim.kernels.language import Mask, any_lane, kernel, maximum, minimum, select
from robosim.kernels.math.algebra import Vec3, cross, dot, each_times, inverse_rotate, norm
from robosim.kernels.math.spatial import point_acceleration, point_velocity
from robosim.kernels.records.scene import Contact, Geom
from robosim.tables.kinds import GeomKind
from robosim.tables.solver_constants import ROLLING_TURN, SPINNING_TURN


@kernel
def _spin(contact: Contact) -> Vec3:
    return contact.second.body.velocity.angular - contact.first.body.velocity.angular


@kernel
def _is_on_a_face(contact: Contact) -> Mask:
    normal = inverse_rotate(contact.first.pose.rotation, contact.normal)
    is_along_an_axis = maximum(maximum(abs(normal.x), abs(normal.y)), abs(normal.z)) > 1.0 - 1e-9
    return is_along_an_axis & (contact.first.solid.kind == GeomKind.BOX)


@kernel
def can_predict(contact: Contact, dt: float) -> Mask:
    """Say whether the bodies hardly turn on each other, or one stands on a flat face by a corner or a smooth curve."""
    is_even = contact.second.solid.kind != GeomKind.CYLINDER
    is_flat = contact.first.solid.kind == GeomKind.PLANE and is_even
    if contact.second.solid.kind == GeomKind.ELLIPSOID and contact.first.body.last_dof.index < 0:
        is_flat |= _is_on_a_face(contact)
    is_standing = contact.was_loaded & is_flat
    return is_standing | (dot(_spin(contact), _spin(contact)) * dt * dt < ROLLING_TURN**2)


@kernel
def bend_of(contact: Contact) -> Vec3:
    """Return how the touching points accelerate apart, less the part that a round shape makes up by rolling."""
    first, second, spin = contact.first.body, contact.second.body, _spin(contact)
    bend = point_acceleration(second.velocity, second.acceleration, contact.position - second.anchor.origin)
    bend -= point_acceleration(first.velocity, first.acceleration, contact.position - first.anchor.origin)
    normal, tilt = contact.normal, cross(spin, contact.normal)
    return bend + cross(spin, _rolled(contact.first, normal, tilt) + _rolled(contact.second, normal, tilt))


@kernel
def _rolled(geom: Geom, normal: Vec3, tilt: Vec3) -> Vec3:
    """Return how fast the point of contact wanders over a shape whose normal turns at this rate."""
    solid, R = geom.solid, geom.pose.rotation
    if solid.kind == GeomKind.CYLINDER:
        return tilt * select(abs(dot(normal, R.z)) < 0.7, solid.size.x, 0.0)
    if solid.kind == GeomKind.ELLIPSOID:  # It is the unit sphere, stretched.
        n, t = each_times(solid.size, inverse_rotate(R, normal)), each_times(solid.size, inverse_rotate(R, tilt))
        return R @ each_times(solid.size, t - n * (dot(n, t) / dot(n, n))) * (1.0 / norm(n))
    return tilt * solid.rounding


@kernel
def cancel_friction_work(contact: Contact, dt: float, wanted: Mask) -> None:
    """Friction that holds a wandering point of a spinning body can do work. Torsion takes just that back."""
    spin = abs(dot(_spin(contact), contact.normal))
    wanted &= contact.was_loaded & (spin * dt > SPINNING_TURN) & (not contact.has_mocap)
    if any_lane(wanted):
        first, second, load = contact.first.body, contact.second.body, dot(contact.impulse, contact.normal)
        slip = point_velocity(second.velocity, contact.position - second.anchor.origin)
        slip -= point_velocity(first.velocity, contact.position - first.anchor.origin)
        lever = minimum(dot(contact.impulse - contact.normal * load, slip) / (load * spin), contact.radius)
        contact.torsional = select(wanted & (lever > contact.torsional), lever, contact.torsional)
