"""The quadruped learns to follow a commanded velocity, by evolution strategies on a small neural network.

Each round tries many pairs of opposite changes to the weights, one change in each world, and moves towards the better
of each pair. Usage: python train_walk.py [rounds]
"""

import sys
import time

import gymnasium
import numpy as np
from rich.progress import Progress

import robosim.envs

PAIRS, HORIZON, HIDDEN, NOISE, RATE = 128, 100, 16, 0.08, 0.025
SCALE = np.r_[1, 1, 1.5, 3, 1.5, 3, 3, 1, 1, 0.5, 1, 0.3, 0.3, [2] * 12, [0.05] * 12]  # Brings inputs to about ±1.
INPUTS = len(SCALE) + 7
SHAPES = (INPUTS, HIDDEN), (INPUTS + HIDDEN, 12)


def act(weights, observations):
    """`weights` has a row for each world. A stride grows with the command, so their products are inputs too."""
    x = observations * SCALE
    x = np.c_[x, x[:, :1] * x[:, 2:5], x[:, 1:2] * x[:, 2:5], np.ones(len(x))][:, None]
    first, second = np.split(weights, [np.prod(SHAPES[0])], axis=1)
    hidden = np.tanh(x @ first.reshape(-1, *SHAPES[0]))
    return np.tanh(np.concatenate([x, hidden], axis=2) @ second.reshape(-1, *SHAPES[1]) * 0.5)[:, 0]


def returns(envs, weights, seeds):
    observations, _ = envs.reset(seed=seeds)
    total, is_up = np.zeros(len(weights)), np.ones(len(weights), bool)
    for _ in range(HORIZON):
        observations, rewards, has_fallen, _, _ = envs.step(act(weights, observations))
        is_up &= ~has_fallen
        total += rewards * is_up
    return total


def train(rounds, pairs=PAIRS):
    envs = gymnasium.make_vec("robosim/Walk-v0", 2 * pairs, autoreset_mode="Disabled")
    random = np.random.default_rng(0)
    weights = np.r_[random.normal(0, 0.2, np.prod(SHAPES[0])), np.zeros(np.prod(SHAPES[1]))]
    mean, square, scores = 0.0, 0.0, []
    with Progress() as progress:
        bar = progress.add_task("learning", total=rounds)
        for done in range(rounds):
            changes, commands = random.normal(size=(pairs, len(weights))), random.integers(2**31, size=pairs).tolist()
            tried = returns(envs, weights + NOISE * np.r_[changes, -changes], 2 * commands)
            slope = np.tanh((tried[:pairs] - tried[pairs:]) / (tried[:pairs] - tried[pairs:]).std()) @ changes
            mean, square = (
                0.8 * mean + 0.2 * slope,
                np.mean(slope**2) if done == 0 else 0.9 * square + 0.1 * np.mean(slope**2),
            )
            weights += RATE * (1 - 0.8 * done / rounds) * mean / np.sqrt(square)
            scores.append(tried.mean() / HORIZON)
            progress.update(bar, advance=1, description=f"reward {scores[-1]:.2f} a step")
    return weights, scores


def walk(weights, command, seconds=8):
    """Let the policy act, and then record the same controls as a run."""
    env = gymnasium.make("robosim/Walk-v0", goal=lambda random: command).unwrapped
    (observation, _), start, controls = env.reset(), env.sim.save_state(), []
    for _ in range(50 * seconds):
        observation = env.step(act(weights[None], observation[None])[0])[0]
        controls.append(env.sim.ctrl.copy())
    env.sim.restore_state(start)
    return env.sim.run(seconds, lambda sim: np.copyto(sim.ctrl, controls.pop(0)), control_rate=50, every=4)


if __name__ == "__main__":
    start = time.perf_counter()
    weights, _ = train(int(sys.argv[1]) if sys.argv[1:] else 300)
    print(f"trained in {time.perf_counter() - start:.0f} s")
    for speed in (0.0, 0.5, 1.0):
        run = walk(weights, (speed, 0, 0))
        print(f"asked for {speed} m/s, it walks at {np.linalg.norm(run.q[-1, :2] - run.q[-251, :2]) / 5:.2f} m/s")
    robosim.write_replay(robosim.load("quadruped"), run, "walk.html")
