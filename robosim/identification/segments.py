"""A log cut into short segments, each with the state from which it can be replayed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

from robosim.description import Joint
from robosim.description.phrases import listed
from robosim.formats.text_files import InputError
from robosim.identification.cleaning import place_of, unbroken
from robosim.identification.linkage import Linkage
from robosim.model.configurations import ConfigurationSpace
from robosim.robot import Robot
from robosim.spatial import Array
from robosim.trajectory.logs.recording import Recording

FEWEST = 5
_FRAMES, _FEWEST_SAMPLES = 16, 4  # Of a segment.
_SLOPE_SPAN = 0.015  # s, on either side of a sample.
_IDLE = 0.02  # The share of the usual travel below which a segment shows nothing.


class Segments(NamedTuple):
    """S segments of F frames that are `every` so many steps apart, with the robot's `q` (S×F×nq) and `v` (S×nv).

    Each comes from one of the `logs` and `starts` at a time in it. Frames beyond its end are not `is_logged` (S×F).
    """

    every: int
    logs: NDArray[np.intp]
    starts: Array
    q: Array
    v: Array
    is_logged: NDArray[np.bool_]

    def part(self, chosen: NDArray[np.intp] | NDArray[np.bool_] | slice) -> "Segments":
        return Segments(self.every, *(getattr(self, name)[chosen] for name in self._fields[1:]))

    def at_most(self, count: int) -> "Segments":
        """Return some that are spread over the log."""
        return self.part(np.unique(np.linspace(0, len(self.logs) - 1, count).round().astype(int)))


def segments_of(
    recordings: list[Recording], robot: Robot, linkage: Linkage, horizon: float, dt: float, warnings: list[str]
) -> Segments:
    """Return segments of about `horizon` seconds, or shorter ones if there would be too few."""
    pieces = [(index, part) for index, recording in enumerate(recordings) for part in unbroken(recording)]
    lengths = [float(np.ptp(recordings[index].time[part])) for index, part in pieces]
    duration = sum(lengths)
    longest = float(np.quantile(lengths, 0.9)) if len(pieces) >= FEWEST else 0.0
    steps = max(round(min(horizon, max(duration / (2 * FEWEST), min(longest, duration / FEWEST))) / dt), 1)
    every, space = max(steps // _FRAMES, 1), ConfigurationSpace(robot)
    offsets, rows = np.arange(max(round(steps / every), 2) + 1) * every * dt, []
    logged = [robot.joint(name) for name in recordings[0].series["position"]]
    for index, part in pieces:
        time = recordings[index].time[part]
        q, v = (_columns(recordings[index], robot, logged, quantity, part) for quantity in ("position", "velocity"))
        for first, last in _spans(time, offsets[-1]):
            near = slice(max(first - 2, 0), last + 3)
            frames = CubicSpline(time[near], q[near])(np.minimum(time[first] + offsets, time[last]))
            is_logged = time[first] + offsets <= time[last] + dt
            rows.append((index, time[first], frames, v[first], is_logged, _slope(space, time, q, first)))
    if len(rows) < FEWEST:
        needed = f"at least {2 * FEWEST * _FEWEST_SAMPLES} samples are needed, and {_FEWEST_SAMPLES} in each horizon"
        raise InputError(
            f"the log is too short: it has {duration:.2g} s without its gaps; {needed}", place_of(recordings)
        )
    logs, starts, q, stated, is_logged, slopes = map(np.array, zip(*rows, strict=True))
    q[..., space.turning_q] /= np.linalg.norm(q[..., space.turning_q], axis=-1, keepdims=True)
    v = _speeds(logged, stated, slopes, warnings)
    _close(robot, linkage, logged, q, v)
    travels = np.abs(space.difference(q[:, :1], q)).max(axis=(1, 2))
    if travels.max() < 1e-3:
        raise InputError("the log is too still: nothing moves by 0.001 rad or m", place_of(recordings))
    is_moving = travels >= min(_IDLE * np.quantile(travels, 0.98), np.sort(travels)[-FEWEST])
    return Segments(every, logs, starts, q, v, is_logged).part(is_moving)


def _columns(recording: Recording, robot: Robot, logged: Sequence[Joint], quantity: str, part: slice) -> Array:
    """Return `q`, at rest where it is not logged, or `v`, which is NaN there."""
    count, is_position = len(recording.time[part]), quantity == "position"
    rows = np.tile(robot.rest_pose, (count, 1)) if is_position else np.full((count, robot.nv), np.nan)
    for joint in logged:
        if (values := recording.series[quantity].get(joint.name)) is not None:
            start, size = (joint.q_index, joint.nq) if is_position else (joint.v_index, joint.nv)
            rows[:, start : start + size] = values[part].reshape(count, size)
    return rows


def _spans(time: Array, horizon: float) -> Iterator[tuple[int, int]]:
    first = 0
    while first + _FEWEST_SAMPLES <= len(time) and time[-1] - time[first] > horizon / 4:
        last = min(int(np.searchsorted(time, time[first] + horizon)), len(time) - 1)
        if last - first + 1 >= _FEWEST_SAMPLES:
            yield first, last
        first = max(last, first + 1)


def _slope(space: ConfigurationSpace, time: Array, q: Array, sample: int) -> Array:
    """Return `v` at a sample, from a polynomial through those around it."""
    reach = max(2, round(_SLOPE_SPAN / float(np.median(np.diff(time[sample : sample + 9])))))
    near = slice(start := max(sample - reach, 0), start + 2 * reach + 1)
    degree = 3 if len(time[near]) > 4 and sample >= reach else 2
    return np.asarray(np.polyfit(time[near] - time[sample], space.difference(q[sample], q[near]), degree)[-2])


def _speeds(logged: Sequence[Joint], stated: Array, slopes: Array, warnings: list[str]) -> Array:
    """The log's own velocities count if its positions bear them out."""
    v, wrong = np.where(np.isnan(stated), slopes, stated), []
    for joint in logged:
        for start in range(joint.v_index, joint.v_index + joint.nv, 3):
            dofs = slice(start, start + min(joint.nv, 3))
            if np.abs(v - slopes)[:, dofs].mean() > 0.3 * np.abs(slopes[:, dofs]).mean() + 0.01:
                v[:, dofs] = slopes[:, dofs]
                wrong.append(joint.name)
    if wrong:
        warnings.append(f"the velocities of {listed(wrong)} do not match the positions, and were not used")
    return v


def _close(robot: Robot, linkage: Linkage, logged: Sequence[Joint], q: Array, v: Array) -> None:
    """Let the joints of mimics and loops follow at each start, where none may be open."""
    if not linkage.is_tree and linkage.leaders:
        leading = q[..., [joint.q_index for joint in linkage.leaders]].reshape(-1, len(linkage.leaders))
        closed, speeds = linkage.positions(leading).reshape(q.shape)[:, 0], v[:, [j.v_index for j in linkage.leaders]]
        rates = linkage.rates(closed, speeds, 0 * speeds)[0]
        for joint in linkage.moved():
            if joint.nv == 1 or joint not in logged:
                places, dofs = (
                    slice(joint.q_index, joint.q_index + joint.nq),
                    range(joint.v_index, joint.v_index + joint.nv),
                )
                q[:, 0, places], v[:, dofs] = closed[:, places], rates[:, dofs]
