"""The delta robot's three motors take its platform round a figure of eight."""

import numpy as np
from scipy.interpolate import CubicSpline

import robosim
from robosim.control import ComputedTorque, inverse_kinematics

delta = robosim.load("delta")
sim = robosim.Simulation(delta)


def eight(time):
    angle = np.pi * (1 - np.cos(np.pi * time / 2))  # Once round, starting and ending at rest.
    return np.array([0.12 * np.sin(angle), 0.06 * np.sin(2 * angle), 0.27 + 0.03 * np.cos(angle)])


times, knots = np.linspace(0, 2, 51), [delta.rest_pose]
for time in times:
    knots.append(inverse_kinematics(delta, "platform", eight(time), start=knots[-1]).q)

run = sim.run(2.0, ComputedTorque(delta, CubicSpline(times, knots[1:])), record=["poses", "torque", "cycle_gap"])

miss = np.linalg.norm(run.pose("platform")[:, :3, 3] - [eight(time) for time in run.time], axis=1)
print(f"largest miss: {1000 * miss.max():.3f} mm, widest gap in a loop: {run.cycle_gap.max():.0e} m")
