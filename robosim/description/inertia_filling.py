"""Estimates for the inertia that a file lacks."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from robosim.description import codes
from robosim.description.document import Description
from robosim.description.topology import depth_first, moving_links
from robosim.description.tree import Joint, JointType, Link
from robosim.diagnostics import DescriptionError, Finding
from robosim.geometry.mass import MassProperties, combined
from robosim.geometry.primitives import Capsule, Sphere
from robosim.geometry.tessellation import in_link_frame
from robosim.spatial import IDENTITY, ZERO_VECTOR, Array, frozen, rotation_with_z, transform, transform_points

_DENSITY = 1000.0  # kg/m³: between a hollow metal link and a solid plastic one, and MuJoCo's default.
_STAND_IN_RADIUS = 0.02  # m: the ball that a link with no usable shape is taken for.
_SLENDERNESS = 0.1  # The radius of the rod that a longer one is taken for, as a share of its length.
_ROUNDING = 0.01  # A thin plate lies on the bound of the triangle inequality, and files round their numbers.
_ENVELOPED = 0.5  # The share of the smaller of two links' bounding boxes that must lie in the other.
_SINGULAR = 1e-14


def with_inertia_filled(description: Description) -> Description:
    """Return a sound description in which every moving link has a possible inertia, and a finding for each estimate.

    A mass that is given is kept. A massless link that is drawn with no shapes stays a mere frame, unless it has
    a joint of its own that is free, would have nothing to move, or lies at a distance from the next. An
    envelope stays massless too.
    """
    moving = moving_links(description.joints)
    links = {link.name: link for link in description.links}
    above = {joint.child: joint for joint in description.joints if joint.type is not JointType.CYCLE}
    findings = []
    loaded: set[str | None] = set()  # The links that have mass somewhere below them.
    weighted: set[str | None] = set()  # Those that have mass fixed to them.
    ends: dict[str | None, list[Array]] = defaultdict(list)  # Where each link holds its children.
    for joint in reversed(depth_first(description.joints)):
        link = links[str(joint.child)]
        if link.name in moving and not _is_possible(link) and not _is_envelope(link, above, links):
            span = max(ends[link.name], key=np.linalg.norm, default=ZERO_VECTOR)
            is_frame = link.name in loaded and (link.is_filler or not (span.any() or joint.type is JointType.FREE))
            is_body = bool(link.visuals or link.collisions) or (joint.nv > 0 and not is_frame)
            needs_mass = bool(link.mass) or (is_body and link.name not in weighted)
            if estimate := _estimate(link, needs_mass, span):
                links[link.name], finding = _filled(link, *estimate)
                findings.append(finding)
        ends[joint.parent].append(joint.parent_link_from_joint[:3, 3])
        if links[link.name].mass or link.name in loaded:
            loaded.add(joint.parent)
        if not joint.nv and (links[link.name].mass or link.name in weighted):
            weighted.add(joint.parent)
    return replace(description, links=tuple(links.values()), findings=(*description.findings, *findings[::-1]))


def _is_possible(link: Link) -> bool:
    low, middle, high = np.linalg.eigvalsh(link.inertia)
    return bool(link.mass > 0 and low > _SINGULAR * abs(high) and high <= (low + middle) * (1 + _ROUNDING))


def _is_envelope(link: Link, above: Mapping[str | None, Joint], links: Mapping[str, Link]) -> bool:
    """Return whether a link is only collision shapes that are welded around, or into, the shapes of another."""
    if link.mass or link.visuals or not link.collisions:
        return False
    host, host_from_link = link, IDENTITY
    while host is link or not (host.visuals or host.collisions):
        joint = above[host.name]
        if joint.nv or joint.parent is None:
            return False
        host_from_link = joint.parent_link_from_joint @ joint.joint_from_child_link @ host_from_link
        host = links[joint.parent]
    try:
        own, other = link.collision_mesh, in_link_frame(host.collisions or host.visuals)
    except DescriptionError:
        return not any(shape.mesh for shape in link.collisions)  # Primitives on a link whose mesh is missing.
    assert own is not None and other is not None
    points = transform_points(host_from_link, own.vertices)
    boxes = np.array([[points.min(axis=0), points.max(axis=0)], other.bounds])
    shared = (boxes[:, 1].min(axis=0) - boxes[:, 0].max(axis=0)).clip(min=0).prod()
    return bool(shared > _ENVELOPED * np.ptp(boxes, axis=1).prod(axis=1).min())


def _filled(link: Link, body: MassProperties, origin: str) -> tuple[Link, Finding]:
    what = "inertia was" if link.mass > 0 else f"mass ({body.mass:.3g} kg) and inertia were"
    message = f"link {link.name!r}: its {what} estimated from {origin}"
    source = link.sources.get("inertial", link.source)
    finding = codes.ESTIMATED_INERTIA.at(source, message, "put measured values in the file", link.name)
    return replace(link, mass=body.mass, center_of_mass=frozen(body.center), inertia=frozen(body.inertia)), finding


def _estimate(link: Link, needs_mass: bool, span: Array) -> tuple[MassProperties, str] | None:
    """Return the link's estimated properties, and what they come from."""
    solid, origin = _solid(link)
    if not solid.mass:
        if not needs_mass:
            return None
        solid, stand_in = _stand_in(span)
        origin = f"{stand_in}, as {origin}"
    if link.mass <= 0:
        return solid.scaled(_DENSITY), f"{origin}, at {_DENSITY:g} kg/m³"
    # An origin left at zero is more often a placeholder than a measurement.
    center = link.center_of_mass if link.center_of_mass.any() else solid.center
    return MassProperties(link.mass, center, solid.inertia * (link.mass / solid.mass)), origin


def _stand_in(span: Array) -> tuple[MassProperties, str]:
    """Return a rod from a link's origin to its farthest joint, or else a ball, at unit density."""
    length = float(np.linalg.norm(span))
    if not length:
        return Sphere.of(_STAND_IN_RADIUS).solid(), f"a ball of radius {_STAND_IN_RADIUS:g} m"
    radius = max(_SLENDERNESS * length, _STAND_IN_RADIUS)
    rod = Capsule.of(radius, length / 2).solid()
    return rod.moved(
        transform(rotation_with_z(span / length), span / 2)
    ), f"a rod of radius {radius:.2g} m to its next joint"


def _solid(link: Link) -> tuple[MassProperties, str]:
    """Return the link's shapes at unit density and their name, or nothing and the reason."""
    reason = "it has no shapes with a volume"
    for shapes, name in ((link.collisions, "its collision shapes"), (link.visuals, "its visual shapes")):
        try:
            solid = combined(shape.mass_properties() for shape in shapes)
        except DescriptionError as error:
            reason = error.findings[0].message
        else:
            if solid.mass > 0:
                return solid, name
    return MassProperties(), reason
