"""The IMU and joint wrenches, against statics and MuJoCo's sensors."""

import mujoco
import numpy as np
import pytest

import robosim
from support.contact_scenes import FLOOR, G, free, random_quaternion, shape, simulate, slope, words


def test_an_imu_feels_the_floor_and_nothing_in_free_fall():
    sim = simulate(FLOOR + free("a", (0, 0, 0.2), quaternion=(1, 1, 0, 0)))  # Its y axis is up.
    assert sim.imu("a").acceleration == pytest.approx(0, abs=1e-9)

    sim.step(500)
    reading = sim.imu("a")
    assert reading.acceleration == pytest.approx([0, G, 0], abs=1e-3)
    assert reading.orientation == pytest.approx([0.5**0.5, 0.5**0.5, 0, 0], abs=1e-6)


def test_an_imu_on_a_sliding_box_feels_friction():
    sim = simulate(FLOOR + free("a", (0, 0, 0.05)))
    sim.v[1] = 2.0
    sim.step(50)

    assert sim.imu("a").acceleration == pytest.approx([0, -0.5 * G, G], abs=1e-3)


def test_an_imu_on_a_turntable_feels_the_pull_to_the_centre():
    sim = simulate('<body name="table"><joint axis="0 0 1"/><geom size="0.1"/></body>')
    sim.v[0] = 3.0
    sim.step(123)
    reading = sim.imu("table", (0.5, 0, 0))

    assert reading.acceleration == pytest.approx([-4.5, 0, G], abs=1e-9)
    assert reading.angular_velocity == pytest.approx([0, 0, 3])


def random_chain(rng, root):
    bodies, sensors = "", ""
    for name, kind in zip("dcba", ("slide", "ball", "hinge", root), strict=True):
        offset, turn = f'pos="{words(rng.normal(size=3) * 0.2)}"', f'quat="{words(random_quaternion(rng))}"'
        joint = f'<joint name="{name}" type="{kind}" axis="{words(rng.normal(size=3))}" damping="0.1" armature="0.02"/>'
        joint = f'<freejoint name="{name}"/>' if kind == "free" else joint
        parts = f'<geom {shape("box")} {offset} {turn} contype="0"/><site name="imu_{name}" {offset} {turn}/>'
        bodies = f'<body name="{name}" {offset} {turn}>{joint}{parts}<site name="at_{name}"/>{bodies}</body>'
        sensors += "".join(f'<{tag} name="{tag}_{name}" site="imu_{name}"/>' for tag in ("accelerometer", "gyro"))
        sensors += "".join(f'<{tag} name="{tag}_{name}" site="at_{name}"/>' for tag in ("force", "torque"))
    return f"<mujoco><worldbody>{bodies}</worldbody><sensor>{sensors}</sensor></mujoco>"


@pytest.mark.parametrize("root", ["hinge", "free"])
@pytest.mark.parametrize("seed", range(3))
def test_sensors_in_motion_are_mujocos(seed, root):
    rng = np.random.default_rng(seed)
    text = random_chain(rng, root)
    sim, model = robosim.Simulation(robosim.loads(text), dt=1e-7), mujoco.MjModel.from_xml_string(text)
    data = mujoco.MjData(model)
    mujoco.mj_integratePos(model, data.qpos, rng.normal(size=model.nv), 0.5)
    data.qvel, data.qfrc_applied[-5:] = rng.normal(size=model.nv), rng.normal(size=5)
    data.xfrc_applied[-1] = rng.normal(size=6)
    sim.q, sim.v, sim.tau = data.qpos, data.qvel, data.qfrc_applied
    sim.body("d").apply_central_force(data.xfrc_applied[-1, :3])
    sim.body("d").apply_torque(data.xfrc_applied[-1, 3:])
    mujoco.mj_forward(model, data)

    for name in "abcd":
        ours = (*sim.imu(f"imu_{name}")[:2], *sim.joint_wrench(name))
        for tag, value in zip(("accelerometer", "gyro", "force", "torque"), ours, strict=True):
            # Ours are means over the next step, so they differ by the order of dt.
            assert value == pytest.approx(data.sensor(f"{tag}_{name}").data, abs=1e-3), (tag, name)


def beam(joint):
    """A 1 m beam of 2 kg along x, with a ball at its end."""
    inertial = '<inertial pos="0.5 0 0" mass="2" diaginertia="0.01 0.2 0.2"/>'
    return f'<body name="beam" pos="0 0 0.1">{joint}{inertial}<geom size="0.1" pos="1 0 0"/></body>'


@pytest.mark.parametrize("held_by", ['range="-1 0"', 'frictionloss="50"'])
def test_a_held_joint_carries_the_weight_and_its_moment(held_by):
    sim = simulate(beam(f'<joint name="pin" axis="0 1 0" {held_by}/>'))
    sim.step(10)
    force, torque = sim.joint_wrench("pin")

    assert force == pytest.approx([0, 0, 2 * G], abs=1e-6) and torque == pytest.approx([0, -G, 0], abs=1e-6)


def test_a_fixed_joint_is_a_force_sensor():
    arm = robosim.load("arm")
    sim = robosim.Simulation(arm.with_drives())
    sim.step(2000)
    base = sim.joint_wrench(arm.joints[0].name)
    lever = sim.dynamics.center_of_mass(sim.q)

    assert base.force == pytest.approx([0, 0, arm.mass * G], abs=1e-4)
    assert base.torque == pytest.approx(np.cross(lever, base.force), abs=1e-4)
    assert sim.joint_wrench("elbow").torque[1] == pytest.approx(sim.efforts()[2], abs=1e-4)


def test_a_beam_that_leans_on_the_floor_leaves_half_its_weight_there():
    sim = simulate(FLOOR + beam('<joint name="pin" axis="0 1 0"/>'), condim=1)
    sim.step(10)
    force, torque = sim.joint_wrench("pin")

    assert force == pytest.approx([0, 0, G], abs=1e-4) and torque == pytest.approx(0, abs=1e-4)


def test_a_beam_pinned_at_both_ends_shares_its_weight():
    loop = '<equality><connect name="far" body1="beam" anchor="1 0 0"/></equality>'
    sim = simulate(beam('<joint name="pin" axis="0 1 0"/>'), loop)
    sim.body("beam").apply_force((0, 0, -8), (0.25, 0, 0))
    on_child = 1 if sim.robot.shape.cycles[0].child >= 0 else -1

    assert sim.joint_wrench("pin").force == pytest.approx([0, 0, G + 2], abs=1e-6)
    assert sim.joint_wrench("far").force == pytest.approx([0, 0, on_child * (G + 6)], abs=1e-6)


def test_passive_joints_of_a_moving_loop_carry_no_torque_about_their_axes():
    sim = robosim.Simulation(robosim.load("four_bar"))
    sim.ctrl[0] = 0.3
    for _ in range(3):
        sim.step(100)
        for name, expected in (("crank", 0.3), ("coupler", 0), ("rocker", 0)):
            assert sim.joint_wrench(name).torque[1] == pytest.approx(expected, abs=1e-3)


def test_a_free_joint_carries_nothing_while_the_robot_stands():
    sim = robosim.Simulation(robosim.load("quadruped"), gravity=slope(5, 1)[0], ground=True)
    sim.step(300)

    assert np.r_[*sim.joint_wrench("root")] == pytest.approx(0, abs=1e-2)


def test_reading_sensors_does_not_change_the_run():
    sim, twin = (robosim.Simulation(robosim.load("quadruped"), ground=True) for _ in range(2))
    trunk = sim.robot.links[0].name
    sim.run(0.1, lambda sim: (sim.imu(trunk), sim.joint_wrench("front_left_knee")), control_rate=100)
    twin.step(100)

    assert np.array_equal(sim.q, twin.q)
    with pytest.raises(KeyError, match="front_left_knee"):
        sim.joint_wrench("front_left_kne")
