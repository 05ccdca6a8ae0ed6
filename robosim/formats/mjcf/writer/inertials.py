"""MJCF's `<inertial>`. MuJoCo compiles only physical inertia, so the nearest one stands in for any other."""

import numpy as np

from robosim.description import Link
from robosim.formats.losses import CHANGED, Losses
from robosim.formats.mjcf.writer.poses import placed
from robosim.formats.xml.markup import Element, add
from robosim.geometry.mass import possible_moments, principal, principal_axes
from robosim.model.core import Model
from robosim.spatial import transform

_LEAST_ACCEPTED = 2e-15
_TOKEN_MASS, _TOKEN_MOMENT = 1e-9, 1e-12


def weightless_movers(robot: Model) -> set[str]:
    """Return the links that have a joint, but no inertia of their own or welded on."""
    has_inertia = [min(link.mass, *principal(link.inertia)[0]) >= _LEAST_ACCEPTED for link in robot.links]
    for index, parent in reversed(list(enumerate(robot.shape.parents.tolist()))):
        if parent >= 0 and not robot.joints[index].nv:
            has_inertia[parent] |= has_inertia[index]
    return {link.name for link in robot.links if robot.joints[link.index].nv and not has_inertia[link.index]}


def add_inertial(body: Element, link: Link, is_weightless_mover: bool, losses: Losses) -> None:
    """Add the link's mass and inertia, if it has or needs any."""
    axes = principal_axes(link.inertia, link.axes)  # MuJoCo would find those of a full inertia to six digits only.
    moments = (axes.T @ link.inertia @ axes).diagonal()
    mass, possible = max(link.mass, 0.0), possible_moments(moments)
    if mass != link.mass or np.abs(possible - moments).max() > 1e-9 * np.abs(moments).max():
        what = "MuJoCo refuses impossible mass and inertia, so the nearest possible was written for"
        losses.add(CHANGED, what, [link], "robosim validate says what is wrong")
    if is_weightless_mover:
        what = f"a moving body needs inertia, so at least {_TOKEN_MASS:g} kg and {_TOKEN_MOMENT:g} kg m² went to"
        losses.add(CHANGED, what, [link], "--fill-inertia estimates it from the shapes")
        mass, possible = max(mass, _TOKEN_MASS), possible_moments(np.maximum(possible, _TOKEN_MOMENT))
    if mass or possible.any() or "inertial" in link.sources:
        quaternion = placed(transform(axes))["quat"]
        body.insert(0, add(None, "inertial", pos=link.center_of_mass, quat=quaternion, mass=mass, diaginertia=possible))
