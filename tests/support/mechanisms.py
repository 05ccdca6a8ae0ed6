"""Small mechanisms with known behaviour, and MuJoCo as a reference for smooth motion."""

from functools import cache

import mujoco
import numpy as np

import robosim
from support.drawn_robots import words

INTEGRATORS = (None, "rk4")
NO_GRAVITY = (0.0, 0.0, 0.0)


def mjcf(bodies, rest=""):
    settings = (
        '<compiler angle="radian"/><option timestep="0.001"/><default><geom contype="0" conaffinity="0"/></default>'
    )
    return f'<mujoco model="rig">{settings}<worldbody>{bodies}</worldbody>{rest}</mujoco>'


def rig(bodies, rest=""):
    return robosim.loads(mjcf(bodies, rest))


def block(name, joint="", mass=1.0, inside="", kind="slide"):
    """A body on a joint along x, whose mass and moments of inertia are the same number."""
    inertial = f'<inertial pos="0 0 0" mass="{mass}" diaginertia="{mass} {mass} {mass}"/>'
    return f'<body name="{name}"><joint name="{name}" type="{kind}" axis="1 0 0" {joint}/>{inertial}{inside}</body>'


def bar(name, start, end, mass=1.0, joint="", inside=""):
    """A rod in the plane y = 0, hinged about y at `start` in its parent. `end` is measured from there."""
    (x, z), (dx, dz) = start, end
    moment = mass * (dx**2 + dz**2) / 12
    inertial = f'<inertial pos="{dx / 2} 0 {dz / 2}" mass="{mass}" diaginertia="{moment} {moment} {moment}"/>'
    return f'<body name="{name}" pos="{x} 0 {z}"><joint name="{name}" axis="0 1 0" {joint}/>{inertial}{inside}</body>'


def chain(joints, rest=""):
    """A planar arm of rods a, b, c ..., with these attributes on its joints."""
    text = ""
    for index in reversed(range(len(joints))):
        text = bar("abcdefgh"[index], (0.3, 0.1) if index else (0, 0), (0.3, 0.1), 1.0, joints[index], text)
    return mjcf(text, rest)


CRANK_ROCKER = ((0.3, 0.4), (1.7, 1.2), (1.7, 0.0))
# Opposite bars are equal and the long ones cross. Twice a turn all four lie on one line, where two branches meet.
CROSSED = ((0.0, 0.5), (0.6, -0.3), (1.0, 0.0))


@cache
def four_bar(corners=CRANK_ROCKER, scale=1.0, masses=(1.0, 1.0, 1.0), joints=("",) * 3, base="", kind="hinge", **cycle):
    """The crank turns about the origin. `corners` are its tip, the rocker's tip and the rocker's pivot."""
    tip, pin, pivot = np.array(corners) * scale
    crank, coupler, rocker = np.array(masses) * scale**3
    bars = bar("crank", (0, 0), tip, crank, joints[0], bar("coupler", tip, pin - tip, coupler, joints[1]))
    bars += bar("rocker", pivot, pin - pivot, rocker, joints[2])
    frame = f'<inertial pos="{words([0.4 * scale] * 3)}" mass="{scale**3}" diaginertia="{words([scale**5] * 3)}"/>'
    robot = rig(f'<body name="frame">{base}{frame}{bars}</body>')
    x, z = pin - pivot
    axis = (0, 1, 0) if kind == "hinge" else None
    return robot.with_cycle("rocker", "coupler", kind, anchor=(x, 0, z), axis=axis, name="pin", **cycle)


def started(robot, q=None, v=None, tau=None, ctrl=None, **options):
    sim = robosim.Simulation(robot, **options)
    for name, values in {"q": q, "v": v, "tau": tau, "ctrl": ctrl}.items():
        if values is not None:
            setattr(sim, name, values)
    return sim


def mujoco_after(text, duration, dt, q=None, v=None, ctrl=None, integrator="RK4"):
    model = mujoco.MjModel.from_xml_string(text)
    model.opt.timestep, model.opt.integrator = dt, getattr(mujoco.mjtIntegrator, f"mjINT_{integrator}")
    data = mujoco.MjData(model)
    for target, values in ((data.qpos, q), (data.qvel, v), (data.ctrl, ctrl)):
        if values is not None:
            target[:] = values
    mujoco.mj_step(model, data, round(duration / dt))
    return data


@cache
def busy_linkage():
    """A four-bar that has a limit, friction, a spring, a geared flywheel, a filtered drive and a clamped one."""
    bars = bar("crank", (0, 0), (0.3, 0.4), 1.0, 'damping="0.05"', bar("coupler", (0.3, 0.4), (1.4, 0.8), 1.0))
    bars += bar("rocker", (1.7, 0), (0, 1.2), 1.0, 'range="-0.15 0.02" frictionloss="0.3" stiffness="2"')
    rest = """
        <equality><joint joint1="wheel" joint2="crank" polycoef="0 2 0.3 0 0"/></equality>
        <actuator>
          <position name="slow" joint="crank" kp="40" kv="3" timeconst="0.05"/>
          <velocity name="weak" joint="wheel" kv="50" forcerange="-1 1"/>
        </actuator>"""
    robot = rig(bars + block("wheel", 'frictionloss="0.05"', 0.02, kind="hinge"), rest)
    return robot.with_cycle("rocker", "coupler", "hinge", anchor=(0, 0, 1.2), axis=(0, 1, 0))


@cache
def toys():
    """A box and a ball above the plane z = 0, the ball over the box."""
    return robosim.loads("""
        <mujoco model="toys"><option timestep="0.002"/><worldbody>
          <body name="box" pos="0 0 0.12"><freejoint name="box"/><geom type="box" size="0.2 0.15 0.1" mass="2"/></body>
          <body name="ball" pos="0.02 0 0.3"><freejoint name="ball"/><geom size="0.05" mass="0.3"/></body>
        </worldbody></mujoco>""")
