"""Timing with loads, jerk limits and noise, and motions joined into jobs."""

import numpy as np
import pytest

import robosim
from robosim import objects, pose
from robosim.control import ComputedTorque, MotionSequence, PointToPoint, TimeOptimal, plan, plan_line
from support.cells import TABLE, WALL, cube, gantry, planar_arm

ARM, TWO = robosim.load("arm"), planar_arm(2)
CELL = gantry(TABLE + WALL, cube()).with_joints(effort_limit=50.0)
HELD = {"cube": "hand"}


def errors(robot, motion, **options):
    return [f.code for f in robosim.check_motion(robot, motion, collisions=True, **options) if f.severity == "error"]


def test_a_held_part_counts_as_if_it_were_welded_on():
    start, part = ARM.configuration({"gripper": 0.04}), objects.box((0.1, 0.03, 0.2), mass=2.0, name="part")
    grasp = pose((0.02, 0, 0.15), (0.3, 0.2, 0.1))
    cell = ARM.attach(part, None, robosim.Dynamics(ARM).link_pose(start, "tool") @ grasp)
    goal = {"shoulder_pan": 1.0, "shoulder_lift": -0.5, "wrist_roll": 1.0, "wrist_pitch": -0.7}
    motion = TimeOptimal(cell, plan(cell, {"gripper": 0.04}, goal, holding={"part": "tool"}))
    welded = ARM.attach(part.with_locked_joints("part"), "tool", grasp)
    states = (rows[:, :8] for rows in motion(np.linspace(0, motion.duration, 500)))
    efforts = robosim.Dynamics(welded).inverse(*states, damping=True)[:, :6]
    assert np.abs(efforts / [j.effort_limit for j in ARM.joints if j.nv][:6]).max() == pytest.approx(1.0, abs=0.01)
    unaware = TimeOptimal(cell, [{"gripper": 0.04}, goal])
    assert not errors(cell, motion) and not errors(cell, unaware)
    assert set(errors(cell, unaware, holding={"part": "tool"})) == {"MOT003"}


@pytest.mark.parametrize(("acceleration", "jerk"), [(4.0, 40.0), (4.0, 4000.0), (None, 8.0)])
def test_a_line_under_a_jerk_limit_is_the_s_curve(acceleration, jerk):
    peak = acceleration or np.sqrt(2 * jerk)
    motion = TimeOptimal(TWO.with_joints(jerk_limit=jerk), [(-1.5, 0), (1.5, 0)], acceleration)
    assert motion.duration == pytest.approx(3 / 2 + 2 / peak + peak / jerk, rel=0.01)


@pytest.mark.parametrize(("jerk", "deviation"), [(20.0, 0.1), (500.0, 0.1), (50.0, 0.0)])
def test_corners_keep_every_limit_and_the_deviation(jerk, deviation):
    points = np.array([(0, 0), (1, 0), (1, 1), (0.5, 0.2)])
    motion = TimeOptimal(TWO, points, 6.0, jerk=jerk, deviation=deviation, start_time=1.0)
    time, period = np.linspace(0.99, motion.end_time + 0.01, 20001, retstep=True)
    q, v, a = motion(time)
    assert (
        np.abs(v).max() < 2.001 and np.abs(a).max() < 6.01 and np.abs(np.diff(a, axis=0)).max() < 1.001 * jerk * period
    )
    assert np.gradient(q, time, axis=0) == pytest.approx(v, abs=1e-4) and q[[0, -1]] == pytest.approx(points[[0, -1]])
    assert np.linalg.norm(q[:, None] - points, axis=2).min(axis=0).max() <= deviation + 1e-6


def test_point_to_point_keeps_the_files_jerk_and_deceleration():
    for limit, order in (("jerk_limit", 1), ("deceleration_limit", 0)):
        motion = PointToPoint(TWO.with_joints(**{limit: 2.0}), (0, 0), (1, 0))
        time, period = np.linspace(0, motion.duration, 2000, retstep=True)
        assert np.abs(np.diff(motion(time)[2], order, axis=0)).max() / period**order == pytest.approx(2.0, rel=0.01)


@pytest.mark.parametrize("noise", [1e-5, 1e-3, 5e-3])
def test_a_noisy_recording_with_pauses_is_as_quick_as_its_curve(noise):
    def curve(s):
        return np.c_[2 * s - 1, 0.4 * np.sin(5 * s)]

    shares = np.r_[np.zeros(50), np.linspace(0, 0.5, 300), np.full(80, 0.5), np.linspace(0.5, 1, 200), np.ones(50)]
    points = curve(shares) + np.random.default_rng(0).normal(0, noise, (len(shares), 2))
    motion = TimeOptimal(TWO, points, 4.0)
    assert motion.duration == pytest.approx(TimeOptimal(TWO, curve(np.linspace(0, 1, 100)), 4.0).duration, rel=0.05)
    q = motion(np.linspace(0, motion.duration, 300))[0]
    assert q[[0, -1]] == pytest.approx(points[[0, -1]]) and q == pytest.approx(
        curve((q[:, 0] + 1) / 2), abs=6 * noise + 1e-4
    )


@pytest.mark.parametrize("miss", [1e-9, 1e-4, 1e-2])
def test_a_point_that_nearly_repeats_costs_no_stop(miss):
    motion = TimeOptimal(TWO, [(-2, -1), (0, 0), (miss, -miss), (-miss, 0), (2, 1), (2, 1 + miss)], 4.0)
    assert motion.duration == pytest.approx(4 / 2 + 2 / 4, rel=0.01) and motion(9.0)[0] == pytest.approx((2, 1 + miss))


def job(robot=CELL, lift=0.3):
    """Come down on the cube, carry it over the wall, set it down and leave."""
    motions, q = [], robot.configuration({"x": -0.5, "z": 0.3})
    for goal, holding in [
        ((-0.5, 0, 0.0595), None),
        ((-0.5, 0, lift), HELD),
        ((0.5, 0, lift), HELD),
        ((0.5, 0, 0.0595), HELD),
        ((0.5, 0, 0.3), None),
    ]:
        motions.append(TimeOptimal(robot, plan_line(robot, q, goal, link="hand", holding=holding), speed=0.95))
        q = motions[-1](motions[-1].end_time)[0]
    return motions


def test_a_sequence_is_one_motion_to_follow_check_and_record():
    first, *others = motions = job()
    whole = MotionSequence(first, 0.25, *others, start_time=2.0)
    assert whole.duration == pytest.approx(0.25 + sum(motion.duration for motion in motions))
    assert (
        whole(whole.times[2] + 0.1)[0] == pytest.approx(others[0](0.1)[0]) and not whole(whole.times[1] + 0.1)[1].any()
    )
    assert whole.trajectory()["cube"][-1, :3] == pytest.approx((0.5, 0, 0.02)) and errors(CELL, whole) == []
    assert set(errors(CELL.with_links("cube", mass=3.0), whole)) == {"MOT003"}
    taller = gantry(TABLE + WALL.replace('pos="0 0 .1"', 'pos="0 0 .16"'), cube())
    (finding,) = (f for f in robosim.check_motion(taller, whole, collisions=True) if f.code == "MOT008")
    assert "'cube'" in finding.message
    with pytest.raises(ValueError, match=r"motion 2 begins with 'z' 0\.24"):
        MotionSequence(first, first)


def test_a_controller_follows_a_sequence_from_when_it_gets_it():
    whole = MotionSequence(PointToPoint(TWO, (0, 0), (0.3, 0)), TimeOptimal(TWO, [(0.3, 0), (0.3, 0.3)], 5.0))
    sim = robosim.Simulation(TWO)
    sim.time = 5.0
    run = sim.run(round(whole.duration, 2), ComputedTorque(TWO, whole), control_rate=500)
    assert run.q == pytest.approx(whole(run.time - 5.0)[0], abs=1e-3)


def test_a_log_of_the_joints_alone_carries_the_part(tmp_path):
    cell = gantry(WALL, cube(at=(0.1, 0, 0.2)))
    (tmp_path / "log.csv").write_text("time,x,y,z\n0,0.1,0,0.24\n9,-0.5,0,0.24\n")
    assert errors(cell, tmp_path / "log.csv") == [] and errors(cell, tmp_path / "log.csv", holding=HELD) == ["MOT008"]


def test_a_check_sees_the_mocap_links_where_they_were():
    sim = robosim.Simulation(
        gantry().attach(objects.box(0.1, name="block", mocap=True), None, (0, 0, 5)),
        disable=["contacts"],
        gravity=(0, 0, 0),
    )
    sim.q, sim.v, sim.body("block").pose = (-0.2, 0, 0), (0.5, 0, 0), (0, 0, 0)
    assert errors(sim.robot, sim.run(0.8, every=100)) == ["MOT008"]


def test_a_recording_whose_fingers_touch_on_their_stop_does_not_crawl():
    shares = np.linspace(0, 1, 300)[:, None]
    clean = ARM.rest_pose + np.hstack([2 * shares, 0.3 * np.sin(4 * shares), np.zeros((300, 6))])
    noisy = clean + np.random.default_rng(0).normal(0, 1, clean.shape) * ([3e-4] * 6 + [2e-5] * 2)
    run = robosim.Trajectory(shares[:, 0], noisy, 0 * noisy)
    assert TimeOptimal(ARM, run, 5.0).duration == pytest.approx(TimeOptimal(ARM, clean, 5.0).duration, rel=0.05)
