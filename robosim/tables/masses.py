"""The mass of each body, summed over its links."""

from typing import NamedTuple

import numpy as np

from robosim.description import JointType
from robosim.spatial import Array
from robosim.tables.tree import Tree


class Masses(NamedTuple):
    """The mass, centre and central inertia of each of some things, after any leading axes."""

    mass: Array
    center: Array
    inertia: Array

    def flat(self) -> Array:
        """Return eleven numbers a body, as the kernels' `BodyMass` has them."""
        moments, axes = np.linalg.eigh(self.inertia)
        spread = axes[..., 1:] * np.sqrt(moments[..., None, 1:] - moments[..., None, :1])
        # Turning the pair within its plane leaves the sum of their squares.
        a, b, angle = spread[..., 0], spread[..., 1], np.arctan2(spread[..., 2, 1:], spread[..., 2, :1])
        a, b = a * np.cos(angle) + b * np.sin(angle), b * np.cos(angle) - a * np.sin(angle)
        parts = self.mass[..., None], self.center, moments[..., :1], a, b
        return np.concatenate(parts, axis=-1)


def link_masses(tree: Tree, factors: Array | None = None, shifts: Array | float = 0.0) -> Masses:
    """Return those of the links, each in the frame of its body.

    `factors` (…×L) scales the mass and inertia of each, and `shifts` (…×L×3) moves its centre in its own frame.
    """
    links, R_BL = tree.robot.links, tree.body_from_link[:-1, :3, :3]
    factors = np.ones(len(links)) if factors is None else factors
    centers = np.array([link.center_of_mass for link in links]).reshape(-1, 3) + shifts + 0.0 * factors[..., None]
    inertias = R_BL @ np.array([link.inertia for link in links]).reshape(-1, 3, 3) @ R_BL.swapaxes(1, 2)
    centers = (R_BL @ centers[..., None])[..., 0] + tree.body_from_link[:-1, :3, 3]
    return Masses(factors * [link.mass for link in links], centers, inertias * factors[..., None, None])


def body_masses(tree: Tree, links: Masses) -> Masses:
    """Merge the links into the bodies, and then the world."""
    owners, axis = np.array(tree.body_of_link[:-1], dtype=np.int64), links.mass.ndim - 1

    def summed(values: Array) -> Array:
        by_link = np.moveaxis(values, axis, 0)
        total = np.zeros((len(tree.joints) + 1, *by_link.shape[1:]))
        np.add.at(total, owners, by_link)
        return np.moveaxis(total, 0, axis)

    mass = summed(links.mass)
    center = summed(links.mass[..., None] * links.center) / np.where(mass, mass, 1.0)[..., None]
    offset = point_inertias(links.mass, links.center - center[..., owners, :])
    return Masses(mass, center, summed(links.inertia + offset))


def point_inertias(mass: Array, offset: Array) -> Array:
    """Return the parallel-axis terms (…×3×3) of masses (…) at offsets (…×3)."""
    products = mass[..., None, None] * offset[..., :, None] * offset[..., None, :]
    return np.asarray(np.trace(products, axis1=-2, axis2=-1)[..., None, None] * np.eye(3) - products)


def rest_inertias(tree: Tree, masses: Masses) -> Array:
    """Return the inertia that each dof moves at rest, with all other joints locked; zero where there is none.

    The rotations of a spherical or free joint all get that about its easiest axis.
    """
    mass, moment, inertia = _composites(tree, masses)
    found: list[float] = []
    for body, joint in enumerate(tree.joints):
        felt, axis = inertia[body], tree.rest_poses[body, :3, 2]
        if tree.type_of(joint) is JointType.FREE and mass[body] > 0:
            felt = felt - point_inertias(1 / mass[body], moment[body])
        least = axis @ felt @ axis if joint.nv == 1 else np.linalg.eigvalsh(felt)[0]
        turning = least if least > 1e-13 * inertia[body].trace() else 0.0
        _, translations, rotations = tree.robot.shape.dof_info[joint.index]
        found += [max(mass[body], 0.0) + joint.armature] * translations + [turning + joint.armature] * rotations
    return np.array(found)


def _composites(tree: Tree, masses: Masses) -> tuple[Array, Array, Array]:
    """Return the mass and its first and second moments below each joint, about that joint and in world axes."""
    R_WB, origins = tree.rest_poses[:, :3, :3], tree.rest_poses[:, :3, 3]
    mass, centers = masses.mass[:-1].copy(), (R_WB @ masses.center[:-1, :, None])[..., 0]
    moment = mass[:, None] * centers
    inertia = R_WB @ masses.inertia[:-1] @ R_WB.swapaxes(1, 2) + point_inertias(mass, centers)
    for body in range(len(tree.joints) - 1, -1, -1):
        if (parent := tree.parents[body]) >= 0:
            offset = origins[body] - origins[parent]
            products = np.outer(offset, moment[body] + 0.5 * mass[body] * offset)
            inertia[parent] += inertia[body] + 2 * products.trace() * np.eye(3) - products - products.T
            moment[parent] += moment[body] + mass[body] * offset
            mass[parent] += mass[body]
    return mass, moment, inertia
