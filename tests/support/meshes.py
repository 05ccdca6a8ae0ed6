"""Small mesh files."""

import trimesh


def write_tray(path):
    """One closed surface, 0.4 m square and 0.2 m high, with walls and a floor of 1 cm."""
    rings = [(0.2, 0.0), (0.2, 0.2), (0.19, 0.2), (0.19, 0.01)]
    points = [(r * x, r * y, z) for r, z in rings for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    quads = [(k + i, k + (i + 1) % 4, k + 4 + (i + 1) % 4, k + 4 + i) for k in (0, 4, 8) for i in range(4)]
    faces = trimesh.geometry.triangulate_quads([*quads, (3, 2, 1, 0), (12, 13, 14, 15)])
    trimesh.Trimesh(points, faces).export(path)
    return path
