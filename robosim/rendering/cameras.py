"""Where a camera is, and the rays through its pixels."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from robosim.description.sensing import Camera, pixel_rays
from robosim.description.topology import subtree_of
from robosim.diagnostics import unknown_name
from robosim.model.variants.arguments import rigid
from robosim.rendering.drawing import Drawing
from robosim.robot import Robot
from robosim.spatial import IDENTITY, Array, frozen, transform

_FIELD_OF_VIEW = math.radians(45)
_FROM = np.array([0.62, -0.68, 0.39])  # The side from which a whole robot is shown.


class View(NamedTuple):
    """It looks along the −z of `pose`, with y up, through the `lens` of a camera."""

    pose: Array
    lens: Camera = Camera("", None, IDENTITY, _FIELD_OF_VIEW)

    def rays(self, width: int, height: int, near: float) -> tuple[Array, Array]:
        """Return each pixel's ray from the near plane on (n×6), row by row, and the depth of a metre along it."""
        K = self.lens.intrinsic_matrix((width, height))
        local = _local_rays(K.tobytes(), width, height, self.lens.is_orthographic, near)
        rays = (local.reshape(-1, 3) @ self.pose[:3, :3].T).reshape(-1, 6)
        rays[:, :3] += self.pose[:3, 3]
        return rays, -local[:, 5]


@lru_cache(maxsize=4)
def _local_rays(intrinsic_matrix: bytes, width: int, height: int, is_orthographic: bool, near: float) -> Array:
    rays = pixel_rays(np.frombuffer(intrinsic_matrix).reshape(3, 3), (width, height), is_orthographic)
    rays[:, :3] -= rays[:, 3:] * (near / rays[:, 5:])
    return frozen(rays)


def view_from(camera: str | ArrayLike | None, drawing: Drawing, poses: Array, aspect: float) -> View:
    """`camera` is the name of one of the robot's, a pose, or None for a view of all that follows a floating robot."""
    robot = drawing.robot
    if isinstance(camera, str):
        named = {own.name: own for own in robot.cameras}
        if camera not in named:
            raise unknown_name("camera", camera, named)
        return View(_pose_of(robot, named[camera], poses), named[camera])
    if camera is not None:
        pose = rigid("camera", camera)
        return View(_looking(pose[:3, 3], drawing.center_at(poses)) if np.ndim(camera) == 1 else pose)
    center, distance = drawing.center_at(poses), drawing.radius / math.sin(_FIELD_OF_VIEW / 2) / min(aspect, 1.0)
    return View(_looking(center + _FROM * distance, center))


def _looking(eye: Array, target: Array) -> Array:
    z = (eye - target) / (np.linalg.norm(eye - target) or 1.0)
    x = np.cross((0.0, 0.0, 1.0), z)
    x = x / np.linalg.norm(x) if x.any() else np.array([1.0, 0.0, 0.0])
    return transform(np.c_[x, np.cross(z, x), z], eye)


def _pose_of(robot: Robot, camera: Camera, poses: Array) -> Array:
    def pose(link: str | None, of_links: Array) -> Array:
        return IDENTITY if link not in robot.shape.link_names else np.asarray(of_links[robot.link(str(link)).index])

    def place(link: str | None, of_links: Array) -> Array:
        """Return the link's origin or, if the mode asks for it, the centre of mass of its subtree."""
        below = subtree_of(robot.shape.parents, robot.link(str(link)).index if link in robot.shape.link_names else -1)
        weighted = np.array([np.r_[own.center_of_mass, 1.0] * own.mass for own in robot.links[below]])
        if camera.mode.endswith("com") and weighted.any():
            return np.asarray(np.einsum("lij,lj->i", of_links[below], weighted)[:3] / weighted[:, 3].sum())
        return pose(link, of_links)[:3, 3]

    if camera.mode.startswith("track"):
        rest = robot.shape.root_from_links_at_rest
        moved = transform(position=place(camera.link, poses) - place(camera.link, rest))
        return np.asarray(moved @ pose(camera.link, rest) @ camera.link_from_camera)
    fixed = pose(camera.link, poses) @ camera.link_from_camera
    return _looking(fixed[:3, 3], place(camera.target, poses)) if camera.mode != "fixed" and camera.target else fixed
