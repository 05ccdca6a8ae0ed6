"""Featherstone's spatial algebra, in world axes about one fixed point."""

from robosim.kernels.language import Real, Value, formula
from robosim.kernels.math.algebra import (
    ZERO,
    Mat3,
    Pose,
    Symmetric,
    Vec3,
    add_cross,
    cross,
    each_times,
    inverse_rotate,
    outer,
    transform_point,
)


class Spatial(Value):
    """A motion (angular and linear velocity) or a wrench (moment and force)."""

    angular: Vec3
    linear: Vec3


class BodyMass(Value):
    """A mass, its centre, and the inertia about it as `smallest_moment` · 1 + a aᵀ + b bᵀ, which is cheap to rotate.

    In the body's own frame, b has no z.
    """

    mass: Real
    center: Vec3
    smallest_moment: Real
    a: Vec3
    b: Vec3


class Inertia(Value):
    """The symmetric 6×6 inertia of an articulated body: [[rotation, coupling], [couplingᵀ, translation]]."""

    rotation: Symmetric
    coupling: Mat3
    translation: Symmetric

    def __matmul__(self, motion: Spatial) -> Spatial:
        C, v = self.coupling, motion.linear
        moment = self.rotation @ motion.angular + C.x * v.x + C.y * v.y + C.z * v.z
        return Spatial(moment, inverse_rotate(C, motion.angular) + self.translation @ v)


class RigidInertia(Value):
    """The inertia of rigid bodies: their mass, its first moment, and their rotational inertia about the origin."""

    mass: Real
    moment: Vec3
    rotation: Symmetric

    def __matmul__(self, motion: Spatial) -> Spatial:
        angular = add_cross(self.rotation @ motion.angular, self.moment, motion.linear)
        return Spatial(angular, add_cross(motion.linear * self.mass, motion.angular, self.moment))


class Centroidal(Value):
    """Bodies taken as one: mass, its centre, inertia, linear and angular momentum, and kinetic energy."""

    mass: Real
    center: Vec3
    inertia: Symmetric
    momentum: Vec3
    spin: Vec3
    energy: Real


STILL = Spatial(ZERO, ZERO)


@formula
def power(motion: Spatial, wrench: Spatial) -> Real:
    # Three short sums and not one long one, since the passes over the tree wait for this.
    products = each_times(motion.angular, wrench.angular) + each_times(motion.linear, wrench.linear)
    return products.x + products.y + products.z


@formula
def turning_about(axis: Vec3, point: Vec3) -> Spatial:
    """Return the motion of a unit turn about a line."""
    return Spatial(axis, cross(point, axis))


@formula
def pushing_at(force: Vec3, point: Vec3) -> Spatial:
    """Return the wrench of a force through a point."""
    return Spatial(cross(point, force), force)


@formula
def add_motion_cross(start: Spatial, a: Spatial, b: Spatial) -> Spatial:
    """Return start + a × b, where a × b is the rate of a motion b that is carried along by a."""
    linear = add_cross(add_cross(start.linear, a.angular, b.linear), a.linear, b.angular)
    return Spatial(add_cross(start.angular, a.angular, b.angular), linear)


@formula
def point_velocity(velocity: Spatial, point: Vec3) -> Vec3:
    return add_cross(velocity.linear, velocity.angular, point)


@formula
def point_acceleration(velocity: Spatial, acceleration: Spatial, point: Vec3) -> Vec3:
    """Return the acceleration of the body's own point that is now at `point`."""
    return add_cross(point_velocity(acceleration, point), velocity.angular, point_velocity(velocity, point))


@formula
def placed_mass(pose: Pose, body: BodyMass) -> BodyMass:
    a, b = pose.rotation @ body.a, pose.rotation @ Vec3(body.b.x, body.b.y, 0.0)
    return BodyMass(body.mass, transform_point(pose, body.center), body.smallest_moment, a, b)


def central_inertia(body: BodyMass) -> Symmetric:
    return (
        Symmetric(body.smallest_moment, body.smallest_moment, body.smallest_moment, 0.0, 0.0, 0.0)
        + outer(body.a, body.a)
        + outer(body.b, body.b)
    )


@formula
def rigid_inertia(body: BodyMass) -> RigidInertia:
    c, h = body.center, body.center * body.mass
    first = Symmetric(h.y * c.y, h.z * c.z, h.x * c.x, -h.x * c.y, -h.x * c.z, -h.y * c.z)
    rotation = central_inertia(body) + first + Symmetric(first.yy, first.zz, first.xx, 0.0, 0.0, 0.0)
    return RigidInertia(body.mass, h, rotation)


@formula
def spatial_inertia(body: BodyMass) -> Inertia:
    m, h, rotation = rigid_inertia(body)
    coupling = Mat3(Vec3(0.0, h.z, -h.y), Vec3(-h.z, 0.0, h.x), Vec3(h.y, -h.x, 0.0))
    return Inertia(rotation, coupling, Symmetric(m, m, m, 0.0, 0.0, 0.0))


@formula
def newton_euler(body: BodyMass, velocity: Spatial, acceleration: Spatial) -> Spatial:
    """Return the wrench that gives a rigid body this acceleration, by the laws of Newton and Euler."""
    central, spin = central_inertia(body), velocity.angular
    force = point_acceleration(velocity, acceleration, body.center) * body.mass
    moment = add_cross(central @ acceleration.angular, spin, central @ spin)
    return Spatial(add_cross(moment, body.center, force), force)


@formula
def without_outer(inertia: Inertia, a: Spatial, b: Spatial) -> Inertia:
    """Return inertia − a bᵀ for parallel wrenches."""
    coupling = Mat3(a.angular * b.linear.x, a.angular * b.linear.y, a.angular * b.linear.z)
    return inertia - Inertia(outer(a.angular, b.angular), coupling, outer(a.linear, b.linear))


@formula
def about(wrench: Spatial, point: Vec3) -> Spatial:
    """Return the same wrench with its moment taken about another point."""
    return Spatial(add_cross(wrench.angular, wrench.linear, point), wrench.linear)
