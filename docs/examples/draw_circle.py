"""The arm draws a circle of 10 cm radius in three seconds, with its hand pointing down."""

import numpy as np

import robosim
from robosim.control import OperationalSpace, inverse_kinematics

arm = robosim.load("arm")
sim = robosim.Simulation(arm)


def circle(time):
    angle = np.pi * (1 - np.cos(np.pi * time / 3))  # Once round, starting and ending at rest.
    pose = np.diag([-1.0, 1.0, -1.0, 1.0])  # The hand points down.
    pose[:3, 3] = 0.4 + 0.1 * np.cos(angle), 0.1 * np.sin(angle), 0.2
    return pose


sim.q = inverse_kinematics(arm, "tool", circle(0)).q
run = sim.run(3.0, OperationalSpace(arm, "tool", circle), record=["poses"])

drawn = run.pose("tool")[:, :3, 3]
miss = np.linalg.norm(drawn - [circle(time)[:3, 3] for time in run.time], axis=1)
print(f"largest miss: {1000 * miss.max():.2f} mm")
