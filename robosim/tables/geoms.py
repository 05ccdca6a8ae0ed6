"""The rows of collision shapes."""

from typing import Any

import numpy as np

from robosim.geometry import Shape, ShapeKind, Surface
from robosim.spatial import Array, transform
from robosim.tables.collision_pairs import CollisionPairs
from robosim.tables.hulls import MOST_FACE_CORNERS, Hull, add_hull
from robosim.tables.kinds import GeomKind
from robosim.tables.pools import BLANK, Pools, Span, flat_pose
from robosim.tables.refusals import UnusableError
from robosim.tables.tree import Tree

MEMORY_SIZE = 10  # The reals in one remembered contact.
_MEMORIES = {ShapeKind.SPHERE: 4, ShapeKind.CAPSULE: 6}
_MOST_MEMORIES = 12
# The overlap that is left alone: a share of the shape's radius, and at most this many metres.
_SLOP_SHARE, _MOST_SLOP = 1e-4, 1e-5


def add_scene(pools: Pools, tree: Tree, pairs: CollisionPairs) -> None:
    count, hulls = len(pairs.colliders), {}
    bits = np.packbits(np.pad(pairs.partners, ((0, 0), (0, -count % 64))), axis=1, bitorder="little")
    words = np.ascontiguousarray(bits).view("<i8").tolist()
    slots = [_memory_slots(shape) * (tree.body_of_link[link] != BLANK) for link, shape in pairs.colliders]
    memories = pools.reals(sum(slots) * MEMORY_SIZE)
    starts = memories.start + MEMORY_SIZE * np.cumsum([0, *slots])
    for index, (link, shape) in enumerate(pairs.colliders):
        if shape.mesh is not None and id(shape.mesh) not in hulls:
            hulls[id(shape.mesh)] = add_hull(pools, shape.mesh.vertices())
        fields = _shape_fields(shape, hulls.get(id(shape.mesh)))
        pose = tree.body_from_link[link] @ shape.link_from_shape @ transform(position=fields.pop("center", None))
        pools.add(
            "Geom",
            index=index,
            link=link,
            body=tree.body_of_link[link],
            frame=flat_pose(pose),
            slop=min(_SLOP_SHARE * fields["radius"], _MOST_SLOP),
            surface=_add_surface(pools, shape.surface),
            partners=pools.integers(words[index]),
            memories=Span(int(starts[index]), slots[index]),
            **fields,
        )
    for first, second, surface in pairs.forced:
        pools.add("Pair", first=first, second=second, surface=_add_surface(pools, surface))
    planes = sum(shape.kind is ShapeKind.PLANE for _, shape in pairs.colliders)
    pools.add(
        "Scene",
        geoms=Span(0, count),
        planes=Span(0, planes),
        pairs=pools.since("Pair", 0),
        all_memories=memories,
        sweep_order=pools.integers(range(planes, count)),
        sweep_axis=_widest_axis(tree, pairs),
        surface=pools.add("Surface"),
        **_scratch(pools),
    )


def needs_general_routine(pairs: CollisionPairs) -> bool:
    """Say whether some pair has no closed form."""
    kinds = np.array([_kind(shape) for _, shape in pairs.colliders], dtype=np.int64)
    one, other = np.nonzero(pairs.partners)
    one, other = (
        kinds[np.r_[side, [pair[k] for pair in pairs.forced]].astype(int)] for k, side in enumerate((one, other))
    )
    low, high = np.minimum(one, other), np.maximum(one, other)
    is_sphere_box = (low == GeomKind.SPHERE) & (high == GeomKind.BOX)
    return bool(((low != GeomKind.PLANE) & (high > GeomKind.CAPSULE) & ~is_sphere_box).any())


def _kind(shape: Shape) -> GeomKind:
    return GeomKind.HULL if shape.kind is ShapeKind.MESH else GeomKind[shape.kind.name]


def _memory_slots(shape: Shape) -> int:
    return _MEMORIES.get(shape.kind, _MOST_MEMORIES)


def _shape_fields(shape: Shape, hull: Hull | None) -> dict[str, Any]:
    fields: dict[str, Any] = {"kind": int(_kind(shape))}
    if hull is not None:
        spans = {"vertices": hull.vertices, "faces": hull.faces, "is_rough": hull.is_rough}
        return fields | spans | {"center": hull.center, "size": hull.half_size, "radius": hull.radius}
    if shape.kind is ShapeKind.PLANE:
        return fields | {"radius": 1e100}
    x, y, z = shape.size
    if min(shape.size) < 0 or max(shape.size) == 0:
        raise UnusableError(
            f"{shape.source}: a {shape.kind.value} of half-size {shape.size} cannot collide".lstrip(": ")
        )
    if shape.kind in (ShapeKind.SPHERE, ShapeKind.CAPSULE):
        half_length = z if shape.kind is ShapeKind.CAPSULE else 0.0
        return fields | {"size": (0.0, 0.0, half_length), "rounding": x, "radius": x + half_length}
    radius = {ShapeKind.BOX: np.linalg.norm(shape.size), ShapeKind.CYLINDER: np.hypot(x, z)}.get(
        shape.kind, max(x, y, z)
    )
    return fields | {"size": shape.size, "radius": float(radius)}


def _add_surface(pools: Pools, surface: Surface) -> int:
    friction = dict(zip(("sliding", "torsional", "rolling"), surface.friction, strict=True))
    fields = {"restitution": surface.restitution, "condim": surface.condim, "priority": surface.priority}
    return pools.add("Surface", **friction, **fields)


def _widest_axis(tree: Tree, pairs: CollisionPairs) -> Array:
    """Return the level axis along which the shapes lie farthest apart. What is upright at rest may fall."""
    poses = tree.robot.shape.root_from_links_at_rest
    places = [poses[link] @ shape.link_from_shape[:, 3] for link, shape in pairs.colliders if link != BLANK]
    return np.asarray(np.eye(3)[np.argmax(np.std(places, axis=0)[:2]) if places else 0])


def _scratch(pools: Pools) -> dict[str, Span]:
    clipped = 2 * MOST_FACE_CORNERS
    return {
        "simplex": pools.reals(4, each=6),
        "first_feature": pools.reals(MOST_FACE_CORNERS, each=3),
        "second_feature": pools.reals(MOST_FACE_CORNERS, each=3),
        "clipped": pools.reals(4 * clipped, each=3),
        "outline": pools.reals(MOST_FACE_CORNERS, each=3),
        "points": pools.reals(clipped + 12, each=3),
        "gaps": pools.reals(clipped + 12),
    }
