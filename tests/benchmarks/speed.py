"""Prints the tables of docs/performance.md. Run it on a quiet machine: python tests/benchmarks/speed.py

MJCF files that are given as arguments, such as scenes of the MuJoCo Menagerie, join the robots as they ship.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import tracemalloc
import warnings
from time import perf_counter

import calls
import derivatives
import mujoco
import mujoco.rollout
import numpy as np
import pinocchio as pin
import scenes
import stepping
from measuring import URDFS, bare_urdf, best_times, print_table, urdf_path

import robosim

SMOOTH = ("contacts", "limits", "friction", "equalities")
WORLDS, STEPS = 32, 1000


def row(work, robot, peer, count, ours, theirs):
    our_time, their_time = best_times(ours, theirs, rounds=5) / count * 1e6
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


def steps_row(work, name, robot, model, disable=(), calls=1, steps=2000):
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
        lambda: robosim.rollout(robot, q, None, steps, threads=threads, dt=1e-3, disable=disable),
        lambda: mujoco.rollout.rollout(model, data, start, nstep=steps),
    )


def one_thread():
    for name in URDFS:
        robot, text = robosim.loads(bare_urdf(name)), bare_urdf(name)
        yield from forward_dynamics(name)
        yield steps_row("Smooth step", name, robot, mujoco.MjModel.from_xml_string(text), SMOOTH, steps=500)
        yield steps_row("Step with limits", name, robot, mujoco.MjModel.from_xml_string(text))
        yield steps_row("The same, one call each", name, robot, mujoco.MjModel.from_xml_string(text), (), 2000, 1)
        yield row("Smooth rollout", name, "MuJoCo", WORLDS * STEPS, *rollouts(name, SMOOTH))
        yield row("Rollout with limits", name, "MuJoCo", WORLDS * STEPS, *rollouts(name, ()))


def scaling():
    def peak(job):
        tracemalloc.start()
        job()
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size / 2**20

    for worlds, steps, threads in ((64, 1000, 1), (64, 5000, 1), (320, 1000, 1), (320, 1000, 2)):
        jobs = rollouts("Go2", (), worlds, steps, threads)
        ours, theirs = best_times(*jobs, rounds=2, warm_up=0, clock=perf_counter) * 1e3
        yield str(worlds), str(steps), str(threads), f"{ours:.0f}", f"{peak(jobs[0]):.0f}", f"{theirs:.0f}"


def start_up():
    def command(*words):
        line = [sys.executable, "-m", "robosim_cli", *map(str, words)]
        return lambda: subprocess.run(line, env=os.environ | {"ROBOSIM_CACHE": cache}, capture_output=True, check=True)

    def once(job):
        return f"{best_times(job, rounds=1, warm_up=0, clock=perf_counter)[0]:.0f}"

    with tempfile.TemporaryDirectory() as cache:
        yield "The first `robosim step quadruped --ground`", once(command("step", "quadruped", "--ground"))
        yield "Then `robosim compile`", once(command("compile"))
        for words in (("load",), ("validate",), ("step", "--steps", 10)):
            (seconds,) = best_times(command(*words, urdf_path("UR5")), rounds=3, clock=perf_counter)
            yield f"`robosim {words[0]}`, UR5", f"{seconds:.2f}"


SECTIONS = {
    "robots": lambda files: print_table(("Robot", *stepping.HEADER, "Rollout"), stepping.shipped_rows(files)),
    "policies": lambda _: print_table(("Driven by", *stepping.HEADER), stepping.policy_rows()),
    "loops": lambda _: print_table(("Linkage", *stepping.HEADER), stepping.loop_rows()),
    "piles": lambda _: print_table(("Boxes", "Rigid", "Soft"), map(stepping.pile_row, (50, 200))),
    "readings": lambda _: print_table(("Call", "µs"), calls.reading_rows()),
    "controllers": lambda _: print_table(("Controller", "Step, µs", "Plain, µs", "Ratio"), calls.controller_rows()),
    "bare": lambda _: print_table(("Work", "Robot", "robosim, µs", "Peer, µs", "Ratio"), one_thread()),
    "threads": lambda _: print_table(("Worlds", "Steps", "Threads", "ms", "MiB", "MuJoCo, ms"), scaling()),
    "derivatives": lambda _: derivatives.print_tables(),
    "scenes": lambda files: scenes.print_tables(files[:1]),
    "start-up": lambda _: print_table(("Command", "Seconds"), start_up()),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*")
    parser.add_argument("--only", choices=SECTIONS, action="append", help="print just this section")
    arguments = parser.parse_args()
    mujoco.set_mju_user_warning(lambda _: None)
    warnings.simplefilter("ignore")
    for section in arguments.only or SECTIONS:
        print(f"## {section}\n")
        SECTIONS[section](arguments.files)
