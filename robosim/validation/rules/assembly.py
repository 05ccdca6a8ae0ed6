"""Rules about how a robot's parts fit together: is each link in its place, and does it move as it must?"""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from robosim.description import Joint, JointType, Link
from robosim.description.phrases import numbers
from robosim.description.registry import Aspect, Family, Problem
from robosim.description.topology import lineage
from robosim.diagnostics import Severity
from robosim.geometry import Shape
from robosim.spatial import Array
from robosim.validation.rules.mimics import mimics_in_order
from robosim.validation.rules.solids import DIRECTIONS
from robosim.validation.rules.subject import Subject, place, shapes_of

rules = Family[Subject]()

_TOUCHING = 0.003  # m
_GRIPPER = re.compile("finger|grip|jaw|knuckle", re.IGNORECASE)


@rules.rule("GEO008", Severity.WARNING, once=True)
def link_detached(subject: Subject) -> Iterator[Problem]:
    """A link's meshes float clear of the link that carries it, in a robot whose other links touch.

    The mesh was exported about another origin than the link's, or the joint's origin or parent is wrong. Gaps under
    1 cm pass, and so do wheels, sliding joints and joints on loops, whose axles and rails are seldom drawn.

        Bad:  an upper arm 0.4 m long, and the elbow at <origin xyz="0 0 0.5"/>
        Good: the elbow at <origin xyz="0 0 0.4"/>
    """
    gaps = {}
    for joint, parent in zip(subject.tree, subject.parents, strict=True) if subject.urdf else ():
        is_hinge = joint.type is JointType.REVOLUTE and joint.name not in subject.on_loops and not _is_wheel(joint)
        if is_hinge and parent >= 0:
            ours, theirs = (_drawn(subject, subject.body_of[index]) for index in (joint.index, parent))
            if ours and theirs:
                gaps[joint] = -(_reach(subject, ours, DIRECTIONS) + _reach(subject, theirs, -DIRECTIONS)).min()
    apart = [joint for joint, gap in gaps.items() if gap > _TOUCHING]
    for joint in apart if len(gaps) >= 4 and len(apart) <= min(2, len(gaps) / 3) else ():
        if gaps[joint] > 0.01:
            message = f"link {joint.child!r} floats {1000 * gaps[joint]:.3g} mm or more clear of {joint.parent!r}"
            hint = f"check the origins of both links' meshes, and the origin and parent of joint {joint.name!r}"
            yield Problem(place(joint, "origin"), joint.child, message, hint, Aspect.SHAPES)


@rules.rule("GEO010", Severity.WARNING)
def one_link_lacks_collision(subject: Subject) -> Iterator[Problem]:
    """One moving link is drawn but has no collision shape, and all the others have one.

    Planners and simulators let it pass through everything. Where several lack one, that is a choice, and passes.
    So does a link that lies within the bounds of its neighbours' collision shapes.

        Bad:  <link name="forearm"><visual>...</visual></link>
        Good: <link name="forearm"><visual>...</visual><collision>...</collision></link>
    """
    drawn = [links for body, links in subject.bodies.items() if body >= 0 and any(link.visuals for link in links)]
    bare = [links for links in drawn if not any(link.collisions for link in links)]
    if not subject.urdf or len(drawn) < 4 or len(bare) != 1 or not (ours := _drawn(subject, bare[0][0].index)):
        return
    link, body = ours[0][0], bare[0][0].index
    near = {subject.body_of[index] for index, parent in enumerate(subject.parents) if subject.body_of[parent] == body}
    near.add(subject.body_of[subject.parents[body]])
    around = [(k, s) for other in near for k in subject.bodies[other] for s in k.collisions if subject.extents[s]]
    is_end = not any(joint.nv for joint in subject.tree[body + 1 : subject.subtree_ends[body]])
    spans = (reach := _reach(subject, ours, DIRECTIONS)) + reach[::-1]
    sticks_out = around and (reach - _reach(subject, around, DIRECTIONS)).max() > 0.01
    is_judged = not subject.doubts.cover(link.name, Aspect.SHAPES)
    if is_judged and (sticks_out or (not is_end and spans.max() > 0.15 * subject.size)):
        message = f"link {link.name!r} is the only moving one that is drawn and has no collision shape"
        yield Problem(link.source, link.name, message, "add a <collision> like its <visual>")


@rules.rule("GEO011", Severity.WARNING, once=True)
def wheel_off_its_axle(subject: Subject) -> Iterator[Problem]:
    """A wheel's cylinder does not lie along its joint's axis, so it tumbles.

    A cylinder lies along z until it is turned. Wheels are known by their names, and by having no limits.

        Bad:  <axis xyz="0 1 0"/> ... <origin rpy="0 0 0"/> <cylinder radius="0.1" length="0.04"/>
        Good: <axis xyz="0 1 0"/> ... <origin rpy="1.5708 0 0"/> <cylinder radius="0.1" length="0.04"/>
    """
    for link, joint in zip(subject.links, subject.tree, strict=True):
        is_last = subject.subtree_ends[link.index] == link.index + 1
        if _is_wheel(joint) and is_last and len(link.collisions) == 1 and subject.shapes_are_trusted(link):
            shape, axle = link.collisions[0], joint.joint_from_child_link[:3, :3].T @ joint.axis
            if shape.kind.value == "cylinder" and abs(axle @ (along := shape.link_from_shape[:3, 2])) < 0.99:
                message = f"wheel {link.name!r} turns about {numbers(axle.round(2))}"
                message += f", but its cylinder lies along {numbers(along.round(2))}"
                yield Problem(shape.source, link.name, message, "turn the cylinder, or mend the axis", Aspect.SHAPES)


@rules.rule("GEO012", Severity.WARNING)
def joints_on_one_line(subject: Subject) -> Iterator[Problem]:
    """Two driven joints in a row of an arm turn about one and the same line, so the second adds no motion.

    An `<axis>` was copied from the joint before, or was left out. Chains of fewer than five joints pass, and so does
    the motor of a gripper.

        Bad:  joint_4 with <axis xyz="1 0 0"/>, and joint_5 with <origin xyz="0.4 0 0"/> <axis xyz="1 0 0"/>
        Good: joint_5 with <axis xyz="0 1 0"/>
    """
    passive = subject.followers | subject.on_loops | set(filter(_GRIPPER.search, subject.joint_named))
    hinges = {j.index: j for j in subject.tree if j.type is JointType.REVOLUTE and j.name not in passive}
    for index, second in hinges.items() if subject.robot and subject.urdf else ():
        first = hinges.get(subject.body_of[subject.parents[index]]) if subject.parents[index] >= 0 else None
        if first is None or not all(shapes_of(subject.links[joint.index]) for joint in (first, second)):
            continue
        X_WA, X_WB = (subject.joint_frame(joint) for joint in (first, second))
        others = [X_WB[:3, :3] @ second.axis, X_WB[:3, 3] - X_WA[:3, 3]]
        if np.abs(np.cross(X_WA[:3, :3] @ first.axis, others)).max() < 1e-3:
            chain = (*lineage(subject.parents, index), *range(index + 1, subject.subtree_ends[index]))
            if sum(link in hinges for link in chain) >= 5:
                message = f"joint {second.name!r} turns about the same line as {first.name!r} before it"
                yield Problem(place(second, "axis"), second.name, message, "check the axes of both")


@rules.rule("PHY006", Severity.WARNING)
def fingers_move_together(subject: Subject) -> Iterator[Problem]:
    """A mimic moves a gripper's two fingers the same way, so they never close.

    The multiplier or one axis has the wrong sign. Fingers are known by their names: a pair that slides on one
    link, or a left and a right that turn on one.

        Bad:  both with <axis xyz="0 1 0"/>, and <mimic joint="left_finger"/>
        Good: both with <axis xyz="0 1 0"/>, and <mimic joint="left_finger" multiplier="-1"/>
    """
    for mimic in mimics_in_order(subject.robot) if subject.robot and subject.urdf else ():
        a, b = subject.joint_named[str(mimic.leader)], subject.joint_named[mimic.follower]
        are_sides = a.name.lower().replace("left", "right") == b.name.lower().replace("left", "right")
        are_pair = a.type is b.type and a.parent == b.parent and (are_sides or a.type is JointType.PRISMATIC)
        if are_pair and _GRIPPER.search(a.name) and _GRIPPER.search(b.name):
            ours, theirs = (joint.parent_link_from_joint[:3, :3] @ joint.axis for joint in (a, b))
            if mimic.coefficients[1] * ours @ theirs > 0.99:
                message = f"joint {b.name!r} moves the same way as {a.name!r}, so the fingers never close"
                hint = "change the sign of the multiplier, or of one axis"
                yield Problem(place(b, "mimic"), b.name, message, hint, Aspect.RANGE)


def _is_wheel(joint: Joint) -> bool:
    return joint.type is JointType.REVOLUTE and joint.upper - joint.lower > 999 and "wheel" in str(joint.child).lower()


def _drawn(subject: Subject, body: int) -> list[tuple[Link, Shape]]:
    """Return a body's visuals with their links; none unless some are meshes and all can be relied on."""
    links = subject.bodies[body]
    shapes = [(link, shape) for link in links for shape in link.visuals]
    is_known = any(shape.mesh for _, shape in shapes) and all(map(subject.shapes_are_trusted, links))
    return shapes if is_known else []


def _reach(subject: Subject, shapes: Sequence[tuple[Link, Shape]], directions: Array) -> Array:
    """Return how far the shapes reach at rest along unit directions (n×3) of the root's frame, in m."""
    assert subject.robot is not None
    poses = subject.robot.shape.root_from_links_at_rest
    placed = ((poses[link.index], subject.solid(shape)) for link, shape in shapes)
    return np.asarray(np.max([s.support(directions @ X[:3, :3]) + directions @ X[:3, 3] for X, s in placed], axis=0))
