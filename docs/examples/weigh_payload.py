"""The arm weighs what it holds, from six seconds of positions and noisy torques."""

from dataclasses import replace

import numpy as np

import robosim
from robosim.control import ComputedTorque
from robosim.identification import exciting_motion

arm = robosim.load("arm").with_locked_joints("gripper")
loaded = arm.with_links("tool", mass=0.75, center_of_mass=(0.02, 0, 0.04), inertia=(1e-3, 1e-3, 1e-3))

# The simulation stands in for the real arm, whose controller does not know of the payload.
controller = ComputedTorque(arm, exciting_motion(arm, duration=6, speed=0.5))
run = robosim.Simulation(loaded).run(6.0, controller, control_rate=250, record=["torque"])
log = replace(run, torque=run.torque + np.random.default_rng(0).normal(0, 0.2, run.torque.shape))

mass = robosim.identify(arm, log, fit=["inertia"], links=["tool"]).parameters["tool.mass"]
print(f"the payload weighs {mass.value:.3f} ± {mass.uncertainty:.3f} kg")
