"""The arm finds cubes in a bin with a ray from above, and lifts each out with a weld that stands for a suction cup."""

import tempfile
from pathlib import Path

import numpy as np
import trimesh

import robosim
from robosim.control import ComputedTorque, PointToPoint, inverse_kinematics

BIN, SIDE = np.array([0.4, -0.15, 0.0]), 0.04

with tempfile.TemporaryDirectory() as folder:
    walls = trimesh.creation.box((0.3, 0.3, 0.08)).apply_translation((0, 0, 0.045))
    walls.update_faces(walls.face_normals[:, 2] < 0.5)  # Take the lid off.
    walls.export(Path(folder, "bin.stl"))
    cell = robosim.load("arm").attach(
        robosim.objects.mesh(Path(folder, "bin.stl"), concave=True, name="bin"), None, BIN
    )
    for k, offset in enumerate([(-0.06, 0.05, 0.03), (0.05, -0.04, 0.03)]):
        cube = robosim.objects.box((SIDE,) * 3, mass=0.1, name=f"cube{k}")
        cell = cell.attach(cube, None, BIN + offset).with_cycle(
            "tool", f"cube{k}", "weld", name=f"cube{k}_cup", active=False
        )
    sim = robosim.Simulation(cell, ground=True)
    grid = BIN + np.stack(np.meshgrid(*[np.linspace(-0.14, 0.14, 57)] * 2, 0.2), axis=-1).reshape(-1, 3)
    seen = sim.raycast(grid, (0, 0, -1))


def visit(*places):
    poses = np.tile(np.diag([-1.0, 1.0, -1.0, 1.0]), (len(places), 1, 1))  # The hand points down.
    poses[:, :3, 3] = places
    goals = [inverse_kinematics(cell, "tool", pose, start={"gripper": 0.04}).q for pose in poses]
    motion = PointToPoint(cell, sim.q, *goals, duration=1.0 * len(places))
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
