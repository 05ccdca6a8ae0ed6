"""What `attach` must know of a scene, kept up to date as the scene grows."""

from collections import defaultdict
from collections.abc import Iterator

from robosim.description import Description, Joint, JointType, Site
from robosim.description.document import all_active
from robosim.description.names import Names
from robosim.description.references import names_in, references_of
from robosim.description.topology import depth_first
from robosim.spatial import IDENTITY, Array

_KINDS = ("link", "joint", "site", "tendon", "coupling", "actuator", "keyframe", "sensor", "camera")


class SceneIndex:
    """Names by kind, and by link its joint, its pose at rest and its `body`: the first link that it is welded to.

    None is the world. `solids` are the links of each body that have collision shapes.
    """

    def __init__(self, description: Description) -> None:
        self.names: dict[str, set[str]] = defaultdict(set)
        self.unused = Names(())
        self.used_shapes: set[str] = set()
        self.collision_groups: set[str | None] = set()
        self.sites: dict[str, Site] = {}
        self.joint_of: dict[str | None, Joint] = {}
        self.poses: dict[str | None, Array] = {None: IDENTITY}
        self.body: dict[str | None, str | None] = {None: None}
        self.solids: dict[str | None, dict[str, None]] = defaultdict(dict)
        self.add(description)

    def add(self, part: Description, mount: str | None = None) -> None:
        """Take in a part, each of whose trees hangs from `mount`, as the shapes of its world do."""
        for kind, name in named_in(part):
            self.names[kind].add(name)
            self.unused.take(name)
        self.names["shape"] |= names_in(part)["shape"]
        self.used_shapes |= _used_shapes(part)
        self.collision_groups |= {link.collision_group for link in part.links}
        self.sites |= {site.name: site for site in part.sites}
        for joint in depth_first(part.joints, mount):
            self.joint_of[joint.child] = joint
            self.poses[joint.child] = self.poses[joint.parent] @ (
                joint.parent_link_from_joint @ joint.joint_from_child_link
            )
            self.body[joint.child] = self.body[joint.parent] if joint.type is JointType.FIXED else joint.child
        solids = [link.name for link in part.links if link.collisions]
        for name in solids + ([mount] if mount and part.world.collisions else []):
            self.solids[self.body[name]][name] = None

    def shared_names(self, other: Description) -> Iterator[tuple[str, str]]:
        """Yield the kind and name of everything that would be ambiguous with `other` added."""
        yield from ((kind, name) for kind, name in named_in(other) if name in self.names[kind])
        # URDF does not ask for unique names of shapes, so only those that something refers to count.
        shapes, used = names_in(other)["shape"] & self.names["shape"], _used_shapes(other)
        yield from (("shape", name) for name in sorted(shapes) if name in used or name in self.used_shapes)


def named_in(description: Description) -> Iterator[tuple[str, str]]:
    whole = all_active(description)
    return ((kind, element.name) for kind in _KINDS for element in getattr(whole, kind + "s"))


def _used_shapes(description: Description) -> set[str]:
    users = (description.contact_pairs, description.tendons, description.sensors)
    return {name for group in users for user in group for kind, name in references_of(user) if kind == "shape"}
