"""<visual> and <collision>: their geometry and colour."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from robosim.description import codes
from robosim.description.markup import Node
from robosim.formats.meshes.height_maps import PICTURES, TerrainFile
from robosim.formats.meshes.reader import InlineMesh, MeshFile, cone, texture_file, with_stated_concavity
from robosim.formats.paths import Locator
from robosim.formats.sdf.reader.includes import local_uri
from robosim.formats.sdf.reader.surfaces import read_surface
from robosim.formats.sdf.reader.values import truth, values
from robosim.formats.unsupported import Unsupported
from robosim.formats.xml.fields import Fields
from robosim.geometry import Shape, ShapeKind
from robosim.geometry.polygons import extruded
from robosim.spatial import Array, frozen, rotation_with_z, transform

_ONES = (1.0, 1.0, 1.0)
_LEAST_DEPTH = 0.1  # Of the ground under a height map, in m.
# The plain colours among Gazebo Classic's material scripts.
_SCRIPTS = {
    "black": (0.0, 0.0, 0.0),
    "flatblack": (0.1, 0.1, 0.1),
    "darkgrey": (0.175, 0.175, 0.175),
    "grey": (0.7, 0.7, 0.7),
    "white": (1.0, 1.0, 1.0),
    "red": (1.0, 0.0, 0.0),
    "green": (0.0, 1.0, 0.0),
    "blue": (0.0, 0.0, 1.0),
    "yellow": (1.0, 1.0, 0.0),
    "orange": (1.0, 0.5, 0.05),
    "purple": (1.0, 0.0, 1.0),
}


def read_shape(
    node: Node, link: Node, pose: Array, locator: Locator, fields: Fields, unsupported: Unsupported
) -> Shape | None:
    """Return the shape of a <visual> or <collision> at `pose` in its link, or None if it has none that we know."""
    if (geometry := fields.child(node, "geometry")) is None:
        fields.report(codes.IGNORED_ELEMENT, node.source, f"a <{node.tag}> has no <geometry>", "add one, or remove it")
        return None
    forms = [form for form in geometry.children if form.tag != "empty" and ":" not in form.tag]
    forms += [form for form in geometry.children if form.tag.startswith("drake:")]
    if not forms:
        return None
    form, tag = values(forms[0]), forms[0].tag.removeprefix("drake:")
    if tag == "mesh":
        shape = _mesh(form, locator, fields)
    elif tag == "heightmap":
        shape = _height_map(form, locator, fields, unsupported)
    elif tag == "polyline":
        shape = _polyline(forms, fields)
    elif tag in _PRIMITIVES:
        shape = _PRIMITIVES[tag](form, fields)
    else:
        if tag != "image":  # That is warned of with the other elements of the specification.
            unsupported.add(f"<{form.tag}> shapes", form.source)
        return None
    if shape is None:
        return None
    name = node.attributes.get("name", "").strip() or None
    shape = replace(shape, link_from_shape=frozen(pose @ shape.link_from_shape), name=name, source=form.source)
    if node.tag == "collision":
        shape = with_stated_concavity(shape, forms[0], node, link)
        return replace(shape, surface=read_surface(node, link, fields, unsupported))
    return _coloured(shape, node, locator, fields)


def _halved(sizes: tuple[float, float, float]) -> tuple[float, float, float]:
    return sizes[0] / 2, sizes[1] / 2, sizes[2] / 2


def _rod(kind: ShapeKind, usual_radius: float) -> Callable[[Node, Fields], Shape]:
    def read(form: Node, fields: Fields) -> Shape:
        radius = fields.number(form, "radius", usual_radius)
        return Shape(kind, (radius, radius, fields.number(form, "length", 1.0) / 2))

    return read


def _sphere(form: Node, fields: Fields) -> Shape:
    radius = fields.number(form, "radius", 1.0)
    return Shape(ShapeKind.SPHERE, (radius, radius, radius))


def _ellipsoid(form: Node, fields: Fields) -> Shape:
    a, b, c = (fields.number(form, name, 1.0) for name in "abc")  # Drake's spelling.
    return Shape(ShapeKind.ELLIPSOID, fields.triple(form, "radii", (a, b, c)))


def _plane(form: Node, fields: Fields) -> Shape:
    width, depth = fields.numbers(form, "size", (1.0, 1.0))
    normal = fields.axis(form, "normal", (0.0, 0.0, 1.0), should_be_unit=False)
    return Shape(ShapeKind.PLANE, (width / 2, depth / 2, 0.0), transform(rotation_with_z(normal)))


def _cone(form: Node, fields: Fields) -> Shape:
    return Shape(ShapeKind.MESH, mesh=cone(fields.number(form, "radius", 1.0), fields.number(form, "length", 1.0)))


_PRIMITIVES: dict[str, Callable[[Node, Fields], Shape]] = {
    "box": lambda form, fields: Shape(ShapeKind.BOX, _halved(fields.triple(form, "size", _ONES))),
    "sphere": _sphere,
    "cylinder": _rod(ShapeKind.CYLINDER, 1.0),
    "capsule": _rod(ShapeKind.CAPSULE, 0.5),
    "ellipsoid": _ellipsoid,
    "plane": _plane,
    "cone": _cone,
}


def _mesh(form: Node, locator: Locator, fields: Fields) -> Shape | None:
    uri, scale, part = fields.text(form, "uri"), fields.triple(form, "scale", _ONES), values(form, "submesh")
    mesh = MeshFile(locator.expect(local_uri(uri, locator)), scale, locator, form.source_of("uri"), fields.name)
    name = part.attributes.get("name", "").replace("__default__", "") or None
    mesh = replace(mesh, keeps_parts=True, submesh=name, is_centered=bool(name) and truth(part, "center", fields))
    return Shape(ShapeKind.MESH, mesh=mesh) if uri else None


def _height_map(form: Node, locator: Locator, fields: Fields, unsupported: Unsupported) -> Shape | None:
    uri, (x, y, height) = local_uri(fields.text(form, "uri"), locator), fields.triple(form, "size", _ONES)
    if min(x, y) <= 0 or height < 0:
        fields.refuse(form, "size", "is not positive", "give the extent in x and y, and the greatest height")
    elif uri and not uri.lower().endswith(PICTURES):
        unsupported.add("height maps from geographic files", form.source, "export the heights as a grey PNG")
    elif uri:
        depth = max(height, _LEAST_DEPTH)
        ground = TerrainFile(uri, (x, y), -depth, height, False, True, locator, form.source_of("uri"), fields.name)
        pose = transform(position=fields.triple(form, "pos"))
        return Shape(ShapeKind.MESH, link_from_shape=pose, mesh=ground, is_concave=True)
    return None


def _polyline(forms: list[Node], fields: Fields) -> Shape | None:
    points = ([Node("polyline", {"point": p.text}, p.source, []) for p in form.find_all("point")] for form in forms)
    outlines = [np.reshape([fields.numbers(p, "point", (0.0, 0.0)) for p in ring], (-1, 2)) for ring in points]
    corners, faces = extruded(outlines, height := fields.number(values(forms[0]), "height", 1.0))
    if len(faces) and height:
        return Shape(ShapeKind.MESH, mesh=InlineMesh("polyline", _ONES, frozen(corners), faces))
    fields.report(codes.IGNORED_ELEMENT, forms[0].source, "a <polyline> has no volume", "give it an area and height")
    return None


def _coloured(shape: Shape, visual: Node, locator: Locator, fields: Fields) -> Shape:
    """A bad colour is no reason to refuse a robot."""
    material, faults = values(visual, "material"), Fields([], fields.kind, fields.name)
    script = values(material, "script").attributes.get("name", "").lower().removeprefix("gazebo/")
    colour = _SCRIPTS.get(script.replace("gray", "grey"))
    rgba = colour and (*colour, 1.0)
    if written := next((name for name in ("diffuse", "ambient") if name in material.attributes), None):
        red, green, blue, alpha = faults.numbers(material, written, (0.5, 0.5, 0.5, 1.0), fewest=3)
        rgba = red, green, blue, alpha
    if rgba:
        rgba = (*rgba[:3], rgba[3] * (1 - faults.number(values(visual), "transparency")))
    ignored = codes.IGNORED_ELEMENT
    fields.findings += [replace(fault, code=ignored.code, severity=ignored.severity) for fault in faults.findings]
    maps = (values(material, "pbr", workflow).attributes.get("albedo_map") for workflow in ("metal", "specular"))
    texture = next(filter(None, maps), None)
    found = texture and texture_file(local_uri(texture, locator), locator, material.source, fields.findings)
    return replace(shape, rgba=rgba, texture=found)
