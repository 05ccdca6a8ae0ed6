"""<surface>: friction, bounce and contact masks."""

import math
from dataclasses import replace

from robosim.description import Link
from robosim.description.markup import Node
from robosim.formats.gazebo_friction import direction_frame, with_frictions
from robosim.formats.sdf.reader.values import truth, values
from robosim.formats.unsupported import Unsupported
from robosim.formats.xml.fields import Fields
from robosim.geometry import Surface
from robosim.model.contact_filters import passes_through_group

ALL_BITS = 0xFFFF
_NEVER_BOUNCES = 1e5  # The default of the speed below which nothing bounces, in m/s.
_RIGID = 1e12  # The default stiffness.


def read_surface(collision: Node, link: Node, fields: Fields, unsupported: Unsupported) -> Surface:
    """Return the surface of a <collision>. PyBullet puts its own <contact> on the link."""
    surface = values(collision, "surface")
    contact, bounce, for_bullet = values(surface, "contact"), values(surface, "bounce"), values(link, "contact")
    torsion, spring = values(surface, "friction", "torsional"), values(contact, "ode")
    spinning = fields.number(torsion, "coefficient", 1.0) * fields.number(torsion, "patch_radius")
    spinning *= truth(torsion, "use_patch_radius", fields, True)
    spinning = spinning or _bullet_number(for_bullet, "spinning_friction", 0.0, fields)
    rolling = _bullet_number(for_bullet, "rolling_friction", 0.0, fields)
    bounces = fields.number(bounce, "threshold", _NEVER_BOUNCES) < _NEVER_BOUNCES
    mask = 0 if truth(contact, "collide_without_contact", fields) else ALL_BITS
    answered = _bits(contact, "collide_bitmask", ALL_BITS, fields)
    stiffness = fields.number(spring, "kp", _RIGID)
    is_soft, usual = 0 < stiffness < _RIGID, Surface().friction
    read = Surface(
        (usual[0], spinning or usual[1] * (not rolling), rolling or usual[2]),
        condim=6 if rolling else 4 if spinning else 3,
        contype=_bits(contact, "category_bitmask", answered, fields) & mask,
        conaffinity=answered & mask,
        restitution=fields.number(bounce, "restitution_coefficient") if bounces else 0.0,
        stiffness=stiffness if is_soft else math.inf,
        damping=fields.number(spring, "kd", 1.0) if is_soft else 0.0,
    )
    return _with_sliding(read, collision, for_bullet, fields, unsupported)


def in_our_terms(links: list[Link]) -> list[Link]:
    """Return the links with the usual masks if none differs, and with priorities that let the lower friction win.

    Priorities also hold in MJCF, but cannot rank frictions that have a direction.
    """
    surfaces = [(link, shape.surface) for link in links for shape in link.collisions]
    has_masks = any({surface.contype, surface.conaffinity} - {0, 1, ALL_BITS} for _, surface in surfaces)
    has_masks |= {1, ALL_BITS} <= {surface.conaffinity for _, surface in surfaces}
    may_meet = len({link.collision_group if passes_through_group(link) else link.name for link, _ in surfaces}) > 1
    has_directions = any(surface.is_anisotropic for _, surface in surfaces)
    frictions = sorted({1.0, *(surface.friction[0] for _, surface in surfaces)})
    priority = {friction: frictions.index(1.0) - rank for rank, friction in enumerate(frictions)}

    def adapted(surface: Surface) -> Surface:
        if not has_masks:
            surface = replace(surface, contype=surface.contype & 1, conaffinity=surface.conaffinity & 1)
        if has_directions:
            return replace(surface, friction_combine="min")
        return replace(surface, priority=priority[surface.friction[0]]) if may_meet else surface

    return [
        replace(link, collisions=tuple(replace(shape, surface=adapted(shape.surface)) for shape in link.collisions))
        for link in links
    ]


def _with_sliding(
    surface: Surface, collision: Node, for_bullet: Node, fields: Fields, unsupported: Unsupported
) -> Surface:
    """A second friction that is left out is taken to be the first."""
    ode, bullet = (values(collision, "surface", "friction", engine) for engine in ("ode", "bullet"))
    sliding = _bullet_number(for_bullet, "lateral_friction", 1.0, fields)
    sliding = fields.number(values(collision, "drake:proximity_properties"), "drake:mu_dynamic", sliding)
    is_for_ode = "mu" in ode.attributes or "mu2" in ode.attributes
    node, first, second = (ode, "mu", "mu2") if is_for_ode else (bullet, "friction", "friction2")
    sliding = fields.number(node, first, sliding)
    across = fields.number(node, second, sliding)
    if min(sliding, across) < 0:
        unsupported.add("endless frictions (negative ones)", node.source_of(first), "they count as 1")
        sliding, across = (1.0 if friction < 0 else friction for friction in (sliding, across))
    direction = fields.triple(node, "fdir1") if across != sliding else ()
    return with_frictions(surface, sliding, across, direction, direction_frame(node.find("fdir1")) or None)


def _bullet_number(contact: Node, tag: str, default: float, fields: Fields) -> float:
    node = contact.find(tag)
    return fields.number(node, "value", default) if node and not node.text else fields.number(contact, tag, default)


def _bits(contact: Node, tag: str, default: int, fields: Fields) -> int:
    text = contact.attributes.get(tag, str(default)).lower()
    try:
        return int(text, 16 if text.startswith("0x") else 10) & ALL_BITS
    except ValueError:
        fields.refuse(contact, tag, "is no mask", "write a whole number, such as 3 or 0x03")
        return default
