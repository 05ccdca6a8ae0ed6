"""Closed forms for spheres and capsules. Each adds the points of contact, and returns the normal."""

from robosim.kernels.collision.narrow.bvh import offset_from_triangle, within
from robosim.kernels.collision.narrow.manifold import add_point
from robosim.kernels.language import Real, clamp, formula, has, maximum, optional_stage, stage
from robosim.kernels.math.algebra import Vec3, X, Y, Z, columns, cross, dot, inverse_rotate, norm, perpendicular, unit
from robosim.kernels.records.solids import NarrowPhaseScratch, Solid, Triangle

_NEARLY_PARALLEL = 0.01  # The squared sine below which two capsules touch along a line.


@formula
def nearest_on_segments(offset: Vec3, a: Vec3, b: Vec3, half_a: Real, half_b: Real) -> tuple[Real, Vec3]:
    """Return where along the first of two segments they are nearest, and the way from there to the second."""
    cosine, along_a, along_b = dot(a, b), dot(offset, a), dot(offset, b)
    s = clamp((along_a - cosine * along_b) / maximum(1.0 - cosine * cosine, 1e-14), -half_a, half_a)
    t = clamp(s * cosine - along_b, -half_b, half_b)
    s = clamp(t * cosine + along_a, -half_a, half_a)
    return s, offset + b * t - a * s


@stage
def collide_capsules(scratch: NarrowPhaseScratch, first: Solid, second: Solid, margin: float) -> Vec3:
    """Two segments, grown by their radii. A sphere's has no length."""
    a, b, half_a, half_b = first.pose.rotation.z, second.pose.rotation.z, first.size.z, second.size.z
    offset, rounding = second.pose.position - first.pose.position, first.rounding + second.rounding
    (s, between), cosine, along_a = nearest_on_segments(offset, a, b, half_a, half_b), dot(a, b), dot(offset, a)
    sine_squared = 1.0 - cosine * cosine
    distance = norm(between)
    scratch.clearance = distance - rounding
    if scratch.clearance > margin:
        return a
    normal = between * (1.0 / distance)
    if distance < 1e-12 * rounding:  # The axes cross.
        normal = unit(cross(a, b)) if sine_squared > 1e-12 else perpendicular(a)
    start, has_nearest = first.pose.position + normal * first.rounding, False
    low, high = max(along_a - half_b * abs(cosine), -half_a), min(along_a + half_b * abs(cosine), half_a)
    if sine_squared < _NEARLY_PARALLEL and high - low > 0.1 * rounding:
        for end in (low, high):
            apart = dot(offset + b * ((end - along_a) / cosine) - a * end, normal)
            add_point(scratch, start + a * end, normal, apart - rounding)
            has_nearest |= apart < distance + 0.1 * first.slop
    if not has_nearest:
        add_point(scratch, start + a * s, normal, distance - rounding)
    return normal


@stage
def collide_sphere_box(scratch: NarrowPhaseScratch, sphere: Solid, box: Solid, margin: float) -> Vec3:
    center, size = inverse_rotate(box.pose.rotation, sphere.pose.position - box.pose.position), box.size
    nearest = within(center, size)
    distance = norm(nearest - center)
    if distance > 1e-12 * sphere.rounding:
        inward = (nearest - center) * (1.0 / distance)
    else:  # The centre is inside, and leaves through the nearest face.
        distance, inward = -1e300, X
        for axis in (X, Y, Z):
            if abs(dot(center, axis)) - dot(size, axis) > distance:
                distance, inward = abs(dot(center, axis)) - dot(size, axis), -axis if dot(center, axis) > 0.0 else axis
    normal = box.pose.rotation @ inward
    scratch.clearance = distance - sphere.rounding
    if scratch.clearance <= margin:
        add_point(scratch, sphere.pose.position + normal * sphere.rounding, normal, scratch.clearance)
    return normal


@optional_stage(has(Triangle))
def collide_sphere_triangle(scratch: NarrowPhaseScratch, sphere: Solid, triangle: Solid, margin: float) -> Vec3:
    offset = offset_from_triangle(triangle.corners, sphere.pose.position - triangle.pose.position)
    distance, (a, b, _) = norm(offset), columns(triangle.corners)
    normal = offset * (-1.0 / distance) if distance > 1e-12 * sphere.rounding else -unit(cross(a, b))
    scratch.clearance = distance - sphere.rounding - triangle.rounding
    if scratch.clearance <= margin:
        add_point(scratch, sphere.pose.position + normal * sphere.rounding, normal, scratch.clearance)
    return normal
