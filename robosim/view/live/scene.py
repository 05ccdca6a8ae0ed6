"""The robot in the 3D view, with a switch for each layer. Nodes are named by index, never by the user's names."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import viser

from robosim.model.rest import link_poses
from robosim.pictures.drawing import Drawing
from robosim.pictures.parts import Part
from robosim.robot import Robot
from robosim.spatial import Array, quaternion_from_rotation, rotation_with_z
from robosim.view.markers import inertia_box, joint_lines

if TYPE_CHECKING:
    from robosim.collision.contact import Contact

_Nodes = list[viser.SceneNodeHandle]
_AT_FIRST = {"Visual shapes": True, "Contact forces": True, "Findings": True}
_RANGE, _POINTER, _MASS, _FORCE = (214, 51, 132), (30, 36, 46), (126, 87, 194), (224, 49, 49)
_INSIDE = ("Collision shapes", "Frames", "Centres of mass", "Inertia")
_CAMERA_DIRECTION = np.array([0.54, -0.755, 0.37])
_FILL = (0.0, -0.8, 0.6)
_FIELD_OF_VIEW = 0.6


class RobotScene:
    """Draws a robot and moves it. `switches` holds the state of the layers, and outlives a reload."""

    def __init__(self, server: viser.ViserServer, drawing: Drawing, switches: dict[str, bool]) -> None:
        self._server, self._drawing, self._switches = server, drawing, switches
        self._robot: Robot = drawing.robot
        self._size = drawing.radius / 8
        self._links = [server.scene.add_frame(self._node(link.index), show_axes=False) for link in self._robot.links]
        self._layers: dict[str, _Nodes] = {}
        self._arrows: viser.ArrowsHandle | None = None
        self._add_floor()
        self._add_lights()

    def aim_camera(self) -> None:
        """Make the whole robot the first view of every new page."""
        camera, radius = self._server.initial_camera, self._drawing.radius
        camera.look_at = self._drawing.center
        camera.position = self._drawing.center + _CAMERA_DIRECTION * 1.1 * radius / np.sin(_FIELD_OF_VIEW / 2)
        camera.fov, camera.near, camera.far = _FIELD_OF_VIEW, radius / 50, radius * 500

    def add_switches(self, post: Callable[[Callable[[], None]], None], labels: Sequence[tuple[int, str]] = ()) -> None:
        """Add the checkboxes. `labels` are texts to put beside links; `post` runs a change on the owner's thread."""
        builders: dict[str, Callable[[], _Nodes]] = {
            "Visual shapes": lambda: self._add_parts("visual", self._drawing.parts.visuals),
            "Collision shapes": lambda: self._add_parts("collision", self._drawing.parts.collisions),
            "Frames": self._add_frames,
            "Joint axes": self._add_joint_axes,
            "Centres of mass": self._add_centers,
            "Inertia": self._add_inertia,
            "Contact forces": lambda: [self._server.scene.add_frame("/contacts", show_axes=False)],
        }
        if labels:
            builders["Findings"] = lambda: self._add_labels(labels)
        for name, build in builders.items():
            self._add_switch(name, build, post)

    def show(self, q: Array, contacts: Sequence["Contact"] = ()) -> None:
        """Move the links to `q`, and draw an arrow for each contact force."""
        with self._server.atomic():
            for frame, pose in zip(self._links, link_poses(self._robot, q), strict=True):
                frame.position, frame.wxyz = pose[:3, 3], quaternion_from_rotation(pose[:3, :3])
            self._show_forces(contacts)

    def _add_switch(self, name: str, build: Callable[[], _Nodes], post: Callable[[Callable[[], None]], None]) -> None:
        checkbox = self._server.gui.add_checkbox(name, self._switches.get(name, _AT_FIRST.get(name, False)))

        def apply() -> None:
            self._switches[name] = checkbox.value
            if checkbox.value and name not in self._layers:
                self._layers[name] = build()
            for node in self._layers.get(name, ()):
                node.visible = checkbox.value
            self._fade_visuals()

        checkbox.on_update(lambda _: post(apply))
        apply()

    def _fade_visuals(self) -> None:
        """Make the shell see-through while something inside it is on show."""
        is_faded = any(self._switches.get(name) for name in _INSIDE)
        for node, part in zip(self._layers.get("Visual shapes", ()), self._drawing.parts.visuals, strict=False):
            if isinstance(node, viser.MeshHandle):
                opacity = part.rgba[3] * (0.3 if is_faded else 1.0)
                node.opacity = opacity if opacity < 1 else None

    @staticmethod
    def _node(link: int, *below: object) -> str:
        return "/".join(map(str, ("", f"link{link}" if link >= 0 else "world", *below)))

    def _add_floor(self) -> None:
        drawing, reach = self._drawing, self._drawing.radius
        self._server.scene.add_grid(
            "/floor",
            cell_size=drawing.cell,
            section_size=5 * drawing.cell,
            cell_color=(214, 219, 226),
            section_color=(176, 184, 196),
            infinite_grid=True,
            fade_distance=12 * reach,
            shadow_opacity=0.18,
            position=(0.0, 0.0, drawing.floor - reach * 1e-3),
        )

    def _add_lights(self) -> None:
        """An environment map would look much the same, and takes many seconds to prepare without a GPU."""
        scene = self._server.scene
        scene.configure_environment_map(None)
        scene.add_light_hemisphere("/sky", ground_color=(150, 155, 165), intensity=2.2, position=(0.0, 0.0, 1.0))
        scene.add_light_directional("/fill", intensity=1.2, wxyz=quaternion_from_rotation(rotation_with_z(_FILL)))

    def _add_parts(self, layer: str, parts: Sequence[Part]) -> _Nodes:
        scene, nodes = self._server.scene, _Nodes()
        for index, part in enumerate(parts):
            name, piece, pose = self._node(part.link, f"{layer}{index}"), part.piece, _placed(part.link_from_part)
            if piece.is_plain:
                red, green, blue, alpha = part.rgba
                color, opacity = (round(255 * red), round(255 * green), round(255 * blue)), alpha if alpha < 1 else None
                mesh = (piece.vertices, piece.faces)
                nodes.append(scene.add_mesh_simple(name, *mesh, color=color, opacity=opacity, side="double", **pose))
            else:
                nodes.append(scene.add_mesh_trimesh(name, piece.as_trimesh(), **pose))
        return nodes

    def _add_frames(self) -> _Nodes:
        robot = self._robot
        frames = [(link.index, np.eye(4)) for link in robot.links if not link.is_filler]
        frames += [(self._index(site.link), site.link_from_site) for site in robot.sites]
        look: dict[str, Any] = {"axes_length": self._size * 1.3, "axes_radius": self._size / 35}
        return [
            self._server.scene.add_frame(self._node(link, f"frame{index}"), **look, **_placed(pose))
            for index, (link, pose) in enumerate(frames)
        ]

    def _add_joint_axes(self) -> _Nodes:
        nodes = _Nodes()
        for joint in self._robot.joints:
            if joint.axis.any():
                ends = zip(
                    (joint.parent, joint.child), joint_lines(joint, 1.4 * self._size), (_RANGE, _POINTER), strict=True
                )
                for link, segments, color in ends:
                    name = self._node(self._index(link), f"axis{joint.index}")
                    nodes.append(
                        self._server.scene.add_line_segments(
                            name, segments, color, thickness=2.5, thickness_units="screen"
                        )
                    )
        return nodes

    def _add_centers(self) -> _Nodes:
        links = [link for link in self._robot.links if link.mass > 0]
        heaviest = max((link.mass for link in links), default=1.0)
        return [
            self._server.scene.add_icosphere(
                self._node(link.index, "center"),
                self._size * (0.08 + 0.22 * (link.mass / heaviest) ** (1 / 3)),
                _MASS,
                position=link.center_of_mass,
            )
            for link in links
        ]

    def _add_inertia(self) -> _Nodes:
        return [
            self._server.scene.add_box(
                self._node(link.index, "inertia"), _MASS, box[1], opacity=0.35, **_placed(box[0])
            )
            for link in self._robot.links
            if (box := inertia_box(link)) is not None
        ]

    def _add_labels(self, labels: Sequence[tuple[int, str]]) -> _Nodes:
        return [
            self._server.scene.add_label(
                self._node(link, "finding"),
                text,
                position=self._robot.links[link].center_of_mass,
                anchor="bottom-center",
            )
            for link, text in labels
        ]

    def _show_forces(self, contacts: Sequence["Contact"]) -> None:
        """An arrow as long as the robot's radius stands for its weight."""
        metres_per_newton = self._drawing.radius / (9.81 * self._robot.mass or 1.0)
        arrows = np.array([(c.position, c.position + _upward(c.force) * metres_per_newton) for c in contacts])
        if len(arrows):
            arrows = arrows[np.linalg.norm(arrows[:, 1] - arrows[:, 0], axis=1) > self._size / 100]
        if len(arrows):
            look: dict[str, Any] = {
                "shaft_radius": self._size / 18,
                "head_radius": self._size / 7,
                "head_length": self._size / 3,
            }
            self._arrows = self._server.scene.add_arrows("/contacts/forces", arrows, _FORCE, **look)
        elif self._arrows is not None:
            self._arrows.remove()
            self._arrows = None

    def _index(self, link: str | None) -> int:
        return -1 if link is None else self._robot.link(link).index


def _upward(force: Array) -> Array:
    """A contact pushes both ways; the arrow that points down would be under the floor."""
    return force if force[2] >= 0 else -force


def _placed(pose: Array) -> dict[str, Any]:
    return {"position": pose[:3, 3], "wxyz": quaternion_from_rotation(pose[:3, :3])}
