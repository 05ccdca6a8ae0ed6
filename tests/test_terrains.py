"""Terrain grids, the height scan, and robots that list their contacts as pairs."""

import mujoco
import numpy as np
import pytest

import robosim
from robosim import objects
from robosim.terrains import TerrainGrid, noise, slope, stairs, steps

PAIRED = """<mujoco><worldbody><geom name="floor" type="plane" size="0 0 1"/>
<body name="foot" pos="0 0 .7"><freejoint/><geom name="sole" type="box" size=".1 .1 .05" contype="0" conaffinity="0"/>
</body></worldbody><contact><pair geom1="sole" geom2="floor" friction=".2 .2"/></contact></mujoco>"""
MARKER = '<body mocap="true"><geom size=".3" contype="0" conaffinity="0"/></body>'


def test_slopes_and_stairs_grow_with_the_level():
    grid = TerrainGrid([slope, stairs], levels=3, tile_size=8, border=1)
    assert grid.size == pytest.approx((26, 18)) and grid.origins[..., 0].T[0] == pytest.approx([-8, 0, 8])
    # Three metres lie between a tile's edge and its platform, which makes ten stairs.
    assert grid.origins[..., 2] - grid.heights[0, 0] == pytest.approx(np.outer([0, 0.5, 1], [3 * 0.4, 10 * 0.15]))
    assert np.unique(np.diff(grid.heights[130, 170:210]).round(9)).tolist() == [0, 0.15]


@pytest.mark.parametrize(("kind", "most"), [(noise, 0.04), (steps, 0.07)])
def test_random_tiles_keep_to_their_height_and_their_seed(kind, most):
    heights, same, other = (TerrainGrid(kind, 1, border=0, seed=seed).heights for seed in (1, 1, 2))
    assert 0.9 * most < abs(heights - heights[0, 0]).max() <= most
    assert np.ptp([heights[0], heights[-1], heights[:, 0], heights[:, -1]]) == 0
    assert np.array_equal(heights, same) and not np.array_equal(heights, other)


def test_pits_lie_above_a_floor():
    assert TerrainGrid(levels=2, resolution=0.5).heights.min() > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"kinds": ["stairs"]}, "functions"), ({"levels": 0}, "levels"), ({"resolution": 1e-4}, "coarser")],
)
def test_mistakes_are_explained(arguments, message):
    with pytest.raises(ValueError, match=message):
        TerrainGrid(**arguments)


def test_a_scan_turns_with_the_heading_and_passes_through_the_robot():
    x = np.array([-2.0, 2.0])
    scene = robosim.load("quadruped").attach(objects.terrain(0.1 * x + 0.3 * x[:, None], (4, 4)), None)
    batch, sim = robosim.BatchSimulation(scene, 2), robosim.Simulation(scene)
    batch.q[:, :3] = 0.5, 0, 1
    batch.q[1, 3:7] = 0.7, 0.1, 0.1, 0.7  # Facing y, and rolled.
    sim.q = batch.q[1]
    points = [(0, 0), (1, 0), (0, 1), (9, 0)]

    expected = [[0.95, 0.85, 0.65, np.inf], [0.95, 0.65, 1.05, np.inf]]
    assert batch.height_scan("trunk", points) == pytest.approx(np.array(expected))
    assert sim.height_scan("trunk", points) == pytest.approx(expected[1])


@pytest.mark.parametrize("ground", [objects.terrain(np.full((2, 2), 0.5), (9, 9)), objects.box((9, 9, 1))])
@pytest.mark.parametrize("is_host", [True, False])
def test_what_is_paired_with_the_floor_slides_on_scenery_with_that_friction(ground, is_host):
    foot = robosim.loads(PAIRED)
    sim = robosim.Simulation(foot.attach(ground, None) if is_host else ground.attach(foot, None, prefix="a_"), dt=0.002)
    sim.step(150)
    sim.v[0] = 1.0
    sim.step(400)
    assert sim.q[:3] == pytest.approx([1 / (2 * 0.2 * 9.81), 0, 0.55], abs=3e-3)


def test_the_pairs_are_saved_for_mujoco(tmp_path):
    scene = robosim.loads(PAIRED).attach(objects.terrain([[0.5, 0.5], [0.5, 0.501]], (2, 2)), None)
    robosim.save(scene.attach(objects.box(0.1), None, (5, 0, 0)), tmp_path / "scene.xml")
    data = mujoco.MjData(model := mujoco.MjModel.from_xml_path(str(tmp_path / "scene.xml")))
    mujoco.mj_step(model, data, 300)
    assert model.npair == 3 and data.qpos[2] == pytest.approx(0.55, abs=5e-3)


def test_a_scan_finds_a_floor_beyond_where_it_is_drawn_and_passes_markers():
    text = PAIRED.replace('size="0 0 1"', 'size="1 1 1" zaxis="-.1 0 1"').replace(
        "</worldbody>", MARKER + "</worldbody>"
    )
    sim = robosim.Simulation(robosim.loads(text).attach(objects.box(0.4), None, (0, 2, 0)))
    assert sim.height_scan("foot", [(0, 0), (5, 0), (0, 2)]) == pytest.approx([0.7, 0.2, 0.5])
