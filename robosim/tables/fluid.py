"""The rows of drag. As in MuJoCo's default model, a link counts as the uniform box that has its inertia."""

import numpy as np

from robosim.model.cables import places_of
from robosim.model.core import description_of
from robosim.tables.bodies import add_frame
from robosim.tables.pools import BLANK, Pools
from robosim.tables.tree import Tree


def add_drag(pools: Pools, tree: Tree) -> dict[str, object]:
    """Return the world's fields for it."""
    options = description_of(tree.robot).options
    if options.density <= 0 and options.viscosity <= 0:
        return {}
    moving = (link for link in tree.robot.links if link.mass > 0 and tree.body_of_link[link.index] != BLANK)
    for link in sorted(moving, key=lambda link: tree.body_of_link[link.index]):
        inertial = places_of(tree.robot)("inertial", link.name)
        axes = inertial.link_from_site[:3, :3]
        moments = (axes.T @ link.inertia @ axes).diagonal()
        sides = np.sqrt(6 * np.maximum(moments.sum() - 2 * moments, 1e-15) / link.mass)
        one, other = np.roll(sides, 1), np.roll(sides, 2)
        viscous = np.pi * max(options.viscosity, 0) * np.repeat([sides.mean() ** 3, 3 * sides.mean()], 3)
        turbulent = max(options.density, 0) * np.r_[sides * (one**4 + other**4) / 64, one * other / 2]
        row = pools.add("Drag", frame=add_frame(pools, tree, inertial), viscous=viscous, turbulent=turbulent)
        mechanism = pools.rows["Mechanism"][tree.mechanism_of_body[tree.body_of_link[link.index]]]
        mechanism["drags"] = pools.since("Drag", mechanism["drags"].start if "drags" in mechanism else row)
    return {"wind": options.wind}
