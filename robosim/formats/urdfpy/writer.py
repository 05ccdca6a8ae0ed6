"""Robots as objects of urchin, the maintained fork of urdfpy."""

import tempfile
import warnings
from pathlib import Path
from typing import Any

from robosim.diagnostics import Severity, require_extra
from robosim.formats.saving import write_robot
from robosim.model.core import Model


def to_urdfpy(robot: Model) -> Any:
    """Return the robot as a `urchin.URDF`, with a Python warning for each thing that URDF cannot hold."""
    require_extra("urdfpy", "to_urdfpy")
    from urchin import URDF

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "robot.urdf")
        for finding in write_robot(robot, path, is_shared=False):
            if finding.severity != Severity.NOTE:
                warnings.warn(finding.message, stacklevel=3)
        urdf = URDF.load(str(path), lazy_load_meshes=True)
        for shape in (shape for link in urdf.links for shape in (*link.visuals, *link.collisions)):
            mesh = shape.geometry.mesh
            if mesh is not None and Path(folder, mesh.filename).is_file():
                mesh.meshes = mesh.meshes  # Reads the file, which is about to go.
                mesh.lazy_filename = None
    return urdf
