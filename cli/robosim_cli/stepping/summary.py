"""What a run came to, for people and for programs."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

import robosim
from robosim.diagnostics import printable
from robosim.spatial import Array
from robosim_cli.constraint_model import model_in_words, model_record
from robosim_cli.terminal import print_table

_VERSION = 1
_TOUCHING = 1e-9
_PASSING = 1e-4  # In rad or m.


@dataclass(frozen=True, slots=True)
class Summary:
    sim: "robosim.Simulation"
    trajectory: "robosim.Trajectory"
    steps: int
    start_energy: float
    wall_time: float

    @property
    def real_time_factor(self) -> float:
        return self.steps * self.sim.dt / self.wall_time

    @property
    def limits_touched(self) -> dict[str, list[str]]:
        """The ends of its range that each joint reached in some recorded frame."""
        joints = (joint for joint in self.sim.robot.joints if joint.nv in (1, 3))
        return {joint.name: ends for joint in joints if (ends := _ends_reached(joint, self.trajectory[joint.name]))}

    @property
    def widest_gap(self) -> float:
        gaps = self.trajectory.cycle_gap
        return 0.0 if gaps is None else float(gaps.max())

    def as_json(self) -> str:
        sim = self.sim
        record = {
            "version": _VERSION,
            "robot": sim.robot.name,
            "time": sim.time,
            "dt": sim.dt,
            "steps": self.steps,
            "joints": list(self.trajectory.joints),
            "q": sim.q.tolist(),
            "v": sim.v.tolist(),
            "start_energy": self.start_energy,
            "energy": sim.energy(),
            "widest_cycle_gap": self.widest_gap,
            "limits_touched": self.limits_touched,
            "real_time_factor": self.real_time_factor,
            "statistics": asdict(sim.statistics),
            **model_record(sim.robot, sim.constraint_model),
        }
        return json.dumps(record, indent=2)

    def print_text(self, written: Sequence[Path]) -> None:
        sim = self.sim
        steps = f"{self.steps:,} step{'s' * (self.steps != 1)} of {sim.dt * 1e3:g} ms"
        print(printable(f"{sim.robot.name} at t = {sim.time:.6g} s, after {steps}"), end="\n\n")
        handles = {name: sim.joint(name) for name in self.trajectory.joints}
        rows = [(name, _shown(joint.position), _shown(joint.velocity)) for name, joint in handles.items()]
        print_table(("joint", "position", "velocity"), rows)
        print("\n" + printable(f"constraint model: {model_in_words(sim.robot, sim.constraint_model)}"))
        print(f"energy: {self.start_energy:.6g} J at the start, {sim.energy():.6g} J at the end")
        if sim.robot.shape.cycles:
            print(f"widest loop gap: {self.widest_gap:.2g} m")
        touched = ", ".join(f"{name} ({' and '.join(ends)})" for name, ends in self.limits_touched.items())
        print(printable(f"limits touched: {touched or 'none'}"))
        joints = (joint for joint in sim.robot.joints if joint.nv == 1)
        if passed := [text for joint in joints if (text := _overshoot(joint, self.trajectory[joint.name]))]:
            print(printable(f"limits passed: {', '.join(passed)}"))
        if (counts := sim.statistics).iterations + counts.pair_tests:
            outcome = f"{counts.unconverged:,} steps unconverged" if counts.unconverged else "every step converged"
            iterations, tests = counts.iterations / counts.steps, counts.pair_tests / counts.steps
            print(f"solver: {outcome}; {iterations:.1f} iterations and {tests:.1f} pair tests a step")
        print(f"speed: {self.real_time_factor:,.1f} times real time")
        if written:
            print(printable(f"wrote {', '.join(map(str, written))}"))


def _ends_reached(joint: robosim.Joint, path: Array) -> list[str]:
    if joint.nv == 3:
        angles = 2 * np.arctan2(np.linalg.norm(path[:, 1:], axis=1), abs(path[:, 0]))
        return ["upper"] if angles.max() >= joint.upper - _TOUCHING else []
    room = {"lower": path.min() - joint.lower, "upper": joint.upper - path.max()}
    return [end for end in room if room[end] <= _TOUCHING]


def _overshoot(joint: robosim.Joint, path: Array) -> str | None:
    """Say how far a joint went beyond its range, unless that is no further than it began."""
    beyond = np.maximum(joint.lower - path, path - joint.upper)
    if beyond.max() <= max(beyond[0], 0.0) + _PASSING:
        return None
    return f"{joint.name} (by {beyond.max():.3g} {'m' if joint.type is robosim.JointType.PRISMATIC else 'rad'})"


def _shown(values: float | Array) -> str:
    return " ".join(f"{value + 0.0: .4f}" for value in np.round(np.atleast_1d(values), 4))
