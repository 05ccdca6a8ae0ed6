"""`JointHandle`: one joint's entries of the state, by name."""

from typing import Any

from numpy.typing import ArrayLike

from robosim.description import Joint
from robosim.runtime.arguments import exactly
from robosim.runtime.guards import read_only
from robosim.sim.core import Core
from robosim.spatial import Array


class JointHandle:
    """A handle on one joint, from `Simulation.joint`. Values are floats for one axis, else read-only copies."""

    __slots__ = ("_name", "_q", "_sim", "_tau", "_v")

    def __init__(self, sim: Core, joint: Joint) -> None:
        self._sim, self._name, inputs = sim, joint.name, sim._fields
        self._q = inputs["q"][joint.q_index : joint.q_index + joint.nq]
        self._v, self._tau = (inputs[name][joint.v_index : joint.v_index + joint.nv] for name in ("v", "tau"))

    def __reduce__(self) -> tuple[Any, ...]:
        # Copied views would no longer reach the simulation.
        return JointHandle, (self._sim, self._sim.robot.joint(self._name))

    def __repr__(self) -> str:
        return f"<JointHandle {self._name!r}>"

    @property
    def position(self) -> Any:
        """The joint's part of `q`, in rad or m."""
        return self._read(self._q)

    @position.setter
    def position(self, value: ArrayLike) -> None:
        self._write("position", self._q, value)

    @property
    def velocity(self) -> Any:
        """The joint's part of `v`, in rad/s or m/s."""
        return self._read(self._v)

    @velocity.setter
    def velocity(self, value: ArrayLike) -> None:
        self._write("velocity", self._v, value)

    @property
    def torque(self) -> Any:
        """The joint's part of `tau`, in N m or N."""
        return self._read(self._tau)

    @torque.setter
    def torque(self, value: ArrayLike) -> None:
        self._write("torque", self._tau, value)

    def _read(self, view: Array) -> Any:
        with self._sim._lock:
            return view.item() if len(view) == 1 else read_only(view)

    def _write(self, what: str, view: Array, value: ArrayLike) -> None:
        values = exactly(f"the {what} of {self._name!r}", value, *(() if len(view) == 1 else view.shape))
        if view is self._q and len(view) > 1 and not values[-4:].any():
            raise ValueError(f"the quaternion of joint {self._name!r} is zero; no rotation is (1, 0, 0, 0)")
        with self._sim._lock:
            view[:] = values
