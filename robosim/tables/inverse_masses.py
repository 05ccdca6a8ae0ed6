"""How easily each link, dof and coordinate yields at rest. The soft model scales its constraints by that."""

from collections.abc import Iterable

import numpy as np

from robosim.description import JointType
from robosim.spatial import Array, skew
from robosim.tables.masses import Masses, link_masses
from robosim.tables.pools import BLANK
from robosim.tables.solver_constants import MIN_INVERSE_MASS
from robosim.tables.tree import Tree


class InverseMasses:
    """The articulated-body algorithm gives them in linear time. Spatial vectors are about each tree's root."""

    def __init__(self, tree: Tree, masses: Masses) -> None:
        self._tree, self._axes, self._parents = tree, np.zeros((tree.first_dofs[-1], 6)), list[int]()
        origins: list[Array] = []
        for body, parent in enumerate(tree.parents):
            origins.append(tree.rest_poses[body, :3, 3] if parent == BLANK else origins[parent])
            self._add_axes(body, origins[body])
        self._gains, self._pivots = self._factor(masses, origins)
        responses, own = np.zeros((len(self._axes) + 1, 6, 6)), np.zeros(len(self._axes))
        for dof, (axis, gain, pivot) in enumerate(zip(self._axes, self._gains, self._pivots, strict=True)):
            passed, above = np.eye(6) - np.outer(axis, gain), responses[self._parents[dof]]
            responses[dof] = passed @ above @ passed.T + np.outer(axis, axis) / pivot
            own[dof] = 1 / pivot + gain @ above @ gain
        # The three translations or rotations of one joint share their mean.
        for body in (body for body, joint in enumerate(tree.joints) if joint.nv > 1):
            triples = own[tree.dofs_of(body).start : tree.dofs_of(body).stop].reshape(-1, 3)
            triples[:] = triples.mean(axis=1, keepdims=True)
        self.of_dofs: Array = own
        self.of_links = np.zeros((len(tree.body_of_link), 2))  # At the centre of mass, and for rotation.
        for link, (center, body) in enumerate(zip(link_masses(tree).center, tree.body_of_link, strict=False)):
            if body != BLANK:
                response, pose = responses[tree.dofs_of(body)[-1]], tree.rest_poses[body]
                at_center = np.hstack([-skew(pose[:3, :3] @ center + pose[:3, 3] - origins[body]), np.eye(3)])
                means = np.trace(at_center @ response @ at_center.T) / 3, np.trace(response[:3, :3]) / 3
                self.of_links[link] = np.maximum(means, MIN_INVERSE_MASS / (masses.mass[body] or 1.0))
        self._take_plain_sliders()

    def of_terms(self, terms: Iterable[tuple[int, float]]) -> float:
        """Return the inverse mass of a sum of dofs with these coefficients."""
        whitened: dict[int, float] = {}
        for dof, share in terms:
            wrench = np.zeros(6)
            while dof != BLANK:
                whitened[dof], wrench = whitened.get(dof, 0.0) + share, wrench - self._gains[dof] * share
                dof = self._parents[dof]
                share = self._axes[dof] @ wrench
        return float(sum(share * share / self._pivots[dof] for dof, share in whitened.items())) or MIN_INVERSE_MASS

    def _add_axes(self, body: int, origin: Array) -> None:
        tree, pose = self._tree, self._tree.rest_poses[body]
        dofs, kind = tree.dofs_of(body), tree.type_of(tree.joints[body])
        turns = np.hstack([pose[:3, :3].T, (skew(pose[:3, 3] - origin) @ pose[:3, :3]).T])
        by_kind = {JointType.PRISMATIC: np.r_[0, 0, 0, pose[:3, 2]], JointType.REVOLUTE: turns[2]}
        self._axes[dofs] = by_kind.get(kind, np.vstack([np.eye(6)[3:], turns])[-len(dofs) :])
        self._parents += [BLANK if tree.parents[body] == BLANK else tree.dofs_of(tree.parents[body])[-1], *dofs[:-1]]

    def _factor(self, masses: Masses, origins: list[Array]) -> tuple[Array, Array]:
        tree, gains, pivots = self._tree, np.zeros_like(self._axes), np.zeros(len(self._axes))
        inertias = np.zeros((len(tree.joints) + 1, 6, 6))
        for body in reversed(range(len(tree.joints))):
            pose, inertia = tree.rest_poses[body], inertias[body]
            center = pose[:3, :3] @ masses.center[body] + pose[:3, 3] - origins[body]
            at_center = np.hstack([-skew(center), np.eye(3)])
            inertia += masses.mass[body] * at_center.T @ at_center
            inertia[:3, :3] += pose[:3, :3] @ masses.inertia[body] @ pose[:3, :3].T
            for dof in reversed(tree.dofs_of(body)):
                momentum = inertia @ self._axes[dof]
                pivots[dof] = max(self._axes[dof] @ momentum + tree.joints[body].armature, 1e-30)
                gains[dof] = momentum / pivots[dof]
                inertia -= np.outer(momentum, gains[dof])
            inertias[tree.parents[body]] += inertia
        return gains, pivots

    def _take_plain_sliders(self) -> None:
        """MuJoCo takes 1 / mass for a lone, centred body that only slides along its axes. Files were tuned to that."""
        tree, links = self._tree, self._tree.robot.links
        parents = set(tree.robot.shape.parents.tolist())
        for body, joint in enumerate(tree.joints):
            link, chain = links[joint.index], [body]
            while (parent := tree.parents[chain[-1]]) != BLANK and links[tree.joints[parent].index].is_filler:
                chain.append(parent)
            joints = [tree.joints[each] for each in chain]
            slides = all(j.type is JointType.PRISMATIC and np.count_nonzero(j.axis) == 1 for j in joints)
            is_centred = not link.center_of_mass.any() and np.count_nonzero(link.inertia) <= 3
            if slides and is_centred and parent == BLANK and joint.index not in parents and link.mass:
                self.of_links[joint.index, 0] = 1 / link.mass
                self.of_dofs[[tree.dofs_of(each)[0] for each in chain]] = 1 / link.mass
