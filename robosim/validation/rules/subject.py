"""What the rules look at: one file as it was read, and the facts that several rules need."""

import math
import os
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from robosim.description import Description, Joint, JointType, Link, codes
from robosim.description.markup import Node
from robosim.description.reading import Reading
from robosim.description.registry import Aspect, Doubts
from robosim.description.topology import between, followers_of
from robosim.diagnostics import DescriptionError, Finding, Source
from robosim.formats.meshes.reader import MeshFile
from robosim.formats.paths import enclosing_package
from robosim.geometry import Shape
from robosim.robot import Robot
from robosim.spatial import Array, inverse
from robosim.validation.rules.efforts import actuator_efforts, effort_range
from robosim.validation.rules.extents import Extent, extent_of
from robosim.validation.rules.solids import MeshSummary, Solid

ONE_AXIS = (JointType.REVOLUTE, JointType.PRISMATIC)
_FOR_SIMULATORS = ("gazebo", "mujoco", "plugin", "sensor")


def place(element: Joint | Link, part: str) -> Source:
    """Return where a part of an element, such as its "limit", was written; failing that, the element."""
    return element.sources.get(part, element.source)


class Subject:
    """A description under examination. `robot` is None if it is not sound; `links` and `tree` are then empty.

    `payloads` maps a link's name to a mass in kg at its origin. `bad_meshes` is filled with `extents`, by reference.
    Rules fill in `starts`, the positions that other files and blocks give a joint, and `mirrors`, the twin of each
    joint whose range is the mirror image of its own.
    """

    def __init__(self, reading: Reading, description: Description, payloads: Mapping[str, float]) -> None:
        self.reading = reading
        self.robot = Robot(description) if reading.is_sound else None
        self.description = description
        self.payloads = payloads
        self.doubts = Doubts()
        self.bad_meshes: dict[str, Finding] = {}
        self.starts: dict[str, list[float]] = defaultdict(list)
        self.mirrors: dict[str, str] = {}
        self._solids: dict[Shape, Solid] = {}
        self._summaries: dict[object, MeshSummary] = {}
        self.links: tuple[Link, ...] = self.robot.links if self.robot else ()
        self.tree: tuple[Joint, ...] = self.robot.joints[: len(self.links)] if self.robot else ()
        self.parents: list[int] = self.robot.shape.parents.tolist() if self.robot else []

    @cached_property
    def joint_named(self) -> dict[str, Joint]:
        """Every joint, by name."""
        return {joint.name: joint for joint in (self.robot or self.description).joints}

    @property
    def urdf(self) -> Node | None:
        """The <robot> element, with its macros expanded; None for another format."""
        return self.reading.root if self.reading.format == "urdf" else None

    @cached_property
    def angles_are_degrees(self) -> bool:
        """Whether the file writes ranges and orientations in degrees, as MJCF does by default."""
        if self.reading.format != "mjcf" or self.reading.root is None:
            return False
        units = [node.attributes.get("angle") for node in self.reading.root.find_all("compiler")]
        return [None, *filter(None, units)][-1] != "radian"

    @cached_property
    def followers(self) -> set[str]:
        """The joints that a mimic or an equality moves."""
        return followers_of(self.description.couplings)

    @cached_property
    def body_of(self) -> list[int]:
        """For each link, the link whose joint moves the rigid body that it is part of; −1 if it is static."""
        bodies: list[int] = []
        for joint, parent in zip(self.tree, self.parents, strict=True):
            bodies.append(joint.index if joint.nv else bodies[parent] if parent >= 0 else -1)
        return bodies

    @cached_property
    def bodies(self) -> dict[int, list[Link]]:
        """The links of each rigid body, by its entry in `body_of`."""
        members = defaultdict(list)
        for link, body in zip(self.links, self.body_of, strict=True):
            members[body].append(link)
        return dict(members)

    @cached_property
    def subtree_ends(self) -> list[int]:
        """Link i carries the links from i up to, but not including, `subtree_ends[i]`."""
        ends = list(range(1, len(self.links) + 1))
        for child, parent in reversed(list(enumerate(self.parents))):
            if parent >= 0:
                ends[parent] = max(ends[parent], ends[child])
        return ends

    @cached_property
    def loop_joints(self) -> dict[str, list[Joint]]:
        """For each cycle joint, by name, the moving tree joints that lie on its loop."""
        if self.robot is None:
            return {}
        closures = self.robot.joints[len(self.links) :]
        return {
            closure.name: [
                self.tree[link] for link in between(self.parents, cycle.parent, cycle.child) if self.tree[link].nv
            ]
            for closure, cycle in zip(closures, self.robot.shape.cycles, strict=True)
        }

    @cached_property
    def on_loops(self) -> set[str]:
        """The tree joints that lie on any loop."""
        return {joint.name for joints in self.loop_joints.values() for joint in joints}

    @cached_property
    def extents(self) -> dict[Shape, Extent | None]:
        """The room that each shape takes; None for a plane, or a mesh that cannot be read."""
        links = (self.description.world, *self.description.links)
        return {shape: self._extent_of(shape) for link in links for shape in shapes_of(link)}

    @cached_property
    def skeleton_size(self) -> float:
        """The diagonal, in m, of the box around the links' origins at rest."""
        if self.robot is None or not self.links:
            return 0.0
        return float(np.linalg.norm(np.ptp(self.robot.shape.root_from_links_at_rest[:, :3, 3], axis=0)))

    @cached_property
    def size(self) -> float:
        """The robot's rough size in m. It leaves out the shapes that the shape rules have faulted."""
        trusted = (link for link in self.description.links if not self.doubts.cover(link.name, Aspect.SHAPES))
        extents = (self.extents[shape] for link in trusted for shape in shapes_of(link))
        return max([self.skeleton_size, *(extent.diagonal for extent in extents if extent)])

    @cached_property
    def package(self) -> str | None:
        """The ROS package that the file lies in."""
        file = self.description.source.file
        return (enclosing_package(os.path.dirname(os.path.abspath(file))) or (None,))[0] if file else None

    @cached_property
    def is_partial(self) -> bool:
        """Whether what an absent package supplies was left out."""
        return any(finding.code == codes.ABSENT_PACKAGE.code for finding in self.reading.findings)

    @cached_property
    def is_for_a_simulator(self) -> bool:
        """Whether the file has a block for one, or is in a format that only they read."""
        root = self.reading.root
        return root is None or self.reading.format == "mjcf" or any(node.tag in _FOR_SIMULATORS for node in root.walk())

    @cached_property
    def is_for_kinematics(self) -> bool:
        """Whether the file is not for a simulator, and has hardly a link with an inertia of its own."""
        if self.is_for_a_simulator:
            return False
        weighed = [link for link in self.links if link.mass > 0]
        are_copies = len(weighed) > 3 and len({(link.mass, link.inertia.tobytes()) for link in weighed}) == 1
        return are_copies or (len(weighed) != 1 and sum(map(has_round_inertia, weighed)) >= 0.8 * len(weighed))

    def joint_frame(self, joint: Joint) -> Array:
        """Return the pose (4×4) of a tree joint's frame in the root's, at rest."""
        assert self.robot is not None
        return np.asarray(self.robot.shape.root_from_links_at_rest[joint.index] @ inverse(joint.joint_from_child_link))

    def solid(self, shape: Shape) -> Solid:
        """Return the geometry of a shape that has an extent."""
        if shape not in self._solids:
            mesh, summary = shape.mesh, None
            if mesh is not None:
                is_plain = isinstance(mesh, MeshFile) and mesh.unscaled_from_file is None
                key = (mesh.locate(), mesh.scale) if is_plain else shape
                summary = self._summaries.setdefault(key, MeshSummary(mesh))
            self._solids[shape] = Solid(shape, summary)
        return self._solids[shape]

    def carries_a_joint(self, name: str) -> bool:
        index = self.joint_named[name].index
        return any(joint.nv for joint in self.tree[index + 1 : self.subtree_ends[index]])

    def shapes_are_trusted(self, link: Link) -> bool:
        """Return whether all of a link's shapes have an extent, and nothing has been found wrong with them."""
        return all(map(self.extents.get, shapes_of(link))) and not self.doubts.cover(link.name, Aspect.SHAPES)

    def range_is_trusted(self, joint: Joint) -> bool:
        """Return whether nothing has been found wrong with a joint's range."""
        return not self.doubts.cover(joint.name, Aspect.RANGE)

    def effort_range(self, joint: Joint) -> tuple[float, float]:
        """Return the least and greatest effort that a one-axis joint's limit and actuators allow, in N m or N."""
        return effort_range(joint, self._actuator_efforts)

    def _extent_of(self, shape: Shape) -> Extent | None:
        if shape.mesh is None:
            return extent_of(shape)
        try:
            return None if shape.mesh.reference in self.bad_meshes else extent_of(shape)
        except DescriptionError as error:
            self.bad_meshes[shape.mesh.reference] = error.findings[0]
            return None

    @cached_property
    def _actuator_efforts(self) -> dict[str, tuple[float, float]]:
        doubted = {drive.name for drive in self.description.actuators if self.doubts.cover(drive.name, Aspect.ALL)}
        return actuator_efforts(self.description, doubted)


def shapes_of(link: Link) -> list[Shape]:
    """Return a link's shapes; one that is both drawn and collided with comes once."""
    return list(dict.fromkeys((*link.visuals, *link.collisions)))


def rms_radius(link: Link) -> float:
    """Return the root-mean-square distance of the link's mass from its centre."""
    return math.sqrt(max(float(np.trace(link.inertia)), 0.0) / (2 * link.mass))


def has_round_inertia(link: Link) -> bool:
    """Return whether a link's inertia is a power of ten times the identity."""
    low, _, high = np.linalg.eigvalsh(link.inertia)
    return bool(0 < high <= low * (1 + 1e-9) and abs(math.remainder(math.log10(low), 1)) <= 1e-9)


class Examined(NamedTuple):
    """A subject, and what has been found about it so far."""

    subject: Subject
    findings: tuple[Finding, ...]
