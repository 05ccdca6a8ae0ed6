"""`Model`: the data of a robot, for the code on which the methods of `Robot` are built."""

import math
from collections.abc import Mapping
from dataclasses import field
from functools import cached_property
from types import MappingProxyType
from typing import NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from robosim.description import (
    Actuator,
    Camera,
    Coupling,
    Description,
    Joint,
    KeyframeValues,
    Link,
    Options,
    Sensor,
    Site,
    Tendon,
)
from robosim.description.topology import followers_of, leaders_first
from robosim.diagnostics import Finding, UnknownNameError, unknown_name
from robosim.model.build import indexed, rest_pose
from robosim.model.mocap import Mocaps, mocaps_in
from robosim.model.shape_info import ArticulatedShapeInfo, shape_info
from robosim.schema import record
from robosim.spatial import Array, frozen

_Element = TypeVar("_Element")


@record(eq=False)
class Keyframe:
    """A named state: `q` (nq), `v` (nv), `ctrl` and `activation` (one entry an actuator), `time` in s.

    `mocap` has a position and a quaternion for each mocap link (M×7). If it `starts_moving`, a simulation has its
    `v` from the start.
    """

    name: str
    q: Array
    v: Array
    ctrl: Array
    activation: Array
    time: float
    mocap: Array = field(default_factory=lambda: frozen(np.zeros((0, 7))))
    starts_moving: bool = False


class Model:
    """A sound description in index order, with its `shape` and its look-ups."""

    name: str
    sites: tuple[Site, ...]
    tendons: tuple[Tendon, ...]
    couplings: tuple[Coupling, ...]
    sensors: tuple[Sensor, ...]
    cameras: tuple[Camera, ...]
    warnings: tuple[Finding, ...]
    _given: Description

    def __init__(self, description: Description) -> None:
        """All that takes a pass over the tree waits until it is asked for, so that a scene can grow in linear time."""
        vars(self).update(
            name=description.name,
            sites=description.sites,
            tendons=description.tendons,
            couplings=description.couplings,
            sensors=description.sensors,
            cameras=description.cameras,
            warnings=description.findings,
            _given=description,
        )

    @cached_property
    def _description(self) -> Description:
        vars(self)["_given"] = description = indexed(self._given)
        return description

    @cached_property
    def links(self) -> tuple[Link, ...]:
        """The links, in depth-first order."""
        return self._description.links

    @cached_property
    def joints(self) -> tuple[Joint, ...]:
        """Each link's joint, and then the cycle joints."""
        return self._description.joints

    @cached_property
    def actuators(self) -> tuple[Actuator, ...]:
        """The actuators, in the order of `ctrl`."""
        return self._description.actuators

    @cached_property
    def shape(self) -> ArticulatedShapeInfo:
        """The tree as arrays."""
        return shape_info(self.links, self.joints)

    @cached_property
    def rest_pose(self) -> Array:
        """`q` (nq) as the file draws the robot."""
        return rest_pose(self.joints, self.shape)

    @cached_property
    def nq(self) -> int:
        """The length of `q`."""
        return sum(joint.nq for joint in self.joints)

    @cached_property
    def nv(self) -> int:
        """The length of `v`."""
        return sum(joint.nv for joint in self.joints)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Robot is immutable; its with_... methods return changed copies")

    def __repr__(self) -> str:
        return f"<Robot {self.name!r}: {len(self.links)} links, nq={self.nq}, nv={self.nv}>"

    @property
    def options(self) -> Options:
        """The file's settings for simulation, such as `timestep` and `gravity`, which are None if unstated."""
        return self._given.options

    @property
    def constraint_model(self) -> str:
        """How a simulation holds its contacts, limits and loops by default: "rigid" or "soft"."""
        return self.options.constraint_model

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

    def site(self, name: str) -> Site:
        """Return a site by name."""
        return _look_up("site", name, {site.name: site for site in self.sites})

    def actuator(self, name: str) -> Actuator:
        """Return an actuator by name; its `index` is its place in `ctrl`."""
        if not self.actuators:
            raise UnknownNameError(f"no actuator named {name!r}: this robot has none, and with_drives() adds them")
        return _look_up("actuator", name, self._actuator_named)

    def configuration(self, values: Mapping[str, ArrayLike] | None = None) -> Array:
        """Return `rest_pose` (nq) with these joints set, in rad or m, and their mimics following."""
        q, given = self.rest_pose.copy(), dict(values or {})
        for name, value in given.items():
            joint, numbers = self.joint(name), np.atleast_1d(np.asarray(value, dtype=np.float64))
            if numbers.shape != (joint.nq,) or not np.isfinite(numbers).all():
                raise ValueError(f"{joint.type.value} joint {name!r} takes {joint.nq} finite numbers, not {value!r}")
            q[joint.q_index : joint.q_index + joint.nq] = numbers
        following = leaders_first(c for c in self.couplings if c.follower not in given)
        for _ in following:  # Only a ring of mimics takes more than one pass.
            before = q.copy()
            for coupling in following:
                leader = q[self.joint(coupling.leader).q_index] if coupling.leader else coupling.leader_reference
                q[self.joint(coupling.follower).q_index] = coupling.follow(leader)
            if np.array_equal(q, before):
                break
        return q

    @cached_property
    def _link_named(self) -> dict[str, Link]:
        return {link.name: link for link in self.links}

    @cached_property
    def _joint_named(self) -> dict[str, Joint]:
        return {joint.name: joint for joint in self.joints}

    @cached_property
    def _actuator_named(self) -> dict[str, Actuator]:
        return {actuator.name: actuator for actuator in self.actuators}

    @cached_property
    def _mocaps(self) -> Mocaps:
        return mocaps_in(self._description, self.shape)

    def _keyframe(self, values: KeyframeValues) -> Keyframe:
        q, v = self.rest_pose.copy(), np.zeros(self.nv)
        for joint in self.joints:
            if joint.name in values.positions:
                q[joint.q_index : joint.q_index + joint.nq] = values.positions[joint.name]
            if joint.name in values.velocities:
                v[joint.v_index : joint.v_index + joint.nv] = values.velocities[joint.name]
        ctrl = [values.controls.get(actuator.name, 0.0) for actuator in self.actuators]
        activation = [values.activations.get(actuator.name, 0.0) for actuator in self.actuators]
        poses = zip(self._mocaps.links, self._mocaps.rest, strict=True)
        mocap = frozen(np.reshape([values.mocap_poses.get(self.links[k].name, rest) for k, rest in poses], (-1, 7)))
        state = frozen(q), frozen(v), frozen(ctrl), frozen(activation)
        return Keyframe(values.name, *state, values.time, mocap, values.starts_moving)


def description_of(robot: Model) -> Description:
    """Return all that a robot was built from, in index order. For use inside robosim."""
    return robot._description


def with_mimics_following(robot: Model, q: Array) -> Array:
    followers = followers_of(robot.couplings)
    leaders = (joint for joint in robot.joints if joint.nq and joint.name not in followers)
    return robot.configuration({j.name: q[j.q_index : j.q_index + j.nq] for j in leaders})


def mocaps_of(robot: Model) -> Mocaps:
    return robot._mocaps


def keyframe_named(robot: Model, name: str) -> Keyframe:
    return _look_up("keyframe", name, robot.keyframes)


def tendon_named(robot: Model, name: str) -> Tendon:
    return next(tendon for tendon in robot.tendons if tendon.name == name)


def _look_up(kind: str, name: str, named: Mapping[str, _Element]) -> _Element:
    if name not in named:
        raise unknown_name(kind, name, named)
    return named[name]
