"""The shapes that rays meet."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from robosim.description import Link
from robosim.diagnostics import DescriptionError, warn
from robosim.geometry import Shape, ShapeKind
from robosim.geometry.shapes import Mesh
from robosim.model.cache import kept_with
from robosim.model.core import description_of
from robosim.robot import Robot
from robosim.spatial import IDENTITY, Array, transform
from robosim.tables.geoms import shape_fields
from robosim.tables.height_fields import add_grid
from robosim.tables.pools import BLANK, Pools
from robosim.tables.triangles import BoxTree, add_triangles, tree_for_contact


class Target(NamedTuple):
    link: int
    link_from_target: Array
    form: Shape | BoxTree
    mesh: Mesh | None = None  # Given a terrain, upright rays look their hits up, and report no triangle of the tree.


def add_targets(pools: Pools, targets: Iterable[Target]) -> Iterator[tuple[int, Array]]:
    """Add a solid for each, and yield its row and its pose on its link."""
    trees = {}
    for _, link_from_target, form, mesh in targets:
        if isinstance(form, BoxTree) and id(form) not in trees:
            trees[id(form)] = add_triangles(pools, form) | add_grid(pools, mesh, form.center)
        fields = shape_fields(form) if isinstance(form, Shape) else dict(trees[id(form)])
        if isinstance(form, Shape) and form.kind is ShapeKind.PLANE:
            fields["size"] = form.size
        link_from_solid = link_from_target @ transform(position=fields.pop("center", None))
        yield pools.add("Solid", **fields), link_from_solid


def shapes_of(link: Link) -> list[Shape]:
    """An MJCF geom that is both seen and touched counts once."""
    shapes = {(s.kind, s.size, id(s.mesh), s.link_from_shape.tobytes()): s for s in link.collisions + link.visuals}
    return list(shapes.values())


def ray_targets(robot: Robot, has_ground: bool, excluded: frozenset[int]) -> Iterator[Target]:
    """Yield every shape that is not wholly transparent."""
    if has_ground and BLANK not in excluded:
        yield Target(BLANK, IDENTITY, Shape(ShapeKind.PLANE))
    for link in (link for link in (*robot.links, description_of(robot).world) if link.index not in excluded):
        for shape in (shape for shape in shapes_of(link) if shape.rgba is None or shape.rgba[3] > 0):
            if form := _form_of(robot, shape):
                yield Target(link.index, shape.link_from_shape, form, shape.mesh)


def _form_of(robot: Robot, shape: Shape) -> Shape | BoxTree | None:
    if (mesh := shape.mesh) is None:
        return shape if shape.kind is ShapeKind.PLANE or min(shape.size) > 0 else None

    def tree() -> BoxTree | None:
        try:
            return tree_for_contact(mesh)
        except DescriptionError:
            warn(f"rays pass through {mesh.reference!r}, which is missing or unreadable")
            return None

    return kept_with(robot, ("triangles", id(mesh)), tree)
