"""Calls on one simulation from several threads take turns."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import robosim
from support.interrupts import ctrl_c_soon

PATIENCE = 120


def heap():
    """Its contacts outgrow their first room, so that a step frees memory."""
    places = [(0.099 * (k % 3) + 0.002 * k, 0.099 * (k // 3 % 3), 0.05 + 0.1 * (k // 9)) for k in range(36)]
    balls = "".join(
        f'<body name="b{k}" pos="{x} {y} {z}"><freejoint name="j{k}"/><geom size=".05"/></body>'
        for k, (x, y, z) in enumerate(places)
    )
    return robosim.loads(f'<mujoco><worldbody><geom type="plane" size="0 0 1"/>{balls}</worldbody></mujoco>')


def together(*functions):
    with ThreadPoolExecutor(len(functions)) as pool:
        return [future.result(PATIENCE) for future in [pool.submit(function) for function in functions]]


@pytest.mark.parametrize(
    "look",
    [
        lambda sim: sim.contacts(),
        lambda sim: (sim.energy(), sim.efforts(), sim.cycle_gap()),
        lambda sim: (sim.imu("b0"), sim.joint_wrench("j0")),
        lambda sim: (sim.save_state(), sim.body("b1").is_active, sim.body("b1").linear_velocity),
    ],
)
def test_a_watcher_changes_no_bit(look):
    alone, shared = (robosim.Simulation(heap(), sleeping=True) for _ in range(2))
    alone.step(200)
    together(lambda: [shared.step(4) for _ in range(50)], lambda: [look(shared) for _ in range(50)])
    assert_array_equal(shared.q, alone.q)


def test_steps_and_runs_of_several_threads_add_up():
    alone, shared = robosim.Simulation(heap()), robosim.Simulation(heap())
    alone.step(300)

    def runs():
        return [shared.run(10 * shared.dt, lambda sim: None) for _ in range(10)]

    first, second, _ = together(runs, runs, lambda: [shared.step() for _ in range(100)])
    assert_array_equal(shared.q, alone.q)
    assert {len(run) for run in first + second} == {11}


def test_another_thread_may_steer_a_run_but_its_steps_wait():
    sim = robosim.Simulation(robosim.load("cartpole"))
    stepper = threading.Thread(target=sim.step)

    def controller(_):
        if sim.time == 0:
            stepper.start()
            together(lambda: setattr(sim, "ctrl", [0.5]), sim.efforts)

    run = sim.run(50 * sim.dt, controller, record=["ctrl"])
    stepper.join(PATIENCE)
    assert run.ctrl[1:].tolist() == [[0.5]] * 50 and sim.time == pytest.approx(51 * sim.dt)


def test_ctrl_c_leaves_the_simulation_to_other_threads():
    sim = robosim.Simulation(robosim.load("cartpole"))
    sim.step()
    with ctrl_c_soon():
        while True:
            sim.step()
    stopped = sim.time
    other = threading.Thread(target=sim.step, daemon=True)
    other.start()
    other.join(PATIENCE)
    assert sim.time > stopped


def test_no_impulse_is_lost_to_a_step():
    sim = robosim.Simulation(heap(), gravity=(0, 0, 0), disable=["contacts"])
    ball = sim.body("b0")
    together(
        lambda: [sim.step(20) for _ in range(200)], lambda: [ball.apply_central_impulse((0, 0, 1)) for _ in range(200)]
    )
    assert_allclose(ball.linear_velocity, (0, 0, 200 / sim.robot.link("b0").mass), atol=1e-9)


def test_steps_of_a_batch_from_two_threads_add_up():
    alone, shared = (robosim.BatchSimulation(robosim.load("cartpole"), 500, threads=1) for _ in range(2))
    alone.q = shared.q = np.linspace((0, 0), (0, 1), 500)
    alone.step(2000)
    together(*[lambda: [shared.step(20) for _ in range(50)]] * 2)
    assert_array_equal(shared.q, alone.q)
    assert_array_equal(shared.times, alone.time)
