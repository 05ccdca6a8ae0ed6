"""What all controllers share: their motors, their clock, and the writing of torques."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping

import numpy as np

from robosim.control.motions import Motion
from robosim.control.motors import Motors
from robosim.control.plant import Plant, Response
from robosim.control.servos import Servos
from robosim.control.support import HIGHEST_FREQUENCY, Support
from robosim.control.targets import JointTarget, Setpoint, configuration_from, rates_from, sampled
from robosim.dynamics.dynamics import Dynamics
from robosim.model.configurations import ConfigurationSpace
from robosim.robot import Robot, checked_robot
from robosim.sim.simulation import Simulation
from robosim.spatial import Array

# The natural frequency of default gains in rad/s, and the most of its phase, in rad, that one period may take.
_FREQUENCY, _PHASE_A_PERIOD = 100.0, 0.3
# In s. The first call cannot know how long its torques will act, so it takes its gains from a slow rate.
_CAUTIOUS_PERIOD = 0.02
_AT_THE_START = 0.01  # In rad or m.
_OBSERVER_GAIN = 0.5  # A whole step would be unstable for a robot that is lighter than its model.


class Controller(ABC):
    """Sets the torques of its joints each time that it is called with a simulation."""

    def __init__(self, robot: Robot, joints: Iterable[str] | None) -> None:
        checked_robot(robot)
        self._robot, self._motors, self._space = robot, Motors(robot, joints), ConfigurationSpace(robot)
        if not self._motors.dofs.size:
            raise ValueError(f"robot {robot.name!r} has no joint to control")
        self._sim: Simulation | None = None
        self._time, self._period, self._gain_period = 0.0, 0.0, 0.0
        self._start, self._zeros = robot.rest_pose, np.zeros(robot.nv)

    @property
    def joints(self) -> tuple[str, ...]:
        """The names of the joints that it pushes."""
        return tuple(dict.fromkeys(joint.name for joint in self._motors.joints))

    def __call__(self, sim: Simulation) -> None:
        """Write these joints' entries of `sim.tau`, and of `sim.ctrl` for those that have a servo."""
        elapsed = sim.time - self._time
        if sim is not self._sim or elapsed < 0:
            self._begin(sim)
        elif elapsed > 0:
            self._period = self._gain_period = elapsed
        self._time = sim.time
        torques, next_v = self._torques(sim)
        self._expected = sim.time + self._period, next_v
        torques = np.minimum(np.maximum(torques, self._motors.least), self._motors.most)
        if self._servos.indices.size:
            torques = self._servos.deliver(sim, torques, next_v, self._period)
        sim.tau[self._motors.dofs] = torques

    @abstractmethod
    def _torques(self, sim: Simulation) -> tuple[Array, Array]:
        """Return the motors' torques, and the `v` that is expected at the next call."""

    def _begin(self, sim: Simulation) -> None:
        if sim is not self._sim:
            ours, theirs = ([joint.nv for joint in robot.joints if joint.nv] for robot in (self._robot, sim.robot))
            if ours != theirs:
                raise ValueError(f"this controller is for {self._robot!r}, but the simulation is of {sim.robot!r}")
            self._plant = Plant(Dynamics(self._robot, sim.gravity), self._motors, sim._model.settings.disabled)
            self._sim, self._servos = sim, Servos(sim.robot, self._motors.dofs)
            self._support = Support(sim, self._motors)
        self._start, self._period, self._gain_period = sim.q.copy(), sim.dt, max(sim.dt, _CAUTIOUS_PERIOD)
        self._motion: JointTarget | None = None
        self._delay = 0.0
        self._expected, self._load = (-math.inf, self._zeros), np.zeros(len(self._motors.dofs))

    def _observe_load(self, sim: Simulation, response: Response) -> None:
        """Update `_load`, the torques on the motors that the model lacks, by how far the last prediction was out."""
        time, v = self._expected
        if abs(sim.time - time) < self._period / 2:
            self._load += _OBSERVER_GAIN * response.inertia @ (sim.v - v)[self._motors.dofs] / self._period

    def _loaded(self, response: Response) -> Response:
        return response._replace(drift=response.drift + response.inverse_mass[:, self._motors.dofs] @ self._load)

    @property
    def _frequency(self) -> float:
        return min(_FREQUENCY, _PHASE_A_PERIOD / self._gain_period)

    def _supported(
        self, sim: Simulation, response: Response, errors: Setpoint, spared: Collection[int] = ()
    ) -> Response:
        """Return the response with the ground's forces on a free base, for joints that close these errors."""
        if not self._support.carries.any():
            return response
        (error, speed_error, acceleration), frequency = errors, min(self._frequency, HIGHEST_FREQUENCY)
        wanted = acceleration + frequency * (frequency * error + 2 * speed_error)
        return self._support.added_to(response, sim, wanted, frequency, spared)

    def _joint_setpoint(self, target: JointTarget | None, time: float) -> Setpoint:
        """Return the `q`, `v` and `a` that a target asks for. What it leaves out stays where it started."""
        robot, start = self._robot, self._start
        if callable(target):
            return sampled(
                target,
                time - self._delay_of(target, time),
                lambda q: configuration_from(robot, "the target", q, start),
                lambda name, rates, _: rates_from(robot, name, rates),
                self._difference,
            )
        return start if target is None else configuration_from(robot, "target", target, start), self._zeros, self._zeros

    def _delay_of(self, target: JointTarget, time: float) -> float:
        """A motion that begins at zero, and is handed over later with the robot at its start, begins then."""
        if target is not self._motion and self._sim and isinstance(target, Motion):
            start, now = (self._difference(self._sim.q, target(t)[0])[self._motors.dofs] for t in (0.0, time))
            is_late = target.end_time == target.duration and np.abs(start).max() < _AT_THE_START < np.abs(now).max()
            self._motion, self._delay = target, time * is_late
        return self._delay if target is self._motion else 0.0

    def _joint_errors(self, target: JointTarget | None, sim: Simulation) -> Setpoint:
        """Return the motors' errors in position and in speed, and the acceleration that is asked of them."""
        (q, v, a), dofs = self._joint_setpoint(target, sim.time), self._motors.dofs
        return self._difference(sim.q, q)[dofs], (v - sim.v)[dofs], a[dofs]

    def _difference(self, start: Array, end: Array) -> Array:
        return end - start if len(end) == len(self._zeros) else self._space.difference(start, end)

    def _check_target(self, target: JointTarget | None) -> None:
        if target is not None and not callable(target):
            configuration_from(self._robot, "target", target)
        if isinstance(target, Mapping) and (strays := [name for name in target if name not in self.joints]):
            raise ValueError(f"the target names {strays[0]!r}, but the controlled joints are {', '.join(self.joints)}")

    def _braking(self, error: Array, rate: Array | float, inertia: Array) -> Array:
        """Return the speed at which to close an error: `rate` times it, or less if the motor could not then stop."""
        stoppable = np.sqrt(self._motors.strength / inertia.clip(1e-30) * (np.abs(error) + 1e-30))
        return np.asarray(np.minimum(np.maximum(rate * error, -stoppable), stoppable))
