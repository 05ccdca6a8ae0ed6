"""The translator: compiled kernels do what Python does, and what is outside the language is refused by line."""

import ctypes
import importlib.util
import itertools
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import robosim
from robosim.kernels.language import ONE_WORLD, Lanes, address_of
from robosim.kernels.language.translator import KernelError
from robosim.kernels.queries.dynamics import forward_dynamics
from robosim.kernels.records.world import World
from robosim.kernels.workspace import Workspace
from robosim.tables.build import for_dynamics

MODULE = """from robosim.kernels.language import *
from robosim.kernels.math.algebra import ZERO, Vec3
from robosim.kernels.records.world import World

@formula
def careless(x):
    return x if x > 0.0 else -x

@kernel
def helper(world):
    if world.q[0] > 0.0:
        world.q[0] = 0.0

@stage
def probe({}) -> int:
{}
    return 0
"""
FIRST_LINE, NUMBERS = 16, itertools.count()

PROGRAMS = [
    "return a // (abs(b) + 1) * 100 + a % (abs(b) + 1)",
    "return (a < b <= 3) + 2 * (a in (1, b)) + 4 * (not a) + 8 * ((a, b) < (b, 2)) + (a >> 1 ^ b << 4)",
    "return min(a, b, 3) + 10 * max((a, b)) + int(a / 2.5) + (7, a, b)[abs(a) % 3]",
    "return 1 if a and b > 0 or not b else 2 if a > b else 3",
    """total = 0
for i in range(a, b, 2):
    if i % 3 == 0:
        continue
    for j in range(i, -5, -1):
        if j == b - 4:
            break
        total += j
    if total > 40:
        return -total
return total""",
    """x = 0
while a < b:
    a, x = a + 1, x + 0.5
return int(2 * x)""",
    """for k in (a, b, 5):
    if k > 4:
        break
    a, b = b, a + k
return 100 * a + b""",
]


def stage_of(folder, parameters, body):
    path = folder / f"probe_{next(NUMBERS)}.py"
    path.write_text(MODULE.format(parameters, "\n".join("    " + line for line in body.splitlines())))
    specification = importlib.util.spec_from_file_location(path.stem, path)
    specification.loader.exec_module(module := importlib.util.module_from_spec(specification))
    return module.probe


@pytest.mark.parametrize("body", PROGRAMS)
def test_a_compiled_kernel_gives_what_python_does(body, tmp_path):
    probe = stage_of(tmp_path, "a: int, b: int", body)
    compiled = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 3)(address_of(probe, ONE_WORLD, None))

    @given(st.integers(-12, 12), st.integers(-12, 12))
    def agree(a, b):
        assert compiled(a, b) == probe(a, b)

    agree()


@pytest.mark.parametrize(
    ("body", "line", "cause"),
    [
        ("x = [1, 2]", 0, "List is outside the language"),
        ("x = 1\nwith x:\n    pass", 1, "With is outside the language"),
        ("print(1)", 0, "print is no formula, kernel or stage"),
        ("x = clamp(1.0, lower=0.0, upper=2.0)", 0, "by position"),
        ("world.speed = 1.0", 0, "World has no field 'speed'"),
        ("x = nothing", 0, "nothing is not defined"),
        ("world.row_count = 0.5", 0, "mixed types: float cannot be converted to int"),
        ("world.dt = world.q[0]", 0, "mixed types: Real cannot be converted to float"),
        ("world.gravity = 1.0", 0, "mixed types"),
        ("x = world.q[world.dt]", 0, "mixed types: float cannot be converted to int"),
        ("x = ZERO\nif world.is_full:\n    x = 1.0\nworld.gravity = x", 3, "x has mixed types"),
        ("if world.is_full:\n    x = 1.0\nworld.dt = x", 2, "x is not set on every path"),
        ("x = 0.0\nwhile x < 1.0:\n    x += world.q[0]", 1, "a branch on a lane"),
        ("x = world.is_full and world.has_diverged", 0, "a branch on a lane"),
        ("helper(world)", -5, "a branch on a lane"),
        ("x = careless(world.dt)", -9, "a formula cannot branch"),
        ("return 1.5", -2, "its result has mixed types"),
    ],
)
def test_an_error_gives_the_file_the_line_and_the_cause(body, line, cause, tmp_path):
    probe = stage_of(tmp_path, "world: World", body)
    place = f"{probe.function.__code__.co_filename}:{FIRST_LINE + line}: "
    with pytest.raises(KernelError, match=f"^{re.escape(place)}.*{cause}"):
        probe.translate(Lanes(4))


@pytest.mark.parametrize(("lanes", "tolerance"), [(Lanes(2), 1e-12), (Lanes(8), 1e-12), (Lanes(8, 4), 1e-3)], ids=str)
def test_any_type_of_lanes_gives_what_one_world_does(lanes, tolerance):
    robot, random = robosim.load("quadruped"), np.random.default_rng(0)
    workspace = Workspace(for_dynamics(robot, (0.0, 0.0, -9.81)).tables, lanes)
    inputs = [random.normal(size=(lanes.width, size)) for size in (robot.nq, robot.nv, robot.nv)]
    for name, values in zip(("q", "v", "tau"), inputs, strict=True):
        workspace.lanes(World, name)[0] = values.T
    output = workspace.reserve("output", robot.nv)
    workspace.run(forward_dynamics)

    expected = np.array([robosim.Dynamics(robot).forward(*state) for state in zip(*inputs, strict=True)])
    assert output.itemsize == lanes.itemsize
    np.testing.assert_allclose(output[0].T, expected, rtol=0, atol=tolerance * np.abs(expected).max())
