"""`identify`: from logs to a fitted robot."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robosim.description import Joint, JointType
from robosim.description.phrases import listed
from robosim.diagnostics import Source
from robosim.dynamics.dynamics import Dynamics
from robosim.formats.text_files import InputError
from robosim.identification.equations import Equations, equations_of
from robosim.identification.estimation import estimate
from robosim.identification.linkage import Linkage
from robosim.identification.plausibility import check_effort_units, check_motion_units
from robosim.identification.results import Fit, Prediction
from robosim.identification.signals import Stretch, stretches
from robosim.identification.unknowns import KINDS, Unknowns
from robosim.robot import Robot, checked_robot
from robosim.spatial import Array
from robosim.trajectory.logs.reading import Log, read_log
from robosim.trajectory.logs.recording import Recording
from robosim.trajectory.trajectory import Trajectory

_SHORTEST, _FEWEST = 2.0, 40  # In seconds and in averaged samples, once the ends are cut off.
_LEAST_TRAVEL = 0.01  # In radians, or lengths of the robot.
_PARTS, _LEFT_OUT = 20, (2, 7, 12, 17)
_POOR = 0.5  # The share of an effort's spread that a sound fit leaves at most.


def identify(
    robot: Robot,
    log: Log | Sequence[Log],
    fit: Iterable[str] = KINDS,
    links: Iterable[str] | None = None,
    *,
    gravity: ArrayLike | None = None,
) -> Fit:
    """Fit a robot with a fixed base to one or several logs of its joints' positions and efforts.

    A log is a `Trajectory`, or the path of a CSV or `.npz` file or of a bag. `fit` takes any of "inertia", "damping",
    "friction" and "armature". `links` names those whose inertia is fitted: for a payload, the one that holds it.
    `gravity` (3) is in m/s². Raises `ValueError` for a log that is too short, too still or plainly in other units.
    """
    checked_robot(robot)
    logs = [log] if isinstance(log, Trajectory | str | os.PathLike) else list(log)
    if not logs or not all(isinstance(one, Trajectory | str | os.PathLike) for one in logs):
        raise TypeError("identify takes a Trajectory or the path of a log, or a list of such")
    dynamics, recordings = Dynamics(robot, gravity), [part for one in logs for part in read_log(one, robot)]
    here = Source(recordings[0].file) if len(logs) == 1 and recordings[0].file else None
    warnings = [f"{one.file}: {remark}" for one in recordings for remark, _ in one.remarks]
    linkage, joints = _linkage_of(dynamics, recordings, here)
    unknowns = Unknowns(robot, joints, fit, links)
    parts = list(_stretches_of(recordings, robot, linkage.leaders, warnings))
    equations = _joined([equations_of(part, dynamics, linkage, unknowns, joints) for part in parts], parts, here)
    warnings += _check_travel(dynamics, linkage, joints, parts, here)
    check_effort_units(joints, equations.measured, equations.predicted, here)
    is_left_out = np.isin(np.arange(len(equations.time)) * _PARTS // len(equations.time), _LEFT_OUT)
    found = estimate(Equations(*(values[~is_left_out] for values in equations)), unknowns, joints)
    after = equations.predicted + equations.columns @ (found.values - unknowns.before)
    predictions = {
        joint.name: _prediction(equations.measured[:, k], equations.predicted[:, k], after[:, k], is_left_out)
        for k, joint in enumerate(joints)
    }
    warnings += [*found.warnings, *_doubts(predictions)]
    return Fit(
        unknowns.robot_with(found.values), found.parameters, predictions, equations.time, is_left_out, (*warnings,)
    )


def _linkage_of(dynamics: Dynamics, recordings: list[Recording], here: Source | None) -> tuple[Linkage, list[Joint]]:
    """Return how the logged joints move the robot, and those of the leaders whose efforts are logged."""
    robot, first = dynamics.robot, recordings[0].series
    named = [{quantity: set(one.series[quantity]) for quantity in ("position", "effort")} for one in recordings]
    if other := next((one for one, names in zip(recordings, named, strict=True) if names != named[0]), None):
        raise InputError(f"{other.file or 'a log'} has other joints than the first log; give all the same columns")
    if not first["effort"]:
        advice = "head the columns like 'elbow.torque', or record a simulation's with record=['torque']"
        raise InputError(f"the log has no torques or forces; {advice}", here)
    if unplaced := [name for name in first["effort"] if name not in first["position"]]:
        raise InputError(f"the log has efforts of {listed(unplaced)}, but no positions", here)
    followers = {coupling.follower for coupling in robot.couplings}
    logged = [joint for joint in robot.joints if joint.nv == 1 and joint.name in first["position"]]
    check_motion_units(recordings[0], logged, _positions(recordings[0], logged))
    logged.sort(key=lambda joint: (not np.any(first["effort"].get(joint.name, 0.0)), joint.name in followers))
    linkage = Linkage(dynamics, logged, robot.configuration({name: x[0] for name, x in first["position"].items()}))
    joints = [joint for joint in robot.joints if joint in linkage.leaders and joint.name in first["effort"]]
    if not joints:
        raise InputError("no joint whose effort is logged can move on its own", here)
    return linkage, joints


def _positions(recording: Recording, joints: Sequence[Joint]) -> Array:
    """An endless joint may be logged within one turn. One that is in degrees must not seem to be."""
    columns = [recording.series["position"][joint.name] for joint in joints]
    for index, joint in enumerate(joints):
        if joint.type is JointType.REVOLUTE and joint.upper - joint.lower == math.inf and np.ptp(columns[index]) < 7:
            columns[index] = np.unwrap(columns[index])
    return np.column_stack(columns)


def _stretches_of(
    recordings: list[Recording], robot: Robot, leaders: list[Joint], warnings: list[str]
) -> Iterator[Stretch]:
    start = recordings[0].time[0]
    for recording in recordings:
        time, positions = recording.time - recording.time[0] + start, _positions(recording, leaders)
        check_motion_units(recording, leaders, positions)
        efforts = np.zeros((len(time), robot.nv))
        for name, values in recording.series["effort"].items():
            efforts[:, robot.joint(name).v_index] = values
        parts, start = list(stretches(time, positions, efforts)), time[-1]
        if (used := sum(np.ptp(part.time) for part in parts)) < 0.8 * np.ptp(time) - 1 or not parts:
            warnings.append(f"{recording.file or 'a log'}: gaps leave {used:.3g} s of its {np.ptp(time):.3g} s to use")
        yield from parts


def _joined(equations: list[Equations], parts: list[Stretch], here: Source | None) -> Equations:
    duration = sum(np.ptp(part.time) for part in parts)
    if duration < _SHORTEST or sum(len(part.time) for part in equations) < _FEWEST:
        needed = f"at least {_SHORTEST:g} s and {_FEWEST} samples are needed, and 20 s is better"
        raise InputError(f"the log is too short: {duration:.2g} s are left without its ends and gaps; {needed}", here)
    return Equations(*map(np.concatenate, zip(*equations, strict=True)))


def _check_travel(
    dynamics: Dynamics, linkage: Linkage, joints: list[Joint], parts: list[Stretch], here: Source | None
) -> Iterator[str]:
    robot, leaders = dynamics.robot, linkage.leaders
    travels = np.ptp(np.vstack([part.positions for part in parts]), axis=0)
    scales = dynamics._evaluator.scales[[joint.v_index for joint in leaders]]
    still = [joint.name for joint, travel in zip(leaders, travels / scales, strict=True) if travel < _LEAST_TRAVEL]
    if len(still) == len(leaders):
        advice = "robosim.identification.exciting_motion gives a motion to record"
        raise InputError(
            f"the log is too still: no joint moves by more than {travels.max():.2g} rad or m; {advice}", here
        )
    if still:
        yield f"these joints hardly move, so the log shows little of them: {listed(still)}"
    is_moved = np.abs(linkage.rates(linkage.q[None], *np.ones((2, 1, len(leaders))))[2]).max(axis=-2).ravel() > 1e-9
    if unknown := [j.name for j in robot.joints if j.nv and not is_moved[j.v_index : j.v_index + j.nv].any()]:
        yield f"the log does not move these joints, which were taken to be at rest: {listed(unknown)}"
    if unweighed := [joint.name for joint in leaders if joint not in joints]:
        yield f"the log has no efforts of these joints: {listed(unweighed)}"


def _prediction(measured: Array, before: Array, after: Array, is_left_out: NDArray[np.bool_]) -> Prediction:
    errors = (float(np.sqrt(np.mean((measured - guess)[is_left_out] ** 2))) for guess in (before, after))
    return Prediction(measured, before, after, *errors)


def _doubts(predictions: dict[str, Prediction]) -> Iterator[str]:
    spreads = {name: one.measured.std() for name, one in predictions.items()}
    least = 0.1 * max(spreads.values())  # A joint that bears less may show nothing but noise.
    if poor := [name for name, one in predictions.items() if one.error_after > _POOR * max(spreads[name], least)]:
        yield f"the fit explains little of the efforts of {listed(poor)}; check signs, units, zeros and gravity"
