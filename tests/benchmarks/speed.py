"""Prints the tables of docs/performance.md. Run it on a quiet machine: python tests/benchmarks/speed.py

MJCF files that are given as arguments, such as scenes of the MuJoCo Menagerie, join the robots as shipped.
"""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from itertools import starmap
from pathlib import Path

import mujoco
import mujoco.rollout
import numpy as np
import pinocchio as pin
from measuring import URDFS, bare_urdf, best_times, package_file, print_table, urdf_path

import robosim

SMOOTH = ("contacts", "limits", "friction", "equalities")
WORLDS, STEPS = 64, 300
SHIPPED = {
    "Gymnasium's ant": ("gymnasium", "envs/mujoco/assets/ant.xml"),
    "Gymnasium's humanoid": ("gymnasium", "envs/mujoco/assets/humanoid.xml"),
    "dm_control's quadruped": ("dm_control", "suite/quadruped.xml"),
}


def row(work, robot, peer, count, ours, theirs):
    our_time, their_time = best_times(ours, theirs) / count * 1e6
    return work, robot, f"{our_time:.3g}", f"{peer} {their_time:.3g}", f"{their_time / our_time:.2g}×"


def like_ours(model, disable):
    model.opt.timestep, model.opt.integrator = 1e-3, mujoco.mjtIntegrator.mjINT_EULER
    model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_SENSOR)
    model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONSTRAINT) if disable else 0
    return model, mujoco.MjData(model)


def forward_dynamics(name):
    dynamics, model = (
        robosim.Dynamics(robosim.loads(bare_urdf(name)), threads=1),
        pin.buildModelFromXML(bare_urdf(name)),
    )
    data, pool = model.createData(), pin.ModelPool(model, 1)
    q, v, tau = np.random.default_rng(0).uniform(-1, 1, (3, 4096, model.nv))
    states = list(zip(q, v, tau, strict=True))
    singly = lambda: [dynamics.forward(*s) for s in states], lambda: [pin.aba(model, data, *s) for s in states]
    together = lambda: dynamics.forward(q, v, tau), lambda: pin.abaInParallel(1, pool, q.T, v.T, tau.T)
    yield row("Forward dynamics, one call", name, "Pinocchio", len(q), *singly)
    yield row("Forward dynamics, 4096 states", name, "Pinocchio", len(q), *together)


def stepping(work, name, robot, model, disable=(), calls=1, steps=2000):
    (model, data), sim = like_ours(model, disable), robosim.Simulation(robot, dt=1e-3, disable=disable)

    def ours():
        sim.reset()
        for _ in range(calls):
            sim.step(steps)

    def theirs():
        mujoco.mj_resetData(model, data)
        for _ in range(calls):
            mujoco.mj_step(model, data, steps)

    return row(work, name, "MuJoCo", calls * steps, ours, theirs)


def rollouts(name, disable, worlds=WORLDS, steps=STEPS, threads=1):
    """Return our job and MuJoCo's."""
    robot, (model, _) = (
        robosim.loads(bare_urdf(name)),
        like_ours(mujoco.MjModel.from_xml_string(bare_urdf(name)), disable),
    )
    q = np.random.default_rng(0).uniform(*model.jnt_range.T, (worlds, model.nq))
    start, data = np.c_[np.zeros(worlds), q, 0 * q], [mujoco.MjData(model) for _ in range(threads)]
    return (
        lambda: robosim.rollout(robot, q, None, steps, threads=threads, disable=disable),
        lambda: mujoco.rollout.rollout(model, data, start, nstep=steps),
    )


def one_thread():
    for name in URDFS:
        robot, text = robosim.loads(bare_urdf(name)), bare_urdf(name)
        yield from forward_dynamics(name)
        yield stepping("Smooth step", name, robot, mujoco.MjModel.from_xml_string(text), SMOOTH, steps=500)
        yield stepping("Step with limits", name, robot, mujoco.MjModel.from_xml_string(text))
        yield stepping("The same, one call each", name, robot, mujoco.MjModel.from_xml_string(text), (), 2000, 1)
        yield row("Smooth rollout", name, "MuJoCo", WORLDS * STEPS, *rollouts(name, SMOOTH))
        yield row("Rollout with limits", name, "MuJoCo", WORLDS * STEPS, *rollouts(name, ()))
    for name in ("four_bar", "delta"):
        path = package_file("robosim_robots", f"{name}.xml")
        yield stepping("Step with loops", name, robosim.load(path), mujoco.MjModel.from_xml_path(path))


def as_shipped(name, path):
    """Return one row: a step of one world, and of 32 on one thread and on two."""
    robot, model = robosim.load(path), mujoco.MjModel.from_xml_path(path)
    model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_SENSOR)
    model.opt.solver = mujoco.mjtSolver.mjSOL_NEWTON
    if model.opt.integrator == mujoco.mjtIntegrator.mjINT_RK4:
        model.opt.integrator = mujoco.mjtIntegrator.mjINT_EULER
    q, middle = (model.key_qpos[0], model.key_ctrl[0]) if model.nkey else (model.qpos0, np.zeros(model.nu))
    lower, upper = np.where(model.actuator_ctrllimited, model.actuator_ctrlrange.T, (middle - 1, middle + 1))
    noise = np.random.default_rng(1).uniform(-0.15, 0.15, (32, 100, model.nu))
    commands, sim = np.clip(middle + noise * (upper - lower), lower, upper), robosim.Simulation(robot)
    sim.q, data = q, [mujoco.MjData(model) for _ in range(2)]
    state, start, repeated = (
        sim.save_state(),
        np.r_[0, q, np.zeros(model.nv + model.na)],
        commands[:, :25].repeat(10, 1),
    )

    def ours():
        sim.restore_state(state)
        for sim.ctrl in commands[0]:
            sim.step(10)

    def theirs():
        mujoco.mj_resetData(model, data[0])
        data[0].qpos = q
        for data[0].ctrl in commands[0]:
            mujoco.mj_step(model, data[0], 10)

    def batches(threads):
        return (
            lambda: robosim.rollout(robot, q, None, 250, ctrl=repeated, threads=threads),
            lambda: mujoco.rollout.rollout(model, data[:threads], start, repeated),
        )

    times = [best_times(ours, theirs, rounds=7) * 1e3, *(best_times(*batches(n), rounds=3) * 1e3 / 8 for n in (1, 2))]
    return name, str(robot.nv), *(cell for a, b in times for cell in (f"{a:.3g}", f"{b / a:.1f}×"))


def shipped_robots():
    given = [(Path(path).parent.name, path) for path in sys.argv[1:]]
    return starmap(as_shipped, given + [(name, package_file(*place)) for name, place in SHIPPED.items()])


def scaling():
    def peak(job):
        tracemalloc.start()
        job()
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size / 2**20

    for worlds, steps, threads in ((256, 300, 1), (256, 3000, 1), (2560, 300, 1), (2560, 300, 2)):
        jobs = rollouts("Go2", (), worlds, steps, threads)
        ours, theirs = best_times(*jobs, rounds=5) * 1e3
        yield str(worlds), str(steps), str(threads), f"{ours:.0f}", f"{peak(jobs[0]):.0f}", f"{theirs:.0f}"


def start_up():
    def command(*words):
        line = [sys.executable, "-m", "robosim_cli", *map(str, words)]
        return lambda: subprocess.run(line, env=os.environ | {"ROBOSIM_CACHE": cache}, capture_output=True, check=True)

    def once(job):
        times = iter((lambda: None, job))
        return f"{best_times(lambda: next(times)(), rounds=1)[0]:.0f}"

    with tempfile.TemporaryDirectory() as cache:
        yield "The first `robosim step quadruped --ground`", once(command("step", "quadruped", "--ground"))
        yield "Then `robosim compile`", once(command("compile"))
        for words in (("load",), ("validate",), ("step", "--steps", 10)):
            yield f"`robosim {words[0]}`, UR5", f"{best_times(command(*words, urdf_path('UR5')), rounds=5)[0]:.2f}"


if __name__ == "__main__":
    mujoco.set_mju_user_warning(lambda _: None)
    header = "Robot", "Dofs", "One world, µs", "Ratio", "Batch, µs", "Ratio", "Two threads, µs", "Ratio"
    print_table(header, shipped_robots())
    print_table(("Work", "Robot", "robosim, µs", "Peer, µs", "Ratio"), one_thread())
    print_table(("Worlds", "Steps", "Threads", "robosim, ms", "robosim, MiB", "MuJoCo, ms"), scaling())
    print_table(("Command", "Seconds"), start_up())
