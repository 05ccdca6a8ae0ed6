"""The forces with which the ground carries a robot whose base no motor holds.

Suppose that the motors give their joints the accelerations that are wanted. The rest of the robot then yields to a
force by Y = W − W S Λ Sᵀ W, where S picks the motors and Λ is their inertia. The contact forces are the non-negative
sum λ of the edges G of their friction pyramids that minimises ½ λᵀ G Y Gᵀ λ + λᵀ (G a + 2 ω G v + ω² gap), which is
Gauss's principle in its dual form, with Baumgarte's terms. So a foot carries its share until the motion lifts it.

The joints' errors must be fed back at the same ω. A light leg that bounces or lags then changes the gap and the wanted
acceleration by amounts that cancel, and the forces answer only to the motion of the base.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robosim.collision.probe import links_of_contacts
from robosim.control.motors import Motors
from robosim.control.plant import Response
from robosim.model.core import description_of
from robosim.sim.simulation import Simulation
from robosim.spatial import Array

# In rad/s. Feedback that moves the whole robot's mass any faster makes it hop.
HIGHEST_FREQUENCY = 20.0
# As a share of the robot's own yielding. It spreads the load over more contacts than are needed.
_COMPLIANCE = 1e-2
# A foot that slips under a torque meant to carry the robot is flung away, so only this share of friction is used.
_FRICTION_SHARE, _MOST_FRICTION = 0.4, 1.0
_REACH = 0.01  # In m.


class _Points(NamedTuple):
    """Where the first of two `links` (n×2) may soon push the second."""

    links: NDArray[np.int64]
    position: Array
    normal: Array
    gap: Array
    friction: Array


class Support:
    """`carries` says which motors are on a base that floats or slides freely, as a walker's does."""

    def __init__(self, sim: Simulation, motors: Motors) -> None:
        robot, self._dofs = sim.robot, motors.dofs
        description, driven = description_of(robot), {*motors.dofs.tolist(), *motors.held.tolist()}
        # Arrays by link end with the world's entry. A tree goes by the first link that moves, or by −1 if it is held.
        tops, links = np.full(len(robot.links) + 1, -1), (*robot.links, description.world)
        for link, parent in enumerate(robot.shape.parents.tolist()):
            tops[link] = link if tops[parent] < 0 and robot.joints[link].nv else tops[parent]
        loose = [k for k, dof in enumerate(robot.shape.dof_info) if dof.translations and dof.offset not in driven]
        self._moves, self._trees = tops >= 0, np.where(np.isin(tops, loose), tops, -1)
        bases = self._trees[[joint.index for joint in motors.joints]]
        self.carries, self._bases = bases >= 0, sorted({*bases.tolist()} - {-1})
        self._margins = np.array([max((s.surface.margin for s in link.collisions), default=0.0) for link in links])
        link_of = {shape.name: link.index for link in links for shape in link.collisions}
        self._pair_friction = {
            frozenset((link_of.get(p.first), link_of.get(p.second))): p.surface.friction[0] * (p.surface.condim > 1)
            for p in description.contact_pairs
        }
        self._mass = sum(link.mass for link in robot.links if self._trees[link.index] in self._bases)
        self._pairs: dict[int, NDArray[np.int64]] = {}

    def added_to(
        self, response: Response, sim: Simulation, wanted: Array, frequency: float, spared: Collection[int] = ()
    ) -> Response:
        """Return the response with the forces that carry the robot while its motors accelerate as `wanted`.

        What touches the `spared` links is left out.
        """
        from scipy.optimize import nnls

        W, others = response.inverse_mass, sim.efforts()
        others[self._dofs] = 0.0  # Thrusters, and the motors of other controllers, are left.
        drift = response.drift + W @ others
        if sim._workspace["has_contacts"] and len((points := self._near(sim, spared)).gap):
            G, by_motors = self._edges(sim, points), W[:, self._dofs] @ response.inertia
            yielding = G @ (W - by_motors @ W[self._dofs]) @ G.T
            yielding += _COMPLIANCE * max(yielding.diagonal().min(), 1 / self._mass) * np.eye(len(G))
            separating = G @ (drift + by_motors @ (wanted - drift[self._dofs]) + 2 * frequency * sim.v)
            separating += frequency**2 * np.repeat(points.gap.clip(0.0), 4)
            root = np.linalg.cholesky(yielding)
            drift = drift + W @ (nnls(root.T, -np.linalg.solve(root, separating), maxiter=30 * len(G))[0] @ G)
        return response._replace(drift=drift)

    def _near(self, sim: Simulation, spared: Collection[int]) -> _Points:
        """Return the points of the bases with other things, and those of loose things that they stand on.

        The simulation's own contacts would not do: a foot that is a hair above the ground is not among them.
        """
        probe, trees, parts = sim.dynamics._proximity.probe, list(self._bases), []
        with probe.lock:
            for count, tree in enumerate(trees):
                if tree not in self._pairs:
                    pairs = probe.allowed_pairs()
                    self._pairs[tree] = pairs[(self._trees[probe.links[pairs]] == tree).sum(axis=1) == 1]
                probe.choose(self._pairs[tree], _REACH + 2 * self._margins.max())
                found = probe.measure(sim.q)
                links = np.array(links_of_contacts(probe.workspace, found), np.int64).reshape(-1, 2)
                gap = found["gap"].ravel() - self._margins[links].sum(axis=1)
                is_new = ~np.isin(self._trees[links], trees[:count]) & ~np.isin(links, list(spared))
                kept = (gap < _REACH) & is_new.all(axis=1)
                trees += sorted({*self._trees[links[kept]].ravel().tolist()} - {-1, *trees})
                vectors = (found[name][kept, :, 0] for name in ("position", "normal"))
                parts.append((links[kept], *vectors, gap[kept], found["sliding"].ravel()[kept]))
        return _Points(*map(np.concatenate, zip(*parts, strict=True)))

    def _edges(self, sim: Simulation, points: _Points) -> Array:
        """Return the efforts (4n×nv) of forces along the edges of each point's pyramid."""
        ends = zip(points.links.tolist(), points.friction, strict=True)
        friction = np.minimum([self._pair_friction.get(frozenset(links), own) for links, own in ends], _MOST_FRICTION)
        across = np.cross(np.eye(3)[np.abs(points.normal).argmin(axis=1)], points.normal)
        across *= (_FRICTION_SHARE * friction / np.linalg.norm(across, axis=1))[:, None]
        along = np.cross(points.normal, across)
        forces = points.normal[:, None] + np.stack([across, -across, along, -along], axis=1)
        dynamics, G = sim.dynamics, np.zeros((len(forces), 4, len(sim.v)))
        for link in np.unique(points.links[self._moves[points.links]]).tolist():
            name, signs = sim.robot.links[link].name, (points.links == link) @ (-1.0, 1.0)
            levers = points.position - dynamics.link_pose(sim.q, name)[:3, 3]
            wrenches = np.concatenate([forces, np.cross(levers[:, None], forces)], axis=2)
            G += signs[:, None, None] * wrenches @ dynamics.jacobian(sim.q, name)
        return G.reshape(-1, len(sim.v))
