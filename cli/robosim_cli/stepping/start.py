"""Where a run starts, and with which controls."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

import robosim
from robosim.description.topology import moving_links
from robosim.model.core import description_of, keyframe_named
from robosim.spatial import Array
from robosim_cli.stepping import servos
from robosim_cli.stepping.posing import posed, split_motors, within_limits
from robosim_cli.stepping.resuming import resumed
from robosim_cli.terminal import UsageProblem, complain

if TYPE_CHECKING:
    from robosim.tables.settings import SimulationOptions

_BURIED = 0.01  # In m.


@dataclass(frozen=True, slots=True)
class Start:
    """What the command line says about the start. `is_dropped` stands for --floating with --ground."""

    keyframe: str | None
    positions: Mapping[str, list[float]]
    is_dropped: bool
    is_held: bool
    targets: Mapping[str, float] = field(default_factory=dict)
    controls: Mapping[str, float] = field(default_factory=dict)
    resume: Path | None = None

    def __post_init__(self) -> None:
        if self.resume and (self.positions or self.keyframe):
            raise UsageProblem("--resume says where to start; leave out --set and --keyframe")

    def equipped(self, robot: robosim.Robot) -> robosim.Robot:
        """Return the robot with the drives that this start needs."""
        return servos.with_servos(robot, self.targets) if self.is_held or self.targets else robot

    def base_pose(self, robot: robosim.Robot, varied: Collection[str] = ()) -> Array:
        """Return the pose before --set. A robot that is to stand or be held must not start by snapping to a limit."""
        q = robot.rest_pose if self.keyframe is None else keyframe_named(robot, self.keyframe).q
        is_calm = self.is_held or self.targets or self.is_dropped
        return within_limits(robot, q, [*self.positions, *varied]) if is_calm else q

    def pose(self, robot: robosim.Robot, q: Array) -> Array:
        if not self.positions:
            return q
        scalars = {name: values[0] for name, values in self.positions.items() if len(values) == 1}
        q = posed(robot, {**self.positions, **scalars}, q, split_motors(robot, self.positions)[0])
        warn_beyond_limits(robot, "--set ", scalars)
        return q

    def sets_down(self, robot: robosim.Robot) -> bool:
        return self.is_dropped and all(robot.joint(name).nv != 6 for name in self.positions)

    def simulation(self, robot: robosim.Robot, options: "SimulationOptions") -> "robosim.Simulation":
        robot = self.equipped(robot)
        if self.controls and not robot.actuators:
            raise UsageProblem("--ctrl sets an actuator, and this robot has none; --target drives a joint")
        sim = resumed(robot, options, self.resume) if self.resume else self._fresh(robot, options)
        warn_beyond_limits(robot, "--target ", self.targets)
        sim.ctrl = servos.aimed_at_targets(robot, sim.q, sim.ctrl, self.targets)
        sim.set_ctrl(self.controls)
        for name, value in self.controls.items():
            _warn_beyond(f"--ctrl {name}", value, *robot.actuator(name).control_range)
        return sim

    def _fresh(self, robot: robosim.Robot, options: "SimulationOptions") -> "robosim.Simulation":
        q = self.pose(robot, self.base_pose(robot))
        sim = robosim.Simulation(robot, **options)
        sim.reset(self.keyframe)
        sim.q = q
        if self.sets_down(robot):
            sim.place_on_ground()
        elif options.get("ground"):
            _warn_if_buried(sim)
        else:
            _warn_if_falling(sim)
        if self.is_held or self.targets:
            sim.ctrl = servos.aimed_at(robot, sim.q, sim.ctrl)
        return sim


def warn_beyond_limits(robot: robosim.Robot, prefix: str, positions: Mapping[str, float | Array]) -> None:
    for name, values in positions.items():
        _warn_beyond(prefix + name, values, robot.joint(name).lower, robot.joint(name).upper)


def _warn_beyond(what: str, values: float | Array, lower: float, upper: float) -> None:
    if beyond := [value for value in (np.min(values), np.max(values)) if not lower <= value <= upper]:
        complain(f"{what}={beyond[0]:g} is outside its limits, {lower:g} to {upper:g}", "warning")


def _warn_if_falling(sim: "robosim.Simulation") -> None:
    """A free base with thrusters, or one that is tied to something, may be meant to hang in the air."""
    robot, moving = sim.robot, moving_links(sim.robot.joints)
    bases = [joint for joint in robot.joints if joint.nv == 6]
    fixed = [description_of(robot).world, *(link for link in robot.links if link.name not in moving)]
    is_held = any(a.site for a in robot.actuators) or any(t.path for t in robot.tendons)
    is_held |= any(-1 in cycle[:2] or robot.links[cycle.parent].is_mocap for cycle in robot.shape.cycles)
    if bases and sim.gravity.any() and not is_held and not any(link.collisions for link in fixed):
        complain(f"nothing is under the free base {bases[0].child!r}, so it falls; --ground adds a floor", "note")


def _warn_if_buried(sim: "robosim.Simulation") -> None:
    depths = [(contact.depth, contact.links[1]) for contact in sim.contacts() if contact.links[0] == "world"]
    depth, link = max(depths, default=(0.0, ""))
    if depth > _BURIED:
        complain(f"{link!r} starts {depth:.2g} m deep in the ground; --floating sets a robot down on it", "warning")
