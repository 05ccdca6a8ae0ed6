"""Which of a robot's cycles, couplings, tendons and actuators belong to which mechanism."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from robosim.description import Actuator, Coupling, CycleKind, Joint, Tendon
from robosim.model.cables import actuator_joints, tendon_joints
from robosim.model.core import tendon_named
from robosim.model.shape_info import cycle_of
from robosim.robot import Robot
from robosim.tables.pools import BLANK
from robosim.tables.tree import Tree

Element = Joint | Coupling | Tendon | Actuator
_MOCAP_WELD_KINDS = CycleKind.WELD, CycleKind.BALL


@dataclass(slots=True)
class Members:
    cycles: list[Joint] = field(default_factory=list)
    mocap_welds: list[Joint] = field(default_factory=list)
    couplings: list[Coupling] = field(default_factory=list)
    tendons: list[Tendon] = field(default_factory=list)
    actuators: list[Actuator] = field(default_factory=list)


def _links_of(robot: Robot, element: Element) -> list[int]:
    if isinstance(element, Joint):
        return list(cycle_of(robot.shape, element.index)[:2])
    if isinstance(element, Tendon):
        return sorted(tendon_joints(robot, element))
    if isinstance(element, Actuator):
        return sorted(actuator_joints(robot, element))
    names = [name for name in (element.follower, element.leader) if name]
    if element.on_tendons:
        return [link for name in names for link in tendon_joints(robot, tendon_named(robot, name))]
    return [robot.joint(name).index for name in names]


def _elements(robot: Robot, has_equalities: bool) -> Iterator[tuple[str, Element]]:
    if has_equalities:
        yield from (("cycles", joint) for joint in robot.joints[len(robot.links) :])
        yield from (("couplings", coupling) for coupling in robot.couplings)
    yield from (("tendons", tendon) for tendon in robot.tendons)
    yield from (("actuators", actuator) for actuator in robot.actuators)


def ties_of(robot: Robot, has_equalities: bool) -> list[list[int]]:
    """Return the groups of links that must share a mechanism."""
    return [_links_of(robot, element) for _, element in _elements(robot, has_equalities)]


def members_of(tree: Tree, has_equalities: bool, has_mocap_welds: bool = False) -> list[Members]:
    """Sort the elements by mechanism. One that nothing can move belongs to none."""
    members = [Members() for _ in tree.mechanisms]
    for kind, element in _elements(tree.robot, has_equalities):
        links = _links_of(tree.robot, element)
        bodies = {tree.body_of_link[link] for link in links}
        if bodies - {BLANK} and (kind != "cycles" or len(bodies) == 2):
            has_mocap = any(tree.mocap_of_row(tree.row_of_link(link)) != BLANK for link in links)
            is_mocap_weld = has_mocap_welds and has_mocap and getattr(element, "cycle_kind", None) in _MOCAP_WELD_KINDS
            getattr(members[tree.mechanism_of_body[max(bodies)]], "mocap_welds" if is_mocap_weld else kind).append(
                element
            )
    return members
