"""Cycles and couplings that are switched on and off while worlds run."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robosim.diagnostics import unknown_name
from robosim.model.core import description_of
from robosim.robot import Robot
from robosim.spatial import IDENTITY, Array, inverse
from robosim.tables.build import Flattened
from robosim.tables.kinds import CoordinateKind
from robosim.tables.pools import whole_pose

SWITCHES = "Cycle.off", "Coupling.off", "Cycle.second_frame"


class Switches:
    """`rows` gives each of the `SWITCHES` with a first axis of worlds. They are written in place."""

    def __init__(self, flat: Flattened, rows: Callable[[str], Array]) -> None:
        self._flat, self._tree, self._robot = flat, flat.tree, flat.tree.robot
        self._off = {record: rows(f"{record}.off") for record in ("Cycle", "Coupling")}
        self._frames = rows("Cycle.second_frame").reshape(*self._off["Cycle"].shape, 4, 3)

    def are_active(self, name: str) -> NDArray[np.bool_]:
        """One that nothing can move has no row, and counts as active."""
        flags = [self._off[record][:, row] for record, row in self._rows(name).items()]
        return np.asarray(sum(flags, np.zeros(len(self._frames))) == 0)

    def switch(self, name: str, flags: Any, worlds: Any, link_poses: Callable[[], Array] | None) -> None:
        """With `link_poses` (worlds×L×4×4), a cycle that is switched on holds its links as they are."""
        rows, tables = self._rows(name), self._flat.tables
        measured = tables.values("Coordinate", "cycle")[tables.values("Coordinate", "kind") == CoordinateKind.CYCLE]
        if rows.get("Cycle", -1) in measured:
            raise ValueError(f"cycle {name!r} has a limit, spring, damper or friction, and cannot be switched")
        if link_poses and "Coupling" in rows:
            raise ValueError(f"{name!r} is a coupling; only a cycle can take the present pose")
        if link_poses and rows:
            present = self._present_frames(name, rows["Cycle"], link_poses())[worlds]
            before = self._frames[worlds, rows["Cycle"]]
            self._frames[worlds, rows["Cycle"]] = np.where(np.reshape(flags, (-1, 1, 1)), present, before)
        for record, row in rows.items():
            self._off[record][worlds, row] = np.logical_not(flags)

    def present_robot(self) -> Robot:
        """Return the robot with the cycles and couplings that are on in the first world."""
        description, own = description_of(self._robot), self._flat.tables.values("Cycle", "second_frame")
        joints = list(description.joints[: len(description.links)])
        for joint in description.joints[len(joints) :]:
            if (row := self._flat.named.get(("Cycle", joint.name))) is not None and not self._off["Cycle"][0, row]:
                X_BL = self._tree.body_from_link[self._tree.link_index(joint.child)]
                change = inverse(X_BL) @ whole_pose(own[row]) @ inverse(whole_pose(self._frames[0, row])) @ X_BL
                joints.append(
                    replace(joint, joint_from_child_link=joint.joint_from_child_link @ change, index=len(joints))
                )
        couplings = tuple(coupling for coupling in description.couplings if self.are_active(coupling.name)[0])
        return Robot(replace(description, joints=tuple(joints), couplings=couplings))

    def _rows(self, name: str) -> dict[str, int]:
        robot = self._robot
        names = [*robot.shape.joint_names[len(robot.links) :], *(coupling.name for coupling in robot.couplings)]
        if name not in names:
            raise unknown_name("cycle or coupling", name, names)
        return {record: self._flat.named[record, name] for record in self._off if (record, name) in self._flat.named}

    def _present_frames(self, name: str, row: int, poses: Array) -> Array:
        joint, poses = self._robot.joint(name), np.insert(poses, poses.shape[1], IDENTITY, axis=1)
        links = map(self._tree.link_index, (joint.parent, joint.child))
        first, second = (poses[:, link] @ inverse(self._tree.body_from_link[link]) for link in links)
        frames = np.linalg.inv(second) @ first @ whole_pose(self._flat.tables.values("Cycle", "first_frame")[row])
        return np.asarray(frames[:, :3].swapaxes(1, 2))
