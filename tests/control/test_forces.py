"""The default damping of `Impedance`, and the speed and force of `Grip`."""

import numpy as np
import pytest

import robosim
from robosim.control import ComputedTorque, Grip, Impedance
from support.drawn_robots import example_file

GANTRY = robosim.loads("""<mujoco><option timestep=".001"/><worldbody><body><inertial pos="0 0 0" mass="9"
diaginertia=".1 .1 .1"/><joint type="slide" axis="1 0 0"/><joint type="slide" axis="0 1 0"/><joint type="slide"/>
<body><joint axis="1 0 0"/><joint axis="0 1 0"/><joint/><inertial pos="0 0 0" mass=".3" diaginertia=".002 .002 .002"/>
<body name="tip" pos=".05 0 -.25"/></body></body></worldbody></mujoco>""")


def test_one_mass_on_a_spring_is_damped_critically():
    slider = robosim.loads('<mujoco><option timestep=".001"/><worldbody><body name="a"><joint type="slide"/>'
                           '<geom size=".1" mass="4"/></body></worldbody></mujoco>')  # fmt: skip
    run = robosim.Simulation(slider).run(1.0, Impedance(slider, "a", (0, 0, 0.1), 400))
    assert run.q[:, 0] == pytest.approx(0.1 * (1 - (1 + 10 * run.time) * np.exp(-10 * run.time)), abs=1e-3)


@pytest.mark.parametrize("rate", [1000, 100, 50])
@pytest.mark.parametrize("stiffness", [(9000, 8), (500, 200)])
def test_a_light_wrist_settles_and_gives_way_by_the_stated_stiffness(stiffness, rate):
    sim = robosim.Simulation(GANTRY)
    target = sim.body("tip").pose.copy()
    target[:3, 3] += 0.002
    spring = Impedance(GANTRY, "tip", target, stiffness)
    sim.run(3.0, spring, control_rate=rate)
    assert sim.body("tip").pose == pytest.approx(target, abs=1e-5)

    sim.run(3.0, lambda sim: (spring(sim), sim.body("tip").apply_central_force((3, 0, 0))), control_rate=rate)
    assert sim.body("tip").pose[0, 3] - target[0, 3] == pytest.approx(3 / stiffness[0], rel=0.01)


@pytest.mark.parametrize("rate", [1000, 100, 20])
@pytest.mark.parametrize(("mass", "losses"), [(0.02, ""), (3, ""), (0.1, 'frictionloss="4" damping="1"')])
def test_fingers_close_and_open_at_their_speed_and_press_with_their_force(mass, losses, rate):
    finger = f"""<body name="{{0}}" pos="{{1}} 0 0"><joint name="{{0}}" type="slide" axis="{{1}} 0 0" {losses}/>
    <geom type="box" size=".005 .01 .02" mass="{mass}"/></body>"""
    fingers = finger.format("a", -0.05) + finger.format("b", 0.05)
    hand = robosim.loads(f'<mujoco><worldbody><geom size=".01" pos=".005 0 0"/>{fingers}</worldbody></mujoco>')
    sim, grip = robosim.Simulation(hand, dt=0.001), Grip(hand, ("a", "b"), force=30, speed=0.06)

    assert -sim.run(2.0, grip, control_rate=rate).v.min(axis=0) == pytest.approx(0.06, rel=0.1)
    assert sim.contact_forces(["a", "b"])[:, 0] == pytest.approx([-30, 30], rel=0.01)
    grip.force = -30
    assert sim.run(0.5, grip, control_rate=rate).v.max(axis=0) == pytest.approx(0.06, rel=0.1)


def test_a_hinged_jaw_closes_at_the_speed_of_its_tip():
    arm = robosim.load(example_file("z1.urdf"))
    sim = robosim.Simulation(arm)
    sim.q = arm.configuration({"jointGripper": -1.0})
    hold, grip = ComputedTorque(arm), Grip(arm, ("gripperStator", "gripperMover"), force=10, speed=0.05)
    sim.run(0.3, lambda sim: (hold(sim), grip(sim)), control_rate=200)

    speeds = [np.linalg.norm(sim.dynamics.jacobian(sim.q, "gripperMover", point)[:3] @ sim.v)
              for point in arm.link("gripperMover").collision_mesh.vertices]  # fmt: skip
    assert max(speeds) == pytest.approx(0.05, rel=0.02) and sim.q[-1] > -1
