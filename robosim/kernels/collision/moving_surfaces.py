"""Surfaces that move while their shapes stand still, such as belts and turntables."""

from robosim.kernels.language import has, kernel, optional_stage
from robosim.kernels.math.algebra import Vec3, dot
from robosim.kernels.math.spatial import Spatial, point_velocity
from robosim.kernels.records.scene import Contact, Geom, Scene


@optional_stage(has(Scene, "has_moving_surfaces"))
def surface_slip(contact: Contact) -> Spatial:
    """Return how the second surface moves on the first: about the normal, and at right angles to it."""
    motion = _velocity_at(contact.second, contact.position) - _velocity_at(contact.first, contact.position)
    normal = contact.normal
    return Spatial(normal * dot(motion.angular, normal), motion.linear - normal * dot(motion.linear, normal))


@kernel
def _velocity_at(geom: Geom, point: Vec3) -> Spatial:
    R, own = geom.pose.rotation, geom.surface.velocity
    turned = Spatial(R @ own.angular, R @ own.linear)
    return Spatial(turned.angular, point_velocity(turned, point - geom.pose.position))
