"""<surface>: friction, bounce and contact masks."""

import math
from dataclasses import replace

from robosim.description import Link
from robosim.description.markup import Node
from robosim.formats.sdf.reader.values import truth, values
from robosim.formats.unsupported import Unsupported
from robosim.formats.xml.fields import Fields
from robosim.geometry import Surface

ALL_BITS = 0xFFFF
_NEVER_BOUNCES = 1e5  # The default of the speed below which nothing bounces, in m/s.
_RIGID = 1e12  # The default stiffness.


def read_surface(collision: Node, link: Node, fields: Fields, unsupported: Unsupported) -> Surface:
    """Return the surface of a <collision>. PyBullet puts its own <contact> on the link."""
    surface = values(collision, "surface")
    contact, bounce, for_bullet = values(surface, "contact"), values(surface, "bounce"), values(link, "contact")
    torsion, spring = values(surface, "friction", "torsional"), values(contact, "ode")
    spinning = fields.number(torsion, "coefficient", 1.0) * fields.number(torsion, "patch_radius")
    spinning = spinning or _bullet_number(for_bullet, "spinning_friction", 0.0, fields)
    rolling = _bullet_number(for_bullet, "rolling_friction", 0.0, fields)
    bounces = fields.number(bounce, "threshold", _NEVER_BOUNCES) < _NEVER_BOUNCES
    mask = 0 if truth(contact, "collide_without_contact", fields) else ALL_BITS
    answered = _bits(contact, "collide_bitmask", ALL_BITS, fields)
    stiffness = fields.number(spring, "kp", _RIGID)
    is_soft, usual = 0 < stiffness < _RIGID, Surface().friction
    return Surface(
        (
            _sliding(collision, for_bullet, fields, unsupported),
            spinning or usual[1] * (not rolling),
            rolling or usual[2],
        ),
        condim=6 if rolling else 4 if spinning else 3,
        contype=_bits(contact, "category_bitmask", answered, fields) & mask,
        conaffinity=answered & mask,
        restitution=fields.number(bounce, "restitution_coefficient") if bounces else 0.0,
        stiffness=stiffness if is_soft else math.inf,
        damping=fields.number(spring, "kd", 1.0) if is_soft else 0.0,
    )


def in_our_terms(links: list[Link]) -> list[Link]:
    """Return the links with the usual masks if none differs, and with priorities that let the lower friction win."""
    surfaces = [(link, shape.surface) for link in links for shape in link.collisions]
    has_masks = any({surface.contype, surface.conaffinity} - {0, 1, ALL_BITS} for _, surface in surfaces)
    has_masks |= {1, ALL_BITS} <= {surface.conaffinity for _, surface in surfaces}
    may_meet = len({link.collision_group or link.name for link, _ in surfaces}) > 1
    frictions = sorted({1.0, *(surface.friction[0] for _, surface in surfaces)})
    priority = {friction: frictions.index(1.0) - rank for rank, friction in enumerate(frictions)}

    def adapted(surface: Surface) -> Surface:
        if not has_masks:
            surface = replace(surface, contype=surface.contype & 1, conaffinity=surface.conaffinity & 1)
        return replace(surface, priority=priority[surface.friction[0]]) if may_meet else surface

    return [
        replace(link, collisions=tuple(replace(shape, surface=adapted(shape.surface)) for shape in link.collisions))
        for link in links
    ]


def _sliding(collision: Node, for_bullet: Node, fields: Fields, unsupported: Unsupported) -> float:
    ode, bullet = (values(collision, "surface", "friction", engine) for engine in ("ode", "bullet"))
    sliding = _bullet_number(for_bullet, "lateral_friction", 1.0, fields)
    sliding = fields.number(values(collision, "drake:proximity_properties"), "drake:mu_dynamic", sliding)
    node, first, second = (ode, "mu", "mu2") if "mu" in ode.attributes else (bullet, "friction", "friction2")
    sliding = fields.number(node, first, sliding)
    if sliding < 0:
        unsupported.add("endless frictions (negative ones)", node.source_of(first), "they count as 1")
        return 1.0
    if fields.number(node, second, sliding) != sliding:
        hint = "the first direction's holds for both"
        unsupported.add("frictions that depend on direction", node.source_of(second), hint)
    if fields.number(ode, "slip1") or fields.number(ode, "slip2"):
        unsupported.add("slips that grow with force (slip1, slip2)", ode.source)
    return sliding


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
