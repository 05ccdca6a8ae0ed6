"""Whole robots in contact."""

import numpy as np
import pytest

import robosim
from robosim.control import inverse_kinematics
from support.contact_scenes import FLOOR, G, free, jolted, simulate, slope, support_from_world, touching, world


@pytest.mark.parametrize(("degrees", "integrator"), [(0, None), (10, None), (0, "rk4")])
def test_the_quadruped_stands(degrees, integrator):
    robot, gravity = robosim.load("quadruped"), slope(degrees, 0.5)[0]
    sim = robosim.Simulation(robot, integrator=integrator, gravity=gravity, ground=True)
    sim.place_on_ground(0.02)
    height = sim.q[2]
    sim.step(5000)
    settled = sim.q.copy()
    sim.step(2000)

    assert len(touching(sim)) == 4 and height - 0.05 < sim.q[2] < height - 0.02
    assert np.abs(sim.q - settled).max() < 1e-4
    assert support_from_world(sim) == pytest.approx(-robot.mass * gravity, abs=0.05)


def test_a_limp_quadruped_collapses_within_its_limits_and_replays_bit_for_bit(tmp_path):
    robot = robosim.load("quadruped").with_drives("torque", [a.joint for a in robosim.load("quadruped").actuators])
    sim, other = (robosim.Simulation(robot, ground=True) for _ in range(2))
    sim.q[2], sim.q[3:7] = 0.6, (0.9, 0.3, 0.2, 0.1)
    sim.step(350)
    sim.save_state().save(tmp_path / "falling.npz")
    run = sim.run(2.0, record=["contacts", "energy"])
    other.restore_state(robosim.State.load(tmp_path / "falling.npz"))
    other.step(2000)

    assert np.array_equal(sim.q, other.q) and np.array_equal(sim.v, other.v)
    assert max(contact.depth for frame in run.contacts for contact in frame) < 3e-4
    assert (run.energy - np.minimum.accumulate(run.energy)).max() < 1e-3 * run.energy[0]
    for joint in (robot.joint(actuator.joint) for actuator in robot.actuators):
        assert joint.lower - 1e-9 <= run[joint.name].min() and run[joint.name].max() <= joint.upper + 1e-9


@pytest.mark.parametrize("load", ['type="box" size="0.02 0.02 0.02"', 'type="cylinder" size="0.02 0.02"'])
@pytest.mark.parametrize("seed", range(3))
def test_the_arm_picks_up_a_part_and_carries_it(load, seed):
    arm, pick, place = robosim.load("arm").with_drives(), (0.4, -0.2, 0.02), (0.3, 0.3, 0.25)
    part = world(free("part", pick, f'{load} mass="0.3"'))
    sim = jolted(robosim.Simulation(arm.attach(part, None), ground=True), seed)
    driven = [arm.joint(actuator.joint).q_index for actuator in arm.actuators]

    def move(position, opening):
        pose = np.diag([-1.0, 1.0, -1.0, 1.0])
        pose[:3, 3] = position
        goal = inverse_kinematics(arm, "tool", pose, start={"gripper": opening}).q[driven]
        for ctrl in np.linspace(sim.ctrl.copy(), goal, 100):
            sim.ctrl = ctrl
            sim.step(8)
        sim.step(300)
        return np.linalg.inv(sim.body("tool").pose) @ sim.body("part").pose

    move(np.add(pick, (0, 0, 0.12)), 0.04)
    move(pick, 0.04)
    grasp = move(pick, 0.0)
    move(np.add(pick, (0, 0, 0.12)), 0.0)

    carried = move(place, 0.0)
    assert carried[:3, 3] == pytest.approx(grasp[:3, 3], abs=2e-4)
    assert carried[:3, :3] == pytest.approx(grasp[:3, :3], abs=2e-4)
    sim.step(500)  # Until the drives have settled.
    assert sim.body("part").pose[:3, 3] == pytest.approx(place, abs=5e-3)
    assert touching(sim) == {("left_finger", "part"), ("right_finger", "part")}
    assert sum(contact.force for contact in sim.contacts()) == pytest.approx([0, 0, 0.3 * G], abs=0.01)

    move(place, 0.04)
    assert sim.body("part").pose[2, 3] == pytest.approx(0.02, abs=1e-4)


@pytest.mark.parametrize("integrator", [None, "rk4"])
@pytest.mark.parametrize("height", [0.3, -0.05], ids=["dropped", "buried"])
def test_a_loop_comes_to_rest_on_the_ground_and_stays_closed(height, integrator):
    def bar(name, start, end, inner=""):
        joint = "<freejoint/>" if name == "first" else '<joint axis="0 1 0" damping="0.01"/>'
        geom = f'<geom type="capsule" size="0.015" fromto="0 0 0 {end}" conaffinity="0"/>'
        return f'<body name="{name}" pos="{start}">{joint}{geom}{inner}</body>'

    last = bar("last", "-0.25 0 0", "-0.02 0 -0.2")
    bars = bar(
        "first",
        f"0 0 {height}",
        "0.3 0 0",
        bar("second", "0.3 0 0", "-0.03 0 0.2", bar("third", "-0.03 0 0.2", "-0.25 0 0", last)),
    )
    loop = '<equality><connect body1="first" body2="last" anchor="0 0 0"/></equality>'
    sim = simulate(FLOOR + bars, loop, integrator=integrator)
    sim.q[3:7] = 0.95, 0.2, 0.2, 0.1
    run = sim.run(3.0, record=["cycle_gap"])

    assert run.cycle_gap.max() < 1e-10
    assert np.abs(sim.v).max() < 1e-3 and max(contact.depth for contact in sim.contacts()) < 2e-5
    assert support_from_world(sim)[2] == pytest.approx(sim.robot.mass * G, rel=1e-3)


def test_a_stiff_drive_presses_on_the_floor_with_its_effort_limit():
    ram = '<body pos="0 0 0.1"><joint name="ram" type="slide" axis="0 0 1"/><geom size="0.05" mass="0.01"/></body>'
    sim = simulate(FLOOR + ram, '<actuator><position joint="ram" kp="1e7" kv="1e3" forcerange="-500 500"/></actuator>')
    sim.ctrl[0] = -0.2
    run = sim.run(0.3)

    assert run.q.min() > -0.05 - 1e-5
    assert support_from_world(sim)[2] == pytest.approx(500 + 0.01 * G, rel=1e-4)


def test_a_cart_is_driven_by_its_wheels_without_slip():
    tyre = '<geom type="cylinder" size="0.05 0.02" zaxis="0 1 0" mass="0.5"/>'
    wheels = "".join(
        f'<body pos="{x} {y} 0"><joint axis="0 1 0"/>{tyre}</body>' for x in (-0.2, 0.2) for y in (-0.15, 0.15)
    )
    sim = simulate(
        f'{FLOOR}<body pos="0 0 0.05"><freejoint/><geom type="box" size="0.2 0.1 0.02" mass="5"/>{wheels}</body>'
    )
    sim.tau[6:] = 0.1
    sim.step(2000)
    acceleration = 4 * 0.1 / 0.05 / (5 + 4 * 1.5 * 0.5)

    assert sim.v[:3] == pytest.approx([2 * acceleration, 0, 0], abs=1e-3)
    assert sim.v[6:] * 0.05 == pytest.approx(sim.v[0], abs=1e-3)


def test_a_robot_that_is_fixed_deep_in_the_ground_is_warned_of_and_not_driven_to_its_stops():
    robot = robosim.load("quadruped", base="fixed").with_links(friction=0.1)
    sunk = world("<body/>").attach(robot, None, pose=[[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, -0.5], [0, 0, 0, 1]])
    with pytest.warns(RuntimeWarning, match="'world' and '.*' overlap by 0.[5-9]"):
        run = robosim.Simulation(sunk, ground=True).run(0.5)

    assert np.ptp(run.q, axis=0).max() < 0.05
