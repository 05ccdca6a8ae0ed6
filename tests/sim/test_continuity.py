"""A small change of the input makes a small change of the result, also where the step changes its method."""

import numpy as np

import robosim
from robosim import objects
from support.mechanisms import NO_GRAVITY, block, rig, started


def test_the_energy_that_a_spring_keeps_falls_gradually_with_its_stiffness():
    def kept(stiffness):
        sim = started(rig(block("a", f'stiffness="{stiffness}"')), q=[0.01], gravity=NO_GRAVITY)
        positions = sim.run(0.03)["a"]
        return np.abs(positions[-8:]).max() / 0.01

    shares = np.array([kept(stiffness) for stiffness in np.geomspace(1e6, 1e8, 93)])  # Each is 5% stiffer.
    assert shares[0] > 0.9 and shares[-1] < 0.05 and np.abs(np.diff(shares)).max() < 0.25


def test_the_way_that_a_tray_carries_a_box_falls_gradually_with_its_pauses():
    tray = objects.box((2, 1, 0.02), name="tray", mocap=True)
    scene = tray.attach(objects.box((0.1, 0.1, 0.1), mass=1.0), None, (0, 0, 0.06))

    def carried(pause):
        sim = robosim.Simulation(scene, dt=5e-3)
        for k in range(5):
            sim.body("tray").pose = (0.01 * k, 0, 0)
            sim.step(pause)
        return sim.body("box").pose[0, 3] / 0.03  # The first move is a jump.

    shares = np.array([carried(pause) for pause in range(15, 115, 4)])
    assert shares[0] > 0.95 and shares[-1] < 0.01 and np.abs(np.diff(shares)).max() < 0.12
