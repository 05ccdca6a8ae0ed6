"""Bodies move along curves within a step, while rows are straight.

Where the curve is known, a row aims along its chord, as a cycle does, so that nothing creeps outwards on a bend.
"""

from robosim.kernels.language import Mask, Real, any_lane, kernel, maximum, minimum, no, select
from robosim.kernels.math.algebra import Vec3, cross, dot, norm
from robosim.kernels.math.spatial import point_acceleration
from robosim.kernels.records.scene import Contact, Geom
from robosim.tables.kinds import GeomKind

_ROLLING = 1e-4  # Radians a step.


@kernel
def _spin(contact: Contact) -> Vec3:
    return contact.second.body.velocity.angular - contact.first.body.velocity.angular


@kernel
def can_foresee(contact: Contact, dt: float) -> Mask:
    """Say whether the bodies hardly turn on each other, or one stands on a plane by a corner or a ball."""
    kind = contact.second.solid.kind
    is_even = kind != GeomKind.CYLINDER and kind != GeomKind.ELLIPSOID
    is_standing = contact.was_loaded & (contact.first.solid.kind == GeomKind.PLANE and is_even)
    return is_standing | (dot(_spin(contact), _spin(contact)) * dt * dt < _ROLLING**2)


@kernel
def bend_of(contact: Contact) -> Vec3:
    """Return how the touching points accelerate apart, less the part that a round shape makes up by rolling."""
    first, second, spin = contact.first.body, contact.second.body, _spin(contact)
    bend = point_acceleration(second.velocity, second.acceleration, contact.position - second.anchor.origin)
    bend -= point_acceleration(first.velocity, first.acceleration, contact.position - first.anchor.origin)
    radius = _rolling_radius(contact.first, contact.normal) + _rolling_radius(contact.second, contact.normal)
    return bend + cross(spin, cross(spin, contact.normal)) * radius


@kernel
def _rolling_radius(geom: Geom, normal: Vec3) -> Real:
    solid = geom.solid
    if solid.kind == GeomKind.CYLINDER:
        return select(abs(dot(normal, geom.pose.rotation.z)) < 0.7, solid.size.x, 0.0)
    return solid.inner_radius if solid.kind == GeomKind.ELLIPSOID else solid.rounding


@kernel
def charge_for_sinking(contact: Contact, dt: float, wanted: Mask) -> None:
    """Take the work of lifting out a loaded contact from the turning that sank it, as friction for one step."""
    wanted &= contact.was_loaded & contact.is_sunk & no(contact.is_stuck)
    if any_lane(wanted):
        friction = select(wanted, minimum(-contact.gap / (norm(_spin(contact)) * dt), contact.radius), 0.0)
        contact.torsional, contact.rolling = maximum(contact.torsional, friction), maximum(contact.rolling, friction)
