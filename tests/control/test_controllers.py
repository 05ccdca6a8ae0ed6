import numpy as np
import pytest

import robosim
from robosim.control import ComputedTorque, GravityCompensation, JointPD, OperationalSpace, PointToPoint

ARM_GOAL = {"shoulder_pan": 1.0, "shoulder_lift": 0.6, "elbow": -0.8, "wrist_turn": 2.0, "gripper": 0.03}
GOALS = {
    "arm": ARM_GOAL,
    "worn arm": ARM_GOAL,
    "servo arm": ARM_GOAL,
    "delta": {"motor1": 0.5, "motor2": -0.2, "motor3": 0.2},
    "four_bar": {"crank": 4.0},
    "wobbler": {"ball": (0.96, 0, 0.28, 0), "hinge": -0.5, "slide": 0.05},
}


@pytest.mark.parametrize("rate", [None, 50])
@pytest.mark.parametrize("name", GOALS)
@pytest.mark.parametrize("kind", [JointPD, ComputedTorque])
def test_default_gains_settle_at_a_target(robots, kind, name, rate):
    sim = robosim.Simulation(robots[name])
    sim.run(2.0 if rate else 0.8, kind(sim.robot, GOALS[name]), control_rate=rate)
    tolerance = 1e-3 if kind is JointPD else 1e-5  # Dry friction stops a PD law short.
    assert sim.q == pytest.approx(robosim.assemble(sim.robot, GOALS[name]), abs=tolerance)
    assert np.abs(sim.v).max() < 1e-2


@pytest.mark.parametrize("name", ["arm", "worn arm", "servo arm"])
def test_computed_torque_tracks_through_damping_friction_and_servos(robots, name):
    sim = robosim.Simulation(robots[name])
    run = sim.run(1.0, ComputedTorque(sim.robot, lambda t: {"elbow": 0.2 * (np.cos(6 * t) - 1)}))
    assert run["elbow"] == pytest.approx(0.2 * (np.cos(6 * run.time) - 1), abs=1e-4)
    assert np.abs(np.delete(run.q, 2, axis=1)).max() < 1e-6


def test_computed_torque_gives_the_error_the_dynamics_of_its_gains(arm):
    run = robosim.Simulation(arm).run(0.5, ComputedTorque(arm, {"elbow": 0.2}, kp=100, kd=20))
    # A step of 1 ms is first-order accurate.
    assert run["elbow"] == pytest.approx(0.2 * (1 - (1 + 10 * run.time) * np.exp(-10 * run.time)), abs=2e-3)


def test_friction_that_is_switched_off_is_not_made_up_for(robots):
    sim = robosim.Simulation(robots["worn arm"], disable=["friction"])
    sim.run(0.4, ComputedTorque(sim.robot, {"wrist_turn": 0.5}))
    assert np.abs(sim.v).max() < 1e-6


def test_given_gains_are_the_textbook_law(arm):
    sim = robosim.Simulation(arm)
    sim.v[2] = 0.5
    JointPD(arm, {"elbow": 0.2}, kp=30, kd=2, compensate_gravity=False)(sim)
    assert sim.tau == pytest.approx(np.eye(8)[2] * (30 * 0.2 - 2 * 0.5))


def test_a_stiff_spring_is_stable_on_a_light_joint(arm):
    sim = robosim.Simulation(arm)
    sim.run(0.5, JointPD(arm, {"wrist_turn": 0.3}, kp={"wrist_turn": 1e4}))
    assert sim.q[5] == pytest.approx(0.3, abs=1e-6)
    assert np.abs(sim.v).max() < 1e-4


@pytest.mark.parametrize("name", ["arm", "servo arm", "delta", "four_bar"])
def test_a_robot_floats_under_the_gravity_of_its_simulation(robots, name):
    sim = robosim.Simulation(robots[name], gravity=(1, 2, -5))
    sim.q = start = robosim.assemble(sim.robot, GOALS[name])
    sim.run(0.2, GravityCompensation(sim.robot))
    assert sim.q == pytest.approx(start, abs=1e-7)


@pytest.mark.parametrize(
    "make",
    [
        lambda robot: JointPD(robot, ARM_GOAL),
        lambda robot: JointPD(robot, ARM_GOAL, 1e3, 1),
        lambda robot: ComputedTorque(robot, ARM_GOAL),
        lambda robot: OperationalSpace(robot, "tool", (0.2, 0.3, 0.6)),
        GravityCompensation,
    ],
)
@pytest.mark.parametrize("has_servos", [False, True])
def test_efforts_keep_to_their_limits(arm, make, has_servos):
    weak = arm.with_joints(effort_limit=4)
    weak = weak.with_drives() if has_servos else weak
    run = robosim.Simulation(weak).run(0.1, make(weak), record=["torque"])
    assert np.abs(run.torque).max() == pytest.approx(4)


def test_a_motor_at_its_limit_falls_behind_alone(arm):
    random = np.random.default_rng(0)
    robot = arm.with_locked_joints("gripper").with_joints(damping=0)
    limits = np.array([joint.effort_limit for joint in robot.joints if joint.nv])
    for wanted in random.normal(0, 3000, (20, 6)):
        sim = robosim.Simulation(robot)
        ComputedTorque(robot, lambda t, a=wanted: (np.zeros(6), np.zeros(6), a))(sim)
        lacking = wanted - sim.dynamics.forward(sim.q, sim.v, sim.tau)
        is_behind = np.abs(lacking) > 1e-6
        assert is_behind.any()
        assert sim.tau[is_behind] == pytest.approx((np.sign(lacking) * limits)[is_behind])


def test_a_motor_limits_its_joint_and_an_effort_of_zero_does_not(robots, arm):
    sim = robosim.Simulation(robots["cartpole"])
    JointPD(sim.robot, {"slider": 1}, 1e3, 1)(sim)
    assert sim.tau.tolist() == [20, 0]
    sim = robosim.Simulation(arm.with_joints(effort_limit=0))
    GravityCompensation(sim.robot)(sim)
    assert sim.tau == pytest.approx(sim.dynamics.gravity_torque(sim.q), abs=1e-9)


@pytest.mark.parametrize("kind", [JointPD, ComputedTorque])
def test_a_free_base_is_never_pushed(robots, kind):
    sim = robosim.Simulation(robots["quadruped"], gravity=(0, 0, 0))
    run = sim.run(0.3, kind(sim.robot, {"front_left_pitch": 0.8}), record=["torque"])
    assert not run.effort("root").any()
    assert run["front_left_pitch"][-1] == pytest.approx(0.8, abs=1e-4)


def test_axes_in_line_with_no_mass_between_them(arm):
    hollow = arm.with_links(["wrist", "flange"], mass=0).with_joints(damping=0)
    sim = robosim.Simulation(hollow)
    sim.q[4] = -np.pi / 2
    ComputedTorque(hollow)(sim)
    assert sim.tau == pytest.approx(sim.dynamics.gravity_torque(sim.q), abs=1e-3)


def test_two_motors_share_one_linkage(robots):
    sim = robosim.Simulation(robots["four_bar"])
    goal = robosim.assemble(sim.robot, {"crank": 0.8})
    sim.run(0.4, ComputedTorque(sim.robot, goal, joints=["crank", "rocker"]))
    assert sim.q == pytest.approx(goal, abs=1e-6)
    assert np.count_nonzero(sim.tau) == 2


def test_other_joints_are_left_to_their_own_drives(arm):
    sim = robosim.Simulation(arm.with_drives(joints="gripper"))
    sim.ctrl[0] = 0.02
    sim.run(0.5, ComputedTorque(sim.robot, {"elbow": 0.3}, joints=[j.name for j in arm.joints[1:7]]))
    assert sim.q == pytest.approx(arm.configuration({"elbow": 0.3, "gripper": 0.02}), abs=1e-4)


def test_a_jump_in_a_path_is_not_taken_for_a_speed(arm):
    tireless = arm.with_joints(effort_limit=np.inf)
    run = robosim.Simulation(tireless).run(0.3, ComputedTorque(tireless, lambda t: {"elbow": 0.5 * (t > 0.01005)}))
    assert run["elbow"].max() == pytest.approx(0.5, abs=1e-4)


def test_a_controller_starts_afresh_after_a_reset_and_takes_a_new_target(arm):
    sim, controller = robosim.Simulation(arm), ComputedTorque(arm, {"elbow": 0.3})
    sim.run(0.05, controller)
    sim.reset()
    sim.q[0], controller.target = 1.0, {"elbow": -0.2}
    sim.run(0.4, controller)
    assert sim.q[:3] == pytest.approx([1, 0, -0.2], abs=1e-6)


@pytest.mark.parametrize(("name", "link"), [("arm", "tool"), ("delta", "platform"), ("wobbler", "tip")])
def test_operational_space_reaches_a_point(robots, name, link):
    sim = robosim.Simulation(robots[name])
    target = sim.dynamics.link_pose(sim.q, link)[:3, 3] + (-0.03, 0.05, 0.04)
    sim.run(0.6, OperationalSpace(sim.robot, link, target))
    assert sim.dynamics.link_pose(sim.q, link)[:3, 3] == pytest.approx(target, abs=1e-5)


def test_the_posture_moves_the_joints_and_not_the_link(arm):
    sim = robosim.Simulation(arm)
    point = sim.body("tool").pose[:3, 3]
    posture = {"wrist_roll": 0.8, "gripper": 0.02}
    run = sim.run(1.0, OperationalSpace(arm, "tool", point, posture), record=["poses"])
    assert np.abs(run.pose("tool")[:, :3, 3] - point).max() < 1e-4
    assert sim.q[3] > 0.5
    assert sim.q[6] == pytest.approx(0.02, abs=1e-6)


def test_an_arm_comes_to_rest_pointing_at_what_it_cannot_reach(arm):
    sim = robosim.Simulation(arm)
    sim.run(2.5, OperationalSpace(arm, "tool", (1.5, 0.3, 0.5)))
    assert np.linalg.norm(sim.body("tool").pose[:3, 3] - (1.5, 0.3, 0.5)) == pytest.approx(0.733, abs=0.01)
    assert np.abs(sim.v).max() < 0.1


def test_mistakes_are_explained(robots, arm):
    with pytest.raises(KeyError, match="did you mean 'elbow'"):
        JointPD(arm, {"elbo": 1})
    with pytest.raises(ValueError, match="controlled joints are slider"):
        ComputedTorque(robots["cartpole"], {"hinge": 1})
    with pytest.raises(ValueError, match="free joint 'root' cannot be controlled"):
        JointPD(robots["quadruped"], joints=["root"])
    with pytest.raises(ValueError, match="kp cannot be negative"):
        JointPD(arm, kp=-1)
    with pytest.raises(ValueError, match="no joint to control"):
        JointPD(arm, joints=[])
    with pytest.raises(ValueError, match="the simulation is of"):
        JointPD(arm)(robosim.Simulation(robots["cartpole"]))
    with pytest.raises(ValueError, match="must be finite"):
        JointPD(arm, lambda t: np.full(8, np.nan))(robosim.Simulation(arm))


@pytest.mark.parametrize("start_time", [0.0, 0.5])
def test_a_motion_that_is_handed_over_late_is_followed_from_its_start(arm, start_time):
    sim, motion = robosim.Simulation(arm), PointToPoint(arm, {}, {"elbow": -1.0}, start_time=start_time)
    sim.time = start_time or 5.0
    run = sim.run(motion.duration, ComputedTorque(arm, motion), control_rate=200)
    assert run["elbow"] == pytest.approx(motion(run.time - run.time[0] + start_time)[0][:, 2], abs=2e-3)
