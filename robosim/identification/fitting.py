"""`identify`: from logs to a fitted robot."""

import os
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import Unpack

import numpy as np

from robosim.description import WORLD, JointType
from robosim.description.phrases import listed
from robosim.dynamics.closure import times
from robosim.dynamics.dynamics import Dynamics
from robosim.formats.text_files import InputError
from robosim.identification.by_efforts import fit_by_efforts
from robosim.identification.by_simulation import fit_by_simulation
from robosim.identification.cleaning import EffortScale, cleaned, place_of
from robosim.identification.linkage import Linkage
from robosim.identification.plausibility import check_motion_units
from robosim.identification.results import Fit
from robosim.identification.selection import OF_ACTUATORS, OF_CONTACTS, Selection
from robosim.model.core import description_of, tendon_named
from robosim.robot import Robot
from robosim.runtime.arguments import exactly
from robosim.tables.settings import SimulationOptions, settings_for
from robosim.trajectory.logs.reading import Log, read_log
from robosim.trajectory.logs.recording import Recording
from robosim.trajectory.trajectory import Trajectory

_FEWEST_SAMPLES = 4
_POSES_TRIED = 200  # In each log, for a touch.
_WEIGHING_RATE = 100.0  # Hz


def identify(
    robot: Robot,
    log: Log | Sequence[Log],
    fit: Iterable[str] | None = None,
    links: Iterable[str] | None = None,
    *,
    without: Iterable[str] = (),
    effort_scale: EffortScale = None,
    gravity_compensated: bool = False,
    horizon: float | None = None,
    progress: Callable[[float], object] | None = None,
    **options: Unpack[SimulationOptions],
) -> Fit:
    """Fit a robot to logs: by inverse dynamics if they have efforts and nothing touches, and else by simulation.

    A log is a `Trajectory`, or the path of a CSV or `.npz` file or of a bag. `fit` takes kinds, such as "friction", or
    single parameters, such as "elbow.friction". Its default, and "all", leave out the kinds in `without`. `links` names
    those whose inertia is fitted: for a payload, the one that holds it. `effort_scale` turns logged efforts or currents
    into N m or N: one factor, or one by joint name. `gravity_compensated` says that the controller bears the file's
    weights and the log leaves that out. A simulation runs for `horizon` seconds from each logged state. `progress` is
    called with the share that is done. The other keywords are those of `Simulation`, but `self_collision` is off
    unless it is given.

    Raises `ValueError` for a log that is too short, too still or plainly in other units.
    """
    settings, selection = settings_for(robot, **options), Selection(robot, fit, links, without)
    logs = [log] if isinstance(log, Trajectory | str | os.PathLike) else list(log)
    if not logs or not all(isinstance(one, Trajectory | str | os.PathLike) for one in logs):
        raise TypeError("identify takes a Trajectory or the path of a log, or a list of such")
    if horizon is not None and not exactly("horizon", horizon) > 0:
        raise ValueError(f"horizon must be a positive number of seconds, not {horizon}")
    recordings = [cleaned(part, robot, effort_scale) for one in logs for part in read_log(one, robot)]
    warnings = list(
        dict.fromkeys(f"{one.file or 'a log'}: {remark}" for one in recordings for remark, _ in one.remarks)
    )
    if any(is_usable := [len(one.time) >= _FEWEST_SAMPLES for one in recordings]) and not all(is_usable):
        warnings.append(f"logs with fewer than {_FEWEST_SAMPLES} samples were skipped: {is_usable.count(False)}")
        recordings = [one for one in recordings if len(one.time) >= _FEWEST_SAMPLES]
    dynamics, report = Dynamics(robot, settings.gravity), progress or (lambda _: None)
    if options.get("self_collision") is None:  # Real links pass each other where their coarser shapes would not.
        options["self_collision"] = False
    linkage = _linkage_of(dynamics, recordings)
    if is_simulated := _needs_simulation(robot, recordings, selection, settings.ground):
        _drop_commanded_efforts(robot, recordings)
    if gravity_compensated:
        _add_weights(dynamics, linkage, recordings, is_simulated)
    if is_simulated:
        found = fit_by_simulation(robot, recordings, selection, linkage, options, horizon, warnings, report)
    else:
        found = fit_by_efforts(dynamics, recordings, selection, linkage, effort_scale is not None, warnings, report)
    report(1.0)
    return found


def _linkage_of(dynamics: Dynamics, recordings: list[Recording]) -> Linkage:
    """Return how the logged joints move the robot."""
    robot, first, here = dynamics.robot, recordings[0].series, place_of(recordings)
    named = [[set(one.series[quantity]) for quantity in ("position", "effort", "command")] for one in recordings]
    if other := next((one for one, names in zip(recordings, named, strict=True) if names != named[0]), None):
        raise InputError(f"{other.file or 'a log'} has other joints than the first log; give all the same columns")
    if unplaced := [name for name in first["effort"] if name not in first["position"]]:
        raise InputError(f"the log has efforts of {listed(unplaced)}, but no positions", here)
    if not first["position"]:
        raise InputError("the log has no positions; " + "; ".join(remark for remark, _ in recordings[0].remarks), here)
    followers = {coupling.follower for coupling in robot.couplings}
    logged = [joint for joint in robot.joints if joint.nv == 1 and joint.name in first["position"]]
    for recording in recordings:
        check_motion_units(recording, logged)
    driven = {name for name, values in first["effort"].items() if values.any()}
    driven |= {str(actuator.joint) for actuator in robot.actuators if actuator.name in first["command"]}
    logged.sort(key=lambda joint: (joint.name not in driven, joint.name in followers))
    return Linkage(dynamics, logged, robot.configuration({name: x[0] for name, x in first["position"].items()}))


def _drop_commanded_efforts(robot: Robot, recordings: list[Recording]) -> None:
    """A joint is driven by its commands if the log has them, and else by its efforts."""
    for actuator in (actuator for actuator in robot.actuators if actuator.name in recordings[0].series["command"]):
        joints = tendon_named(robot, actuator.tendon).joints if actuator.tendon else [str(actuator.joint)]
        for recording, joint in product(recordings, joints):
            recording.series["effort"].pop(joint, None)


def _add_weights(dynamics: Dynamics, linkage: Linkage, recordings: list[Recording], everywhere: bool) -> None:
    """Add what bears the file's weights to the efforts: to those that are logged, or else `everywhere`."""
    if any(joint.type is JointType.FREE for joint in dynamics.robot.joints) or not linkage.leaders:
        raise ValueError("gravity_compensated needs a fixed base")
    for recording in recordings:
        stride = max(1, int(len(recording.time) / (_WEIGHING_RATE * np.ptp(recording.time) + 1)))
        leading = np.column_stack([recording.series["position"][joint.name][::stride] for joint in linkage.leaders])
        q, efforts = linkage.positions(leading), recording.series["effort"]
        weights = times(linkage.rates(q, 0 * leading, 0 * leading)[2], dynamics.gravity_torque(q))
        for joint, weight in zip(linkage.leaders, weights.T, strict=True):
            if everywhere or joint.name in efforts:
                lift = np.interp(recording.time, recording.time[::stride], weight)
                efforts[joint.name] = efforts.get(joint.name, 0.0) + lift


def _needs_simulation(robot: Robot, recordings: list[Recording], selection: Selection, ground: bool) -> bool:
    series = recordings[0].series
    if not series["effort"] or (series["command"] and not any(values.any() for values in series["effort"].values())):
        return True
    if selection.asked((*OF_ACTUATORS, *OF_CONTACTS)) or any(joint.type is JointType.FREE for joint in robot.joints):
        return True
    if not (ground or description_of(robot).world.collisions):
        return False
    dynamics = Dynamics(robot, ground=ground)
    for recording in recordings:
        for sample in np.unique(np.linspace(0, len(recording.time) - 1, _POSES_TRIED).astype(int)):
            q = robot.configuration({name: x[sample] for name, x in recording.series["position"].items()})
            if any(WORLD in near.links for near in dynamics.closest(q, 1e-3)):
                return True
    return False
