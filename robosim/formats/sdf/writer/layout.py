"""The pose in which a robot is written, and the names that SDFormat allows its parts."""

import re
from dataclasses import replace

import numpy as np

from robosim.description import WORLD, Joint, JointType, Link
from robosim.description.names import Names
from robosim.formats.losses import CHANGED, REWRITTEN, Losses, Named
from robosim.formats.xml.markup import is_identity
from robosim.model.closing import limits_on
from robosim.model.core import Model, description_of
from robosim.model.kinematics import link_poses
from robosim.model.mobility import projector_of
from robosim.spatial import IDENTITY, Array

_CLOSED = 1e-6


class Layout:
    """SDFormat draws every link where it is with all joints at zero and all loops closed. That pose is `q`.

    `links` are those to write. `ground` is the one among them that carries the world's shapes and sites.
    """

    def __init__(self, robot: Model, losses: Losses) -> None:
        self.robot, self._losses = robot, losses
        self.q = _drawn_pose(robot, losses)
        self.poses = link_poses(robot, self.q)
        self._world = next((link for link in robot.links if _stands_for_the_world(robot, link)), None)
        self.links = [link for link in robot.links if link is not self._world]
        self._given: dict[tuple[str, str], str] = {}
        own_names = [*robot.shape.link_names, *robot.shape.joint_names, *(site.name for site in robot.sites)]
        self._taken, self._names = {WORLD}, Names([WORLD, *own_names])
        self.model_name = _allowed(robot.name) if robot.name not in ("", WORLD) else "robot"
        for link in self.links:
            self.name("link", link)
        self.ground = self._ground()
        self.links += [self.ground] if self.ground else []

    def name(self, kind: str, element: Named) -> str:
        """Return an element's name, which no other link, joint or frame may have."""
        if (kind, element.name) not in self._given:
            name = _allowed(element.name)
            if name != element.name or name in self._taken:
                name = self._names.fresh(name if name not in self._taken else f"{name}_{kind}")
                what = "SDFormat reserves some names, and lets no link, joint or frame share one, so it changed for"
                self._losses.add(CHANGED, what, [element])
            self._given[kind, element.name] = name
            self._taken.add(name)
        return self._given[kind, element.name]

    def end(self, link: str | None) -> str:
        """Return what a joint calls a link, or the world."""
        return WORLD if link is None or (self._world and link == WORLD) else self._given["link", link]

    def attached_to(self, link: str | None) -> str:
        """Return the link to which a frame on this one is attached."""
        return self.name("link", self.ground) if self.ground and self.end(link) == WORLD else self.end(link)

    def pose(self, link: Link | None) -> Array:
        """Return `world_from_link` (4×4)."""
        return IDENTITY if link is None or link is self.ground else self.poses[link.index]

    def zero(self, joint: Joint) -> float:
        """Return the position of a tree joint that is written as zero."""
        return float(self.q[joint.q_index]) if joint.nv == 1 else 0.0

    def _ground(self) -> Link | None:
        world, twin = description_of(self.robot).world, self._world or Link(WORLD)
        visuals, collisions = world.visuals + twin.visuals, world.collisions + twin.collisions
        if not (visuals or collisions or any(self.end(site.link) == WORLD for site in self.robot.sites)) and self.links:
            return None
        ground = replace(world, name=self._names.fresh("ground"), visuals=visuals, collisions=collisions)
        self._losses.add(REWRITTEN, "what lies on the world went to a link that is fixed to it", [ground])
        return ground


def _allowed(name: str) -> str:
    """Two colons part the names of nested models, and SDFormat keeps names such as __model__ for itself."""
    return re.sub(r"^__(.*)__$", r"_\1_", name.strip().replace("::", "/"))


def _stands_for_the_world(robot: Model, link: Link) -> bool:
    joint = robot.joints[link.index]
    is_still = joint.parent is None and joint.type is JointType.FIXED
    is_there = link.name == WORLD and is_identity(robot.shape.root_from_links_at_rest[link.index])
    return is_still and is_there and not link.mass


def _drawn_pose(robot: Model, losses: Losses) -> Array:
    """Positions keep their meaning, unless that would leave a loop open."""
    q, hinges = robot.rest_pose.copy(), [joint for joint in robot.joints if joint.nv == 1]
    q[[joint.q_index for joint in hinges]] = 0.0
    if robot.shape.cycles and robot.nv:
        projector = projector_of(Model(replace(description_of(robot), couplings=())))
        if np.abs(projector.terms(q)[0]).max() > _CLOSED:
            q, every_dof = robot.rest_pose, np.ones(robot.nv, dtype=bool)
            if np.abs(projector.terms(q)[0]).max() > _CLOSED:
                q = projector.close(q, every_dof, limits_on(projector.space, every_dof))[0]
        if np.abs(projector.terms(q)[0]).max() > _CLOSED:
            what = "loops that cannot be closed were joined where the child's side lies"
            losses.add(CHANGED, what, robot.joints[len(robot.links) :])
    shifted = [joint for joint in hinges if q[joint.q_index]]
    what = "SDFormat counts from a pose with closed loops, so the zero, limits and mimics have moved at"
    losses.add(CHANGED, what, shifted)
    moved = [joint for joint in hinges if joint.reference and not q[joint.q_index]]
    losses.add(CHANGED, "SDFormat rests at zero, so the rest pose has moved at", moved, "positions mean the same")
    return q
