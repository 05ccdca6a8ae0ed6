"""What is written is the same robot: to robosim, and to the tool that owns the format."""

import mujoco
import numpy as np
import pinocchio as pin
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import robosim
from robosim.model.kinematics import link_poses, mass_matrix
from robosim.spatial import pose_from_rpy, roll_pitch_yaw
from support.drawn_robots import random_mjcf, random_urdf

seeds = st.integers(0, 2**32)
ROUNDING = 1e-12  # A few products of transforms in double precision.


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("written")


def saved(robot, path):
    robosim.save(robot, path)
    return str(path)


@settings(max_examples=25)
@given(seeds, st.sampled_from(["urdf", "xml"]), st.sampled_from(["fixed", "floating"]))
def test_a_urdf_reads_back_the_same_from_either_format(folder, seed, suffix, base):
    robot = robosim.loads(random_urdf(seed), base=base)
    again = robosim.load(saved(robot, folder / f"robot.{suffix}"))

    assert robosim.diff(robot, again, ROUNDING).differences == ()
    assert_allclose(again.rest_pose, robot.rest_pose, atol=ROUNDING)
    for link in robot.links:
        other = again.link(link.name)
        assert [shape.rgba for shape in other.visuals] == [shape.rgba for shape in link.visuals]
        for ours, theirs in zip(link.visuals + link.collisions, other.visuals + other.collisions, strict=True):
            assert (theirs.kind, theirs.size) == (ours.kind, ours.size)
            assert_allclose(theirs.link_from_shape, ours.link_from_shape, atol=ROUNDING)


@settings(max_examples=25)
@given(seeds)
def test_an_mjcf_reads_back_the_same_and_nothing_is_lost(folder, seed):
    robot = robosim.loads(random_mjcf(seed))

    assert robosim.save(robot, folder / "robot.xml") == ()
    again = robosim.load(folder / "robot.xml")
    assert robosim.diff(robot, again, ROUNDING).differences == ()
    assert again.shape.joint_names == robot.shape.joint_names


def accelerations(model, seed):
    rng, data = np.random.default_rng(seed), mujoco.MjData(model)
    if model.nkey:
        mujoco.mj_resetDataKeyframe(model, data, 0)
    mujoco.mj_integratePos(model, data.qpos, rng.uniform(-0.5, 0.5, model.nv), 1.0)
    data.qvel[:] = rng.uniform(-1, 1, model.nv)
    mujoco.mj_forward(model, data)
    equalities = np.sort(np.abs(data.efc_pos[: data.ne]))
    return np.r_[data.qacc_smooth, data.act_dot, data.site_xpos.ravel(), equalities, data.time]


@settings(max_examples=25)
@given(seeds)
def test_mujoco_moves_the_written_mjcf_as_it_moves_the_original(folder, seed):
    text = random_mjcf(seed)
    written = mujoco.MjModel.from_xml_path(saved(robosim.loads(text), folder / "robot.xml"))

    assert_allclose(accelerations(written, seed), accelerations(mujoco.MjModel.from_xml_string(text), seed), 1e-7, 1e-7)


@settings(max_examples=25)
@given(seeds)
def test_pinocchio_reads_the_urdf_of_an_mjcf_with_the_same_frames_and_inertia(folder, seed):
    robot = robosim.loads(random_mjcf(seed, balls=False))
    model = pin.buildModelFromUrdf(saved(robot, folder / "robot.urdf"))
    q, data = np.random.default_rng(seed).uniform(-1, 1, robot.nq), model.createData()
    order = [robot.joint(name).q_index for name in list(model.names)[1:]]
    values = [
        [np.cos(x), np.sin(x)] if j.nq == 2 else [x] for j, x in zip(list(model.joints)[1:], q[order], strict=True)
    ]
    their_q = np.array([value for some in values for value in some])
    pin.framesForwardKinematics(model, data, their_q)

    poses = link_poses(robot, q)
    frames = {link.name: poses[link.index] for link in robot.links}
    for name, pose in (frames | {site.name: frames[site.link] @ site.link_from_site for site in robot.sites}).items():
        assert_allclose(data.oMf[model.getFrameId(name, pin.FrameType.BODY)].homogeneous, pose, atol=ROUNDING)
    if order:
        ours = mass_matrix(robot, q)[np.ix_(order, order)]
        assert_allclose(np.triu(pin.crba(model, data, their_q)), np.triu(ours), atol=1e-9)


@pytest.mark.parametrize("off", [0, 1e-16, 1e-12, 1e-8, 1e-4])
@pytest.mark.parametrize("pitch", [np.pi / 2, -np.pi / 2])
def test_angles_stay_exact_near_gimbal_lock(pitch, off):
    rotation = pose_from_rpy((0, 0, 0), (0.7, pitch + off, -1.9))[:3, :3]

    assert_allclose(pose_from_rpy((0, 0, 0), roll_pitch_yaw(rotation))[:3, :3], rotation, atol=2e-15)


@pytest.mark.parametrize("suffix", ["urdf", "xml"])
@pytest.mark.parametrize("kind", ["ball", "hinge", "weld"])
@pytest.mark.parametrize("child_anchor", [None, (0.1, 0.0, 0.3)], ids=["shut", "open"])
def test_cycles_are_kept(tmp_path, suffix, kind, child_anchor):
    axis = (0.6, 0.0, 0.8) if kind == "hinge" else None
    robot = robosim.load("arm").with_cycle(
        "hand", None, kind, anchor=(0.1, 0.2, 0.3), child_anchor=child_anchor, axis=axis
    )
    again = robosim.load(saved(robot, tmp_path / f"robot.{suffix}"))

    assert [cycle.kind.value for cycle in again.shape.cycles] == [kind]
    assert [str(d) for d in robosim.diff(robot, again, ROUNDING).differences if d.kind == "cycle"] == []
