"""The records of a visual or collision shape."""

import math
from dataclasses import replace
from enum import Enum
from typing import TYPE_CHECKING, Protocol

import numpy as np

from robosim.diagnostics import NOWHERE, Source
from robosim.geometry.mass import MassProperties, enclosed_mass, hull_triangles, is_closed
from robosim.geometry.primitives import PRIMITIVES, Primitive
from robosim.schema import ANY, NOT_NEGATIVE, bookkeeping, declare, record
from robosim.spatial import IDENTITY, Array

if TYPE_CHECKING:
    from pathlib import Path

    import trimesh

_BLOCK = 10_000  # So many vertices are projected at once.


class ShapeKind(Enum):
    """Capsules and cylinders lie along z. A plane is z = 0, solid below."""

    PLANE = "plane"
    SPHERE = "sphere"
    CAPSULE = "capsule"
    CYLINDER = "cylinder"
    BOX = "box"
    ELLIPSOID = "ellipsoid"
    MESH = "mesh"


class Mesh(Protocol):
    """Triangles that are found and read on first need. Picklable."""

    @property
    def reference(self) -> str:
        """The file name as the description wrote it, or the name of an inline mesh."""

    @property
    def scale(self) -> tuple[float, float, float]:
        """The factors applied to the file's coordinates; a negative one mirrors."""

    def locate(self) -> "Path | None":
        """Return the file, or None for an inline mesh. Raises `DescriptionError` if it is missing."""

    def vertices(self) -> Array:
        """Return the scaled vertices, n×3, in metres in the shape's frame."""

    def parts(self) -> list[Array]:
        """Return the `vertices` of each part that collides as a hull of its own."""

    def triangles(self) -> Array:
        """Return the scaled triangles, n×3×3, in metres in the shape's frame."""

    def load(self) -> "trimesh.Trimesh":
        """Return the scaled mesh, with its colours, in the shape's frame."""


SOLREF, SOLIMP = (0.02, 1.0), (0.9, 0.95, 0.001, 0.5, 2.0)  # Those of MJCF.
COMBINE_MODES = "default average min multiply max"


@record()
class Surface:
    """How a shape behaves in contact, in MJCF's terms.

    `friction` is sliding (no unit), torsional (m) and rolling (m). `condim` is 1 for no friction, 3 for
    sliding, 4 to add torsional and 6 to add rolling. Two shapes collide if the `contype` of either shares a bit
    with the `conaffinity` of the other. The higher `priority` decides; a tie takes the larger values.
    `stiffness` in N/m and `damping` in N s/m act at each point of contact; an infinite stiffness is rigid.
    In a simulation, the shape touches others from `margin` metres outside its surface.
    `solref` and `solimp` count in the soft constraint model. Contact sensors and adhesion reach a `gap` farther.

    In a tie, `friction_combine` and `restitution_combine` choose another rule than the larger value. Of two shapes'
    modes, the later in `COMBINE_MODES` counts. With a `friction_direction`, the sliding friction acts along it, and
    `friction_across` at right angles to it. It turns with the shape, or else with the link named `friction_frame`,
    which may be the world. Friction drags what touches it at the surface's `velocity`, as a belt does: a linear and
    then an angular one, in the shape's frame.
    """

    friction: tuple[float, float, float] = declare((1.0, 0.005, 0.0001), bounds=NOT_NEGATIVE, mjcf="friction")
    condim: int = declare(3, formats="mjcf sdf", mjcf="condim")
    contype: int = declare(1, formats="mjcf sdf", mjcf="contype")
    conaffinity: int = declare(1, formats="mjcf sdf", mjcf="conaffinity")
    priority: int = declare(0, formats="mjcf sdf", bounds=ANY, mjcf="priority")
    restitution: float = declare(0.0, formats="sdf", bounds=(0.0, 1.0))
    stiffness: float = declare(math.inf, "N/m", formats="sdf", bounds=NOT_NEGATIVE, keyword="contact_stiffness")
    damping: float = declare(0.0, "N s/m", formats="sdf", bounds=NOT_NEGATIVE, keyword="contact_damping")
    margin: float = declare(0.0, "m", formats="mjcf", bounds=NOT_NEGATIVE, mjcf="margin")
    solref: tuple[float, ...] = declare(SOLREF, "", "softness", "mjcf", mjcf="solref")
    solimp: tuple[float, ...] = declare(SOLIMP, "", "softness", "mjcf", mjcf="solimp")
    gap: float = declare(0.0, "m", formats="mjcf", mjcf="gap")
    friction_combine: str = declare("default", formats="urdf sdf", choices=COMBINE_MODES, label="friction combine mode")
    restitution_combine: str = declare("default", formats="", choices=COMBINE_MODES, label="restitution combine mode")
    friction_direction: tuple[float, float, float] = declare((0.0, 0.0, 0.0), formats="urdf sdf")
    friction_across: float = declare(0.0, formats="urdf sdf", label="second friction")
    friction_frame: str | None = declare(None, formats="urdf sdf", label="frame of a friction direction")
    velocity: tuple[float, ...] = declare((0.0,) * 6, formats="mjcf", mjcf="surfacevel", label="surface velocity")

    @property
    def is_anisotropic(self) -> bool:
        """Whether its sliding friction depends on the direction."""
        return any(self.friction_direction) and self.friction_across != self.friction[0]


def masks_meet(one: Surface, other: Surface) -> bool:
    return bool(one.contype & other.conaffinity or other.contype & one.conaffinity)


def isotropic(surface: Surface) -> Surface:
    """Return the surface with its first sliding friction in all directions."""
    return replace(surface, friction_direction=(0.0, 0.0, 0.0), friction_across=0.0, friction_frame=None)


@record(eq=False)
class Shape:
    """A shape on a link.

    `size` is always three half-extents in metres: (r, r, r) for a sphere, and (r, r, half the length of the
    straight part) for a capsule or cylinder. A plane's only says how large to draw it; a mesh ignores it.
    `link_from_shape` (4×4, in m) places it. `rgba` runs from 0 to 1, and `texture` is a path.
    A mesh collides as its convex hull, unless it `is_concave`, or `is_concave_if_fixed` and no joint moves it.
    """

    kind: ShapeKind
    size: tuple[float, float, float] = (0.0, 0.0, 0.0)
    link_from_shape: Array = declare(IDENTITY, "m")
    mesh: Mesh | None = None
    name: str | None = bookkeeping(None)
    rgba: tuple[float, float, float, float] | None = None
    texture: str | None = None
    surface: Surface = Surface()
    source: Source = bookkeeping(NOWHERE)
    is_concave: bool = False
    is_concave_if_fixed: bool = False

    @property
    def primitive(self) -> Primitive:
        """Its mass, bounds and triangles, if it is no mesh."""
        return PRIMITIVES[self.kind.value](*self.size)

    def support(self, directions: Array) -> Array:
        """Return the most that any of its points has along unit directions (…×3) of the link's frame, in m."""
        local, shift = directions @ self.link_from_shape[:3, :3], directions @ self.link_from_shape[:3, 3]
        if self.mesh is None:
            return self.primitive.support(local) + shift
        vertices = self.mesh.vertices()
        blocks = np.array_split(vertices, 1 + len(vertices) // _BLOCK)
        return np.asarray(np.max([(block @ local.T).max(axis=0) for block in blocks], axis=0) + shift)

    def mass_properties(self) -> MassProperties:
        """Return those of the solid at 1 kg/m³, in the link's frame. A mesh that is not closed counts as its hull."""
        if self.mesh is None:
            return self.primitive.solid().moved(self.link_from_shape)
        triangles = self.mesh.triangles()
        if not is_closed(triangles):
            triangles = hull_triangles(self.mesh.vertices())
        return enclosed_mass(triangles).moved(self.link_from_shape)

    def to_trimesh(self) -> "trimesh.Trimesh":
        """Return a new mesh of it, in m in its own frame. A plane becomes a rectangle."""
        return self.primitive.to_trimesh() if self.mesh is None else self.mesh.load()
