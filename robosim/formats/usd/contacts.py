"""Which bodies pass through each other."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from pxr import UsdPhysics

from robosim.description import WORLD, Description, JointType
from robosim.description.linkage import Connection, neighbours
from robosim.description.topology import depth_first
from robosim.formats.usd.bodies import Bodies
from robosim.formats.usd.stage import Prim, Stage

_SELF_COLLISION = ("physxArticulation:enabledSelfCollisions", "newton:selfCollisionEnabled")


def with_filters(description: Description, stage: Stage, bodies: Bodies, connections: list[Connection]) -> Description:
    """Return the description with its contact filters. As in a URDF, a tree collides with itself only if it says so."""
    top: dict[str | None, str | None] = {}
    for joint in depth_first(description.joints):
        top[joint.child] = top.get(joint.parent, joint.child) if joint.type is not JointType.FREE else joint.child
    asking = (prim for prim in stage.prims.values() if prim.schemas and prim.value(*_SELF_COLLISION))
    colliding = {top.get(name) for prim in asking for name in _links_of(prim, bodies)}
    links = tuple(
        replace(k, collision_group=None if top[k.name] in colliding else top[k.name]) for k in description.links
    )
    apart, solid = list(neighbours(links, connections)), {WORLD, *(link.name for link in links if link.collisions)}
    apart += [(a, b) for a, b in _filtered(stage, bodies) if a != b and solid.issuperset((a, b))]
    return replace(description, links=links, excluded_contacts=tuple(dict.fromkeys(apart)))


def _links_of(prim: Prim, bodies: Bodies) -> list[str]:
    """Return the links that a prim stands for: its own, those of a joint, or all below it."""
    if prim.usd.IsA(UsdPhysics.Joint):
        ends = (bodies.name(end) for side in "01" for end in prim.targets(f"physics:body{side}"))
        return [end for end in ends if end]
    if name := bodies.name(prim):
        return [name]
    return [link.name for body, link in bodies.links.items() if body.path.startswith(prim.path + "/")] or [WORLD]


def _filtered(stage: Stage, bodies: Bodies) -> Iterator[tuple[str, str]]:
    def members(group: Prim) -> list[str]:
        query = UsdPhysics.CollisionGroup(group.usd).GetCollidersCollectionAPI().ComputeMembershipQuery()
        solids = (prim for prim in stage.prims.values() if "PhysicsCollisionAPI" in prim.schemas)
        inside = (prim for prim in solids if query.IsPathIncluded(prim.usd.GetPath()))
        return list(dict.fromkeys(bodies.name(prim) or WORLD for prim in inside))

    for prim in stage.prims.values():
        if "PhysicsFilteredPairsAPI" in prim.schemas:
            for other in prim.targets("physics:filteredPairs"):
                yield from product(_links_of(prim, bodies), _links_of(other, bodies))
        elif prim.type == "PhysicsCollisionGroup":
            if prim.value("physics:invertFilteredGroups") or prim.value("physics:mergeGroup"):
                prim.note_unsupported("inverted and merged collision groups", "their members collide with everything")
                continue
            for other in (other for other in prim.targets("physics:filteredGroups") if other.type == prim.type):
                yield from product(members(prim), members(other))
