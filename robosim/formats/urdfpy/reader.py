"""A description from urdfpy's objects, by way of the URDF that they stand for."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from lxml import etree

from robosim.description import Description
from robosim.description.codes import TOLERATED_VALUE
from robosim.diagnostics import NOWHERE
from robosim.formats.reading import read_text, usable
from robosim.formats.urdf.writer.links import INERTIA_ENTRIES
from robosim.formats.urdf.writer.origins import add_origin
from robosim.formats.xml.markup import Element, add, serialized
from robosim.geometry import Shape
from robosim.geometry.tessellation import joined
from robosim.spatial import Array

if TYPE_CHECKING:
    import trimesh

# The children of <joint>, with their attributes. urdfpy's objects use the same names.
_JOINT_PARTS = {
    "limit": ("lower", "upper", "effort", "velocity"),
    "dynamics": ("damping", "friction"),
    "safety_controller": ("soft_lower_limit", "soft_upper_limit"),
    "mimic": ("joint", "multiplier", "offset"),
}
_PRIMITIVES = {"box": ("size",), "cylinder": ("radius", "length"), "sphere": ("radius",)}


@dataclass(frozen=True, slots=True, eq=False)
class _LoadedMesh:
    """Triangles that urdfpy has read already; it does not remember from where."""

    reference: str
    scale: tuple[float, float, float]
    unscaled: "trimesh.Trimesh"

    def locate(self) -> None:
        return None

    def vertices(self) -> Array:
        return np.asarray(self.unscaled.vertices * self.scale)

    def parts(self) -> list[Array]:
        return [self.vertices()]

    def triangles(self) -> Array:
        return np.asarray(self.load().triangles)

    def load(self) -> "trimesh.Trimesh":
        return self.unscaled.copy().apply_transform(np.diag([*self.scale, 1.0]))


def read_urdfpy(urdf: Any, base: str | None) -> Description:
    if not all(hasattr(urdf, member) for member in ("name", "links", "joints", "link_fk")):
        raise TypeError(f"from_urdfpy takes a urdfpy.URDF or urchin.URDF, not {type(urdf).__name__}")
    root, loaded = add(None, "robot", name=urdf.name), dict[str, Any]()
    for link in urdf.links:
        _add_link(root, link, loaded)
    for joint in urdf.joints:
        _add_joint(root, joint)
    if urdf.other_xml:  # Gazebo's friction and the loop closures are in here.
        root.extend(etree.fromstring(urdf.other_xml, etree.XMLParser(resolve_entities=False)))
    description = usable(read_text(serialized(root).decode(), base))

    def with_meshes(shapes: tuple[Shape, ...]) -> tuple[Shape, ...]:
        return tuple(_with_mesh(shape, loaded) for shape in shapes)

    links = [
        replace(k, visuals=with_meshes(k.visuals), collisions=with_meshes(k.collisions)) for k in description.links
    ]
    findings = [replace(finding, file=None, line=None) for finding in description.findings]
    if bare := [link.name for link in urdf.links if _is_made_up(link.inertial)]:
        message = f"1 kg with unit inertia is urdfpy's filler, and was taken as no mass: {', '.join(map(repr, bare))}"
        findings.append(TOLERATED_VALUE.at(NOWHERE, message, "if it is meant, set it with with_links", bare[0]))
    return replace(description, links=tuple(links), findings=tuple(findings))


def _is_made_up(inertial: Any) -> bool:
    """Return whether this is what urdfpy puts on a link that has no <inertial>."""
    is_unit = inertial.mass == 1 and np.array_equal(inertial.inertia, np.eye(3))
    return bool(is_unit and np.array_equal(inertial.origin, np.eye(4)))


def _add_fields(parent: Element, tag: str, source: Any, names: tuple[str, ...]) -> None:
    if source is not None:
        add(parent, tag, **{name: getattr(source, name) for name in names})


def _add_joint(root: Element, joint: Any) -> None:
    element = add(root, "joint", name=joint.name, type=joint.joint_type)
    add(element, "parent", link=joint.parent)
    add(element, "child", link=joint.child)
    add_origin(element, joint.origin)
    add(element, "axis", xyz=joint.axis)
    for tag, names in _JOINT_PARTS.items():
        _add_fields(element, tag, getattr(joint, tag), names)


def _add_link(root: Element, link: Any, loaded: dict[str, Any]) -> None:
    element = add(root, "link", name=link.name)
    if not _is_made_up(inertial := link.inertial):
        part = add(element, "inertial")
        add_origin(part, inertial.origin)
        add(part, "mass", value=inertial.mass)
        add(part, "inertia", **{name: inertial.inertia[place] for name, place in INERTIA_ENTRIES.items()})
    for tag, shapes in (("visual", link.visuals), ("collision", link.collisions)):
        for shape in shapes:
            part = add(element, tag, name=shape.name)
            add_origin(part, shape.origin)
            _add_geometry(add(part, "geometry"), shape.geometry, loaded)
            if (material := getattr(shape, "material", None)) is not None and material.color is not None:
                add(add(part, "material", name=material.name), "color", rgba=material.color)


def _add_geometry(element: Element, geometry: Any, loaded: dict[str, Any]) -> None:
    for tag, names in _PRIMITIVES.items():
        _add_fields(element, tag, getattr(geometry, tag), names)
    if (mesh := geometry.mesh) is not None:
        filename = getattr(mesh, "lazy_filename", None)
        if filename is None:
            filename = f"{len(loaded)}"
            loaded[filename] = mesh
        add(element, "mesh", filename=filename, scale=None if mesh.scale is None else np.broadcast_to(mesh.scale, 3))


def _with_mesh(shape: Shape, loaded: dict[str, Any]) -> Shape:
    if shape.mesh is None or shape.mesh.reference not in loaded:
        return shape
    theirs = loaded[shape.mesh.reference]
    return replace(shape, mesh=_LoadedMesh(theirs.filename, shape.mesh.scale, joined(theirs.meshes).copy()))
