"""Runs an ONNX policy on a Unitree Go2, and tries it under other physics and heavier loads to see where it falls.

pip install onnxruntime example-robot-data
"""

from importlib.metadata import files
from pathlib import Path

import numpy as np
import onnxruntime
from scipy.spatial.transform import Rotation

import robosim

# All of this is as it was in training. None of it is in the ONNX file.
JOINTS = [f"{leg}_{part}_joint" for leg in ("FL", "FR", "RL", "RR") for part in ("hip", "thigh", "calf")]
POSE = np.tile([0.0, 0.8, -1.5], 4)
KP, KV, ARMATURE, ACTION_SCALE, PERIOD, STRIDE = 40.0, 1.0, 0.01, 0.5, 0.02, 0.44

network = onnxruntime.InferenceSession(Path(__file__).with_name("go2_policy.onnx"))
urdf = next(file.locate() for file in files("example-robot-data") if file.name == "go2.urdf")
go2 = robosim.load(urdf, base="floating").with_joints(armature=ARMATURE).with_pd_drives(KP, KV)
IN_Q, IN_V = np.transpose([(go2.joint(name).q_index, go2.joint(name).v_index) for name in JOINTS])
IN_CTRL = [go2.actuator(name).index for name in JOINTS]


def walk(sim, commands, seconds=6.0):
    """Return each world's mean speeds after the first second, forward, left and of turning, and when it fell."""
    sim.q[:, 2], sim.q[:, IN_Q] = 0.34, POSE
    actions, speeds, fell_at = np.zeros((len(commands), 12)), [], np.full(len(commands), np.inf)
    for time in np.arange(0, seconds, PERIOD):
        to_base = Rotation.from_quat(sim.q[:, 3:7], scalar_first=True).inv()
        velocity, spin, down = to_base.apply(sim.v[:, :3]), sim.v[:, 3:6], to_base.apply([0, 0, -1])
        clock = np.tile([np.sin(2 * np.pi * time / STRIDE), np.cos(2 * np.pi * time / STRIDE)], (len(commands), 1))
        seen = [velocity, spin / 4, down, commands, sim.q[:, IN_Q] - POSE, sim.v[:, IN_V] / 20, actions, clock]
        # Like most, this network was exported for one row at a time.
        actions = np.vstack([network.run(None, {"obs": row[None]})[0] for row in np.hstack(seen).astype(np.float32)])
        actions = actions.clip(-3, 3)
        sim.ctrl[:, IN_CTRL] = POSE + ACTION_SCALE * actions
        sim.step(round(PERIOD / sim.dt))
        speeds.append(np.c_[velocity[:, :2], spin[:, 2]])
        is_down = (down[:, 2] > -0.5) | (sim.q[:, 2] < 0.15)
        fell_at[is_down] = np.minimum(fell_at[is_down], time)
    return np.mean(speeds[round(1 / PERIOD) :], axis=0), fell_at


def try_loads(loads, **physics):
    """Each world of a batch has a base that is so many times as heavy."""
    heavier = robosim.Variation(mass_scale={"base": loads})
    batch = robosim.BatchSimulation(go2, len(loads), variation=heavier, ground=True, **physics)
    return walk(batch, np.tile([1.0, 0, 0], (len(loads), 1)))


if __name__ == "__main__":
    loads = [1, 2, 3, 4]
    print("mass of the base", *(f"{load:12}×" for load in loads))
    for model in ("rigid", "soft"):
        for dt in (0.001, 0.005, 0.02):
            speeds, fell_at = try_loads(loads, dt=dt, constraint_model=model)
            results = zip(speeds[:, 0], fell_at, strict=True)
            row = (f"fell at {t:.1f} s" if t < np.inf else f"{v:.2f} m/s" for v, t in results)
            print(f"{model:5} {dt * 1000:7g} ms", *(f"{cell:>13}" for cell in row))
