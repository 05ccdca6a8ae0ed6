"""Meshes that collide by their triangles or in parts, against planes, boxes and closed forms."""

import tracemalloc

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import robosim
from robosim import objects
from robosim.geometry.flattening import with_flats_merged
from robosim.spatial import transform
from robosim.tables.pools import Pools
from robosim.tables.triangles import add_triangles, tree_for_contact

THINGS = {
    "sphere": lambda: objects.sphere(0.05, mass=1.0),
    "box": lambda: objects.box((0.1, 0.1, 0.1), mass=1.0),
    "cylinder": lambda: objects.cylinder(0.08, 0.1, mass=1.0),
    "capsule": lambda: objects.capsule(0.05, 0.1, mass=1.0),
}


def fixed(mesh, folder):
    mesh.export(path := folder / "mesh.stl")
    return objects.mesh(path, concave=True)


def bumps(count, height=0.03):
    x = np.linspace(-1, 1, count)
    return objects.terrain(height * np.sin(9 * x) * np.cos(7 * x[:, None]) + 0.1 * (x**2 + x[:, None] ** 2), (2, 2))


def bin_mesh():
    """Five sheets with no thickness, 0.4 m wide and 0.3 m high."""
    box = trimesh.creation.box((0.4, 0.4, 0.3)).apply_translation((0, 0, 0.15))
    box.update_faces(box.face_normals[:, 2] < 0.5)
    return box


@pytest.mark.parametrize("thing", THINGS)
def test_what_slides_over_edges_moves_as_on_a_plane(thing):
    # The ripple is far below any tolerance of contact, but keeps the triangles from being merged.
    ripple = 4e-6 * np.random.default_rng(0).uniform(size=(41, 41)) * (np.arange(41) == 0)
    pose = transform(Rotation.from_rotvec((np.pi / 2 * (thing == "capsule"), 0, 0)).as_matrix(), (-0.5, 0.013, 0.05))
    runs = []
    for scene, ground in ((objects.terrain(ripple, (2, 2)), False), (objects.sphere(1e-3), True)):
        sim = robosim.Simulation(scene.attach(THINGS[thing](), None, pose, prefix="it_"), ground=ground)
        sim.v = (1.5, 0.4, 0, 0, 0, 0)
        sim.step(400)
        runs.append(np.r_[sim.q[:3], sim.v[:3]])
    assert runs[0] == pytest.approx(runs[1], abs=2e-3)


@pytest.mark.parametrize("thing", THINGS)
@pytest.mark.parametrize("speed", [0.0, 3.0, 40.0])
def test_nothing_leaves_a_bin_through_its_sheets(tmp_path, thing, speed):
    robot, rng = fixed(bin_mesh(), tmp_path).attach(THINGS[thing](), None, (0, 0, 0.15)), np.random.default_rng(1)
    sim = robosim.Simulation(robot)
    for _ in range(6):
        sim.reset()
        heading = np.r_[rng.normal(size=2), -abs(rng.normal())]
        sim.q = np.r_[0, 0, 0.15, Rotation.random(random_state=rng).as_quat()]
        sim.v = np.r_[speed * heading / np.linalg.norm(heading), 0, 0, 0]
        path = sim.run(0.3).q[:, :3]
        path = path[: np.argmax(np.r_[path[:, 2] > 0.3, True])]  # It may jump over the rim.
        assert np.abs(path[:, :2]).max() < 0.16 and path[:, 2].min() > 0.04


@pytest.mark.parametrize("thing", THINGS)
@pytest.mark.parametrize("count", [21, 161])
def test_what_falls_on_bumps_gains_no_energy_and_stays_on_top(thing, count):
    sim = robosim.Simulation(bumps(count).attach(THINGS[thing](), None, (0.31, 0.2, 0.25)))
    energies, depths = [], []
    for _ in range(150):
        sim.step(20)
        energies.append(sim.energy())
        depths += [contact.depth for contact in sim.contacts()]
    assert np.diff(energies).max() < 2e-3 and max(depths) < 2e-4 and sim.q[2] > 0


def test_a_box_rests_across_a_ridge_and_over_an_edge(tmp_path):
    table = fixed(trimesh.creation.box((0.4, 0.4, 0.2)).subdivide(), tmp_path)
    sim = robosim.Simulation(table.attach(THINGS["box"](), None, (0.18, 0.17, 0.15)))
    sim.step(1000)
    assert sim.q == pytest.approx([0.18, 0.17, 0.15, 1, 0, 0, 0], abs=2e-5)


@pytest.mark.parametrize("depth", [0.02, 0.2])
def test_what_starts_in_a_terrain_is_lifted_out(depth):
    x = np.linspace(-1, 1, 201)
    terrain = objects.terrain(0.3 + 0.01 * (x**2 + x[:, None] ** 2) - 0.3 * (x == 1), (2, 2))
    sim = robosim.Simulation(terrain.attach(THINGS["box"](), None, (0, 0, 0.35 - depth)))
    with pytest.warns(RuntimeWarning, match="overlap"):
        sim.step(2000)
    assert sim.q[2] == pytest.approx(0.35, abs=2e-4)


def test_a_batch_on_terrain_moves_as_single_worlds_do():
    robot = bumps(41).attach(THINGS["box"](), None, (0.3, 0.2, 0.2))
    batch = robosim.BatchSimulation(robot, 5)
    batch.q[:, 0] += 0.05 * np.arange(5)
    sim = robosim.Simulation(robot)
    sim.q = batch.q[3]
    sim.step(250), batch.step(250)
    assert batch.q[3] == pytest.approx(sim.q, abs=1e-4)


def test_distances_go_to_the_triangles(tmp_path):
    dynamics = robosim.Dynamics(fixed(bin_mesh(), tmp_path).attach(THINGS["box"](), None))
    inside, through = (np.array([x, 0, 0.15, 1, 0, 0, 0]) for x in (0.12, 0.16))
    assert dynamics.distance(inside, "mesh", "box") == pytest.approx(0.03, abs=1e-6)
    assert dynamics.distance(through, "mesh", "box") == pytest.approx(-0.01, abs=1e-6)
    assert dynamics.collides(through) and not dynamics.collides(inside)


def test_merging_keeps_a_floor_with_a_hole():
    sheet = objects.terrain(np.zeros((41, 41)), (2, 2)).links[0].collisions[0].mesh.load().triangles[:3200]
    sheet = sheet[np.abs(sheet.mean(axis=1)[:, :2] - (0.2, 0.1)).max(axis=1) > 0.3]
    merged = with_flats_merged(sheet @ Rotation.from_rotvec((0.3, 0.2, 0.1)).as_matrix())
    assert len(merged) < 20 and trimesh.triangles.area(merged).sum() == pytest.approx(4 - 0.36)


def test_a_moving_ring_is_split_once(tmp_path, monkeypatch):
    coacd = pytest.importorskip("coacd")
    trimesh.creation.torus(0.05, 0.012, 12, 6).export(path := tmp_path / "ring.stl")
    post = objects.cylinder(0.02, 0.2)
    scene = post.attach(objects.mesh(path, mass=0.1, concave=True), None, (0.003, 0, 0.15))
    sim = robosim.Simulation(scene, ground=True)
    sim.step(600)
    assert sim.q[2] < 0.015
    monkeypatch.delattr(coacd, "run_coacd")
    assert robosim.Simulation(scene).q[2] == 0.15


@pytest.mark.parametrize(
    ("concave", "solid", "codes"), [("no", False, ["GEO006"]), ("yes", False, []), ("no", True, [])]
)
def test_a_hull_that_fills_a_concavity_is_a_finding(tmp_path, concave, solid, codes):
    (trimesh.creation.box((0.4, 0.4, 0.3)) if solid else bin_mesh()).export(tmp_path / "bin.stl")
    shape = f'<collision concave="{concave}"><geometry><mesh filename="bin.stl"/></geometry></collision>'
    (tmp_path / "bin.urdf").write_text(f'<robot name="bin"><link name="bin">{shape}</link></robot>')
    assert [f.code for f in robosim.validate(tmp_path / "bin.urdf") if f.code.startswith("GEO")] == codes


def test_a_ball_rests_on_the_height_map_of_an_sdformat_world(tmp_path):
    from PIL import Image

    Image.fromarray(np.array([[255, 255, 255], [255, 102, 255], [255, 255, 0]], np.uint8)).save(tmp_path / "dip.png")
    shape = "<heightmap><uri>dip.png</uri><size>4 4 1</size><pos>0 0 0.5</pos></heightmap>"
    link = f'<link name="land"><collision name="c"><geometry>{shape}</geometry></collision></link>'
    (tmp_path / "dip.sdf").write_text(f'<sdf version="1.9"><model name="m"><static>true</static>{link}</model></sdf>')
    sim = robosim.Simulation(robosim.load(tmp_path / "dip.sdf").attach(THINGS["sphere"](), None, (0, 0, 1)))
    heights = 5 - sim.raycast([(0, 0, 5), (-1.999, 1.999, 5), (1.999, -1.999, 5)], (0, 0, -1), "sphere").distance
    assert heights == pytest.approx([0.9, 1.5, 0.5], abs=2e-3)
    sim.step(200)
    assert sim.q[2] > 0.94


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("gap", [0.02, 0.008, 0.001])
def test_a_pea_that_is_struck_stays_in_the_bin_that_it_lies_in(tmp_path, gap):
    scene = fixed(bin_mesh(), tmp_path).attach(objects.sphere(0.003, mass=0.02), None, (0.197 - gap, 0, 0.003))
    scene = scene.attach(objects.box((0.06, 0.06, 0.03), mass=1.0), None, (0.152 - gap, 0, 0.015))
    sim = robosim.Simulation(scene)
    sim.step(50)
    sim.v[6] = 10.0

    assert sim.run(0.1).q[:, 0].max() < 0.198


def test_a_large_mesh_is_held_once_and_built_in_little_more_room():
    heights = np.random.default_rng(0).uniform(0, 0.01, (250, 250))
    shape = robosim.objects.terrain(heights, (9, 9)).links[0].collisions[0]
    with_flats_merged(np.array(shape.mesh.load().triangles[:100]))  # Imports are not counted.
    tracemalloc.start()
    pools = Pools()
    add_triangles(pools, tree_for_contact(shape.mesh))
    tables = pools.finish()
    held, peak = np.divide(tracemalloc.get_traced_memory(), tables.counts["Triangle"])
    tracemalloc.stop()

    assert held < 210 and peak < 380  # In bytes a triangle; its corners and its share of the boxes take 135.
