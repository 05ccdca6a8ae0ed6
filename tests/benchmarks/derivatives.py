"""Times derivatives beside Pinocchio and MuJoCo, and a fit."""

import tempfile
from pathlib import Path

import mujoco
import numpy as np
import pinocchio as pin
from measuring import URDFS, bare_urdf, best_times, package_file, print_table

import robosim

STATES, STEPS = 512, 50


def cells(ours, theirs):
    return f"{1e6 * ours:.3g} µs ({theirs / ours:.1f}×)"


def dynamics_rows(name):
    dynamics, model = (
        robosim.Dynamics(robosim.loads(bare_urdf(name)), threads=1),
        pin.buildModelFromXML(bare_urdf(name)),
    )
    data, states = model.createData(), np.random.default_rng(0).uniform(-1, 1, (3, STATES, model.nv))
    listed = list(zip(*states, strict=True))

    def row(kind, ours, theirs):
        jobs = (
            lambda: [ours(*s) and None for s in listed],
            lambda: ours(*states),
            lambda: [theirs(model, data, *s) and None for s in listed],
        )
        one, batch, peer = best_times(*jobs) / STATES
        return f"{name}, {kind}", cells(one, peer), cells(batch, peer), f"{1e6 * peer:.3g} µs"

    yield row("inverse", dynamics.inverse_derivatives, pin.computeRNEADerivatives)
    yield row("forward", dynamics.forward_derivatives, pin.computeABADerivatives)


def step_row(name):
    path = package_file("dm_control", f"suite/{name}.xml")
    model, sim = mujoco.MjModel.from_xml_path(path), robosim.Simulation(robosim.load(path))
    data, A, B = mujoco.MjData(model), np.zeros((2 * model.nv,) * 2), np.zeros((2 * model.nv, model.nu))
    mujoco.mj_step(model, data, 200)
    sim.step(200)
    ours, theirs = best_times(
        lambda: [sim.step_derivatives() for _ in range(STEPS)],
        lambda: [mujoco.mjd_transitionFD(model, data, 1e-6, False, A, B, None, None) for _ in range(STEPS)],
    )
    return name, cells(ours / STEPS, theirs / STEPS), f"{1e6 * theirs / STEPS:.3g} µs"


def fit_row():
    arm, time = robosim.load("arm"), np.arange(0, 60, 1e-3)
    motion = robosim.identification.exciting_motion(arm, 60.0)
    q, v, a = motion(time)
    tau = robosim.Dynamics(arm).constrained_inverse(q, v, a) + np.random.default_rng(0).normal(0, 0.1, v.shape)
    joints = list(map(arm.joint, motion.joints))
    header = ",".join(["time", *motion.joints, *(f"{name}.torque" for name in motion.joints)])
    table = np.c_[time, q[:, [j.q_index for j in joints]], tau[:, [j.v_index for j in joints]]]
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder, "log.csv"), table, "%.6f", ",", header=header, comments="")
        return (
            f"a minute at 1 kHz, {len(joints)} joints",
            f"{best_times(lambda: robosim.identify(arm, path), rounds=1)[0]:.2g} s",
        )


def print_tables():
    header = "Derivatives", "One call", f"In a batch of {STATES}", "Pinocchio"
    print_table(header, (row for name in URDFS for row in dynamics_rows(name)))
    print_table(
        ("A step in contact", "`step_derivatives`", "`mjd_transitionFD`"),
        map(step_row, ("cheetah", "walker", "humanoid")),
    )
    print_table(("A log in CSV", "`identify`"), [fit_row()])
