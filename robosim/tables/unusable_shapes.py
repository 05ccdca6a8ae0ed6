"""A robot steps without the shapes that cannot be had, if they could only have touched the robot itself."""

from robosim.description.phrases import counted, listed
from robosim.diagnostics import RobosimError, warn
from robosim.geometry import Shape
from robosim.geometry.decomposition import colliding_parts
from robosim.robot import Robot
from robosim.tables.collision_pairs import Collider, CollisionPairs, only, without_idle
from robosim.tables.geoms import shape_fields
from robosim.tables.pools import BLANK


def without_unusable(robot: Robot, pairs: CollisionPairs) -> CollisionPairs:
    """Drop such shapes with one warning. One that may meet the ground or another robot stays, and is refused later."""
    groups = [link.collision_group for link in robot.links] + [None]

    def meets_only_its_group(own: Collider) -> bool:
        return all(
            groups[other.link] == groups[own.link] for other in pairs.colliders if own.filter.admits(other.filter)
        )

    faults = {
        index: fault
        for index, collider in enumerate(pairs.colliders)
        if groups[collider.link] is not None
        and index not in pairs.forced
        and (fault := _fault(collider.shape, collider.filter.body == BLANK))
        and meets_only_its_group(collider)
    }
    if not faults:
        return pairs
    links = dict.fromkeys(robot.links[pairs.colliders[index].link].name for index in faults)
    what = f"self-collision leaves out {counted(len(faults), 'shape')} of {listed(links)}"
    warn(f"{robot.name!r}: {what}; the first: {next(iter(faults.values()))}")
    return without_idle(only(pairs, (index for index in range(len(pairs.colliders)) if index not in faults)))


def _fault(shape: Shape, is_fixed: bool) -> str | None:
    try:
        if shape.mesh is None:
            shape_fields(shape)
        elif is_fixed:
            shape.mesh.vertices()
        else:
            colliding_parts(shape)
    except RobosimError as error:
        return str(error)
    return None
