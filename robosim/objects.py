"""Things to put in a scene without writing XML. Each is a `Robot` of one link, centred on its origin, for `attach`.

With a `mass` in kg it is free, and without one fixed; a `mocap` one moves as its pose is set. `friction` is sliding
friction, and `rgba` runs from 0 to 1. Objects that are given no `name` are numbered as they are attached.
"""

from dataclasses import replace
from pathlib import Path
from typing import TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from robosim.description import Description, Joint, JointType, Link
from robosim.diagnostics import Source
from robosim.files import StrPath
from robosim.formats.meshes.reader import MeshFile
from robosim.formats.paths import Locator
from robosim.formats.trust import Trust
from robosim.geometry import Shape, ShapeKind, Surface
from robosim.geometry.terrain import InlineTerrain
from robosim.model.variants.arguments import finite, within
from robosim.robot import Robot
from robosim.spatial import frozen

__all__ = ["box", "capsule", "cylinder", "mesh", "sphere", "terrain"]

_FLAT = 1e-9  # A volume, as a share of the cube of the length.
_TERRAIN_DEPTH = 0.1  # Under its lowest point, in m.


class Traits(TypedDict, total=False):
    """The keywords that every object takes."""

    friction: float
    rgba: ArrayLike
    mocap: bool


def box(size: ArrayLike, mass: float | None = None, name: str = "box", **traits: Unpack[Traits]) -> Robot:
    """Return a box with these whole side lengths (3, or one for a cube), in m."""
    x, y, z = (side / 2 for side in _lengths("size", size, 3))
    return _object(Shape(ShapeKind.BOX, (x, y, z)), mass, name, "box", **traits)


def sphere(radius: float, mass: float | None = None, name: str = "sphere", **traits: Unpack[Traits]) -> Robot:
    """Return a ball of this radius, in m."""
    (radius,) = _lengths("radius", radius, 1)
    return _object(Shape(ShapeKind.SPHERE, (radius, radius, radius)), mass, name, "sphere", **traits)


def cylinder(
    radius: float, length: float, mass: float | None = None, name: str = "cylinder", **traits: Unpack[Traits]
) -> Robot:
    """Return a cylinder along z, in m."""
    return _object(_rod(ShapeKind.CYLINDER, radius, length), mass, name, "cylinder", **traits)


def capsule(
    radius: float, length: float, mass: float | None = None, name: str = "capsule", **traits: Unpack[Traits]
) -> Robot:
    """Return a capsule along z, in m. `length` is that of its straight part."""
    return _object(_rod(ShapeKind.CAPSULE, radius, length), mass, name, "capsule", **traits)


def mesh(
    path: StrPath,
    scale: ArrayLike = 1.0,
    concave: bool | None = None,
    mass: float | None = None,
    name: str = "mesh",
    **traits: Unpack[Traits],
) -> Robot:
    """Return the mesh in a file, in its own frame and times `scale` (one factor, or 3).

    It collides by its triangles if it is fixed, and else as its convex hull, or an OBJ as those of its objects.
    `concave=True` keeps its concavities in any case, and False in none.
    """
    x, y, z = finite("scale", np.broadcast_to(scale, 3) if np.ndim(scale) == 0 else scale, (3,)).tolist()
    if not x * y * z:
        raise ValueError(f"scale must not be zero, but is {scale!r}")
    file = Path(path).absolute()
    locator = Locator(str(file.parent), trust=Trust().with_descriptions([str(file)]).with_paths([file]))
    source = MeshFile(str(file), (x, y, z), locator, Source(str(path)), None, keeps_parts=True)
    source.vertices()  # A missing or damaged file is named now, and not at the first step.
    shape = Shape(ShapeKind.MESH, mesh=source, is_concave=bool(concave), is_concave_if_fixed=concave is None)
    return _object(shape, mass, name, "mesh", **traits)


def terrain(heights: ArrayLike, size: ArrayLike, name: str = "terrain", **traits: Unpack[Traits]) -> Robot:
    """Return solid ground through `heights[row, column]`, in m. x grows with the column, and y with the row.

    `size` is its whole extent in x and y.
    """
    try:
        grid = frozen(heights)
    except (TypeError, ValueError):
        raise ValueError("heights must be rows of numbers, all of one length") from None
    if grid.ndim != 2 or min(grid.shape) < 2:
        raise ValueError(f"heights needs at least two rows and two columns, but its shape is {grid.shape}")
    if not np.isfinite(grid).all():
        raise ValueError(f"heights{np.argwhere(~np.isfinite(grid))[0].tolist()} is not finite")
    x, y = _lengths("size", size, 2)
    ground = InlineTerrain(name, (x, y), float(grid.min()) - _TERRAIN_DEPTH, grid)
    return _object(Shape(ShapeKind.MESH, mesh=ground, is_concave=True), None, name, "terrain", **traits)


def _lengths(what: str, value: ArrayLike, count: int) -> list[float]:
    lengths = finite(what, value, () if count == 1 or isinstance(value, int | float) else (count,))
    if not (lengths > 0).all():
        raise ValueError(f"{what} must be positive, in m, not {value!r}")
    return [float(length) for length in np.broadcast_to(lengths, count)]


def _rod(kind: ShapeKind, radius: float, length: float) -> Shape:
    (radius,), (length,) = _lengths("radius", radius, 1), _lengths("length", length, 1)
    return Shape(kind, (radius, radius, length / 2))


def _object(
    shape: Shape,
    mass: float | None,
    name: str,
    usual_name: str,
    *,
    friction: float = 1.0,
    rgba: ArrayLike | None = None,
    mocap: bool = False,
) -> Robot:
    if not isinstance(name, str) or not name:
        raise ValueError(f"name must be a text that is not empty, not {name!r}")
    shape = replace(shape, surface=Surface((within("friction", friction), *Surface().friction[1:])))
    if rgba is not None:
        red, green, blue, alpha = (within("rgba", part, upper=1.0) for part in finite("rgba", rgba, (4,)))
        shape = replace(shape, rgba=(red, green, blue, alpha))
    link = Link(name, visuals=(shape,), collisions=(shape,), is_mocap=bool(mocap))
    joint = Joint(f"{name}_fixed", JointType.FIXED, None, name)
    if mass is not None:
        if mocap:
            raise ValueError("a mocap object has no mass: it moves as its pose is set")
        link, joint = _weighed(link, shape, mass), Joint(name, JointType.FREE, None, name)
    made_up = frozenset((name, joint.name) if name == usual_name else ())
    return Robot(Description(name, (link,), (joint,), made_up_names=made_up))


def _weighed(link: Link, shape: Shape, mass: float) -> Link:
    if not within("mass", mass):
        raise ValueError("mass must be positive; leave it out for a fixed object")
    unit = shape.mass_properties()
    if shape.mesh is not None and not abs(unit.mass) > _FLAT * np.ptp(shape.mesh.vertices(), axis=0).max() ** 3:
        raise ValueError(f"mesh {shape.mesh.reference!r} has no volume, so it cannot have a mass; it may be fixed")
    body = unit.scaled(mass / unit.mass)
    return replace(link, mass=float(mass), center_of_mass=frozen(body.center), inertia=frozen(body.inertia))
