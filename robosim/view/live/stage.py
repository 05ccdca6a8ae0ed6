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


def set_stage(server: viser.ViserServer, drawing: Drawing) -> viser.FrameHandle:
    """Return the scene's root. To follow a robot, that is moved against it, which leaves the camera to the user."""
    scene, reach = server.scene, drawing.radius
    root = scene.add_frame(f"/stage{next(_STAGES)}", show_axes=False)
    scene.add_grid(
        f"{root.name}/floor",
        cell_size=drawing.cell,
        section_size=5 * drawing.cell,
        cell_color=(214, 219, 226),
        section_color=(176, 184, 196),
        infinite_grid=True,
        fade_distance=12 * reach,
        shadow_opacity=0.18,
        position=(0.0, 0.0, drawing.floor - reach * 1e-3),
    )
    scene.configure_environment_map(None)  # It takes many seconds to prepare without a GPU.
    scene.add_light_hemisphere("/sky", ground_color=(150, 155, 165), intensity=2.2, position=(0.0, 0.0, 1.0))
    scene.add_light_directional("/fill", intensity=1.2, wxyz=quaternion_from_rotation(rotation_with_z(_FILL)))
    return root


def aim_cameras(server: viser.ViserServer, drawing: Drawing) -> None:
    """Show the whole robot on every page that is open, and on every new one."""
    position = drawing.center + CAMERA_DIRECTION * drawing.radius / np.sin(_FIELD_OF_VIEW / 2)
    cameras: list[Any] = [server.initial_camera, *(client.camera for client in server.get_clients().values())]
    for camera in cameras:
        camera.fov, camera.near, camera.far = _FIELD_OF_VIEW, drawing.radius / 50, drawing.radius * 500
        camera.position = position
        camera.look_at = drawing.center


def needs_new_aim(old: Drawing, new: Drawing) -> bool:
    is_alike = 0.7 < new.radius / old.radius < 1.4
    return not (is_alike and np.linalg.norm(new.center - old.center) < new.radius / 2)
