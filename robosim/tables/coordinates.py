"""The coordinates of one mechanism, each made when it is first asked for."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from robosim.description import Actuator, Joint, JointType, Site, Tendon
from robosim.model.cables import actuator_arms, crossed_joints, places_of, stretches_of, tendon_terms, thrust_joints
from robosim.spatial import Array
from robosim.tables.bodies import add_frame
from robosim.tables.kinds import ClosureKind, CoordinateKind
from robosim.tables.pools import Pools, Span
from robosim.tables.tree import Tree


class Coordinate(NamedTuple):
    """A row's index, and how much of the coordinate counts as one radian."""

    row: int
    scale: float


class Coordinates:
    def __init__(self, pools: Pools, tree: Tree, mechanism: int) -> None:
        self.pools, self.tree, self.bodies = pools, tree, tree.mechanisms[mechanism]
        self.mechanism = mechanism
        self.measures_rotations = False
        self._made: dict[object, Coordinate] = {}

    def dofs_of(self, joint: Joint) -> range:
        return self.tree.dofs_of(self.tree.body_of_link[joint.index])

    def of_joint(self, joint: Joint, offset: int = 0) -> Coordinate:
        return self.of_sum(joint, {self.dofs_of(joint)[offset]: 1.0}, key=(joint.name, offset))

    def of_tendon(self, tendon: Tendon) -> Coordinate:
        if tendon.path:
            return self._made.get(tendon.name) or self._of_cable(tendon)
        terms: dict[int, float] = {}
        for name, coefficient in zip(tendon.joints, tendon.coefficients, strict=True):
            dof = self.dofs_of(self.tree.robot.joint(name))[0]
            terms[dof] = terms.get(dof, 0.0) + coefficient
        return self.of_sum(None, terms, key=tendon.name)

    def _of_cable(self, tendon: Tendon) -> Coordinate:
        robot, pools, start = self.tree.robot, self.pools, self.pools.count("CableSegment")
        for *ends, share, wrap_geom, side in stretches_of(robot, tendon):
            fields: dict[str, Any] = dict(zip(("start", "end"), map(self._frame, ends), strict=True))
            if wrap_geom:
                fields |= {
                    "wrap_geom": self._frame(wrap_geom),
                    "radius": wrap_geom.size[0],
                    "is_cylinder": wrap_geom.kind.value == "cylinder",
                }
                fields["side"] = self._frame(side) if side else fields["wrap_geom"]
            pools.add("CableSegment", share=share, **fields)
        length, arms = tendon_terms(robot, robot.rest_pose, tendon)
        kind = {"kind": int(CoordinateKind.CABLE), "segments": pools.since("CableSegment", start)}
        row = self.of_sum(None, self._terms(crossed_joints(robot, tendon), arms), **kind).row
        pools.rows["Mechanism"][self.mechanism]["has_cables"] = True
        return self._made.setdefault(tendon.name, Coordinate(row, length or 1.0))

    def of_thruster(self, actuator: Actuator) -> Coordinate:
        robot = self.tree.robot
        frames = [self._frame(places_of(robot)("site", n)) for n in (actuator.site, actuator.reference_site) if n]
        stretch = Span(self.pools.add("CableSegment", start=frames[0], end=frames[-1]), 1)
        terms = self._terms(thrust_joints(robot, actuator), actuator_arms(robot, robot.rest_pose, actuator))
        return self.of_sum(
            None, terms, kind=int(CoordinateKind.THRUST), segments=stretch, gear=np.roll(actuator.gear, 3)
        )

    def _frame(self, site: Site) -> int:
        return add_frame(self.pools, self.tree, site)

    def _terms(self, joints: Iterable[int], arms: Array) -> dict[int, float]:
        dofs = (dof for index in joints for dof in self.dofs_of(self.tree.robot.joints[index]))
        return {dof: arms[self.pools.rows["Dof"][dof]["v_index"]] for dof in dofs}

    def of_cone(self, joint: Joint) -> Coordinate:
        return self.of_sum(joint, dict.fromkeys(self.dofs_of(joint), 1.0), kind=int(CoordinateKind.CONE))

    def of_cycle(self, cycle: int) -> Coordinate:
        """Return the angle or the travel that a hinge or slider cycle leaves free."""
        row = self.pools.rows["Cycle"][cycle]
        first, second = (self.tree.dofs_above(row[side]) for side in ("first", "second"))
        made = self.of_sum(None, dict.fromkeys(first ^ second, 1.0), kind=int(CoordinateKind.CYCLE), cycle=cycle)
        for term in self.pools.rows["Term"][-len(first ^ second) :]:
            term["moves_second"] = term["dof"] in second
        return Coordinate(made.row, row["length"] if row["kind"] == ClosureKind.SLIDER else 1.0)

    def of_sum(self, joint: Joint | None, terms: dict[int, float], key: object = None, **fields: Any) -> Coordinate:
        """Return the coordinate with these coefficients by dof. `joint` is their joint, if they have just one."""
        if key is not None and key in self._made:
            return self._made[key]
        start, dofs = self.pools.count("Term"), self.pools.rows["Dof"]
        for dof, coefficient in sorted(terms.items()):
            self.pools.add("Term", dof=dof, coefficient=coefficient)
        row = self.pools.add("Coordinate", terms=self.pools.since("Term", start), **fields)
        self._made[key] = Coordinate(row, max([0, *(abs(c) * dofs[dof]["scale"] for dof, c in terms.items())]) or 1.0)
        self.measures_rotations |= joint is not None and joint.nv > 1
        return self._made[key]

    def add_spring(self, coordinate: Coordinate, stiffness: float, slack: tuple[float, float]) -> None:
        self.pools.rows["Coordinate"][coordinate.row].update(
            stiffness=stiffness, slack_lower=slack[0], slack_upper=slack[1]
        )

    def spring_rests(self, joint: Joint) -> Iterable[float]:
        """Return where the spring on each of a joint's dofs rests. Rotations of a ball count from the rest pose."""
        if self.tree.type_of(joint) is JointType.FREE:
            return [*self.tree.robot.rest_pose[joint.q_index : joint.q_index + 3], 0.0, 0.0, 0.0]
        return [joint.spring_rest] if joint.nv == 1 else [0.0] * joint.nv
