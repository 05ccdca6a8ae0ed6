"""Turns the near pairs that are due into contacts. Lanes rule out what they can, and the rest goes world by world."""

from robosim.kernels.collision.bounding_spheres import place_geom, relative_motion
from robosim.kernels.collision.broad_phase import list_near_pairs
from robosim.kernels.collision.friction import combine_anisotropic, combined
from robosim.kernels.collision.narrow.dispatch import has_closed_form
from robosim.kernels.collision.narrow.meshes import SLOW, collide_mesh
from robosim.kernels.collision.narrow.pairs import SCISSORS, find_manifold, scissors
from robosim.kernels.collision.narrow.round_pairs import nearest_on_segments
from robosim.kernels.collision.narrow.shapes import extent
from robosim.kernels.collision.warm_start import apply_warm_starts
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
from robosim.kernels.math.algebra import ZERO, Z, dot, inverse_rotate, norm
from robosim.kernels.math.spatial import Spatial
from robosim.kernels.records.scene import BroadPhasePair, Contact, Geom, Scene, Surface
from robosim.kernels.records.solids import SeparatingAxis, Triangle
from robosim.tables.kinds import CombineMode, GeomKind
from robosim.tables.solver_constants import FAST_SLOP_SHARE, GAP_DOUBT, MARGIN_FACTOR, MAX_FAST_SLOPS, TRAVEL_CHANGE


@stage
def find_contacts(scene: Scene, dt: float, is_solved: bool, wanted: Mask) -> Mask:
    """Add the contacts of the pairs that may meet within the step and have none yet, or set `is_full`.

    That is judged by the present speeds, or by the spread ones once the step `is_solved`. Return where some are new.
    """
    if not scene.is_listed:
        list_near_pairs(scene)
    found, has_close_pairs, moment = False, False, float(scene.moment)
    for pair in scene.pairs:
        one, other = pair.one, pair.other
        gap = pair.clear_until - one.traveled - other.traveled
        is_outrun = False
        if is_solved and pair.first.solid.kind == GeomKind.TRIANGLES:
            is_outrun = _drop_if_outrun(scene, pair, dt, wanted & (pair.touched_at == moment))
        is_due = wanted & no(gap > one.reach + other.reach) & (pair.touched_at != moment)
        if any_lane(is_due):
            is_new = pair.measured_at != scene.moment or any_lane(is_outrun)
            if is_new or any_lane(
                is_due & no(gap > pair.margin + TRAVEL_CHANGE * (one.travel_change + other.travel_change))
            ):
                _examine(scene, pair, gap, dt, is_solved, is_due)
            found |= is_outrun | (is_due & (pair.touched_at == moment))
            has_close_pairs |= is_due & (pair.touched_at != moment)
    scene.has_close_pairs = has_close_pairs
    return found


@optional_stage(has(Triangle))
def _drop_if_outrun(scene: Scene, pair: BroadPhasePair, dt: float, wanted: Mask) -> Mask:
    """Drop a mesh's contacts where a blow takes the other shape beyond the triangles that were searched."""
    motion, lever = relative_motion(pair.first, pair.second, True)
    travel = dt * (norm(motion.linear) + norm(motion.angular) * lever)
    wanted &= travel > maximum(pair.margin, SLOW * pair.second.solid.inner_radius)
    if any_lane(wanted):
        pair.touched_at, pair.margin = select(wanted, 0.0, pair.touched_at), select(wanted, travel, pair.margin)
        for contact in part(scene.contacts, 0, scene.contact_count):
            if contact.first is pair.first and contact.second is pair.second:
                contact.is_present, contact.is_active = (
                    contact.is_present & no(wanted),
                    contact.is_active & no(wanted),
                )
                contact.impulse, contact.twist = (
                    select(wanted, ZERO, contact.impulse),
                    select(wanted, ZERO, contact.twist),
                )
                contact.gap, contact.earlier_impulse = (
                    select(wanted, 1.0, contact.gap),
                    select(wanted, ZERO, contact.earlier_impulse),
                )
                contact.first.body.mechanism.is_solved &= no(wanted)
                contact.second.body.mechanism.is_solved &= no(wanted)
    return wanted


@stage
def _examine(scene: Scene, pair: BroadPhasePair, least_gap: Real, dt: float, is_solved: bool, wanted: Mask) -> None:
    """Try ever dearer ways to show that a pair stays apart. Failing all, add its contacts."""
    first, second, scratch = pair.first, pair.second, scene.scratch
    a, b, margin_factor, base_margin = first.solid, second.solid, 1.0 if is_solved else MARGIN_FACTOR, scene.base_margin
    if is_solved or first.body.mechanism is second.body.mechanism:
        base_margin = scene.least_margin
    motion, lever = relative_motion(first, second, is_solved)
    travel = dt * (norm(motion.linear) + norm(motion.angular) * lever)
    margin = minimum(margin_factor * travel + base_margin, pair.one.reach + pair.other.reach)
    if not is_solved:
        pair.margin, pair.measured_at = margin_factor * travel + base_margin, scene.moment
    wanted &= no(least_gap > margin)
    if not any_lane(wanted) or (first.body.mechanism.is_asleep and second.body.mechanism.is_asleep):
        return
    place_geom(scene, first)
    place_geom(scene, second)
    scene.pair_tests += select(wanted, 1.0, 0.0)
    traveled, enough = pair.one.traveled + pair.other.traveled - min(a.slop, b.slop), margin + a.slop
    is_general = not has_closed_form(a, b)
    if is_general or (lane_count(scene) > 1 and a.kind != GeomKind.TRIANGLES):
        gap = _gap_along_last_axis(pair, enough, wanted) if is_general else _simple_gap(first, second)
        pair.clear_until = select(wanted, traveled + gap, pair.clear_until)
        wanted &= no(gap > enough)
    start, motion, travel = scene.contact_count, motion * dt, pair.one.travel + pair.other.travel
    if is_general and any_lane(wanted):
        wanted &= no(_still_passes(pair, motion, margin, margin_factor, base_margin))
    for lane in range(lane_count(scene) if any_lane(wanted) else 0):
        if pick(wanted, lane):
            a.pose, b.pose = pick(first.pose, lane), pick(second.pose, lane)
            scratch.motion, scratch.travel = pick(motion, lane), pick(travel, lane)
            if a.kind == GeomKind.TRIANGLES:
                collide_mesh(scratch, a, b, pick(margin, lane), margin_factor, pick(base_margin, lane))
            else:
                find_manifold(scratch, a, b, pick(margin, lane), margin_factor, pick(base_margin, lane))
            pair.clear_until = select(only(scene, lane), traveled + scratch.clearance, pair.clear_until)
            if is_general:
                pair.separating_axis = select(only(scene, lane), scratch.separating_axis, pair.separating_axis)
            if scratch.manifold_size:
                pair.touched_at = select(only(scene, lane), float(scene.moment), pair.touched_at)
                take_manifold(scene, first, second, pair.surface, start, only(scene, lane))
    if scene.contact_count > start:
        apply_warm_starts(part(scene.contacts, start, scene.contact_count - start), first, second)


@kernel
def _simple_gap(first: Geom, second: Geom) -> Real:
    """Return a gap that a pair with a closed form has at least."""
    a, b, offset = first.solid, second.solid, second.pose.position - first.pose.position
    axis = first.pose.rotation.z
    if a.kind == GeomKind.PLANE:
        n = inverse_rotate(second.pose.rotation, axis)
        return dot(offset, axis) - (abs(n.x) * b.size.x + abs(n.y) * b.size.y + abs(n.z) * b.size.z) - b.rounding
    if b.kind == GeomKind.BOX:
        return norm(offset) - a.radius - b.radius
    between = nearest_on_segments(offset, axis, second.pose.rotation.z, a.size.z, b.size.z)[1]
    return norm(between) - a.rounding - b.rounding


@kernel
def _gap_along_last_axis(pair: BroadPhasePair, enough: Real, wanted: Mask) -> Real:
    """Return a gap that the pair has at least, along the axis that last parted it and has turned with the first."""
    first, second, last = pair.first, pair.second, pair.separating_axis
    axis = first.pose.rotation @ last.first_axis
    seen, rounding = inverse_rotate(second.pose.rotation, axis), first.solid.rounding + second.solid.rounding
    room = dot(second.pose.position - first.pose.position, axis) - last.first_extent - rounding
    doubt, reach = second.solid.radius * norm(seen - last.second_axis), last.second_extent
    size = second.solid.size
    boxed = abs(seen.x) * size.x + abs(seen.y) * size.y + abs(seen.z) * size.z
    # Lanes share the next look at a pair, so there it does not pay to put that off.
    is_stale = wanted & (abs(room - reach - enough) < (GAP_DOUBT if lane_count(pair) == 1 else 1.0) * doubt)
    is_stale &= no(room - boxed > enough)
    if any_lane(is_stale):
        for lane in range(lane_count(pair)):
            if pick(is_stale, lane):
                reach = select(only(pair, lane), extent(second.solid, -pick(seen, lane)), reach)
        pair.separating_axis = SeparatingAxis(
            last.first_axis, select(is_stale, seen, last.second_axis), last.first_extent, reach
        )
    return room - minimum(reach + select(is_stale, 0.0, doubt), boxed)


@kernel
def _still_passes(pair: BroadPhasePair, motion: Spatial, margin: Real, margin_factor: float, base_margin: Real) -> Mask:
    """Say where the last axis shows, with room to spare, that `find_manifold` would take the pair for scissors."""
    first, second, last, a, b = pair.first, pair.second, pair.separating_axis, pair.first.solid, pair.second.solid
    offset = second.pose.position - first.pose.position
    hinge, closing = scissors(motion, offset, margin_factor, base_margin)
    doubt = a.radius * norm(inverse_rotate(first.pose.rotation, hinge) - last.first_axis)
    doubt += b.radius * norm(inverse_rotate(second.pose.rotation, hinge) - last.second_axis)
    gap = dot(offset, hinge) - last.first_extent - last.second_extent - a.rounding - b.rounding - doubt
    return (closing < 0.99 * SCISSORS * margin) & (gap > 1.01 * closing)


@stage
def take_manifold(scene: Scene, first: Geom, second: Geom, surface: Surface, start: int, lane: Mask) -> None:
    """Make the manifold one world's part of the contacts from `start` on."""
    for index in range(scene.scratch.manifold_size):
        if start + index == len(scene.contacts):
            scene.is_full = True
            return
        contact, point = scene.contacts[start + index], scene.scratch.manifold[index]
        if start + index == scene.contact_count:
            scene.contact_count += 1
            _open(scene, contact, first, second, surface)
        contact.is_present |= lane
        contact.position = select(lane, point.position, contact.position)
        contact.normal = select(lane, point.normal, contact.normal)
        contact.gap, contact.slack = select(lane, point.gap, contact.gap), select(lane, point.slack, contact.slack)
        contact.load_depth = select(lane, point.load_depth, contact.load_depth)
        unseen = minimum(FAST_SLOP_SHARE * (first.bounds.travel + second.bounds.travel), MAX_FAST_SLOPS * contact.slop)
        contact.is_penetrating = (contact.gap < -contact.slop - minimum(unseen, scene.base_margin)) & (
            contact.compliance == 0.0
        )


@kernel
def _open(scene: Scene, contact: Contact, first: Geom, second: Geom, surface: Surface) -> None:
    """Start a contact that no world has. A pair's own surface counts, or the higher priority, or a mixture."""
    a, b = first.surface, second.surface
    contact.compliance = compliance = a.compliance + b.compliance  # Springs in series.
    contact.relaxation = (a.compliance * a.relaxation + b.compliance * b.relaxation) / compliance if compliance else 0.0
    contact.surface, contact.margin, contact.soft = surface, a.margin + b.margin, a.softnesses[b.softness_class]
    if surface is not scene.surface:
        a = b = surface
        contact.margin, contact.soft = surface.margin, surface.softnesses[0]
    elif a.priority != b.priority:
        a = b = a if a.priority > b.priority else b
    contact.condim = condim = max(a.condim, b.condim)
    scale = first.friction_scale * second.friction_scale
    mode = max(a.friction_combine, b.friction_combine)
    mode = CombineMode.MAX if a is b else mode if mode else scene.friction_mixing
    contact.sliding = combined(mode, a.sliding, b.sliding) * scale if condim >= 3 else 0.0
    contact.torsional = combined(mode, a.torsional, b.torsional) if condim >= 4 else 0.0
    contact.rolling = combined(mode, a.rolling, b.rolling) if condim >= 6 else 0.0
    contact.is_anisotropic = condim >= 3 and (a.has_direction or b.has_direction)
    if contact.is_anisotropic:
        combine_anisotropic(contact, a, b, mode, scale)
    mode = max(a.restitution_combine, b.restitution_combine)
    mode = CombineMode.MAX if a is b or not mode else mode
    contact.restitution = 0.0 if compliance else combined(mode, a.restitution, b.restitution)
    contact.first, contact.second, contact.slop = first, second, min(first.solid.slop, second.solid.slop)
    contact.has_mocap = first.bounds.has_mocap or second.bounds.has_mocap
    contact.radius = min(first.solid.radius, second.solid.radius)
    contact.position, contact.normal, contact.gap, contact.slack = second.pose.position, Z, 1.0, 1.0
    contact.load_depth = contact.target_speed = contact.solved_speed = 0.0
    contact.is_present = contact.is_active = contact.was_loaded = contact.is_stuck = contact.is_idle = False
    contact.impulse = contact.twist = contact.earlier_impulse = ZERO
