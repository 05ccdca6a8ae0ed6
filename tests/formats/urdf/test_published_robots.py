"""The URDFs of example-robot-data load with their meshes, and agree with Pinocchio."""

import sysconfig
from pathlib import Path

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose

import robosim
from robosim.model.kinematics import link_poses, mass_matrix

FOLDER = Path(sysconfig.get_paths()["purelib"], "cmeel.prefix/share/example-robot-data")
FILES = [path for path in sorted(FOLDER.rglob("*.urdf")) if "<link" in path.read_text(errors="replace")]
LACKS_ITS_MESHES = "romeo_laas_small"  # They belong to a vendor's SDK.


def test_there_are_robots_to_read():
    assert len(FILES) > 60


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_poses_and_inertia_are_pinocchios(path):
    robot, model = robosim.load(path), pin.buildModelFromUrdf(str(path))
    q = np.random.default_rng(0).uniform(-1, 1, robot.nq)
    order = [robot.joint(name).v_index for name in list(model.names)[1:]]
    data, theirs = model.createData(), pin.integrate(model, pin.neutral(model), q[order])

    pin.framesForwardKinematics(model, data, theirs)
    poses = [data.oMf[model.getBodyId(link.name)].homogeneous for link in robot.links]
    assert_allclose(link_poses(robot, q), poses, atol=1e-12)
    assert_allclose(
        np.triu(mass_matrix(robot, q)[np.ix_(order, order)]), np.triu(pin.crba(model, data, theirs)), atol=1e-10
    )
    if path.stem != LACKS_ITS_MESHES:
        meshes = [shape.mesh for link in robot.links for shape in link.visuals + link.collisions if shape.mesh]
        assert all(mesh.locate().is_file() for mesh in meshes)


@pytest.mark.parametrize(("name", "link"), [("ur5_robot", "forearm_link"), ("ur10_robot", "wrist_1_link")])
def test_a_collada_visual_is_as_large_as_its_stl_collision_mesh(name, link):
    found = robosim.load(next(path for path in FILES if path.stem == name)).link(link)

    assert_allclose(found.visual_mesh.bounds, found.collision_mesh.bounds, atol=0.01)
