"""The rows of collision shapes."""

from collections import defaultdict
from typing import Any

import numpy as np

from robosim.geometry import Shape, ShapeKind, Surface
from robosim.geometry.decomposition import collides_as_triangles, colliding_parts
from robosim.geometry.shapes import Mesh
from robosim.geometry.terrain import Terrain
from robosim.model.core import description_of
from robosim.spatial import Array, transform
from robosim.tables.collision_pairs import CollisionPairs, with_partners
from robosim.tables.height_fields import add_grid
from robosim.tables.hulls import MOST_FACE_CORNERS, add_hull
from robosim.tables.kinds import CombineMode, GeomKind
from robosim.tables.pools import BLANK, Pools, Span, flat_pose
from robosim.tables.refusals import UnusableError
from robosim.tables.solver_constants import MAX_SLOP, MIN_MARGIN, SKIN_SHARE, SLOP_SHARE
from robosim.tables.tree import Tree
from robosim.tables.triangles import add_triangles, tree_for_contact

WARM_START_SIZE = 10  # The reals in one remembered contact.
_WARM_STARTS = {ShapeKind.SPHERE: 4, ShapeKind.CAPSULE: 6}
_MOST_WARM_STARTS = 12
_POLYTOPE_CORNERS = 64
_MOST_TRIANGLES_WITH_HULL = 50_000  # What is larger is scenery, whose hull seldom keeps anything out.
_COMBINE_MODES = "friction_combine", "restitution_combine"
_MOST_MANIFOLD_POINTS = 24  # Of one solid on one mesh.


def add_scene(
    pools: Pools, tree: Tree, pairs: CollisionPairs, with_margins: bool = False, is_soft: bool = False
) -> None:
    """The rigid model grows shapes by their margins, and starts each contact from its last impulse."""
    pairs, forms = _in_parts(pools, pairs)
    count = len(pairs.colliders)
    slots = [
        _warm_start_slots(shape) * (filter_.body != BLANK and not is_soft) for _, shape, filter_ in pairs.colliders
    ]
    warm_starts = pools.reals(sum(slots) * WARM_START_SIZE)
    starts = warm_starts.start + WARM_START_SIZE * np.cumsum([0, *slots])
    excluded = {
        links: pools.integers(sorted(links)) for links in dict.fromkeys(c.filter.excluded for c in pairs.colliders)
    }
    for index, (link, shape, filter_) in enumerate(pairs.colliders):
        fields = dict(forms[index])
        if with_margins and shape.surface.margin > 0 and not is_soft:
            fields |= _grown(shape, fields)
        center, (linear, angular) = fields.pop("center", np.zeros(3)), np.reshape(shape.surface.velocity, (2, 3))
        pose = tree.body_from_link[link] @ shape.link_from_shape @ transform(position=center)
        moving = {"velocity": np.r_[angular, linear + np.cross(angular, center)]} if any(shape.surface.velocity) else {}
        first_pair = pools.count("ExplicitPair")
        for other, pair in pairs.forced.get(index, {}).items():
            row = pools.add("ExplicitPair", other=other, surface=_add_surface(pools, pair.surface))
            pools.elements["ExplicitPair", row] = pair
        pools.elements["Geom", index] = shape
        pools.add(
            "Geom",
            index=index,
            solid=pools.add("Solid", index=index, slop=min(SLOP_SHARE * fields["radius"], MAX_SLOP), **fields),
            frame=flat_pose(pose),
            friction_scale=1.0,
            surface=_add_surface(pools, shape.surface, **moving, **_friction_direction(tree, link, shape)),
            explicit_pairs=pools.since("ExplicitPair", first_pair),
            warm_starts=Span(int(starts[index]), slots[index]),
            **filter_._asdict() | {"excluded": excluded[filter_.excluded], "body": tree.row_of_link(link)},
        )
    has_triangles = any("triangles" in fields for fields in forms)
    planes = sum(collider.shape.kind is ShapeKind.PLANE for collider in pairs.colliders)
    pools.add(
        "Scene",
        geoms=Span(0, count),
        planes=Span(0, planes),
        bounding_spheres=_add_bounding_spheres(pools, tree),
        warm_starts=warm_starts,
        sweep_order=pools.integers(range(planes, count)),
        sweep_axis=_widest_axis(tree, pairs),
        is_elastic=any(surface["restitution"] for surface in pools.rows["Surface"]),
        has_moving_surfaces=any("velocity" in surface for surface in pools.rows["Surface"]),
        surface=pools.add("Surface"),
        least_margin=MIN_MARGIN,
        friction_mixing=int(CombineMode[description_of(tree.robot).options.friction_mixing.upper()]),
        scratch=add_scratch(pools, has_triangles),
    )


def reach_across_gaps(pools: Pools) -> None:
    """Have the contacts found that are within their shapes' gaps. They carry no force, so few robots need them."""
    if widest := max((surface.get("gap", 0.0) for surface in pools.rows["Surface"]), default=0.0):
        pools.rows["Scene"][0]["least_margin"] += 2 * widest


def needs_general_routine(pairs: CollisionPairs) -> bool:
    """Say whether some shape that is not round may touch anything but a plane."""
    solids = [index for index, collider in enumerate(pairs.colliders) if collider.shape.kind is not ShapeKind.PLANE]
    return any(_kind(pairs.colliders[index].shape) > GeomKind.CAPSULE for index in with_partners(pairs, solids))


def _in_parts(pools: Pools, pairs: CollisionPairs) -> tuple[CollisionPairs, list[dict[str, Any]]]:
    """Return a collider for each part of each shape, and the fields of its solid."""
    meshes: dict[tuple[int, bool, bool], list[dict[str, Any]]] = {}
    forms: list[dict[str, Any]] = []
    colliders, places = [], []
    for collider in pairs.colliders:
        shape, is_fixed = collider.shape, collider.filter.body == BLANK
        key = id(shape.mesh), shape.is_concave, is_fixed and (shape.is_concave or shape.is_concave_if_fixed)
        if shape.mesh is not None and key not in meshes:
            meshes[key] = mesh_fields(pools, shape, shape.mesh, is_fixed)
        parts = meshes.get(key) or [shape_fields(shape)]
        places.append(range(len(forms), len(forms) + len(parts)))
        colliders += [collider] * len(parts)
        forms += parts
    forced = {
        part: {other_part: pair for other, pair in partners.items() for other_part in places[other]}
        for one, partners in pairs.forced.items()
        for part in places[one]
    }
    return CollisionPairs(colliders, forced), forms


def mesh_fields(pools: Pools, shape: Shape, mesh: Mesh, is_fixed: bool) -> list[dict[str, Any]]:
    if not collides_as_triangles(shape, is_fixed):
        return [{"kind": int(GeomKind.HULL)} | add_hull(pools, part) for part in colliding_parts(shape)]
    if (tree := tree_for_contact(mesh)) is None:
        raise UnusableError(f"{shape.source}: the mesh {mesh.reference!r} has no area to collide with".lstrip(": "))
    is_hull_cheap = len(tree.triangles) <= _MOST_TRIANGLES_WITH_HULL and not isinstance(mesh, Terrain)
    hull = add_hull(pools, mesh.vertices(), tree.center) if is_hull_cheap else {}
    support = {name: hull[name] for name in ("support_map_cells", "support_map", "candidates") if hull}
    return [add_triangles(pools, tree) | add_grid(pools, mesh, tree.center) | support]


def _add_bounding_spheres(pools: Pools, tree: Tree) -> Span:
    on_body = defaultdict(list)
    for geom in pools.rows["Geom"]:
        on_body[geom["body"]].append(geom)
    on_body.pop(BLANK, None)
    for body, geoms in on_body.items():
        centers = np.array([geom["frame"][9:] for geom in geoms])
        radii = np.array([pools.rows["Solid"][geom["solid"]]["radius"] for geom in geoms])
        center = ((centers - radii[:, None]).min(axis=0) + (centers + radii[:, None]).max(axis=0)) / 2
        radius = (np.linalg.norm(centers - center, axis=1) + radii).max()
        bounds = pools.add(
            "BoundingSphere", body=body, center=center, radius=radius, least_skin=SKIN_SHARE * radii.min()
        )
        if (mocap := tree.mocap_of_row(body)) != BLANK:
            pools.rows["BoundingSphere"][bounds].update(mocap=mocap, has_mocap=True)
        for geom in geoms:
            geom["bounds"] = bounds
    return pools.since("BoundingSphere", 0)


def _kind(shape: Shape) -> GeomKind:
    return GeomKind.HULL if shape.kind is ShapeKind.MESH else GeomKind[shape.kind.name]


def _warm_start_slots(shape: Shape) -> int:
    return _WARM_STARTS.get(shape.kind, _MOST_WARM_STARTS)


def shape_fields(shape: Shape) -> dict[str, Any]:
    """Return the fields of the solid of any shape but a mesh."""
    fields: dict[str, Any] = {"kind": int(_kind(shape)), "radius": shape.primitive.bounding_radius()}
    if shape.kind is ShapeKind.PLANE:
        return fields
    if min(shape.size) < 0 or max(shape.size) == 0:
        raise UnusableError(
            f"{shape.source}: a {shape.kind.value} of half-size {shape.size} cannot collide".lstrip(": ")
        )
    size, rounding = shape.primitive.core()
    return fields | {"size": size, "rounding": rounding, "inner_radius": min(size) + rounding}


def _grown(shape: Shape, fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields that a margin changes. The routines for boxes and cylinders know no rounded edges."""
    margin = shape.surface.margin
    if shape.kind is ShapeKind.PLANE:
        return {"center": (0.0, 0.0, margin)}
    if shape.mesh is not None or fields["rounding"]:
        return {name: fields.get(name, 0.0) + margin for name in ("rounding", "radius", "inner_radius")}
    x, y, z = (half + margin for half in shape.size)
    return shape_fields(Shape(shape.kind, (x, y, z)))


def _add_surface(pools: Pools, surface: Surface, **of_shape: Any) -> int:
    friction = dict(zip(("sliding", "torsional", "rolling"), surface.friction, strict=True))
    fields = {"restitution": surface.restitution, "condim": surface.condim, "priority": surface.priority}
    fields["gap"] = max(surface.gap, 0.0)
    spring = {"compliance": 1 / surface.stiffness, "relaxation": surface.damping / surface.stiffness}
    fields |= {name: int(CombineMode[getattr(surface, name).upper()]) for name in _COMBINE_MODES}
    friction |= {"sliding_across": friction["sliding"]} | of_shape
    row = pools.add("Surface", **friction, **fields, **spring, softnesses=Span(0, 1))
    pools.elements["Surface", row] = surface
    return row


def _friction_direction(tree: Tree, link: int, shape: Shape) -> dict[str, Any]:
    surface = shape.surface
    if not surface.is_anisotropic:
        return {}
    direction = shape.link_from_shape[:3, :3] @ surface.friction_direction
    if surface.friction_frame is not None:
        is_link = surface.friction_frame in tree.robot.shape.link_names
        link, direction = (
            tree.link_index(surface.friction_frame if is_link else None),
            np.array(surface.friction_direction),
        )
    direction = tree.body_from_link[link][:3, :3] @ direction / np.linalg.norm(direction)
    fields = {"has_direction": True, "direction": direction, "direction_body": tree.row_of_link(link)}
    return fields | {"sliding_across": surface.friction_across}


def _widest_axis(tree: Tree, pairs: CollisionPairs) -> Array:
    """Return the level axis along which the shapes lie farthest apart. What is upright at rest may fall."""
    poses = tree.robot.shape.root_from_links_at_rest
    places = [poses[link] @ shape.link_from_shape[:, 3] for link, shape, _ in pairs.colliders if link != BLANK]
    return np.asarray(np.eye(3)[np.argmax(np.std(places, axis=0)[:2]) if places else 0])


def add_scratch(pools: Pools, has_triangles: bool) -> int:
    clipped, first_facet = 2 * MOST_FACE_CORNERS, pools.count("Facet")
    for _ in range(2 * _POLYTOPE_CORNERS):
        pools.add("Facet")
    fields: dict[str, Any] = {
        "facets": pools.since("Facet", first_facet),
        "polytope": pools.reals(_POLYTOPE_CORNERS, each=6),
        "horizon": pools.integers([0] * 6 * _POLYTOPE_CORNERS),
        "simplex": pools.reals(4, each=6),
        "first_feature": pools.reals(MOST_FACE_CORNERS, each=3),
        "second_feature": pools.reals(MOST_FACE_CORNERS, each=3),
        "clipped": pools.reals(4 * clipped, each=3),
        "outline": pools.reals(MOST_FACE_CORNERS, each=3),
        "points": pools.reals(3 * clipped + 1, each=3),
        "gaps": pools.reals(3 * clipped + 1),
        "manifold": pools.reals(_MOST_MANIFOLD_POINTS if has_triangles else 5, each=9),
    }
    if has_triangles:
        fields["triangle"] = pools.add("Solid", index=pools.count("Solid"))
        fields["gathered"] = pools.reals(4 * _MOST_MANIFOLD_POINTS, each=9)
    return pools.add("NarrowPhaseScratch", **fields)
