"""A log as it was written, made fit for use: without stray samples and wrapped angles, and with efforts in N m."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.interpolate import CubicSpline

from robosim.description import Joint
from robosim.description.phrases import counted, listed
from robosim.description.tree import is_continuous
from robosim.diagnostics import Source
from robosim.formats.text_files import InputError
from robosim.robot import Robot
from robosim.runtime.arguments import exactly
from robosim.spatial import Array
from robosim.trajectory.logs.recording import Recording

EffortScale = float | Mapping[str, float] | None

GAP = 0.1  # s
_WINDOW, _SURROUNDINGS = 7, 21  # Samples. A median over the first outvotes three bad ones in a row.
_FAR = 5.0  # Times the steps between the samples around it.
# The share of a signal's range by which a sample must stand out. Efforts and speeds have true peaks.
_LEAST_SHARES = {"position": 2e-3, "velocity": 1.0, "effort": 0.5}


def place_of(recordings: list[Recording]) -> Source | None:
    """Return the file to blame, if there is only one."""
    files = {recording.file for recording in recordings}
    return Source(file) if len(files) == 1 and (file := files.pop()) else None


def cleaned(recording: Recording, robot: Robot, effort_scale: EffortScale) -> Recording:
    """Return a copy whose remarks say what was mended."""
    series = {quantity: dict(columns) for quantity, columns in recording.series.items()}
    factors = _effort_factors(recording, robot, effort_scale)
    series["effort"] = {name: x for name, x in (series["current"] | series["effort"]).items() if name in factors}
    series["command"] = {_actuator_of(recording, robot, name): x for name, x in series["command"].items()}
    resampled = {
        (quantity, _actuator_of(recording, robot, name) if quantity == "command" else name): samples
        for (quantity, name), samples in recording.resampled.items()
    }
    strays: dict[str, Array] = {}
    for quantity, least_share in _LEAST_SHARES.items():
        for name, values in series[quantity].items():
            time, values = resampled.get((quantity, name), (recording.time, values))
            if not np.isfinite(values).all():
                raise InputError(f"the {quantity} of {name!r} is not always a number", place_of([recording]))
            if quantity == "position":
                values = _continuous(recording, robot.joint(name), values)
            values, is_stray = _without_strays(
                time, values * factors[name] if quantity == "effort" else values, least_share
            )
            series[quantity][name] = values if time is recording.time else _at(recording.time, time, values, quantity)
            if is_stray.any():
                strays[f"{name}.{quantity}"] = time[is_stray]
    remarks = list(recording.remarks)
    if strays:
        times = np.unique(np.concatenate([*strays.values()]))
        rows, count = recording.rows, counted(len(times), "stray sample")
        where = f"in row {rows[np.searchsorted(recording.time, times[0])]}" if rows else f"at {times[0]:.6g} s"
        remarks.append((f"{count} of {listed(strays)} replaced, the first {where}", ""))
    return replace(recording, series=series, remarks=remarks, resampled=resampled)


def unbroken(recording: Recording) -> Iterator[slice]:
    """Yield the samples between gaps, also between those of a joint that comes at its own times."""
    time, is_known = recording.time, np.ones(len(recording.time), dtype=bool)
    for (quantity, _), (own, _) in recording.resampled.items():
        if quantity in ("position", "effort") and len(own) > 1:
            is_known &= np.r_[False, ~_is_gap(own), False][np.searchsorted(own, time)]
    cuts = np.flatnonzero(_is_gap(time) | ~is_known[1:] | ~is_known[:-1]) + 1
    yield from (slice(start, end) for start, end in pairwise([0, *cuts, len(time)]) if end - start > 1)


def _is_gap(time: Array) -> NDArray[np.bool_]:
    steps = np.diff(time)
    return np.asarray(steps > max(GAP, 10 * np.median(steps) if len(steps) else 0.0))


def _at(wanted: Array, time: Array, values: Array, quantity: str) -> Array:
    """Interpolate a series that came at its own times. Positions need a smooth second derivative."""
    if quantity != "position" or len(time) < 2:
        return np.asarray(np.interp(wanted, time, values))
    room = 0.1 * np.ptp(values)  # A spline swings widely in a gap.
    return np.asarray(
        CubicSpline(time, values)(wanted.clip(*time[[0, -1]])).clip(values.min() - room, values.max() + room)
    )


def _effort_factors(recording: Recording, robot: Robot, scale: EffortScale) -> dict[str, float]:
    """Return the factor for each joint that has an effort, or a current and a scale."""
    logged = recording.series["current"] | recording.series["effort"]
    given = scale if isinstance(scale, Mapping) else {} if scale is None else dict.fromkeys(logged, scale)
    factors = {robot.joint(name).name: float(exactly("effort_scale", factor)) for name, factor in given.items()}
    if not all(factors.values()):
        raise ValueError("effort_scale cannot be zero")
    if scale is not None and (not logged or factors.keys() - logged.keys()):
        problem = f"the log has no efforts or currents of {listed(factors.keys() - logged.keys()) or 'any joint'}"
        raise InputError(f"there is an effort_scale, but {problem}", place_of([recording]))
    unscaled = [name for name in logged if name not in recording.series["effort"] and name not in factors]
    if unscaled and not recording.series["command"]:
        advice = "give the N m for each ampere, with the gear, as effort_scale or --effort-scale"
        raise InputError(f"the log has only the currents of {listed(unscaled)}; {advice}", place_of([recording]))
    return {name: factors.get(name, 1.0) for name in logged if name not in unscaled}


def _actuator_of(recording: Recording, robot: Robot, name: str) -> str:
    """A command may go by the name of the joint. Without an actuator it keeps that."""
    on_joint = [actuator.name for actuator in robot.actuators if actuator.joint == name]
    if not on_joint or any(actuator.name == name for actuator in robot.actuators):
        return name
    if len(on_joint) > 1:
        problem = f"joint {name!r} has the actuators {listed(on_joint)}; head its commands like '{on_joint[0]}.ctrl'"
        raise InputError(problem, place_of([recording]))
    return on_joint[0]


def _continuous(recording: Recording, joint: Joint, values: Array) -> Array:
    """An endless joint may be logged within one turn, and a quaternion with either sign."""
    if joint.nv > 1:
        values = values.copy()
        turns = values[:, -4:]
        if abs((length := np.median(np.linalg.norm(turns, axis=1))) - 1) > 0.05:
            problem = f"the quaternions of {joint.name!r} have a length of {length:.3g}, and not of 1"
            raise InputError(problem, place_of([recording]))
        turns[1:] *= np.cumprod(np.where(np.sum(turns[1:] * turns[:-1], axis=1) < 0, -1, 1))[:, None]
        return values
    # One that is in degrees must not seem to be wrapped.
    return np.unwrap(values) if is_continuous(joint) and np.ptp(ndimage.median_filter(values, _WINDOW)) < 7 else values


def _without_strays(time: Array, values: Array, least_share: float) -> tuple[Array, NDArray[np.bool_]]:
    """Return the values, interpolated where they stand out from those around them, and where that is."""
    columns, is_stray = values.reshape(len(values), -1).T, np.zeros(len(values), dtype=bool)
    for column in columns if len(values) > _SURROUNDINGS else ():
        medians = ndimage.median_filter(column, _WINDOW, mode="mirror")
        steps, apart = np.abs(np.diff(column, append=column[-2])), np.abs(column - medians)
        usual = ndimage.rank_filter(steps, -_WINDOW, _SURROUNDINGS, mode="mirror") + np.quantile(apart, 0.98)
        resolution = steps[steps > 0].min() if np.count_nonzero(steps) > _SURROUNDINGS else 0.0
        is_stray |= apart > _FAR * (usual + resolution) + least_share * np.ptp(medians) + 1e-3
    if not is_stray.any():
        return values, is_stray
    mended = [np.interp(time, time[~is_stray], column[~is_stray]) for column in columns]
    return np.transpose(mended).reshape(values.shape), is_stray
