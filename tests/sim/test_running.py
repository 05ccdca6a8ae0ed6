"""`Simulation.run`: when the controller is called, what is recorded, and what is kept of a run cut short."""

import signal
import threading
import time

import numpy as np
import pytest

import robosim
from support.contact_scenes import FLOOR, G, free, simulate

MASS = 2.0
SLIDER = f'<body name="cart"><joint name="x" type="slide" axis="1 0 0"/><geom size="0.1" mass="{MASS}"/></body>'
MOTOR = '<actuator><motor name="push" joint="x" gear="2" ctrlrange="-1 1"/></actuator>'


@pytest.fixture
def cart():
    return simulate(SLIDER, MOTOR)


@pytest.mark.parametrize("every", [1, 3, 10, 1000])
@pytest.mark.parametrize("rate", [None, 250, 100, 1])
@pytest.mark.parametrize("record", [(), ("contacts", "torque")])
def test_a_run_is_the_loop_that_one_would_write(rate, every, record):
    sim, twin = (robosim.Simulation(robosim.load("quadruped"), ground=True) for _ in range(2))

    def controller(sim):
        sim.ctrl = 0.2 * np.sin(30 * sim.time + np.arange(12)) - 0.1 * sim.q[7:]

    run, frames = sim.run(0.053, controller, control_rate=rate, every=every, record=record), [twin.save_state()]
    for step in range(1, 54):
        if (step - 1) % (1000 // (rate or 1000)) == 0:
            controller(twin)
        twin.step()
        if step % every == 0 or step == 53:
            frames.append(twin.save_state())

    assert run.time == pytest.approx([frame.time for frame in frames], abs=1e-12)
    assert np.array_equal(run.q, [frame.q for frame in frames]) and np.array_equal(run.v, [frame.v for frame in frames])
    assert run.contacts is None or len(run.contacts) == len(run)


def test_each_record_is_what_closed_forms_give(cart):
    cart.tau[0], cart.ctrl[0] = 1.0, 5.0
    run = cart.run(0.1, every=10, record=["torque", "ctrl", "energy", "cycle_gap", "poses", "contacts"])
    speed = 3.0 / MASS * run.time  # tau, and the motor at the end of its range.

    assert run.velocity("x") == pytest.approx(speed)
    assert run.effort("x") == pytest.approx(3.0)
    assert run.ctrl == pytest.approx(np.full((11, 1), 5.0))
    assert run.energy == pytest.approx(0.5 * MASS * speed**2)
    assert run.pose("cart")[:, 0, 3] == pytest.approx(run["x"])
    assert not run.cycle_gap.any() and run.contacts == [[]] * 11


def test_recorded_contacts_add_up_to_the_impulse_of_a_landing():
    sim = simulate(FLOOR + free("a", (0, 0, 0.1)))
    run = sim.run(0.3, record=["contacts"])
    impulse = sim.dt * sum(contact.force[2] for frame in run.contacts[:-1] for contact in frame)

    assert impulse == pytest.approx(sim.robot.mass * G * 0.3, rel=1e-5)


def test_runs_follow_each_other_and_own_their_arrays(cart):
    cart.v[0], cart.time = 1.0, 5.0
    first, second, empty = cart.run(0.01), cart.run(0.02), cart.run(0.0, record=["torque", "energy", "contacts"])

    assert first.time[[0, -1]] == pytest.approx([5, 5.01]) and second.time[[0, -1]] == pytest.approx([5.01, 5.03])
    assert first["x"] == pytest.approx(first.time - 5) and second["x"] == pytest.approx(second.time - 5)
    assert len(empty) == 1 and empty.q[0] == pytest.approx(0.03) and empty.energy == pytest.approx([1.0])


def test_a_controllers_force_lasts_until_its_next_call(cart):
    cart.run(
        0.1, lambda sim: sim.body("cart").apply_central_force((4, 0, 0)), control_rate=100, every=3, record="contacts"
    )

    assert cart.v[0] == pytest.approx(4 / MASS * 0.1)
    assert not cart.body("cart").total_force.any()


def test_a_controller_may_reset_the_simulation(cart):
    def controller(sim):
        if sim.q[0] > 0.0045:
            sim.reset()
        sim.v[0] = 1.0

    run = cart.run(0.012, controller)

    assert run["x"] * 1000 == pytest.approx([0, 1, 2, 3, 4, 5, 1, 2, 3, 4, 5, 1, 2])


def test_a_controller_that_steps_by_itself_is_refused(cart):
    """Its steps would otherwise be missing from the frames and their times."""
    with pytest.raises(RuntimeError, match="controller"):
        cart.run(0.01, lambda sim: sim.step())
    with pytest.raises(RuntimeError, match="controller"):
        cart.run(0.01, lambda sim: sim.run(0.01))
    assert len(cart.run(0.01)) == 11


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"duration": -1}, "duration"),
        ({"duration": np.nan}, "duration"),
        ({"duration": np.inf}, "duration"),
        ({"duration": 1e11}, "every"),
        ({"every": 0}, "every"),
        ({"every": 1.5}, "every"),
        ({"control_rate": 0}, "control_rate"),
        ({"control_rate": 300}, "1000 Hz"),
        ({"control_rate": 2000}, "1000 Hz"),
        ({"control_rate": 1e-320}, "control_rate"),
        ({"record": ["torques"]}, "torque, ctrl"),
    ],
)
def test_bad_arguments_are_refused_before_the_first_step(cart, options, message):
    with pytest.raises((ValueError, TypeError, robosim.RobosimError), match=message):
        cart.run(**{"duration": 1.0} | options)
    assert cart.time == 0


@pytest.mark.parametrize("record", [(), ("contacts", "poses", "torque")])
@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_a_failing_controller_leaves_the_frames_so_far(cart, error, record):
    def controller(sim):
        if sim.time > 0.0215:
            raise error

    cart.v[0] = 1.0
    with pytest.raises(error):
        cart.run(1.0, controller, every=5, record=record)

    assert cart.trajectory["x"] == pytest.approx([0, 0.005, 0.01, 0.015, 0.02])
    assert cart.run(0.01)["x"][-1] == pytest.approx(0.032)


def test_divergence_leaves_the_finite_frames_so_far(cart):
    def unstable(sim):
        sim.tau[0] = -1e5 * sim.v[0]

    cart.v[0] = 1.0
    with pytest.raises(robosim.SimulationError, match="joint 'x'"):
        cart.run(1.0, unstable)

    assert cart.trajectory.velocity("x") == pytest.approx((-49.0) ** np.arange(6))
    assert cart.trajectory.time[-1] == pytest.approx(cart.time)


def test_ctrl_c_stops_a_long_run_and_keeps_its_frames(cart):
    def interrupt():
        while cart.time < 10:
            time.sleep(0.001)
        signal.raise_signal(signal.SIGINT)

    cart.v[0] = 1.0
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        cart.run(1e5, every=1000)
    run = cart.trajectory

    assert 10 <= cart.time < 1e5 and cart.time - 1 < run.time[-1] <= cart.time + 1e-9
    assert run["x"] == pytest.approx(run.time)
