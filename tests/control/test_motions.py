import numpy as np
import pytest

import robosim
from robosim.control import ComputedTorque, PointToPoint

GOALS = {"shoulder_pan": 2.5, "elbow": -1.0}, {"shoulder_lift": 0.01}, {"gripper": 0.04}


def test_a_motion_passes_its_goals_smoothly_within_the_velocity_limits(arm):
    motion = PointToPoint(arm, {}, *GOALS, start_time=1.0)
    times = np.linspace(0.9, motion.end_time + 0.1, 4000)
    q, v, a = motion(times)
    assert motion(motion.times[1])[0] == pytest.approx(arm.configuration(GOALS[0]))
    assert q[-1] == pytest.approx(arm.configuration(GOALS[0] | GOALS[1] | GOALS[2]))
    assert np.gradient(q, times, axis=0) == pytest.approx(v, abs=1e-2)
    assert np.cumsum(a, axis=0) * (times[1] - times[0]) == pytest.approx(v, abs=2e-2)
    shares = np.abs(v).max(axis=0) / [joint.velocity_limit for joint in arm.joints if joint.nv]
    assert 0.999 < shares.max() <= 1 + 1e-9


def test_a_weak_motor_slows_the_motion_enough_to_follow_it(arm):
    weak = arm.with_joints("shoulder_pan", effort_limit=0.6)
    motion = PointToPoint(weak, {}, {"shoulder_pan": 0.5})
    run = robosim.Simulation(weak).run(round(motion.duration, 3), ComputedTorque(weak, motion), record=["torque"])
    assert run.q == pytest.approx(motion(run.time)[0], abs=1e-4)
    assert 0.4 < np.abs(run.effort("shoulder_pan")).max() < 0.6


def test_a_goal_by_name_closes_the_loops(robots):
    linkage = robots["four_bar"]
    motion = PointToPoint(linkage, {}, {"crank": 2.0})
    assert motion(motion.end_time)[0] == pytest.approx(robosim.assemble(linkage, {"crank": 2.0}))


def test_a_ball_joint_turns_about_one_axis(robots):
    motion = PointToPoint(robots["wobbler"], {}, {"ball": (np.cos(0.4), 0, np.sin(0.4), 0)}, duration=2)
    assert motion(1.0)[0][:4] == pytest.approx([np.cos(0.2), 0, np.sin(0.2), 0])


def test_speed_and_duration_stretch_it(arm):
    quickest = PointToPoint(arm, {}, *GOALS).duration
    assert PointToPoint(arm, {}, *GOALS, speed=0.5).duration == pytest.approx(2 * quickest)
    assert PointToPoint(arm, {}, *GOALS, duration=9).end_time == pytest.approx(9)
    assert not PointToPoint(arm, {}, {})(0.0)[1].any()


def test_what_the_limits_forbid_is_refused(arm):
    with pytest.raises(ValueError, match=r"limits need 1\.562 s"):
        PointToPoint(arm, {}, GOALS[0], duration=1)
    with pytest.raises(ValueError, match="'elbow' at 2, outside"):
        PointToPoint(arm, {}, {"elbow": 2})
    with pytest.raises(ValueError, match="speed"):
        PointToPoint(arm, {}, {}, speed=2)
