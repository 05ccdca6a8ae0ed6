"""Prints the result on real tosses in docs/constraint-models.md: python tests/benchmarks/tosses.py TOSSES.npz

The file holds `q` (tosses×frames×7) and `v` (tosses×frames×6) at 148 Hz, with the table at z = 0, and NaN after the end
of each toss. The tosses are those of the ContactNets data in DAIRLab/dair_pll.
"""

import sys
import time

import numpy as np

import robosim

WIDTH, RATE, SUBSTEPS, FITTED = 0.1048, 148, 10, 60
CUBE = f"""<robot name="cube"><link name="cube">
<collision><geometry><box size="{WIDTH} {WIDTH} {WIDTH}"/></geometry></collision>
<inertial><mass value="0.37"/><inertia ixx="8.1e-4" iyy="8.1e-4" izz="8.1e-4" ixy="0" ixz="0" iyz="0"/></inertial>
</link></robot>"""


def log_of(q, v):
    frames = np.flatnonzero(np.isfinite(q[:, 0]))
    return robosim.Trajectory(frames / RATE, q[frames], v[frames])


def errors(cube, q, v):
    """Each toss is simulated from its first frame. The errors are means over its frames, and then over the tosses."""
    steps, dt = (q.shape[1] - 1) * SUBSTEPS, 1 / (RATE * SUBSTEPS)
    predicted = robosim.rollout(cube, q[:, 0], v[:, 0], steps, every=SUBSTEPS, dt=dt, ground=True).q
    distances = np.linalg.norm((predicted - q)[..., :3], axis=-1)
    angles = 2 * np.arccos(np.minimum(np.abs(np.sum((predicted * q)[..., 3:], axis=-1)), 1))
    distance, angle = (np.nanmean(values, axis=1).mean() for values in (distances, angles))
    return f"{distance / WIDTH:.1%} of the width, {np.degrees(angle):.1f}°"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with np.load(sys.argv[1]) as stored:
        q, v = (stored[name].astype(float) for name in "qv")
    cube, began = robosim.loads(CUBE, base="floating"), time.perf_counter()
    fit = robosim.identify(cube, list(map(log_of, q[:FITTED], v[:FITTED])), ground=True)
    print(f"fitted to {FITTED} tosses in {time.perf_counter() - began:.0f} s")
    for name, parameter in fit.parameters.items():
        print(f"{name}: {parameter.value:.3f} ± {parameter.uncertainty:.3f}")
    for title, robot in (("before", cube), ("after", fit.robot)):
        print(f"{title}, on the other {len(q) - FITTED}: {errors(robot, q[FITTED:], v[FITTED:])}")
