"""Joints."""

from dataclasses import replace

from robosim.description import Joint, JointType, codes
from robosim.diagnostics import Finding
from robosim.formats.mjcf.attributes import read_attributes
from robosim.formats.mjcf.reader.elements import Element
from robosim.formats.mjcf.reader.orientations import Z_AXIS
from robosim.formats.mjcf.reader.ranges import read_linear, read_range
from robosim.spatial import IDENTITY, Array, frozen, transform, transform_points

_TYPES = {
    "hinge": JointType.REVOLUTE,
    "slide": JointType.PRISMATIC,
    "ball": JointType.SPHERICAL,
    "free": JointType.FREE,
}


def read_joint(element: Element, placement: Array, findings: list[Finding]) -> Joint:
    """Return a joint between two frames that both coincide with its body's at rest. It has no links yet."""
    fields, compiler = element.fields(findings, "joint"), element.compiler
    if element.tag == "freejoint":
        if element.attributes.get("align") == "true":
            message = "align is ignored: the body keeps its frame as written, so its q differs from MuJoCo's"
            fields.report(codes.IGNORED_ELEMENT, element.source, message, "remove it")
        return Joint(element.name, JointType.FREE, None, None, source=element.source)
    joint_type = _TYPES[fields.choice(element, "type", _TYPES, "hinge")]
    linear = {name: read_linear(element, name, fields) for name in ("damping", "stiffness")}
    sources = {"limit": element.source_of("range")} if "range" in element.attributes else {}
    values = read_attributes(Joint, element, fields, **linear)
    joint = Joint(element.name, joint_type, None, None, source=element.source, sources=sources, **values)
    if joint_type is JointType.FREE:
        return joint
    anchor = transform_points(placement, fields.triple(element, "pos"))
    if anchor.any():
        X_BJ, X_JB = frozen(transform(position=anchor)), frozen(transform(position=-anchor))
    else:
        X_BJ = X_JB = IDENTITY
    joint = replace(joint, parent_link_from_joint=X_BJ, joint_from_child_link=X_JB)
    unit = 1.0 if joint_type is JointType.PRISMATIC else compiler.angle
    lower, upper = (bound * unit for bound in read_range(element, "", fields, compiler.auto_limits))
    if joint_type is JointType.SPHERICAL:
        return replace(joint, lower=-upper, upper=upper)
    actuator_range = read_range(element, "actuatorfrc", fields, compiler.auto_limits)
    return replace(
        joint,
        axis=frozen(placement[:3, :3] @ fields.axis(element, "axis", Z_AXIS, should_be_unit=False)),
        lower=lower,
        upper=upper,
        effort_limit=max(map(abs, actuator_range)),
        actuator_range=actuator_range,
        reference=fields.number(element, "ref") * unit,
        spring_rest=fields.number(element, "springref") * unit,
    )
