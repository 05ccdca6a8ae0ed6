"""`Statistics`: how the solver has fared, and the warnings when it fared badly."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from robosim.collision.probe import link_name
from robosim.diagnostics import warn
from robosim.robot import Robot
from robosim.spatial import Array


@dataclass(frozen=True, slots=True)
class Statistics:
    """Counts since a simulation was made or last reset. In a batch, each is an array with one for each world.

    Of the `steps`, so many were `unconverged`: they missed the solver's tolerance. `iterations` are the solver's,
    and `pair_tests` the times that two shapes were measured against each other.
    """

    steps: Any
    unconverged: Any
    iterations: Any
    pair_tests: Any


class SolverWarnings:
    """Gives each kind of warning once."""

    def __init__(self, robot: Robot, dt: float) -> None:
        self._robot, self._dt, self.given = robot, dt, set[str]()

    def give(self, statistics: Mapping[str, Array], times: Array) -> None:
        """Tell of the worst world, or of the only one. The arrays are those of `WorldStatistics`."""

        def worst(kind: str) -> tuple[dict[str, float], str] | None:
            if kind in self.given or not (statistics[kind] > 0).any():
                return None
            world = int(np.nanargmax(statistics[kind]))
            self.given.add(kind)
            own = {name: float(values.flat[world]) for name, values in statistics.items()}
            return own | {"time": float(times.flat[world])}, f" in world {world}" * (statistics[kind].ndim > 1)

        if found := worst("widest_error"):
            where = f"at t = {found[0]['time']:.6g} s{found[1]}"
            self._warn(f"a cycle or coupling does not close {where}; robosim validate says which cannot")
        if found := worst("start_depth"):
            own, where = found
            overlap = f"{self._links(own['start_first'], own['start_second'])} overlap by {own['start_depth']:.3g} m"
            self._warn(f"{overlap} at the start{where}; they are moved apart if they can be")
        if found := worst("step_ratio"):
            own, where = found
            joint = next(joint for joint in self._robot.joints if own["fast_dof"] < joint.v_index + joint.nv)
            motion = f"the motion of joint {joint.name!r} at t = {own['first_fast_time']:.6g} s{where}"
            advice = f"dt={self._dt / (2 * own['step_ratio']):.1g} would follow it"
            self._warn(f"a step of {self._dt:g} s is too long for {motion}, so that motion is not accurate; {advice}")
        if found := worst("unconverged"):
            own, where = found
            where = (
                f"t = {own['first_miss']:.6g} s{where}, at {self._links(own['first_culprit'], own['second_culprit'])}"
            )
            self._warn(f"the solver missed its tolerance at {where}; statistics counts such steps")

    def _links(self, *links: float) -> str:
        return " and ".join(repr(link_name(self._robot, int(link))) for link in sorted(set(links)))

    def _warn(self, message: str) -> None:
        warn(f"{self._robot.name!r}: {message}", RuntimeWarning)
