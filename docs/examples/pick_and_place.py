"""An arm gets another gripper, and takes two cubes round a wall and into a bin. It holds them by friction alone."""

from pathlib import Path

import robosim
from robosim import objects, pose
from robosim.control import ComputedTorque, Grip, TimeOptimal, plan, plan_line

HERE, DOWN, CUBES = Path(__file__).parent, (0, 3.1416, 0), {"near_cube": 0.36, "far_cube": 0.46}
cell = robosim.load("arm").without(["left_finger", "right_finger", "tool"])
cell = cell.attach(robosim.load(HERE / "gripper.urdf"), "hand", (0, 0, 0.04))
cell = cell.attach(objects.box((0.35, 0.02, 0.25), name="wall"), None, (0.5, 0, 0.125))
cell = cell.attach(objects.mesh(HERE / "bin.obj", concave=True, name="bin"), None, (0.41, 0.3, 0))
for name, x in CUBES.items():
    cell = cell.attach(objects.box(0.04, mass=0.1, name=name, rgba=(0.2, 0.5, 0.8, 1)), None, (x, -0.3, 0.02))
sim = robosim.Simulation(cell, ground=True)
sim.q = cell.configuration({"opening": 0.04})
arm, grip, runs = ComputedTorque(cell), Grip(cell, ("left_pad", "right_pad"), force=-10), []


def follow(path, then_grip):
    arm.target = TimeOptimal(sim, path, acceleration=8, jerk=200, speed=0.9, start_time=sim.time)
    runs.append(sim.run(arm.target.duration, lambda sim: (arm(sim), grip(sim)), control_rate=250, every=10))
    grip.force = then_grip
    runs.append(sim.run(0.3, lambda sim: (arm(sim), grip(sim)), control_rate=250, every=10))


for name, x in CUBES.items():
    follow(plan(sim, sim.q, pose((x, -0.3, 0.1), DOWN), margin=0.01, link="tcp"), -10)
    follow(plan_line(sim, sim.q, (x, -0.3, 0.02), link="tcp", speed=0.15), 10)
    follow(plan(sim, sim.q, pose((x, 0.3, 0.026), DOWN), margin=0.01, link="tcp", holding={name: "tcp"}), -10)

job = robosim.Trajectory.join(runs)
findings = robosim.check_motion(cell, job, collisions=True, ground=True, holding=dict.fromkeys(CUBES, "tcp"))
print(*findings or ["no findings"], sep="\n")
if __name__ == "__main__":
    job.save("pick_and_place.gif", camera=(1.3, -0.5, 0.8), size=(480, 300))
