"""Gazebo's two sliding frictions, as SDFormat and a URDF's <gazebo> tags give them."""

from collections.abc import Sequence
from dataclasses import replace

from robosim.description import WORLD
from robosim.description.markup import Node
from robosim.geometry import Surface

_NEVER_SLIPS = 10.0  # Above it, as with the 100 and 50 of Gazebo's ground, the difference has no effect.


def with_frictions(
    surface: Surface, first: float, second: float, direction: Sequence[float], frame: str | None
) -> Surface:
    """Return the surface with `mu` along `fdir1`, and `mu2` across it. With no direction, that is the world's x."""
    surface = replace(surface, friction=(first, *surface.friction[1:]))
    if first == second or min(first, second) >= _NEVER_SLIPS:
        return surface
    (x, y, z), frame = (direction, frame) if any(direction) else ((1.0, 0.0, 0.0), WORLD)
    return replace(
        surface, friction_direction=(x, y, z), friction_across=second, friction_frame=frame, friction_combine="min"
    )


def direction_frame(fdir1: Node | None) -> str:
    """Return the name in `gz:expressed_in`, under any prefix, or ""."""
    attributes = fdir1.attributes if fdir1 else {}
    return next((name.strip() for key, name in attributes.items() if key.endswith("expressed_in")), "")
