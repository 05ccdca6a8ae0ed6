"""Rays against a robot's shapes, in one world or in many."""

import threading
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robosim.description import WORLD
from robosim.kernels.collision.narrow.shape_rays import FAR
from robosim.kernels.queries.rays import cast_rays
from robosim.kernels.records.sensors import RayCast
from robosim.kernels.workspace import Workspace
from robosim.model.cache import kept_with
from robosim.model.variants.arguments import listed
from robosim.robot import Robot
from robosim.runtime.arguments import rows_of
from robosim.runtime.memory import require_memory
from robosim.spatial import IDENTITY, Array
from robosim.tables.pools import BLANK, Pools
from robosim.tables.rays import Target, add_targets, ray_targets

MISSED = -2


class RayHits(NamedTuple):
    """For each ray: the `distance` in m, the unit `normal` (3) that faces it, and the index of the `link`.

    The world's own shapes have the link −1. A miss has the distance inf, no normal and the link −2.
    """

    distance: Array
    normal: Array
    link: NDArray[np.int64]


class RayCaster:
    def __init__(self, targets: Sequence[Target]) -> None:
        pools = Pools()
        frames = [link_from_solid for _, link_from_solid in add_targets(pools, targets)]
        cast = pools.add("RayCast", solids=pools.since("Solid", 0), candidates=pools.integers([0] * len(targets)))
        pools.add("World", cast=cast)
        self._workspace, self._lock = Workspace(pools.finish()), threading.Lock()
        self._frames = np.reshape(frames, (-1, 4, 4))
        self._links = np.array([*(target.link for target in targets), MISSED])

    def cast(self, link_poses: Array, rays: Array, culling: float = 0.0) -> tuple[RayHits, NDArray[np.int64]]:
        """Take poses (worlds×L×4×4) and rays (worlds or 1×n×6). Also return each one's target and triangle (…×2).

        Rays that start inside a solid pass the backs of its faces for the first `culling` metres.
        """
        worlds, count = len(link_poses), rays.shape[1]
        require_memory(worlds * (14 * count + 48 * len(self._frames)), "casting these rays", "cast fewer at a time")
        poses = np.insert(link_poses, link_poses.shape[1], IDENTITY, axis=1)[:, self._links[:-1], :3] @ self._frames
        arrays = {"poses": poses.swapaxes(2, 3).ravel(), "rays": rays.ravel(), "hits": np.empty(worlds * count * 6)}
        with self._lock:
            self._workspace.lend(RayCast, 0, **arrays)
            self._workspace.records(RayCast)["ray_count"] = max(count, 1)
            self._workspace.records(RayCast)["culling"] = culling
            self._workspace.run(cast_rays)
        hits = arrays["hits"].reshape(worlds, count, 6)
        met = hits[..., 4:].astype(np.int64)
        return RayHits(
            np.where(hits[..., 0] < FAR, hits[..., 0], np.inf), hits[..., 1:4], self._links[met[..., 0]]
        ), met


def raycast(
    robot: Robot,
    has_ground: bool,
    link_poses: Array,
    origins: ArrayLike,
    directions: ArrayLike,
    exclude: str | Iterable[str],
) -> RayHits:
    """`link_poses` is L×4×4, or has a first axis of worlds; rays with three axes then have one too."""
    origins, directions = rows_of("origins", origins, 3), rows_of("directions", directions, 3)
    if not (lengths := np.linalg.norm(directions, axis=-1, keepdims=True)).all():
        raise ValueError("a ray's direction must not be zero")
    try:
        rays = np.concatenate(np.broadcast_arrays(origins, directions / lengths), axis=-1)
    except ValueError:
        raise ValueError(f"there are {origins.shape[:-1]} origins, but {directions.shape[:-1]} directions") from None
    worlds, is_by_world = link_poses.shape[:-3], link_poses.ndim == 4 and rays.ndim > 2
    if is_by_world and len(rays) not in (1, *worlds):
        raise ValueError(f"rays for {len(rays)} worlds were given for {worlds[0]}")
    names = robot.shape.link_names
    excluded = frozenset(BLANK if n == WORLD and n not in names else robot.link(n).index for n in listed(exclude))
    caster = kept_with(
        robot, ("rays", has_ground, excluded), lambda: RayCaster([*ray_targets(robot, has_ground, excluded)])
    )
    shape = rays.shape[is_by_world:-1]
    rows = rays.reshape(len(rays) if is_by_world else 1, int(np.prod(shape)), 6)
    distance, normal, link = caster.cast(link_poses if worlds else link_poses[None], rows)[0]
    return RayHits(distance.reshape(worlds + shape), normal.reshape(*worlds, *shape, 3), link.reshape(worlds + shape))
