"""The walk over a world and its models, which gives every link, joint and frame its scoped name."""

from dataclasses import replace
from typing import NamedTuple

from robosim.description import WORLD, Description, codes
from robosim.description.markup import Node
from robosim.description.topology import depth_first, poses_at_rest
from robosim.diagnostics import Source
from robosim.formats.inputs import Inputs
from robosim.formats.paths import Locator
from robosim.formats.sdf.reader.frames import Frame, Frames, Reference, Scope
from robosim.formats.sdf.reader.includes import NEWEST, Includes, version_of
from robosim.formats.sdf.reader.values import read_pose, truth, values
from robosim.formats.urdf.reader import read_urdf
from robosim.formats.urdf.reader.surfaces import is_static_for_gazebo
from robosim.formats.xml.fields import Fields
from robosim.spatial import IDENTITY, inverse

_OLDEST, _UNIQUE_NAMES = (1, 4), (1, 7)


class Part(NamedTuple):
    """A link, joint or <frame> element."""

    node: Node
    scope: Scope
    frame: Frame

    @property
    def is_static(self) -> bool:
        """Whether a link stands still. One named `world` does, as in a URDF."""
        return self.scope.is_static or self.frame.name == self.scope.prefix + WORLD


class _Model(NamedTuple):
    """A <model> or a URDF's <robot>, the <include> that asked for it, and what it takes from its file."""

    node: Node
    include: Node | None
    version: tuple[int, int]
    locator: Locator
    root: Node
    open_files: tuple[str, ...]

    @property
    def name(self) -> str:
        given = values(self.include).attributes.get("name") if self.include else None
        return given or self.node.attributes.get("name", "").strip()


def read_version(root: Node, fields: Fields) -> tuple[int, int]:
    """Return the version by whose rules a file is read."""
    text = root.attributes.get("version", "")
    version = version_of(text) or NEWEST
    if version < _OLDEST and not any(node.tag == "origin" for node in root.walk()):
        version = _OLDEST
    if version < _OLDEST:
        fields.refuse(root, "version", "is older than 1.4", "update the file with `gz sdf --print`")
    elif version != version_of(text) or version > NEWEST:
        message = f"SDFormat version {text!r} is unknown; the file was read as {min(version, NEWEST)[0]}."
        fields.report(codes.TOLERATED_VALUE, root.source, f"{message}{min(version, NEWEST)[1]}", "state its version")
    return version


class Contents:
    """All that lies in a world, or in a file's one model. `urdfs` are the included ones, each with its scope."""

    def __init__(self, root: Node, top: Node, locator: Locator, inputs: Inputs) -> None:
        self.frames = Frames(top.source, inputs.findings)
        self.parts: dict[str, list[Part]] = {"link": [], "joint": [], "frame": []}
        self.holders = [top]
        self.urdfs: list[tuple[Description, Scope]] = []
        self._findings, self._includes = inputs.findings, Includes(inputs)
        self._placements: list[tuple[Frame, Reference]] = []
        world = Scope("", self.frames.world, read_version(root, Fields(inputs.findings)), locator, root)
        models = self._models_in(top, world, (top.source.file or "",))
        self.name = models[0].name if len(models) == 1 else top.attributes.get("name", "").strip()
        # A lone model keeps its names bare, unless the world has frames or joints that refer into it.
        self._is_lone = len(models) == 1 and not (top.find("frame") or top.find("joint"))
        self._add_parts(top, world)
        pending = [(model, world) for model in reversed(models)]
        while pending:
            model, outer = pending.pop()
            scope = self._add_model(model, outer)
            pending += [(inner, scope) for inner in reversed(self._models_in(model.node, scope, model.open_files))]
        for frame, placement in reversed(self._placements):
            self.frames.place(frame, placement)

    def _models_in(self, holder: Node, scope: Scope, open_files: tuple[str, ...]) -> list[_Model]:
        models, fields = [], Fields(self._findings)
        for node in holder.children:
            if node.tag == "model":
                models.append(_Model(node, None, scope.version, scope.locator, scope.root, open_files))
            elif node.tag == "include" and fields.child(node, "uri", required=True):
                uri, source = fields.text(values(node), "uri"), values(node).source_of("uri")
                if uri and (found := self._includes.read(uri, source, scope.locator, open_files)):
                    models += self._included(*found, node, open_files)
        return models

    def _included(self, root: Node, locator: Locator, include: Node, open_files: tuple[str, ...]) -> list[_Model]:
        fields, open_files = Fields(self._findings), (*open_files, root.source.file or "")
        if root.tag == "robot":
            return [_Model(root, include, NEWEST, locator, root, open_files)]
        if root.tag != "sdf" or root.find("world"):
            message = f"only an SDFormat model or a URDF can be included, and {root.source.file!r} is neither"
            fields.report(codes.NOT_A_ROBOT, include.source, message, "convert it with `robosim convert`")
            return []
        self.holders.append(root)
        model = fields.child(root, "model")
        return [_Model(model, include, read_version(root, fields), locator, root, open_files)] if model else []

    def _add_model(self, model: _Model, outer: Scope) -> Scope:
        node, include, fields = model.node, model.include, Fields(self._findings, "model", model.name or None)
        if not model.name:
            fields.require(node, "name")
        placed = include if include and include.find("pose") else node
        pose, base = read_pose(placed, fields)
        is_merged = include is not None and truth(include, "merge", fields)
        is_bare = is_merged or (self._is_lone and outer.frame is self.frames.world)
        frame = Frame(outer.prefix + model.name, placed.source, pose, Reference(outer, base, _pose_source(placed)))
        if is_merged:
            frame.name = f"{outer.prefix}_merged__{model.name}__model__"
        if is_merged or not is_bare:
            self._add_namesake(frame, fields)
        own, asked = values(node), values(include or node)
        is_static = is_static_for_gazebo(node) if node.tag == "robot" else truth(own, "static", fields)
        scope = Scope(
            outer.prefix if is_bare else f"{frame.name}::",
            frame,
            model.version,
            model.locator,
            model.root,
            outer.group or frame.name,
            outer.is_static or truth(asked, "static", fields, is_static),
            truth(own, "self_collide", fields) if "self_collide" in own.attributes else outer.self_collide,
        )
        if name := asked.attributes.get("placement_frame") or node.attributes.get("placement_frame"):
            self._placements.append((frame, Reference(scope, name, asked.source_of("placement_frame"))))
        first = self._add_urdf(node, scope) if node.tag == "robot" else self._add_parts(node, scope)
        if canonical := node.attributes.get("canonical_link") or first:
            frame.attached_to = Reference(scope, canonical, node.source)
        if outer.frame.attached_to is None and outer.frame is not self.frames.world:
            outer.frame.attached_to = Reference(scope, "", node.source)
        self.holders += [node, include] if include else [node]
        return scope

    def _add_namesake(self, frame: Frame, fields: Fields) -> None:
        """Files for PyBullet give several models one name."""
        wanted, number = frame.name, 1
        while not self.frames.add(frame):
            number = max(number + 1, len(self.holders) if number > 9 else 0)
            frame.name = f"{wanted}_{number}"
        if number > 1:
            message = f"its name is taken, so it was called {frame.name!r}; Gazebo refuses this"
            fields.report(codes.TOLERATED_VALUE, frame.source, message, "rename one of them")

    def _add_parts(self, holder: Node, scope: Scope) -> str | None:
        """Return the first link's name. Links go first, since a joint of an old file may share one's name."""
        for tag, parts in self.parts.items():
            for node in holder.find_all(tag):
                fields, name = Fields.named(self._findings, node)
                pose, base = read_pose(node, fields)
                frame = Frame(scope.prefix + name, node.source, pose, Reference(scope, base, _pose_source(node)))
                if tag == "link":
                    frame.link = frame.name
                else:
                    named = values(node) if tag == "joint" else node
                    key = "child" if tag == "joint" else "attached_to"
                    frame.attached_to = Reference(scope, named.attributes.get(key, "").strip(), named.source_of(key))
                    frame.base = frame.base if base else frame.attached_to
                is_own = (tag == "link" or name != WORLD) and self.frames.add(frame)
                if not is_own and tag != "link" and scope.version >= _UNIQUE_NAMES:
                    message = "a link or another frame has its name, which Gazebo refuses"
                    fields.report(codes.TOLERATED_VALUE, node.source, message, "rename one of them")
                parts += [Part(node, scope, frame)] if name else []
        first = holder.find("link")
        return first.attributes.get("name", "").strip() if first else None

    def _add_urdf(self, root: Node, scope: Scope) -> str | None:
        robot = read_urdf(root, scope.locator, self._findings)
        poses, own = poses_at_rest(robot.joints), Reference(scope, "", root.source)
        links = [link for link in robot.links if link.name != WORLD]
        for link in links:
            name = scope.prefix + link.name
            self.frames.add(Frame(name, link.source, poses.get(link.name, IDENTITY), own, link=name))
        for site in robot.sites:
            link_frame = Reference(scope, site.link or "", site.source)
            self.frames.add(Frame(scope.prefix + site.name, site.source, site.link_from_site, link_frame, link_frame))
        for joint in (j for j in robot.joints if j.name not in robot.made_up_names and j.child in poses):
            child = Reference(scope, joint.child or "", joint.source)
            pose = inverse(joint.joint_from_child_link)
            self.frames.add(Frame(scope.prefix + joint.name, joint.source, pose, child, child))
        self.urdfs.append((replace(robot, links=tuple(links)), scope))
        return next((joint.child for joint in depth_first(robot.joints) if joint.child != WORLD), None)


def _pose_source(node: Node) -> Source:
    return (node.find("pose") or node).source
