"""Rules about xacro as it was written, for faults that the arguments at hand do not bring out."""

import re
from collections.abc import Iterator

from robosim.description.markup import Node
from robosim.description.registry import Family, Problem
from robosim.diagnostics import Severity
from robosim.validation.rules.subject import Subject

rules = Family[Subject]()

_PREFIX = re.compile(r"\$\{\w*prefix\}")
# The attribute in which each element names a link or a joint.
_NAMED_IN = {
    "link": "name",
    "joint": "name",
    "parent": "link",
    "child": "link",
    "mimic": "joint",
    "gazebo": "reference",
}


@rules.rule("XAC006", Severity.WARNING, once=True)
def lost_prefix(subject: Subject) -> Iterator[Problem]:
    """A macro puts its prefix before the names of its links and joints, but not before this one.

    All is well while the prefix is empty. With one, the name leads nowhere, or clashes with that of a second copy.
    A link or joint under a condition may be meant to exist once, and passes.

        Bad:  <joint name="${prefix}finger"> ... <mimic joint="finger"/>
        Good: <joint name="${prefix}finger"> ... <mimic joint="${prefix}finger"/>
    """
    for file in subject.reading.xml_files if subject.urdf and subject.robot else ():
        macros = [node for node in file.root.walk() if node.tag == "xacro:macro"]
        parts = [(macro, _names(macro)) for macro in macros]
        defined = {name for _, names in parts for node, name in names if node.tag in ("link", "joint")}
        for macro, names in parts:
            prefixes = [found[0] for _, name in names if (found := _PREFIX.match(name))]
            bare = [(node, name) for node, name in names if "$" not in name and name != "world"]
            conditions = (node for node in macro.walk() if node.tag in ("xacro:if", "xacro:unless"))
            optional = {node for condition in conditions for node in condition.walk()}
            for node, name in bare if len(prefixes) > 2 * len(bare) else ():
                if (node.tag in ("link", "joint") and node not in optional) or prefixes[0] + name in defined:
                    message = f"in macro {macro.attributes.get('name')!r}, <{node.tag}> names {name!r} with no prefix"
                    yield Problem(node.source, name, message, f"write {prefixes[0]}{name}")


def _names(macro: Node) -> list[tuple[Node, str]]:
    return [(node, name) for node in macro.walk() if (name := node.attributes.get(_NAMED_IN.get(node.tag, "")))]
