"""The intrinsics, near plane and point cloud of images."""

import pickle

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose

import robosim

LENS = 'resolution="64 48" sensorsize=".0064 .0048" focalpixel="50 70" principalpixel="9 -5"'
SCENE = """<mujoco><asset><mesh name="case" vertex="{corners}"/></asset><worldbody><geom type="plane" size="9 9 1"/>
<body name="ball" pos=".1 .05 .2"><freejoint/><geom size=".15"/></body>
<body name="head" pos="0 0 1" euler="10 -5 30">{housing}<camera name="eye" {lens}/></body></worldbody></mujoco>"""
CORNERS = " ".join(f"{x} {y} {z}" for x in (-0.1, 0.1) for y in (-0.1, 0.1) for z in (-0.1, 0.1))


def scene(lens="", housing=""):
    return SCENE.format(corners=CORNERS, lens=lens, housing=housing)


@pytest.mark.parametrize("lens", ["", LENS, 'projection="orthographic" fovy="1"'])
def test_the_point_cloud_lies_on_the_shapes(lens):
    batch = robosim.BatchSimulation(robosim.loads(scene(lens)), 2)
    batch.q[1, 0] = -0.1
    image = pickle.loads(pickle.dumps(batch.render("eye", (64, 48))))
    points, is_ball = image.point_cloud(), image.link == 0

    assert is_ball.sum(axis=(1, 2)).min() > 100
    assert_allclose(np.linalg.norm(points - batch.q[:, None, None, :3], axis=-1)[is_ball], 0.15)
    assert_allclose(points[~is_ball][:, 2], 0, atol=1e-12)
    assert_allclose(image.point_cloud("optical")[..., 2], image.depth)


def test_a_calibrated_camera_has_mujocos_frustum():
    model = mujoco.MjModel.from_xml_string(scene(LENS))
    data, drawn, camera = mujoco.MjData(model), mujoco.MjvScene(model, 9), mujoco.MjvCamera()
    camera.type, camera.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0
    mujoco.mj_forward(model, data)
    mujoco.mjv_updateScene(model, data, mujoco.MjvOption(), None, camera, mujoco.mjtCatBit.mjCAT_ALL, drawn)
    frustum = drawn.camera[0]
    right, top = frustum.frustum_center + frustum.frustum_width, frustum.frustum_top
    K = robosim.Simulation(robosim.loads(scene(LENS))).render("eye", (64, 48)).intrinsic_matrix

    assert_allclose(K @ [right, -top, frustum.frustum_near] / frustum.frustum_near, [63.5, -0.5, 1], atol=1e-4)


def test_a_calibration_is_given_back_for_any_size_and_saved(tmp_path):
    K = np.array([[61.0, 0, 30.2], [0, 59.0, 25.1], [0, 0, 1]])
    robot = robosim.loads(scene()).with_camera("own", "head", resolution=(64, 48), intrinsic_matrix=K)
    robosim.save(robot, tmp_path / "scene.xml")
    sim = robosim.Simulation(robosim.load(tmp_path / "scene.xml"))

    assert_allclose(sim.render("own", (64, 48)).intrinsic_matrix, K)
    assert_allclose(sim.render("own", (32, 24)).intrinsic_matrix[0], [30.5, 0, 30.7 / 2 - 0.5])
    with pytest.raises(ValueError, match="resolution"):
        robot.with_camera("other", "head", intrinsic_matrix=K)


@pytest.mark.parametrize(
    "housing",
    ['<geom size=".1"/>', '<geom type="mesh" mesh="case"/>', '<geom type="box" size=".1 .1 .001" pos="0 0 -.003"/>'],
)
def test_a_camera_sees_out_of_its_housing_and_through_its_glass(housing):
    bare, housed = (robosim.Simulation(robosim.loads(scene("", own))).render("eye", (16, 12)) for own in ("", housing))

    assert_allclose(housed.depth, bare.depth)


def test_the_near_plane_can_be_moved_and_the_sky_has_no_points():
    sim = robosim.Simulation(robosim.loads(scene("", '<geom type="box" size=".1 .1 .001" pos="0 0 -.003"/>')))

    assert_allclose(sim.render("eye", (8, 6), near=0).depth, 0.002)
    assert np.isnan(sim.render("eye", (8, 6), near=5).point_cloud()).all()
