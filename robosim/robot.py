"""`Robot`: the immutable model that everything else starts from."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from robosim.description import CycleKind, Joint, Link
from robosim.description.drives import UNBOUNDED
from robosim.geometry import Surface
from robosim.model.core import Model
from robosim.model.shape_info import ArticulatedShapeInfo
from robosim.pickles import from_plain, to_plain
from robosim.schema import keywords_of
from robosim.spatial import Array, frozen, point_inertia


class Robot(Model):
    """A robot, or a scene of several: immutable and picklable. `robosim.load` and `from_shape` make one.

    `links`, `joints` and `actuators` are in index order; `joints` ends with the cycle joints. `rest_pose` (nq)
    is `q` as the file draws the robot. `warnings` says what was assumed, or read and not simulated; the
    first simulation gives it as a Python warning. `nq` and `nv` are the lengths of `q` and `v`, and `shape` holds
    the tree as arrays.
    """

    def __getstate__(self) -> dict[str, Any]:
        return to_plain(self._description)

    def __setstate__(self, stored: dict[str, Any]) -> None:
        Model.__init__(self, from_plain(stored))

    # Each method imports its module on first use, so that loading a file waits for none of them.

    @staticmethod
    def from_shape(shape: ArticulatedShapeInfo, links: Iterable[Link], name: str = "robot") -> "Robot":
        """Return the robot with this record, and with the mass, inertia and shapes of `links`, matched by name.

        A link that is not among them is a massless frame. An inertia is 3×3, or its diagonal. Raises `ValueError`
        for a record that contradicts itself.
        """
        from robosim.model.from_shape import described

        return Robot(described(shape, links, name))

    @cached_property
    def mobility(self) -> int:
        """The true degrees of freedom: `nv` less the independent conditions of cycles and couplings."""
        from robosim.model.mobility import mobility

        return mobility(self)

    @cached_property
    def inertial_parameters(self) -> Array:
        """For each link (L×10): m, m c, then Ixx Ixy Iyy Ixz Iyz Izz about its origin and in its axes."""
        rows = []
        for link in self.links:
            inertia = link.inertia + point_inertia(link.mass, link.center_of_mass)
            rows.append([link.mass, *link.mass * link.center_of_mass, *inertia[np.tril_indices(3)]])
        return frozen(np.reshape(rows, (-1, 10)))

    def attach(
        self,
        other: "Robot",
        link: str | None,
        pose: ArrayLike | None = None,
        prefix: str = "",
        *,
        passive: bool = False,
    ) -> "Robot":
        """Return one robot made of both, with the world of `other` fixed to a link or site; None is the world.

        `pose` places it there: a 4×4 transform, or a position (3) in m. `prefix` goes before each of its names;
        a name that both robots have is a `ValueError`. A free base stays free, so it needs a mount that stands
        still. The time step, gravity and disable flags are this robot's. If `passive`, default drives and
        controllers leave the joints of `other` alone, as a drawer's should be.
        """
        from robosim.model.variants.scenes import attached

        return attached(self, other, link, pose, prefix, passive)

    def subtree(self, link: str) -> "Robot":
        """Return this link and all below it as a robot. A free link stays free; any other is fixed at the origin.

        It keeps what acts on those links alone. A loop, tendon or coupling that is cut is named in `warnings`.
        """
        from robosim.model.variants.subtrees import subtree

        return Robot(subtree(self, link))

    def without(self, links: str | Iterable[str]) -> "Robot":
        """Return a copy without these links, all below them and what acts on those: an arm without its own hand.

        A loop, tendon or coupling that is cut is named in `warnings`.
        """
        from robosim.model.variants.subtrees import without

        return Robot(without(self, links))

    def with_site(self, name: str, link: str | None, pose: ArrayLike | None = None) -> "Robot":
        """Return a copy with a named frame on a link, or on the world for None. `pose` is as for `attach`."""
        from robosim.model.variants.additions import with_site

        return Robot(with_site(self, name, link, pose))

    def with_camera(
        self,
        name: str,
        link: str | None,
        pose: ArrayLike | None = None,
        field_of_view: float = math.pi / 4,
        *,
        resolution: tuple[int, int] = (1, 1),
        intrinsic_matrix: ArrayLike | None = None,
    ) -> "Robot":
        """Return a copy with a camera, placed as a site is. It looks along its −z, with y up.

        `field_of_view` is the angle from the picture's bottom to its top, in radians. A calibrated camera has OpenCV's
        `intrinsic_matrix` (3×3) in its place, for images of the `resolution`: a width and a height in pixels.
        """
        from robosim.model.variants.additions import with_camera

        return Robot(with_camera(self, name, link, pose, field_of_view, resolution, intrinsic_matrix))

    def with_sensor(
        self,
        name: str,
        kind: str,
        subject: str | tuple[str, str] | None = None,
        reference: str | tuple[str, str] | None = None,
        *,
        cutoff: float = 0.0,
        data: str | Iterable[str] = (),
        slots: int = 1,
        reduction: str = "none",
        delay: float = 0.0,
        period: float = 0.0,
    ) -> "Robot":
        """Return a copy with one of MJCF's sensors, such as "gyro" or "jointpos", at the end of `sensordata`.

        The `subject` and `reference` are names. Where things of several kinds have that name, give the kind too, as in
        `("site", "tip")`. The keywords are the fields of `Sensor`;
        `period` is the first number of its `interval`.
        """
        from robosim.model.variants.sensors import with_sensor

        return Robot(
            with_sensor(self, name, kind, (subject, reference), cutoff, data, slots, reduction, (delay, period))
        )

    def with_actuator(
        self,
        name: str,
        *,
        joint: str | None = None,
        tendon: str | None = None,
        site: str | None = None,
        gear: ArrayLike = 1.0,
        gain: ArrayLike = 1.0,
        bias: ArrayLike = 0.0,
        control_range: tuple[float, float] = UNBOUNDED,
        force_range: tuple[float, float] = UNBOUNDED,
        time_constant: float = 0.0,
    ) -> "Robot":
        """Return a copy with an `Actuator` on a joint, a tendon or a site, last in `ctrl`: by default a motor.

        `gear` (6), `gain` (3) and `bias` (3) are filled up with zeros: `gear=(0, 0, 1)` on a site is a thruster along
        its z. With a `time_constant` in s, the input lags behind the control. For a servo, see `with_drives`.
        """
        from robosim.model.variants.additions import with_actuator

        ranges = control_range, force_range
        return Robot(with_actuator(self, name, (joint, tendon, site), (gear, gain, bias), ranges, time_constant))

    def with_contact_pair(self, first: str, second: str, friction: float = 1.0, restitution: float = 0.0) -> "Robot":
        """Return a copy in which two shapes collide whatever the filters say, with these coefficients.

        A name that is no shape's is a link's, or "world", and stands for all of its shapes.
        """
        from robosim.model.variants.additions import with_contact_pair

        return Robot(with_contact_pair(self, first, second, friction, restitution))

    def with_concave_shapes(self, links: str | Iterable[str] | None = None, concave: bool = True) -> "Robot":
        """Return a copy whose collision meshes keep their concavities: on these links, or else on all and the world.

        A fixed mesh then collides by its triangles. A moving one is split into convex parts, which needs CoACD.
        With `concave=False`, each collides as its convex hull.
        """
        from robosim.model.variants.additions import with_concave_shapes

        return Robot(with_concave_shapes(self, links, bool(concave)))

    def with_excluded_contacts(self, pairs: Iterable[Iterable[str]]) -> "Robot":
        """Return a copy in which these pairs of links pass through each other. "world" names the world's shapes."""
        from robosim.model.variants.additions import with_excluded_contacts

        return Robot(with_excluded_contacts(self, pairs))

    def with_cycle(
        self,
        parent: str | None,
        child: str | None,
        kind: CycleKind | str = "ball",
        *,
        anchor: ArrayLike = (0.0, 0.0, 0.0),
        child_anchor: ArrayLike | None = None,
        axis: ArrayLike | None = None,
        child_axis: ArrayLike | None = None,
        lower: float = -math.inf,
        upper: float = math.inf,
        name: str | None = None,
        active: bool = True,
    ) -> "Robot":
        """Return a copy in which a "ball", "hinge", "slider" or "weld" joins two links; None is the world.

        `anchor` (3, in m) and the `axis` (3) of a hinge or slider are in the parent's frame. The child's are
        where these lie at rest; give `child_anchor` and `child_axis`, in its frame, for a loop that is drawn
        open. `lower` and `upper` limit a hinge (rad) or a slider (m), counted from the rest pose. One that is not
        `active` holds only once `Simulation.set_active` switches it on.
        """
        from robosim.model.variants.cycles import with_cycle

        ends, anchors, axes = (parent, child), (anchor, child_anchor), (axis, child_axis)
        return Robot(with_cycle(self, ends, kind, anchors, axes, (lower, upper), name, active))

    def with_locked_joints(self, joints: str | Iterable[str] | Mapping[str, ArrayLike]) -> "Robot":
        """Return a copy with these joints fixed: at rest, or at the positions (rad or m) that a mapping gives.

        Their mimics are locked too. Their coordinates, actuators and sensors leave `q`, `v`, `ctrl` and
        `sensordata`.
        """
        from robosim.model.variants.locking import with_locked_joints

        return Robot(with_locked_joints(self, joints))

    @keywords_of(Link, Surface)
    def with_links(self, links: str | Iterable[str] | None = None, **values: Any) -> "Robot":
        """Return a copy with other values on these links: by default all; "world" names the world's shapes.

        A new `mass` (kg) scales the inertia with it, unless `inertia` (3×3, or its diagonal, in kg m²) is given.
        `center_of_mass` (3) is in m. Sliding `friction`, `restitution` and `priority` go to the collision shapes:
        of two that touch, the higher priority decides, and a tie takes the larger values. An MJCF `<pair>` takes
        what is set on either link. `contact_stiffness` (N/m) and `contact_damping` (N s/m) make each point of contact
        a spring; an infinite stiffness is rigid again. A mapping gives values by link name.
        """
        from robosim.model.variants.properties import with_links

        return Robot(with_links(self, links, values))

    @keywords_of(Joint)
    def with_joints(self, joints: str | Iterable[str] | None = None, **values: Any) -> "Robot":
        """Return a copy with other values on these joints: by default all revolute and prismatic ones.

        The values are those of `Joint`, in SI units and radians; ±inf lifts a limit. Drives take the new limits, and a
        file's actuators keep to them within their own ranges. Default drives and controllers leave a `passive`
        joint alone. A mapping gives values by joint name, as in `damping={"elbow": 0.2}`.
        """
        from robosim.model.variants.properties import with_joints

        return Robot(with_joints(self, joints, values))

    def with_drives(
        self,
        mode: Literal["position", "velocity", "torque"] = "position",
        joints: str | Iterable[str] | None = None,
        kp: float | Mapping[str, float] | None = None,
        kv: float | Mapping[str, float] | None = None,
    ) -> "Robot":
        """Return a copy with an actuator on each of these joints, named after it; `ctrl` is its target.

        A drive replaces the actuators of its joint, with their strength and their place in `ctrl`. By default every
        revolute and prismatic joint gets one, except those that have such a drive or follow another through a mimic,
        a tendon or a loop. Drives keep to the joint's position, velocity and effort limits. `kp` (N m/rad or N/m)
        and `kv` (the same, times s) are one number, or one by joint name; the defaults are stiff and scale with the
        joint's inertia.
        """
        from robosim.model.variants.drives import with_drives

        return Robot(with_drives(self, mode, joints, kp, kv))

    def with_pd_drives(
        self,
        kp: float | Mapping[str, float],
        kv: float | Mapping[str, float],
        joints: str | Iterable[str] | None = None,
        *,
        delay: float | Mapping[str, float] | None = None,
        stall_torque: float | Mapping[str, float] | None = None,
        no_load_speed: float | Mapping[str, float] | None = None,
        inputs: str | Iterable[str] = "pos",
    ) -> "Robot":
        """Return a copy with a legged robot's actuators: kp (pos − q) + kv (vel − v) + ff, within the effort limit.

        They replace the actuators of these joints: by default of all that have one or, if none has, of all that can be
        driven. A target may lie beyond the joint's range, and nothing brakes at its velocity limit.
        `inputs` are those of "pos", "vel" and "ff" that each joint has in `ctrl`, one after the other; the first is
        named after the joint, and the others as in "knee.ff". They arrive `delay` seconds late.
        With a `stall_torque` (N m or N) or a `no_load_speed` (rad/s or m/s), the torque also keeps under the line
        between those; the one left out is the joint's limit. Each number may also be given by joint name.
        """
        from robosim.model.variants.drives import with_pd_drives

        optional = {"delay": delay, "stall_torque": stall_torque, "no_load_speed": no_load_speed}
        return Robot(with_pd_drives(self, joints, kp, kv, inputs, **optional))

    def to_urdfpy(self) -> Any:
        """Return the robot as a `urchin.URDF`, urdfpy's class. What URDF cannot hold raises a Python warning."""
        from robosim.formats.urdfpy.writer import to_urdfpy

        return to_urdfpy(self)


def checked_robot(robot: Robot) -> None:
    if not isinstance(robot, Robot):
        raise TypeError(f"expected a Robot from robosim.load, not {type(robot).__name__}")
