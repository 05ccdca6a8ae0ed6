"""Quadrupeds stand at five places on a flight of stairs, and each scans the heights ahead of it."""

import numpy as np

import robosim

x = np.linspace(-3, 3, 601)
heights = np.tile(0.08 * np.clip(np.floor(x / 0.9 + 0.5), 0, 3), (2, 1))
robot = robosim.load("quadruped")
scene = robot.attach(robosim.objects.terrain(heights, (6, 2)), None)

batch = robosim.BatchSimulation(scene, 5)
batch.q[:, 0] = 0.9 * np.arange(-1, 4)
batch.q[:, 2] += np.interp(batch.q[:, 0], x, heights[0])
batch.step(1000)

ahead = np.c_[np.linspace(-0.2, 1.0, 7), np.zeros(7)]
scan = batch.q[:, 2:3] - batch.height_scan("trunk", ahead)
print(scan.round(2))  # Past the end of the terrain, it is −inf.
