"""Turns the near pairs that are due into contacts. Lanes rule out what they can, and the rest goes world by world."""

from robosim.kernels.collision.broad_phase import list_near_pairs
from robosim.kernels.collision.carriers import CUSHION, HASTE, place_geom, relative_motion
from robosim.kernels.collision.memory import recall_impulses
from robosim.kernels.collision.narrow.meshes import SLOW, touch_mesh
from robosim.kernels.collision.narrow.pairs import SCISSORS, find_touches, scissors
from robosim.kernels.collision.narrow.round_pairs import nearest_on_segments
from robosim.kernels.collision.narrow.shapes import extent
from robosim.kernels.collision.narrow.touching import has_closed_form
from robosim.kernels.language import (
    Mask,
    Real,
    any_lane,
    has,
    kernel,
    lane_count,
    maximum,
    minimum,
    no,
    only,
    optional_stage,
    part,
    pick,
    select,
    stage,
)
from robosim.kernels.math.algebra import ZERO, Z, dot, norm, unrotate
from robosim.kernels.math.spatial import Spatial
from robosim.kernels.records.scene import Contact, Geom, Near, Scene, Surface
from robosim.kernels.records.solids import Parting, Triangle
from robosim.tables.kinds import GeomKind

_DOUBTS = 8.0  # A gap is measured anew if it is within so many times the room that turning may have taken.
_SURPRISES = 4.0  # A pair's travel changes by less than so many times those of its carriers.
# What moves fast is lifted out later: by a share of its travel in a step, up to so many slops and the cushion.
_UNSEEN, _MOST_UNSEEN = 0.05, 20.0


@stage
def find_contacts(scene: Scene, dt: float, is_solved: bool, wanted: Mask) -> Mask:
    """Add the contacts of the pairs that may meet within the step and have none yet, or set `is_full`.

    That is judged by the present speeds, or by the spread ones once the step `is_solved`. Return where some are new.
    """
    if not scene.is_listed:
        list_near_pairs(scene)
    found, has_close_pairs, moment = False, False, float(scene.moment)
    for near in scene.near:
        one, other = near.one, near.other
        gap = near.due - one.odometer - other.odometer
        is_outrun = False
        if is_solved and near.first.solid.kind == GeomKind.TRIANGLES:
            is_outrun = _drop_if_outrun(scene, near, dt, wanted & (near.touched_at == moment))
        is_due = wanted & no(gap > one.reach + other.reach) & (near.touched_at != moment)
        if any_lane(is_due):
            is_new = near.measured_at != scene.moment or any_lane(is_outrun)
            if is_new or any_lane(is_due & no(gap > near.margin + _SURPRISES * (one.surprise + other.surprise))):
                _examine(scene, near, gap, dt, is_solved, is_due)
            found |= is_outrun | (is_due & (near.touched_at == moment))
            has_close_pairs |= is_due & (near.touched_at != moment)
    scene.has_close_pairs = has_close_pairs
    return found


@optional_stage(has(Triangle))
def _drop_if_outrun(scene: Scene, near: Near, dt: float, wanted: Mask) -> Mask:
    """Drop a mesh's contacts where a blow takes the other shape beyond the triangles that were searched."""
    motion, lever = relative_motion(near.first, near.second, True)
    travel = dt * (norm(motion.linear) + norm(motion.angular) * lever)
    wanted &= travel > maximum(near.margin, SLOW * near.second.solid.inner_radius)
    if any_lane(wanted):
        near.touched_at, near.margin = select(wanted, 0.0, near.touched_at), select(wanted, travel, near.margin)
        for contact in part(scene.contacts, 0, scene.contact_count):
            if contact.first is near.first and contact.second is near.second:
                contact.is_present, contact.is_engaged = (
                    contact.is_present & no(wanted),
                    contact.is_engaged & no(wanted),
                )
                contact.impulse, contact.twist = (
                    select(wanted, ZERO, contact.impulse),
                    select(wanted, ZERO, contact.twist),
                )
                contact.gap, contact.spent = select(wanted, 1.0, contact.gap), select(wanted, ZERO, contact.spent)
                contact.first.body.mechanism.is_solved &= no(wanted)
                contact.second.body.mechanism.is_solved &= no(wanted)
    return wanted


@stage
def _examine(scene: Scene, near: Near, least_gap: Real, dt: float, is_solved: bool, wanted: Mask) -> None:
    """Try ever dearer ways to show that a pair stays apart. Failing all, add its contacts."""
    first, second, bench = near.first, near.second, scene.bench
    a, b, haste, cushion = first.solid, second.solid, 1.0 if is_solved else HASTE, scene.cushion
    if is_solved or first.body.mechanism is second.body.mechanism:
        cushion = CUSHION
    motion, lever = relative_motion(first, second, is_solved)
    travel = dt * (norm(motion.linear) + norm(motion.angular) * lever)
    margin = minimum(haste * travel + cushion, near.one.reach + near.other.reach)
    if not is_solved:
        near.margin, near.measured_at = haste * travel + cushion, scene.moment
    wanted &= no(least_gap > margin)
    if not any_lane(wanted) or (first.body.mechanism.is_asleep and second.body.mechanism.is_asleep):
        return
    place_geom(scene, first)
    place_geom(scene, second)
    scene.pair_tests += 1
    odometers, enough = near.one.odometer + near.other.odometer - min(a.slop, b.slop), margin + a.slop
    is_general = not has_closed_form(a, b)
    if is_general or (lane_count(scene) > 1 and a.kind != GeomKind.TRIANGLES):
        gap = _parted_gap(near, enough, wanted) if is_general else _simple_gap(first, second)
        near.due = select(wanted, odometers + gap, near.due)
        wanted &= no(gap > enough)
    start, motion, travel = scene.contact_count, motion * dt, near.one.travel + near.other.travel
    if is_general and any_lane(wanted):
        wanted &= no(_still_passes(near, motion, margin, haste, cushion))
    for lane in range(lane_count(scene) if any_lane(wanted) else 0):
        if pick(wanted, lane):
            a.pose, b.pose = pick(first.pose, lane), pick(second.pose, lane)
            bench.motion, bench.travel = pick(motion, lane), pick(travel, lane)
            if a.kind == GeomKind.TRIANGLES:
                touch_mesh(bench, a, b, pick(margin, lane), haste, pick(cushion, lane))
            else:
                find_touches(bench, a, b, pick(margin, lane), haste, pick(cushion, lane))
            near.due = select(only(scene, lane), odometers + bench.clearance, near.due)
            if is_general:
                near.parting = select(only(scene, lane), bench.parting, near.parting)
            if bench.touch_count:
                near.touched_at = select(only(scene, lane), float(scene.moment), near.touched_at)
                take_touches(scene, first, second, near.surface, start, only(scene, lane))
    if scene.contact_count > start:
        recall_impulses(part(scene.contacts, start, scene.contact_count - start), first, second)


@kernel
def _simple_gap(first: Geom, second: Geom) -> Real:
    """Return a gap that a pair with a closed form has at least."""
    a, b, offset = first.solid, second.solid, second.pose.position - first.pose.position
    axis = first.pose.rotation.z
    if a.kind == GeomKind.PLANE:
        n = unrotate(second.pose.rotation, axis)
        return dot(offset, axis) - (abs(n.x) * b.size.x + abs(n.y) * b.size.y + abs(n.z) * b.size.z) - b.rounding
    if b.kind == GeomKind.BOX:
        return norm(offset) - a.radius - b.radius
    between = nearest_on_segments(offset, axis, second.pose.rotation.z, a.size.z, b.size.z)[1]
    return norm(between) - a.rounding - b.rounding


@kernel
def _parted_gap(near: Near, enough: Real, wanted: Mask) -> Real:
    """Return a gap that the pair has at least, along the axis that last parted it and has turned with the first."""
    first, second, last = near.first, near.second, near.parting
    axis = first.pose.rotation @ last.first_axis
    seen, rounding = unrotate(second.pose.rotation, axis), first.solid.rounding + second.solid.rounding
    room = dot(second.pose.position - first.pose.position, axis) - last.first_extent - rounding
    doubt, reach = second.solid.radius * norm(seen - last.second_axis), last.second_extent
    is_stale = wanted & (abs(room - reach - enough) < _DOUBTS * doubt)
    if any_lane(is_stale):
        for lane in range(lane_count(near)):
            if pick(is_stale, lane):
                reach = select(only(near, lane), extent(second.solid, -pick(seen, lane)), reach)
        near.parting = Parting(last.first_axis, select(is_stale, seen, last.second_axis), last.first_extent, reach)
    return room - reach - select(is_stale, 0.0, doubt)


@kernel
def _still_passes(near: Near, motion: Spatial, margin: Real, haste: float, cushion: Real) -> Mask:
    """Say where the last parting shows, with room to spare, that `find_touches` would take the pair for scissors."""
    first, second, last, a, b = near.first, near.second, near.parting, near.first.solid, near.second.solid
    offset = second.pose.position - first.pose.position
    hinge, closing = scissors(motion, offset, haste, cushion)
    doubt = a.radius * norm(unrotate(first.pose.rotation, hinge) - last.first_axis)
    doubt += b.radius * norm(unrotate(second.pose.rotation, hinge) - last.second_axis)
    gap = dot(offset, hinge) - last.first_extent - last.second_extent - a.rounding - b.rounding - doubt
    return (closing < 0.99 * SCISSORS * margin) & (gap > 1.01 * closing)


@stage
def take_touches(scene: Scene, first: Geom, second: Geom, surface: Surface, start: int, lane: Mask) -> None:
    """Make the bench's touches one world's part of the contacts from `start` on."""
    for index in range(scene.bench.touch_count):
        if start + index == len(scene.contacts):
            scene.is_full = True
            return
        contact, touch = scene.contacts[start + index], scene.bench.touches[index]
        if start + index == scene.contact_count:
            scene.contact_count += 1
            _open(scene, contact, first, second, surface)
        contact.is_present |= lane
        contact.position = select(lane, touch.position, contact.position)
        contact.normal = select(lane, touch.normal, contact.normal)
        contact.gap, contact.room = select(lane, touch.gap, contact.gap), select(lane, touch.room, contact.room)
        contact.squeeze = select(lane, touch.squeeze, contact.squeeze)
        haste = minimum(_UNSEEN * (first.carrier.travel + second.carrier.travel), _MOST_UNSEEN * contact.slop)
        contact.is_sunk = (contact.gap < -contact.slop - minimum(haste, scene.cushion)) & (contact.compliance == 0.0)


@kernel
def _open(scene: Scene, contact: Contact, first: Geom, second: Geom, surface: Surface) -> None:
    """Start a contact that no world has. Without a pair's own surface, the higher priority or larger value counts."""
    a, b = first.surface, second.surface
    contact.compliance = compliance = a.compliance + b.compliance  # Springs in series.
    contact.relaxation = (a.compliance * a.relaxation + b.compliance * b.relaxation) / compliance if compliance else 0.0
    if surface is not scene.surface:
        a = b = surface
    elif a.priority != b.priority:
        a = b = a if a.priority > b.priority else b
    condim = max(a.condim, b.condim)
    contact.sliding = select(condim >= 3, maximum(a.sliding, b.sliding), 0.0) * (
        first.friction_scale * second.friction_scale
    )
    contact.torsional = max(a.torsional, b.torsional) if condim >= 4 else 0.0
    contact.rolling = max(a.rolling, b.rolling) if condim >= 6 else 0.0
    contact.restitution = 0.0 if compliance else max(a.restitution, b.restitution)
    contact.first, contact.second, contact.slop = first, second, min(first.solid.slop, second.solid.slop)
    contact.is_guided = first.carrier.is_guided or second.carrier.is_guided
    contact.radius = min(first.solid.radius, second.solid.radius)
    contact.position, contact.normal, contact.gap, contact.room = second.pose.position, Z, 1.0, 1.0
    contact.squeeze = contact.slowest = contact.outcome = 0.0
    contact.is_present = contact.is_engaged = contact.was_loaded = contact.is_stuck = contact.is_idle = False
    contact.impulse = contact.twist = contact.spent = ZERO
