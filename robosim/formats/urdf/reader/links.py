"""A URDF's links: inertia and shapes."""

from dataclasses import dataclass, replace

from robosim.description import Link, codes
from robosim.description.markup import Node
from robosim.diagnostics import Finding, Source
from robosim.formats.meshes.reader import MeshFile, with_stated_concavity
from robosim.formats.paths import Locator
from robosim.formats.urdf.reader.materials import Materials
from robosim.formats.urdf.reader.origins import Version, note_if_too_new, read_origin
from robosim.formats.urdf.reader.surfaces import with_drake_friction
from robosim.formats.xml.fields import ZEROS, Fields, Triple
from robosim.geometry import Shape, ShapeKind, Surface
from robosim.spatial import IDENTITY, ZERO_MATRIX, ZERO_VECTOR, Array, frozen

_MOMENTS, _PRODUCTS = ("ixx", "iyy", "izz"), ("ixy", "ixz", "iyz")
_KINDS = {kind.value: kind for kind in ShapeKind} | {
    "drake:capsule": ShapeKind.CAPSULE,
    "drake:ellipsoid": ShapeKind.ELLIPSOID,
}


@dataclass(frozen=True, slots=True)
class LinkReader:
    """What the links of one file share. `surfaces` and `self_collide` are by link name; "" is for all."""

    findings: list[Finding]
    version: Version
    locator: Locator
    materials: Materials
    surfaces: dict[str, Surface]
    collision_group: str
    self_collide: dict[str, bool]

    def link(self, node: Node) -> Link:
        """Return the link of a <link> element."""
        fields, name = Fields.named(self.findings, node)
        sources: dict[str, Source] = {}
        mass, center, inertia = 0.0, ZERO_VECTOR, ZERO_MATRIX
        if (inertial := fields.child(node, "inertial")) is not None:
            sources = {part.tag: part.source for part in (*inertial.children[::-1], inertial)}
            mass, center, inertia = self._inertial(inertial, fields)
        shapes: dict[str, list[Shape]] = {"visual": [], "collision": []}
        for child in node.children:
            if child.tag in shapes and (shape := self._shape(child, node, fields, name)):
                shapes[child.tag].append(shape)
        return Link(
            name,
            mass,
            center,
            inertia,
            tuple(shapes["visual"]),
            tuple(shapes["collision"]),
            collision_group=self.collision_group,
            source=node.source,
            sources=sources,
            self_collide=self.self_collide.get(name, self.self_collide.get("")),
        )

    def _inertial(self, node: Node, fields: Fields) -> tuple[float, Array, Array]:
        pose = read_origin(node, fields, self.version)
        inertia = fields.child(node, "inertia")
        mass = fields.child(node, "mass", required=inertia is not None)
        if inertia is None:
            problem = "has no <inertia>, so the link is a point mass" if mass else "is empty, so the link has no mass"
            fields.report(codes.TOLERATED_VALUE, node.source, f"<inertial> {problem}", "give <mass> and <inertia>")
        tensor = ZERO_MATRIX if inertia is None else _tensor(inertia, fields)
        if pose is not IDENTITY:
            tensor = pose[:3, :3] @ tensor @ pose[:3, :3].T
            tensor = frozen((tensor + tensor.T) / 2)
        value = fields.number(mass, "value") if mass is not None and fields.require(mass, "value") else 0.0
        return value, pose[:3, 3], tensor

    def _shape(self, node: Node, owner: Node, fields: Fields, link: str) -> Shape | None:
        geometry = fields.child(node, "geometry")
        forms = [form for form in geometry.children if form.tag in _KINDS] if geometry else []
        if not forms:
            found = f"<{geometry.children[0].tag}> as its shape" if geometry and geometry.children else "no shape"
            hint = "put a box, cylinder, sphere, capsule or mesh in its <geometry>"
            fields.report(codes.IGNORED_ELEMENT, node.source, f"a <{node.tag}> with {found} is ignored", hint)
            return None
        if len(forms) > 1:
            hint = f"give each shape a <{node.tag}> of its own"
            fields.report(codes.IGNORED_ELEMENT, forms[1].source, "a second shape in one <geometry> is ignored", hint)
        form, kind = forms[0], _KINDS[forms[0].tag]
        if form.tag == "capsule":
            note_if_too_new(form, "<capsule>", fields, self.version)
        is_visual = node.tag == "visual"
        rgba, texture = self.materials.look_of(node, fields) if is_visual else (None, None)
        shape = Shape(
            kind,
            _half_extents(kind, form, fields),
            read_origin(node, fields, self.version),
            self._mesh(form, fields, link) if kind is ShapeKind.MESH else None,
            node.attributes.get("name") or None,
            rgba,
            texture,
            source=form.source,
        )
        if is_visual:
            return shape
        shape = with_stated_concavity(shape, form, node, owner)
        surface = with_drake_friction(self.surfaces.get(link, shape.surface), node, fields)
        return shape if surface is shape.surface else replace(shape, surface=surface)

    def _mesh(self, node: Node, fields: Fields, link: str) -> MeshFile:
        if len(node.attributes.get("scale", "").split()) == 1 and node.attributes["scale"].count(",") < 2:
            factor = fields.number(node, "scale", 1.0)
            message = "the mesh's one scale factor was applied to all three axes; ROS refuses this"
            fields.report(codes.TOLERATED_VALUE, node.source, message, f'write scale="{factor} {factor} {factor}"')
            scale = (factor, factor, factor)
        else:
            scale = fields.triple(node, "scale", (1.0, 1.0, 1.0))
        reference = self.locator.expect(fields.text(node, "filename"))
        return MeshFile(reference, scale, self.locator, node.source, link, keeps_parts=True)


def _tensor(node: Node, fields: Fields) -> Array:
    absent = [name for name in _MOMENTS + _PRODUCTS if name not in node.attributes]
    if absent and set(absent) <= set(_PRODUCTS) and len(node.attributes) + len(absent) == 6:
        message = f"<inertia> has no {', '.join(absent)}; 0 was assumed, but ROS drops the inertia"
        fields.report(codes.TOLERATED_VALUE, node.source, message, "give all six entries")
    elif absent:
        fields.require(node, *_MOMENTS, *_PRODUCTS)
    xx, yy, zz, xy, xz, yz = [fields.number(node, name) for name in _MOMENTS + _PRODUCTS]
    return frozen(((xx, xy, xz), (xy, yy, yz), (xz, yz, zz)))


def _half_extents(kind: ShapeKind, node: Node, fields: Fields) -> Triple:
    if kind is ShapeKind.BOX and fields.require(node, "size"):
        x, y, z = fields.triple(node, "size")
        return x / 2, y / 2, z / 2
    if kind is ShapeKind.SPHERE and fields.require(node, "radius"):
        radius = fields.number(node, "radius")
        return radius, radius, radius
    if kind in (ShapeKind.CYLINDER, ShapeKind.CAPSULE) and fields.require(node, "radius", "length"):
        radius = fields.number(node, "radius")
        return radius, radius, fields.number(node, "length") / 2
    if kind is ShapeKind.ELLIPSOID and fields.require(node, "a", "b", "c"):
        return fields.number(node, "a"), fields.number(node, "b"), fields.number(node, "c")
    if kind is ShapeKind.PLANE and fields.triple(node, "normal", (0.0, 0.0, 1.0)) != (0.0, 0.0, 1.0):
        fields.refuse(node, "normal", "is not supported", 'use "0 0 1", and turn the plane with its <origin>')
    return ZEROS
