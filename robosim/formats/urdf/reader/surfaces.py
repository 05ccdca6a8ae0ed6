"""Friction and contact filters, which URDF leaves to the extensions of Gazebo, PyBullet and Drake."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from robosim.description import WORLD, Description, Joint, Link, codes
from robosim.description.markup import Node
from robosim.description.sdf_schema import GAZEBO
from robosim.diagnostics import Finding
from robosim.formats.gazebo_friction import direction_frame, with_frictions
from robosim.formats.xml.fields import Fields
from robosim.geometry import Surface

_DEFAULT = Surface()


def link_surfaces(root: Node, findings: list[Finding]) -> dict[str, Surface]:
    """Return the surface of each link that has a PyBullet <contact> or Gazebo friction."""
    surfaces = {}
    for link in root.find_all("link"):
        if contact := link.find("contact"):
            name = link.attributes.get("name", "").strip()
            surfaces[name] = _bullet_surface(contact, Fields(findings, "link", name))
    links = {WORLD, *(link.attributes.get("name", "").strip() for link in root.find_all("link"))}
    for name, settings in gazebo_settings(root).items():
        fields = Fields(findings, "link", name)
        first = _coefficient(settings.get("mu1") or settings.get("mu"), fields)
        second = _coefficient(settings.get("mu2"), fields)
        if name and (first is not None or second is not None):
            surface = surfaces.get(name, _DEFAULT)
            first = surface.friction[0] if first is None else first
            direction = _direction(settings.get("fdir1"), links, fields)
            surfaces[name] = with_frictions(surface, first, first if second is None else second, *direction)
    return surfaces


def gazebo_settings(root: Node) -> dict[str, dict[str, Node]]:
    """Return, by tag, what the <gazebo> blocks say of each link or joint. The name "" is the whole robot."""
    settings: dict[str, dict[str, Node]] = defaultdict(dict)
    for block in root.find_all("gazebo"):
        name = block.attributes.get("reference", "").strip()
        own = (child for child in block.children if child.tag not in {"link", "joint", *GAZEBO.inert})
        settings[name] |= {node.tag: node for child in own for node in child.walk()}
    return settings


def gazebo_flag(settings: dict[str, Node], *tags: str) -> bool | None:
    """Return the truth in the first of these tags that is there. As in Gazebo, an unknown word is false."""
    node = next(filter(None, map(settings.get, tags)), None)
    return None if node is None else node.attributes.get("value", node.text).strip().lower() in ("true", "yes", "1")


def self_collisions(root: Node) -> dict[str, bool]:
    """Return Gazebo's `selfCollide` for the links that have one, and under "" the robot's."""
    flags = {name: gazebo_flag(own, "selfCollide", "self_collide") for name, own in gazebo_settings(root).items()}
    return {name: flag for name, flag in flags.items() if flag is not None}


def is_static_for_gazebo(root: Node) -> bool:
    """Say whether Gazebo would hold the whole robot still."""
    return bool(gazebo_flag(gazebo_settings(root)[""], "static"))


def with_gazebo_spring(joint: Joint, settings: dict[str, Node], findings: list[Finding]) -> Joint:
    """Return a joint with the spring that its <gazebo> blocks give it."""
    fields = Fields(findings, "joint", joint.name)
    stiffness = _coefficient(settings.get("springStiffness"), fields) if joint.nv == 1 else None
    if not stiffness:
        return joint
    rest = _coefficient(settings.get("springReference"), fields, is_signed=True)
    return replace(joint, stiffness=stiffness, spring_rest=rest or 0.0)


def _direction(node: Node | None, links: set[str], fields: Fields) -> tuple[Sequence[float], str | None]:
    if node is None:
        return (), None
    own = Node(node.tag, {"value": node.attributes.get("value", node.text)}, node.source, [])
    direction, frame = Fields([]).sequence(own, "value", range(3, 4)), direction_frame(node)
    if direction and (not frame or frame in links):
        return direction, frame or None
    hint = "give three numbers, in the frame of the shape or of a link that exists"
    fields.report(codes.IGNORED_ELEMENT, node.source, "<fdir1> is ignored", hint)
    return (), None


def with_stated_springs(description: Description, root: Node) -> Description:
    """Return the description with the stiffness and damping of PyBullet's <contact>, and Gazebo's <kp> and <kd>."""
    findings = list(description.findings)
    blocks = [(link, "name", link.find("contact"), ("stiffness", "damping")) for link in root.find_all("link")]
    blocks += [(block, "reference", block, ("kp", "kd")) for block in root.find_all("gazebo")]
    springs: dict[str, dict[str, float]] = defaultdict(dict)
    for owner, key, block, tags in blocks:
        name, settings = owner.attributes.get(key, "").strip(), {n.tag: n for n in block.walk()} if block else {}
        for field, tag in zip(("stiffness", "damping"), tags, strict=True):
            if name and (value := _coefficient(settings.get(tag), Fields(findings, "link", name))):
                springs[name][field] = value

    def sprung(link: Link) -> Link:
        spring: dict[str, Any] = springs[link.name]
        shapes = (replace(shape, surface=replace(shape.surface, **spring)) for shape in link.collisions)
        return replace(link, collisions=tuple(shapes))

    return replace(description, links=tuple(map(sprung, description.links)), findings=tuple(findings))


def with_drake_friction(surface: Surface, collision: Node, fields: Fields) -> Surface:
    """Return `surface` with the friction that Drake's properties give one <collision>."""
    properties = collision.find("drake:proximity_properties")
    if properties is None:
        return surface
    sliding = _coefficient(properties.find("drake:mu_dynamic") or properties.find("drake:mu_static"), fields)
    return surface if sliding is None else _with_sliding(surface, sliding)


def excluded_contacts(root: Node, links: set[str]) -> tuple[tuple[str, str], ...]:
    """Return the pairs of links that Drake's collision filter groups keep apart."""
    groups = [node for node in root.children if node.tag.removeprefix("drake:") == "collision_filter_group"]
    members = {
        group.attributes.get("name"): links.intersection(child.attributes.get("link") for child in group.children)
        for group in groups
    }
    pairs: set[tuple[str, str]] = set()
    for group in groups:
        for child in group.children:
            if child.tag.endswith("ignored_collision_filter_group") and group.attributes.get("ignore") != "true":
                other = child.attributes.get("name") or child.attributes.get("collision_filter_group")
                apart = product(members[group.attributes.get("name")], members.get(other, ()))
                pairs.update((min(pair), max(pair)) for pair in apart if pair[0] != pair[1])
    return tuple(sorted(pairs))


def _bullet_surface(contact: Node, fields: Fields) -> Surface:
    tags = ("lateral_friction", "spinning_friction", "rolling_friction", "restitution")
    sliding, spinning, rolling, restitution = (_coefficient(contact.find(tag), fields) for tag in tags)
    return Surface(
        (_DEFAULT.friction[0] if sliding is None else sliding, spinning or 0.0, rolling or 0.0),
        condim=6 if rolling else 4 if spinning else 3,
        restitution=restitution or 0.0,
    )


def _with_sliding(surface: Surface, sliding: float) -> Surface:
    return replace(surface, friction=(sliding, surface.friction[1], surface.friction[2]))


def _coefficient(node: Node | None, fields: Fields, is_signed: bool = False) -> float | None:
    """Return the number in an element's text or value. It is another tool's, so a bad one only earns a warning."""
    if node is None:
        return None
    text = node.attributes.get("value", node.text)
    values = Fields([]).sequence(Node(node.tag, {"value": text}, node.source, []), "value", range(1, 2))
    if values and (is_signed or values[0] >= 0):
        return values[0]
    hint = "give a number" if is_signed else "give a number that is not negative"
    fields.report(codes.IGNORED_ELEMENT, node.source, f"<{node.tag}> is ignored", hint)
    return None
