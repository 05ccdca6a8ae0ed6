"""Prints the tables of docs/performance.md. Run it on a quiet machine: python tests/benchmarks/speed.py"""

import os
import subprocess
import sys
import tempfile
import tracemalloc

import mujoco
import mujoco.rollout
import numpy as np
import pinocchio as pin
from measuring import URDFS, bare_urdf, best_times, package_file, print_table, urdf_path

import robosim

SMOOTH = ("contacts", "limits", "friction", "equalities")
WORLDS, STEPS = 64, 300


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
    files = [("Step with loops", "robosim_robots", f"{name}.xml") for name in ("four_bar", "delta")]
    files += [
        ("Step with contact", "dm_control", f"suite/{n}.xml") for n in ("cheetah", "humanoid", "quadruped", "dog")
    ]
    for work, package, file in files:
        path = package_file(package, file)
        yield stepping(work, os.path.basename(file)[:-4], robosim.load(path), mujoco.MjModel.from_xml_path(path))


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
        yield "The first `robosim step arm`", once(command("step", "arm"))
        yield "Then the first run with drives and contact", once(command("step", "quadruped", "--ground"))
        for words in (("load",), ("validate",), ("step", "--steps", 10)):
            yield f"`robosim {words[0]}`, UR5", f"{best_times(command(*words, urdf_path('UR5')), rounds=5)[0]:.2f}"


if __name__ == "__main__":
    mujoco.set_mju_user_warning(lambda _: None)
    print_table(("Work", "Robot", "robosim, µs", "Peer, µs", "Ratio"), one_thread())
    print_table(("Worlds", "Steps", "Threads", "robosim, ms", "robosim, MiB", "MuJoCo, ms"), scaling())
    print_table(("Command", "Seconds"), start_up())
