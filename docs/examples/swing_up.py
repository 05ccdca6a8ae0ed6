"""A sampling controller swings the cartpole up: it tries 256 plans at a time, and begins the best."""

import numpy as np

import robosim

PLANS, KNOTS, HOLD, DT = 256, 30, 4, 0.01  # A plan has 30 forces, each held for 4 steps of 10 ms.

cartpole = robosim.load("cartpole")
sim = robosim.Simulation(cartpole)
sim.joint("hinge").position = np.pi
random, plan = np.random.default_rng(0), np.zeros(KNOTS)


def try_plans(sim):
    spread = np.geomspace(0.02, 10, PLANS)[:, None]  # Bold plans find the swing, and timid ones keep the balance.
    forces = np.clip(plan + spread * random.normal(size=(PLANS, KNOTS)), -20, 20)
    tried = robosim.rollout(cartpole, sim.q, sim.v, KNOTS * HOLD, ctrl=forces[..., None], hold=HOLD, every=HOLD, dt=DT)
    costs = 5 * (1 - np.cos(tried["hinge"])) + tried["slider"] ** 2 + 0.02 * (tried.v**2).sum(axis=-1)
    best = forces[costs.sum(axis=1).argmin()]
    sim.ctrl[0], plan[:] = best[0], [*best[1:], 0]


run = sim.run(6.0, try_plans, control_rate=1 / (HOLD * DT))

lean = np.arccos(np.cos(run["hinge"]))
print(f"upright after {run.time[lean > 0.2].max():.1f} s, and then within {lean[-2000:].max():.2f} rad")
