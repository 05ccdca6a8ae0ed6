"""The arm finds cubes in a bin with a ray from above, and lifts each out with a weld that stands for a suction cup."""

from pathlib import Path

import numpy as np

import robosim
from robosim import objects
from robosim.control import ComputedTorque, PointToPoint, inverse_kinematics

BIN, SIDE = np.array([0.4, -0.15, 0.0]), 0.04

cell = robosim.load("arm").attach(
    objects.mesh(Path(__file__).with_name("bin.obj"), concave=True, name="bin"), None, BIN
)
for name, offset in {"cube0": (-0.06, 0.05, 0.025), "cube1": (0.05, -0.04, 0.025)}.items():
    cell = cell.attach(objects.box((SIDE,) * 3, mass=0.1, name=name), None, BIN + offset)
    cell = cell.with_cycle("tool", name, "weld", name=f"{name}_cup", active=False)
sim = robosim.Simulation(cell, ground=True)
grid = BIN + np.stack(np.meshgrid(*[np.linspace(-0.14, 0.14, 57)] * 2, 0.2), axis=-1).reshape(-1, 3)
seen = sim.raycast(grid, (0, 0, -1))


def visit(*places):
    poses = np.tile(np.diag([-1.0, 1.0, -1.0, 1.0]), (len(places), 1, 1))  # The hand points down.
    poses[:, :3, 3] = places
    goals = [inverse_kinematics(cell, "tool", pose, start={"gripper": 0.04}).q for pose in poses]
    motion = PointToPoint(cell, sim.q, *goals, duration=1.0 * len(places), start_time=sim.time)
    sim.run(motion.duration, ComputedTorque(cell, motion), control_rate=250)


for k, link in enumerate(sorted(set(seen.link) - {cell.link("bin").index})):
    top = (grid - np.outer(seen.distance, (0, 0, 1)))[seen.link == link].mean(axis=0)
    drop, above = np.array([0.35 + 0.1 * k, 0.2, SIDE + 0.002]), (0, 0, 0.15)
    visit(top + above, top)
    sim.set_active(f"{cell.links[link].name}_cup", True, here=True)
    visit(top + above, drop + above, drop)
    sim.set_active(f"{cell.links[link].name}_cup", False)
    visit(drop + above)

print("the cubes are at", *(sim.body(f"cube{k}").pose[:3, 3].round(3) for k in range(2)))
