"""Links that the user moves, and cycles and couplings that are switched."""

import numpy as np
import pytest

import robosim
from robosim.spatial import rotation_about, transform

BOX = '<body name="box" pos="0 0 0.1"><freejoint/><geom type="box" size=".05 .05 .05"/></body>'
HAND = '<body name="hand" mocap="true" pos="0 0 0.1"/>'
TRAY = '<body name="tray" mocap="true"><geom type="box" size=".5 .5 .05"/></body>'


def scene(bodies, rest="", **options):
    robot = robosim.loads(f"<mujoco><worldbody>{bodies}</worldbody>{rest}</mujoco>")
    return robosim.Simulation(robot, dt=1e-3, **options)


@pytest.mark.parametrize("period", [1, 20])
@pytest.mark.parametrize("sleeping", [False, True])
def test_a_tray_carries_a_box_by_friction(period, sleeping):
    sim = scene(TRAY + BOX, sleeping=sleeping)
    sim.step(1000)
    for time in np.arange(period, 1001, period) * 1e-3:
        sim.body("tray").pose = transform(rotation_about((0, 0, 1), time**2), (time**2, 0, 0.3 * time**2))
        sim.step(period)
    assert sim.body("box").pose == pytest.approx(transform(rotation_about((0, 0, 1), 1), (1, 0, 0.4)), abs=3e-3)
    assert sim.v[:3] == pytest.approx([2, 0, 0.6], abs=0.03)


def test_a_jump_gives_no_velocity():
    sim = scene(TRAY + BOX)
    sim.step(200)
    sim.body("tray").pose = (0.2, 0, 0)
    sim.step(200)
    assert sim.q[:3] == pytest.approx([0, 0, 0.1], abs=1e-5)


@pytest.mark.parametrize("ends", ['body1="hand" body2="box"', 'body1="box" body2="hand"'])
def test_a_weld_follows_and_gives_way_at_a_floor(ends):
    sim = scene(HAND + BOX, f"<equality><weld {ends}/></equality>", ground=True)
    sim.body("hand").pose = target = transform(rotation_about((0, 0.6, 0.8), 2.5), (0.3, -0.2, 0.5))
    sim.step(600)
    assert sim.body("box").pose == pytest.approx(target, abs=1e-6)
    sim.body("hand").pose = (0.3, -0.2, 0.0)
    sim.step(600)
    assert sim.q[2] == pytest.approx(0.05, abs=1e-4) and np.abs(sim.v).max() < 1e-3


def test_what_hangs_on_a_mocap_link_goes_with_it():
    arm = '<body name="arm"><joint axis="0 1 0" damping="1"/><geom pos="0 0 -.3" size=".05"/></body>'
    sim = scene(f'<body name="hand" mocap="true" pos="0 0 1">{arm}</body>')
    sim.body("hand").pose = transform(rotation_about((0, 1, 0), 0.4), (2, 0, 1))
    run = sim.run(8.0, every=1000, record=["poses", "imu:hand"])
    assert sim.q[0] == pytest.approx(-0.4, abs=1e-3)
    assert run.pose("arm")[-1] == pytest.approx(sim.body("arm").pose)
    assert sim.body("arm").pose == pytest.approx(transform(position=(2, 0, 1)), abs=1e-3)
    assert run.imu["hand"].acceleration[-1] == pytest.approx(9.81 * np.array([-np.sin(0.4), 0, np.cos(0.4)]))
    with pytest.raises(AttributeError, match="no mocap link"):
        sim.body("arm").pose = np.eye(4)


GRAB = '<body name="arm" pos="0 0 1"><joint name="up" type="slide"/><geom size=".02"/></body>' + BOX
GRAB_REST = """<equality><weld name="grip" body1="arm" body2="box" active="false"/></equality>
<actuator><position joint="up" kp="1e4" kv="200"/></actuator>"""


def test_a_weld_takes_hold_where_it_is_and_lets_go(tmp_path):
    sim = scene(GRAB, GRAB_REST, ground=True)
    sim.q[1] = 0.3
    sim.step(500)
    assert not sim.is_active("grip") and sim.q[3] == pytest.approx(0.05, abs=1e-4)
    sim.set_active("grip", True, here=True)
    sim.ctrl = [0.5]
    sim.step(500)
    assert sim.q[1:4] == pytest.approx([0.3, 0, 0.55], abs=2e-3) and sim.cycle_gap() < 1e-9
    assert sim.joint_wrench("grip").force[2] == pytest.approx(9.81, abs=1e-2)
    sim.save_state().save(tmp_path / "held.npz")
    twin = scene(GRAB, GRAB_REST, ground=True)
    twin.restore_state(robosim.State.load(tmp_path / "held.npz"))
    sim.step(100), twin.step(100)
    assert (twin.q == sim.q).all()
    sim.set_active("grip", False)
    sim.body("box").apply_central_impulse((1, 0, 0))
    assert sim.v[1] == pytest.approx(1)
    twin.reset()
    assert not twin.is_active("grip")


def test_a_coupling_is_switched():
    wheels = "".join(f'<body pos="{k} 0 0"><joint name="j{k}"/><geom size=".1"/></body>' for k in range(2))
    sim = scene(wheels, '<equality><joint name="belt" joint1="j1" joint2="j0"/></equality>')
    sim.set_active("belt", False)
    sim.v = 2, 0
    sim.step()
    assert sim.v == pytest.approx([2, 0])
    sim.q = 0, 0
    sim.set_active("belt", True)
    sim.step()
    assert sim.v == pytest.approx([1, 1])
    with pytest.raises(LookupError, match="belt"):
        sim.set_active("blet", True)


def test_each_world_of_a_batch_has_its_own_mocap_links_and_switches():
    robot = scene(HAND + BOX, '<equality><weld name="grip" body1="hand" body2="box"/></equality>').robot
    batch = robosim.BatchSimulation(robot, 5, dt=1e-3, variation=robosim.Variation(mass_scale=np.full((5, 2), 2.0)))
    batch.mocap[:, 0, 0] = 0.1 * np.arange(5)
    batch.set_active("grip", False, worlds=[2])
    batch.step(500)
    assert batch.q[:, 0] == pytest.approx([0, 0.1, 0, 0.3, 0.4], abs=1e-6) and batch.q[2, 2] < -1
    batch.set_active("grip", True, here=True)
    height = batch.q[2, 2]
    batch.step(500)
    assert batch.q[2, 2] == pytest.approx(height, abs=1e-4)
    batch.reset([4])
    assert batch.mocap[4, 0, 0] == 0 and batch.is_active("grip").all()


def test_a_state_holds_a_glide_and_a_keyframe_its_poses():
    sim = scene(TRAY + BOX, '<keyframe><key name="aside" mpos="0.2 0 0"/></keyframe>')
    for x in (0.001, 0.01):
        sim.body("tray").pose = (x, 0, 0)
        sim.step(10 if x < 0.01 else 3)
    state = sim.save_state()
    sim.step(20)
    end = sim.q.copy()
    sim.reset("aside")
    assert sim.body("tray").pose[0, 3] == 0.2
    sim.restore_state(state)
    sim.step(20)
    assert (sim.q == end).all() and end[0] > 0
    sim.mocap[0, 3:] = 0
    with pytest.raises(ValueError, match="mocap"):
        sim.step()


def test_a_batch_takes_controls_by_name():
    batch = robosim.BatchSimulation(robosim.load("arm").with_drives(), 2)
    batch.set_ctrl({"elbow": (0.1, 0.2), "gripper": 0.03})
    assert batch.ctrl[:, [2, 6]].tolist() == [[0.1, 0.03], [0.2, 0.03]]
