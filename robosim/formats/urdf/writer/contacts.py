"""What URDF leaves to extensions: friction and self-collision in Gazebo's terms, and filters in Drake's."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations_with_replacement, product

from lxml import etree

from robosim.description import WORLD, Link
from robosim.description.names import Names
from robosim.formats.losses import CHANGED, LEFT_OUT, REWRITTEN, Losses
from robosim.formats.xml.markup import Element, add
from robosim.geometry import Surface
from robosim.model.contact_filters import opted_out, passes_through_group
from robosim.model.core import Model, description_of

_DRAKE, _GZ = "http://drake.mit.edu", "http://gazebosim.org/schema"
_Group = tuple[str, ...]


def add_contact_rules(root: Element, robot: Model, links: Sequence[Link], losses: Losses) -> None:
    """Add what makes these links, of which the first is the root, touch and rub as the robot's do."""
    solid = [link for link in links if link.collisions]
    is_one_robot = len({link.collision_group or link.name for link in solid}) == 1
    for link in solid:
        block = add(None, "gazebo", reference=link.name)
        _add_friction(block, link, losses)
        if is_one_robot and link.collision_group is not None and link.self_collide is not None:
            add(block, "selfCollide").text = str(link.self_collide).lower()
        if len(block):
            root.append(block)
    pairs = list(description_of(robot).excluded_contacts)
    pairs += [] if is_one_robot else [(robot.links[a].name, robot.links[b].name) for a, b in sorted(opted_out(robot))]
    apart: list[tuple[_Group, _Group]] = [
        (((links[0].name if a == WORLD else a),), ((links[0].name if b == WORLD else b),)) for a, b in pairs
    ]
    apart += _kept_apart(solid, by_group=not is_one_robot)
    _add_filter_groups(root, apart)
    if apart:
        what = "contact filters became Drake's filter groups, which most other tools pass over"
        losses.add(REWRITTEN, what, [description_of(robot)])
    etree.cleanup_namespaces(root, top_nsmap={"drake": _DRAKE, "gz": _GZ})


def add_direction(parent: Element, surface: Surface, frame: str | None) -> None:
    """Add the `<fdir1>` of an anisotropic surface, unless it is Gazebo's default. `frame` is a name in the file."""
    if (surface.friction_frame, surface.friction_direction) != (WORLD, (1.0, 0.0, 0.0)):
        element = etree.SubElement(parent, "fdir1", nsmap={"gz": _GZ} if frame else None)
        element.text = " ".join(map(repr, map(float, surface.friction_direction)))
        if frame:
            element.set(f"{{{_GZ}}}expressed_in", frame)


def _add_friction(block: Element, link: Link, losses: Losses) -> None:
    surfaces = {shape.surface for shape in link.collisions}
    roughest = max((shape.surface for shape in link.collisions), key=_frictions)
    if _frictions(roughest) != _frictions(Surface()):
        add(block, "mu1").text, add(block, "mu2").text = map(repr, _frictions(roughest))
    if roughest.is_anisotropic:
        add_direction(block, roughest, roughest.friction_frame)
    if len({(_frictions(s), s.friction_direction, s.friction_frame) for s in surfaces}) > 1:
        losses.add(CHANGED, "a URDF link has one friction, so the largest of its shapes' went to", [link])
    if any(surface.friction[1:] != Surface().friction[1:] for surface in surfaces):
        losses.add(LEFT_OUT, "URDF has no torsional or rolling friction", [link])
    if any(surface.friction_combine != ("min" if surface.is_anisotropic else "default") for surface in surfaces):
        losses.add(LEFT_OUT, "URDF has no friction combine mode for contacts", [link])


def _frictions(surface: Surface) -> tuple[float, float]:
    if surface.condim == 1:
        return 0.0, 0.0
    return surface.friction[0], surface.friction_across if surface.is_anisotropic else surface.friction[0]


def _kept_apart(solid: Iterable[Link], by_group: bool) -> list[tuple[_Group, _Group]]:
    """Return the sets of links that masks, or else their collision group, keep from each other."""
    alike: dict[tuple[frozenset[tuple[int, int]], str | None], list[str]] = defaultdict(list)
    for link in solid:
        masks = frozenset((shape.surface.contype, shape.surface.conaffinity) for shape in link.collisions)
        alike[masks, link.collision_group if by_group and passes_through_group(link) else None].append(link.name)
    apart = []
    for one, other in combinations_with_replacement(alike, 2):
        masks_meet = any(a[0] & b[1] or a[1] & b[0] for a, b in product(one[0], other[0]))
        if (not masks_meet or (one[1] is not None and one[1] == other[1])) and len({*alike[one], *alike[other]}) > 1:
            apart.append((tuple(alike[one]), tuple(alike[other])))
    return apart


def _add_filter_groups(root: Element, apart: Iterable[tuple[_Group, _Group]]) -> None:
    elements, names = dict[_Group, Element](), Names(())
    for one, other in apart:
        for members in (one, other):
            if members not in elements:
                name = names.fresh(f"{members[0]}_group")
                elements[members] = add(root, f"{{{_DRAKE}}}collision_filter_group", name=name)
                for link in members:
                    add(elements[members], f"{{{_DRAKE}}}member", link=link)
        add(elements[one], f"{{{_DRAKE}}}ignored_collision_filter_group", name=elements[other].get("name"))
