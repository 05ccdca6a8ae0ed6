"""The warnings that an element or attribute earns wherever it stands.

To honour one, take it out of here and move it in `mjcf_schema`. Those that depend on their context, such as an
actuator's transmission, are given where they are read.
"""

from collections.abc import Callable
from typing import NamedTuple

from robosim.description import Description
from robosim.description.markup import Node
from robosim.description.mjcf_schema import ELEMENTS, WARNED_ELEMENTS
from robosim.formats.unsupported import LEFT_OUT, Unsupported
from robosim.formats.xml.fields import Fields

_SECTIONS = {
    "deformable": ("flexes and skins", LEFT_OUT),
    "extension": ("plugins", LEFT_OUT),
}
_IN_BODIES = {"flexcomp": "flexes and skins", "composite": "composite objects", "plugin": "plugins"}


class _Setting(NamedTuple):
    feature: str
    matters: Callable[[Node, str], bool]
    hint: str = LEFT_OUT


def _numbers(node: Node, attribute: str, *defaults: float) -> list[float]:
    given = Fields([]).sequence(node, attribute)
    return [*given, *defaults[len(given) :]]


def _is_not_zero(node: Node, attribute: str) -> bool:
    return any(_numbers(node, attribute))


def _is_not(*usual: str) -> Callable[[Node, str], bool]:
    return lambda node, attribute: node.attributes[attribute].strip() not in usual


_SETTINGS = {
    "adhesion": _Setting("adhesive surfaces", _is_not_zero, "an <adhesion> actuator can take their place"),
    "springyield": _Setting("yielding springs (springyield)", _is_not_zero),
    "fluidshape": _Setting("ellipsoid fluid models", _is_not("none"), "the drag is that of the default model"),
    "maxhullvert": _Setting("simplified hulls (maxhullvert)", _is_not("-1"), "the whole hull is used"),
    "sleep": _Setting("sleep settings", _is_not("disable", "auto", "never"), "use Simulation(sleeping=True)"),
    "collision": _Setting("choices of what collides (collision)", _is_not("all"), "use contype and conaffinity"),
    "exactmeshinertia": _Setting("exactmeshinertia settings", _is_not("false"), 'write <mesh inertia="exact">'),
}


def note_unsupported(root: Node, unsupported: Unsupported) -> None:
    """Note what a model, whose includes are in place, uses of them."""
    pending = [(root, child) for child in reversed(root.children)]
    while pending:
        parent, node = pending.pop()
        for inner in node.children if parent is root and node.tag in _SECTIONS else ():
            unsupported.add(_SECTIONS[node.tag][0], inner.source, _SECTIONS[node.tag][1])
        if node.tag in _IN_BODIES and parent.tag in ("worldbody", "body", "frame", "replicate"):
            unsupported.add(_IN_BODIES[node.tag], node.source)
        known = ELEMENTS.get(f"{parent.tag}/{node.tag}") or ELEMENTS.get(node.tag)
        if known is None or node.tag in WARNED_ELEMENTS:
            continue
        for attribute in sorted(known.warned.intersection(node.attributes, _SETTINGS)):
            if (setting := _SETTINGS[attribute]).matters(node, attribute):
                unsupported.add(setting.feature, node.source, setting.hint)
        pending += [(node, child) for child in reversed(node.children)]


def note_soft_settings(description: Description, unsupported: Unsupported) -> None:
    """Note what a rigid robot states that only the soft model has."""
    hint = 'they count only with constraint_model="soft"'
    for pair in description.contact_pairs:
        if pair.friction_across:
            unsupported.add("frictions that depend on direction", pair.source, hint)
        if pair.surface.margin:
            unsupported.add("margins of contact pairs", pair.source, hint)
    for shape in (shape for link in (description.world, *description.links) for shape in link.collisions):
        if shape.surface.margin < 0:
            unsupported.add("negative margins", shape.source, hint)
