"""Closed forms for spheres and capsules. Each adds the points of contact, and returns the normal."""

from robosim.kernels.collision.manifold import add_point
from robosim.kernels.language import clamp, stage
from robosim.kernels.math.algebra import Vec3, X, Y, Z, cross, dot, norm, perpendicular, unit, unrotate
from robosim.kernels.records.scene import Geom, Scene

_NEARLY_PARALLEL = 0.01  # The squared sine below which two capsules touch along a line.


@stage
def touch_round(scene: Scene, first: Geom, second: Geom, margin: float) -> Vec3:
    """Two segments, grown by their radii. A sphere's has no length."""
    a, b, half_a, half_b = first.pose.rotation.z, second.pose.rotation.z, first.size.z, second.size.z
    offset, rounding = second.pose.position - first.pose.position, first.rounding + second.rounding
    cosine, along_a, along_b = dot(a, b), dot(offset, a), dot(offset, b)
    sine_squared = 1.0 - cosine * cosine
    s = clamp((along_a - cosine * along_b) / max(sine_squared, 1e-14), -half_a, half_a)
    t = clamp(s * cosine - along_b, -half_b, half_b)
    s = clamp(t * cosine + along_a, -half_a, half_a)
    between = offset + b * t - a * s
    distance = norm(between)
    scene.clearance = distance - rounding
    if scene.clearance > margin:
        return a
    normal = between * (1.0 / distance)
    if distance < 1e-12 * rounding:  # The axes cross.
        normal = unit(cross(a, b)) if sine_squared > 1e-12 else perpendicular(a)
    start, has_nearest = first.pose.position + normal * first.rounding, False
    low, high = max(along_a - half_b * abs(cosine), -half_a), min(along_a + half_b * abs(cosine), half_a)
    if sine_squared < _NEARLY_PARALLEL and high - low > 0.1 * rounding:
        for end in (low, high):
            apart = dot(offset + b * ((end - along_a) / cosine) - a * end, normal)
            add_point(scene, start + a * end, normal, apart - rounding)
            has_nearest |= apart < distance + 0.1 * first.slop
    if not has_nearest:
        add_point(scene, start + a * s, normal, distance - rounding)
    return normal


@stage
def touch_sphere_box(scene: Scene, sphere: Geom, box: Geom, margin: float) -> Vec3:
    center, size = unrotate(box.pose.rotation, sphere.pose.position - box.pose.position), box.size
    nearest = Vec3(clamp(center.x, -size.x, size.x), clamp(center.y, -size.y, size.y), clamp(center.z, -size.z, size.z))
    distance = norm(nearest - center)
    if distance > 1e-12 * sphere.rounding:
        inward = (nearest - center) * (1.0 / distance)
    else:  # The centre is inside, and leaves through the nearest face.
        distance, inward = -1e300, X
        for axis in (X, Y, Z):
            if abs(dot(center, axis)) - dot(size, axis) > distance:
                distance, inward = abs(dot(center, axis)) - dot(size, axis), -axis if dot(center, axis) > 0.0 else axis
    normal = box.pose.rotation @ inward
    scene.clearance = distance - sphere.rounding
    if scene.clearance <= margin:
        add_point(scene, sphere.pose.position + normal * sphere.rounding, normal, scene.clearance)
    return normal
