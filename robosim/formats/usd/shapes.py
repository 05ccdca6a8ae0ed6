"""Gprims as shapes: their form, colour and physics material."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from pxr import Usd, UsdGeom, UsdShade

from robosim.description import codes
from robosim.formats import input_limits
from robosim.formats.meshes.reader import InlineMesh, cone
from robosim.formats.usd.softness import softness_of
from robosim.formats.usd.stage import Prim, rotation_in
from robosim.geometry import Shape, ShapeKind, Surface
from robosim.geometry.polygons import triangulated
from robosim.geometry.shapes import COMBINE_MODES
from robosim.spatial import Array, frozen, inverse, transform

# Each takes z to that axis, and only swaps the others.
_ALONG = {"X": np.eye(3)[:, [1, 2, 0]], "Y": np.eye(3)[:, [2, 0, 1]], "Z": np.eye(3)}
_RODS = {"Capsule": (ShapeKind.CAPSULE, 0.5, 1.0), "Cylinder": (ShapeKind.CYLINDER, 1.0, 2.0)}
_COLOURS = ("inputs:diffuseColor", "inputs:diffuse_color_constant", "inputs:base_color")
_CONCAVE = ("convexDecomposition", "sdf", "meshSimplification", "sphereFill")


def axis_frame(prim: Prim, attribute: str, default: str) -> Array:
    """Return the rotation (3×3) whose z is the axis that an attribute names."""
    letter = prim.value(attribute, default=default)
    if not isinstance(letter, str) or letter not in _ALONG:
        prim.report(codes.BAD_VALUE, f"{attribute} is {str(letter)[:80]!r}", 'write "X", "Y" or "Z"', attribute)
        letter = default
    return _ALONG[letter]


class ShapeReader:
    """Reads each mesh once for all its instances."""

    def __init__(self) -> None:
        self._meshes: dict[object, InlineMesh | None] = {}

    def shape(self, prim: Prim, world_from_link: Array) -> Shape | None:
        """Return a gprim as a shape on a link, or None if it has no form that we know."""
        kind = prim.type.removesuffix("_1")
        has_axis = kind in (*_RODS, "Cone", "Plane")
        placement = inverse(world_from_link) @ prim.placement
        linear = placement[:3, :3] @ axis_frame(prim, "axis", "Z") if has_axis else placement[:3, :3]
        rotation = rotation_in(linear)
        stretch = rotation.T @ linear
        shape = self._mesh(prim, stretch) if kind == "Mesh" else _primitive(prim, kind, np.linalg.norm(stretch, axis=0))
        if shape is None:
            return None
        pose = frozen(transform(rotation, placement[:3, 3]))
        return replace(shape, link_from_shape=pose, name=prim.name, rgba=_colour(prim), source=prim.source)

    def _mesh(self, prim: Prim, stretch: Array) -> Shape | None:
        original = prim.usd.GetPrimInPrototype() if prim.usd.IsInstanceProxy() else prim.usd
        key = original.GetPath(), (stretch / (np.abs(stretch).max() or 1.0)).round(9).tobytes(), f"{stretch[0, 0]:.9g}"
        if key not in self._meshes:
            self._meshes[key] = _triangles(prim, stretch)
        return Shape(ShapeKind.MESH, mesh=self._meshes[key]) if self._meshes[key] else None


def is_drawn(prim: Prim) -> bool:
    """Return whether a viewer shows the prim by default."""
    image = UsdGeom.Imageable(prim.usd)
    is_visible = image.ComputeVisibility(Usd.TimeCode.EarliestTime()) != "invisible"
    return bool(is_visible and image.ComputePurpose() in ("default", "render"))


def physics_material(prim: Prim) -> Prim | None:
    """Return the material that says how a collider rubs, bounces and weighs."""
    material = _bound(prim, "physics")
    return material if material and "PhysicsMaterialAPI" in material.schemas else None


def approximated(shape: Shape, prim: Prim, collider: Prim, is_static: bool) -> Shape:
    """Return what a gprim collides as. With no approximation, a mesh that moves is its convex hull, as in PhysX."""
    approximation = collider.value("physics:approximation", default="none")
    if prim.type != "Mesh" or shape.mesh is None:
        return shape
    if approximation not in ("boundingCube", "boundingSphere"):
        is_exact = approximation == "none"
        is_concave = approximation in _CONCAVE or (is_exact and is_static)
        return replace(shape, is_concave=is_concave, is_concave_if_fixed=is_exact and not is_concave)
    points = shape.mesh.vertices()
    middle, (x, y, z) = (points.min(axis=0) + points.max(axis=0)) / 2, (np.ptp(points, axis=0) / 2).tolist()
    radius = float(np.linalg.norm(points - middle, axis=1).max())
    kind, size = (ShapeKind.BOX, (x, y, z)) if approximation == "boundingCube" else (ShapeKind.SPHERE, (radius,) * 3)
    pose = frozen(shape.link_from_shape @ transform(position=middle))
    return replace(shape, kind=kind, size=size, mesh=None, link_from_shape=pose)


def surface_of(prim: Prim, collider: Prim) -> Surface:
    """Return the surface of a gprim, which `collider` makes solid: the gprim itself, or a prim above it."""
    margin = collider.number("newton:contactMargin", "physxCollision:restOffset", "mjc:margin") * prim.stage.metres
    if margin < 0:
        collider.note_unsupported("negative margins and rest offsets", "they count as 0")
    material, stage = physics_material(prim), prim.stage
    usual = Surface(
        margin=max(margin, 0.0), priority=int(collider.number("mjc:priority")), **softness_of(collider, Surface)
    )
    if material is None:
        return usual
    sliding = material.number("physics:dynamicFriction", "physics:staticFriction")
    if material.number("physics:staticFriction", default=sliding) not in (0, sliding):
        material.note_unsupported("static frictions apart from the dynamic ones", "the dynamic one holds at rest too")
    spinning, rolling = (
        material.number(f"newton:{way}Friction", f"mjc:{way}friction") * stage.metres
        for way in ("torsional", "rolling")
    )
    stiffness = material.number("newton:contactStiffness", "physxMaterial:compliantContactStiffness")
    damping = material.number("newton:contactDamping", "physxMaterial:compliantContactDamping")
    # MuJoCo's converter writes every friction, and says with condim which of them act.
    condim = int(
        collider.number("mjc:condim", default=3 if _is_from_mjcf(collider) else 6 if rolling else 4 if spinning else 3)
    )
    return replace(
        usual,
        friction=(sliding, spinning or usual.friction[1] * (condim < 4), rolling or usual.friction[2]),
        condim=condim if condim in (1, 3, 4, 6) else 3,
        restitution=material.number("physics:restitution"),
        friction_combine=_combine_mode(material, "friction", collider),
        restitution_combine=_combine_mode(material, "restitution", collider),
        stiffness=stiffness * stage.kilograms if stiffness > 0 else math.inf,
        damping=damping * stage.kilograms if stiffness > 0 else 0.0,
    )


def _combine_mode(material: Prim, quantity: str, collider: Prim) -> str:
    attribute, usual = f"physxMaterial:{quantity}CombineMode", "default" if _is_from_mjcf(collider) else "average"
    if (mode := str(material.value(attribute, default=usual))) in COMBINE_MODES.split():
        return mode
    material.report(codes.BAD_VALUE, f"{attribute} is {mode[:80]!r}", "write average, min, multiply or max", attribute)
    return usual


def _is_from_mjcf(collider: Prim) -> bool:
    return "MjcCollisionAPI" in collider.schemas


def _bound(prim: Prim, purpose: str) -> Prim | None:
    """Older files bind materials without applying the schema for it, which usd-core's own look-up would warn of."""
    for name in (f"material:binding:{purpose}", "material:binding"):
        bindings = [binding for above in prim.lineage() if (binding := above.usd.GetRelationship(name))]
        strength = UsdShade.MaterialBindingAPI.GetMaterialBindingStrength
        overriding = [binding for binding in reversed(bindings) if strength(binding) == "strongerThanDescendants"]
        for binding in (*overriding, *bindings):
            for path in binding.GetTargets():
                return prim.stage.prims.get(path)
    return None


def _colour(prim: Prim) -> tuple[float, float, float, float] | None:
    material, candidates = _bound(prim, "preview"), list[Any]()
    for part in (material.usd, *material.usd.GetFilteredChildren(Usd.TraverseInstanceProxies())) if material else ():
        candidates += [part.GetAttribute(name).Get() for name in _COLOURS if part.HasAttribute(name)]
    candidates += list(prim.value("primvars:displayColor") or ())[:1]
    for colour in (colour for colour in candidates if np.shape(colour) == (3,)):
        red, green, blue = (round(float(part), 4) for part in colour)
        return red, green, blue, 1.0
    return None


def _primitive(prim: Prim, kind: str, scale: Array) -> Shape | None:
    x, y, z = scale.tolist()
    if kind == "Cube":
        half = prim.number("size", default=2.0) / 2
        return Shape(ShapeKind.BOX, (half * x, half * y, half * z))
    if kind == "Sphere":
        radius = prim.number("radius", default=1.0)
        if math.isclose(min(x, y, z), max(x, y, z), rel_tol=1e-6):
            return Shape(ShapeKind.SPHERE, (radius * x,) * 3)
        return Shape(ShapeKind.ELLIPSOID, (radius * x, radius * y, radius * z))
    if kind == "Plane":
        width, length = (prim.number(name, default=2.0) for name in ("width", "length"))
        return Shape(ShapeKind.PLANE, (width * x / 2, length * y / 2, 0.0))
    if kind not in (*_RODS, "Cone"):
        return None
    form, radius, height = _RODS.get(kind, (ShapeKind.MESH, 1.0, 2.0))
    top, bottom = (prim.number("radius", f"radius{end}", default=radius) for end in ("Top", "Bottom"))
    if top != bottom or not math.isclose(x, y, rel_tol=1e-6):
        prim.note_unsupported("tapered or flattened cylinders, capsules and cones", "the largest radius holds")
    radius, height = max(top, bottom) * max(x, y), prim.number("height", default=height) * z
    return Shape(form, mesh=cone(radius, height)) if kind == "Cone" else Shape(form, (radius, radius, height / 2))


def _triangles(prim: Prim, stretch: Array) -> InlineMesh | None:
    points = np.array(prim.value("points", default=()), dtype=np.float64).reshape(-1, 3)
    counts, corners = (np.array(prim.value(f"faceVertex{n}", default=()), np.int64) for n in ("Counts", "Indices"))
    is_sound = np.abs(points).max(initial=0.0) < input_limits.MAGNITUDE and counts.sum() == len(corners)
    if not (is_sound and counts.min(initial=0) >= 0 and ((corners >= 0) & (corners < len(points))).all()):
        prim.report(codes.UNREADABLE_MESH, "its points and faces do not fit together", "export it again", "points")
        return None
    if not len(faces := triangulated(points, counts, corners)):
        return None
    faces = faces[:, ::-1] if prim.value("orientation") == "leftHanded" else faces
    return InlineMesh(prim.name, (1.0, 1.0, 1.0), frozen(points), faces, frozen(transform(stretch)))
