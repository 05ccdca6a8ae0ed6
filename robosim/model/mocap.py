"""Mocap links: those that the user moves, whatever pushes on them. A pose is stored as a position and a quaternion."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robosim.description import Description, JointType
from robosim.description.topology import moving_links
from robosim.model.shape_info import ArticulatedShapeInfo
from robosim.spatial import IDENTITY, Array, frozen, poses_from_vectors, vectors_from_poses


class Mocaps(NamedTuple):
    """Their `links` and `rest` poses (M×7), and for each link and then the world the one that carries it, or −1."""

    links: tuple[int, ...]
    rest: Array
    mocap_of_link: NDArray[np.int64]

    def shifts(self, mocap: Array) -> Array:
        """Return the transforms (…×M+1×4×4) that take things from rest to these poses (…×M×7), and then none."""
        shifts = poses_from_vectors(mocap) @ np.linalg.inv(poses_from_vectors(self.rest))
        return np.concatenate([shifts, np.broadcast_to(IDENTITY, (*shifts.shape[:-3], 1, 4, 4))], axis=-3)

    def moved(self, poses: Array, mocap: Array | None) -> Array:
        """Return link poses (…×L×4×4), found with the mocap links at rest, for these poses of theirs (…×M×7)."""
        if mocap is None or not self.links:
            return poses
        return np.asarray(self.shifts(mocap)[..., self.mocap_of_link[:-1], :, :] @ poses)


def mocaps_in(description: Description, shape: ArticulatedShapeInfo) -> Mocaps:
    """A link counts as one only if it is fixed to the world, and not through another."""
    links: list[int] = []
    mocap_of_link = np.full(len(description.links) + 1, -1)
    if any(link.is_mocap for link in description.links):
        moving = moving_links(description.joints)
        for link, parent in zip(description.links, shape.parents.tolist(), strict=True):
            if shape.joint_types[link.index] is not JointType.FREE:
                mocap_of_link[link.index] = mocap_of_link[parent]
            if link.is_mocap and mocap_of_link[link.index] < 0 and link.name not in moving:
                mocap_of_link[link.index] = len(links)
                links.append(link.index)
    rest = vectors_from_poses(shape.root_from_links_at_rest[links])
    return Mocaps(tuple(links), frozen(rest), mocap_of_link)
