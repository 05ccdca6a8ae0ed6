"""The height of the ground round a robot."""

import numpy as np

from robosim.collision.rays import raycast
from robosim.description import Link
from robosim.description.topology import moving_links
from robosim.geometry import ShapeKind
from robosim.model.cache import kept_with
from robosim.model.core import description_of
from robosim.robot import Robot
from robosim.spatial import IDENTITY, Array

_SCAN_FROM = 2.0  # In m above a place. Stairs ahead of a robot may be higher than it is.
_WALL = 0.1  # A plane whose normal rises less is no floor.


def ground_heights(robot: Robot, has_ground: bool, link_poses: Array, places: Array) -> Array:
    """Return the z of the scenery at places (n×3, or worlds×n×3), seen from a little above them; −inf for none."""
    scenery, passed = scenery_of(robot)
    origins, heights = np.add(places, (0.0, 0.0, _SCAN_FROM)), np.full(places.shape[:-1], -np.inf)
    if any(shape.kind is not ShapeKind.PLANE for link in scenery for shape in link.collisions):
        heights = origins[..., 2] - raycast(robot, False, link_poses, origins, (0.0, 0.0, -1.0), passed).distance
    # Rays meet a plane only where it is drawn, but it carries a robot everywhere.
    planes = [IDENTITY] * has_ground + [
        (link_poses[..., link.index, :, :] if link.index >= 0 else IDENTITY) @ shape.link_from_shape
        for link in scenery
        for shape in link.collisions
        if shape.kind is ShapeKind.PLANE
    ]
    for X_WP in planes:
        normal, point = X_WP[..., None, :3, 2], X_WP[..., None, :3, 3]
        below = np.einsum("...i,...i", origins - point, normal) / np.maximum(normal[..., 2], _WALL)
        np.maximum(heights, origins[..., 2] - below, out=heights, where=(normal[..., 2] > _WALL) & (below >= 0))
    return heights


def scenery_of(robot: Robot) -> tuple[list[Link], list[str]]:
    """Return the links that are solid and that no joint moves, with the world first, and the names of the others."""

    def parted() -> tuple[list[Link], list[str]]:
        moving = moving_links(robot.joints)
        others = {link.index: link.name for link in robot.links if link.name in moving or not link.collisions}
        return [description_of(robot).world, *(k for k in robot.links if k.index not in others)], [*others.values()]

    return kept_with(robot, "scenery", parted)


def around(pose: Array, points: Array) -> Array:
    """Return the places (…×n×3) of level points (n×2) that go with a frame (…×4×4) and turn with its heading."""
    heading = np.arctan2(pose[..., 1, 0], pose[..., 0, 0])[..., None]
    cosine, sine, (ahead, left) = np.cos(heading), np.sin(heading), points.T
    places = np.repeat(pose[..., None, :3, 3], len(points), axis=-2)
    places[..., 0] += cosine * ahead - sine * left
    places[..., 1] += sine * ahead + cosine * left
    return places
