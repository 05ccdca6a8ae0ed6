"""What a run came to, for people and for programs."""

import json
from dataclasses import dataclass

import numpy as np

import robosim
from robosim.diagnostics import printable
from robosim.spatial import Array
from robosim_cli.terminal import print_table

_TOUCHING = 1e-9


@dataclass(frozen=True, slots=True)
class Summary:
    sim: "robosim.Simulation"
    trajectory: "robosim.Trajectory"
    wall_time: float

    @property
    def duration(self) -> float:
        return self.sim.time - float(self.trajectory.time[0])

    @property
    def limits_touched(self) -> dict[str, list[str]]:
        """The ends of its range that each joint reached in some recorded frame."""
        touched = {}
        for joint in self.sim.robot.joints:
            if joint.nv in (1, 3):
                path = self.trajectory[joint.name]
                path = path if joint.nv == 1 else 2 * np.arctan2(np.linalg.norm(path[:, 1:], axis=1), abs(path[:, 0]))
                ends = ["lower"] * bool(joint.nv == 1 and path.min() <= joint.lower + _TOUCHING)
                touched[joint.name] = ends + ["upper"] * bool(path.max() >= joint.upper - _TOUCHING)
        return {name: ends for name, ends in touched.items() if ends}

    @property
    def energies(self) -> tuple[float, float]:
        return float(np.ravel(self.trajectory.energy)[0]), self.sim.energy()  # type: ignore[arg-type]

    @property
    def widest_gap(self) -> float:
        gaps = self.trajectory.cycle_gap
        return 0.0 if gaps is None else float(gaps.max())

    def print_json(self) -> None:
        sim = self.sim
        record = {
            "robot": sim.robot.name,
            "time": sim.time,
            "dt": sim.dt,
            "steps": round(self.duration / sim.dt),
            "joints": list(self.trajectory.joints),
            "q": sim.q.tolist(),
            "v": sim.v.tolist(),
            "start_energy": self.energies[0],
            "energy": self.energies[1],
            "widest_cycle_gap": self.widest_gap,
            "limits_touched": self.limits_touched,
            "real_time_factor": self.duration / self.wall_time,
        }
        print(json.dumps(record, indent=2))

    def print_text(self) -> None:
        sim, touched = self.sim, self.limits_touched
        steps = round(self.duration / sim.dt)
        print(
            printable(f"{sim.robot.name} at t = {sim.time:.6g} s, after {steps:,} steps of {sim.dt * 1e3:g} ms") + "\n"
        )
        handles = {name: sim.joint(name) for name in self.trajectory.joints}
        rows = [(name, _shown(joint.position), _shown(joint.velocity)) for name, joint in handles.items()]
        print_table(("joint", "position", "velocity"), rows)
        print(f"\nenergy: {self.energies[0]:.6g} J at the start, {self.energies[1]:.6g} J at the end")
        if sim.robot.shape.cycles:
            print(f"widest loop gap: {self.widest_gap:.2g} m")
        print(printable(f"limits touched: {', '.join(f'{n} ({_both(e)})' for n, e in touched.items()) or 'none'}"))
        print(f"speed: {self.duration / self.wall_time:,.1f} times real time")


def _both(ends: list[str]) -> str:
    return " and ".join(ends)


def _shown(values: float | Array) -> str:
    return " ".join(f"{value + 0.0: .4f}" for value in np.round(np.atleast_1d(values), 4))
