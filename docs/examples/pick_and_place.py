"""The arm picks a cube off the floor, holds it by friction alone, and sets it down 40 cm away."""

import numpy as np

import robosim
from robosim.control import ComputedTorque, PointToPoint, inverse_kinematics

CUBE = """<mujoco><worldbody><body name="cube">
  <freejoint name="cube"/><geom type="box" size="0.02 0.02 0.02" mass="0.1"/>
</body></worldbody></mujoco>"""
PICK, PLACE = (0.4, -0.2, 0.02), (0.4, 0.2, 0.02)
OPEN, SQUEEZE = 0.04, 0.01  # Each finger aims 1 cm into the cube.

cell = robosim.load("arm").attach(robosim.loads(CUBE), None, pose=PICK)
sim = robosim.Simulation(cell, ground=True)


def at(position, height, opening):
    pose = np.diag([-1.0, 1.0, -1.0, 1.0])  # The hand points down.
    pose[:3, 3] = np.add(position, (0, 0, height))
    return inverse_kinematics(cell, "tool", pose, start={"gripper": opening}).q


picking = at(PICK, 0.15, OPEN), at(PICK, 0, OPEN), at(PICK, 0, SQUEEZE), at(PICK, 0.15, SQUEEZE)
placing = at(PLACE, 0.15, SQUEEZE), at(PLACE, 0, SQUEEZE), at(PLACE, 0, OPEN), at(PLACE, 0.15, OPEN)
motion = PointToPoint(cell, sim.q, *picking, *placing, duration=5.0)
run = sim.run(motion.duration, ComputedTorque(cell, motion))

print(f"the cube is {1000 * np.linalg.norm(run['cube'][-1, :3] - PLACE):.2f} mm from its place")
