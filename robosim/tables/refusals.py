"""What cannot be simulated, said before the first step and before any wait for the compiler."""

import math
import warnings
from collections.abc import Iterator

import numpy as np

from robosim.description import Joint, Link, Tendon
from robosim.diagnostics import SimulationError, Source
from robosim.model.kinematics import mass_matrix
from robosim.spatial import Array
from robosim.tables.constraints import range_of
from robosim.tables.jams import jams
from robosim.tables.masses import Masses, rest_inertias
from robosim.tables.settings import Settings
from robosim.tables.tree import Tree

_REMEDY = "give it an inertial, or load with fill_inertia=True (--fill-inertia) to estimate one from its shapes"
_SHOWN, _MOST_DOFS_EXAMINED = 5, 300


class UnusableError(SimulationError, ValueError):
    """A robot or a state holds numbers that no simulation can start from."""


def refuse_impossible(tree: Tree, masses: Masses, inertias: Array, settings: Settings) -> None:
    causes = list(_inertia_causes(tree, masses, inertias)) or list(_singular_causes(tree, masses))
    causes += [*_joint_causes(tree, settings)]
    if causes:
        more = [f"and {len(causes) - _SHOWN} more; robosim validate lists them"] * (len(causes) > _SHOWN)
        raise UnusableError(f"cannot simulate {tree.robot.name!r}: " + "; ".join(causes[:_SHOWN] + more))
    if settings.disabled.isdisjoint({"limits", "equalities"}):
        for coupling, effect in jams(tree.robot):
            advice = "check the coupling's multiplier and offset, or widen the limits"
            warnings.warn(f"follower {coupling.follower!r}{_at(coupling.source)} {effect}; {advice}", stacklevel=2)


def refuse_missing_inertia(tree: Tree, masses: Masses) -> None:
    if cause := next(_inertia_causes(tree, masses, rest_inertias(tree, masses)), None):
        raise UnusableError(f"{tree.robot.name!r} has no forward dynamics: {cause}")


def _at(source: Source) -> str:
    return f" ({source})" if str(source) else ""


def _inertia_causes(tree: Tree, masses: Masses, inertias: Array) -> Iterator[str]:
    moments = np.linalg.eigvalsh(masses.inertia)
    is_negative = (masses.mass < 0) | (moments[:, 0] < -1e-9 * np.abs(moments).max(axis=1))
    for body, joint in enumerate(tree.joints):
        link = _named_link(tree, joint)
        if is_negative[body]:
            yield f"link {link.name!r}{_at(link.source)} has a negative mass or moment of inertia: {_REMEDY}"
        elif not inertias[tree.dofs_of(body)].all():
            yield f"link {link.name!r}{_at(link.source)} moves on joint {joint.name!r} but has no inertia: {_REMEDY}"


def _singular_causes(tree: Tree, masses: Masses) -> Iterator[str]:
    """Joints with nothing but massless links between them may move against each other with no inertia at all."""
    robot = tree.robot
    massless = [
        j for j, mass in zip(tree.joints, masses.mass, strict=False) if not (mass or robot.links[j.index].is_filler)
    ]
    if not massless or robot.nv > _MOST_DOFS_EXAMINED:
        return
    matrix = mass_matrix(robot, robot.rest_pose)
    strengths, motions = np.linalg.eigh(matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal())))
    if strengths[0] < 1e-12:
        link = robot.links[
            max(massless, key=lambda joint: abs(motions[joint.v_index : joint.v_index + joint.nv, 0]).max()).index
        ]
        yield f"link {link.name!r}{_at(link.source)} has no inertia, and can move all by itself: {_REMEDY}"


def _named_link(tree: Tree, joint: Joint) -> Link:
    index = joint.index
    while tree.robot.links[index].is_filler:
        index += 1
    return tree.robot.links[index]


def _joint_causes(tree: Tree, settings: Settings) -> Iterator[str]:
    elements: list[Joint | Tendon] = [*tree.robot.joints, *tree.robot.tendons]
    for element in elements:
        name = f"{'joint' if isinstance(element, Joint) else 'tendon'} {element.name!r}{_at(element.source)}"
        lower, upper = range_of(tree, element)
        is_usable = lower <= upper and lower < math.inf and upper > -math.inf
        if not is_usable and "limits" not in settings.disabled:
            yield f"{name} has the limits {lower:g} to {upper:g}: correct them, or disable limits"
        if min(element.damping, element.friction, getattr(element, "armature", 0.0)) < 0:
            yield f"{name} has a negative damping, friction or armature"
