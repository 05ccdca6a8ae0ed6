"""Robots written as URDF or MJCF."""

from pathlib import Path

from robosim.diagnostics import Finding, RobosimError
from robosim.files import StrPath, replacing
from robosim.formats.losses import Losses
from robosim.formats.meshes.assets import Assets
from robosim.formats.mjcf.writer import mjcf_element
from robosim.formats.unread import list_unread
from robosim.formats.urdf.writer import urdf_element
from robosim.formats.xml.markup import serialized
from robosim.model.core import Model

_WRITERS = {".urdf": urdf_element, ".xml": mjcf_element, ".mjcf": mjcf_element}


def save(robot: Model, path: StrPath) -> tuple[Finding, ...]:
    """Write a robot as URDF (.urdf) or MJCF (.xml, .mjcf), and return what the format could not hold.

    Meshes and textures go to the folder `<stem>_meshes` beside the file. An existing file is replaced only by a
    complete one.
    """
    if not isinstance(robot, Model):
        raise TypeError(f"save takes a Robot and then a path, not {type(robot).__name__} first")
    target = Path(path)
    if target.suffix.lower() not in _WRITERS:
        raise RobosimError(f"cannot tell a format from the name {str(path)!r}; end it in .urdf, or .xml for MJCF")
    losses = Losses()
    assets = Assets(target.with_name(f"{target.stem}_meshes"))
    text = serialized(_WRITERS[target.suffix.lower()](robot, assets, losses))
    list_unread(robot, losses)
    with replacing(target) as stream:
        assets.write()
        stream.write(text)
    return losses.findings()
