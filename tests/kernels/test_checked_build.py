"""The checked build catches what would otherwise corrupt memory in silence."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import robosim
from robosim.kernels.language import add_scaled, inner, on_demand, optional_stage, part, stage
from robosim.kernels.workspace import Workspace
from robosim.kernels.records.world import World
from robosim.tables.build import for_dynamics

@optional_stage(lambda tables: False)
def unforeseen(world: World) -> None:
    pass

@optional_stage(on_demand)
def demanded(world: World) -> None:
    pass

@stage
def probe(world: World) -> None:
    {}

Workspace(for_dynamics(robosim.load("cartpole"), (0.0, 0.0, 0.0)).tables).run(probe)
"""


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("world.q[1] = inner(world.v, part(world.q, 0, 2))", None),
        ("world.q[2] = 1.0", "probe asked for 1 items from 2 on, of a table of 2"),
        ("world.q[0] = world.v[-1]", "from -1 on"),
        ("world.q[0] = part(world.v, 1, 2)[0]", "2 items from 1 on"),
        ("add_scaled(part(world.q, 0, 1), world.v, 1.0)", "of a table of 1"),
        ("unforeseen(world)", "unforeseen was called, though its condition does not hold"),
        ("demanded(world)", None),
    ],
)
def test_a_fault_ends_the_process_and_is_named(line, complaint, tmp_path):
    (tmp_path / "probe.py").write_text(PROGRAM.format(line))
    environment = os.environ | {"ROBOSIM_CHECKED": "1", "ROBOSIM_CACHE": str(tmp_path)}
    run = subprocess.run([sys.executable, "probe.py"], capture_output=True, text=True, env=environment, cwd=tmp_path)

    assert (run.returncode == 0) == (complaint is None), run.stderr
    assert (complaint or "") in run.stderr
