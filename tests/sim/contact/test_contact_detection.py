"""What collision finds, what it leaves alone, and what that costs."""

import sysconfig
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

import robosim
from robosim.tables.support_maps import support_map_of
from support.contact_scenes import FLOOR, free, jolted, largest_rise, mesh_asset, random_quaternion, simulate, world

SHIPPED = Path(sysconfig.get_paths()["purelib"], "cmeel.prefix/share/example-robot-data")


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.integers(4, 3000), st.floats(1e-4, 1))
def test_the_compass_always_holds_the_farthest_vertex(seed, count, flatness):
    rng = np.random.default_rng(seed)
    corners, directions = rng.normal(size=(count, 3)), rng.normal(size=(100, 3))
    corners *= (1, 0.5, flatness) / np.linalg.norm(corners, axis=1, keepdims=True)
    cells, starts, candidates = support_map_of(corners)
    for direction in directions:
        axis = np.abs(direction).argmax()
        ahead, *across = np.roll(direction, -axis)
        row, column = ((np.array(across) / abs(ahead) + 1) * cells / 2).astype(int)
        square = ((2 * axis + (ahead < 0)) * cells + row) * cells + column

        assert (corners @ direction).argmax() in candidates[starts[square] : starts[square + 1]]


@pytest.mark.parametrize("floor", [FLOOR, '<geom type="box" size="1 1 0.1" pos="0 0 -0.1"/>'], ids=["plane", "box"])
def test_a_fine_mesh_touches_at_no_more_than_four_distinct_points(floor):
    dome = trimesh.creation.icosphere(4, 0.03).vertices * (2, 1.5, 0.5)
    sim = simulate(floor + free("a", (0, 0, 0.03), 'type="mesh" mesh="hull"', (1, 0.05, 0.02, 0)), mesh_asset(dome))
    frames = sim.run(1.0, every=5, record=["contacts"]).contacts

    assert 0 < max(map(len, frames)) <= 4
    assert all(len({contact.position.round(6).tobytes() for contact in frame}) == len(frame) for frame in frames)


@pytest.mark.parametrize("size", ['type="box" size="0.02 0.1 0.01"', 'type="capsule" size="0.02 0.1" zaxis="0 1 0"'])
@pytest.mark.parametrize(("spare", "is_hit"), [(3e-4, False), (-3e-4, True)])
def test_a_ball_that_falls_past_an_edge_is_touched_only_if_it_hits(size, spare, is_hit):
    sim = simulate(f'<geom {size} pos="-0.02 0 0"/>' + free("a", (0.008 + spare, 0, 1), 'size="0.008"'), dt=2e-3)
    for height in np.linspace(0.4, 3.0, 15):
        sim.reset()
        sim.q[2] = height
        sim.step(450)

        assert sim.v[0] > 0.01 if is_hit else abs(sim.v[0]) < 1e-9


@pytest.mark.filterwarnings("ignore:.*too long")
@pytest.mark.parametrize(
    "size", ['"ellipsoid" size="0.015 0.02 0.001"', '"capsule" size="0.001 0.04"', '"cylinder" size="0.02 0.0005"']
)
@pytest.mark.parametrize("speed", [5, 25])
def test_a_thin_shape_that_turns_does_not_pass_a_thin_shelf(size, speed):
    sim, rng = (
        simulate('<geom type="box" size="9 9 0.001"/>' + free("a", (0, 0, 1), f"type={size}"), dt=2e-3),
        np.random.default_rng(5),
    )
    for _ in range(25):
        sim.reset()
        sim.q[2:], sim.v[2:] = (rng.uniform(0.1, 0.2), *random_quaternion(rng)), (-speed, *rng.normal(size=3) * 50)

        assert sim.run(0.1).q[:, 2].min() > 0


@pytest.mark.parametrize("degrees", [0.0, 1e-3, 1.0])
def test_an_overlap_that_a_joint_cannot_undo_is_named_and_does_not_drive_it(degrees):
    mast = f'<geom type="box" size="0.05 0.2 0.8" euler="0 {-degrees} 0"/>'
    carriage = '<joint type="slide" axis="0 0 1" range="-0.1 0.3"/><geom type="box" size="0.05 0.2 0.2"/>'
    sim = simulate(f'{mast}<body name="carriage" pos="0.02 0 0">{carriage}</body>', gravity=(0, 0, 0))
    with pytest.warns(RuntimeWarning, match=r"'world' and 'carriage' overlap by 0\.08") as caught:
        sim.step(200)
        sim.v[0] = -0.1
        sim.step(200)

    assert len(caught) == 1 and sim.q[0] == pytest.approx(-0.02, abs=1e-9)


def test_a_start_that_is_set_clear_before_the_first_step_is_not_warned_of():
    sim = simulate(FLOOR + free("a", (0, 0, 0)))
    assert sim.contacts()
    sim.place_on_ground()
    with warnings.catch_warnings(action="error"):
        sim.step(10)


def loose_balls(count):
    return world("".join(free(f"b{k}", (k % 40, k // 40, 5), 'size="0.1"') for k in range(count)))


def test_memory_grows_with_the_shapes_and_pairs_that_are_apart_are_not_tested():
    def peak(robot):
        tracemalloc.start()
        sim = robosim.Simulation(robot, ground=True)
        sim.step(20)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert sim.statistics.pair_tests == 0
        return size

    _, few, many = (peak(loose_balls(count)) for count in (2, 200, 1600))
    assert many < 10 * few and many / 1600 < 2**30 / 10_000


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("file", "most_tests"), [("solo12.urdf", 40), ("panda.urdf", 20), ("talos_reduced.urdf", 70)])
def test_a_robot_of_meshes_collapses_with_little_work(file, most_tests, seed):
    robot = robosim.load(next(SHIPPED.rglob(file)), "floating", fill_inertia=True)
    sim, twin = (robosim.Simulation(robot, 2e-3, ground=True, self_collision=True) for _ in range(2))
    sim.place_on_ground(0.1)
    sim.v[3:6] = 1.0, 2.0, 0.5
    jolted(sim, seed).step(400)
    twin.restore_state(sim.save_state())
    run, counts = sim.run(1.5, every=10, record=["contacts", "energy"]), sim.statistics
    twin.step(750)

    assert np.array_equal(sim.q, twin.q), "what was known of near pairs changed the result"
    assert counts.unconverged <= 0.002 * counts.steps and counts.iterations < 8 * counts.steps
    assert counts.pair_tests < most_tests * counts.steps
    assert max(contact.depth for frame in run.contacts for contact in frame) < 5e-4
    assert largest_rise(run.energy) < 1e-3 * robot.mass * 9.81
