"""Bodies move along curves within a step, while rows are straight.

Where the curve is known, a row aims along its chord, as a cycle does, so that nothing creeps outwards on a bend.
"""

from robosim.kernels.language import kernel
from robosim.kernels.math.algebra import Vec3, cross, dot, norm
from robosim.kernels.math.spatial import point_acceleration
from robosim.kernels.records.scene import Contact, Geom
from robosim.tables.kinds import GeomKind

_ROLLING = 1e-4  # Radians a step.


@kernel
def _spin(contact: Contact) -> Vec3:
    return contact.second.body.velocity.angular - contact.first.body.velocity.angular


@kernel
def can_foresee(contact: Contact, dt: float) -> bool:
    """Say whether the bodies hardly turn on each other, or one stands on a plane by a corner or a ball."""
    is_even = contact.second.kind != GeomKind.CYLINDER and contact.second.kind != GeomKind.ELLIPSOID
    is_standing = contact.first.kind == GeomKind.PLANE and contact.was_loaded and is_even
    return is_standing or dot(_spin(contact), _spin(contact)) * dt * dt < _ROLLING**2


@kernel
def bend_of(contact: Contact) -> Vec3:
    """Return how the touching points accelerate apart, less the part that a round shape makes up by rolling."""
    first, second, spin = contact.first.body, contact.second.body, _spin(contact)
    bend = point_acceleration(second.velocity, second.acceleration, contact.position - second.anchor.origin)
    bend -= point_acceleration(first.velocity, first.acceleration, contact.position - first.anchor.origin)
    radius = _rolling_radius(contact.first, contact.normal) + _rolling_radius(contact.second, contact.normal)
    return bend + cross(spin, cross(spin, contact.normal)) * radius


@kernel
def _rolling_radius(geom: Geom, normal: Vec3) -> float:
    if geom.kind == GeomKind.CYLINDER:
        return geom.size.x if abs(dot(normal, geom.pose.rotation.z)) < 0.7 else 0.0
    return geom.inner_radius if geom.kind == GeomKind.ELLIPSOID else geom.rounding


@kernel
def charge_for_sinking(contact: Contact, dt: float) -> None:
    """Take the work of lifting out a loaded contact from the turning that sank it, as friction for one step."""
    if contact.was_loaded and contact.is_sunk and not contact.is_stuck:
        friction = min(-contact.gap / (norm(_spin(contact)) * dt), contact.first.radius, contact.second.radius)
        contact.torsional, contact.rolling = max(contact.torsional, friction), max(contact.rolling, friction)
