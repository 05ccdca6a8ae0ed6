"""URDF's `<joint>`, and the `<loop>` of URDF+."""

from math import inf

from robosim.description import Coupling, CycleKind, Joint, JointType
from robosim.formats.urdf.writer.origins import add_origin
from robosim.formats.xml.markup import Element, add, tidy, unless
from robosim.spatial import inverse

_TYPES = {
    JointType.FREE: "floating",
    JointType.REVOLUTE: "revolute",
    JointType.PRISMATIC: "prismatic",
    JointType.FIXED: "fixed",
    CycleKind.BALL: "ball",
    CycleKind.HINGE: "revolute",
    CycleKind.SLIDER: "prismatic",
    CycleKind.WELD: "fixed",
}


def add_joint(root: Element, joint: Joint, mimic: Coupling | None) -> None:
    """Add a joint whose child lies at its frame."""
    kind = _type(joint)
    element = add(root, "joint", name=joint.name, type=kind)
    add(element, "parent", link=joint.parent)
    add(element, "child", link=joint.child)
    add_origin(element, joint.parent_link_from_joint)
    if joint.nv != 1:
        return
    add(element, "axis", xyz=tidy(joint.axis))
    effort, velocity = min(joint.effort_limit, max(map(abs, joint.actuator_range))), joint.velocity_limit
    if kind != "continuous":
        add(element, "limit", lower=joint.lower, upper=joint.upper, effort=effort, velocity=velocity)
    elif (effort, velocity) != (inf, inf):
        add(element, "limit", effort=effort, velocity=velocity)
    if (joint.soft_lower, joint.soft_upper) != (-inf, inf):
        soft = {"soft_lower_limit": joint.soft_lower, "soft_upper_limit": joint.soft_upper}
        add(element, "safety_controller", k_velocity=0, **soft)
    if joint.damping or joint.friction:
        add(element, "dynamics", damping=joint.damping, friction=joint.friction)
    if mimic is not None:
        multiplier = (*mimic.coefficients, 0.0)[1]
        add(element, "mimic", joint=mimic.leader, multiplier=unless(multiplier, 1), offset=unless(mimic.follow(0.0), 0))


def add_loop(root: Element, cycle: Joint) -> None:
    """Add a cycle joint."""
    element = add(root, "loop", name=cycle.name, type=_type(cycle))
    add_origin(add(element, "predecessor", link=cycle.parent), cycle.parent_link_from_joint)
    add_origin(add(element, "successor", link=cycle.child), inverse(cycle.joint_from_child_link))
    if cycle.axis.any():
        add(element, "axis", xyz=tidy(cycle.axis))
    if (cycle.lower, cycle.upper) != (-inf, inf):
        add(element, "limit", lower=cycle.lower, upper=cycle.upper)


def _type(joint: Joint) -> str:
    kind = _TYPES[joint.cycle_kind or joint.type]
    return "continuous" if kind == "revolute" and (joint.lower, joint.upper) == (-inf, inf) else kind
