"""The <contact> section: pairs that always collide, and bodies that never do."""

from collections.abc import Collection

from robosim.description import WORLD, ContactPair
from robosim.description.soundness import undefined_name
from robosim.diagnostics import Finding
from robosim.geometry import Surface
from robosim.readers.fields import Fields
from robosim.readers.mjcf.bodies import BodyTree
from robosim.readers.mjcf.elements import Element
from robosim.readers.mjcf.geoms import read_condim
from robosim.readers.mjcf.unsupported import Unsupported


def read_pairs(
    elements: list[Element], tree: BodyTree, findings: list[Finding], unsupported: Unsupported
) -> tuple[ContactPair, ...]:
    """Return the explicit pairs, less those of geoms that are not simulated."""
    pairs = []
    for element in elements:
        fields = element.fields(findings)
        names = _two_names(element, "geom", tree.geoms, fields) if element.tag == "pair" else None
        if names and all(tree.geoms[name] for name in names):
            sliding, across, spin, roll, roll_across = fields.numbers(
                element, "friction", (1, 1, 0.005, 1e-4, 1e-4), fewest=1
            )
            if (sliding, roll) != (across, roll_across):
                unsupported.add("frictions that depend on direction", element, "the first direction's holds for both")
            unsupported.add_if_used(element)
            pairs.append(
                ContactPair(*names, Surface((sliding, spin, roll), read_condim(element, fields)), element.source)
            )
    return tuple(pairs)


def read_exclusions(elements: list[Element], tree: BodyTree, findings: list[Finding]) -> tuple[tuple[str, str], ...]:
    """Return the pairs of links that do not collide. One may be the world."""
    bodies = {WORLD, *(link.name for link in tree.links)}
    pairs = (_two_names(e, "body", bodies, e.fields(findings)) for e in elements if e.tag == "exclude")
    return tuple(pair for pair in pairs if pair)


def _two_names(element: Element, kind: str, known: Collection[str], fields: Fields) -> tuple[str, str] | None:
    if not fields.require(element, f"{kind}1", f"{kind}2"):
        return None
    names = element.attributes[f"{kind}1"], element.attributes[f"{kind}2"]
    unknown = [name for name in names if name not in known]
    fields.findings += [
        undefined_name(fields.subject, fields.name, kind, name, known, element.source) for name in unknown
    ]
    return None if unknown else names
