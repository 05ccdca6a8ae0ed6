"""One class for each kind of shape but meshes: its sizes, mass, bounds and triangles, in its own frame.

How it collides and meets rays is in `kernels/collision/narrow/shapes.py` and `shape_rays.py`.
"""

import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from robosim.geometry.mass import MassProperties, combined, symmetric
from robosim.spatial import Array

if TYPE_CHECKING:
    import trimesh

_SEGMENTS = 32  # A multiple of four, so that a round shape reaches its true extent along each axis.


class Primitive(ABC):
    """A shape of the half-extents `size`, as `Shape` has them. Its measures take no notice of their signs."""

    axes: ClassVar = (0, 1, 2)  # Which of the `sizes` each half-extent is.
    may_be_zero: ClassVar[tuple[int, ...]] = ()

    def __init__(self, x: float, y: float, z: float) -> None:
        self.size = x, y, z
        self.a, self.b, self.c = abs(x), abs(y), abs(z)

    @classmethod
    def of(cls, *sizes: float) -> Self:
        """Return the shape with these `sizes`."""
        return cls(*(sizes[axis] for axis in cls.axes))

    @property
    def sizes(self) -> tuple[float, ...]:
        """Those that can be chosen, as MJCF lists them."""
        return tuple(self.size[self.axes.index(axis)] for axis in sorted(set(self.axes)))

    def core(self) -> tuple[tuple[float, float, float], float]:
        """Return the half-extents of what collides, and the radius by which that is swollen."""
        return self.size, 0.0

    def farthest(self, direction: Array) -> Array:
        """Return its farthest point along a unit direction (3)."""
        size, rounding = self.core()
        return np.asarray(np.copysign(size, direction) + rounding * direction)

    @abstractmethod
    def dimensions(self) -> dict[str, Any]:
        """Return the sizes in the words of URDF and SDFormat."""

    @abstractmethod
    def solid(self) -> MassProperties:
        """Return the mass properties at 1 kg/m³."""

    @abstractmethod
    def shell(self) -> MassProperties:
        """Return those of the surface at 1 kg/m²."""

    @abstractmethod
    def support(self, directions: Array) -> Array:
        """Return the most that any of its points has along unit directions (…×3)."""

    @abstractmethod
    def bounding_radius(self) -> float:
        """Return the distance of its farthest point."""

    @abstractmethod
    def to_trimesh(self) -> "trimesh.Trimesh":
        """Return its triangles."""

    def _stretched(self, unit: "trimesh.Trimesh") -> "trimesh.Trimesh":
        unit.vertices = unit.vertices * np.abs(self.size)
        return unit


class Box(Primitive):
    def dimensions(self) -> dict[str, Any]:
        return {"size": [2 * half for half in self.size]}

    def solid(self) -> MassProperties:
        a, b, c = self.a, self.b, self.c
        return symmetric(8 * a * b * c, a * a / 3, b * b / 3, c * c / 3)

    def shell(self) -> MassProperties:
        a, b, c = self.a, self.b, self.c
        x, y, z = a * a, b * b, c * c
        sides = (8 * b * c, x, y / 3, z / 3), (8 * a * c, x / 3, y, z / 3), (8 * a * b, x / 3, y / 3, z)
        return combined(symmetric(*side) for side in sides)

    def support(self, directions: Array) -> Array:
        return np.asarray(np.abs(directions) @ np.abs(self.size))

    def bounding_radius(self) -> float:
        return float(np.linalg.norm(self.size))

    def to_trimesh(self) -> "trimesh.Trimesh":
        import trimesh

        return self._stretched(trimesh.creation.box((2, 2, 2)))


class Ellipsoid(Primitive):
    def dimensions(self) -> dict[str, Any]:
        return {"radii": self.size}

    def solid(self) -> MassProperties:
        a, b, c = self.a, self.b, self.c
        return symmetric(4 / 3 * math.pi * a * b * c, a * a / 5, b * b / 5, c * c / 5)

    def shell(self) -> MassProperties:
        """As in MuJoCo: Thomsen's area, spread as a layer of even thickness is."""
        a, b, c = self.a, self.b, self.c
        area = 4 * math.pi * (((a * b) ** 1.6075 + (b * c) ** 1.6075 + (a * c) ** 1.6075) / 3) ** (1 / 1.6075)
        growth = a * b + b * c + a * c
        return symmetric(area, *((r * r + 2 * r * a * b * c / growth) / 5 if growth else 0.0 for r in (a, b, c)))

    def support(self, directions: Array) -> Array:
        return np.asarray(np.linalg.norm(directions * self.size, axis=-1))

    def farthest(self, direction: Array) -> Array:
        return np.asarray(direction * np.square(self.size) / (self.support(direction) or 1.0))

    def bounding_radius(self) -> float:
        return max(self.a, self.b, self.c)

    def to_trimesh(self) -> "trimesh.Trimesh":
        return self._stretched(_unit_capsule(0.0))


class Sphere(Ellipsoid):
    axes, may_be_zero = (0, 0, 0), (0, 1, 2)

    def core(self) -> tuple[tuple[float, float, float], float]:
        return (0.0, 0.0, 0.0), self.a

    def dimensions(self) -> dict[str, Any]:
        return {"radius": self.size[0]}


class Cylinder(Primitive):
    axes = (0, 0, 1)

    def dimensions(self) -> dict[str, Any]:
        return {"radius": self.size[0], "length": 2 * self.size[2]}

    def solid(self) -> MassProperties:
        a, c = self.a, self.c
        return symmetric(2 * math.pi * a * a * c, a * a / 4, a * a / 4, c * c / 3)

    def shell(self) -> MassProperties:
        a, c = self.a, self.c
        return combined([self._tube(), symmetric(2 * math.pi * a * a, a * a / 4, a * a / 4, c * c)])

    def support(self, directions: Array) -> Array:
        x, y, z = np.moveaxis(directions, -1, 0)
        return np.asarray(self.a * np.hypot(x, y) + self.c * np.abs(z))

    def farthest(self, direction: Array) -> Array:
        x, y, z = direction.tolist()
        outwards = self.a / (math.hypot(x, y) or 1.0)
        return np.array([x * outwards, y * outwards, math.copysign(self.c, z)])

    def bounding_radius(self) -> float:
        return float(np.hypot(self.a, self.c))

    def to_trimesh(self) -> "trimesh.Trimesh":
        import trimesh

        return self._stretched(trimesh.creation.cylinder(1, 2, sections=_SEGMENTS))

    def _tube(self) -> MassProperties:
        a, c = self.a, self.c
        return symmetric(4 * math.pi * a * c, a * a / 2, a * a / 2, c * c / 3)


class Capsule(Cylinder):
    may_be_zero = (2,)
    farthest = Primitive.farthest

    def core(self) -> tuple[tuple[float, float, float], float]:
        return (0.0, 0.0, self.c), self.a

    def solid(self) -> MassProperties:
        a, c = self.a, self.c
        caps = symmetric(4 / 3 * math.pi * a**3, a * a / 5, a * a / 5, a * a / 5 + c * c + 3 * a * c / 4)
        return combined([super().solid(), caps])

    def shell(self) -> MassProperties:
        a, c = self.a, self.c
        return combined([self._tube(), symmetric(4 * math.pi * a * a, a * a / 3, a * a / 3, a * a / 3 + c * c + a * c)])

    def support(self, directions: Array) -> Array:
        return np.asarray(self.a + self.c * np.abs(directions[..., 2]))

    def bounding_radius(self) -> float:
        return self.a + self.c

    def to_trimesh(self) -> "trimesh.Trimesh":
        mesh = _unit_capsule(1.0)
        ends = np.sign(mesh.vertices[:, 2:]) * (0, 0, 1)
        mesh.vertices = (mesh.vertices - ends) * self.a + ends * self.c
        return mesh


class Plane(Primitive):
    """It has no mass and no bounds. Its size only says how large to draw it, and 0 leaves that open."""

    may_be_zero = (0, 1, 2)

    @classmethod
    def of(cls, *sizes: float) -> Self:
        return cls(sizes[0], sizes[1], 0.0)

    def dimensions(self) -> dict[str, Any]:
        return {"normal": (0, 0, 1), "size": [2 * half or 100.0 for half in self.size[:2]]}

    def solid(self) -> MassProperties:
        return MassProperties()

    shell = solid

    def support(self, directions: Array) -> Array:
        """Its normal stands for it, so that two planes can be compared."""
        return directions[..., 2]

    def bounding_radius(self) -> float:
        return 1e100

    def to_trimesh(self) -> "trimesh.Trimesh":
        import trimesh

        corners = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
        return trimesh.Trimesh(corners * (self.size[0] or 5.0, self.size[1] or 5.0, 0), [[0, 1, 2], [0, 2, 3]])


PRIMITIVES: dict[str, type[Primitive]] = {
    kind.__name__.lower(): kind for kind in (Plane, Sphere, Capsule, Cylinder, Box, Ellipsoid)
}


def _unit_capsule(half_length: float) -> "trimesh.Trimesh":
    import trimesh

    angles = np.linspace(0, np.pi / 2, _SEGMENTS // 4 + 1)
    upper = np.column_stack([np.cos(angles), np.sin(angles) + half_length])
    lower = (upper * (1, -1))[::-1]
    return trimesh.creation.revolve(np.vstack([lower if half_length else lower[:-1], upper]), sections=_SEGMENTS)
