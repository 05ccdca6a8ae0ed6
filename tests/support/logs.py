"""Logs of known robots, as a controller would write them."""

import math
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


SERVO = """<mujoco><option timestep="0.002"/><worldbody><body name="arm"><joint name="hinge" axis="0 1 0"/>
<inertial pos="0 0 -0.1" mass="0.4" diaginertia="1e-3 1e-3 1e-3"/></body></worldbody>
<actuator><position name="servo" joint="hinge" kp="300"/></actuator></mujoco>"""
SERVO_VALUES = {
    "hinge.damping": 0.15,
    "hinge.friction": 0.05,
    "hinge.armature": 0.01,
    "servo.kp": 3,
    "servo.delay": 0.03,
}


@cache
def servo_rows():
    """Return the time, the angle in steps of 1 mrad, and the command at 100 Hz, by Euler's rule at 10 kHz."""
    damping, friction, armature, kp, delay = SERVO_VALUES.values()
    inertia, step, commands = 0.005 + armature, 1e-4, np.repeat([0, 1.2, -0.5, 0.3, -1.3, 0.9, 1.0, -0.2, 0.6, 0], 45)
    angle, speed, angles = 0.0, 0.0, []
    for target in np.r_[np.zeros(round(delay / step)), np.repeat(commands, 100)].tolist():
        angles.append(angle)
        speed += step * (kp * (target - angle) - 0.4 * 9.81 * 0.1 * math.sin(angle) - damping * speed) / inertia
        speed -= math.copysign(min(abs(speed), step * friction / inertia), speed)
        angle += step * speed
    return np.c_[np.arange(len(commands)) / 100, np.round(angles[::100][: len(commands)], 3), commands]


def write_servo_log(path, header="time,hinge,servo.ctrl"):
    np.savetxt(path, servo_rows(), "%.9g", ",", header=header, comments="")
    return path
