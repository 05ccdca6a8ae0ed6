"""`JointHandle`: one joint's entries of the state, by name."""

from typing import Any

from numpy.typing import ArrayLike

from robosim.description import Joint
from robosim.sim.arguments import exactly
from robosim.spatial import Array


class JointHandle:
    """A handle on one joint, from `Simulation.joint`. Values are floats for a one-axis joint, else arrays."""

    __slots__ = ("_name", "_q", "_tau", "_v")

    def __init__(self, joint: Joint, inputs: dict[str, Array]) -> None:
        self._name = joint.name
        self._q = inputs["q"][joint.q_index : joint.q_index + joint.nq]
        self._v, self._tau = (inputs[name][joint.v_index : joint.v_index + joint.nv] for name in ("v", "tau"))

    def __repr__(self) -> str:
        return f"<JointHandle {self._name!r}>"

    @property
    def position(self) -> Any:
        """The joint's part of `q`, in rad or m."""
        return _read(self._q)

    @position.setter
    def position(self, value: ArrayLike) -> None:
        self._write("position", self._q, value)

    @property
    def velocity(self) -> Any:
        """The joint's part of `v`, in rad/s or m/s."""
        return _read(self._v)

    @velocity.setter
    def velocity(self, value: ArrayLike) -> None:
        self._write("velocity", self._v, value)

    @property
    def torque(self) -> Any:
        """The joint's part of `tau`, in N m or N."""
        return _read(self._tau)

    @torque.setter
    def torque(self, value: ArrayLike) -> None:
        self._write("torque", self._tau, value)

    def _write(self, what: str, view: Array, value: ArrayLike) -> None:
        view[:] = exactly(f"the {what} of {self._name!r}", value, *(() if len(view) == 1 else view.shape))


def _read(view: Array) -> Any:
    return view.item() if len(view) == 1 else view.copy()
