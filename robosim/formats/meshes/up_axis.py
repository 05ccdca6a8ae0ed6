"""Drake stands a glTF mesh up, since that format has y up. Gazebo and ROS take its axes as they are."""

from dataclasses import replace
from functools import lru_cache

from robosim.description import Link
from robosim.description.markup import Node
from robosim.formats.meshes.reader import MeshFile
from robosim.geometry import Shape
from robosim.spatial import frozen

_Z_UP_FROM_Y_UP = frozen([(1, 0, 0, 0), (0, 0, -1, 0), (0, 1, 0, 0), (0, 0, 0, 1)])
_OF_DRAKE = ("drake:", "xmlns:drake", "package://drake")


def with_gltf_upright(link: Link, root: Node) -> Link:
    """Return a link of the file with this root. That is for Drake if it names Drake's extensions or packages."""

    def upright(shape: Shape) -> Shape:
        mesh = shape.mesh
        if isinstance(mesh, MeshFile) and mesh.reference.lower().endswith((".gltf", ".glb")) and _is_for_drake(root):
            return replace(shape, mesh=replace(mesh, unscaled_from_file=_Z_UP_FROM_Y_UP))
        return shape

    visuals, collisions = tuple(map(upright, link.visuals)), tuple(map(upright, link.collisions))
    is_same = (visuals, collisions) == (link.visuals, link.collisions)
    return link if is_same else replace(link, visuals=visuals, collisions=collisions)


@lru_cache(maxsize=1)
def _is_for_drake(root: Node) -> bool:
    words = (word for n in root.walk() for word in (n.tag, n.text, *n.attributes, *n.attributes.values()))
    return any(word.startswith(_OF_DRAKE) for word in words)
