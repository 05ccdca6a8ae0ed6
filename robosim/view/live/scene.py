"""The robot in the 3D view, with a switch for each layer. Nodes are named by index, never by the user's names."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import viser

from robosim.geometry.pieces import Piece
from robosim.model.cables import cable_lines
from robosim.model.core import description_of, mocaps_of
from robosim.model.kinematics import link_poses
from robosim.rendering.drawing import Drawing
from robosim.rendering.lines import CABLE_COLOR, FORCE_COLOR, force_arrows
from robosim.rendering.parts import Part
from robosim.robot import Robot
from robosim.spatial import Array, inverse, quaternion_from_rotation, transform_points
from robosim.view.dragging import Pull
from robosim.view.live.stage import CAMERA_DIRECTION, aim_cameras, set_stage
from robosim.view.markers import inertia_box, joint_lines

if TYPE_CHECKING:
    from robosim.collision.contact import Contact

_Nodes = list[viser.SceneNodeHandle]
_HULLS = "Hulls over concavities"
_AT_FIRST = {"Visual shapes": True, "Contact forces": True, "Findings": True, "Follow the base": True, _HULLS: True}
_RANGE, _POINTER, _MASS = (214, 51, 132), (30, 36, 46), (126, 87, 194)
_FADED = (0.72, 0.75, 0.8, 0.3)
_INSIDE = ("Collision shapes", "Frames", "Centres of mass", "Inertia")
_FOLLOW = "Follow the base"
_MOST_LABELS, _LONGEST_LABEL = 12, 44


class RobotScene:
    """Draws a robot and moves it. `switches` holds the state of the layers, and outlives a reload.

    `pull` is there for as long as the user drags a link.
    """

    def __init__(self, server: viser.ViserServer, drawing: Drawing, switches: dict[str, bool]) -> None:
        self._server, self._drawing, self._switches = server, drawing, switches
        self._robot: Robot = drawing.robot
        self._size = drawing.radius / 8
        self._stage, self._grid = set_stage(server, drawing)
        self._links = [server.scene.add_frame(self._node(link.index), show_axes=False) for link in self._robot.links]
        self._layers: dict[str, _Nodes] = {}
        self._stand_ins: _Nodes = []
        self._lines: dict[str, viser.SceneNodeHandle] = {}
        self._labelled: list[tuple[int, Array]] = []
        self._poses, self.pull = link_poses(self._robot, drawing.start), cast(Pull | None, None)

    def frame_robot(self) -> None:
        """Bring the robot back into view, wherever it has gone."""
        self._stage.position = self._drawing.center - self._drawing.center_at(self._poses)
        aim_cameras(self._server, self._drawing)

    def show_ground(self, has_ground: bool) -> None:
        """Put the grid where things will come to rest: at z = 0 if there is a ground, unless a floor is higher."""
        drawing = self._drawing
        self._grid.position = 0.0, 0.0, (max(drawing.floor, 0.0) if has_ground else drawing.floor) - self._size / 125

    def add_switches(
        self,
        post: Callable[[Callable[[], None]], None],
        labels: Sequence[tuple[int, str]] = (),
        filled: Collection[str | None] = (),
    ) -> None:
        """Add the checkboxes. `labels` are texts to put beside links; `post` runs a change on the owner's thread.

        The links that are `filled` collide as hulls that differ much from their meshes, so those are drawn too.
        """
        builders: dict[str, Callable[[], _Nodes]] = {
            "Visual shapes": lambda: self._add_parts("visual", self._drawing.on_pages),
            "Collision shapes": lambda: self._add_parts("collision", self._drawing.parts.collisions),
            "Frames": self._add_frames,
            "Joint axes": self._add_joint_axes,
            "Centres of mass": self._add_centers,
            "Inertia": self._add_inertia,
            "Contact forces": lambda: [self._server.scene.add_frame(f"{self._stage.name}/contacts", show_axes=False)],
        }
        if self._drawing.floating_base is not None:
            builders[_FOLLOW] = list
        if filled:
            links = {
                link.index for link in (*self._robot.links, description_of(self._robot).world) if link.name in filled
            }
            hulls = [part for part in self._drawing.parts.collisions if part.link in links]
            builders[_HULLS] = lambda: self._add_parts("hull", [replace(p, rgba=(*p.rgba[:3], 0.3)) for p in hulls])
        if labels:
            builders["Findings"] = lambda: self._add_labels(labels)
        for name, build in builders.items():
            self._add_switch(name, build, post)

    def show(self, q: Array, contacts: Sequence["Contact"] = (), mocap: Array | None = None) -> None:
        """Move the links to `q`, and draw the cables and an arrow for each contact force."""
        self._poses = poses = mocaps_of(self._robot).moved(link_poses(self._robot, q), mocap)
        leaders = [(end, transform_points(poses[k], self._robot.links[k].center_of_mass)) for k, end in self._labelled]
        pulled = [(transform_points(poses[pull.link], pull.point), pull.place)] if (pull := self.pull) else []
        with self._server.atomic():
            for frame, pose in zip(self._links, poses, strict=True):
                frame.position, frame.wxyz = pose[:3, 3], quaternion_from_rotation(pose[:3, :3])
            if self._switches.get(_FOLLOW) and not pull:
                self._stage.position = self._drawing.center - self._drawing.center_at(poses)
            self._draw_lines("cables", cable_lines(self._robot, poses), CABLE_COLOR)
            self._draw_lines("findings/leaders", leaders, _POINTER)
            self._draw_lines("pull", pulled, _RANGE)
            self._draw_lines("contacts/forces", force_arrows(self._drawing, contacts), FORCE_COLOR)

    def _draw_lines(self, name: str, lines: Any, color: tuple[int, int, int]) -> None:
        scene, size, node = self._server.scene, self._size, f"{self._stage.name}/{name}"
        if len(lines) and name.startswith("contacts"):
            look: dict[str, Any] = {"shaft_radius": size / 18, "head_radius": size / 7, "head_length": size / 3}
            self._lines[name] = scene.add_arrows(node, lines, color, **look)
        elif len(lines):
            self._lines[name] = scene.add_line_segments(
                node, np.array(lines), color, thickness=1.5, thickness_units="screen"
            )
        elif name in self._lines:
            self._lines.pop(name).remove()

    async def _drag(self, link: int, event: Any) -> None:
        start, end = (np.subtract(place, self._stage.position) for place in (event.start_position, event.end_position))
        point = transform_points(inverse(self._poses[link]), start) if self.pull is None else self.pull.point
        self.pull = None if event.phase == "end" else Pull(link, point, end)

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
        is_faded, is_shown = (
            any(self._switches.get(name) for name in _INSIDE),
            bool(self._switches.get("Visual shapes")),
        )
        for node, part in zip(self._layers.get("Visual shapes", ()), self._drawing.on_pages, strict=False):
            if isinstance(node, viser.MeshHandle):
                opacity = part.rgba[3] * (0.3 if is_faded else 1.0)
                node.opacity = opacity if opacity < 1 else None
            else:
                node.visible = is_shown and not is_faded
        if is_faded and not self._stand_ins:  # viser cannot fade a textured mesh, so a plain one takes its place.
            painted = [part for part in self._drawing.on_pages if not part.piece.is_plain]
            plain = [replace(p, piece=Piece(p.piece.vertices, p.piece.faces), rgba=_FADED) for p in painted]
            self._stand_ins = self._add_parts("faded", plain)
        for node in self._stand_ins:
            node.visible = is_shown and is_faded

    def _node(self, link: int, *below: object) -> str:
        return "/".join(map(str, (self._stage.name, f"link{link}" if link >= 0 else "world", *below)))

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
            if part.link >= 0:
                cast(viser.MeshHandle, nodes[-1]).on_drag("left", modifier="cmd/ctrl")(partial(self._drag, part.link))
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
        """Labels stand in a column that starts within the first view, each with a line to its link."""
        scene, (center, radius) = self._server.scene, self._drawing.overview
        shown = sorted(labels[:_MOST_LABELS], key=lambda label: -self._poses[label[0], 2, 3])
        top = center + radius * (np.cross(CAMERA_DIRECTION, (0, 0, 0.6)) + np.array([0, 0, 0.9]))
        places = [top - (0, 0, 0.13 * radius * row) for row in range(len(shown) + 1)]
        self._labelled = [(link, place) for (link, _), place in zip(shown, places, strict=False)]
        texts = [text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…" for _, text in shown]
        texts += [f"and {len(labels) - len(shown)} more"] * (len(labels) > len(shown))
        group = scene.add_frame(f"{self._stage.name}/findings", show_axes=False)
        for row, (text, place) in enumerate(zip(texts, places, strict=False)):
            scene.add_label(f"{self._stage.name}/findings/{row}", text, position=place, anchor="bottom-left")
        return [group]

    def _index(self, link: str | None) -> int:
        return -1 if link is None else self._robot.link(link).index


def _placed(pose: Array) -> dict[str, Any]:
    return {"position": pose[:3, 3], "wxyz": quaternion_from_rotation(pose[:3, :3])}
