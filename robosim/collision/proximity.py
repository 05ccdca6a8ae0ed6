"""Distances and overlaps between links at a configuration."""

import threading
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from robosim.description import WORLD
from robosim.kernels.collision.narrow.meshes import approach_mesh
from robosim.kernels.features import collision_stages
from robosim.kernels.language import load_stages
from robosim.kernels.machine import Machine
from robosim.kernels.queries.distances import find_overlaps, measure_links
from robosim.kernels.records.scene import Geom
from robosim.kernels.records.world import World
from robosim.robot import Robot
from robosim.runtime.arguments import check_quaternions
from robosim.spatial import Array
from robosim.tables.build import for_distances
from robosim.tables.pools import BLANK
from robosim.tables.settings import Settings


def links_of_contacts(machine: Machine, contacts: NDArray[np.void]) -> list[tuple[int, int]]:
    """Return the indices of the first and second link of each contact."""
    links = machine.records(Geom)["link"]
    first, second = (links[machine.index_of(Geom, contacts[side])].tolist() for side in ("first", "second"))
    return list(zip(first, second, strict=True))


def link_name(robot: Robot, index: int) -> str:
    return WORLD if index == BLANK else robot.links[index].name


class Proximity:
    def __init__(self, robot: Robot) -> None:
        self._robot, self._lock = robot, threading.Lock()
        self._machine = Machine(for_distances(robot, Settings(self_collision=True)).tables)
        load_stages([find_overlaps, *collision_stages(self._machine.tables)], 1)

    def shift_mocaps(self, shifts: Array) -> None:
        with self._lock:
            self._machine.shift_mocaps(shifts)

    def distance(self, q: Array, first: str, second: str) -> float:
        machine, links = self._machine, [self._link_with_shapes(name) for name in (first, second)]
        with self._lock:
            self._place(q)
            machine.scene["first_link"], machine.scene["second_link"] = links
            load_stages([approach_mesh] if machine.tables.counts.get("Triangle") else [], 1)
            machine.run(measure_links)
            return float(machine.contacts()["gap"].min(initial=np.inf))

    def overlaps(self, q: Array) -> list[tuple[str, str, float]]:
        depths = self._depths(q, 1.0).items()
        return [(link_name(self._robot, a), link_name(self._robot, b), depth) for (a, b), depth in depths]

    def collides(self, q: Array) -> bool:
        return not self._depths(q, 1.0).keys() <= self.overlapping_at_rest

    @cached_property
    def overlapping_at_rest(self) -> set[tuple[int, int]]:
        """The pairs of links of one URDF that touch as it is drawn."""
        groups = [link.collision_group for link in self._robot.links] + [None]
        return {(a, b) for a, b in self._depths(self._robot.rest_pose, -1.0) if groups[a] and groups[a] == groups[b]}

    def _link_with_shapes(self, name: str) -> int:
        is_world = name == WORLD and WORLD not in self._robot.shape.link_names
        index = BLANK if is_world else self._robot.link(name).index
        if index not in self._machine.records(Geom)["link"]:
            raise ValueError(f"link {name!r} has no collision shapes")
        return index

    def _place(self, q: Array) -> None:
        check_quaternions(self._robot, q)
        self._machine.lanes(World, "q")[0, :, 0] = q

    def _depths(self, q: Array, slops: float) -> dict[tuple[int, int], float]:
        """Return the depth of each pair of links that is deeper than so many times the tolerance of contact."""
        with self._lock:
            self._place(q)
            self._machine.run(find_overlaps)
            contacts = self._machine.contacts()
            contacts = contacts[-contacts["gap"].ravel() > slops * contacts["slop"]]
        depths: dict[tuple[int, int], float] = {}
        for links, gap in zip(
            links_of_contacts(self._machine, contacts), contacts["gap"].ravel().tolist(), strict=True
        ):
            pair = min(links), max(links)
            depths[pair] = max(depths.get(pair, -gap), -gap)
        return dict(sorted(depths.items()))
