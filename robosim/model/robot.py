"""`Robot`: the immutable model that everything else starts from."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Any, Literal, NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from robosim.description import Actuator, Coupling, CycleKind, Description, Joint, KeyframeValues, Link, Site, Tendon
from robosim.diagnostics import Finding, UnknownNameError, unknown_name
from robosim.model.build import indexed, rest_pose
from robosim.model.shape_info import ArticulatedShapeInfo, shape_info
from robosim.spatial import Array, frozen

_Element = TypeVar("_Element")


@dataclass(frozen=True, slots=True, eq=False)
class Keyframe:
    """A named state: `q` (nq), `v` (nv), `ctrl` and `activation` (one entry an actuator), `time` in s."""

    name: str
    q: Array
    v: Array
    ctrl: Array
    activation: Array
    time: float


class Robot:
    """A robot, or a scene of several: immutable and picklable. `robosim.load` makes one.

    `links`, `joints` and `actuators` are in index order; `joints` ends with the cycle joints. `rest_pose` (nq)
    is `q` as the file draws the robot. `warnings` says what was assumed, or read and not simulated.
    `nq` and `nv` are the lengths of `q` and `v`, and `shape` holds the tree as arrays.
    """

    name: str
    links: tuple[Link, ...]
    joints: tuple[Joint, ...]
    actuators: tuple[Actuator, ...]
    sites: tuple[Site, ...]
    tendons: tuple[Tendon, ...]
    couplings: tuple[Coupling, ...]
    shape: ArticulatedShapeInfo
    rest_pose: Array
    nq: int
    nv: int
    warnings: tuple[Finding, ...]
    _description: Description

    def __init__(self, description: Description) -> None:
        description = indexed(description)
        shape = shape_info(description.links, description.joints)
        vars(self).update(
            name=description.name,
            links=description.links,
            joints=description.joints,
            actuators=description.actuators,
            sites=description.sites,
            tendons=description.tendons,
            couplings=description.couplings,
            shape=shape,
            rest_pose=rest_pose(description.joints, shape),
            nq=sum(joint.nq for joint in description.joints),
            nv=sum(joint.nv for joint in description.joints),
            warnings=description.findings,
            _description=description,
        )

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Robot is immutable; its with_... methods return changed copies")

    def __reduce__(self) -> tuple[Any, ...]:
        return Robot, (self._description,)

    def __repr__(self) -> str:
        return f"<Robot {self.name!r}: {len(self.links)} links, nq={self.nq}, nv={self.nv}>"

    @property
    def mass(self) -> float:
        """The mass of all links, fixed ones too, in kg."""
        return math.fsum(link.mass for link in self.links)

    @cached_property
    def keyframes(self) -> Mapping[str, Keyframe]:
        """The file's named states."""
        return MappingProxyType({values.name: self._keyframe(values) for values in self._description.keyframes})

    def link(self, name: str) -> Link:
        """Return a link by name."""
        return _look_up("link", name, self._link_named)

    def joint(self, name: str) -> Joint:
        """Return a joint by name."""
        return _look_up("joint", name, self._joint_named)

    def actuator(self, name: str) -> Actuator:
        """Return an actuator by name; its `index` is its place in `ctrl`."""
        if not self.actuators:
            raise UnknownNameError(f"no actuator named {name!r}: this robot has none, and with_drives() adds them")
        return _look_up("actuator", name, {actuator.name: actuator for actuator in self.actuators})

    def configuration(self, values: Mapping[str, ArrayLike] | None = None) -> Array:
        """Return `rest_pose` (nq) with these joints set, in rad or m, and their mimics following."""
        q, given = self.rest_pose.copy(), dict(values or {})
        for name, value in given.items():
            joint, numbers = self.joint(name), np.atleast_1d(np.asarray(value, dtype=np.float64))
            if numbers.shape != (joint.nq,) or not np.isfinite(numbers).all():
                raise ValueError(f"{joint.type.value} joint {name!r} takes {joint.nq} finite numbers, not {value!r}")
            q[joint.q_index : joint.q_index + joint.nq] = numbers
        following = [c for c in self.couplings if not c.on_tendons and c.follower not in given]
        for _ in following:  # Each pass settles one more joint of every chain of mimics.
            before = q.copy()
            for coupling in following:
                leader = q[self.joint(coupling.leader).q_index] if coupling.leader else coupling.leader_reference
                q[self.joint(coupling.follower).q_index] = coupling.follow(leader)
            if np.array_equal(q, before):
                break
        return q

    # The modules behind the members below are built on `Robot`, so they are imported on first use.

    @cached_property
    def mobility(self) -> int:
        """The true degrees of freedom: `nv` less the independent conditions of cycles and couplings."""
        from robosim.model.mobility import mobility

        return mobility(self)

    def attach(self, other: "Robot", link: str | None, pose: ArrayLike | None = None, prefix: str = "") -> "Robot":
        """Return one robot made of both, with the world of `other` fixed to a link or site; None is the world.

        `pose` places it there: a 4×4 transform, or a position (3) in m. `prefix` goes before each of its names;
        a name that both robots have is a `ValueError`. A free base stays free, so it needs a mount that stands
        still. The time step, gravity and disable flags are this robot's.
        """
        from robosim.model.variants.scenes import attached

        return Robot(attached(self, other, link, pose, prefix))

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
    ) -> "Robot":
        """Return a copy in which a "ball", "hinge", "slider" or "weld" joins two links; None is the world.

        `anchor` (3, in m) and the `axis` (3) of a hinge or slider are in the parent's frame. The child's are
        where these lie at rest; give `child_anchor` and `child_axis`, in its frame, for a loop that is drawn
        open. `lower` and `upper` limit a hinge (rad) or a slider (m), counted from the rest pose.
        """
        from robosim.model.variants.cycles import with_cycle

        ends, anchors, axes = (parent, child), (anchor, child_anchor), (axis, child_axis)
        return Robot(with_cycle(self, ends, kind, anchors, axes, (lower, upper), name))

    def with_locked_joints(self, joints: str | Iterable[str] | Mapping[str, ArrayLike]) -> "Robot":
        """Return a copy with these joints fixed: at rest, or at the positions (rad or m) that a mapping gives.

        Their mimics are locked too. Their coordinates leave `q` and `v`, and their actuators leave `ctrl`.
        """
        from robosim.model.variants.locking import with_locked_joints

        return Robot(with_locked_joints(self, joints))

    def with_links(
        self,
        links: str | Iterable[str] | None = None,
        *,
        mass: float | None = None,
        center_of_mass: ArrayLike | None = None,
        inertia: ArrayLike | None = None,
        gravity_compensation: float | None = None,
        friction: float | None = None,
        restitution: float | None = None,
        priority: int | None = None,
    ) -> "Robot":
        """Return a copy with other values on these links: by default all; "world" names the world's shapes.

        A new `mass` (kg) scales the inertia with it, unless `inertia` (3×3, or its diagonal, in kg m²) is given.
        `center_of_mass` (3) is in m. Sliding `friction`, `restitution` and `priority` go to the collision shapes:
        of two that touch, the higher priority decides, and a tie takes the larger values.
        """
        from robosim.model.variants.properties import with_links

        body = {"mass": mass, "center_of_mass": center_of_mass, "inertia": inertia}
        surface = {"friction": friction, "restitution": restitution, "priority": priority}
        return Robot(with_links(self, links, {**body, "gravity_compensation": gravity_compensation, **surface}))

    def with_joints(
        self,
        joints: str | Iterable[str] | None = None,
        *,
        lower: float | None = None,
        upper: float | None = None,
        velocity_limit: float | None = None,
        effort_limit: float | None = None,
        damping: float | None = None,
        friction: float | None = None,
        armature: float | None = None,
        stiffness: float | None = None,
        spring_rest: float | None = None,
    ) -> "Robot":
        """Return a copy with other values on these joints: by default all revolute and prismatic ones.

        The values are those of `Joint`, in SI units and radians; ±inf lifts a limit. Actuators keep their own
        ranges, so change limits before adding drives.
        """
        from robosim.model.variants.properties import with_joints

        limits = {"lower": lower, "upper": upper, "velocity_limit": velocity_limit, "effort_limit": effort_limit}
        passive = {"damping": damping, "friction": friction, "armature": armature, "stiffness": stiffness}
        return Robot(with_joints(self, joints, {**limits, **passive, "spring_rest": spring_rest}))

    def with_drives(
        self,
        mode: Literal["position", "velocity", "torque"] = "position",
        joints: str | Iterable[str] | None = None,
        kp: float | Mapping[str, float] | None = None,
        kv: float | Mapping[str, float] | None = None,
    ) -> "Robot":
        """Return a copy with an actuator on each of these joints, named after it; `ctrl` is its target.

        By default every revolute and prismatic joint gets one, except those that an actuator already moves,
        directly or through a mimic or a loop. An actuator that has its joint's name is replaced. Drives keep
        to the joint's position, velocity and effort limits. `kp` (N m/rad or N/m) and `kv` (the same, times
        s) are one number, or one by joint name; the defaults are stiff and scale with the joint's inertia.
        """
        from robosim.model.variants.drives import with_drives

        return Robot(with_drives(self, mode, joints, kp, kv))

    def to_urdfpy(self) -> Any:
        """Return the robot as a `urchin.URDF`, urdfpy's class. What URDF cannot hold raises a Python warning."""
        from robosim.urdfpy_bridge import to_urdfpy

        return to_urdfpy(self)

    @cached_property
    def _link_named(self) -> dict[str, Link]:
        return {link.name: link for link in self.links}

    @cached_property
    def _joint_named(self) -> dict[str, Joint]:
        return {joint.name: joint for joint in self.joints}

    def _keyframe(self, values: KeyframeValues) -> Keyframe:
        q, v = self.rest_pose.copy(), np.zeros(self.nv)
        for joint in self.joints:
            if joint.name in values.positions:
                q[joint.q_index : joint.q_index + joint.nq] = values.positions[joint.name]
            if joint.name in values.velocities:
                v[joint.v_index : joint.v_index + joint.nv] = values.velocities[joint.name]
        ctrl = [values.controls.get(actuator.name, 0.0) for actuator in self.actuators]
        activation = [values.activations.get(actuator.name, 0.0) for actuator in self.actuators]
        return Keyframe(values.name, frozen(q), frozen(v), frozen(ctrl), frozen(activation), values.time)


def description_of(robot: Robot) -> Description:
    """Return all that a robot was built from, in index order. For use inside robosim."""
    return robot._description


def keyframe_named(robot: Robot, name: str) -> Keyframe:
    return _look_up("keyframe", name, robot.keyframes)


def tendon_named(robot: Robot, name: str) -> Tendon:
    return next(tendon for tendon in robot.tendons if tendon.name == name)


def _look_up(kind: str, name: str, named: Mapping[str, _Element]) -> _Element:
    if name not in named:
        raise unknown_name(kind, name, named)
    return named[name]
