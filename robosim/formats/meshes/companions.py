"""Where the materials and textures lie that a mesh file names."""

from pathlib import Path
from urllib.parse import unquote


def places_of(reference: str, mesh_file: Path) -> list[Path]:
    """Return the places that a reference may mean, the likeliest first. The last is that of Gazebo's models."""
    written = reference.strip().replace("\\", "/").removeprefix("file://")
    name = unquote(written).rpartition("/")[2]
    ways = written, unquote(written), written.lstrip("/"), name, f"../materials/textures/{name}"
    return [mesh_file.parent / way for way in dict.fromkeys(ways)]
