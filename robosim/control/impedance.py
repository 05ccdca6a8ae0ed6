"""`Impedance`: a link as a spring and damper."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from robosim.control.binding import Binding
from robosim.control.controller import fingerprint
from robosim.control.operational_space import OperationalSpace, PlaceTarget
from robosim.control.targets import JointTarget
from robosim.kernels.control import task_space
from robosim.kernels.structs import Struct
from robosim.robot import Robot
from robosim.runtime.arguments import exactly, finite_array
from robosim.spatial import Array


class Impedance(OperationalSpace):
    """Makes a link or site act as a spring and damper that is tied to `target`, and push with a `wrench` besides.

    `target`, `posture` and `joints` are as for `OperationalSpace`. `stiffness` is in N/m and N m/rad: one number for
    all, one for each of the two kinds, or one for each axis (3, or 6 with rotations). `damping` is the same in N s/m
    and N m s/rad, and by default critical. `wrench` is a force (3) in N, or that and a torque (6) in N m. All three are
    in the world's `axes`, or in the "target" pose's, and may be replaced at any time.
    """

    _law = task_space.impedance

    def __init__(
        self,
        robot: Robot,
        link: str,
        target: PlaceTarget,
        stiffness: ArrayLike,
        damping: ArrayLike | None = None,
        wrench: ArrayLike | None = None,
        *,
        axes: Literal["world", "target"] = "world",
        posture: JointTarget | None = None,
        joints: Iterable[str] | None = None,
    ) -> None:
        super().__init__(robot, link, target, posture, joints=joints)
        if axes not in ("world", "target"):
            raise ValueError(f'axes is "world" or "target", not {axes!r}')
        self.stiffness, self.damping, self.wrench, self._axes = stiffness, damping, wrench, axes
        self._gains()

    def _gains(self) -> tuple[Array, Array, Array]:
        wrench, size = np.zeros(6), 3 if np.size(self.wrench) == 3 else 6  # type: ignore[arg-type]
        wrench[:size] = 0.0 if self.wrench is None else exactly("wrench", self.wrench, size)
        damping = np.full(6, np.nan) if self.damping is None else _by_axis("damping", self.damping)
        return _by_axis("stiffness", self.stiffness), damping, wrench

    def _prepare(self, binding: Binding) -> None:
        super()._prepare(binding)
        binding.struct.set(has_target_axes=self._axes == "target")

    def _options(self) -> object:
        return fingerprint((self._target, self.stiffness, self.damping, self.wrench))

    def _write_options(self, struct: Struct) -> None:
        stiffness, damping, wrench = self._gains()
        struct.set(stiffness=stiffness, task_damping=damping, wrench=wrench, lacks_place=True)


def _by_axis(name: str, values: ArrayLike) -> Array:
    gains = finite_array(name, values)
    if gains.shape not in ((), (2,), (3,), (6,)) or gains.min() < 0:
        raise ValueError(f"{name} takes 1, 2, 3 or 6 numbers, none of them negative, not {values!r}")
    return np.r_[gains, 0.0, 0.0, 0.0] if gains.size == 3 else np.repeat(gains, 6 // gains.size)
