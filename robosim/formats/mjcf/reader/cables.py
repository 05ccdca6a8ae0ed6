"""Values that MJCF derives from the lengths of cables at rest."""

from dataclasses import replace

import numpy as np

from robosim.description import Coupling, Description, Tendon
from robosim.formats.mjcf.reader.tendons import AUTOMATIC
from robosim.formats.unsupported import Unsupported
from robosim.geometry import ShapeKind
from robosim.model.cables import stretches_of, tendon_terms, world_pose
from robosim.model.core import Model


def with_cable_lengths(description: Description, unsupported: Unsupported) -> Description:
    """Return a sound description with the springs of its cables, and the equalities on them, counted from rest."""
    robot = Model(description)
    sprung, cables = robot.rest_pose.copy(), [tendon for tendon in robot.tendons if tendon.path]
    for joint in (joint for joint in robot.joints if joint.nq == 1):
        sprung[joint.q_index] = joint.spring_rest
    at_rest = {cable.name: tendon_terms(robot, robot.rest_pose, cable)[0] for cable in cables}

    def with_spring(tendon: Tendon) -> Tendon:
        if not tendon.path or tendon.spring_range != (AUTOMATIC, AUTOMATIC):
            return tendon
        length = tendon_terms(robot, sprung, tendon)[0]
        return replace(tendon, spring_range=(length, length))

    def from_rest(coupling: Coupling) -> Coupling:
        if not coupling.on_tendons:
            return coupling
        constant, *others = coupling.coefficients
        reference = coupling.leader_reference + at_rest.get(coupling.leader or "", 0.0)
        coefficients = (constant + at_rest.get(coupling.follower, 0.0), *others)
        return replace(coupling, coefficients=coefficients, leader_reference=reference)

    for cable in (cable for cable in cables if _is_threaded(robot, cable)):
        unsupported.add("cables that are threaded through a geom", cable.source, "they pass round its outside")
    return replace(
        description,
        tendons=tuple(map(with_spring, description.tendons)),
        couplings=tuple(map(from_rest, description.couplings)),
        inactive_couplings=tuple(map(from_rest, description.inactive_couplings)),
    )


def _is_threaded(robot: Model, cable: Tendon) -> bool:
    """MuJoCo keeps a cable inside a geom if the site that marks its side is inside."""
    for *_, geom, side in stretches_of(robot, cable):
        if geom and side:
            center, mark = (world_pose(robot, robot.shape.root_from_links_at_rest, site)[1] for site in (geom, side))
            offset = center[:3, :3].T @ (mark - center)[:3, 3]
            if np.linalg.norm(offset[: 2 if geom.kind is ShapeKind.CYLINDER else 3]) < geom.size[0]:
                return True
    return False
