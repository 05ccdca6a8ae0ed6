"""Polygons and prisms, against their areas and volumes."""

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from robosim.geometry.polygons import extruded, triangulated

ELL = np.array([(2, 0), (2, 1), (1, 1), (1, 2), (0, 2), (0, 0)], float)
SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], float)


@pytest.mark.parametrize("start", range(6))
def test_a_concave_polygon_keeps_its_area_and_its_side(start):
    turn = Rotation.from_rotvec((0.3, 2, 1))
    points = turn.apply(np.c_[np.r_[np.roll(ELL, start, axis=0), SQUARE], np.zeros(10)])

    mesh = trimesh.Trimesh(points, triangulated(points, np.array([6, 4]), np.arange(10)))

    assert mesh.area == pytest.approx(3 + 4)
    assert mesh.face_normals[mesh.area_faces > 1e-9] @ turn.apply((0, 0, 1)) == pytest.approx(1)


@pytest.mark.parametrize("height", [0.5, -0.5])
def test_outlines_within_outlines_are_holes_and_islands(height):
    outlines = [3 * SQUARE[::-1], np.r_[2 * SQUARE, 2 * SQUARE[:1]], SQUARE, ELL + 5]

    mesh = trimesh.Trimesh(*extruded(outlines, height))

    assert mesh.is_watertight and mesh.volume == pytest.approx(0.5 * (36 - 16 + 4 + 3))
