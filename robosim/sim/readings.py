"""What can be read of one world or of many. In a batch, each result gains a first axis of worlds."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from robosim.collision.contact import Contact
from robosim.collision.heights import around, ground_heights
from robosim.collision.probe import link_name, links_of_contacts
from robosim.collision.rays import RayHits, raycast
from robosim.diagnostics import unknown_name
from robosim.dynamics.evaluation import ORIGIN
from robosim.dynamics.imu import ImuReading
from robosim.kernels.records.scene import Geom
from robosim.kernels.records.world import Reading
from robosim.kernels.workspace import Workspace
from robosim.runtime.arguments import exactly, rows_of
from robosim.sim.models import SteppingModel
from robosim.sim.worlds import Worlds
from robosim.spatial import Array, inverse, rotation_with_z, skew

if TYPE_CHECKING:
    from robosim.rendering.images import Image

Links = str | Iterable[str] | None

_ENERGY, _FORCES, _WRENCHES = map(int, (Reading.ENERGY, Reading.FORCES, Reading.WRENCHES))
_IMU = Reading.FRAME | Reading.FORCES


class Wrench(NamedTuple):
    """A `force` (3) in N and a `torque` (3) in N m."""

    force: Array
    torque: Array


class Readings(Worlds):
    """Each is of the present state, with the forces of the step that would come next, and changes nothing."""

    __slots__ = ("_sensors",)

    def __init__(self, model: SteppingModel, fields: dict[str, Array]) -> None:
        super().__init__(model, fields)
        self._sensors = {name: (fields["sensordata"][..., at], bits) for name, (at, bits) in model.sensors.items()}

    @abstractmethod
    def _read(self, wanted: int) -> None:
        """Bring the fields of these readings up to date."""

    @abstractmethod
    def _read_frame(self, wanted: int, frame: int, point: Array) -> None: ...

    @abstractmethod
    def contacts(self) -> Any:
        """Return the contacts at the present state, with the forces that they will apply in the next step."""

    def _reading(self, wanted: int, name: str) -> Array:
        with self._lock:
            self._read(wanted)
            return self._fields[name].copy()

    def energy(self) -> Any:
        """Return the kinetic energy plus that of gravity and springs, in J."""
        return self._plain(self._reading(_ENERGY, "energy")[..., 0])

    def cycle_gap(self) -> Any:
        """Return the widest opening of any cycle, in m."""
        return self._plain(self._reading(_ENERGY, "cycle_gap")[..., 0])

    def efforts(self, mean: bool = False) -> Array:
        """Return `tau` plus what the actuators give (nv), in N m and N.

        That is in the next step or, with `mean`, on average over the last `step(n)`.
        """
        with self._lock:
            return self._fields["tau"] + self._mean("actuator_impulses") if mean else self._reading(_FORCES, "efforts")

    def _mean(self, name: str) -> Array:
        impulses, steps = self._fields[name], self._fields["summed_steps"]
        is_known = (steps > 0) & np.isfinite(impulses)  # A world may have diverged.
        return np.divide(impulses, self.dt * steps, out=np.zeros(impulses.shape), where=is_known)

    def contact_forces(self, links: Links = None, mean: bool = False) -> Array:
        """Return the net contact force on each of these links (n×3), by default all, in N and world axes.

        It is that of the next step or, with `mean`, the mean over the last `step(n)`.
        """
        with self._lock:
            forces = self._mean("contact_impulses") if mean else self._reading(_FORCES, "contact_forces")
        forces, link = forces.reshape(*self._leading, -1, 3), self._model.robot.link
        if links is None:
            return forces
        return forces.take(link(links).index if isinstance(links, str) else [link(name).index for name in links], -2)

    def imu(self, name: str, point: ArrayLike | None = None) -> ImuReading:
        """Return what an IMU reads on a link or site, at its origin or at a `point` (3) in its frame.

        That is `acceleration` (3) in m/s² and `angular_velocity` (3) in rad/s, in its own axes, and `orientation` (4).
        A link that has been given no new force yet feels that of the last step.
        """
        motion = self._frame_motion(self._felt(_IMU), name, ORIGIN if point is None else exactly("point", point, 3))
        return ImuReading(motion[..., :3], motion[..., 3:6], motion[..., 6:10])

    def _frame_motion(self, wanted: int, name: str, point: Array) -> Array:
        if (frame := self._model.frames.get(name)) is None:
            raise unknown_name("link or site", name, self._model.frames)
        with self._lock:
            self._read_frame(wanted, frame, point)
            return self._fields["frame_motion"].copy()

    def _felt(self, wanted: int) -> int:
        return wanted | Reading.WITH_LAST_FORCES if self._is_pushed and wanted >= _FORCES else wanted

    @property
    def sensordata(self) -> Array:
        """What all of the robot's `sensors` read, one after the other, with MuJoCo's meaning."""
        return self._reading(self._felt(self._model.all_sensors), "sensordata")

    def sensor(self, name: str) -> Array:
        """Return one sensor's part of `sensordata`."""
        try:
            view, wanted = self._sensors[name]
        except KeyError:
            raise unknown_name("sensor", name, self._sensors) from None
        with self._lock:
            self._read(self._felt(wanted) if self._is_pushed else wanted)
            return view.copy()

    def joint_wrench(self, name: str) -> Wrench:
        """Return what a joint's parent exerts on its child, at the joint and in its axes on the child's side.

        That is a `force` (3) in N and a `torque` (3) in N m.
        """
        if (found := self._model.wrench_maps.get(name)) is None:
            found = self._model.wrench_maps[name] = _wrench_map(self._model, name)
        with self._lock:
            self._read(_WRENCHES)
            wrench = self._fields["joint_wrenches"][..., found[0]] @ found[1]
        return Wrench(wrench[..., :3], wrench[..., 3:])

    def raycast(self, origins: ArrayLike, directions: ArrayLike, exclude: str | Iterable[str] = ()) -> RayHits:
        """Return the `distance` in m, `normal` and `link` at which rays (…×3) meet a shape, passing these links by.

        A batch takes the same rays for all worlds (n×3), or each one's own (worlds×n×3).
        """
        return raycast(self.robot, self._model.settings.ground, self._link_poses(), origins, directions, exclude)

    def height_scan(self, link: str, points: ArrayLike) -> Array:
        """Return how high a link is above the ground at `points` (…×2) round it, in m; inf where there is none.

        The points are level, ahead of it and to its left. Ground is whatever no joint moves, up to 2 m above the link.
        """
        poses, points = self._link_poses(), rows_of("points", points, 2)
        places = around(poses[..., self.robot.link(link).index, :, :], points.reshape(-1, 2))
        heights = places[..., 2] - ground_heights(self.robot, self._model.settings.ground, poses, places)
        return heights.reshape(self._leading + points.shape[:-1])

    def render(
        self,
        camera: str | ArrayLike | None = None,
        size: tuple[int, int] = (640, 480),
        worlds: ArrayLike | None = None,
        near: float | None = None,
    ) -> "Image":
        """Return an image's `rgb`, `depth` in m and `link`. `size` is its width and height.

        `camera` is the name of one of the robot's, a pose (4×4) that looks along −z with y up, a place (3) from which
        to look at the robot, or None for a view of all. A batch draws some `worlds`, by default all.
        What is nearer than `near` metres is not drawn; by default that is 1 cm, or less in a small scene.
        """
        from robosim.rendering.images import renderer_of, stacked

        renderer, poses = renderer_of(self.robot, self._model.settings.ground), self._link_poses()
        if not self._leading:
            return renderer.render(poses, camera, size, near)
        return stacked([renderer.render(own, camera, size, near) for own in poses[self._chosen(worlds)]])

    def _contacts_in(self, workspace: Workspace, lane: int) -> list[Contact]:
        """Return those of the step that is planned there."""
        found, robot, contacts = workspace.contacts(), self.robot, []
        positions, normals = found["position"][..., lane].copy(), found["normal"][..., lane].copy()
        forces = (found["impulse"][..., lane] + found["earlier_impulse"][..., lane]) / self.dt
        twists = found["twist"][..., lane] / self.dt
        gaps, slops, pushes = found["gap"][:, 0, lane].tolist(), found["slop"].tolist(), map(any, forces.tolist())
        ones, others = (workspace.index_of(Geom, found[side]).tolist() for side in ("first", "second"))
        shape_names = self._model.flat.shape_names
        for k, (first, second) in enumerate(links_of_contacts(workspace, found)):
            if next(pushes) or gaps[k] < 0.5 * slops[k]:
                vectors, shapes = (normals[k], forces[k], twists[k]), (shape_names[ones[k]], shape_names[others[k]])
                if first >= second:  # The world, or else the earlier link, always comes first.
                    first, second, vectors = second, first, (-vectors[0], -vectors[1], -vectors[2])
                    shapes = shapes[1], shapes[0]
                names = link_name(robot, first), link_name(robot, second)
                contacts.append(Contact(names, positions[k], *vectors, max(0.0, -gaps[k]), shapes))
        return contacts


def _wrench_map(model: SteppingModel, name: str) -> tuple[slice, Array]:
    """Return a joint's entries of `joint_wrenches`, and the matrix (6×6) that takes them to its own axes."""
    joint = model.tree.robot.joint(name)
    index, X_LJ = joint.index, inverse(joint.joint_from_child_link)
    if joint.cycle_kind:  # Its wrench is in axes whose z is the joint's.
        if (row := model.flat.named.get(("Cycle", name))) is None:
            return slice(6), np.zeros((6, 6))
        index, X_LJ = len(model.robot.links) + row, np.eye(4)
        X_LJ[:3, :3] = rotation_with_z(joint.axis).T if joint.axis.any() else np.eye(3)
    R = X_LJ[:3, :3]
    return slice(6 * index, 6 * index + 6), np.block([[R, skew(X_LJ[:3, 3]) @ R], [0 * R, R]])
