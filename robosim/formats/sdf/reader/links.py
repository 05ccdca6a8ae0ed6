"""<link>: its inertia, and the shapes on it."""

from collections.abc import Container
from dataclasses import dataclass, replace

import numpy as np

from robosim.description import WORLD, Link, codes
from robosim.description.markup import Node
from robosim.diagnostics import DescriptionError, Finding
from robosim.formats.meshes.reader import CONE_SHARE
from robosim.formats.meshes.up_axis import with_gltf_upright
from robosim.formats.sdf.reader.frames import Frames, Reference
from robosim.formats.sdf.reader.models import Part
from robosim.formats.sdf.reader.shapes import read_shape
from robosim.formats.sdf.reader.values import truth, values
from robosim.formats.unsupported import Unsupported
from robosim.formats.xml.fields import Fields
from robosim.geometry import Shape
from robosim.geometry.mass import MassProperties, combined
from robosim.spatial import ZERO_VECTOR, frozen, inverse

_DENSITY = 1000.0


@dataclass(frozen=True, slots=True)
class LinkReader:
    """Reads links whose frames are known. The `jointed` ones are the children of joints."""

    frames: Frames
    jointed: Container[str | None]
    findings: list[Finding]
    unsupported: Unsupported

    def link(self, part: Part) -> Link:
        """Return a link."""
        node, scope, frame = part
        fields, own = Fields(self.findings, "link", frame.name), values(node)
        visuals, collisions = (self._shapes(part, tag, fields) for tag in ("visual", "collision"))
        inertial = fields.child(node, "inertial")
        if inertial and truth(inertial, "auto", fields):
            body = self._weighed(inertial, collisions, fields)
        else:
            body = self._written(part, fields)
        tags = {"inertial": inertial, "mass": inertial and inertial.find("mass")}
        tags["inertia"] = inertial and inertial.find("inertia")
        link = Link(
            frame.name,
            body.mass,
            frozen(body.center),
            frozen((body.inertia + body.inertia.T) / 2),
            tuple(visuals.values()),
            tuple(collisions.values()),
            gravity_compensation=0.0 if truth(own, "gravity", fields, True) else 1.0,
            is_mocap=self._is_mocap(part, fields),
            collision_group=scope.group,
            source=node.source,
            sources={tag: element.source for tag, element in tags.items() if element},
            self_collide=truth(own, "self_collide", fields, bool(scope.self_collide)),
        )
        return with_gltf_upright(link, scope.root)

    def _shapes(self, part: Part, tag: str, fields: Fields) -> dict[Node, Shape]:
        shapes = {}
        for node in part.node.find_all(tag):
            pose = self.frames.pose_in(part.frame, node, part.scope, fields)
            if shape := read_shape(node, part.node, pose, part.scope.locator, fields, self.unsupported):
                shapes[node] = self._with_friction_on_a_link(shape, node, part)
        return shapes

    def _with_friction_on_a_link(self, shape: Shape, node: Node, part: Part) -> Shape:
        """The file may give the direction of friction in any frame."""
        if (name := shape.surface.friction_frame) is None:
            return shape
        frame = self.frames.find(Reference(part.scope, name, node.source), part.frame.name)
        link = self.frames.link(frame)
        X_LF = self.frames.pose(frame) if link is None else inverse(self.frames.pose_of(link)) @ self.frames.pose(frame)
        x, y, z = (X_LF[:3, :3] @ shape.surface.friction_direction).tolist()
        return replace(
            shape, surface=replace(shape.surface, friction_direction=(x, y, z), friction_frame=link or WORLD)
        )

    def _written(self, part: Part, fields: Fields) -> MassProperties:
        """What is left out is 1 kg, and 1 kg m² about each axis."""
        inertial, moments = values(part.node, "inertial"), values(part.node, "inertial", "inertia")
        xx, yy, zz = (fields.number(moments, name, 1.0) for name in ("ixx", "iyy", "izz"))
        xy, xz, yz = (fields.number(moments, name) for name in ("ixy", "ixz", "iyz"))
        mass, inertia = fields.number(inertial, "mass", 1.0), np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
        assumed = ["mass of 1 kg"] * ("mass" not in inertial.attributes)
        assumed += ["moments of 1 kg m²"] * (not moments.attributes.keys() >= {"ixx", "iyy", "izz"})
        if assumed and not part.is_static:
            message = f"it has SDFormat's default {' and '.join(assumed)}"
            hint = 'give measured values, or write <inertial auto="true"/>'
            fields.report(codes.ESTIMATED_INERTIA, inertial.source, message, hint)
        pose = self.frames.pose_in(part.frame, inertial, part.scope, fields)
        return MassProperties(mass, ZERO_VECTOR, inertia).moved(pose)

    def _weighed(self, inertial: Node, collisions: dict[Node, Shape], fields: Fields) -> MassProperties:
        own = values(inertial)
        density = fields.number(own, "density", _DENSITY)
        try:
            body = combined(
                shape.mass_properties().scaled(_density(node, density, fields)) for node, shape in collisions.items()
            )
        except DescriptionError as error:
            self.findings.extend(error.findings)
            return MassProperties()
        if not body.mass:
            message = "its inertia is to come from its collision shapes, and it has none with a volume"
            fields.report(codes.MISSING_VALUE, inertial.source, message, "add a <collision>, or give the inertia")
            return body
        return body.scaled(fields.number(own, "mass", body.mass) / body.mass)

    def _is_mocap(self, part: Part, fields: Fields) -> bool:
        own = values(part.node)
        is_kinematic = truth(own, "kinematic", fields) and not part.is_static
        if is_kinematic and part.frame.name in self.jointed:
            self.unsupported.add("kinematic links on joints", own.source_of("kinematic"), "they move under forces")
        return is_kinematic and part.frame.name not in self.jointed


def _density(collision: Node, usual: float, fields: Fields) -> float:
    """A cone is a pyramid of many sides, and weighs what the round one would."""
    is_cone = (collision.find("geometry") or collision).find("cone") is not None
    return fields.number(values(collision), "density", usual) / (CONE_SHARE if is_cone else 1.0)
