"""Contact is rigid unless the user asks for the stiffness that a file states."""

from dataclasses import replace
from math import inf

from robosim.description import Description, Link, codes


def with_springs_as_asked(description: Description, soft_contacts: bool) -> Description:
    """Return a description whose shapes have their stated stiffness, with it if `soft_contacts` and else without."""
    if any(s.surface.stiffness < inf for link in (description.world, *description.links) for s in link.collisions):
        if soft_contacts:
            return description
        return replace(description, world=_rigid(description.world), links=tuple(map(_rigid, description.links)))
    if not soft_contacts:
        return description
    message = "soft contacts were asked for, but no link with a collision shape states a stiffness"
    finding = codes.IGNORED_ELEMENT.at(description.source, message, "set one with with_links(contact_stiffness=)")
    return replace(description, findings=(*description.findings, finding))


def _rigid(link: Link) -> Link:
    shapes = (replace(shape, surface=replace(shape.surface, stiffness=inf, damping=0.0)) for shape in link.collisions)
    return replace(link, collisions=tuple(shapes))
