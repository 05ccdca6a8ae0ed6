import subprocess
import sys
from importlib.resources import files

import numpy as np
import pytest
from numpy.testing import assert_allclose

import robosim
from robosim.model.kinematics import link_poses
from robosim.rendering import replay
from robosim.rendering.recording import check_fit
from robosim.rendering.replay import write_replay
from support.drawn_robots import random_mjcf
from support.signal_robot import JOINT, LINK, signal_urdf


def recording(q):
    q = np.asarray(q, dtype=float)
    return robosim.Trajectory(np.linspace(0, 0.2, len(q)), q, np.zeros_like(q))


def test_the_replay_draws_plays_and_keeps_names_as_text(watched, tmp_path):
    write_replay(robosim.loads(signal_urdf()), recording(np.linspace(0, 1.5, 11)[:, None]), tmp_path / "run.html")
    page = watched.page
    page.goto((tmp_path / "run.html").as_uri())
    page.get_by_text("0.000 / 0.200 s").wait_for()
    ball, post = watched.spot(0), watched.spot(2)

    assert page.locator("h1").inner_text() == LINK
    assert page.locator(".joint span").inner_text() == JOINT
    assert ball[0] > post[0] and ball[1] < post[1]
    page.locator("#frame").fill("5")
    page.get_by_text("0.7500 rad").wait_for()
    assert watched.spot(0)[1] > ball[1] + 20
    page.get_by_role("button", name="Play").click()
    page.locator(".at-limit").get_by_text("1.5000 rad").wait_for()


def test_the_keys_outlast_a_click_and_the_plots_have_a_scale(watched, tmp_path):
    write_replay(robosim.loads(signal_urdf()), recording(np.linspace(-0.5, 1.25, 11)[:, None]), tmp_path / "run.html")
    page = watched.page
    page.goto((tmp_path / "run.html").as_uri())
    page.get_by_text("0.000 / 0.200 s").wait_for()
    page.locator("#collisions").click()
    page.keyboard.press("ArrowRight")
    page.get_by_text("0.020 / 0.200 s").wait_for()
    page.locator("#collisions").click()
    page.keyboard.press(" ")
    page.get_by_text("0.200 / 0.200 s").wait_for()
    assert not page.locator("#collisions").is_checked()
    assert page.locator(".scale small").all_inner_texts() == ["1.25", "-0.5"]


def test_a_mocap_link_and_its_cable_are_replayed(watched, tmp_path):
    sim = robosim.Simulation(
        robosim.loads("""<mujoco><worldbody><site name="a" pos="-.4 0 .5"/>
    <body name="hand" mocap="true" pos="0 0 .5"><geom size=".1" rgba="0 1 0 1"/><site name="b"/></body></worldbody>
    <tendon><spatial><site site="a"/><site site="b"/></spatial></tendon></mujoco>""")
    )
    sim.run(0.2, lambda sim: np.copyto(sim.mocap[0, 2:3], 0.5 - sim.time), every=20).save(tmp_path / "run.html")
    watched.page.goto((tmp_path / "run.html").as_uri())
    watched.page.get_by_text("0.000 / 0.200 s").wait_for()
    ball, cable = watched.spot(1), watched.spot(0)
    watched.page.locator("#frame").fill("10")
    watched.page.get_by_text("0.200 / 0.200 s").wait_for()
    assert watched.spot(1)[1] > ball[1] + 20 and watched.spot(0)[1] > cable[1] + 10


def test_a_long_replay_has_a_cable_in_each_frame_and_plots_of_free_and_ball_joints(watched, tmp_path):
    robot = robosim.loads("""<mujoco><worldbody><site name="a" pos="-.4 0 .5"/>
    <body pos="0 0 .5"><freejoint name="f"/><geom size=".1" rgba="0 1 0 1"/><site name="b"/>
      <body><joint name="eye" type="ball"/><geom size=".01"/></body></body></worldbody>
    <tendon><spatial><site site="a"/><site site="b"/></spatial></tendon></mujoco>""")
    q = np.tile(robot.rest_pose, (1002, 1))
    q[1, 2], q[1, 7:] = 0.3, (np.cos(0.25), 0, np.sin(0.25), 0)
    write_replay(robot, recording(q), tmp_path / "run.html")
    page = watched.page
    page.goto((tmp_path / "run.html").as_uri())
    page.get_by_text("0.000 / 0.200 s").wait_for()
    page.locator("#follow").click()
    cable = watched.spot(0)
    page.locator("#frame").fill("1")
    page.get_by_text("0.3000 m").wait_for()
    rows = dict(zip(*(page.locator(f".joint {tag}").all_inner_texts() for tag in ("span", "output")), strict=True))
    assert len(rows) == 9 and (rows["f z"], rows["eye ry"], rows["eye rx"]) == ("0.3000 m", "0.5000 rad", "0.0000 rad")
    assert watched.spot(0)[1] > cable[1] + 10


def test_the_page_computes_the_poses_that_robosim_does(watched):
    robot = robosim.loads(random_mjcf(3, count=20)).attach(robosim.load("quadruped"), None)
    q = np.random.default_rng(0).normal(size=robot.nq)
    joints = [replay._joint(robot, joint) for joint in robot.joints[: len(robot.links)]]
    source = (files("robosim.rendering") / "assets" / "transforms.js").read_text(encoding="utf-8")
    script = f"([joints, q]) => {{ {source}; return linkPoses(joints, Float64Array.from(q)); }}"
    poses = np.reshape(watched.page.evaluate(script, [joints, q.tolist()]), (-1, 4, 4)).transpose(0, 2, 1)

    assert {joint["type"] for joint in joints} == {"free", "spherical", "revolute", "prismatic", "fixed"}
    assert_allclose(poses, link_poses(robot, q), atol=1e-12)


def test_a_thinned_run_and_a_missing_mesh_are_owned_up_to(watched, tmp_path):
    robot = robosim.loads(signal_urdf().replace('<sphere radius="0.12"/>', '<mesh filename="gone.stl"/>'))
    write_replay(robot, recording(np.zeros((30_000, 1))), tmp_path / "run.html")
    watched.page.goto((tmp_path / "run.html").as_uri())
    watched.page.get_by_text("0.000 / 0.200 s").wait_for()

    assert watched.page.locator("#notes li").all_inner_texts() == [
        "Missing or unreadable meshes are not drawn: gone.stl.",
        "Shows 20,000 of the 30,000 frames.",
    ]


def test_another_robots_recording_is_refused(tmp_path):
    with pytest.raises(robosim.RobosimError, match="has 1 coordinates and 'arm' has 8"):
        write_replay(robosim.load("arm"), recording([[0.0]]), tmp_path / "run.html")


def test_without_viser_the_pictures_import_and_the_viewer_says_what_to_install():
    code = """import sys
from importlib.resources import files
sys.modules["viser"] = None
import robosim.rendering.replay, robosim.view.plot
from robosim_cli.app import main
sys.argv = ["robosim", "view", "arm"]
main()"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)

    assert done.returncode == 2
    assert "pip install" in done.stderr


def test_a_recording_with_a_free_base_asks_for_the_flag():
    run = robosim.Simulation(robosim.load("arm", base="floating")).run(0.0)

    with pytest.raises(robosim.RobosimError, match="give --floating"):
        check_fit(robosim.load("arm"), run)
