"""Times the velocity task, and runs the trained Go2 here and in MuJoCo. An argument is another policy.onnx to run."""

import runpy
import sys
import tempfile
import time
from pathlib import Path

import mujoco
import numpy as np
import onnxruntime

import robosim
from robosim.envs import VelocityVectorEnv
from robosim.terrains import TerrainGrid

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
COMMANDS = np.array([(0, 0, 0), (0.25, 0, 0), (0.5, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 0.5, 0), (0, 0, 1), (1, 0, 0.5)])


class InMujoco:
    """The robot as `save` writes it, on a plane, with as much of a batch's interface as the example uses."""

    def __init__(self, robot, worlds, folder):
        robosim.save(robot, path := Path(folder, "robot.xml"))
        spec = mujoco.MjSpec.from_file(str(path))
        for geom in [geom for geom in spec.geoms if not geom.contype]:  # Large meshes that are only drawn.
            spec.delete(geom)
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), contype=-1, conaffinity=-1)
        self.model = spec.compile()
        self.worlds, self.dt = [mujoco.MjData(self.model) for _ in range(worlds)], self.model.opt.timestep
        self.q, self.v = np.tile(self.model.qpos0, (worlds, 1)), np.zeros((worlds, self.model.nv))
        self.ctrl = np.zeros((worlds, self.model.nu))

    def step(self, n):
        for data, q, v, ctrl in zip(self.worlds, self.q, self.v, self.ctrl, strict=True):
            data.qpos, data.qvel, data.ctrl = q, v, ctrl
            mujoco.mj_step(self.model, data, n)
            q[:], v[:] = data.qpos, data.qvel


def print_speeds(policy=None):
    names = runpy.run_path(str(EXAMPLES / "run_policy.py"))
    go2, walk, count = names["go2"], names["walk"], len(COMMANDS)
    if policy:
        walk.__globals__["network"] = onnxruntime.InferenceSession(policy)
    sims = [robosim.BatchSimulation(go2, count, ground=True, dt=0.005, constraint_model=m) for m in ("soft", "rigid")]
    with tempfile.TemporaryDirectory() as folder:
        results = [walk(sim, COMMANDS, 10.0) for sim in (*sims, InMujoco(go2, count, folder))]
    print("| Command | Soft | Rigid | MuJoCo |\n|---|---|---|---|")
    for k, command in enumerate(COMMANDS):
        cells = ("fell" if fell[k] < np.inf else ", ".join(f"{x:z.2f}" for x in mean[k]) for mean, fell in results)
        print("|", ", ".join(f"{x:g}" for x in command), "|", " | ".join(cells), "|")


def print_rates(worlds=256, steps=100):
    """The actions are at random, as at the start of training, and the robots are spread over all levels."""
    names, random = runpy.run_path(str(EXAMPLES / "train_go2.py")), np.random.default_rng(0)
    task = names["go2"](), names["FEET"], names["POSE"]
    print("| Ground | Constraints | Steps a second | For each second of CPU time |\n|---|---|---|---|")
    for ground, terrain in (("Level", None), ("Terrain, with the scan", TerrainGrid())):
        for model in ("rigid", "soft"):
            options = {"terrain": terrain, "curriculum": None, "constraint_model": model, "autoreset_mode": "SameStep"}
            envs = VelocityVectorEnv(*task, num_envs=worlds, **options)
            envs.reset(seed=0)
            for count in (10, steps):
                began = np.array([time.perf_counter(), time.process_time()])
                for _ in range(count):
                    envs.step(random.normal(0, 0.5, (worlds, 12)))
            wall, cpu = worlds * steps / ((time.perf_counter(), time.process_time()) - began)
            print(f"| {ground} | {model} | {wall:,.0f} | {cpu:,.0f} |", flush=True)


if __name__ == "__main__":
    print_speeds(*sys.argv[1:])
    print_rates()
