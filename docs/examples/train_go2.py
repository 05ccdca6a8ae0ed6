"""A Unitree Go2 learns to follow commanded speeds, by rsl_rl's PPO. It writes go2/policy.onnx and go2/go2.xml.

pip install torch "rsl-rl-lib>=6.1" onnx onnxscript example-robot-data
python train_go2.py [iterations]
"""

import sys
import time
from importlib.metadata import files

import robosim
from robosim.envs import VelocityVectorEnv

FEET = ["FL_foot", "FR_foot", "RL_foot", "RR_foot"]
POSE = {f"{foot[:2]}_{part}_joint": angle for foot in FEET for part, angle in (("thigh", 0.8), ("calf", -1.5))}
WORLDS, STEPS = 256, 16
FIRST_RATE, LAST_RATE = 8e-4, 1e-4
NETWORK = {"class_name": "MLPModel", "hidden_dims": [128, 128], "obs_normalization": True}
PPO = {
    "actor": NETWORK | {"distribution_cfg": {"class_name": "GaussianDistribution", "init_std": 0.5}},
    "critic": NETWORK,
    "algorithm": {"class_name": "PPO", "gamma": 0.97, "lam": 0.9, "num_learning_epochs": 4, "schedule": "fixed"},
    "obs_groups": {"actor": ["actor"], "critic": ["critic"]},
    "num_steps_per_env": STEPS,
    "save_interval": 50,
}


def go2():
    urdf = next(file.locate() for file in files("example-robot-data") if file.name == "go2.urdf")
    return robosim.load(urdf, base="floating").with_joints(armature=0.01).with_pd_drives(kp=40.0, kv=1.0)


def task(worlds=WORLDS):
    """A trot to follow saves most of the search, and soft contacts half of the time for a step.

    For rough ground, add `terrain=robosim.terrains.TerrainGrid()`, and train for longer.
    """
    trot = {"gait": (0, 0.5, 0.5, 0), "gait_period": 0.44}
    ends = (-1.2, -0.6, -1.0), (1.2, 0.6, 1.0)  # A policy falls short at the ends of its range.
    return VelocityVectorEnv(go2(), FEET, POSE, num_envs=worlds, command_range=ends, constraint_model="soft", **trot)


def train(iterations, folder="go2"):
    import torch
    from rsl_rl.runners import OnPolicyRunner

    from robosim.envs.adapters.rsl_rl import RslRlVecEnv

    def slow_down(runner, done, *_):
        runner.alg.optimizer.param_groups[0]["lr"] = FIRST_RATE + (LAST_RATE - FIRST_RATE) * done / iterations

    torch.manual_seed(0)
    runner = OnPolicyRunner(RslRlVecEnv(task(), seed=0), PPO, folder)
    runner.iteration_callbacks.append(slow_down)
    runner.learn(iterations, init_at_random_ep_len=True)
    runner.export_policy_to_onnx(folder)
    robosim.save(go2(), f"{folder}/go2.xml")


if __name__ == "__main__":
    train(iterations := int(sys.argv[1]) if sys.argv[1:] else 800)
    print(f"{iterations * WORLDS * STEPS:,} steps took {time.process_time():.0f} s of CPU time")
