"""The numbers to be fitted, in the form in which efforts are linear in them, and the robot that they stand for.

A link's ten numbers are those of a body that can exist just when its 4×4 pseudo-inertia ∫ (r, 1)(r, 1)ᵀ dm is positive.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from robosim.description import Joint, JointType, Link
from robosim.description.phrases import effort_unit, listed, position_unit
from robosim.diagnostics import unknown_name
from robosim.model.core import description_of
from robosim.robot import Robot
from robosim.spatial import Array, frozen, point_inertia
from robosim.tables.pools import BLANK
from robosim.tables.tree import tree_of

KINDS = ("inertia", "damping", "friction", "armature")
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
    """Ten numbers for each of `links`, and then one for each of `losses`, which pairs a joint with a kind."""

    def __init__(
        self, robot: Robot, joints: Sequence[Joint], kinds: Iterable[str], links: Iterable[str] | None
    ) -> None:
        kinds = [kinds] if isinstance(kinds, str) else list(kinds)
        if strange := [kind for kind in kinds if kind not in KINDS]:
            raise unknown_name("kind of parameter", strange[0], KINDS)
        if links is not None and "inertia" not in kinds:
            raise ValueError("links says whose inertia is fitted, but 'inertia' is not among the kinds to fit")
        self.robot, self.links = robot, _fitted_links(robot, links) if "inertia" in kinds else []
        self.losses = [(joint, kind) for joint in joints for kind in KINDS[1:] if kind in kinds]
        if not self.links and not self.losses:
            raise ValueError(f"there is nothing to fit; name some of {listed(KINDS)}")
        inertial = robot.inertial_parameters[[link.index for link in self.links]]
        self.before: Array = np.r_[inertial.ravel(), [getattr(joint, kind) for joint, kind in self.losses]]
        self.bodies = [slice(10 * index, 10 * index + 10) for index in range(len(self.links))]

    def names_and_units(self) -> Iterator[tuple[str, str]]:
        for link in self.links:
            yield from ((f"{link.name}.{name}", unit) for name, unit in _OF_LINKS.items())
        for joint, kind in self.losses:
            effort, mass = effort_unit(joint), "kg m²" if joint.type is JointType.REVOLUTE else "kg"
            units = {"damping": f"{effort} s/{position_unit(joint)}", "friction": effort, "armature": mass}
            yield f"{joint.name}.{kind}", units[kind]

    def inertial_scales(self, heavier: float = 1.0) -> Array:
        """Return by how much the links' numbers may well be wrong, if the robot is so many times `heavier`."""
        places = self.robot.shape.root_from_links_at_rest[:, :3, 3]
        reach = np.linalg.norm(np.ptp(places, axis=0)) + max(np.abs(k.center_of_mass).max() for k in self.robot.links)
        usual = np.mean([link.mass for link in _fitted_links(self.robot, None)]) or 1.0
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

    def robot_with(self, values: Array) -> Robot:
        links, joints, stated = list(self.robot.links), list(self.robot.joints), self.as_in_files(values)
        for link, body in zip(self.links, self.bodies, strict=True):
            if (values[body] != self.before[body]).any():
                mass, center, inertia = float(stated[body][0]), stated[body][1:4], _symmetric(stated[body][4:])
                links[link.index] = replace(link, mass=mass, center_of_mass=frozen(center), inertia=frozen(inertia))
        for (joint, kind), value in zip(self.losses, values[10 * len(self.links) :].tolist(), strict=True):
            joints[joint.index] = replace(joints[joint.index], **{kind: value})
        return Robot(replace(description_of(self.robot), links=tuple(links), joints=tuple(joints)))


def _fitted_links(robot: Robot, names: Iterable[str] | None) -> list[Link]:
    """Links that are fixed to each other cannot be told apart, so by default the heaviest stands for them all."""
    body_of = tree_of(robot, None).body_of_link
    if names is None:
        heaviest: dict[int, Link] = {}
        for link in robot.links:
            if body_of[link.index] != BLANK and not link.is_filler:
                heaviest[body_of[link.index]] = max(heaviest.get(body_of[link.index], link), link, key=lambda k: k.mass)
        return list(heaviest.values())
    links = [robot.link(name) for name in dict.fromkeys([names] if isinstance(names, str) else names)]
    if fixed := [link.name for link in links if body_of[link.index] == BLANK]:
        raise ValueError(f"no joint moves {listed(fixed)}, so no log can show its inertia")
    return links
