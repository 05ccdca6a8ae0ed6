"""What all controllers share: their motors, their clock, and the way from their options to their kernels."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from robosim.control.binding import Binding
from robosim.control.motions import Motion
from robosim.control.motors import Motors
from robosim.control.targets import JointTarget, Setpoint, configuration_from, rates_from, sampled
from robosim.diagnostics import SimulationError
from robosim.kernels.language import Stage
from robosim.kernels.language.declarations import fields
from robosim.kernels.records.control import ControllerState, Need
from robosim.kernels.structs import Struct
from robosim.model.configurations import ConfigurationSpace
from robosim.robot import Robot, checked_robot
from robosim.runtime.arguments import rows_of
from robosim.sim.running import CompiledController
from robosim.sim.simulation import Simulation
from robosim.spatial import Array

_AT_THE_START = 0.01  # In rad or m.
_STEPS_AHEAD = 2000  # A motion is sampled for so many at a time.


class Controller(CompiledController):
    """Sets the torques of its joints each time that it is called with a simulation."""

    _law: Stage[Any, Any]
    _first_period = 0.02  # In s. The first call cannot know how long its torques will act, so it assumes a slow rate.

    def __init__(self, robot: Robot, joints: Iterable[str] | None) -> None:
        checked_robot(robot)
        self._robot, self._motors, self._space = robot, Motors(robot, joints), ConfigurationSpace(robot)
        if not self._motors.dofs.size:
            raise ValueError(f"robot {robot.name!r} has no joint to control")
        self._joint_target: JointTarget | None = None
        self._binding: Binding | None = None

    def __getstate__(self) -> tuple[dict[str, Any], Any]:
        if (binding := self._binding) is None:
            return vars(self), None
        state = {name: np.copy(binding.struct[name]) for name in fields(ControllerState)}
        return vars(self) | {"_binding": None}, (binding.sim, binding.start, binding.motion, binding.delay, state)

    def __setstate__(self, state: tuple[dict[str, Any], Any]) -> None:
        vars(self).update(state[0])
        if state[1]:
            binding = self._bind(state[1][0])
            binding.start, binding.motion, binding.delay, numbers = state[1][1:]
            binding.struct.set(**numbers)

    @property
    def joints(self) -> tuple[str, ...]:
        """The names of the joints that it pushes."""
        return tuple(dict.fromkeys(joint.name for joint in self._motors.joints))

    def __call__(self, sim: Simulation) -> None:
        """Write these joints' entries of `sim.tau`, and of `sim.ctrl` for those that have a servo."""
        with sim._lock:
            if (binding := self._binding) is None or binding.sim is not sim:
                binding = self._bind(sim)
            if binding.seen.get("target", self) != (target := fingerprint(self._joint_target)):
                binding.seen["target"] = target
                binding.struct.set(lacks_setpoints=True)
            if binding.seen.get("options", ()) != (options := self._options()):
                self._write_options(binding.struct)
                binding.seen["options"] = options
            if binding.has_mocaps:
                binding.follow_mocaps()
            while need := binding.call(binding.address):
                self._supply(binding, need)

    def _record_for(self, sim: object) -> Struct | None:
        binding, is_as_it_is = self._binding, type(self).__call__ is Controller.__call__
        return binding.struct if binding and binding.sim is sim and is_as_it_is else None

    def _options(self) -> object:
        """Return the fingerprint of those that a user may change between calls, the joints' target aside."""
        return ()

    def _write_options(self, struct: Struct) -> None:
        """They have changed."""

    def _prepare(self, binding: Binding) -> None:
        """Write what the law needs, and what stays as it is."""

    def _bind(self, sim: Simulation) -> Binding:
        binding = Binding(sim, self._robot, self._motors, self._law)
        self._prepare(binding)
        self._start(binding)
        self._binding = binding
        return binding

    def _start(self, binding: Binding) -> None:
        sim, struct, binding.motion = binding.sim, binding.struct, None
        binding.start, struct["load"][:] = sim.q.copy(), 0.0
        struct.set(time=sim.time, period=sim.dt, gain_period=max(sim.dt, self._first_period))
        struct.set(expected_time=-math.inf, lacks_setpoints=True)

    def _supply(self, binding: Binding, need: int) -> None:
        if need == Need.SETPOINTS:
            self._write_setpoints(binding)
        elif need == Need.START:
            self._start(binding)
        elif need == Need.ROOM:
            binding.make_room()
        else:
            binding.sim._check_inputs()
            raise SimulationError(f"at t = {binding.sim.time:.6g} s, the controller's torques are not finite")

    def _write_setpoints(self, binding: Binding) -> None:
        """What a target leaves out stays where it started."""
        robot, target, sim, start = self._robot, self._joint_target, binding.sim, binding.start
        start_time, steps = sim._fields["start_time"].item(), sim._fields["steps_taken"].item()
        delay, is_sampled, is_final = self._delay_of(binding, target), False, False
        if isinstance(target, Motion) and type(target).__module__.startswith("robosim."):
            count = min(max(math.ceil((target.end_time + delay - sim.time) / sim.dt), 0) + 1, _STEPS_AHEAD)
            times = start_time + (steps + np.arange(count)) * sim.dt - delay
            q, *rates = target(times)
            rows, is_final = np.hstack([rows_of("the target", q, robot.nq), *rates]), times[-1] >= target.end_time
        elif callable(target):
            rows, is_sampled = np.concatenate(self._sampled(target, sim.time - delay, start))[None], True
        else:
            rows, is_final = np.zeros((1, robot.nq + 2 * robot.nv)), True
            rows[0, : robot.nq] = start if target is None else configuration_from(robot, "target", target, start)
        binding.struct.set(setpoints=rows, first_step=steps, start_time=start_time, is_final=is_final)
        binding.struct.set(is_sampled=is_sampled, lacks_setpoints=False)

    def _sampled(self, target: Any, time: float, start: Array) -> Setpoint:
        return sampled(
            target,
            time,
            lambda q: configuration_from(self._robot, "the target", q, start),
            lambda name, rates, _: rates_from(self._robot, name, rates),
            self._difference,
        )

    def _delay_of(self, binding: Binding, target: JointTarget | None) -> float:
        """A motion that begins at zero, and is handed over later with the robot at its start, begins then."""
        if not isinstance(target, Motion):
            return 0.0
        if target is not binding.motion:
            sim, dofs = binding.sim, self._motors.dofs
            ends = (rows_of("the target", target(time)[0], len(sim.q)) for time in (0.0, sim.time))
            start, now = (np.abs(self._difference(sim.q, q)[dofs]).max() for q in ends)
            is_late = target.end_time == target.duration and start < _AT_THE_START < now
            binding.motion, binding.delay = target, sim.time * is_late
        return binding.delay

    def _difference(self, start: Array, end: Array) -> Array:
        return end - start if len(end) == self._robot.nv else self._space.difference(start, end)

    def _set_joint_target(self, target: JointTarget | None) -> None:
        if target is not None and not callable(target):
            configuration_from(self._robot, "target", target)
        if isinstance(target, Mapping) and (strays := [name for name in target if name not in self.joints]):
            raise ValueError(f"the target names {strays[0]!r}, but the controlled joints are {', '.join(self.joints)}")
        self._joint_target = target


def fingerprint(option: Any) -> object:
    """Return what equals an earlier result unless the option was replaced, or changed in place."""
    if isinstance(option, np.ndarray):
        return option.shape, option.tobytes()
    if type(option) in (float, int) or option is None or callable(option):
        return option
    if isinstance(option, (tuple, list)):
        return [*map(fingerprint, option)]
    if isinstance(option, (dict, Mapping)):
        return [*option, *map(fingerprint, option.values())]
    return fingerprint(np.asarray(option))
