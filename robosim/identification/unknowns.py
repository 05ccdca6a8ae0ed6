"""The numbers to be fitted, in the form in which efforts are linear in them, and the robot that they stand for.

A link's ten numbers are those of a body that can exist just when its 4×4 pseudo-inertia ∫ (r, 1)(r, 1)ᵀ dm is positive.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from robosim.description import Joint, Link, Tendon
from robosim.dynamics.passive import tendon_rows
from robosim.identification.scalars import loss_unit
from robosim.identification.selection import fitted_links
from robosim.model.core import description_of
from robosim.robot import Robot
from robosim.spatial import Array, frozen, point_inertia

_LOWER = np.tril_indices(3)
_OF_LINKS = {"mass": "kg"} | {f"center_{axis}": "m" for axis in "xyz"}
_OF_LINKS |= {f"i{axes}": "kg m²" for axes in ("xx", "xy", "yy", "xz", "yz", "zz")}
_SLIGHT = 1e-6


def _symmetric(entries: Array) -> Array:
    matrix = np.zeros((3, 3))
    matrix[_LOWER] = matrix.T[_LOWER] = entries
    return matrix


def _pseudo_inertia(values: Array) -> Array:
    inertia, moment = _symmetric(values[4:]), values[1:4, None]
    return np.block([[np.trace(inertia) / 2 * np.eye(3) - inertia, moment], [moment.T, values[:1, None]]])


PSEUDO_INERTIAS = np.array([_pseudo_inertia(unit) for unit in np.eye(10)])


class Unknowns:
    """Ten numbers for each of `links`, and then one for each of `losses`, which pair a joint or tendon with a kind.

    `rows` (losses×nv) take `v` to the speed on which each loss depends.
    """

    def __init__(self, robot: Robot, links: Sequence[Link], losses: Sequence[tuple[Joint | Tendon, str]]) -> None:
        self.robot, self.links, self.losses = robot, links, losses
        inertial = robot.inertial_parameters[[link.index for link in links]]
        self.before: Array = np.r_[inertial.ravel(), [getattr(owner, kind, 0.0) for owner, kind in losses]]
        self.bodies = [slice(10 * index, 10 * index + 10) for index in range(len(links))]
        of_joints, of_tendons = np.eye(robot.nv), dict(zip(robot.tendons, tendon_rows(robot), strict=True))
        self.rows = [of_joints[owner.v_index] if isinstance(owner, Joint) else of_tendons[owner] for owner, _ in losses]

    def names_and_units(self) -> Iterator[tuple[str, str]]:
        for link in self.links:
            yield from ((f"{link.name}.{name}", unit) for name, unit in _OF_LINKS.items())
        for owner, kind in self.losses:
            joint = owner if isinstance(owner, Joint) else self.robot.joint(owner.joints[-1])
            yield f"{owner.name}.{kind}", loss_unit(joint, kind)

    def inertial_scales(self, heavier: float = 1.0) -> Array:
        """Return by how much the links' numbers may well be wrong, if the robot is so many times `heavier`."""
        places = self.robot.shape.root_from_links_at_rest[:, :3, 3]
        reach = np.linalg.norm(np.ptp(places, axis=0)) + max(np.abs(k.center_of_mass).max() for k in self.robot.links)
        usual = np.mean([link.mass for link in fitted_links(self.robot, None)]) or 1.0
        scales = []
        for link in self.links:
            mass = max(link.mass, usual / 2)
            length = max(np.sqrt(abs(self.robot.inertial_parameters[link.index, [4, 6, 9]]).max() / mass), reach / 8)
            scales.append(heavier * mass * (length or 0.1) ** np.repeat([0, 1, 2], [1, 3, 6]))
        return np.ravel(scales)

    def possible(self, scales: Array) -> tuple[Array, list[Link]]:
        """Return the file's numbers, moved just within what can exist, and the links that were far outside."""
        values, impossible = self.before.copy(), []
        for link, body in zip(self.links, self.bodies, strict=True):
            moments, axes = np.linalg.eigh(np.tensordot(values[body] / scales[body], PSEUDO_INERTIAS, 1))
            if moments[0] < _SLIGHT * 1e-3:
                nearest = (axes * np.maximum(moments, _SLIGHT)) @ axes.T
                values[body] = (
                    scales[body] * np.linalg.lstsq(PSEUDO_INERTIAS.reshape(10, 16).T, nearest.ravel(), None)[0]
                )
                impossible += [link] * bool(moments[0] < -1e-12)
        return values, impossible

    def as_in_files(self, values: Array) -> Array:
        """Return the numbers with each link's centre of mass, and its inertia about that."""
        stated = values.copy()
        for body in self.bodies:
            mass, moment, inertia = values[body][0], values[body][1:4], values[body][4:]
            center = moment / mass if mass else np.zeros(3)
            stated[body] = mass, *center, *(inertia - point_inertia(mass, center)[_LOWER])
        return stated

    def with_stated(self, values: Array, places: Sequence[int], numbers: Array) -> Array:
        """Return `values` with other `numbers` at some places, as files state them. Inertia scales with its mass."""
        stated = self.as_in_files(values)
        changed = stated.copy()
        changed[places] = numbers
        for body in self.bodies:
            mass, center, old = changed[body][0], changed[body][1:4], stated[body][0]
            inertia = stated[body][4:] * (mass / old if old else 1.0) + point_inertia(mass, center)[_LOWER]
            is_same = (changed[body] == stated[body]).all()
            changed[body] = values[body] if is_same else (mass, *mass * center, *inertia)
        return changed

    def robot_with(self, values: Array) -> Robot:
        links, joints, stated = list(self.robot.links), list(self.robot.joints), self.as_in_files(values)
        for link, body in zip(self.links, self.bodies, strict=True):
            if (values[body] != self.before[body]).any():
                mass, center, inertia = float(stated[body][0]), stated[body][1:4], _symmetric(stated[body][4:])
                links[link.index] = replace(link, mass=mass, center_of_mass=frozen(center), inertia=frozen(inertia))
        tendons = {tendon.name: tendon for tendon in self.robot.tendons}
        for (owner, kind), value in zip(self.losses, values[10 * len(self.links) :].tolist(), strict=True):
            if isinstance(owner, Tendon):
                tendons[owner.name] = replace(tendons[owner.name], **{kind: value})
            elif kind != "offset":  # It is the sensor's, and not the robot's.
                joints[owner.index] = replace(joints[owner.index], **{kind: value})
        changed = replace(description_of(self.robot), links=tuple(links), joints=tuple(joints))
        return Robot(replace(changed, tendons=tuple(tendons.values())))
