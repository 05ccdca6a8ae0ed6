"""Which of a robot's cycles, couplings, tendons and actuators belong to which mechanism."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from robosim.description import Actuator, Coupling, Joint, Tendon
from robosim.model.core import tendon_named
from robosim.model.shape_info import cycle_of
from robosim.robot import Robot
from robosim.tables.pools import BLANK
from robosim.tables.tree import Tree

Element = Joint | Coupling | Tendon | Actuator


@dataclass(slots=True)
class Members:
    cycles: list[Joint] = field(default_factory=list)
    couplings: list[Coupling] = field(default_factory=list)
    tendons: list[Tendon] = field(default_factory=list)
    actuators: list[Actuator] = field(default_factory=list)


def _links_of(robot: Robot, element: Element) -> list[int]:
    if isinstance(element, Joint):
        return list(cycle_of(robot.shape, element.index)[:2])
    if isinstance(element, Tendon):
        return [robot.joint(name).index for name in element.joints]
    if isinstance(element, Actuator):
        names, on_tendons = [element.joint or element.tendon], element.joint is None
    else:
        names, on_tendons = [element.follower, element.leader], element.on_tendons
    if on_tendons:
        return [link for name in names if name for link in _links_of(robot, tendon_named(robot, name))]
    return [robot.joint(name).index for name in names if name]


def _elements(robot: Robot, has_equalities: bool) -> Iterator[tuple[str, Element]]:
    if has_equalities:
        yield from (("cycles", joint) for joint in robot.joints[len(robot.links) :])
        yield from (("couplings", coupling) for coupling in robot.couplings)
    yield from (("tendons", tendon) for tendon in robot.tendons)
    yield from (("actuators", actuator) for actuator in robot.actuators)


def ties_of(robot: Robot, has_equalities: bool) -> list[list[int]]:
    """Return the groups of links that must share a mechanism."""
    return [_links_of(robot, element) for _, element in _elements(robot, has_equalities)]


def members_of(tree: Tree, has_equalities: bool) -> list[Members]:
    """Sort the elements by mechanism. One that nothing can move belongs to none."""
    members = [Members() for _ in tree.mechanisms]
    for kind, element in _elements(tree.robot, has_equalities):
        bodies = {tree.body_of_link[link] for link in _links_of(tree.robot, element)}
        if bodies - {BLANK} and (kind != "cycles" or len(bodies) == 2):
            getattr(members[tree.mechanism_of_body[max(bodies)]], kind).append(element)
    return members
