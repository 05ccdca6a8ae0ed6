"""Why pairs of links do not collide."""

from collections.abc import Collection
from itertools import combinations, product

from robosim.description import WORLD
from robosim.model.contact_filters import LinkPair, named_pairs, neighbours, opted_out, ordered
from robosim.tables.collision_pairs import Filter, collision_pairs
from robosim.tables.pools import BLANK
from robosim.tables.settings import Settings
from robosim.tables.tree import Tree


def ignored_pairs(
    tree: Tree, settings: Settings, overlapping: Collection[LinkPair], overlap_reason: str
) -> dict[tuple[str, str], str]:
    """Return the reason for each pair of links that have shapes, and cannot touch."""
    robot, pairs, filters = tree.robot, collision_pairs(tree, settings, overlapping), dict[int, set[Filter]]()
    for collider in pairs.colliders:
        filters.setdefault(collider.link, set()).add(collider.filter)
    links = [collider.link for collider in pairs.colliders]
    forced = {ordered(links[one], links[other]) for one, partners in pairs.forced.items() for other in partners}
    named, jointed, declining = named_pairs(robot), neighbours(robot), opted_out(robot)

    def reason(pair: LinkPair) -> str:
        one, other = (next(iter(filters[link])) for link in pair)
        if pair in named or pair in overlapping:
            return "excluded" if pair in named else overlap_reason
        if pair in jointed or one.body == other.body:
            return "neighbours"
        is_declined = one.group == other.group or one.tree == other.tree
        return "no self-collision" if is_declined or (pair in declining and not settings.self_collision) else "masked"

    def name(link: int) -> str:
        return WORLD if link == BLANK else robot.links[link].name

    return {
        (name(a), name(b)): reason((a, b))
        for a, b in combinations(sorted(filters), 2)
        if (a, b) not in forced and not any(one.admits(other) for one, other in product(filters[a], filters[b]))
    }
