"""`EnvState`: what the functions of a task may look at."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from robosim.batch.simulation import BatchSimulation
from robosim.dynamics.dynamics import Dynamics
from robosim.dynamics.imu import ImuReading, imu_reading
from robosim.sim.sensors import Links, link_indices
from robosim.sim.simulation import Simulation
from robosim.spatial import Array


@dataclass(frozen=True, slots=True, eq=False)
class EnvState:
    """What a task's functions are given. In a vector environment each array gains a first axis of worlds.

    `q` (nq) and `v` (nv) are copies of the state, `time` is the episode's in s, and `goal` is what the task drew
    for it (empty if it draws none). `action` is the one that led here, and `previous_action` the one before; both
    start as zeros. `dynamics` gives the poses and velocities of links, for one world or many. The methods ask the
    simulation, so they must be called before the environment moves on.
    """

    q: Array
    v: Array
    time: Array
    goal: Array
    dynamics: Dynamics
    action: Array = field(default_factory=lambda: np.zeros(0))
    previous_action: Array = field(default_factory=lambda: np.zeros(0))
    # Without one, as when the observation's shape is found, no force acts.
    _sim: Callable[[], Simulation | BatchSimulation] | None = field(default=None, repr=False)

    def contact_forces(self, links: Links = None, mean: bool = False) -> Array:
        """Return the contact force on each of these links (n×3), in N: now, or the `mean` over the last action."""
        if self._sim:
            return self._sim().contact_forces(links, mean)
        return np.zeros((len(self.dynamics.robot.links), 3))[link_indices(self.dynamics.robot, links)]

    def efforts(self) -> Array:
        """Return what the actuators give (nv), in N m and N."""
        return self._sim().efforts() if self._sim else np.zeros_like(self.v)

    def imu(self, name: str) -> ImuReading:
        """Return the `acceleration`, `angular_velocity` and `orientation` that an IMU reads on a link or site."""
        if self._sim:
            return self._sim().imu(name)
        return imu_reading(self.dynamics, name, None, self.q, self.v, self.v, np.zeros_like(self.v))
