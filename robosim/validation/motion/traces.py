"""From a recording to what the rules look at: each joint's position, velocity and effort, beside its limits."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from robosim.description import Joint, JointType
from robosim.description.phrases import listed
from robosim.description.tree import is_continuous
from robosim.robot import Robot
from robosim.spatial import Array
from robosim.trajectory.logs.recording import Recording, nearest_samples
from robosim.validation.motion import loops
from robosim.validation.motion.efforts import needed_efforts
from robosim.validation.motion.handling import Stretch, Surroundings, never_carried, stretches_of
from robosim.validation.motion.rates import both_derivatives, first_derivative, proven_derivative, segment_velocities
from robosim.validation.rules.bounds import bound_of
from robosim.validation.rules.mimics import curve_of, mimics_in_order
from robosim.validation.rules.motion import Motion, Trace
from robosim.validation.rules.overrides import Comparison, Override
from robosim.validation.rules.subject import Subject

_CHANGES = ("acceleration", "deceleration")
_LONGEST_BLOW = 0.011  # s. Between samples that lie further apart, a joint may have braked in time.
_NEAR_A_STOP = 3  # Samples on either side in which a blow against a stop shows in the differences.


def motion_of(
    subject: Subject, robot: Robot, recording: Recording, overrides: Sequence[Override], surroundings: Surroundings
) -> tuple[Motion, Array, list[Stretch]]:
    """Return a recording's traces, `q` and stretches. Where an override narrows a limit, the narrower one counts."""
    joints = [joint for joint in robot.joints if joint.nv == 1]
    override_of = {joint.name: override for override, joint in Comparison(subject, tuple(overrides)).pairs()}
    omissions = list(recording.remarks)
    q, solved = loops.closed(subject, robot, recording, _configurations(robot, recording))
    q = _with_parts_carried(robot, recording, q, surroundings, omissions)
    stretches = stretches_of(robot, recording.time, q, surroundings)
    positions = {joint.name: q[:, joint.q_index] for joint in joints}
    if held := [name for name in _held(robot, recording) if name not in solved]:
        omissions.append((f"these joints have no position column: {listed(held)}", "they were taken to be at rest"))
    rates = {joint: _rates(recording, joint, positions[joint.name]) for joint in joints}
    first_open = loops.first_open(subject, robot, recording, q)
    needed = _efforts(subject, robot, recording, q, rates, stretches, omissions) if first_open is None else {}
    traces: dict[str, list[Trace]] = defaultdict(list)
    for joint in joints:
        given = {quantity: series.get(joint.name) for quantity, series in recording.series.items()}
        segments = _derived(recording, joint, "position", positions[joint.name], segment_velocities)
        override = override_of.get(joint.name)
        has_jerk_limit = joint.jerk_limit < math.inf or (override is not None and override.limit("max_jerk"))
        for quantity, values in (
            ("position", None if joint.name in held else positions[joint.name]),
            ("velocity", _larger(segments, given["velocity"])),
            ("jerk", _jerk(recording, joint, positions[joint.name]) if has_jerk_limit else None),
            ("effort", _larger(needed.get(joint.name), given["effort"])),
        ):
            if values is not None:
                traces[quantity].append(_trace(subject, joint, quantity, values, override))
        velocity, acceleration = rates[joint]
        rising, falling = (_trace(subject, joint, word, acceleration, override) for word in _CHANGES)
        if rising.upper != falling.upper:
            is_slowing = velocity * acceleration < 0
            rising = rising._replace(values=np.where(is_slowing, np.nan, acceleration))
            traces["deceleration"].append(falling._replace(values=np.where(is_slowing, acceleration, np.nan)))
        traces["acceleration"].append(rising)
    traces["position"] += _swings(robot, recording)
    return Motion(recording.file, recording.time, recording.rows, traces, omissions, first_open), q, stretches


def _with_parts_carried(
    robot: Robot, recording: Recording, q: Array, surroundings: Surroundings, omissions: list[tuple[str, str]]
) -> Array:
    """A log of the joints alone says nothing of the part. It then goes with the hand from the first sample on."""
    from robosim.control.scene import Scene

    left = never_carried(robot, recording.time, q, surroundings)
    for part, hand in left.items():
        if robot.joints[robot.link(part).index].name in recording.series["position"]:
            omissions.append((f"{part!r} never moves with {hand!r}", "it was taken to be held all along"))
    return Scene(robot, robot, q[0], holding=left).carried(q)


def _held(robot: Robot, recording: Recording) -> list[str]:
    """Return the one-axis joints whose positions the recording neither gives nor implies."""
    known = set(recording.series["position"]) | {coupling.follower for coupling in robot.couplings}
    return [joint.name for joint in robot.joints if joint.nv == 1 and joint.name not in known]


def _configurations(robot: Robot, recording: Recording) -> Array:
    given = recording.series["position"]
    rests = {
        j.name: min(max(j.reference, j.lower), j.upper) if j.lower < j.upper else j.reference for j in robot.joints
    }
    positions = {name: np.full(len(recording.time), rest) for name, rest in rests.items()} | given
    for mimic in mimics_in_order(robot):
        if mimic.follower not in given:
            positions[mimic.follower] = curve_of(mimic)(positions[str(mimic.leader)])
    q = np.tile(robot.rest_pose, (len(recording.time), 1))
    for joint in robot.joints:
        if joint.nv == 1 or joint.name in given:
            q[:, joint.q_index : joint.q_index + joint.nq] = positions[joint.name].reshape(len(q), -1)
    return q


def _unwrapped(joint: Joint, positions: Array) -> Array:
    """Encoders of endless joints report angles within one turn."""
    is_wrapped = is_continuous(joint) and np.ptp(positions) <= math.tau + 1e-3
    return np.unwrap(positions, discont=1.5 * math.pi) if is_wrapped else positions


def _derived(
    recording: Recording, joint: Joint, quantity: str, positions: Array, derive: Callable[[Array, Array], Array]
) -> Array:
    """Derive a rate from the samples as they were measured, since interpolated ones would show false peaks."""
    is_given = joint.name in recording.series[quantity]
    time, values = recording.samples(quantity, joint.name) if is_given else (recording.time, positions)
    rates = derive(time, _unwrapped(joint, values) if quantity == "position" else values)
    return rates[..., nearest_samples(time, recording.time)]


def _rates(recording: Recording, joint: Joint, positions: Array) -> tuple[Array, Array]:
    velocity, acceleration = _derived(
        recording, joint, "position", positions, lambda *s: np.array(both_derivatives(*s))
    )
    if joint.name in recording.series["velocity"]:
        velocity = recording.series["velocity"][joint.name]
        acceleration = _derived(recording, joint, "velocity", positions, first_derivative)
    return velocity, recording.series["acceleration"].get(joint.name, acceleration)


def _jerk(recording: Recording, joint: Joint, positions: Array) -> Array:
    orders = {"acceleration": 1, "velocity": 2, "position": 3}
    quantity = next((quantity for quantity in orders if joint.name in recording.series[quantity]), "position")
    return _derived(recording, joint, quantity, positions, partial(proven_derivative, order=orders[quantity]))


def _efforts(
    subject: Subject,
    robot: Robot,
    recording: Recording,
    q: Array,
    rates: dict[Joint, tuple[Array, Array]],
    stretches: list[Stretch],
    omissions: list[tuple[str, str]],
) -> dict[str, Array]:
    from robosim.control.holding import loose_parts, with_held_masses

    rated = [j for j in rates if subject.effort_range(j) != (-math.inf, math.inf) and j.name not in subject.followers]
    passive = loops.passive_joints(subject, robot, recording)
    if obstacle := _obstacle(robot, rated, passive | {robot.joints[part].name for part in loose_parts(robot)}):
        if not all(joint.name in recording.series["effort"] for joint in rated) or not rated:
            omissions.append((f"efforts were not worked out, as {obstacle}", "only columns of torques were checked"))
        return {}
    v, a = np.zeros((2, len(q), robot.nv))
    for joint, (velocity, acceleration) in rates.items():
        v[:, joint.v_index], a[:, joint.v_index] = velocity, acceleration
    if remark := loops.doubt(subject, robot, recording, q, passive):
        omissions.append((remark.message, "give a position column for each motor, or columns of their torques"))
        if remark.is_fatal:
            rated, passive = [joint for joint in rated if joint.name not in subject.on_loops], set()
    efforts = needed_efforts(robot, subject.payloads, q, v, a, passive)
    for _, same in groupby(stretches, lambda stretch: stretch.scene.holding):
        parts = list(same)
        held = np.concatenate([part.carrying for part in parts])
        if held.size and (grasps := parts[len(parts) // 2].scene.grasps):
            loaded = with_held_masses(robot, grasps)
            efforts[held] = needed_efforts(loaded, subject.payloads, q[held], v[held], a[held], passive)
    if recording.series["velocity"] or recording.series["effort"]:  # It may be the record of a run that hit a stop.
        columns, places = [joint.v_index for joint in rates], [joint.q_index for joint in rates]
        is_on_stop = _resting_on_stops(list(rates), recording.time, q[:, places], efforts[:, columns])
        efforts[:, columns] = np.where(is_on_stop, np.nan, efforts[:, columns])
    return {joint.name: efforts[:, joint.v_index] for joint in rated if joint.name not in passive}


def _obstacle(robot: Robot, rated: list[Joint], passive: set[str]) -> str | None:
    if any(joint.nv > 1 and joint.name not in passive for joint in robot.joints):
        return "the robot has a free or spherical joint"
    if not rated:
        return "no joint has an effort limit"
    return None if robot.mass > 0 else "the robot has no mass"


def _resting_on_stops(joints: list[Joint], time: Array, q: Array, efforts: Array) -> NDArray[np.bool_]:
    """Return where (n×nv) an effort is a stop's: the joint leans on one, or any joint has just struck one."""
    lower, upper = np.array([(joint.lower, joint.upper) for joint in joints]).T
    at_lower, at_upper = q <= lower + 1e-9, q >= upper - 1e-9
    at_stop = at_lower | at_upper
    blows = np.r_[0, (at_stop[1:] & ~at_stop[:-1]).any(axis=1) & (np.diff(time) <= _LONGEST_BLOW)]
    near_a_blow = np.convolve(blows, np.ones(2 * _NEAR_A_STOP + 1))[_NEAR_A_STOP:-_NEAR_A_STOP] > 0
    return np.asarray((at_lower & (efforts > 0)) | (at_upper & (efforts < 0)) | near_a_blow[:, None])


def _larger(first: Array | None, second: Array | None) -> Array | None:
    if first is None or second is None:
        return second if first is None else first
    return np.where(np.abs(first) > np.abs(second), first, second)


def _trace(subject: Subject, joint: Joint, quantity: str, values: Array, override: Override | None) -> Trace:
    own = bound_of(subject, joint, quantity)[:2]
    if override is None:
        return Trace(joint, values, *own)
    lower, upper = override.limit("min_position"), override.limit(f"max_{quantity}")
    if quantity == "deceleration":  # Pilz's planner wants it negative, and the others know only the acceleration's.
        upper = override.limit("max_acceleration") if upper is None else abs(upper)
    if quantity != "position":
        lower = None if upper is None else -upper
    narrowed = own[0] if lower is None else max(own[0], lower), own[1] if upper is None else min(own[1], upper)
    if not narrowed[0] < narrowed[1]:
        return Trace(joint, values, *own)
    return Trace(joint, values, *narrowed, overridden=tuple(set(narrowed) - set(own)))


def _swings(robot: Robot, recording: Recording) -> Iterator[Trace]:
    for joint in robot.joints:
        if joint.type is JointType.SPHERICAL and (turns := recording.series["position"].get(joint.name)) is not None:
            angles = 2 * np.arctan2(np.linalg.norm(turns[:, 1:], axis=1), np.abs(turns[:, 0]))
            yield Trace(joint, angles, -math.inf, joint.upper)
