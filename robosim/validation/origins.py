"""A number that xacro took from a YAML file is reported on its line there."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from robosim.description.markup import Node
from robosim.description.reading import Reading
from robosim.diagnostics import Finding, Source
from robosim.formats.xacro.yaml_numbers import origins_of

# The attributes that a message is about, by the first of these that it holds. The largest value among them is blamed.
_ABOUT = {
    r"effort": "effort",
    r"velocity": "velocity",
    r"damping": "damping",
    r"friction": "friction",
    r"soft limits": "soft_lower_limit soft_upper_limit",
    r"range|limits": "lower upper",
    r"centre of mass|lies": "xyz",
    r"inertia |moment": "ixx iyy izz",
    r"mass|density": "value",
    r"rpy": "rpy",
    r"across|size|scale": "scale size radius length",
}


def at_their_numbers(findings: Iterable[Finding], reading: Reading) -> Iterator[Finding]:
    """Yield the findings, with those about a number from YAML moved there."""
    traced: dict[tuple[Source, str | None], list[Node]] = defaultdict(list)
    for top in reading.root.children if reading.root and reading.format == "urdf" else ():
        for node in filter(origins_of, top.walk()):
            traced[node.source, top.attributes.get("name")].append(node)
        for inertial in top.find_all("inertial"):  # A centre of mass is reported on this element.
            traced[inertial.source, top.attributes.get("name")] += filter(origins_of, inertial.find_all("origin"))
    for finding in findings:
        place = Source(finding.file, finding.line)
        if origin := _origin(finding, traced.get((place, finding.element), [])):
            finding = replace(finding, file=origin.file, line=origin.line)
        yield finding


def _origin(finding: Finding, nodes: list[Node]) -> Source | None:
    wording = re.sub("'[^']*'", "", finding.message)
    names = next((names.split() for words, names in _ABOUT.items() if nodes and re.search(words, wording)), [])
    values = [(node, name) for node in nodes for name in names if name in node.attributes]
    if not values:
        return None
    node, name = max(reversed(values), key=lambda value: _magnitude(value[0].attributes[value[1]]))
    return origins_of(node).get(name)


def _magnitude(text: str) -> float:
    try:
        return max(abs(float(word)) for word in text.split())
    except ValueError:
        return float("inf")
