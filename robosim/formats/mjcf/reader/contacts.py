"""The <contact> section: pairs that always collide, and bodies that never do."""

from robosim.description import WORLD, ContactPair
from robosim.diagnostics import Finding
from robosim.formats.mjcf.attributes import read_attributes
from robosim.formats.mjcf.reader.bodies import BodyTree
from robosim.formats.mjcf.reader.elements import Element
from robosim.formats.mjcf.reader.geoms import read_condim
from robosim.geometry import Surface


def read_pairs(elements: list[Element], tree: BodyTree, findings: list[Finding]) -> tuple[ContactPair, ...]:
    """Return the explicit pairs, less those of geoms that are not simulated."""
    pairs = []
    for element in elements:
        fields = element.fields(findings)
        names = fields.references(element, ("geom1", "geom2"), "geom", tree.geoms) if element.tag == "pair" else []
        if names and all(tree.geoms[name] for name in names):
            sliding, across, spin, roll, roll_across = fields.numbers(
                element, "friction", (1, 1, 0.005, 1e-4, 1e-4), fewest=1
            )
            given = {"friction": (sliding, spin, roll), "condim": read_condim(element, fields)}
            surface = Surface(**read_attributes(Surface, element, fields, **given))
            others = None if (sliding, roll) == (across, roll_across) else (across, roll_across)
            own = read_attributes(ContactPair, element, fields, friction_across=others)
            pairs.append(ContactPair(names[0], names[1], surface, element.source, **own))
    return tuple(pairs)


def read_exclusions(elements: list[Element], tree: BodyTree, findings: list[Finding]) -> tuple[tuple[str, str], ...]:
    """Return the pairs of links that do not collide. One may be the world."""
    bodies = {WORLD, *(link.name for link in tree.links)}
    excludes = (element for element in elements if element.tag == "exclude")
    pairs = (element.fields(findings).references(element, ("body1", "body2"), "body", bodies) for element in excludes)
    return tuple((pair[0], pair[1]) for pair in pairs if pair)
