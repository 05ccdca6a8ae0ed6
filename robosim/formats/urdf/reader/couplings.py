"""The <coupling> of URDF+: a gear or belt between two links."""

from dataclasses import replace

from robosim.description import Coupling, Description, Tendon, codes
from robosim.description.markup import Node
from robosim.description.topology import depth_first, lineage
from robosim.diagnostics import Finding
from robosim.formats.xml.fields import Fields


def with_coupling(description: Description, node: Node, findings: list[Finding]) -> Description:
    """Add a coupling: the successor turns `ratio` times as far as the predecessor, seen from their common ancestor."""
    fields, name = Fields.named(findings, node)
    ends = [fields.child(node, tag, required=True) for tag in ("predecessor", "successor")]
    ratio, known = fields.child(node, "ratio", required=True), {link.name for link in description.links}
    links = [link for end in ends if end for link in fields.references(end, ["link"], "link", known)]
    if ratio is None or not fields.require(ratio, "value") or len(links) < 2:
        return description
    tree = depth_first(description.joints)
    place = {joint.child: index for index, joint in reversed(list(enumerate(tree)))}
    parents = [place.get(joint.parent, -1) for joint in tree]
    first, second = ([tree[i].name for i in lineage(parents, place.get(link, -1)) if tree[i].nv] for link in links)
    shared = set(first) & set(second)
    leading, following = ([joint for joint in chain if joint not in shared] for chain in (first, second))
    if not leading or not following:
        hint = "name two links on different branches, or use <mimic>"
        fields.report(codes.NOT_SIMULATED, node.source, "a coupling along one branch is not simulated", hint)
        return description
    coupling = Coupling(name, following[0], leading[0], (0.0, fields.number(ratio, "value")), source=node.source)
    tendons: list[Tendon] = []
    if len(leading) + len(following) > 2:  # A tendon adds up the turns of a chain.
        for end, chain in (("predecessor", leading), ("successor", following)):
            tendons.append(Tendon(f"{name}_{end}", tuple(chain), (1.0,) * len(chain), source=node.source))
        coupling = replace(coupling, leader=tendons[0].name, follower=tendons[1].name, on_tendons=True)
    return replace(description, tendons=(*description.tendons, *tendons), couplings=(*description.couplings, coupling))
