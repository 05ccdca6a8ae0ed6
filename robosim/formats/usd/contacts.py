"""Which bodies and colliders pass through each other."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations_with_replacement, product

from pxr import UsdPhysics

from robosim.description import Description, JointType, Link
from robosim.description.linkage import Connection, with_jointed_links_apart
from robosim.description.topology import depth_first
from robosim.formats.usd.bodies import Bodies
from robosim.formats.usd.stage import Prim, Stage
from robosim.geometry import Shape

_SELF_COLLISION = ("physxArticulation:enabledSelfCollisions", "newton:selfCollisionEnabled")
_MASK_BITS = 31

_Colliders = frozenset[Prim]


def with_filters(description: Description, stage: Stage, bodies: Bodies, connections: list[Connection]) -> Description:
    """Return the description with its contact filters. A tree collides with itself unless it says otherwise.

    A filter between whole bodies names their links. One that parts a body's colliders, or the static ones, needs masks.
    """
    top: dict[str | None, str | None] = {}
    for joint in depth_first(description.joints):
        top[joint.child] = top.get(joint.parent, joint.child) if joint.type is not JointType.FREE else joint.child
    stated = ((prim, prim.value(*_SELF_COLLISION)) for prim in stage.prims.values() if prim.schemas)
    wish = {top.get(name): bool(on) for prim, on in stated if on is not None for name in _links_of(prim, bodies)}
    apart, partners = list[tuple[str, str]](), defaultdict[Prim, set[Prim]](set)
    for one, other in _filters(stage, bodies):
        (names, rest), (other_names, other_rest) = _whole_links(one, bodies), _whole_links(other, bodies)
        apart += [(a, b) for a, b in product(names, other_names) if a != b]
        for a, b in (*product(rest, other), *product(one, other_rest)):
            partners[a].add(b)
            partners[b].add(a)
    masked = {bodies.solids[prim]: masks for prim, masks in _masks(partners).items()}

    def filtered(link: Link) -> Link:
        shapes = tuple(_with_masks(shape, *masked[shape]) if shape in masked else shape for shape in link.collisions)
        return replace(link, collisions=shapes)

    links = (
        replace(filtered(k), collision_group=top[k.name], self_collide=wish.get(top[k.name])) for k in description.links
    )
    description = replace(
        description, links=tuple(links), world=filtered(description.world), excluded_contacts=tuple(apart)
    )
    is_from_mjcf = any("MjcJointAPI" in prim.schemas for prim in stage.prims.values())
    return with_jointed_links_apart(description, connections, set(connections) if is_from_mjcf else ())


def _links_of(prim: Prim, bodies: Bodies) -> list[str]:
    """Return the links that a prim stands for: its own, those of a joint, or all below it."""
    if prim.usd.IsA(UsdPhysics.Joint):
        ends = (bodies.name(end) for side in "01" for end in prim.targets(f"physics:body{side}"))
        return [end for end in ends if end]
    if name := bodies.name(prim):
        return [name]
    return [link.name for body, link in bodies.links.items() if body.path.startswith(prim.path + "/")]


def _filters(stage: Stage, bodies: Bodies) -> Iterator[tuple[_Colliders, _Colliders]]:
    below: dict[Prim, set[Prim]] = defaultdict(set)
    for solid in bodies.solids:
        for above in solid.lineage():
            below[above].add(solid)

    def colliders(prim: Prim) -> _Colliders:
        """A body stands for its own, and not for those of the bodies that are nested in it."""
        owner = bodies.owner(prim)
        return frozenset(solid for solid in below[prim] if owner is None or bodies.owner(solid) is owner)

    for prim in stage.prims.values():
        if "PhysicsFilteredPairsAPI" in prim.schemas:
            yield from ((colliders(prim), colliders(other)) for other in prim.targets("physics:filteredPairs"))
        if prim.usd.IsA(UsdPhysics.Joint) and not prim.value("physics:collisionEnabled"):
            ends = [end for side in "01" for end in prim.targets(f"physics:body{side}")[:1]]
            is_on_collider = any(end in bodies.solids and bodies.owner(end) is None for end in ends)
            if len(ends) == 2 and is_on_collider and prim.value("physics:jointEnabled", default=True):
                yield colliders(bodies.owner(ends[0]) or ends[0]), colliders(bodies.owner(ends[1]) or ends[1])
    yield from _of_groups(stage, bodies)


def _of_groups(stage: Stage, bodies: Bodies) -> Iterator[tuple[_Colliders, _Colliders]]:
    """usd-core's table knows of merged and inverted groups. An inverted one also shuns what is in no group."""
    members = {}
    for group in (prim for prim in stage.prims.values() if prim.type == "PhysicsCollisionGroup"):
        query = UsdPhysics.CollisionGroup(group.usd).GetCollidersCollectionAPI().ComputeMembershipQuery()
        members[group] = frozenset(solid for solid in bodies.solids if query.IsPathIncluded(solid.usd.GetPath()))
        group.targets("physics:filteredGroups")  # This reports those that are missing.
    table = UsdPhysics.CollisionGroup.ComputeCollisionGroupTable(stage.usd) if members else None
    for one, other in combinations_with_replacement(members, 2):
        if table and not table.IsCollisionEnabled(one.usd.GetPath(), other.usd.GetPath()):
            yield members[one], members[other]
    loose = frozenset(bodies.solids).difference(*members.values())
    yield from ((own, loose) for group, own in members.items() if group.value("physics:invertFilteredGroups"))


def _whole_links(colliders: _Colliders, bodies: Bodies) -> tuple[list[str], list[Prim]]:
    """Return the links that have all their colliders among these, and the colliders that are left."""
    by_body = defaultdict(list)
    for solid in colliders:
        by_body[bodies.owner(solid)].append(solid)
    whole = {body for body, own in by_body.items() if body and len(own) == len(bodies.links[body].collisions)}
    rest = [solid for body, own in by_body.items() if body not in whole for solid in own]
    return sorted(bodies.links[body].name for body in whole), rest


def _masks(partners: dict[Prim, set[Prim]]) -> dict[Prim, tuple[int, int]]:
    """Colliders that shun the same ones share a bit of `contype`. All answer the first bit, which the others have."""
    alike: dict[_Colliders, list[Prim]] = defaultdict(list)
    for solid in sorted(partners, key=lambda prim: prim.path):
        alike[frozenset(partners[solid])].append(solid)
    bits = {shunned: 1 << bit for bit, shunned in zip(range(1, _MASK_BITS), alike, strict=False)}
    for solid in (solid for shunned, own in alike.items() if shunned not in bits for solid in own):
        solid.note_unsupported(f"filters beyond {_MASK_BITS - 1} different ones of single or static colliders")
    answered = {shunned: 1 + sum(b for key, b in bits.items() if alike[key][0] not in shunned) for shunned in bits}
    return {solid: (bit, answered[shunned]) for shunned, bit in bits.items() for solid in alike[shunned]}


def _with_masks(shape: Shape, contype: int, conaffinity: int) -> Shape:
    return replace(shape, surface=replace(shape.surface, contype=contype, conaffinity=conaffinity))
