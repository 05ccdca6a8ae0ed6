"""`EnvState`: what the functions of a task may look at."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import TYPE_CHECKING, Any

import numpy as np

from robosim.dynamics.dynamics import Dynamics
from robosim.sim.readings import Readings
from robosim.spatial import Array


@dataclass(frozen=True, slots=True, eq=False)
class EnvState:
    """What a task's functions are given. In a vector environment each array gains a first axis of worlds.

    `q` (nq) and `v` (nv) are copies of the state, `time` is the episode's in s, and `goal` is what the task drew
    for it (empty if it draws none). `action` is the one that led here, and `previous_action` the one before; both
    start as zeros. `dynamics` gives the poses and velocities of links, for one world or many. It also has all of a
    simulation's readings, such as `contact_forces`, `imu` and `sensor`. Take those before the environment moves on.
    """

    q: Array
    v: Array
    time: Array
    goal: Array
    dynamics: Dynamics
    action: Array = field(default_factory=lambda: np.zeros(0))
    previous_action: Array = field(default_factory=lambda: np.zeros(0))
    _sim: Callable[[], Readings] | None = field(default=None, repr=False)

    def _reading(self, name: str) -> Any:
        if self._sim is None:
            raise AttributeError(f"this EnvState has no simulation from which to read {name}")
        return getattr(self._sim(), name)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def _forwarded(name: str, member: Any) -> Any:
    if isinstance(member, property):
        return property(lambda state: state._reading(name), doc=member.__doc__)
    return wraps(member)(lambda state, *arguments, **keywords: state._reading(name)(*arguments, **keywords))


for _name in (*vars(Readings), "acceleration", "activation", "statistics"):
    if not _name.startswith("_"):
        setattr(EnvState, _name, _forwarded(_name, getattr(Readings, _name)))
