"""What the benchmarks share: robots, timing and tables."""

import importlib.util
import sysconfig
import time
from pathlib import Path

import numpy as np
from lxml import etree

URDFS = {"UR5": "ur5_robot.urdf", "Go2": "go2.urdf", "G1": "g1_29dof_rev_1_0.urdf"}
ROUNDS = 9


def urdf_path(name):
    return next(Path(sysconfig.get_paths()["purelib"], "cmeel.prefix/share/example-robot-data").rglob(URDFS[name]))


def bare_urdf(name):
    """Return a URDF's text without shapes and dry friction, so that every engine does the same work."""
    root = etree.parse(urdf_path(name)).getroot()
    etree.strip_elements(root, "visual", "collision", "mujoco", "dynamics", with_tail=False)
    return etree.tostring(root, encoding="unicode")


def package_file(package, name):
    return str(Path(importlib.util.find_spec(package).submodule_search_locations[0], name))


def best_times(*jobs, rounds=ROUNDS, warm_up=1, clock=time.process_time):
    """Run the jobs in turns, and return each one's best time in seconds. The first rounds only warm up."""
    times = np.zeros((rounds + warm_up, len(jobs)))
    for row in times:
        for index, job in enumerate(jobs):
            start = clock()
            job()
            row[index] = clock() - start
    return times[warm_up:].min(axis=0)


def figure(number):
    return np.format_float_positional(number, 3, fractional=False, trim="-")


def against(ours, theirs):
    """Return our time in µs, and how many times as fast as the peer that is."""
    return f"{figure(1e6 * ours)} ({theirs / ours:.{1 if theirs > ours else 2}f}×)"


def print_table(header, rows):
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()
