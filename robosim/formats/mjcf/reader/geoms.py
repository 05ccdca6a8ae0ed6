"""Geoms, with their shapes, surfaces and mass, and the shapes of sites."""

from dataclasses import dataclass, replace

import numpy as np

from robosim.description import Site, codes
from robosim.description.tree import SITE_SIZE
from robosim.formats.mjcf.attributes import read_attributes
from robosim.formats.mjcf.reader.assets import MeshAsset
from robosim.formats.mjcf.reader.elements import Element
from robosim.formats.mjcf.reader.poses import read_pose, read_span
from robosim.formats.unsupported import Unsupported
from robosim.formats.xml.fields import Fields, Triple
from robosim.geometry import Shape, ShapeKind, Surface
from robosim.geometry.mass import MassProperties
from robosim.geometry.primitives import PRIMITIVES
from robosim.geometry.terrain import Terrain
from robosim.spatial import Array, frozen, transform, transform_points

_KINDS = {kind.value: kind for kind in ShapeKind}
_GREY = (0.5, 0.5, 0.5, 1.0)
_DENSITY = 1000.0


@dataclass(frozen=True, slots=True)
class Geom:
    """A shape, with what is needed to weigh it later: weighing a mesh reads its file."""

    shape: Shape
    group: int
    element: Element
    asset: MeshAsset | None

    def has_mass(self) -> bool:
        """Return whether it adds to the mass of its body."""
        amount = Fields([]).number(self.element, "mass" if "mass" in self.element.attributes else "density", _DENSITY)
        return amount != 0 and self.shape.kind is not ShapeKind.PLANE and not isinstance(self.shape.mesh, Terrain)

    def mass(self, fields: Fields) -> MassProperties:
        """Return the mass properties in the body's frame."""
        mass, density = fields.number(self.element, "mass", -1.0), fields.number(self.element, "density", _DENSITY)
        is_given = "mass" in self.element.attributes
        if not self.has_mass():
            return MassProperties()
        if self.shape.mesh is not None and self.asset is not None:
            unit = self.asset.unit_mass
        else:
            primitive = self.shape.primitive
            unit = primitive.shell() if fields.flag(self.element, "shellinertia") else primitive.solid()
        if unit.mass <= 1e-14:
            return MassProperties()
        return unit.scaled(mass / unit.mass if is_given else density).moved(self.shape.link_from_shape)


def read_geom(element: Element, placement: Array, fields: Fields, unsupported: Unsupported) -> Geom | None:
    """Return a geom, or None for one that cannot be simulated. Fitting a primitive to a mesh reads its file."""
    word = fields.choice(element, "type", (*_KINDS, "hfield", "sdf"), "sphere")
    if word == "sdf":
        unsupported.add("signed distance fields (sdf plugins)", element.source)
        return None
    if word == "hfield":
        ground, pose = element.assets.terrain(element, fields), frozen(placement @ read_pose(element, fields))
        shape = Shape(ShapeKind.MESH, link_from_shape=pose, mesh=ground, is_concave=True)
        return _geom(shape, element, None, fields) if ground else None
    kind, asset = _KINDS[word], None
    if kind is ShapeKind.MESH or element.attributes.get("mesh"):
        asset = element.assets.mesh(element, fields)
        if asset is None:
            return None
    if asset is None:
        pose, size = _primitive(kind, element, fields)
    elif kind is ShapeKind.MESH:
        pose, size = read_pose(element, fields), (0.0, 0.0, 0.0)
    else:
        frame, size = _fitted(kind, asset, element, fields)
        pose = read_pose(element, fields) @ frame
    mesh = asset.mesh if asset and kind is ShapeKind.MESH else None
    return _geom(Shape(kind, size, frozen(placement @ pose), mesh), element, asset, fields)


def read_site(element: Element, placement: Array, link: str | None, fields: Fields) -> Site:
    """Return a site, with the zone that it marks."""
    kind = _KINDS[fields.choice(element, "type", [word for word in _KINDS if word != "plane"], "sphere")]
    zone = ShapeKind.BOX if kind is ShapeKind.MESH else kind
    a, b, c = fields.triple(element, "size", SITE_SIZE, fewest=1)
    if "fromto" in element.attributes:
        pose, half_length = read_span(element, fields)
        size = a, a, half_length
    else:
        pose, size = read_pose(element, fields), PRIMITIVES[zone.value].of(a, b, c).size
    return Site(element.name, link, frozen(placement @ pose), element.source, zone, size)


def _geom(shape: Shape, element: Element, asset: MeshAsset | None, fields: Fields) -> Geom:
    surface = _surface(element, fields)
    shape = replace(
        _coloured(shape, element, fields), name=element.name or None, source=element.source, surface=surface
    )
    return Geom(shape, fields.integer(element, "group", 0), element, asset)


def read_condim(element: Element, fields: Fields) -> int:
    """Return how many directions a contact resists."""
    return int(fields.choice(element, "condim", ("1", "3", "4", "6"), "3"))


def _primitive(kind: ShapeKind, element: Element, fields: Fields) -> tuple[Array, Triple]:
    a, b, c = fields.triple(element, "size", fewest=1)
    primitive, has_span = PRIMITIVES[kind.value].of(a, b, c), "fromto" in element.attributes
    needed = 0 if kind is ShapeKind.PLANE else 1 if has_span else len(primitive.sizes)
    if len(element.attributes.get("size", "").split()) < needed:
        message = f"a {kind.value} needs {needed} number{'s' * (needed > 1)} in its size"
        fields.report(codes.MISSING_VALUE, element.source, message, "sizes are radii and half-lengths")
    if has_span:
        if kind in (ShapeKind.PLANE, ShapeKind.SPHERE):
            fields.refuse(element, "fromto", f"makes no sense on a {kind.value}", 'add type="capsule"')
        pose, half_length = read_span(element, fields)
        return pose, (a, a, half_length)
    return read_pose(element, fields), primitive.size


def _fitted(kind: ShapeKind, asset: MeshAsset, element: Element, fields: Fields) -> tuple[Array, Triple]:
    """Return the frame and size of the primitive that MuJoCo fits to a mesh, on the mesh's principal axes."""
    body = asset.unit_mass
    moments, axes = np.linalg.eigh(body.inertia)
    moments, axes = moments[::-1], axes[:, ::-1]
    frame = transform(axes * np.sign(np.linalg.det(axes)), body.center)
    if element.compiler.fits_to_bounds:
        points = (asset.mesh.vertices() - body.center) @ frame[:3, :3]
        x, y, z = np.ptp(points, axis=0) / 2
        frame[:3, 3] = transform_points(frame, (points.max(axis=0) + points.min(axis=0)) / 2)
        ball, radius, straight = max(x, y, z), max(x, y), z - max(x, y)
    else:  # The box with the same inertia.
        x, y, z = np.sqrt(np.maximum(1.5 * (moments.sum() - 2 * moments) / (body.mass or 1.0), 0))
        ball, radius, straight = (x + y + z) / 3, (x + y) / 2, z - (x + y) / 4
    sizes = {
        ShapeKind.SPHERE: (ball, ball, ball),
        ShapeKind.CAPSULE: (radius, radius, max(straight, 0.0)),
        ShapeKind.CYLINDER: (radius, radius, z),
    }
    a, b, c = (float(size) * fields.number(element, "fitscale", 1.0) for size in sizes.get(kind, (x, y, z)))
    return frame, (a, b, c)


def _coloured(shape: Shape, element: Element, fields: Fields) -> Shape:
    material, texture = element.assets.material(element, fields)
    red, green, blue, alpha = fields.numbers(element, "rgba", _GREY, fewest=3)
    if material is not None and (red, green, blue, alpha) == _GREY:
        red, green, blue, alpha = fields.numbers(material, "rgba", (1.0, 1.0, 1.0, 1.0), fewest=3)
    has_colour = material is not None or "rgba" in element.attributes
    return replace(shape, rgba=(red, green, blue, alpha) if has_colour else None, texture=texture)


def _surface(element: Element, fields: Fields) -> Surface:
    return Surface(**read_attributes(Surface, element, fields, condim=read_condim(element, fields)))
