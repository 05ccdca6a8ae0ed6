"""Any two convex shapes.

GJK needs cores that are apart, but resting ones touch exactly. So they are first shrunk until they part, which
gives a direction. Then they are pulled just apart along it and measured again, which can only improve the
direction, until it settles. The points come from clipping the flattest parts of the two against each other.
"""

from robosim.kernels.algebra import ZERO, Vec3, Z, cross, dot, norm, unit
from robosim.kernels.contacts.gjk import nearest_points
from robosim.kernels.contacts.manifold import add_point
from robosim.kernels.contacts.records import Geom, Scene
from robosim.kernels.contacts.shapes import feature, support
from robosim.kernels.language import Table, kernel, optional_stage, part, stage
from robosim.tables.kinds import GeomKind

_FIRST_SHRINK, _CLEARANCE = 1e-4, 1e-3  # Shares of the shapes' sizes.
_REFINEMENTS = 8


@optional_stage
def touch_convex(scene: Scene, first: Geom, second: Geom, margin: float) -> Vec3:
    """Add the points of contact, and return the normal."""
    far = margin + first.rounding + second.rounding
    normal = _rough_normal(scene, first, second, far + _FIRST_SHRINK * (first.radius + second.radius))
    apart, clearance = _separation(first, second, normal), _CLEARANCE * min(first.radius, second.radius)
    if apart > far:
        return normal
    on_first = ZERO
    for _ in range(_REFINEMENTS):
        nearest = nearest_points(scene.simplex, first, second, 1.0, normal * max(clearance - apart, 0.0), 1e300)
        better, on_first = unit(nearest.offset), nearest.on_first
        if norm(better) == 0.0:
            break
        is_settled = apart >= clearance or dot(better, normal) > 1.0 - 1e-12
        normal, apart = better, _separation(first, second, better)
        if is_settled:
            break
    gap = apart - first.rounding - second.rounding
    if gap <= margin:
        lowest = _add_shared_points(scene, first, second, normal, margin)
        if lowest > gap + 0.1 * min(first.slop, second.slop):
            add_point(scene, first.pose.position + on_first + normal * first.rounding, normal, gap, margin)
    return normal


@kernel
def _separation(first: Geom, second: Geom, normal: Vec3) -> float:
    return dot(second.pose.position - first.pose.position + support(second, -normal) - support(first, normal), normal)


@kernel
def _rough_normal(scene: Scene, first: Geom, second: Geom, far: float) -> Vec3:
    shrink = _FIRST_SHRINK
    while shrink < 2.0:
        offset = nearest_points(scene.simplex, first, second, max(1.0 - shrink, 0.0), ZERO, far).offset
        if norm(offset) > 0.0:
            return unit(offset)
        shrink *= 3.0
    return Z


@stage
def _add_shared_points(scene: Scene, first: Geom, second: Geom, normal: Vec3, margin: float) -> float:
    """Add the corners of the region that both features cover, seen along the normal. Return the least gap."""
    count, face_normal = feature(first, normal, scene.first_feature)
    other_count, other_normal = feature(second, -normal, scene.second_feature)
    reference, incident = part(scene.first_feature, 0, count), part(scene.second_feature, 0, other_count)
    is_flipped = -dot(other_normal, normal) > dot(face_normal, normal) + 1e-6 or (count == 1 and other_count > 1)
    outward = -normal if is_flipped else normal
    if is_flipped:
        reference, incident, face_normal = incident, reference, other_normal
    if len(reference) == 2 and len(incident) == 2:
        along = unit(reference[1] - reference[0])
        if abs(dot(along, unit(incident[1] - incident[0]))) < 0.995 or abs(dot(along, outward)) > 0.1:
            return 1e300
        face_normal = unit(outward - along * dot(along, outward))
        incident = _clip(_clip(incident, reference[0], along, scene.clipped), reference[1], -along, scene.clipped)
    elif len(incident) == 1 or len(reference) < 3:
        return _add_round_point(scene, first, second, normal, margin)
    elif dot(face_normal, outward) < 0.5:
        return 1e300
    else:
        for index in range(len(reference)):
            corner, following = reference[index], reference[(index + 1) % len(reference)]
            incident = _clip(incident, corner, cross(outward, following - corner), scene.clipped)
    lowest = 1e300
    for point in incident:
        apart = dot(point - reference[0], face_normal) / dot(outward, face_normal)
        gap, on_first = apart - first.rounding - second.rounding, point if is_flipped else point - normal * apart
        add_point(scene, on_first + normal * first.rounding, normal, gap, margin)
        lowest = min(lowest, gap)
    return lowest


@kernel
def _add_round_point(scene: Scene, first: Geom, second: Geom, normal: Vec3, margin: float) -> float:
    """A shape that is round all over touches at its support point, which is more exact than GJK's."""
    apart = _separation(first, second, normal)
    on_first = scene.first_feature[0] if _is_round(first) else scene.second_feature[0] - normal * apart
    gap = apart - first.rounding - second.rounding
    add_point(scene, on_first + normal * first.rounding, normal, gap, margin)
    return gap


@kernel
def _is_round(geom: Geom) -> bool:
    return geom.kind == GeomKind.SPHERE or geom.kind == GeomKind.ELLIPSOID


@stage
def _clip(points: Table[Vec3], corner: Vec3, inward: Vec3, room: Table[Vec3]) -> Table[Vec3]:
    """Return the part of a polygon or segment on the inner side of a plane, at the start of `room`."""
    kept, count, size = part(room, len(room) // 2, 0), 0, len(points)
    for index in range(size):
        point, following = points[index], points[(index + 1) % size]
        here, there = dot(point - corner, inward), dot(following - corner, inward)
        if here >= 0.0:
            kept[count], count = point, count + 1
        if here * there < 0.0 and (size > 2 or index == 0):
            kept[count], count = point + (following - point) * (here / (here - there)), count + 1
    count = min(count, len(room) // 4)
    for index in range(count):
        room[index] = kept[index]
    return part(room, 0, count)
