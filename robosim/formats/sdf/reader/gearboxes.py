"""Gearbox joints, as couplings between the hinges that let their two links turn."""

from dataclasses import replace

from robosim.description import Coupling, Description, Joint, JointType, Tendon, codes
from robosim.description.topology import poses_at_rest
from robosim.formats.sdf.reader.joints import JointReader
from robosim.formats.sdf.reader.values import values
from robosim.formats.xml.fields import Fields
from robosim.spatial import Array

_PARALLEL = 1 - 1e-4  # Files round their angles to two or three digits.


def with_gearboxes(description: Description, reader: JointReader) -> Description:
    """Return the description with θ₂ = −ratio θ₁ for each gearbox, where both count from its reference body."""
    if not reader.gearboxes:
        return description
    above = {joint.child: joint for joint in description.joints if joint.type is not JointType.CYCLE}
    poses, couplings, tendons = poses_at_rest(description.joints), [], list[Tendon]()
    for part in reader.gearboxes:
        name, source, fields = part.frame.name, part.node.source, Fields(reader.findings, "joint", part.frame.name)
        reference, R_WJ = reader.link(part, "gearbox_reference_body"), reader.frames.pose(part.frame)[:3, :3]
        first, second = (
            _angle(reference, reader.link(part, end), R_WJ @ reader.direction(part, axis, fields), above, poses)
            for end, axis in (("parent", "axis"), ("child", "axis2"))
        )
        ratio = -fields.number(values(part.node), "gearbox_ratio", 1.0)
        if not first or not second or first.keys() == second.keys():
            message = "the gearbox is not simulated: its links must each turn on hinges that lie along its axes"
            fields.report(codes.NOT_SIMULATED, source, message, "check its axes and its gearbox_reference_body")
        elif len(first) == len(second) == 1:
            ((leader, leading),), ((follower, following),) = first.items(), second.items()
            couplings.append(Coupling(name, follower, leader, (0.0, ratio * leading * following), source=source))
        else:
            for end, terms in (("parent", first), ("child", second)):
                tendons.append(Tendon(f"{name}_{end}", tuple(terms), tuple(terms.values()), source=source))
            couplings.append(Coupling(name, f"{name}_child", f"{name}_parent", (0.0, ratio), 0.0, True, source))
    return replace(description, couplings=(*description.couplings, *couplings), tendons=tuple(tendons))


def _angle(
    start: str | None, end: str | None, axis_W: Array, above: dict[str | None, Joint], poses: dict[str | None, Array]
) -> dict[str, float]:
    """Return the signs with which hinges add up to the angle of one link against another; none if they do not."""
    signs: dict[Joint, float] = {}
    for link, sign in ((end, 1.0), (start, -1.0)):
        while link in above and link in poses:
            signs[above[link]] = signs.get(above[link], 0.0) + sign
            link = above[link].parent
    terms = {}
    for joint, sign in signs.items():
        if sign and joint.nv and joint.type is not JointType.PRISMATIC:
            along = float(axis_W @ (poses[joint.parent] @ joint.parent_link_from_joint)[:3, :3] @ joint.axis)
            if abs(along) < _PARALLEL:
                return {}
            terms[joint.name] = sign if along > 0 else -sign
    return terms
