"""The records of a visual or collision shape."""

import math
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Protocol

from robosim._moved import with_defaults
from robosim.diagnostics import NOWHERE, Source
from robosim.spatial import IDENTITY, Array

if TYPE_CHECKING:
    from pathlib import Path

    import trimesh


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

    def load(self) -> "trimesh.Trimesh":
        """Return the scaled mesh, with its colours, in the shape's frame."""


SOLREF, SOLIMP = (0.02, 1.0), (0.9, 0.95, 0.001, 0.5, 2.0)  # Those of MJCF.


@dataclass(frozen=True, slots=True)
class Surface:
    """How a shape behaves in contact, in MJCF's terms.

    `friction` is sliding (no unit), torsional (m) and rolling (m). `condim` is 1 for no friction, 3 for
    sliding, 4 to add torsional and 6 to add rolling. Two shapes collide if the `contype` of either shares a bit
    with the `conaffinity` of the other. The higher `priority` decides; a tie takes the larger values.
    `stiffness` in N/m and `damping` in N s/m act at each point of contact; an infinite stiffness is rigid.
    In a simulation, the shape touches others from `margin` metres outside its surface.
    `solref` and `solimp` count in the soft constraint model.
    """

    friction: tuple[float, float, float] = (1.0, 0.005, 0.0001)
    condim: int = 3
    contype: int = 1
    conaffinity: int = 1
    priority: int = 0
    restitution: float = 0.0
    stiffness: float = math.inf
    damping: float = 0.0
    margin: float = 0.0
    solref: tuple[float, ...] = SOLREF
    solimp: tuple[float, ...] = SOLIMP

    __setstate__ = with_defaults


@dataclass(frozen=True, slots=True, eq=False)
class Shape:
    """A shape on a link.

    `size` is always three half-extents in metres: (r, r, r) for a sphere, and (r, r, half the length of the
    straight part) for a capsule or cylinder. A plane's only says how large to draw it; a mesh ignores it.
    `link_from_shape` (4×4, in m) places it. `rgba` runs from 0 to 1, and `texture` is a path.
    A mesh collides as its convex hull, unless it `is_concave`.
    """

    kind: ShapeKind
    size: tuple[float, float, float] = (0.0, 0.0, 0.0)
    link_from_shape: Array = field(default_factory=lambda: IDENTITY)
    mesh: Mesh | None = None
    name: str | None = None
    rgba: tuple[float, float, float, float] | None = None
    texture: str | None = None
    surface: Surface = Surface()
    source: Source = NOWHERE
    is_concave: bool = False

    __setstate__ = with_defaults
