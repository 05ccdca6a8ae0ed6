"""The rows of what contact sensors, distance sensors and rangefinders look at."""

from functools import cached_property
from typing import Any

import numpy as np

from robosim.description import Camera, Reference, Sensor
from robosim.description.sensing import SENSOR_KINDS, pixel_rays
from robosim.description.topology import subtree_of
from robosim.geometry import Shape
from robosim.model.cables import places_of
from robosim.model.core import description_of
from robosim.spatial import Array, transform
from robosim.tables.geoms import add_scratch, mesh_fields, shape_fields
from robosim.tables.pools import BLANK, Pools, Span, flat_pose
from robosim.tables.rays import add_targets, ray_targets, shapes_of
from robosim.tables.tree import Tree

_ALONG_Z = np.array([[0.0, 0.0, 0.0, 0.0, 0.0, 1.0]])


class SensedShapes:
    def __init__(self, pools: Pools, tree: Tree, has_ground: bool) -> None:
        self._pools, self._tree, self._has_ground = pools, tree, has_ground
        self._groups: dict[Reference, Span] = {}

    def all(self) -> Span:
        return self._pools.since("SensedShape", 0)

    def fields_of(self, sensor: Sensor) -> dict[str, Any]:
        subject, reference = sensor.subject, sensor.reference
        if sensor.kind == "contact":
            return {"first_side": self._side(subject), "second_side": self._side(reference)}
        if sensor.kind == "rangefinder" and subject:
            rays = _ALONG_Z
            if subject.kind == "camera":
                camera = self._camera(subject)
                rays = pixel_rays(camera.intrinsic_matrix(), camera.resolution, camera.is_orthographic)
            return {
                "shapes": self._targets,
                "rays": self._pools.add_many("Ray", origin=rays[:, :3], direction=rays[:, 3:]),
            }
        if sensor.kind == "camprojection" and reference:
            (fx, _, cx), (_, fy, cy), _ = self._camera(reference).intrinsic_matrix()
            return {"focal_length": (fx, fy, 0.0), "principal_point": (cx + 0.5, cy + 0.5, 0.0)}
        if SENSOR_KINDS[sensor.kind].measures == "shapes" and subject and reference:
            shapes = {"shapes": self._group(subject), "other_shapes": self._group(reference)}
            return shapes | {"scratch": self._scratch, "reach": sensor.cutoff, "cutoff": np.inf}
        return {}

    def _camera(self, reference: Reference) -> Camera:
        return next(camera for camera in self._tree.robot.cameras if camera.name == reference.name)

    def _link_of(self, reference: Reference) -> int:
        return self._tree.link_index(places_of(self._tree.robot)(*reference).link)

    def _side(self, reference: Reference | None) -> int:
        pools, robot = self._pools, self._tree.robot
        links, geoms = range(BLANK, len(robot.links)), range(pools.count("Geom"))
        if reference and reference.kind == "shape":
            parts = [index for index in geoms if pools.elements["Geom", index].name == reference.name]
            geoms = range(parts[0], parts[-1] + 1) if parts else range(0)
        elif reference and reference.is_link:
            link = self._link_of(reference)
            links = range(link, subtree_of(robot.shape.parents, link).stop if reference.kind == "subtree" else link + 1)
        bounds = {"first_link": links.start, "last_link": links.stop - 1}
        return pools.add("ContactSide", **bounds, first_geom=geoms.start, last_geom=geoms.stop - 1)

    @cached_property
    def _scratch(self) -> int:
        return add_scratch(self._pools, has_triangles=True)

    @cached_property
    def _targets(self) -> Span:
        targets, start = list(ray_targets(self._tree.robot, self._has_ground, frozenset())), self.all().length
        for target, (solid, link_from_solid) in zip(targets, add_targets(self._pools, targets), strict=True):
            self._add(target.link, link_from_solid, solid)
        return self._pools.since("SensedShape", start)

    def _group(self, reference: Reference) -> Span:
        """Return a site, a shape, or all shapes of a link, as they would collide."""
        if reference not in self._groups:
            pools, robot, link, start = self._pools, self._tree.robot, self._link_of(reference), self.all().length
            if reference.kind == "site":
                site = places_of(robot)(*reference)
                shapes = [Shape(site.kind, site.size, site.link_from_site, source=site.source)]
            else:
                own = description_of(robot).world if link == BLANK else robot.links[link]
                named = [shape for shape in own.collisions + own.visuals if shape.name == reference.name]
                shapes = shapes_of(own) if reference.is_link else named[:1]
            for shape in shapes:
                is_fixed = self._tree.body_of_link[link] == BLANK
                for fields in mesh_fields(pools, shape, shape.mesh, is_fixed) if shape.mesh else [shape_fields(shape)]:
                    pose = shape.link_from_shape @ transform(position=fields.pop("center", None))
                    self._add(link, pose, pools.add("Solid", index=pools.count("Solid"), **fields))
            self._groups[reference] = pools.since("SensedShape", start)
        return self._groups[reference]

    def _add(self, link: int, link_from_solid: Array, solid: int) -> None:
        frame = flat_pose(self._tree.body_from_link[link] @ link_from_solid)
        self._pools.add("SensedShape", link=link, body=self._tree.row_of_link(link), frame=frame, solid=solid)
