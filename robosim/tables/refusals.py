"""What cannot be simulated, said before the first step and before any wait for the compiler."""

import math
from collections.abc import Iterator

import numpy as np

from robosim.description import Joint, JointType, Link, Tendon
from robosim.diagnostics import SimulationError, Source
from robosim.tables.masses import Masses, point_inertias
from robosim.tables.settings import Settings
from robosim.tables.tree import Tree

_REMEDY = "give it an inertial, or load with fill_inertia=True (--fill-inertia) to estimate one from its shapes"
_SHOWN = 5


class UnusableError(SimulationError, ValueError):
    """A robot or a state holds numbers that no simulation can start from."""


def refuse_impossible(tree: Tree, masses: Masses, settings: Settings) -> None:
    causes = [*_inertia_causes(tree, masses), *_joint_causes(tree, settings)]
    if causes:
        more = [f"and {len(causes) - _SHOWN} more; robosim validate lists them"] * (len(causes) > _SHOWN)
        raise UnusableError(f"cannot simulate {tree.robot.name!r}: " + "; ".join(causes[:_SHOWN] + more))


def refuse_missing_inertia(tree: Tree, masses: Masses) -> None:
    if cause := next(_inertia_causes(tree, masses), None):
        raise UnusableError(f"{tree.robot.name!r} has no forward dynamics: {cause}")


def _at(source: Source) -> str:
    return f" ({source})" if str(source) else ""


def _inertia_causes(tree: Tree, masses: Masses) -> Iterator[str]:
    moments = np.linalg.eigvalsh(masses.inertia)
    is_negative = (masses.mass < 0) | (moments[:, 0] < -1e-9 * np.abs(moments).max(axis=1))
    is_empty = _moves_nothing(tree, masses)
    for body, joint in enumerate(tree.joints):
        link = _named_link(tree, joint)
        if is_negative[body]:
            yield f"link {link.name!r}{_at(link.source)} has a negative mass or moment of inertia: {_REMEDY}"
        elif is_empty[body]:
            yield f"link {link.name!r}{_at(link.source)} moves on joint {joint.name!r} but has no inertia: {_REMEDY}"


def _named_link(tree: Tree, joint: Joint) -> Link:
    index = joint.index
    while tree.robot.links[index].is_filler:
        index += 1
    return tree.robot.links[index]


def _moves_nothing(tree: Tree, masses: Masses) -> list[bool]:
    """Say for each joint whether, at rest, some motion of it meets no inertia at all."""
    R_WB, origins = tree.rest_poses[:, :3, :3], tree.rest_poses[:, :3, 3]
    mass, centers = masses.mass.copy(), (R_WB @ masses.center[:-1, :, None])[..., 0]
    moment = masses.mass[:-1, None] * centers
    inertia = R_WB @ masses.inertia[:-1] @ R_WB.swapaxes(1, 2) + point_inertias(masses.mass[:-1], centers)
    for body in range(len(tree.joints) - 1, -1, -1):
        if (parent := tree.parents[body]) >= 0:
            offset = origins[body] - origins[parent]
            products = np.outer(offset, moment[body] + 0.5 * mass[body] * offset)
            inertia[parent] += inertia[body] + 2 * products.trace() * np.eye(3) - products - products.T
            moment[parent] += moment[body] + mass[body] * offset
            mass[parent] += mass[body]
    found = []
    for body, joint in enumerate(tree.joints):
        felt = inertia[body]
        if joint.type is JointType.FREE and mass[body] > 0:
            felt = felt - point_inertias(1 / mass[body], moment[body])
        least = R_WB[body, :, 2] @ felt @ R_WB[body, :, 2] if joint.nv == 1 else np.linalg.eigvalsh(felt)[0]
        turns_nothing = joint.type is not JointType.PRISMATIC and least <= 1e-13 * inertia[body].trace()
        slides_nothing = joint.type in (JointType.PRISMATIC, JointType.FREE) and mass[body] <= 0
        found.append(bool(turns_nothing or slides_nothing) and joint.armature <= 0)
    return found


def _joint_causes(tree: Tree, settings: Settings) -> Iterator[str]:
    elements: list[Joint | Tendon] = [*tree.robot.joints, *tree.robot.tendons]
    for element in elements:
        name = f"{'joint' if isinstance(element, Joint) else 'tendon'} {element.name!r}{_at(element.source)}"
        is_usable = element.lower <= element.upper and element.lower < math.inf and element.upper > -math.inf
        if not is_usable and "limits" not in settings.disabled:
            yield f"{name} has the limits {element.lower:g} to {element.upper:g}: correct them, or disable limits"
        if min(element.damping, element.friction, getattr(element, "armature", 0.0)) < 0:
            yield f"{name} has a negative damping, friction or armature"
