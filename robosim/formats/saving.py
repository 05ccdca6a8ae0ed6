"""Robots written as URDF, MJCF or SDFormat."""

from pathlib import Path

from robosim.diagnostics import Finding, RobosimError
from robosim.files import StrPath, replacing
from robosim.formats.losses import Losses
from robosim.formats.meshes.assets import Assets
from robosim.formats.mjcf.writer import mjcf_element
from robosim.formats.sdf.writer import sdf_element, world_element
from robosim.formats.unread import list_unread
from robosim.formats.urdf.writer import urdf_element
from robosim.formats.xml.markup import serialized
from robosim.model.core import Model

_WRITERS = {
    ".urdf": urdf_element,
    ".xml": mjcf_element,
    ".mjcf": mjcf_element,
    ".sdf": sdf_element,
    ".world": world_element,
}


def save(robot: Model, path: StrPath) -> tuple[Finding, ...]:
    """Write a robot as URDF (.urdf), MJCF (.xml, .mjcf) or SDFormat (.sdf, .world), and return what was lost.

    Meshes and textures go to the folder `<stem>_meshes` beside the file. An existing file is replaced only by a
    complete one.
    """
    if not isinstance(robot, Model):
        raise TypeError(f"save takes a Robot and then a path, not {type(robot).__name__} first")
    return write_robot(robot, path, is_shared=True)


def write_robot(robot: Model, path: StrPath, is_shared: bool) -> tuple[Finding, ...]:
    """Do as `save` does. A URDF that is not shared also gets the meshes from outside the robot's folders."""
    target = Path(path)
    if target.suffix.lower() not in _WRITERS:
        endings = "end it in .urdf, or .xml for MJCF, or .sdf or .world for SDFormat"
        raise RobosimError(f"cannot tell a format from the name {str(path)!r}; {endings}")
    losses = Losses()
    assets = Assets(target.with_name(f"{target.stem}_meshes"), is_shared)
    text = serialized(_WRITERS[target.suffix.lower()](robot, assets, losses))
    list_unread(robot, losses)
    with replacing(target) as stream:
        assets.write()
        stream.write(text)
    return losses.findings()
