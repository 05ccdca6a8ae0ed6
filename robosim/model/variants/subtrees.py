"""One link and all below it: as a robot of its own, or taken off the rest."""

from dataclasses import replace
from typing import Any

from robosim.description import WORLD, Camera, Description, Joint, JointType, Link, Site
from robosim.description.codes import IGNORED_ELEMENT
from robosim.description.references import Element, names_in, references_of, without_dangling
from robosim.description.topology import subtree_of
from robosim.model.core import Model, description_of
from robosim.model.variants.arguments import Names, listed
from robosim.model.variants.locking import within_reach
from robosim.spatial import IDENTITY


def subtree(robot: Model, name: str) -> Description:
    """A free link stays where it is. Any other is fixed at the origin, ready for `attach`."""
    whole, top = description_of(robot), robot.joints[robot.link(name).index]
    links = robot.links[subtree_of(robot.shape.parents, top.index)]
    root = Joint(top.name, JointType.FIXED, None, name, source=top.source)
    if top.type is JointType.FREE:
        pose = robot.shape.root_from_links_at_rest[top.index]
        root = replace(top, parent=None, parent_link_from_joint=pose, joint_from_child_link=IDENTITY)
    inside = {link.name for link in links}

    part, dropped = without_dangling(
        replace(
            whole,
            name=name,
            links=links,
            world=Link(WORLD),
            joints=tuple(root if j is top else j for j in whole.joints if j is top or not _is_tied_to_the_world(j)),
            inactive_cycles=tuple(joint for joint in whole.inactive_cycles if not _is_tied_to_the_world(joint)),
            sites=tuple(site for site in whole.sites if not _is_tied_to_the_world(site)),
            cameras=tuple(camera for camera in whole.cameras if not _is_tied_to_the_world(camera)),
            actuators=tuple(actuator for actuator in whole.actuators if not actuator.is_idle),
            sensors=tuple(sensor for sensor in whole.sensors if sensor.subject),
            excluded_contacts=tuple(pair for pair in whole.excluded_contacts if inside.issuperset(pair)),
        )
    )
    if top.nv and not root.nv:  # What drove or measured the joint goes with it.
        others, _ = without_dangling(replace(part, joints=tuple(j for j in part.joints if j is not root)))
        part = replace(others, joints=part.joints)
    dropped += [j for j in (*whole.joints[len(whole.links) :], *whole.inactive_cycles) if _is_tied_to_the_world(j)]
    return _with_cuts_named(whole, part, dropped, "leads out of the subtree")


def without(robot: Model, names: Names) -> Description:
    whole, parents = description_of(robot), robot.shape.parents
    gone = {link.name for name in listed(names) for link in robot.links[subtree_of(parents, robot.link(name).index)]}
    if len(gone) == len(robot.links):
        raise ValueError(f"no link of {robot.name!r} would be left")
    links = tuple(link for link in robot.links if link.name not in gone)
    excluded = tuple(pair for pair in whole.excluded_contacts if gone.isdisjoint(pair))
    rest, dropped = without_dangling(replace(whole, links=links, excluded_contacts=excluded))
    return _with_cuts_named(whole, rest, dropped, "leads to a link that was taken off")


def _is_tied_to_the_world(element: Joint | Site | Camera) -> bool:
    return None in ((element.parent, element.child) if isinstance(element, Joint) else (element.link,))


def _with_cuts_named(whole: Description, part: Description, dropped: list[Element], cause: str) -> Description:
    known, cycles = names_in(part), (*whole.joints[len(whole.links) :], *whole.inactive_cycles)
    gone = set(dropped)
    ties: tuple[Any, ...] = (*cycles, *whole.tendons, *whole.couplings, *whole.inactive_couplings)
    cut = [tie for tie in ties if tie in gone and any(used in known[kind] for kind, used in references_of(tie))]
    notes = (IGNORED_ELEMENT.at(e.source, f"{e.name!r} {cause}, and is cut", "", e.name) for e in cut)
    return replace(within_reach(part), findings=(*part.findings, *notes))
