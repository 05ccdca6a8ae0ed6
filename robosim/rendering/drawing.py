"""A robot ready to be looked at: its parts, its first pose and the space that it takes up."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import product, zip_longest

import numpy as np

from robosim.description import JointType
from robosim.description.topology import between, moving_links
from robosim.formats.meshes.sharing import bare_name
from robosim.formats.trust import HOW_TO_TRUST
from robosim.geometry import Shape, ShapeKind
from robosim.geometry.pieces import pieces_of
from robosim.geometry.terrain import Terrain
from robosim.model.core import mocaps_of
from robosim.model.kinematics import link_poses
from robosim.rendering.parts import Part, Parts
from robosim.rendering.recording import Recording
from robosim.robot import Robot
from robosim.spatial import IDENTITY, Array, transform_points

_PRIVATE = "Meshes that are hidden or outside the robot's folders"
_POSES_FRAMED = 24
_LONGEST_SLIDE = 20.0  # In m.
_SCENERY, _FLOORS = 14.0, 4.0  # How far these may reach, in the robot's radii, and be in the first view.
_ROOM, _SMALLEST = 2.5, 40.0  # Anything may that is within so many m, and so many radii.
_HANDLE = (0.95, 0.5, 0.13, 0.8)


class Drawing:
    """`center` and `radius` bound the robot at `start`, or wherever it can reach from there, or during `recording`.

    `floor` is the height of the grid and `cell` its spacing. All are in m. `floating_base` is the free link that
    carries all that moves, if there is one.
    """

    def __init__(
        self,
        robot: Robot,
        recording: Recording | None = None,
        start: Array | None = None,
        to_reach: bool = False,
        is_shared: bool = False,
    ) -> None:
        self.robot, self.parts, self.floating_base = robot, Parts(robot, is_shared), _floating_base(robot)
        self.start = start if start is not None else self.posed({}) if recording is None else recording.q[0]
        samples = [self.start, *(self._reached() if to_reach else ())] if recording is None else self._framed(recording)
        points = self._corners(samples)
        low, high = points.min(axis=0), points.max(axis=0)
        if to_reach:  # What reaches under the floor need not be seen there.
            low[2] = max(low[2], min(self._corners([self.start])[:, 2].min(), 0.0))
        if low[2] < 1.5 * np.linalg.norm(high - low):  # Show what it stands over, unless that is far below.
            low[2] = min(low[2], 0.0)
        self.center: Array = (low + high) / 2
        self.radius = float(np.linalg.norm(high - low)) / 2 or 0.5
        if to_reach:  # That is a ball, and its box has far corners.
            self.radius = min(self.radius, float(np.linalg.norm(points.clip(low) - self.center, axis=1).max()) or 0.5)
        self.cell = 10.0 ** round(math.log10(self.radius / 5))
        hangs_below = self._lowest(self.parts.visuals, self.start) < -0.03 * self.radius
        self.floor = self.parts.floor if self.parts.floor is not None else float(low[2]) if hangs_below else 0.0
        if self.parts.floor is None and self.has_terrain:
            self.floor = min(self.floor, self._lowest(self.parts.visuals, self.start))

    @cached_property
    def overview(self) -> tuple[Array, float]:
        """The centre and radius of a first view: the robot, and the scenery that does not dwarf it."""
        poses, own = self._poses(self.start), self._corners([self.start])
        low, high, bottom = own.min(axis=0), own.max(axis=0), own[:, 2].min()
        scenery = [part for part in self.parts.visuals if part.link < 0 or _is_ground(part)]
        boxes = [transform_points(poses[p.link] @ p.link_from_part, _box(p.piece.vertices)) for p in scenery]
        boxes += [poses[link, None, :3, 3] for link in mocaps_of(self.robot).links]
        for box, part in zip_longest(boxes, scenery):
            is_floor = part and (_is_ground(part) or box[:, 2].max() < bottom + 0.1 * self.radius)
            farthest = max(self.radius * (_FLOORS if is_floor else _SCENERY), min(_ROOM, _SMALLEST * self.radius))
            if np.linalg.norm(box - self.center, axis=1).max() < farthest:
                low, high = np.minimum(low, box.min(axis=0)), np.maximum(high, box.max(axis=0))
        reach = np.linalg.norm(_box(np.array([low, high])) - self.center, axis=1).max()
        if reach <= 1.001 * max(self.radius, np.linalg.norm(own - self.center, axis=1).max()):
            return self.center, self.radius
        center = (low + high) / 2
        return center, max(float(np.linalg.norm(high - low)) / 2, self.radius + math.dist(center, self.center))

    @cached_property
    def on_pages(self) -> list[Part]:
        """The visuals for a browser, with a ball on each mocap link that carries nothing to take hold of."""
        mocaps = mocaps_of(self.robot)
        seen = {mocaps.mocap_of_link[part.link] for part in self.parts.visuals}
        (ball,) = pieces_of(Shape(ShapeKind.SPHERE, (self.overview[1] / 16,) * 3))
        handles = [Part(link, IDENTITY, ball, _HANDLE) for index, link in enumerate(mocaps.links) if index not in seen]
        return [*map(_with_relief, self.parts.visuals), *handles]

    @cached_property
    def weight(self) -> float:
        """That of the links that can move, in N, under the Earth's gravity."""
        moving = moving_links(self.robot.joints)
        return 9.81 * sum(link.mass for link in self.robot.links if link.name in moving)

    @property
    def summary(self) -> str:
        """One line on the robot."""
        robot = self.robot
        counts = {
            "link": sum(not link.is_filler for link in robot.links),
            "joint": sum(joint.nv > 0 for joint in robot.joints),
            "loop": len(robot.shape.cycles),
        }
        words = [f"{count} {noun}{'s' * (count > 1)}" for noun, count in counts.items() if count]
        return ", ".join([*words, f"{robot.mass:.4g} kg"])

    @property
    def has_terrain(self) -> bool:
        return any(map(_is_ground, self.parts.visuals))

    @property
    def notes(self) -> list[str]:
        """What could not be drawn."""
        kinds = {"Missing or unreadable meshes": list(self.parts.missing), _PRIVATE: sorted(self.parts.private)}
        return [
            f"{kind} are not drawn: {bare_name(names[0])}{f' and {len(names) - 1} more' * (len(names) > 1)}."
            for kind, names in kinds.items()
            if names
        ]

    def warn_of_private_meshes(self) -> None:
        """Tell whoever writes a file what it lacks, since only others may ever open it."""
        if names := sorted(self.parts.private):
            warnings.warn(f"{_PRIVATE} are not drawn, such as {names[0]!r}; {HOW_TO_TRUST}", stacklevel=4)

    def center_at(self, poses: Array) -> Array:
        """Return `center`, moved along with a floating robot whose links have these poses. Its bobbing is left out."""
        if self.floating_base is None:
            return self.center
        x = self.robot.joints[self.floating_base].q_index
        moved = poses[self.floating_base, :3, 3] - self.start[x : x + 3]
        moved[2] -= np.clip(moved[2], -self.radius / 2, self.radius / 2)
        return np.asarray(self.center + moved)

    def posed(self, values: Mapping[str, float]) -> Array:
        """Return the rest pose with these joints set, within the limits, and a floating robot lifted onto z = 0."""
        following = {coupling.follower for coupling in self.robot.couplings}
        positions = {}
        for joint in self.robot.joints:
            if joint.nq == 1 and joint.name not in following:
                value = values.get(joint.name, joint.reference)
                is_sound = joint.lower <= joint.upper
                positions[joint.name] = min(max(value, joint.lower), joint.upper) if is_sound else value
        q = self.robot.configuration(positions)
        if self.floating_base is not None and self.parts.floor is None and not self.has_terrain:
            riding = [part for part in self.parts.collisions or self.parts.visuals if part.link >= self.floating_base]
            q[self.robot.joints[self.floating_base].q_index + 2] -= self._lowest(riding, q)
        return q

    def _reached(self) -> list[Array]:
        """Return seeded poses within the limits. Joints on loops, and slides without an end, stay as they are."""
        robot, samples = self.robot, np.tile(self.start, (2 * _POSES_FRAMED, 1))
        on_loops = {k for cycle in robot.shape.cycles for k in between(robot.shape.parents, cycle.parent, cycle.child)}
        random = np.random.default_rng(0)
        for joint in (joint for joint in robot.joints if joint.nv == 1 and joint.index not in on_loops):
            ends = np.array([joint.lower, joint.upper]) - self.start[joint.q_index]
            if joint.type is JointType.REVOLUTE:
                samples[:, joint.q_index] += np.interp(
                    random.random(len(samples)), (0, 1), ends.clip(-math.pi, math.pi)
                )
            elif np.abs(ends).max() < _LONGEST_SLIDE:
                samples[:, joint.q_index] += np.interp(random.random(len(samples)), (0, 1), ends)
        return list(samples)

    def _framed(self, recording: Recording) -> list[Array]:
        """Return the poses that the camera must take in. It follows a floating robot, so travel does not count."""
        samples = recording.q[np.unique(np.linspace(0, len(recording.q) - 1, _POSES_FRAMED).astype(int))]
        if self.floating_base is not None:
            x = self.robot.joints[self.floating_base].q_index
            samples[:, x : x + 2] = samples[0, x : x + 2]
            samples[samples[:, x + 2] < 0, x + 2] = samples[0, x + 2]
        return [q for q in samples if np.isfinite(q).all()] or [self.robot.rest_pose]

    def _poses(self, q: Array) -> Array:
        return np.concatenate([link_poses(self.robot, q), [IDENTITY]])

    def _lowest(self, parts: list[Part], q: Array) -> float:
        """Return the height of the lowest point of these parts, or 0 if they are all above that."""
        poses = self._poses(q)
        heights = (transform_points(poses[p.link] @ p.link_from_part, p.piece.vertices)[:, 2] for p in parts)
        return min((float(height.min(initial=0.0)) for height in heights), default=0.0)

    def _corners(self, samples: list[Array]) -> Array:
        """Return the corners of a box around each part, in the world. Scenery counts only if there is nothing else."""
        parts = [part for part in self.parts.visuals if part.link >= 0 and not _is_ground(part)] or self.parts.visuals
        boxes = [(part.link, transform_points(part.link_from_part, _box(part.piece.vertices))) for part in parts]
        points = [transform_points(poses[link], box) for poses in map(self._poses, samples) for link, box in boxes]
        return np.concatenate(points) if points else np.zeros((1, 3))


def _is_ground(part: Part) -> bool:
    return part.shape is not None and isinstance(part.shape.mesh, Terrain)


def _with_relief(part: Part) -> Part:
    """Pages light a terrain too evenly to show its slopes, so one of a single colour is darker where it is lower."""
    if not (_is_ground(part) and part.piece.is_plain and part.rgba[3] == 1):
        return part
    heights = part.piece.vertices[:, 2]
    shades = np.interp(heights, (heights.min(), heights.max()), (90, 255))
    colors = np.c_[np.outer(shades, part.rgba[:3]), np.full(len(shades), 255)].astype(np.uint8)
    return replace(part, piece=replace(part.piece, colors=colors), rgba=(1.0, 1.0, 1.0, 1.0))


def _box(points: Array) -> Array:
    return np.array(list(product(*zip(points.min(axis=0), points.max(axis=0), strict=True))))


def _floating_base(robot: Robot) -> int | None:
    moving = [joint for joint in robot.joints if joint.nv]
    if not moving or moving[0].type is not JointType.FREE:
        return None
    parents = robot.shape.parents[moving[0].index + 1 : moving[-1].index + 1]
    return moving[0].index if (parents >= moving[0].index).all() else None
