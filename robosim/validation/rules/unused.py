"""The rule about what standard elements hold and the reader does not use."""

import re
from collections import defaultdict
from collections.abc import Iterator

from robosim.description.markup import Node
from robosim.description.registry import Family, Problem, as_one
from robosim.description.spelling import strays
from robosim.diagnostics import Severity, Source
from robosim.validation.rules.subject import Examined

rules = Family[Examined]()

_QUOTED = re.compile(r"""<[^<>\s]+>|'[^']*'|"[^"]*\"""")
_READ_ALL_THE_SAME = ("collision_filter_group",)
# The attributes of a joint's parts that do nothing, and on which types of joint. None stands for all.
_IDLE = {
    "calibration": (("rising", "falling"), None),
    "dynamics": (("damping", "friction"), ("fixed",)),
    "safety_controller": (("soft_lower_limit", "soft_upper_limit"), ("fixed", "continuous", "floating", "planar")),
}
_ONLY_ONE = {"visual": ("material",), "material": ("color", "texture"), "link": ("contact",)}


@rules.rule("SPL005", Severity.NOTE)
def unused_content(examined: Examined) -> Iterator[Problem]:
    """A standard element holds something that robosim does not use.

    As a rule it is another tool's extension, and does no harm; but if it was meant to change the robot, it does
    not. Each kind is reported once. Names with a prefix, such as `drake:`, pass, as do the gains of a safety
    controller and the axis and ratings that exporters put on fixed joints.

        Bad:  <dynamics damping="0.5" stiffness="80"/>
        Good: <dynamics damping="0.5"/>
    """
    subject, findings = examined
    if (root := subject.reading.root) is None:
        return
    said: dict[Source, set[str]] = defaultdict(set)  # The tags and names that findings on each line quote.
    for finding in findings:
        said[Source(finding.file, finding.line)].update(_QUOTED.findall(f"{finding.message} {finding.hint}"))
    kinds: dict[tuple[str, str], list[Problem]] = defaultdict(list)
    for stray in sorted(strays(root), key=lambda stray: stray.node.source.line or 0):
        word = stray.word or stray.holder.text[:40]
        is_told = any(q in said[node.source] for q in (f"<{word}>", repr(word)) for node in (stray.node, stray.holder))
        if not stray.guess and not is_told and word not in _READ_ALL_THE_SAME:
            kinds[stray.holder.tag, stray.word].append(stray.problem("so it is not used", ""))
    for owner, node, what in _idle_parts(root) if subject.urdf else ():
        kinds[node.tag, what].append(Problem(node.source, owner, f"in {owner!r}, {what} is not used", ""))
    hint = "remove it, unless another tool reads it"
    for first, *others in kinds.values():
        named = [other for other in others if other.element not in (None, first.element)]
        yield as_one([first, *named], hint) if named else first._replace(hint=hint)


def _idle_parts(root: Node) -> Iterator[tuple[str | None, Node, str]]:
    """Yield the standard elements that hold a value and have no effect where they are, with their owners."""
    for joint in root.find_all("joint"):
        name, kind = joint.attributes.get("name"), joint.attributes.get("type")
        for tag, (values, kinds) in _IDLE.items():
            node = joint.find(tag)
            has_value = node and any(re.search("[1-9]", node.attributes.get(value, "")) for value in values)
            if node and has_value and (kinds is None or kind in kinds):
                yield name, node, f"<{tag}>" + (f" on a {kind} joint" if kinds else "")
    for top in (*root.find_all("link"), *root.find_all("material")):
        for holder in top.walk():
            for tag in _ONLY_ONE.get(holder.tag, ()):
                for node in holder.find_all(tag)[1:2]:
                    yield top.attributes.get("name"), node, f"a second <{tag}>"
