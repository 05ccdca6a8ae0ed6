"""The arm picks a cube off the floor, holds it by friction alone, and takes it round a wall and into a bin."""

from pathlib import Path

import numpy as np

import robosim
from robosim import objects
from robosim.control import ComputedTorque, Grip, TimeOptimal, plan

PICK, BIN, FINGERS = (0.4, -0.3, 0.02), (0.4, 0.3, 0.0), ("left_finger", "right_finger")

cell = robosim.load("arm").attach(objects.box((0.04,) * 3, mass=0.1, name="cube", rgba=(0.2, 0.5, 0.8, 1)), None, PICK)
cell = cell.attach(objects.box((0.35, 0.02, 0.3), name="wall"), None, (0.45, 0, 0.15))
cell = cell.attach(objects.mesh(Path(__file__).with_name("bin.obj"), concave=True, name="bin"), None, BIN)
sim = robosim.Simulation(cell, ground=True)
sim.q = cell.configuration({"gripper": 0.04})
arm, grip = ComputedTorque(cell, sim.q.copy()), Grip(cell, FINGERS, force=-10)


def pointing_down(position, height):
    pose = np.diag([-1.0, 1.0, -1.0, 1.0])
    pose[:3, 3] = np.add(position, (0, 0, height))
    return pose


path, runs = None, []
for place, height, margin, force in [
    (PICK, 0.08, 0.01, -10),
    (PICK, 0, 0, 10),
    (PICK, 0.05, 0, 10),
    (BIN, 0.04, 0.01, -10),
]:
    holding = {"cube": "tool"} if grip.force > 0 else None
    path = plan(cell, sim.q, pointing_down(place, height), margin, link="tool", holding=holding, ground=True)
    arm.target = TimeOptimal(cell, path, acceleration=8.0, start_time=sim.time)
    runs.append(sim.run(arm.target.duration, lambda sim: (arm(sim), grip(sim)), every=10))
    grip.force = force
    runs.append(sim.run(0.3, lambda sim: (arm(sim), grip(sim)), every=10))

print("the cube is at", sim.body("cube").pose[:3, 3].round(3))
