"""The tree of bodies, as links and joints."""

from collections import defaultdict
from dataclasses import replace

from robosim.description import WORLD, Camera, Joint, JointType, Link, Site, codes
from robosim.description.names import Names
from robosim.diagnostics import DescriptionError, Finding
from robosim.formats.mjcf.reader.cameras import read_camera
from robosim.formats.mjcf.reader.elements import Element
from robosim.formats.mjcf.reader.geoms import Geom, read_geom, read_site
from robosim.formats.mjcf.reader.inertia import body_mass, written_axes
from robosim.formats.mjcf.reader.joints import read_joint
from robosim.formats.mjcf.reader.model import Model, kind_of
from robosim.formats.mjcf.reader.poses import Placed, contents, read_pose, top_quaternions
from robosim.formats.unsupported import Unsupported
from robosim.spatial import IDENTITY, Array, frozen, quaternion_from_rotation

_LAST_VISIBLE_GROUP = 2  # MuJoCo's viewer hides the others, so collision geoms are put in them.


class BodyTree:
    """The links, joints, sites and cameras of a model, in MuJoCo's order. `geoms` holds the named geoms."""

    def __init__(self, model: Model, findings: list[Finding], unsupported: Unsupported) -> None:
        self.world = Link(WORLD)
        self.links: list[Link] = []
        self.joints: list[Joint] = []
        self.sites: list[Site] = []
        self.cameras: list[Camera] = []
        self.geoms: dict[str, Geom | None] = {}
        self._findings, self._unsupported = findings, unsupported
        self._quaternions = top_quaternions(model.world)
        elements = list(model.world.walk())
        self._link_names = Names(e.attributes.get("name", "") for e in elements if e.tag == "body")
        self.joint_names = Names(e.attributes.get("name", "") for e in elements if kind_of(e) == "joint")
        pairs = (pair for pair in model.sections["contact"] if pair.tag == "pair")
        self._paired = {pair.attributes.get(side) for pair in pairs for side in ("geom1", "geom2")} - {None}
        pending: list[tuple[Placed, str | None]] = [(child, None) for child in self._add_world(model.world)[::-1]]
        while pending:
            (body, placement), parent = pending.pop()
            pending += [(child, body.name) for child in self._add_body(body, placement, parent)[::-1]]

    def _sorted_contents(self, body: Element) -> dict[str, list[Placed]]:
        by_kind: dict[str, list[Placed]] = defaultdict(list)
        for element, placement in contents(body, self._findings):
            by_kind[kind_of(element)].append((element, placement))
        return by_kind

    def _add_world(self, world: Element) -> list[Placed]:
        """Add what the world holds, and return its bodies."""
        inside = self._sorted_contents(world)
        for joint, _ in inside["joint"]:
            fields = joint.fields(self._findings, "joint")
            fields.report(codes.IMPOSSIBLE_JOINT, joint.source, "the world cannot have a joint", "put it in a <body>")
        self.world = self._with_shapes(Link(WORLD, source=world.source), self._geoms(inside["geom"]))
        self._add_frames(inside, None)
        return inside["body"]

    def _add_body(self, body: Element, placement: Array, parent: str | None) -> list[Placed]:
        """Add a body, and return its child bodies."""
        fields, inside = body.fields(self._findings), self._sorted_contents(body)
        if body.name == WORLD:
            fields.report(codes.DUPLICATE_NAME, body.source, "this is the name of the world itself", "rename the body")
        self._add_joints(body, inside["joint"], placement @ read_pose(body, fields), parent)
        geoms = self._geoms(inside["geom"])
        mass, center, inertia = body_mass(body, inside["inertial"], geoms, self._findings)
        link = Link(
            body.name,
            mass,
            frozen(center),
            frozen((inertia + inertia.T) / 2),
            gravity_compensation=fields.number(body, "gravcomp"),
            is_mocap=fields.flag(body, "mocap"),
            source=body.source,
            sources={"inertial": inside["inertial"][0][0].source} if inside["inertial"] else {},
            axes=written_axes(body, inside["inertial"], geoms),
        )
        self.links.append(self._with_shapes(link, geoms))
        self._add_frames(inside, body.name)
        return inside["body"]

    def _add_joints(self, body: Element, elements: list[Placed], X_PB: Array, parent: str | None) -> None:
        joints = [read_joint(element, placement, self._findings) for element, placement in elements]
        for joint in joints:
            if joint.type is JointType.FREE and (parent is not None or len(joints) > 1):
                problem = f"is inside body {parent!r}" if parent else "has other joints"
                message = f"body {body.name!r} has the free joint {joint.name!r}, but {problem}"
                hint = "a free joint is the only joint of a body directly in <worldbody>"
                self._findings.append(codes.IMPOSSIBLE_JOINT.at(joint.source, message, hint, joint.name))
                joints = []
        joints = joints or [
            Joint(self.joint_names.fresh(f"{body.name}_fixed"), JointType.FIXED, None, None, source=body.source)
        ]
        for joint in joints:
            child = body.name
            if joint is not joints[-1]:
                child = self._link_names.fresh(f"{joint.name}_link")
                self.links.append(Link(child, is_filler=True, source=joint.source))
            frame = frozen(X_PB @ joint.parent_link_from_joint)
            if (
                joint.type is JointType.FREE
                and self._quaternions[body.name] @ quaternion_from_rotation(frame[:3, :3]) < 0
            ):
                joint = replace(joint, rest_sign=-1.0)
            self.joints.append(replace(joint, parent=parent, child=child, parent_link_from_joint=frame))
            parent, X_PB = child, IDENTITY

    def _geoms(self, elements: list[Placed]) -> list[Geom]:
        geoms = []
        for element, placement in elements:
            fields = element.fields(self._findings)
            try:
                geom = read_geom(element, placement, fields, self._unsupported)
            except DescriptionError as error:
                self._findings += error.findings
                geom = None
            if element.name in self.geoms:
                fields.report(codes.DUPLICATE_NAME, element.source, "another geom has this name", "rename one of them")
            if element.name:
                self.geoms[element.name] = geom
            geoms += [geom] if geom else []
        return geoms

    def _with_shapes(self, link: Link, geoms: list[Geom]) -> Link:
        visuals, collisions = [], []
        for geom in geoms:
            collides = geom.shape.surface.contype or geom.shape.surface.conaffinity or geom.shape.name in self._paired
            if collides:
                collisions.append(geom.shape)
            if geom.group <= _LAST_VISIBLE_GROUP or not collides:
                visuals.append(geom.shape)
        return replace(link, visuals=tuple(visuals), collisions=tuple(collisions))

    def _add_frames(self, inside: dict[str, list[Placed]], link: str | None) -> None:
        self.sites += [read_site(*site, link, site[0].fields(self._findings)) for site in inside["site"]]
        self.cameras += [read_camera(*camera, link, camera[0].fields(self._findings)) for camera in inside["camera"]]
