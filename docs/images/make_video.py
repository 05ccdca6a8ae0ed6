"""Records the example of picking and placing, for the README."""

import runpy
from pathlib import Path

here = Path(__file__).parent
job = runpy.run_path(str(here.parent / "examples" / "pick_and_place.py"))["job"]
job.save(here / "pick_and_place.gif", camera=(1.3, -0.5, 0.8), size=(480, 300))
