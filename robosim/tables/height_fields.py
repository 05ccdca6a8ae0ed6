"""The grid of a height field, which spares most walks through the tree of its triangles."""

from typing import Any

from robosim.geometry.shapes import Mesh
from robosim.geometry.terrain import Terrain
from robosim.spatial import Array
from robosim.tables.pools import Pools


def add_grid(pools: Pools, mesh: Mesh | None, center: Array) -> dict[str, Any]:
    """Return the fields that a terrain's solid has beside those of its triangles, which are counted from `center`."""
    if not isinstance(mesh, Terrain):
        return {}
    heights = mesh.heights()
    rows, columns = heights.shape
    return {
        "grid": pools.add_many("GridPoint", height=heights.ravel() - center[2]),
        "rows": rows,
        "columns": columns,
        "cell": (mesh.size[0] / (columns - 1), mesh.size[1] / (rows - 1), 0.0),
    }
