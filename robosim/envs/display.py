"""Gymnasium's render modes."""

from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from robosim.batch.simulation import BatchSimulation
from robosim.sim.simulation import Simulation

if TYPE_CHECKING:
    from robosim.view.viewer import Viewer

RenderMode = Literal["human", "rgb_array", "rgb_array_list"]
RENDER_MODES = list(get_args(RenderMode))


class Display:
    """Shows a simulation in one of the modes. `options` are the simulation's."""

    def __init__(
        self, mode: RenderMode | None, camera: str | ArrayLike | None, size: tuple[int, int], options: dict[str, Any]
    ) -> None:
        if mode not in (None, *RENDER_MODES):
            raise ValueError(f"there is no render_mode {mode!r}; the choices are {', '.join(RENDER_MODES)}")
        self.mode, self._camera, self._size, self._options = mode, camera, size, options
        self._frames: list[Any] = []
        self._live: tuple[Viewer, Simulation] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_live": None}

    def follow(self, sim: Simulation | BatchSimulation, is_reset: bool) -> None:
        """Take note of a step or a reset."""
        if self.mode == "human":
            self._show(sim)
        elif self.mode == "rgb_array_list":
            self._frames[0 if is_reset else len(self._frames) :] = [sim.render(self._camera, self._size).rgb]

    def render(self, sim: Simulation | BatchSimulation) -> Any:
        if self.mode == "rgb_array":
            picture = sim.render(self._camera, self._size).rgb
            return picture if isinstance(sim, Simulation) else tuple(picture)
        if self.mode == "rgb_array_list":
            frames, self._frames = self._frames, []
            return frames if isinstance(sim, Simulation) else tuple([f[k] for f in frames] for k in range(sim.worlds))
        return None

    def close(self) -> None:
        if self._live:
            self._live[0].close()
        self._live = None

    def _show(self, sim: Simulation | BatchSimulation) -> None:
        """The viewer takes one world, so a batch's first is copied into a lone simulation."""
        from robosim.view.viewer import Viewer

        viewer, shown = self._live or (None, sim if isinstance(sim, Simulation) else self._lone(sim))
        if isinstance(sim, BatchSimulation):
            shown.q, shown.v, shown.ctrl, shown.mocap = (np.array(x[0]) for x in (sim.q, sim.v, sim.ctrl, sim.mocap))
            shown.time = sim.time
        self._live = viewer or Viewer(shown), shown
        self._live[0].sync()

    def _lone(self, batch: BatchSimulation) -> Simulation:
        return Simulation(batch.robot, **self._options)
