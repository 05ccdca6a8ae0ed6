"""A run that calls a controller in the kernels is the one that Python would make."""

import copy
import pickle
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import robosim
from robosim.control import LQR, ComputedTorque, Grip, Impedance, JointPD, OperationalSpace, PointToPoint

MAKERS = {
    "a long motion": ("arm", lambda r: ComputedTorque(r, PointToPoint(r, {}, {"elbow": -1.0}, duration=2.2))),
    "a function": ("servo arm", lambda r: JointPD(r, lambda t: {"elbow": 0.1 * t})),
    "a spring": ("arm", lambda r: Impedance(r, "tool", (0.3, 0.1, 0.5), 300)),
    "a grip": ("worn arm", lambda r: Grip(r, ("left_finger", "right_finger"), -10)),
    "loops": ("delta", lambda r: ComputedTorque(r, {"motor1": 0.3})),
    "linear": ("cartpole", lambda r: LQR(r, {"slider": 0.2})),
    "standing": ("quadruped", JointPD),
}


@pytest.mark.parametrize("rate", [None, 125])
@pytest.mark.parametrize("case", MAKERS)
def test_it_changes_no_bit(robots, case, rate):
    (name, make), runs = MAKERS[case], []
    for wrap in (lambda controller: controller, partial):
        sim = robosim.Simulation(robots[name], ground=name == "quadruped")
        sim.body(sim.robot.links[-1].name).apply_central_force((1, 0, 0))
        duration = 2.503 if case == "a long motion" else 0.203
        runs.append(sim.run(duration, wrap(make(sim.robot)), control_rate=rate, every=7, record=["torque"]))

    assert runs[0].torque.any()
    assert_array_equal(np.c_[runs[0].q, runs[0].torque], np.c_[runs[1].q, runs[1].torque])


def test_a_motion_is_sampled_at_the_times_of_the_steps(arm):
    motion = PointToPoint(arm, {}, {"elbow": -1.0}, duration=2.2, start_time=0.3)
    sims = [robosim.Simulation(arm) for _ in range(2)]
    for sim, target in zip(sims, (motion, motion.__call__), strict=True):
        controller = ComputedTorque(arm, target)
        sim.run(2.1, controller, control_rate=100)
        sim.time += 0.0004
        sim.run(0.5, controller, control_rate=100)
        assert sim.q[2] == pytest.approx(-1.0, abs=1e-4)
    assert sims[0].q == pytest.approx(sims[1].q, abs=1e-12)


def test_what_is_changed_in_place_counts(arm):
    sim, goal, point = robosim.Simulation(arm), {"elbow": 0.1}, np.array([0.3, 0.1, 0.5])
    joints, tool = ComputedTorque(arm, goal), OperationalSpace(arm, "tool", point)
    joints(sim), tool(sim)
    goal["elbow"], point[1] = -0.2, -0.1

    sim.run(0.4, joints)
    assert sim.q[2] == pytest.approx(-0.2, abs=1e-6)
    tool(sim)
    sim.run(1.0, tool)
    assert sim.body("tool").pose[:3, 3] == pytest.approx(point, abs=1e-4)


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda pair: pickle.loads(pickle.dumps(pair))])
def test_a_copy_goes_on_as_the_original(arm, copied):
    sim, spring = robosim.Simulation(arm), Impedance(arm, "tool", (0.3, 0.1, 0.5), 300)
    sim.run(0.1, spring, control_rate=100)
    other, its_spring = copied((sim, spring))
    sim.run(0.1, spring, control_rate=100)
    other.run(0.1, its_spring, control_rate=100)
    assert other.q == pytest.approx(sim.q, abs=1e-9)


def test_a_subclass_is_called_each_time(arm):
    class Logged(JointPD):
        def __call__(self, sim):
            times.append(sim.time)
            super().__call__(sim)

    times = []
    robosim.Simulation(arm).run(0.05, Logged(arm), control_rate=100)
    assert times == pytest.approx([0, 0.01, 0.02, 0.03, 0.04])


def test_a_state_that_is_not_finite_is_named_and_nothing_is_written(arm):
    sim = robosim.Simulation(arm)
    sim.v[2] = np.nan
    with pytest.raises(ValueError, match="elbow"):
        ComputedTorque(arm)(sim)
    assert not sim.tau.any()


def test_loose_things_elsewhere_change_no_torque(arm):
    scene = arm
    for k in range(12):
        scene = scene.attach(robosim.objects.box((0.1,) * 3, mass=1, name=f"box{k}"), None, (2, k, 0))
    sims = [robosim.Simulation(robot) for robot in (arm, scene)]
    for sim in sims:
        ComputedTorque(sim.robot, {"elbow": 0.01})(sim)
    assert sims[1].tau == pytest.approx(np.pad(sims[0].tau, (0, 72)), abs=1e-9)
