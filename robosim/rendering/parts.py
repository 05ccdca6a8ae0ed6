"""A robot's shapes as coloured pieces of surface."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from robosim.description import JointType, Link
from robosim.description.topology import moving_links
from robosim.diagnostics import RobosimError
from robosim.formats.meshes.sharing import is_private
from robosim.geometry import Shape, ShapeKind
from robosim.geometry.decomposition import collides_as_triangles, colliding_parts
from robosim.geometry.pieces import Color, Piece, hull_of, mesh_key, pieces_of
from robosim.model.core import description_of
from robosim.robot import Robot
from robosim.spatial import IDENTITY, Array, rotation_with_z, transform

_PLAIN: Color = (0.72, 0.75, 0.8, 1.0)
_WHITE: Color = (1.0, 1.0, 1.0, 1.0)
_SOLID: Color = (0.2, 0.68, 0.5, 0.6)
_KNUCKLE: Color = (0.95, 0.5, 0.13, 1.0)


@dataclass(frozen=True, slots=True, eq=False)
class Part:
    """A piece of surface on a link (−1 for the world). `rgba` multiplies its texture or vertex colours."""

    link: int
    link_from_part: Array
    piece: Piece
    rgba: Color
    shape: Shape | None = None


class Parts:
    """What there is to draw. `missing` are the meshes that could not be read.

    A level plane is no part: the grid stands for it, and `floor` is its height. What `is_shared` with others leaves
    out the meshes that do not belong to the robot; those are `private`.
    """

    def __init__(self, robot: Robot, is_shared: bool = False) -> None:
        self.private: set[str] = set()
        self._is_shared = is_shared
        self.missing: dict[str, Shape] = {}
        self._robot, self._links = robot, (*robot.links, description_of(robot).world)
        self._pieces: dict[object, list[Piece]] = {}
        heights = (self.level(link, shape) for link in self._links for shape in link.collisions)
        self.floor = next((height for height in heights if height is not None), None)

    @cached_property
    def visuals(self) -> list[Part]:
        """The visual shapes. Collision shapes stand in where there are none, and sticks where all else fails."""
        parts, has_visuals = [], any(link.visuals for link in self._robot.links)
        for link in self._links:
            drawn = [part for shape in link.visuals for part in self._parts(link, shape)]
            if not drawn and (link.visuals or not has_visuals):
                drawn = [part for shape in link.collisions for part in self._parts(link, shape)]
            parts += drawn
        covered = {part.link for part in parts} - {-1}
        bare = {link.index for link in self._robot.links if not covered or _has_mesh(link)} - covered
        return [part for part in parts if part.rgba[3] > 0] + list(self._sticks(bare))

    @cached_property
    def collisions(self) -> list[Part]:
        """The collision shapes. A mesh is drawn as contact has it: as a hull, as several, or whole."""
        shapes = [(link, shape) for link in self._links for shape in link.collisions]
        return [part for link, shape in shapes for part in self._parts(link, shape, is_solid=True)]

    def level(self, link: Link, shape: Shape) -> float | None:
        """Return the height of a plane that is level."""
        if shape.kind is not ShapeKind.PLANE:
            return None
        rest = IDENTITY if link.index < 0 else self._robot.shape.root_from_links_at_rest[link.index]
        pose = rest @ shape.link_from_shape
        return float(pose[2, 3]) if pose[2, 2] > 0.9999 else None

    def _parts(self, link: Link, shape: Shape, is_solid: bool = False) -> list[Part]:
        if self.level(link, shape) is not None:
            return []
        if self._is_shared and shape.mesh and is_private(shape.mesh):
            self.private.add(shape.mesh.reference)
            return []
        try:
            pieces = self._pieces_of(link, shape, is_solid)
        except RobosimError:
            self.missing[shape.mesh.reference if shape.mesh else shape.kind.value] = shape
            return []
        if is_solid and shape.surface.margin > 0 and not self._is_whole(link, shape):
            pieces = [_grown(piece, shape.surface.margin) for piece in pieces]
        colors = [_SOLID if is_solid else (p.rgba or shape.rgba or _PLAIN) if p.is_plain else _WHITE for p in pieces]
        return [Part(link.index, shape.link_from_shape, *pair, shape) for pair in zip(pieces, colors, strict=True)]

    def _pieces_of(self, link: Link, shape: Shape, is_solid: bool) -> list[Piece]:
        uses_file_colors = link.collision_group is not None  # MuJoCo passes over them.
        key: object = shape.kind, shape.size
        if shape.mesh is not None:
            key = (
                mesh_key(shape),
                (shape.is_concave, shape.is_concave_if_fixed, link.name in self._moving)
                if is_solid
                else (uses_file_colors, shape.texture, None),
            )
        if key not in self._pieces:
            self._pieces[key] = (
                self._solid(link, shape) if is_solid and shape.mesh else pieces_of(shape, uses_file_colors)
            )
        return [piece for piece in self._pieces[key] if len(piece.faces)]

    @cached_property
    def _moving(self) -> set[str | None]:
        return moving_links(self._robot.joints)

    def _is_whole(self, link: Link, shape: Shape) -> bool:
        return shape.mesh is not None and collides_as_triangles(shape, link.name not in self._moving)

    def _solid(self, link: Link, shape: Shape) -> list[Piece]:
        if self._is_whole(link, shape):
            return pieces_of(shape, uses_file_colors=False)
        hulls = [hull for points in colliding_parts(shape) if len((hull := hull_of(points)).faces)]
        return hulls or pieces_of(shape, uses_file_colors=False)  # It is flat.

    def _sticks(self, links: set[int]) -> Iterator[Part]:
        """Yield a ball at each of these links, and a stick to each joint that it carries."""
        if not links:
            return
        shape = self._robot.shape
        radius = float(np.ptp(shape.root_from_links_at_rest[:, :3, 3], axis=0).max() or 1.0) / 80
        (ball,) = pieces_of(Shape(ShapeKind.SPHERE, (1.8 * radius,) * 3))
        (stick,) = pieces_of(Shape(ShapeKind.CYLINDER, (radius, radius, 0.5)))
        yield from (Part(link, IDENTITY, ball, _KNUCKLE) for link in sorted(links))
        for joint, parent in zip(self._robot.joints, shape.parents.tolist(), strict=False):
            end = joint.parent_link_from_joint[:3, 3]
            if parent in links and joint.type is not JointType.FREE and (length := float(np.linalg.norm(end))):
                stretched = Piece(stick.vertices * (1, 1, length), stick.faces)
                yield Part(parent, transform(rotation_with_z(end / length), end / 2), stretched, _PLAIN)


def _grown(piece: Piece, margin: float) -> Piece:
    """Return a convex piece as far out as it touches others, unless that would not show."""
    if margin < 0.01 * np.ptp(piece.vertices):
        return piece
    directions = np.array([each for each in product((-1, 0, 1), repeat=3) if any(each)])
    offsets = margin * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    return hull_of((np.unique(piece.vertices, axis=0)[:, None] + offsets).reshape(-1, 3))


def _has_mesh(link: Link) -> bool:
    return any(shape.mesh for shape in link.visuals)
