"""Some files list what may touch their floor as pairs. That must not fall through a terrain or a step either."""

from dataclasses import replace

from robosim.description import ContactPair, Description, Link
from robosim.description.names import Names
from robosim.description.references import names_in
from robosim.description.topology import moving_links
from robosim.geometry import Shape, ShapeKind
from robosim.geometry.shapes import masks_meet
from robosim.geometry.terrain import Terrain


def with_floor_pairs(first: Description, second: Description) -> tuple[Description, Description]:
    """Return both parts of a scene, with what is paired with the floor of one paired with the other's scenery too."""
    if first.contact_pairs:
        second, pairs = _paired(first, second)
        first = replace(first, contact_pairs=first.contact_pairs + pairs)
    if second.contact_pairs:
        first, pairs = _paired(second, first)
        second = replace(second, contact_pairs=second.contact_pairs + pairs)
    return first, second


def _paired(walker: Description, other: Description) -> tuple[Description, tuple[ContactPair, ...]]:
    """Return `other` with names on its scenery, and the new pairs. Each has the surface of that with the floor."""
    if not (feet := _on_the_floor(walker)):
        return other, ()
    moving, pairs = moving_links(other.joints), list[ContactPair]()
    taken, theirs = names_in(walker)["shape"], [s.name for link in (other.world, *other.links) for s in link.collisions]
    unused = Names(taken | names_in(other)["shape"])

    def paired(link: Link, shape: Shape) -> Shape:
        is_solid = shape.kind is not ShapeKind.PLANE and (shape.surface.contype or shape.surface.conaffinity)
        if not (is_solid and (passing := [foot for foot in feet if not masks_meet(foot.surface, shape.surface)])):
            return shape
        is_own = shape.name not in taken and theirs.count(shape.name) == 1
        name = shape.name if shape.name and is_own else unused.fresh(f"{link.name}_shape")
        pairs.extend(replace(feet[foot], first=str(foot.name), second=name) for foot in passing)
        return replace(shape, name=name)

    world, *links = (
        link if link.name in moving else replace(link, collisions=tuple(paired(link, s) for s in link.collisions))
        for link in (other.world, *other.links)
    )
    return replace(other, world=world, links=tuple(links)), tuple(pairs)


def _on_the_floor(description: Description) -> dict[Shape, ContactPair]:
    """Return the moving shapes that are paired with a fixed plane or terrain."""
    movers, links = moving_links(description.joints), (description.world, *description.links)
    moving = {shape.name: shape for link in description.links if link.name in movers for shape in link.collisions}
    floors = {
        shape.name
        for link in links
        for shape in link.collisions
        if shape.kind is ShapeKind.PLANE or isinstance(shape.mesh, Terrain)
    }
    return {
        moving[foot]: pair
        for pair in reversed(description.contact_pairs)
        for foot, floor in ((pair.first, pair.second), (pair.second, pair.first))
        if foot in moving and floor in floors
    }
