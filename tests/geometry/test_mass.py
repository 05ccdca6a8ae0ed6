"""Closed forms, tessellation and integration over triangles check each other."""

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from robosim import Shape, ShapeKind
from robosim.formats.meshes.reader import InlineMesh
from robosim.geometry.mass import combined, enclosed_mass, surface_mass
from robosim.geometry.tessellation import in_link_frame
from robosim.spatial import transform

POSE = transform(Rotation.from_rotvec((0.3, -1, 0.5)).as_matrix(), (1, 2, 3))
SIZES = {
    ShapeKind.BOX: (0.1, 0.2, 0.3),
    ShapeKind.SPHERE: (0.2, 0.2, 0.2),
    ShapeKind.CYLINDER: (0.1, 0.1, 0.3),
    ShapeKind.CAPSULE: (0.1, 0.1, 0.3),
    ShapeKind.ELLIPSOID: (0.1, 0.2, 0.3),
}


def assert_close(ours, mass, center, inertia, tolerance):
    assert ours.mass == pytest.approx(mass, rel=tolerance)
    assert_allclose(ours.center, center, atol=1e-12)
    assert_allclose(ours.inertia, inertia, atol=tolerance * np.abs(inertia).max())


@pytest.mark.parametrize("kind", SIZES)
def test_a_primitive_weighs_what_its_mesh_does(kind):
    shape = Shape(kind, SIZES[kind], POSE)
    mesh = in_link_frame([shape])

    # 32 flat sides lose up to 3% of a round body's inertia.
    assert_close(shape.mass_properties(), mesh.volume, mesh.center_mass, mesh.moment_inertia, 0.03)
    assert mesh.is_watertight


@pytest.mark.parametrize("kind", [kind for kind in SIZES if kind is not ShapeKind.ELLIPSOID])
def test_a_shell_weighs_what_its_triangles_do(kind):
    primitive = Shape(kind, SIZES[kind]).primitive

    assert_close(primitive.shell(), *surface_mass(primitive.to_trimesh().triangles), 0.03)


def test_a_mesh_reaches_the_primitives_extent():
    assert_allclose(Shape(ShapeKind.CAPSULE, (0.1, 0.1, 0.3)).to_trimesh().bounds[1], (0.1, 0.1, 0.4))


@pytest.mark.parametrize("order", [1, -1])
def test_a_ring_is_integrated_exactly_whichever_way_its_faces_point(order):
    ring = trimesh.creation.torus(0.3, 0.1, 8, 5).apply_transform(POSE)

    assert_close(enclosed_mass(ring.triangles[:, ::order]), ring.volume, ring.center_mass, ring.moment_inertia, 1e-11)


def test_an_open_mesh_counts_as_its_hull():
    box = trimesh.creation.box((1, 2, 3))
    lidless = InlineMesh("box", (1, 1, 1), np.array(box.vertices), np.array(box.faces[2:]))

    assert_close(Shape(ShapeKind.MESH, mesh=lidless).mass_properties(), 6, box.center_mass, box.moment_inertia, 1e-12)


def test_two_halves_make_the_whole():
    halves = [Shape(ShapeKind.BOX, (0.1, 0.2, 0.15), POSE @ transform(position=(0, 0, z))) for z in (-0.15, 0.15)]

    whole = Shape(ShapeKind.BOX, (0.1, 0.2, 0.3), POSE)
    assert_close(combined(map(Shape.mass_properties, halves)), *whole.mass_properties(), 1e-12)


@pytest.mark.parametrize("kind", SIZES)
def test_the_support_and_the_bounding_radius_are_those_of_the_triangles(kind):
    shape, directions = Shape(kind, SIZES[kind], POSE), np.random.default_rng(0).normal(size=(20, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)

    assert_allclose(shape.support(directions), (in_link_frame([shape]).vertices @ directions.T).max(axis=0), atol=5e-3)
    assert_allclose(shape.primitive.bounding_radius(), np.linalg.norm(shape.to_trimesh().vertices, axis=1).max())
