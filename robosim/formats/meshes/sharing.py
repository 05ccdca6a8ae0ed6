"""What of a mesh may go into a file that is sent to others. Any mesh may be simulated, wherever it lies."""

from pathlib import PureWindowsPath

from robosim.formats.meshes.height_maps import TerrainFile
from robosim.formats.meshes.reader import MeshFile
from robosim.geometry import Mesh


def is_private(mesh: Mesh | None) -> bool:
    """Return whether a mesh is in a file that does not belong to the robot."""
    if not isinstance(mesh, MeshFile | TerrainFile) or (file := mesh.locator.find(mesh.reference)) is None:
        return False
    return not mesh.locator.owns(file, mesh.reference)


def bare_name(reference: str) -> str:
    """Return the name of the file, without any folder."""
    return PureWindowsPath(reference).name
