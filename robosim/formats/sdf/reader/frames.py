"""The named frames of models, links, joints and <frame>s: where each lies, and which link carries it."""

from dataclasses import dataclass
from typing import NamedTuple

from robosim.description import WORLD, codes
from robosim.description.markup import Node
from robosim.description.soundness import undefined_name
from robosim.diagnostics import Finding, Source
from robosim.formats.paths import Locator
from robosim.formats.sdf.reader.values import read_pose
from robosim.formats.xml.fields import Fields
from robosim.spatial import IDENTITY, Array, inverse

MODEL = "__model__"


@dataclass(eq=False)
class Frame:
    """A frame at `pose` in `base`, which moves with `attached_to`. That is None for the world, and for a `link`."""

    name: str
    source: Source
    pose: Array
    base: "Reference | None" = None
    attached_to: "Reference | None" = None
    link: str | None = None


@dataclass(frozen=True, eq=False)
class Scope:
    """A model or the world, as what lies in it sees it. `prefix` goes before its names, and `frame` is its own.

    `root` is that of its file, and `group` the outermost model's name.
    """

    prefix: str
    frame: Frame
    version: tuple[int, int]
    locator: Locator
    root: Node
    group: str = ""
    is_static: bool = False
    self_collide: bool | None = None


class Reference(NamedTuple):
    """A name as it was written in a scope; "" is the scope's own frame."""

    scope: Scope
    name: str
    source: Source


class Frames:
    """All frames by their scoped names. A reference that leads nowhere is reported, and taken for the world."""

    def __init__(self, source: Source, findings: list[Finding]) -> None:
        self.world = Frame(WORLD, source, IDENTITY)
        self._named: dict[str, Frame] = {}
        self._findings = findings
        self._poses: dict[Frame, Array] = {self.world: IDENTITY}
        self._links: dict[Frame, str | None] = {}

    def add(self, frame: Frame) -> bool:
        """Let the frame's name refer to it, and return whether that name was free."""
        return self._named.setdefault(frame.name, frame) is frame

    def find(self, reference: Reference, user: str) -> Frame:
        """Return the frame that the element named `user` refers to."""
        scope, name, source = reference
        if name in ("", MODEL):
            return scope.frame
        found = self._named.get(scope.prefix + name) or self._named.get(scope.prefix + name.removesuffix(f"::{MODEL}"))
        if found is None and name != WORLD:
            few = len(self._findings) < 20
            known = (
                [key.removeprefix(scope.prefix) for key in self._named if key.startswith(scope.prefix)] if few else []
            )
            self._findings.append(undefined_name(repr(user), user, "link or frame", name, known, source))
        return found or self.world

    def pose(self, frame: Frame) -> Array:
        """Return `world_from_frame` (4×4)."""
        chain: dict[Frame, None] = {}
        while frame not in self._poses:
            chain[frame] = None
            frame = self._next(frame, frame.base, chain, "its pose ends up relative to itself")
        pose = self._poses[frame]
        for frame in reversed(chain):
            pose = self._poses[frame] = pose @ frame.pose
        return pose

    def pose_of(self, name: str) -> Array:
        """Return the pose of the frame that has this scoped name."""
        return self.pose(self._named[name])

    def link(self, frame: Frame) -> str | None:
        """Return the name of the link that carries a frame, or None for the world."""
        chain: dict[Frame, None] = {}
        while frame.attached_to is not None and frame not in self._links:
            chain[frame] = None
            frame = self._next(frame, frame.attached_to, chain, "it ends up attached to itself")
        link = self._links.get(frame, frame.link)
        self._links.update(dict.fromkeys(chain, link))
        return link

    def pose_in(self, link: Frame, node: Node, scope: Scope, fields: Fields) -> Array:
        """Return the <pose> of a part of a link, in that link's frame."""
        pose, name = read_pose(node, fields)
        if not name:
            return pose
        base = self.find(Reference(scope, name, (node.find("pose") or node).source), link.name)
        return inverse(self.pose(link)) @ self.pose(base) @ pose

    def place(self, model: Frame, placement: Reference) -> None:
        """Move a model so that a frame inside it gets the model's pose. Inner models must be placed first."""
        frame, model_from_placement, chain = self.find(placement, model.name), IDENTITY, dict[Frame, None]()
        while frame not in (model, self.world):
            chain[frame], model_from_placement = None, frame.pose @ model_from_placement
            frame = self._next(frame, frame.base, chain, "its pose ends up relative to itself")
        model.pose = model.pose @ inverse(model_from_placement)

    def _next(self, frame: Frame, reference: Reference | None, chain: dict[Frame, None], problem: str) -> Frame:
        found = self.world if reference is None else self.find(reference, frame.name)
        if found not in chain:
            return found
        hint = "refer to a frame that does not depend on this one"
        self._findings.append(codes.BAD_VALUE.at(frame.source, f"{frame.name!r}: {problem}", hint, frame.name))
        return self.world
