"""What surrounds the robot in the 3D view: the floor, the lights and the camera."""

import itertools
from typing import Any

import numpy as np
import viser

from robosim.rendering.drawing import Drawing
from robosim.spatial import quaternion_from_rotation, rotation_with_z

_STAGES = itertools.count()  # The page may keep the old mesh of a node that comes back under the same name.
CAMERA_DIRECTION = np.array([0.54, -0.755, 0.37])
_FILL = (0.0, -0.8, 0.6)
_FIELD_OF_VIEW = 0.6


def set_stage(server: viser.ViserServer, drawing: Drawing) -> tuple[viser.FrameHandle, viser.GridHandle]:
    """Return the scene's root and grid. To follow a robot, the root is moved, which leaves the camera to the user."""
    scene, reach = server.scene, drawing.overview[1]
    root = scene.add_frame(f"/stage{next(_STAGES)}", show_axes=False)
    grid = scene.add_grid(
        f"{root.name}/floor",
        cell_size=drawing.cell,
        section_size=5 * drawing.cell,
        cell_color=(214, 219, 226),
        section_color=(176, 184, 196),
        infinite_grid=True,
        fade_distance=12 * reach,
        shadow_opacity=0.18,
        position=(0.0, 0.0, drawing.floor - drawing.radius * 1e-3),
    )
    scene.configure_environment_map(None)  # It takes many seconds to prepare without a GPU.
    scene.add_light_hemisphere("/sky", ground_color=(150, 155, 165), intensity=2.2, position=(0.0, 0.0, 1.0))
    scene.add_light_directional("/fill", intensity=1.2, wxyz=quaternion_from_rotation(rotation_with_z(_FILL)))
    return root, grid


def aim_cameras(server: viser.ViserServer, drawing: Drawing) -> None:
    """Show the robot and its scenery on every page that is open, and on every new one."""
    center, radius = drawing.overview
    position = center + CAMERA_DIRECTION * radius / np.sin(_FIELD_OF_VIEW / 2)
    cameras: list[Any] = [server.initial_camera, *(client.camera for client in server.get_clients().values())]
    for camera in cameras:
        camera.fov, camera.near, camera.far = _FIELD_OF_VIEW, drawing.radius / 50, radius * 500
        camera.position = position
        camera.look_at = center


def needs_new_aim(old: Drawing, new: Drawing) -> bool:
    (old_center, old_radius), (center, radius) = old.overview, new.overview
    return not (0.7 < radius / old_radius < 1.4 and np.linalg.norm(center - old_center) < radius / 2)
