"""The fit by inverse dynamics, for a log of the efforts of a robot that has a fixed base and touches nothing."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from robosim.description import Joint, Tendon
from robosim.description.phrases import effort_unit, listed
from robosim.diagnostics import Source
from robosim.dynamics.dynamics import Dynamics
from robosim.formats.text_files import InputError
from robosim.identification.cleaning import place_of, unbroken
from robosim.identification.equations import Equations, equations_of
from robosim.identification.estimation import System, estimate, estimate_singly, outliers, posterior_at
from robosim.identification.linkage import Linkage
from robosim.identification.plausibility import check_effort_units
from robosim.identification.results import Fit, Prediction
from robosim.identification.selection import LOSSES, OF_EFFORTS, Selection
from robosim.identification.signals import Stretch, smoothed
from robosim.identification.spread import Spread
from robosim.identification.transmissions import Leftover, shared_motors, with_offsets
from robosim.identification.unknowns import Unknowns
from robosim.model.core import description_of
from robosim.robot import Robot
from robosim.spatial import Array
from robosim.trajectory.logs.recording import Recording

_SHORTEST, _FEWEST = 2.0, 40  # In seconds and in averaged samples, once the ends are cut off.
_LEAST_TRAVEL = 0.01  # In radians, or lengths of the robot.
_PARTS, _LEFT_OUT = 20, (2, 7, 12, 17)
_SEARCHED = 2000  # Averaged samples.
_POOR = 0.5  # The share of an effort's spread that a sound fit leaves at most.


def fit_by_efforts(
    dynamics: Dynamics,
    recordings: list[Recording],
    selection: Selection,
    linkage: Linkage,
    is_scale_stated: bool,
    warnings: list[str],
    progress: Callable[[float], object],
) -> Fit:
    robot, here, efforts = dynamics.robot, place_of(recordings), recordings[0].series["effort"]
    if not (joints := [joint for joint in robot.joints if joint in linkage.leaders and joint.name in efforts]):
        raise InputError("no joint whose effort is logged can move on its own", here)
    selection.complete(("inertia", *LOSSES), OF_EFFORTS)
    unknowns = _unknowns(robot, selection, joints, here)
    parts = list(_stretches_of(recordings, robot, linkage.leaders, warnings))

    def equations_for(unknowns: Unknowns) -> Equations:
        return _joined([equations_of(part, dynamics, linkage, unknowns, joints) for part in parts], parts, here)

    equations = equations_for(unknowns)
    warnings += _check_travel(dynamics, linkage, joints, parts, here)
    is_sound = ~outliers(equations, unknowns, joints)
    if not is_sound.all():
        duration, first = np.median(np.diff(equations.time)) * np.sum(~is_sound), equations.time[~is_sound][0]
        warnings.append(f"{duration:.2g} s were not used, the first at {first:.4g} s: no fit explains their efforts")
        equations = equations.part(is_sound)
    warnings += check_effort_units(joints, equations, is_scale_stated, selection.names_links, here)
    is_left_out = np.isin(np.arange(len(equations.time)) * _PARTS // len(equations.time), _LEFT_OUT)
    progress(0.4)
    if motors := _unmodelled(robot, selection, equations.part(~is_left_out), unknowns, joints, warnings):
        unknowns = _unknowns(
            Robot(replace(description_of(robot), tendons=(*robot.tendons, *motors))), selection, joints, here
        )
        del equations
        equations = equations_for(unknowns).part(is_sound)
    progress(0.6)
    system = System(equations.part(~is_left_out), unknowns, joints)
    if selection.owners("inertia", ["any"]) or not selection.masses():
        found = estimate(system)
    else:
        found = estimate_singly(system, selection.masses())
    after = equations.predicted + equations.columns @ (found.values - unknowns.before)
    predictions = {
        joint.name: _prediction(joint, equations.measured[:, k], equations.predicted[:, k], after[:, k], is_left_out)
        for k, joint in enumerate(joints)
    }
    warnings += [*found.warnings, *_doubts(predictions)]
    fitted = unknowns.robot_with(found.values)
    spread = Spread(fitted, posterior_at(system, found, selection.masses()))
    return Fit(fitted, found.parameters, predictions, equations.time, is_left_out, (*warnings,), "efforts", spread)


def _unknowns(robot: Robot, selection: Selection, joints: list[Joint], here: Source | None) -> Unknowns:
    names, masses = [joint.name for joint in joints], selection.masses()
    whole = selection.owners("inertia", [link.name for link in selection.links])
    if whole and (partly := [f"{name}.{kind}" for name, kind in masses if name not in whole]):
        raise ValueError(f"{listed(partly)} cannot be fitted beside whole inertias; fit those links' inertia too")
    chosen = {kind: selection.owners(kind, names) for kind in (*LOSSES, "offset")}
    if strange := [name for owners in chosen.values() for name in owners if name not in names]:
        raise InputError(f"the log has no efforts of {listed(strange)}, or they follow other joints", here)
    losses: list[tuple[Joint | Tendon, str]] = [(j, kind) for j in joints for kind in chosen if j.name in chosen[kind]]
    for tendon in robot.tendons if "transmission" in selection.kinds else ():
        if len(tendon.joints) > 1 and set(tendon.joints) <= set(names):
            losses += [(tendon, "damping"), (tendon, "friction")]
    if not masses and not losses:
        raise ValueError(f"there is nothing to fit; name some of {listed(('inertia', *LOSSES))}")
    return Unknowns(robot, [robot.link(name) for name in dict(masses)], losses)


def _unmodelled(
    robot: Robot,
    selection: Selection,
    equations: Equations,
    unknowns: Unknowns,
    joints: list[Joint],
    warnings: list[str],
) -> list[Tendon]:
    """Return the shared motors to fit, and tell of offsets and shared motors that were not asked for."""
    is_asked = "transmission" in selection.kinds
    if not (is_asked or selection.kinds >= {"damping", "friction"}):
        return []
    blocks = np.arange(len(equations.time)) // (_SEARCHED // 20)  # Of a long log, some stretches are enough.
    equations = equations.part(blocks % (1 + len(blocks) // _SEARCHED) == 0)
    leftover = Leftover(System(equations, unknowns, joints), equations)
    offsets = with_offsets(leftover, joints)
    motors = shared_motors(robot, leftover, equations, joints)
    if offsets:
        warnings.append(f"the efforts of {listed(offsets)} seem to have an offset; fit 'all', or also 'offset'")
    for motor in motors:
        speed = f"{motor.coefficients[0]:g} × {motor.joints[0]!r} + {motor.joints[1]!r}"
        if is_asked:
            warnings.append(f"one motor turns with {speed}; its losses are those of the new tendon {motor.name!r}")
        else:
            warnings.append(f"one motor seems to turn with {speed}; fit 'all', or also 'transmission'")
    return motors if is_asked else []


def _stretches_of(
    recordings: list[Recording], robot: Robot, leaders: list[Joint], warnings: list[str]
) -> Iterator[Stretch]:
    start = recordings[0].time[0]
    for recording in recordings:
        time, series = recording.time - recording.time[0] + start, recording.series
        positions = np.column_stack([series["position"][joint.name] for joint in leaders])
        efforts = np.zeros((len(time), robot.nv))
        for name, values in series["effort"].items():
            efforts[:, robot.joint(name).v_index] = values
        found = (smoothed(time[part], positions[part], efforts[part]) for part in unbroken(recording))
        parts, start = [part for part in found if part is not None], time[-1]
        if (used := sum(np.ptp(part.time) for part in parts)) < 0.8 * np.ptp(time) - 1 or not parts:
            warnings.append(f"{recording.file or 'a log'}: gaps leave {used:.3g} s of its {np.ptp(time):.3g} s to use")
        yield from parts


def _joined(equations: list[Equations], parts: list[Stretch], here: Source | None) -> Equations:
    duration = sum(np.ptp(part.time) for part in parts)
    if duration < _SHORTEST or sum(len(part.time) for part in equations) < _FEWEST:
        needed = f"at least {_SHORTEST:g} s and {_FEWEST} samples are needed, and 20 s is better"
        raise InputError(f"the log is too short: {duration:.2g} s are left without its ends and gaps; {needed}", here)
    return equations[0] if len(equations) == 1 else Equations(*map(np.concatenate, zip(*equations, strict=True)))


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
    if unknown := [joint.name for joint in robot.joints if joint.nv and joint not in linkage.moved()]:
        yield f"the log does not move these joints, which were taken to be at rest: {listed(unknown)}"
    if unweighed := [joint.name for joint in leaders if joint not in joints]:
        yield f"the log has no efforts of these joints: {listed(unweighed)}"


def _prediction(
    joint: Joint, measured: Array, before: Array, after: Array, is_left_out: NDArray[np.bool_]
) -> Prediction:
    first, last = (float(np.sqrt(np.mean((measured - guess)[is_left_out] ** 2))) for guess in (before, after))
    return Prediction(measured, before, after, first, last, effort_unit(joint))


def _doubts(predictions: dict[str, Prediction]) -> Iterator[str]:
    spreads = {name: one.measured.std() for name, one in predictions.items()}
    least = 0.1 * max(spreads.values())  # A joint that bears less may show nothing but noise.
    if poor := [name for name, one in predictions.items() if one.error_after > _POOR * max(spreads[name], least)]:
        yield f"the fit explains little of the efforts of {listed(poor)}; check signs, units, zeros and gravity"
