"""The ways to a `Robot` from a file, a text, or another library's object."""

from collections.abc import Mapping
from typing import Any

from robosim.files import StrPath
from robosim.formats.reading import Packages, read, read_text, usable, with_srdf_file
from robosim.robot import Robot


def load(
    path: StrPath,
    base: str | None = None,
    packages: Packages | None = None,
    xacro_args: Mapping[str, object] | None = None,
    fill_inertia: bool = False,
    soft_contacts: bool = False,
    srdf: StrPath | None = None,
) -> Robot:
    """Return the robot in a URDF, xacro, MJCF, SDFormat or USD file, or the bundled robot of that name.

    `base` is "fixed", "floating", "planar", or None for what the file says. `packages` maps a ROS package's name to
    its folder. `fill_inertia` estimates missing or impossible inertia from the shapes. `soft_contacts` takes the
    contact stiffness and damping that a URDF, SDFormat or USD file states. `srdf` is a file whose disabled pairs, named
    poses and passive joints the robot takes. What was assumed is in the robot's `warnings`.
    Raises `DescriptionError`, with every cause, if the file cannot be a robot.
    """
    reading = read(path, base, packages, xacro_args, fill_inertia)
    return Robot(usable(with_srdf_file(reading, srdf, packages, xacro_args), soft_contacts))


def loads(
    text: str | bytes,
    base: str | None = None,
    packages: Packages | None = None,
    xacro_args: Mapping[str, object] | None = None,
    fill_inertia: bool = False,
    soft_contacts: bool = False,
    srdf: StrPath | None = None,
) -> Robot:
    """Return the robot that a text describes; see `load`. Relative paths start in the working folder."""
    reading = read_text(text, base, packages, xacro_args, fill_inertia)
    return Robot(usable(with_srdf_file(reading, srdf, packages, xacro_args), soft_contacts))


def from_urdfpy(urdf: Any, base: str | None = None) -> Robot:
    """Return the robot in a `urdfpy.URDF` or `urchin.URDF`, as it is now in memory. `base` is as for `load`."""
    from robosim.formats.urdfpy.reader import read_urdfpy

    return Robot(read_urdfpy(urdf, base))
