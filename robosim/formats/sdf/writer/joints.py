"""SDFormat's `<joint>`, for joints of the tree and cycles alike."""

from dataclasses import replace
from math import inf

from robosim.description import WORLD, Coupling, CycleKind, Joint, JointType
from robosim.description.linkage import travel
from robosim.formats.losses import LEFT_OUT, Losses
from robosim.formats.mimics import mimics_of
from robosim.formats.sdf.writer.layout import Layout
from robosim.formats.sdf.writer.values import add_pose, add_values
from robosim.formats.xml.markup import Element, add, tidy
from robosim.model.kinematics import cycle_frames
from robosim.spatial import inverse

_TYPES = {
    JointType.REVOLUTE: "revolute",
    JointType.PRISMATIC: "prismatic",
    JointType.SPHERICAL: "ball",
    JointType.FIXED: "fixed",
    CycleKind.HINGE: "revolute",
    CycleKind.SLIDER: "prismatic",
    CycleKind.BALL: "ball",
    CycleKind.WELD: "fixed",
}


def add_joints(model: Element, layout: Layout, losses: Losses) -> None:
    """Add the joints. A link that none holds is free, and cycles come last, so that they are read back as cycles."""
    robot, mimics = layout.robot, mimics_of(layout.robot, "SDFormat", losses)
    if layout.ground:
        mount = Joint(f"{layout.ground.name}_fixed", JointType.FIXED, None, None)
        element = add(model, "joint", name=layout.name("joint", mount), type="fixed")
        add_values(element, parent=WORLD, child=layout.attached_to(None))
    for joint in robot.joints:
        zero = layout.zero(joint)
        if joint.cycle_kind:
            X_WA, X_WB = cycle_frames(robot, layout.poses, joint)
            zero = travel(joint, inverse(X_WA) @ X_WB) if joint.axis.any() else 0.0
            if layout.end(joint.child) == WORLD:  # The world may only be a parent.
                X_JP = inverse(joint.parent_link_from_joint)
                joint = replace(joint, parent=None, child=joint.parent, joint_from_child_link=X_JP, axis=-joint.axis)
        if joint.type is not JointType.FREE and layout.end(joint.child) != WORLD:
            _add_joint(model, joint, zero, layout, mimics.get(joint.name))
    named = [j for j in robot.joints if j.type is JointType.FREE and j.name.rpartition("::")[2] != "root_joint"]
    losses.add(LEFT_OUT, "SDFormat has no joint for a free body, and so no name for", named)


def _add_joint(model: Element, joint: Joint, zero: float, layout: Layout, mimic: Coupling | None) -> None:
    element = add(model, "joint", name=layout.name("joint", joint), type=_TYPES[joint.cycle_kind or joint.type])
    add_pose(element, inverse(joint.joint_from_child_link))
    add_values(element, parent=layout.end(joint.parent), child=layout.end(joint.child))
    if joint.cycle_kind:
        add_values(element, "physics", "simbody", must_be_loop_joint=True)
    dynamics = {"damping": joint.damping, "friction": joint.friction, "spring_stiffness": joint.stiffness}
    if joint.axis.any():
        add_values(element, "axis", xyz=tidy(joint.axis))
        limits = {"lower": joint.lower - zero, "upper": joint.upper - zero, "velocity": joint.velocity_limit}
        limits["effort"] = min(joint.effort_limit, max(map(abs, joint.actuator_range)))
        add_values(element, "axis", "limit", **{name: x if abs(x) != inf else None for name, x in limits.items()})
        dynamics["spring_reference"] = joint.spring_rest - zero if joint.stiffness else 0.0
    elif joint.type is JointType.SPHERICAL and joint.upper < inf:
        add_values(element, "axis", "limit", lower=-joint.upper, upper=joint.upper)
    add_values(element, "axis", "dynamics", **{name: value or None for name, value in dynamics.items()})
    if mimic is not None:
        leader = layout.robot.joint(str(mimic.leader))
        following = add(element.find("axis"), "mimic", joint=layout.name("joint", leader))
        line = {"multiplier": (*mimic.coefficients, 0.0)[1], "offset": mimic.follow(layout.zero(leader)) - zero}
        add_values(following, **line, reference=0)
