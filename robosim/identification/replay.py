"""Replays the segments of a log for many candidates, side by side in a batch."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy import signal

from robosim.batch.rollouts import rollout
from robosim.batch.variation import Variation
from robosim.description import Activation, Actuator, Joint
from robosim.description.drives import UNBOUNDED
from robosim.description.phrases import listed
from robosim.formats.text_files import InputError
from robosim.identification.cleaning import place_of
from robosim.identification.scalars import NOT_VARIED, Scalars, robot_with, variation_of
from robosim.identification.segments import Segments
from robosim.model.configurations import ConfigurationSpace
from robosim.model.core import description_of
from robosim.robot import Robot
from robosim.spatial import Array
from robosim.tables.settings import SimulationOptions, options_of, settings_for
from robosim.trajectory.logs.recording import Recording
from robosim.trajectory.trajectory import Trajectory

_FILTERS = Activation.FILTER, Activation.FILTER_EXACT
_NUMBERS_AT_ONCE = 3_000_000


class _Input:
    """A command or an effort that holds from each of its times on, and that may be asked for at any delay."""

    def __init__(self, time: Array, values: Array) -> None:
        margin = 1e3  # s
        self._time = np.r_[time[0] - margin, time, time[-1] + margin]
        self._sums = np.r_[-margin * values[0], 0.0, np.cumsum(values * np.diff(self._time[1:]))]

    def means(self, edges: Array) -> Array:
        """Return the mean between each two times, which is smooth in a delay that is no whole number of steps."""
        return np.asarray(np.diff(np.interp(edges, self._time, self._sums)) / np.diff(edges))


def _command(actuator: Actuator, time: Array, values: Array, end: float, dt: float) -> _Input:
    """A segment starts in mid-run, so a filter is applied beforehand to the whole log."""
    command = _Input(time, values := np.clip(values, *actuator.control_range))
    if actuator.activation not in _FILTERS:
        return command
    edges, kept = np.arange(time[0], max(end, time[0]) + 2 * dt, dt), np.exp(-dt / max(actuator.time_constant, 1e-9))
    filtered = values[0] + signal.lfilter([1 - kept], [1, -kept], command.means(edges) - values[0])
    return _Input(edges[:-1] + dt / 2, np.clip(filtered, *actuator.activation_range))


class Replay:
    """`joints` are the logged ones, whose errors count. Actuators that have no commands are switched off."""

    def __init__(self, robot: Robot, recordings: list[Recording], options: SimulationOptions) -> None:
        settings, first = settings_for(robot, **options), recordings[0].series
        self.dt, self._options, self._space = settings.dt, options_of(settings), ConfigurationSpace(robot)
        self.joints: list[Joint] = [joint for joint in robot.joints if joint.name in first["position"]]
        self.commanded = [a for a in robot.actuators if a.name in first["command"] and not a.is_idle]
        if summing := [a.name for a in self.commanded if a.activation is Activation.INTEGRATOR]:
            problem = f"{listed(summing)} integrate their commands, and the log does not show the sum"
            raise InputError(f"{problem}; log the target, and make them position drives", place_of(recordings))
        self.pushed = [joint for joint in self.joints if joint.name in first["effort"]]
        self._commands = [
            [_command(a, *one.samples("command", a.name), one.time[-1], self.dt) for a in self.commanded]
            for one in recordings
        ]
        # A measured effort is a sample of a smooth curve, so it counts from halfway after the one before.
        halfway = [np.r_[one.time[0], (one.time[1:] + one.time[:-1]) / 2] for one in recordings]
        self._efforts = [
            [_Input(time, one.series["effort"][joint.name]) for joint in self.pushed]
            for one, time in zip(recordings, halfway, strict=True)
        ]
        self._dofs = [dof for joint in self.joints for dof in range(joint.v_index, joint.v_index + joint.nv)]
        self.robot, self._heads = robot, list[str]()  # The further inputs of a motor belong to the actuator before.
        for actuator in robot.actuators:
            self._heads.append(self._heads[-1] if actuator.is_input else actuator.name)

    def errors(self, scalars: Scalars, points: Array, segments: Segments) -> Array:
        """Return the errors (C×S×F×dofs) of candidates (C×n). They are zero in frames that are not logged."""
        values, groups = scalars.values(points), defaultdict(list)
        is_shared = np.array([scalar.kind in NOT_VARIED for scalar in scalars.each])
        for index, row in enumerate(values):
            groups[row[is_shared].tobytes()].append(index)
        errors, size = np.empty((len(points), *segments.is_logged.shape, len(self._dofs))), self._size(segments)
        for members in groups.values():
            own = scalars.values(np.median(points[members], axis=0))
            robot = self._playable(robot_with(self.robot, scalars, own))
            for chosen in np.array_split(members, min(len(members), 1 + len(members) * size // _NUMBERS_AT_ONCE)):
                varied = variation_of(robot, scalars, own, np.repeat(values[chosen], len(segments.q), axis=0))
                variation = replace(varied, action_delay=None)
                delays = np.tile([actuator.delay for actuator in self.commanded], (len(chosen), 1))
                for scalar, column in zip(scalars.each, values[chosen].T, strict=True):
                    if scalar.kind == "delay":
                        delays[:, [self._heads[a.index] == scalar.owner for a in self.commanded]] = column[:, None]
                with warnings.catch_warnings():  # Most candidates are wrong, and some wildly so.
                    warnings.simplefilter("ignore")
                    errors[chosen] = self.errors_in(self._run(robot, segments, delays, variation), segments)
        return errors

    def run(self, robot: Robot, segments: Segments, record: Iterable[str] = ()) -> tuple[Trajectory, list[str]]:
        """Return one robot's runs, and the solver's warnings."""
        delays = np.array([[robot.actuator(actuator.name).delay for actuator in self.commanded]])
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("ignore")
            warnings.simplefilter("always", RuntimeWarning)
            warnings.filterwarnings("ignore", ".* overlap by ")  # Measured poses always do, a little.
            runs = self._run(self._playable(robot), segments, delays, None, record)
        return runs, [str(warning.message) for warning in said]

    def errors_in(self, runs: Trajectory, segments: Segments) -> Array:
        errors = self._space.difference(segments.q, runs.q.reshape(-1, *segments.q.shape))[..., self._dofs]
        return np.asarray(errors * segments.is_logged[..., None])

    def commands(self, actuator: Actuator, segments: Segments, edges: Array) -> Array:
        """Return an actuator's mean command between each two times of each segment (S×times)."""
        index = self.commanded.index(actuator)
        return _means([each[index] for each in self._commands], segments, edges)

    def travels(self, segments: Segments) -> Array:
        """Return how far each logged dof has come since its segment's start (S×F×dofs)."""
        steps = self._space.difference(segments.q[:, :-1], segments.q[:, 1:])[..., self._dofs]
        return np.pad(steps.cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))

    def _size(self, segments: Segments) -> int:
        inputs = len(self.robot.actuators) * bool(self.commanded) + self.robot.nv * bool(self.pushed)
        return int(segments.is_logged.size * (segments.every * inputs + 8 * self.robot.nq))

    def _playable(self, robot: Robot) -> Robot:
        """Return the robot without what the inputs hold already: the filters, the delays and the clipping."""
        commanded, actuators = {actuator.name for actuator in self.commanded}, []
        for a, head in zip(robot.actuators, self._heads, strict=True):
            activation = Activation.NONE if a.activation in _FILTERS else a.activation
            direct = replace(a, control_range=UNBOUNDED, activation=activation, delay=0.0)
            actuators.append(direct if head in commanded else direct.switched_off())
        return Robot(replace(description_of(robot), actuators=tuple(actuators), sensors=(), keyframes=()))

    def _run(
        self, robot: Robot, segments: Segments, delays: Array, variation: Variation | None, record: Iterable[str] = ()
    ) -> Trajectory:
        count, steps = len(delays), (segments.q.shape[1] - 1) * segments.every
        edges, tau, ctrl = segments.starts[:, None] + self.dt * np.arange(steps + 1), None, None
        if self.pushed:
            tau = np.zeros((count, len(edges), steps, robot.nv))
            for index, joint in enumerate(self.pushed):
                tau[..., joint.v_index] = _means([each[index] for each in self._efforts], segments, edges)
            tau = tau.reshape(-1, steps, robot.nv)
        if self.commanded:
            ctrl = np.zeros((count, len(edges), steps, len(robot.actuators)))
            for actuator, column in zip(self.commanded, delays.T, strict=True):
                distinct, places = np.unique(column, return_inverse=True)
                late = [self.commands(actuator, segments, edges - delay) for delay in distinct]
                ctrl[..., actuator.index] = np.array(late)[places]
            ctrl = ctrl.reshape(-1, steps, len(robot.actuators))
        q, v = np.tile(segments.q[:, 0], (count, 1)), np.tile(segments.v, (count, 1))
        return rollout(
            robot, q, v, steps, tau, ctrl, segments.every, variation=variation, record=record, **self._options
        )


def _means(inputs: Sequence[_Input], segments: Segments, edges: Array) -> Array:
    """Return an input in each step of each segment (S×steps), given that of each log."""
    means = np.empty((len(edges), edges.shape[1] - 1))
    for log in np.unique(segments.logs):
        means[segments.logs == log] = inputs[log].means(edges[segments.logs == log])
    return means
