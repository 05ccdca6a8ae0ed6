"""Logs of known robots, as a controller would write them."""

from functools import cache

import numpy as np

import robosim

RATES = 2 * np.pi * np.array([0.13, 0.31, 0.58])


@cache
def arm():
    return robosim.load("arm").with_locked_joints("gripper")


def waves(time, count, seed=0, size=0.25):
    angles = time[:, None, None] * RATES + np.random.default_rng(seed).uniform(0, 7, (count, 3))
    return [size * wave.sum(2) for wave in (np.sin(angles), RATES * np.cos(angles), -(RATES**2) * np.sin(angles))]


def efforts(robot, q, v, a):
    return robosim.Dynamics(robot).inverse(q, v, a, damping=True, friction=True)


def write_csv(path, names, time, q, tau=None):
    headings = ["time", *names, *(f"{name}.torque" for name in names if tau is not None)]
    np.savetxt(
        path,
        np.c_[time, q] if tau is None else np.c_[time, q, tau],
        "%.9g",
        ",",
        header=",".join(headings),
        comments="",
    )
    return path


def noisy_log(robot, duration=12.0, moving=slice(None)):
    """Return the joints' names, uneven times at about 200 Hz, and noisy positions and efforts."""
    random, is_moving = np.random.default_rng(1), np.zeros(robot.nv)
    time = np.cumsum(random.uniform(0.002, 0.008, round(200 * duration)))
    is_moving[moving] = 1.0
    q, v, a = (values * is_moving for values in waves(time, robot.nv))
    tau = efforts(robot, q, v, a) + random.normal(0, 0.05, q.shape)
    return [joint.name for joint in robot.joints if joint.nv], time, q + random.normal(0, 2e-5, q.shape), tau
