"""Turns the near pairs that are due into contacts."""

from robosim.kernels.collision.broad_phase import list_near_pairs
from robosim.kernels.collision.carriers import pair_reach, place_geom, relative_motion
from robosim.kernels.collision.manifold import deepest_point
from robosim.kernels.collision.memory import recall_impulses
from robosim.kernels.collision.narrow_phase import has_closed_form, touch, touch_in_motion
from robosim.kernels.collision.shapes import separation, support
from robosim.kernels.language import kernel, part, stage
from robosim.kernels.math.algebra import ZERO, Vec3, dot, norm, unit, unrotate
from robosim.kernels.records.scene import Geom, Near, Parting, Scene, Surface
from robosim.tables.kinds import GeomKind

# A gap below this share of the slop carries load.
TOUCHING = 0.5
# So does a point that a tilt of so many radians and metres would close: real faces give that much.
# It counts as squeezed by up to half as much as the deepest point of its pair.
_FLAT_ANGLE, _FLAT_GAP = 1e-3, 2e-5
_DOUBTS = 8.0  # A gap is measured anew unless it has so many times the room that turning may have taken.
# What moves fast is lifted out later: by a share of its travel in a step, up to so many slops.
_UNSEEN, _MOST_UNSEEN = 0.02, 3.0
_SCISSORS = 0.25
_HEART = 0.5  # As a share of the inner radius.


@stage
def find_contacts(scene: Scene, dt: float, is_solved: bool) -> None:
    """Add the contacts of the pairs that may meet within the step and have none yet, or set `is_full`.

    That is judged by the present speeds, or by the spread ones once the step `is_solved`.
    """
    if not scene.is_listed:
        list_near_pairs(scene)
    scene.has_close_pairs = False
    for near in scene.near:
        one, other = near.one, near.other
        gap = near.due - one.odometer - other.odometer
        if not gap > one.reach + other.reach and near.touched_at != scene.moment:
            _examine(scene, near, gap, dt, is_solved)
            scene.has_close_pairs |= near.touched_at != scene.moment


@stage
def _examine(scene: Scene, near: Near, least_gap: float, dt: float, is_solved: bool) -> None:
    """Try ever dearer ways to show that a pair stays apart. Failing all, add its contacts."""
    first, second = near.first, near.second
    motion, lever = relative_motion(first, second, is_solved)
    travel = dt * (norm(motion.linear) + norm(motion.angular) * lever)
    margin = min(pair_reach(scene, first, second, travel, is_solved), near.one.reach + near.other.reach)
    if least_gap > margin or (first.body.mechanism.is_asleep and second.body.mechanism.is_asleep):
        return
    place_geom(scene, first)
    place_geom(scene, second)
    scene.pair_tests += 1
    odometers = near.one.odometer + near.other.odometer - min(first.slop, second.slop)
    if not has_closed_form(first, second):
        gap = _parted_gap(near, margin + first.slop)
        near.due = odometers + gap
        if gap > margin + first.slop:
            return
        # The blades of scissors pass each other quickly and closely, but never close in along their hinge.
        hinge = unit(motion.angular)
        hinge = hinge if dot(hinge, second.pose.position - first.pose.position) > 0.0 else -hinge
        closing = pair_reach(scene, first, second, dt * abs(dot(motion.linear, hinge)), is_solved)
        if closing < _SCISSORS * margin and _gap_along(first, second, hinge) > closing:
            return
    normal = touch_in_motion(scene, first, second, margin, dt)
    near.due = odometers + scene.clearance
    if not has_closed_form(first, second):
        _part_along(near, normal)
    if scene.point_count:
        near.touched_at, start = scene.moment, scene.contact_count
        if near.surface is scene.surface:
            _mix(scene.surface, first.surface, second.surface)
        add_contacts(scene, first, second, near.surface, normal)
        recall_impulses(part(scene.contacts, start, scene.contact_count - start), first, second)
        if scene.point_count < 4 and first.kind != GeomKind.PLANE:
            _guard_heart(scene, near, margin, dt)


@kernel
def _part_along(near: Near, axis: Vec3) -> None:
    first, second = near.first, near.second
    axes = unrotate(first.pose.rotation, axis), unrotate(second.pose.rotation, axis)
    near.parting = Parting(axes[0], axes[1], dot(support(first, axis), axis), -dot(support(second, -axis), axis))


@kernel
def _parted_gap(near: Near, enough: float) -> float:
    """Return a gap that the pair has at least, along the axis that last parted it and has turned with the first."""
    first, second, last = near.first, near.second, near.parting
    axis = first.pose.rotation @ last.first_axis
    seen = unrotate(second.pose.rotation, axis)
    room = dot(second.pose.position - first.pose.position, axis) - last.first_extent - first.rounding - second.rounding
    gap, doubt = room - last.second_extent, second.radius * norm(seen - last.second_axis)
    if gap - enough > _DOUBTS * doubt:
        return gap - doubt
    near.parting = Parting(last.first_axis, seen, last.first_extent, -dot(support(second, -axis), axis))
    return room - near.parting.second_extent


@kernel
def _gap_along(first: Geom, second: Geom, axis: Vec3) -> float:
    return separation(first, second, axis) - first.rounding - second.rounding


@kernel
def _mix(mixed: Surface, first: Surface, second: Surface) -> None:
    """Take the surface of the higher priority, or the larger values of the two."""
    if first.priority != second.priority:
        first = second = first if first.priority > second.priority else second
    mixed.sliding, mixed.condim = max(first.sliding, second.sliding), max(first.condim, second.condim)
    mixed.torsional, mixed.rolling = max(first.torsional, second.torsional), max(first.rolling, second.rolling)
    mixed.restitution = max(first.restitution, second.restitution)


@stage
def _guard_heart(scene: Scene, near: Near, margin: float, dt: float) -> None:
    """Keep a ball at the centre of the smaller geom outside the other, if the step is long for its thickness.

    A thin shape that turns can sink in beside its contacts. With its centre outside, it leaves the way it came.
    """
    first, second, heart = near.first, near.second, scene.heart
    small, large = (first, second) if first.radius < second.radius else (second, first)
    if small.kind != GeomKind.SPHERE and margin > _HEART * small.inner_radius:
        heart.kind, heart.body, heart.carrier, heart.pose = GeomKind.SPHERE, small.body, small.carrier, small.pose
        heart.radius = heart.rounding = max(_HEART * small.inner_radius, small.slop)
        heart.slop = small.slop
        touch(scene, heart, large, margin)
        if scene.point_count and scene.clearance > -0.5 * heart.radius:
            add_contacts(scene, small, large, near.surface, touch_in_motion(scene, heart, large, margin, dt))


@stage
def add_contacts(scene: Scene, first: Geom, second: Geom, surface: Surface, normal: Vec3) -> None:
    """Make a contact of each of the scene's points."""
    if scene.contact_count + scene.point_count > len(scene.contacts):
        scene.is_full = True
        return
    slop, deepest, a, b = min(first.slop, second.slop), deepest_point(scene, 0.0), first.surface, second.surface
    compliance = a.compliance + b.compliance  # Springs in series.
    relaxation = (a.compliance * a.relaxation + b.compliance * b.relaxation) / compliance if compliance else 0.0
    haste = min(_UNSEEN * (first.carrier.travel + second.carrier.travel), _MOST_UNSEEN * slop)
    for index in range(scene.point_count):
        contact, gap, level = scene.contacts[scene.contact_count + index], scene.gaps[index], TOUCHING * slop
        if scene.gaps[deepest] < level:
            level += min(_FLAT_ANGLE * norm(scene.points[index] - scene.points[deepest]), _FLAT_GAP)
        contact.first, contact.second, contact.slop = first, second, slop
        contact.position, contact.normal = scene.points[index], normal
        contact.gap, contact.room = gap, 0.0 if gap < level else gap
        contact.squeeze = -gap if gap <= 0.0 else -0.5 * min(scene.gaps[deepest], 0.0) * max(1.0 - gap / level, 0.0)
        contact.is_sunk = gap < -slop - haste and compliance == 0.0
        contact.sliding = surface.sliding if surface.condim >= 3 else 0.0
        contact.torsional = surface.torsional if surface.condim >= 4 else 0.0
        contact.rolling = surface.rolling if surface.condim >= 6 else 0.0
        contact.compliance, contact.relaxation = compliance, relaxation
        contact.restitution = 0.0 if compliance else surface.restitution
        contact.is_engaged = contact.was_loaded = contact.is_stuck = contact.is_idle = False
        contact.impulse = contact.twist = contact.spent = ZERO
    scene.contact_count += scene.point_count
