"""Records the example of picking and placing, for the README."""

import runpy
from pathlib import Path

import numpy as np

import robosim

here = Path(__file__).parent
example = runpy.run_path(str(here.parent / "examples" / "pick_and_place.py"))
time, q, v = (np.concatenate([getattr(run, name) for run in example["runs"]]) for name in ("time", "q", "v"))
robosim.Trajectory(time, q, v).save(
    here / "pick_and_place.gif", robot=example["cell"], camera=(1.3, -0.5, 0.8), size=(480, 300)
)
