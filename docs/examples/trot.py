"""The quadruped trots: its servos swing diagonal pairs of feet in turn, with no other feedback."""

import numpy as np

import robosim
from robosim.control import inverse_kinematics

PERIOD, STRIDE, LIFT = 0.25, 0.08, 0.04  # s, m, m
LAGS = {"front_left_foot": 0, "rear_right_foot": 0, "front_right_foot": np.pi, "rear_left_foot": np.pi}

dog = robosim.load("quadruped")
sim = robosim.Simulation(dog, ground=True)
standing = {foot: sim.body(foot).pose[:3, 3] for foot in LAGS}
servos = [dog.joint(actuator.joint).q_index for actuator in dog.actuators]


def trot(sim):
    size, feet = min(sim.time, 1.0), {}
    for foot, lag in LAGS.items():
        phase = 2 * np.pi * sim.time / PERIOD + lag
        feet[foot] = standing[foot] + size * np.array([-STRIDE / 2 * np.cos(phase), 0, LIFT * max(np.sin(phase), 0)])
    sim.ctrl = inverse_kinematics(dog, feet).q[servos]  # It leaves the trunk at rest, so the feet are relative to it.


run = sim.run(4.0, trot, control_rate=100)

x, y, z = run["root"][-1, :3]
print(f"{x:.2f} m forward, {abs(y):.2f} m off the line, with the trunk {z:.2f} m up")
