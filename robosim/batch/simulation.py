"""`BatchSimulation`: many worlds that are stepped together."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robosim.batch.core import BatchCore
from robosim.batch.fleet import Worlds
from robosim.collision.rays import RayHits, raycast
from robosim.collision.sensing import completed, sensor_columns
from robosim.dynamics.imu import ImuReading, imu_reading
from robosim.model.core import mocaps_of
from robosim.runtime.arguments import exactly
from robosim.sim.pieces import HISTORY, PLANNED
from robosim.sim.sensors import Links, link_indices, mean_forces
from robosim.sim.switches import SWITCHES, Switches
from robosim.spatial import Array

if TYPE_CHECKING:
    from robosim.pictures.rendering import Image


class BatchSimulation(BatchCore):
    """`worlds` copies of a robot, each of which moves as a lone `Simulation` with the same options would.

    `q`, `v`, `tau` and `ctrl` are live arrays with a first axis of worlds; one row may be assigned to all.
    `threads` defaults to the cores that the process may use, and changes no result. A world that diverges keeps
    its last good state and is flagged in `diverged`, until it is reset or given a new `q` or `v`.
    Calls from several threads take turns.
    """

    def set_ctrl(self, controls: Mapping[str, ArrayLike]) -> None:
        """Set columns of `ctrl` by actuator name, each to one number or to one for each world."""
        given = {self._robot.actuator(name).index: values for name, values in controls.items()}
        columns = {
            k: exactly("controls", values, *(self._count,) * (np.ndim(values) > 0)) for k, values in given.items()
        }
        with self._lock:
            for index, column in columns.items():
                self._inputs["ctrl"][:, index] = column

    def is_active(self, name: str) -> NDArray[np.bool_]:
        """Say in which worlds a cycle or coupling holds (worlds)."""
        with self._lock:
            return self._switches().are_active(name)

    def set_active(self, name: str, flag: ArrayLike, here: bool = False, worlds: ArrayLike | None = None) -> None:
        """Do `Simulation.set_active` in some worlds, by default all, with one flag or one for each of them."""
        chosen = self._chosen(worlds)
        flags = exactly("flag", flag, *(len(chosen),) * (np.ndim(flag) > 0)) != 0
        with self._lock:
            self._switches().switch(name, flags, chosen, self._link_poses if here else None)
            self._wake(chosen)
            self._planned = None

    def _switches(self) -> Switches:
        return Switches(self._flat, {name: self._history[HISTORY[name]] for name in SWITCHES})

    def apply_force(self, link: str, forces: ArrayLike) -> None:
        """Add forces (worlds×3, or 3 for all) at a link's centre of mass, in N and world axes, for one `step(n)`."""
        self._push(link, self._vectors("forces", forces), 0.0)

    def apply_torque(self, link: str, torques: ArrayLike) -> None:
        """Add torques (worlds×3, or 3 for all) on a link, in N m and world axes, for the next `step(n)`."""
        self._push(link, 0.0, self._vectors("torques", torques))

    def _vectors(self, name: str, values: ArrayLike) -> Array:
        return exactly(name, values, *(self._count,) * (np.ndim(values) > 1), 3)

    def _push(self, link: str, force: Array | float, torque: Array | float) -> None:
        with self._lock:
            self._pushes.add(self._robot.link(link).index, force, torque)
            self._wake(np.any([rows.any(axis=1) for rows in self._pushes.loads.values()], axis=0))
            self._planned = None

    def contact_forces(self, links: Links = None, mean: bool = False) -> Array:
        """Return the net contact force on each of these links (worlds×n×3), by default all, in N and world axes.

        It is that of the next step or, with `mean`, the mean over the last `step(n)`.
        """
        chosen = link_indices(self._robot, links)
        with self._lock:
            forces = mean_forces(*self._sums, self.dt) if mean else self._plan()["contact_forces"].copy()
        return forces.reshape(self._count, -1, 3)[:, chosen]

    def efforts(self) -> Array:
        """Return `tau` plus what the actuators will give in the next step (worlds×nv), in N m and N."""
        with self._lock:
            return self._plan()["efforts"].copy()

    def imu(self, name: str, point: ArrayLike | None = None) -> ImuReading:
        """Return what `Simulation.imu` would in each world, with a first axis of worlds."""
        point = None if point is None else exactly("point", point, 3)
        with self._lock:
            planned, (q, v, _, _) = self._plan(senses=True), self._inputs.values()
            motion = planned["mid_speeds"], planned["accelerations"]
            reading = imu_reading(self.dynamics, name, point, q, v, *motion, self.mocap)
            if (gravity := getattr(self._variation, "gravity", None)) is None:
                return reading
            R_WS = self.dynamics.link_pose(q, name)[:, :3, :3]
            offset = ((self.dynamics.gravity - gravity)[:, None] @ R_WS)[:, 0]
            return reading._replace(acceleration=reading.acceleration + offset)

    @property
    def sensordata(self) -> Array:
        """What `Simulation.sensordata` would be in each world (worlds×n)."""
        with self._lock:
            data = self._plan(senses=True)["sensordata"].copy()
            return completed(self._robot, self._settings.ground, data, self.times, self._link_poses)

    def sensor(self, name: str) -> Array:
        """Return one sensor's part of `sensordata` (worlds×its size)."""
        return self.sensordata[:, sensor_columns(self._robot, name)]

    def raycast(self, origins: ArrayLike, directions: ArrayLike, exclude: str | Iterable[str] = ()) -> RayHits:
        """Do `Simulation.raycast` in each world, with the same rays (n×3) or with its own (worlds×n×3). In m."""
        return raycast(self._robot, self._settings.ground, self._link_poses(), origins, directions, exclude)

    def render(
        self, camera: str | ArrayLike | None = None, size: tuple[int, int] = (640, 480), worlds: ArrayLike | None = None
    ) -> "Image":
        """Do `Simulation.render` in some worlds, by default all, which make a first axis."""
        from robosim.pictures.rendering import Image, renderer_of

        renderer = renderer_of(self._robot, self._settings.ground)
        images = [renderer.render(poses, camera, size) for poses in self._link_poses()[self._chosen(worlds)]]
        return Image(*map(np.stack, zip(*images, strict=True)))

    def _link_poses(self) -> Array:
        with self._lock:
            return mocaps_of(self._robot).moved(self.dynamics.link_poses(self._inputs["q"]), self.mocap)

    def _plan(self, senses: bool = False) -> dict[str, Array]:
        """Plan the next step, once for each state. A world that has diverged reads zeros."""
        inputs = [*self._inputs.values(), self.mocap]
        senses = bool(self._robot.sensors or self._pushes.acted) and senses
        if (
            self._planned is None
            or self._planned[1] != senses
            or not all(map(np.array_equal, self._planned[0], inputs))
        ):
            sizes = dict.fromkeys(PLANNED, self._robot.nv) | {"contact_forces": 3 * len(self._robot.links)}
            sizes["sensordata"] = senses * sum(sensor.size for sensor in self._robot.sensors)
            planned, worlds = {name: np.zeros((self._count, size)) for name, size in sizes.items()}, self._next(1)
            loads = worlds.loads | {piece: rows[:, 0] for piece, rows in worlds.feeds.items()}
            loads |= self._pushes.felt() if senses else {}
            loads[HISTORY["sleep_group"]] = np.zeros_like(loads[HISTORY["sleep_group"]])
            stores = {PLANNED[name]: rows for name, rows in planned.items() if rows.size}
            self._fleet.run(Worlds(self._count, loads, stores, previews=True), 0, 1, self._threads)
            for rows in planned.values():
                rows[self.diverged | ~np.isfinite(rows).all(axis=1)] = 0.0
            self._planned = [array.copy() for array in inputs], senses, planned
        return self._planned[2]
